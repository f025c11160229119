SELECT record.*, {{ outputs }}
FROM {{ table }} AS record LEFT JOIN (
  -- Rows that agree in the tested columns are scored once, and found again by a hash of those.
  -- A LIMIT without effect has each stage worked out once, and not pasted into the next.
  WITH
  {{ stages | indent_lines(2) }}

  SELECT * FROM treexml_answer
) AS answer ON answer.{{ source }} = {{ fingerprint }}
