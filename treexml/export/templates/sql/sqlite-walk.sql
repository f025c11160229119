SELECT CASE WHEN min(last) = max(last) THEN min(last) END AS ending,
  {{ sums | indent_lines(2) }}
FROM (
  SELECT value ->> 0 AS place, value ->> 1 AS weight, value ->> 2 AS last
  FROM treexml_numbers, json_each((
    WITH RECURSIVE walk(place, weight, last) AS (
      SELECT {{ root }}, 1.0, NULL
      UNION ALL
      SELECT step.next, walk.weight * (
        SELECT CASE WHEN x IS NULL THEN step.if_missing
          WHEN CASE step.test WHEN 0 THEN x = step.operand
            WHEN 1 THEN x > step.operand ELSE x <= step.operand END THEN step.if_met END
        FROM (SELECT {{ picked | indent_lines(8) }} AS x)
      ), walk.place
      FROM walk CROSS JOIN treexml_steps AS step ON step.place = walk.place
      WHERE walk.weight > 0
    )
    SELECT json_group_array(json_array(place, json(quote(weight)), last)) FROM walk WHERE place < 0
  )) LIMIT -1 OFFSET 0
)
