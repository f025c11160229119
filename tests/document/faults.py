"""A valid model, and one way to break it for each kind of fault in docs/format.md."""

from typing import NamedTuple

VALID = """\
<?xml version="1.0" encoding="UTF-8"?>
<root>
  <treexml-model version="2" relation="weather" target="play" algorithm="c45">
    <attribute name="outlook" type="nominal"><value>sunny</value><value>overcast</value><value>rainy</value></attribute>
    <attribute name="humidity" type="numeric"/>
    <attribute name="windy" type="nominal"><value>TRUE</value><value>FALSE</value></attribute>
    <attribute name="play" type="nominal"><value>yes</value><value>no</value></attribute>
  </treexml-model>
  <outlook value="sunny">
    <humidity le="75" counts="2 0">yes</humidity>
    <humidity gt="75" counts="0 3">no</humidity>
  </outlook>
  <outlook value="overcast" counts="4 0">yes</outlook>
  <outlook value="rainy">
    <windy value="TRUE" counts="0 2">no</windy>
    <windy value="FALSE" counts="3 0">yes</windy>
  </outlook>
</root>
"""  # noqa: E501
OVERCAST = '  <outlook value="overcast" counts="4 0">yes</outlook>\n'
SECOND_HEADER = (
    '<treexml-model version="1" target="a"><attribute name="a" type="numeric"/></treexml-model>'
)
END = "</treexml-model>"
SUNNY = '  <outlook value="sunny">\n    <humidity le="75" counts='
CALM = '<windy value="FALSE" counts="3 0">yes</windy>'
WINDY = f'<windy value="TRUE" counts="0 2">no</windy>\n    {CALM}'
KNOWN = WINDY.replace('value="TRUE"', 'known="true"').replace('value="FALSE"', 'known="false"')
DECLARED = VALID[VALID.index(' algorithm="c45"') : VALID.index('type="numeric"')]


class Edit(NamedTuple):
    old: str
    new: str
    line: int
    message: str
    version: int = 2

    def applied(self):
        assert self.old in VALID
        edited = VALID.replace(self.old, self.new, 1)
        return edited.replace('version="2"', f'version="{self.version}"')


