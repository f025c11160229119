WITH treexml_tree(steps, starts) AS MATERIALIZED (SELECT CAST(ARRAY[
    {{steps}}
  ] AS float8[]), ARRAY[{{starts}}]
)
SELECT record.*,
    CASE answer.winner {{labels}} END AS predicted,
    {{probabilities}}
FROM {{table}} AS record, treexml_tree, LATERAL (
  SELECT CAST(ARRAY[
    {{inputs}}
  ] AS float8[]) AS inputs OFFSET 0
) AS given, LATERAL (
  WITH RECURSIVE walk(node, weight) AS (
    SELECT 0, float8 '1'
    UNION ALL
    SELECT CAST(steps[i][2] AS integer), walk.weight * CASE WHEN x IS NULL THEN steps[i][7]
      WHEN CASE steps[i][4] WHEN 0 THEN x = steps[i][5] WHEN 1 THEN x > steps[i][5]
        ELSE x <= steps[i][5] END THEN steps[i][6] END
    FROM walk, generate_series(starts[node + 1], starts[node + 2] - 1) AS i,
      LATERAL (SELECT given.inputs[steps[i][3]] AS x) AS input
    WHERE walk.weight > 0 AND walk.node >= 0
  )
  SELECT min(class) FILTER (WHERE p >= highest - {{tie}}) AS winner,
    array_agg(class) AS classes, array_agg(p) AS ps
  FROM (
    SELECT -node AS class, sum(weight) AS p, max(sum(weight)) OVER () AS highest
    FROM walk WHERE node < 0 GROUP BY node
  ) AS sums
) AS answer
