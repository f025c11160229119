WITH
{{ stages }}

-- With the columns of the table beside it, an answer whose name is taken is an error.
SELECT record.*, {{ outputs }}
FROM treexml_answer LATERAL VIEW inline(array({{ source }})) record
