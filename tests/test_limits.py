"""Past each limit there is a clear refusal, under a cap on memory and processor time."""

import gzip
import os
import resource

import pytest

import treexml
from tests.helpers import ROOT, cli, load_text, named, read_text
from treexml import limits


def _cap_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def _chain(depth):
    opened = "".join(f'<x le="{i}">a</x><x gt="{i}">' for i in range(depth))
    return f"<root>{opened}b{'</x>' * depth}</root>".encode()


def _arff(n_attributes, n_classes):
    attributes = "".join(f"@attribute a{i} numeric\n" for i in range(n_attributes))
    classes = ",".join(map(str, range(n_classes)))
    return f"{attributes}@attribute c {{{classes}}}\n@data\n{{0 1}}\n".encode()


def _many_counts():
    values = ",".join(map(str, range(limits.COUNTS.maximum // 1000 + 1)))
    return f"@attribute v {{{values}}}\n".encode() + _arff(0, 1000)


OVERSIZED = {
    "deep.xml": (limits.DEPTH, lambda: _chain(limits.DEPTH.maximum + 1)),
    "far too deep.xml": (limits.DEPTH, lambda: _chain(100_000)),
    "nodes.xml": (limits.NODES, lambda: b"<root>%s</root>" % (b"<a/>" * 5 * limits.NODES.maximum)),
    "attributes.arff": (limits.ATTRIBUTES, lambda: _arff(limits.ATTRIBUTES.maximum, 2)),
    "attributes.csv": (limits.ATTRIBUTES, lambda: b"a," * limits.ATTRIBUTES.maximum + b"b\n"),
    "classes.arff": (limits.CLASSES, lambda: _arff(1, limits.CLASSES.maximum + 1)),
    "counts.arff": (limits.COUNTS, _many_counts),
    "line.csv": (limits.LINE_LENGTH, lambda: b"a,b\n" + b"x" * 2 * limits.LINE_LENGTH.maximum),
    "open quote.csv": (limits.LINE_LENGTH, lambda: b'a,b\n"' + b"x\n" * limits.LINE_LENGTH.maximum),
    "bomb.csv.gz": (limits.DECOMPRESSED_BYTES, lambda: gzip.compress(b"a,b\n" * 2**22) * 129),
}


def refusal(file):
    command = "show" if file.suffix == ".xml" else "build"
    options = {"preexec_fn": _cap_resources, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
    return cli(command, file.name, cwd=file.parent, status=1, **options).stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["deep.xml", "classes.arff"])
def test_python_users_get_a_limit_error(name):
    limit, make = OVERSIZED[name]
    use = treexml.load if name.endswith(".xml") else treexml.build
    with pytest.raises(
        treexml.LimitError, match=f"past the limit of {limit.maximum:,} {limit.unit}"
    ):
        use(named(make(), name))


@pytest.mark.slow
@pytest.mark.parametrize("name", OVERSIZED)
def test_input_past_a_limit_is_refused(name, tmp_path):
    limit, make = OVERSIZED[name]
    (tmp_path / name).write_bytes(make())
    message = refusal(tmp_path / name)
    assert message.startswith(f"{name}:")
    assert f"past the limit of {limit.maximum:,} {limit.unit}; " in message


@pytest.mark.slow
def test_a_huge_model_file_is_not_read(tmp_path):
    with open(tmp_path / "huge.xml", "wb") as file:
        file.truncate(limits.MODEL_BYTES.maximum + 1)
    assert refusal(tmp_path / "huge.xml").startswith("huge.xml:1: past the limit of 536,870,912")


def _alternating(n_rows):
    """ID3 takes one row off at each level."""
    return read_text("x,c\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(n_rows)), "t.csv")


def test_a_model_at_the_depth_limit_loads_and_predicts():
    model = load_text(_chain(limits.DEPTH.maximum))
    assert model.predict([{"x": 0}, {"x": limits.DEPTH.maximum}]) == ["a", "b"]


@pytest.mark.slow
def test_a_tree_at_the_depth_limit_builds_saves_loads_and_predicts():
    data = _alternating(limits.DEPTH.maximum + 1)
    model = load_text(treexml.build(data, algorithm="id3").to_xml())
    assert model.depth == limits.DEPTH.maximum
    some = data.take([0, 1, 1000, len(data) - 2, len(data) - 1])
    for engine in ("xpath", "batch"):
        assert model.predict(some, engine=engine) == some.column("c")
        assert model.predict({"x": None}, engine=engine) == ["a"]


@pytest.mark.slow
def test_a_tree_that_could_not_be_loaded_is_never_built():
    with pytest.raises(treexml.LimitError, match="max_depth="):
        treexml.build(_alternating(limits.DEPTH.maximum + 2), algorithm="id3")


def test_the_docs_state_every_limit():
    page = (ROOT / "docs" / "input.md").read_text(encoding="utf-8")
    for name, limit in vars(limits).items():
        if isinstance(limit, limits.Limit):
            assert f"| `{name}` | {limit.maximum:,} |" in page
