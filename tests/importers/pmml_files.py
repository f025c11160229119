"""Functions that write small PMML files for the tests."""

FIELDS = """
<DataField name="x" optype="continuous" dataType="double"/>
<DataField name="f" optype="continuous" dataType="float"/>
<DataField name="n" optype="continuous" dataType="integer">
  <Interval closure="closedOpen" leftMargin="1" rightMargin="4"/>
</DataField>
<DataField name="k" optype="categorical" dataType="string">
  <Value value="p"/><Value value="q r"/><Value value="s"/>
</DataField>
<DataField name="size" optype="ordinal" dataType="string">
  <Value value="small"/><Value value="medium"/><Value value="large"/>
</DataField>
<DataField name="open" optype="categorical" dataType="string"/>
"""
INPUTS = ("x", "f", "n", "k", "size", "open")
CLASSES = ("a", "b", "c")


def pmml(root, model="", uses=None, extra="", task="classification"):
    """Write a document around a root Node, with `extra` before that Node.

    `model` has the XML attributes of the TreeModel, and `uses` those of each MiningField.
    """
    target = 'optype="continuous" dataType="double">'
    if task == "classification":
        values = "".join(f'<Value value="{label}"/>' for label in CLASSES)
        target = f'optype="categorical" dataType="string">{values}'
    inputs = "".join(f'<MiningField name="{n}" {(uses or {}).get(n, "")}/>' for n in INPUTS)
    return f"""<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>
<DataDictionary>{FIELDS}<DataField name="y" {target}</DataField></DataDictionary>
<TreeModel functionName="{task}" {model}>
<MiningSchema>{inputs}<MiningField name="y" usageType="target"/></MiningSchema>
{extra}{root}
</TreeModel></PMML>""".encode()


def node(predicate, score, *children, counts=(), more=""):
    rows = "".join(
        f'<ScoreDistribution value="{label}" recordCount="{count}"/>'
        for label, count in zip(CLASSES, counts, strict=False)
    )
    stated = "" if score is None else f'score="{score}"'
    weight = f'recordCount="{sum(counts)}"' if counts else ""
    return f"<Node {stated} {weight} {more}>{predicate}{rows}{''.join(children)}</Node>"


def root(score, *children, **options):
    return node("<True/>", score, *children, **options)


def simple(field, operator, value=None):
    stated = "" if value is None else f'value="{value}"'
    return f'<SimplePredicate field="{field}" operator="{operator}" {stated}/>'


def simple_set(field, operator, values):
    items = " ".join(f'"{value}"' if " " in value else value for value in values)
    array = f'<Array type="string">{items}</Array>'
    return f'<SimpleSetPredicate field="{field}" booleanOperator="{operator}">{array}</SimpleSetPredicate>'  # noqa: E501


def compound(operator, *parts):
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'
