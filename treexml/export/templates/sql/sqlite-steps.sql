WITH treexml_steps(place, next, input, test, operand, if_met, if_missing) AS MATERIALIZED (VALUES
  {{ steps | indent_lines(2) }}
)
