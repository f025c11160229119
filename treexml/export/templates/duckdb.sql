WITH RECURSIVE treexml_steps(node, next, input, test, operand, if_met, if_missing) AS MATERIALIZED (
  VALUES
    {{steps}}
),
treexml_rows AS MATERIALIZED (
  SELECT row_number() OVER () AS id, struct_pack(*COLUMNS(record.*)) AS source, CAST([
    {{inputs}}
  ] AS DOUBLE[]) AS inputs
  FROM {{table}} AS record
),
treexml_walk(id, node, weight) AS (
  SELECT id, 0, 1e0 FROM treexml_rows
  UNION ALL
  SELECT id, next, onward FROM (
    SELECT id, next, inputs[input] AS x, weight * CASE WHEN x IS NULL THEN if_missing
      WHEN CASE test WHEN 0 THEN x = operand WHEN 1 THEN x > operand ELSE x <= operand END
      THEN if_met END AS onward
    FROM treexml_walk JOIN treexml_steps USING (node) JOIN treexml_rows USING (id)
  ) WHERE onward > 0
),
treexml_sums AS (
  SELECT id, -node AS class, sum(weight) AS p, max(p) OVER (PARTITION BY id) AS highest
  FROM treexml_walk WHERE node < 0 GROUP BY id, node
)
SELECT source.*,
    CASE answer.winner {{labels}} END AS predicted,
    {{probabilities}}
FROM treexml_rows JOIN (
  SELECT id, min(class) FILTER (p >= highest - {{tie}}) AS winner,
    list(class) AS classes, list(p) AS ps
  FROM treexml_sums GROUP BY id
) AS answer USING (id)
ORDER BY id
