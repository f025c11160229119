WITH treexml_steps(steps, starts) AS MATERIALIZED (SELECT CAST(ARRAY[
  {{steps}}
] AS float8[]), ARRAY[
  {{starts}}
])
