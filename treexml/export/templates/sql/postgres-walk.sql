SELECT sums.* FROM treexml_steps, (
  SELECT CAST(ARRAY[{{ inputs | indent_lines(2) }}] AS float8[]) AS inputs FROM treexml_numbers OFFSET 0
) AS given, LATERAL (
  WITH RECURSIVE walk(place, weight, last) AS (
    SELECT {{ root }}, float8 '1', 0
    UNION ALL
    SELECT CAST(steps[i][2] AS integer), weight * CASE WHEN x IS NULL THEN steps[i][7]
      WHEN CASE steps[i][4] WHEN 0 THEN x = steps[i][5] WHEN 1 THEN x > steps[i][5]
        ELSE x <= steps[i][5] END THEN steps[i][6] END, place
    FROM walk, generate_series(starts[place], starts[place + 1] - 1) AS i,
      LATERAL (SELECT inputs[steps[i][3]] AS x) AS input
    WHERE weight > 0 AND place > 0
  )
  SELECT CASE WHEN min(last) = max(last) THEN min(last) END AS ending,
    {{ sums | indent_lines(4) }}
  FROM walk WHERE place < 0
) AS sums
