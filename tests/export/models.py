"""Small models for the tests of the exports that people read: text, pictures and the page."""

import treexml
from tests.helpers import SAMPLES, load_text
from treexml.data.attribute import Attribute
from treexml.tree import ROOT, About, KnownSplit, SubsetSplit, ThresholdSplit, TreeBuilder

HOSTILE = "</script></title><img src=x onerror=alert(1)><!--\"'"

_COLUMNS = """<attribute name="x" type="numeric"/>
    <attribute name="u" type="nominal">
    <value>p</value><value>q</value><value>r</value></attribute>"""
_CLASSES = '<attribute name="bad" type="nominal"><value>0</value><value>1</value></attribute>'


def _model(header, target, branches):
    header = f'<treexml-model version="2" {header}>{_COLUMNS}{target}</treexml-model>'
    return load_text(f"<root>{header}{branches}</root>")


def two_classes(branches, header="", costs=""):
    return _model(f'target="bad" {header}', _CLASSES + costs, branches)


def numeric(branches):
    return _model('target="price"', '<attribute name="price" type="numeric"/>', branches)


WEATHER = treexml.build(SAMPLES / "weather-numeric.arff")
LOANS = treexml.build(SAMPLES / "loans.arff")
NESTED = load_text("""<root>
    <u in="p q r"><x le="1">a</x><x gt="1">
      <x le="5"><u in="p s">a</u><u in="q r">b</u></x><x gt="5">c</x></x></u>
    <u value="s">c</u></root>""")
RARE = two_classes("""
    <x le="1472.948461406648" counts="993 7">0</x><x gt="1472.948461406648" counts="71 29">0</x>""")
EVERYTHING = two_classes(
    """<x lt="5" missing="true" counts="90 1" p="0.98 0.02" note="Agreed in March">0</x>
    <x ge="5"><u in="p q" counts="8 2">1</u><u value="r" counts="10 1">1</u></x>""",
    header='missing="stop" note="A draft"',
    costs='<cost actual="1" predicted="0">10</cost>',
)
PRICES = numeric(
    """<x le="7" counts="30" sd="6.35">19.5</x><x gt="7">
    <u in="p q" counts="5" sd="2">30</u><u value="r" counts="5" sd="1">45.25</u></x>""",
)


def hostile():
    text = HOSTILE.replace("<", "&lt;").replace('"', "&quot;")
    return load_text(f"""<root>
        <treexml-model version="2" relation="{text}" target="{text}" note="{text}">
        <attribute name="a" type="nominal"><value>{text}</value><value>b</value></attribute>
        <attribute name="{text}" type="nominal"><value>{text}</value></attribute></treexml-model>
        <a value="{text}" note="{text}">{text}</a><a value="b">{text}</a></root>""")


def built(attributes, split, leaves, **about):
    """A model of one split. The last attribute is the target, and `leaves` are the builder's."""
    builder = TreeBuilder(attributes, len(attributes) - 1)
    for node, leaf in zip(builder.split(ROOT, split), leaves, strict=True):
        builder.leaf(node, **leaf)
    return treexml.Model(builder.build(About(**about)))


STATUS = Attribute("status", "nominal", ("good", "bad"))
_TWO_LEAVES = [{"counts": (9, 1)}, {"counts": (2, 4)}]
POLICY = built(
    [Attribute("income", "numeric", unit="$"), STATUS],
    ThresholdSplit(0, 1500),
    [{"counts": (30, 10), "label": 1, "fixed": True}, {"counts": (55, 5)}],
)
TICK_BOX = built([Attribute("pet", "nominal", ("Dog",)), STATUS], KnownSplit(0), _TWO_LEAVES)
STATES = built(
    [Attribute("state", "nominal", ("TX", "FL", "NY", "OH")), STATUS],
    SubsetSplit(0, ((0, 1, 2), (3,)), absent=frozenset({1, 2})),
    _TWO_LEAVES,
)
RENTS = built(
    [Attribute("area", "numeric"), Attribute("rent", "numeric", unit="€")],
    ThresholdSplit(0, 50),
    [
        {"counts": (30,), "answer": (620,), "mean": 600, "deviation": 100},
        {"counts": (10,), "answer": (1000,), "deviation": 200},
    ],
)
