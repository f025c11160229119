{{constants}}
SELECT record.*, {{outputs}}
FROM {{table}} AS record, LATERAL (
  -- These stages run for each row. OFFSET 0 has each worked out once, not pasted into the next.
  WITH
  {{stages}}

  SELECT * FROM treexml_answer
) AS answer
