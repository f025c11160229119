WITH
{{ stages }}

-- The answer claims its names first, so that a column from an earlier scoring is renamed.
SELECT * EXCLUDE ({{ outputs }}), {{ outputs }}
FROM (SELECT {{ outputs }}, {{ source }}.* FROM treexml_answer)
