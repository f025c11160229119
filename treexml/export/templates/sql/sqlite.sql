{% if constants %}
{{ constants }}
{% endif %}
SELECT record.*,
  {{ unpacked | indent_lines(2) }}
FROM (
  -- The answer claims its names first, so that a column from an earlier scoring is renamed.
  (SELECT {{ claimed | indent_lines(2) }}) AS claimed,
  {{ table }} AS record
) AS renamed, json_each((
  -- These stages run for each row. An OFFSET has each worked out once, not pasted into the next.
  WITH
  {{ stages | indent_lines(2) }}

  SELECT json_array({{ packed | indent_lines(2) }}) FROM treexml_answer
)) AS answer
