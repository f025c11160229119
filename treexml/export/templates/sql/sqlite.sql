{{constants}}
SELECT record.*,
  {{unpacked}}
FROM (
  -- The answer claims its names first, so that a column from an earlier scoring is renamed.
  (SELECT {{claimed}}) AS claimed,
  {{table}} AS record
) AS renamed, json_each((
  -- These stages run for each row. An OFFSET has each worked out once, not pasted into the next.
  WITH
  {{stages}}

  SELECT json_array({{packed}}) FROM treexml_answer
)) AS answer
