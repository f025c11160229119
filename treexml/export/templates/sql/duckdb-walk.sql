WITH RECURSIVE treexml_steps(place, next, input, test, operand, if_met, if_missing)
AS MATERIALIZED (VALUES
  {{ steps | indent_lines(2) }}
),
treexml_numbered AS MATERIALIZED (
  SELECT row_number() OVER () AS id, {{ source }}, CAST([{{ inputs | indent_lines(2) }}] AS DOUBLE[]) AS inputs
  FROM treexml_numbers
),
treexml_walk(id, place, weight, last) AS (
  SELECT id, {{ root }}, 1e0, 0 FROM treexml_numbered
  UNION ALL
  SELECT id, next, onward, place FROM (
    SELECT id, next, place, inputs[input] AS x, weight * CASE WHEN x IS NULL THEN if_missing
      WHEN CASE test WHEN 0 THEN x = operand WHEN 1 THEN x > operand ELSE x <= operand END
      THEN if_met END AS onward
    FROM treexml_walk JOIN treexml_steps USING (place) JOIN treexml_numbered USING (id)
  ) WHERE onward > 0 OR next < 0
),
treexml_sums AS (
  SELECT id, CASE WHEN min(last) = max(last) THEN min(last) END AS ending,
    {{ sums | indent_lines(4) }}
  FROM treexml_walk WHERE place < 0 GROUP BY id
)
SELECT {{ source }}, treexml_sums.*
FROM treexml_numbered JOIN treexml_sums USING (id) ORDER BY id
