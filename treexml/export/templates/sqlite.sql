WITH treexml_steps(node, next, input, test, operand, if_met, if_missing) AS MATERIALIZED (VALUES
    {{steps}}
)
SELECT record.*,
    CASE json_extract(answer.value, '$.0') {{labels}} END AS predicted,
    {{probabilities}}
FROM {{table}} AS record CROSS JOIN json_each((
  WITH RECURSIVE walk(node, weight) AS (
    SELECT 0, 1.0
    UNION ALL
    SELECT step.next, walk.weight * (
      SELECT CASE WHEN x IS NULL THEN step.if_missing
        WHEN CASE step.test WHEN 0 THEN x = step.operand
          WHEN 1 THEN x > step.operand ELSE x <= step.operand END THEN step.if_met END
      FROM (SELECT CASE step.input WHEN 0 THEN NULL
    {{inputs}}
      END AS x)
    )
    FROM walk CROSS JOIN treexml_steps AS step ON step.node = walk.node
    WHERE walk.weight > 0
  )
  SELECT json_array(json_set(json_group_object(CAST(class AS TEXT), p),
    '$.0', min(CASE WHEN p >= highest - {{tie}} THEN class END)))
  FROM (
    SELECT -node AS class, total(weight) AS p, max(total(weight)) OVER () AS highest
    FROM walk WHERE node < 0 GROUP BY node
  )
)) AS answer
