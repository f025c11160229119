{% if constants %}
{{ constants }}
{% endif %}
SELECT record.*, {{ outputs }}
FROM {{ table }} AS record, LATERAL (
  -- These stages run for each row. OFFSET 0 has each worked out once, not pasted into the next.
  WITH
  {{ stages | indent_lines(2) }}

  SELECT * FROM treexml_answer
) AS answer
