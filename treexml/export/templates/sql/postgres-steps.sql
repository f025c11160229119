WITH treexml_steps(steps, starts) AS MATERIALIZED (SELECT CAST(ARRAY[
  {{ steps | indent_lines(2) }}
] AS float8[]), ARRAY[
  {{ starts | indent_lines(2) }}
])
