WITH RECURSIVE treexml_steps AS (SELECT * FROM JSON_TABLE('[
  {{ steps | indent_lines(2) }}
]', '$[*]' COLUMNS (
  place INT PATH '$[0]', next INT PATH '$[1]', input INT PATH '$[2]', test INT PATH '$[3]',
  operand DOUBLE PATH '$[4]', if_met DOUBLE PATH '$[5]', if_missing DOUBLE PATH '$[6]'
)) AS listed LIMIT 18446744073709551615),
treexml_walk AS (
  SELECT {{ source }}, {{ inputs | indent_lines(2) }},
    CAST({{ root }} AS SIGNED) AS place, 1e0 AS weight, CAST(NULL AS SIGNED) AS last
  FROM treexml_numbers
  UNION ALL
  SELECT {{ source }}, {{ inputs | indent_lines(2) }}, step.next,
    weight * IF({{ picked | indent_lines(4) }} IS NULL, if_missing, if_met), walk.place
  FROM treexml_walk AS walk JOIN treexml_steps AS step ON step.place = walk.place
  WHERE step.next < 0 OR COALESCE(
    if_met * CASE test WHEN 0 THEN {{ picked | indent_lines(4) }} = operand
      WHEN 1 THEN {{ picked | indent_lines(6) }} > operand
      ELSE {{ picked | indent_lines(6) }} <= operand END,
    if_missing
  ) > 0
)
SELECT {{ source }},
  IF(COUNT(DISTINCT IF(place < 0, last, NULL)) = 1, MAX(IF(place < 0, last, NULL)), NULL) AS ending,
  {{ sums | indent_lines(2) }}
FROM treexml_walk GROUP BY {{ source }}
-- MariaDB cuts a walk short at max_recursive_iterations. Such a row gets no answer.
HAVING SUM(place > 0) = COUNT(DISTINCT last)