FAULTS = {
    "Unknown attribute": Edit(CALM, CALM.replace("windy", "wndy"), 16, "did you mean 'windy'"),
    "Test of the target": Edit(
        CALM, '<play value="no" counts="0 1">no</play>', 16, "'play' is the target"
    ),
    "Value outside its domain": Edit(
        'value="sunny"', 'value="Sunny day"', 9, "(declared: sunny, overcast, rainy)"
    ),
    "Group member outside its domain": Edit(
        'value="rainy"', 'in="rainy snowy"', 14, "'snowy' is not a value of 'outlook'"
    ),
    "Branch without a test": Edit(' le="75"', "", 10, "has no test"),
    "Branch with two tests": Edit(' le="75"', ' le="75" gt="70"', 10, "has le= and gt="),
    "Wrong kind of test": Edit('value="TRUE"', 'le="1"', 15, "'windy' is nominal"),
    "Malformed threshold": Edit('le="75"', 'le="7.5e1"', 10, "must be a plain number"),
    "Stray XML attribute": Edit('le="75"', 'le="75" by="x"', 10, "no XML attribute 'by'"),
    "Header inside the tree": Edit(
        CALM, f"{CALM}{SECOND_HEADER}", 16, "a header must be the first element"
    ),
    "Duplicate branch": Edit(OVERCAST, OVERCAST * 2, 14, "a second branch for 'overcast'"),
    "Branch without siblings": Edit(CALM, "", 15, "no branch for 'FALSE'"),
    "Malformed counts": Edit('"2 0"', '"2 -1"', 10, "must be plain numbers"),
    "Too few or too many counts": Edit('"2 0"', '"2"', 10, "give one per class (yes, no)"),
    "Malformed `known` or `fixed`": Edit('"4 0"', '"4 0" fixed="yes"', 13, "true or false", 3),
    "Mean of a class": Edit('"4 0"', '"4 0" mean="1"', 13, "suits a numeric target only", 3),
    "Broken header": Edit('type="numeric"', 'type="real"', 5, "has the type 'real'"),
    "Undeclared target": Edit('target="play"', 'target="plya"', 3, "did you mean 'play'"),
    "Later format version": Edit('version="2" ', 'version="4" ', 3, "upgrade treexml"),
    "Label outside its domain": Edit(">no</windy>", ">nope</windy>", 15, "not a class of 'play'"),
    "Leaf without a label": Edit(">no</windy>", "/>", 15, "neither a label nor branches"),
    "Label beside branches": Edit('"rainy">', '"rainy">yes', 14, "stands beside branches"),
    "Counts beside branches": Edit('"rainy">', '"rainy" counts="3 2">', 14, "on leaves only"),
    "Absent branch": Edit(OVERCAST, "", 9, "no branch for 'overcast'"),
    "Overlapping groups": Edit(
        'value="rainy"', 'in="rainy sunny"', 14, "second branch for 'sunny'"
    ),
    "Siblings that test different attributes": Edit(
        OVERCAST, OVERCAST + CALM, 14, "siblings must test one attribute"
    ),
    "Thresholds that do not pair": Edit('gt="75"', 'gt="80"', 10, "do not pair"),
    "Label that its counts contradict": Edit('"4 0">yes', '"4 0">no', 13, 'write fixed="true"'),
    "Label that its `p` contradicts": Edit('"4 0"', '"4 0" p="0.4 0.6"', 13, "its p gives 'no'"),
    "Label of an empty leaf unlike its parent's": Edit(
        '"0 2">no', '"0 0">no', 15, "its parent gives 'yes'"
    ),
    "Probabilities that do not add up": Edit('"4 0"', '"4 0" p="0.8 0.1"', 13, "adds up to 0.9"),
    "Counts on some leaves only": Edit(' counts="4 0">yes', ">no", 13, 'write fixed="true"'),
    "Signs that do not pair": Edit('gt="75"', 'ge="75"', 10, 'needs one sibling, gt="75"'),
    "Two default branches": Edit(
        OVERCAST + '  <outlook value="rainy"',
        OVERCAST.replace(" counts", ' missing="true" counts')
        + '  <outlook value="rainy" missing="true"',
        14,
        "line 13 already takes the missing values",
    ),
    "`known` beside another test": Edit('value="TRUE"', 'known="true"', 15, "put those inside", 3),
    "Default branch in a `known` pair": Edit(
        WINDY, KNOWN.replace('"true"', '"true" missing="true"'), 15, "delete missing=", 3
    ),
    "Fixed answer beside branches": Edit('"rainy">', '"rainy" fixed="true">', 14, "leaves only", 3),
    "Cost of an unknown class": Edit(
        END, f'<cost actual="maybe" predicted="no">2</cost>{END}', 8, "must be classes (yes, no)"
    ),
    "Label that the costs contradict": Edit(
        f'{END}\n{SUNNY}"2 0"',
        f'<cost actual="no" predicted="yes">9</cost>{END}\n{SUNNY}"2 1"',
        10,
        "its counts give 'no' at the header's costs",
    ),
    "Summary that does not fit its attribute": Edit(
        'type="numeric"', 'type="numeric" quantiles="1 2"', 5, "5 ascending quantiles"
    ),
    "Format 2 in a format 1 file": Edit(
        'version="2" ', 'version="1" missing="stop" ', 3, "missing= needs format 2"
    ),
    "Format 3 in a format 2 file": Edit(
        '"4 0"', '"4 0" fixed="true"', 13, 'fixed= needs format 3; write version="3"'
    ),
    "Monotone attribute without a positive class": Edit(
        'type="numeric"', 'type="numeric" monotone="up"', 3, "name it here with positive=", 3
    ),
    "Leaves out of monotone order": Edit(
        DECLARED,
        f' positive="yes"{DECLARED}monotone="up" ',
        10,
        "from leaf 1 (outlook = sunny and humidity <= 75: yes, chance 100%) to leaf 2",
        3,
    ),
    "Header at odds with the tree": Edit("<value>rainy</value>", "", 14, "'rainy' is not a value"),
}
