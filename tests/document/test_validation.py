import random
import re

import numpy as np
import pytest

import treexml
from tests.document.faults import FAULTS, OVERCAST, VALID
from tests.helpers import SAMPLES, load_text, named
from tests.tables import mangled

WEATHER = SAMPLES / "weather-numeric.arff"


def faults_of(content, **against):
    return treexml.validate(named(content, "model.xml"), **against)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_once_on_its_line(name):
    edit = FAULTS[name]
    (fault,) = faults_of(edit.applied())
    assert str(fault).startswith(f"model.xml:{edit.line}: ")
    assert edit.message in fault.message


def test_every_fault_is_listed_and_loading_raises_them_all():
    content = VALID.replace('gt="75"', 'gt="80"').replace('"4 0"', '"x"').replace('"TRUE"', '"T"')
    assert [fault.line for fault in faults_of(content)] == [10, 13, 15]
    with pytest.raises(treexml.ModelError) as raised:
        load_text(content)
    assert raised.value.faults == faults_of(content)


def test_lines_are_right_in_a_very_long_file():
    content = VALID.replace(OVERCAST, "\n" * 70_000 + OVERCAST.replace("4 0", "x"))
    assert [fault.line for fault in faults_of(content)] == [70_013]


def test_overriding_a_label_as_advised_leaves_the_weight_of_its_branch():
    (fault,) = faults_of(VALID.replace(' counts="4 0">yes', ">no"))
    fixed, version = re.findall(r'\w+="[^"]*"', fault.message)
    model = load_text(
        VALID.replace('"4 0">yes', f'"4 0" {fixed}>no').replace('version="2"', version)
    )
    records = [{"outlook": o, "humidity": 1, "windy": "FALSE"} for o in ("overcast", None)]
    assert model.predict(records) == ["no", "yes"]
    assert model.predict_proba(records).tolist() == [[1, 0], [1, 0]]


def test_a_format_1_file_may_count_some_leaves_only():
    mixed = VALID.replace(' counts="4 0">yes', ">no").replace('version="2"', 'version="1"')
    record = {"outlook": None, "humidity": 1, "windy": "FALSE"}
    assert load_text(mixed).predict_proba(record).tolist() == [pytest.approx([10 / 11, 1 / 11])]


def test_a_branch_that_no_record_can_take_is_found_with_data():
    inner = '<humidity le="80">yes</humidity><humidity gt="80">no</humidity>'
    content = f'<root><humidity gt="75">no</humidity>\n<humidity le="75">{inner}</humidity></root>'
    assert not faults_of(content)
    (fault,) = faults_of(content, data=WEATHER)
    assert str(fault).startswith("model.xml:2: no record can take the branch humidity > 80")


@pytest.mark.parametrize("content", ["", "outlook,play\nsunny,no", "<root>", "<html/>", "\0\1\2"])
def test_what_is_no_model_is_refused(content):
    assert {fault.line for fault in faults_of(content)} == {1}


def test_a_bare_model_is_checked_against_data_or_a_schema():
    sound = load_text(VALID).to_xml(plain=True)
    broken = sound.replace(b"overcast", b"cloudy")
    assert not faults_of(broken)
    assert not faults_of(sound, data=WEATHER)
    assert not faults_of(sound, xsd=named(treexml.schema(WEATHER), "w.xsd"))
    for against in ({"data": WEATHER}, {"xsd": named(treexml.schema(WEATHER), "w.xsd")}):
        (fault,) = faults_of(broken, **against)
        assert fault.line == 7
        assert "cloudy" in fault.message


def test_a_full_model_is_checked_against_other_data():
    faults = faults_of(VALID, data=SAMPLES / "weather.arff")
    assert [fault.line for fault in faults] == [10, 11]
    assert "'humidity' is nominal" in faults[0].message


_PIECES = [b"<", b">", b'"', b"&", b" ", b"0", b"-", b".", b"\xff", b"_x0020_", b"<a/>", b"yes"]
_WORDS = re.compile(rb'[\w.-]+(?: [\d.]+)?(?=["<=])')


def _damaged(content, chance):
    lines, words = content.splitlines(keepends=True), list(_WORDS.finditer(content))
    i, j = (chance.randrange(len(lines)) for _ in "ij")
    word, other = chance.choice(words), chance.choice(words)[0]
    other = chance.choice([other, other, b"0 0", b"1e999", b"9" * 400, b"NaN", b""])
    return chance.choice(
        [
            mangled(content, chance, _PIECES),
            b"".join(lines[:i] + lines[i + 1 :]),
            b"".join([*lines[:i], lines[j], *lines[i:]]),
            content[: word.start()] + other + content[word.end() :],
            content.replace(word[0], other),
            re.sub(rb' counts="[^"]*"', b"", content, count=i + 1),
        ]
    )


def _records(model, chance):
    def value(attribute):
        others = {"numeric": [-1, 0, 75, 1e4, 1e9], "date": ["1999-01-01", "2030-01-01"]}
        return chance.choice([None, "unseen", *attribute.values, *others.get(attribute.kind, [])])

    return [{a.name: value(a) for a in model.attributes} for _ in range(12)]


@pytest.mark.slow
def test_a_damaged_model_is_refused_with_a_line_or_is_safe_to_use():
    chance, n_valid = random.Random(0), 0
    loans = treexml.build(SAMPLES / "loans.arff", algorithm="compact", max_depth=4)
    originals = [VALID.encode(), loans.to_xml(), loans.to_xml(plain=True)]
    for _ in range(1200):
        content = _damaged(chance.choice(originals), chance)
        if faults := faults_of(content):
            assert all(1 <= fault.line <= content.count(b"\n") + 1 for fault in faults), content
            continue
        n_valid += 1
        model = load_text(content)
        records = _records(model, chance)
        by_xpath, by_batch = (model.predict_proba(records, engine=e) for e in ("xpath", "batch"))
        np.testing.assert_allclose(by_xpath, by_batch, atol=1e-12, err_msg=content)
        np.testing.assert_allclose(by_xpath.sum(axis=1), 1, err_msg=content)
        assert load_text(model.to_xml()).to_xml() == model.to_xml()
    assert 100 < n_valid < 600


def test_the_training_rows_show_counts_that_an_edit_has_made_stale():
    edited = treexml.build(WEATHER).to_xml().decode().replace('="75" counts', '="87" counts')
    (fault,) = faults_of(edited, data=WEATHER)
    assert fault.line == 11
    assert "2 rows to the branch humidity <= 87, but 3 of these training rows" in fault.message
    assert not faults_of(load_text(edited).recount(WEATHER).to_xml(), data=WEATHER)


def test_other_rows_with_the_same_classes_show_no_stale_counts():
    other = named(WEATHER.read_text().replace("sunny,85,85", "rainy,85,85"), "other.arff")
    assert not faults_of(treexml.build(WEATHER).to_xml(), data=other)


def test_xml_text_is_told_to_be_bytes_and_not_echoed():
    with pytest.raises(treexml.TreeXMLError, match="pass bytes") as raised:
        treexml.load(VALID)
    assert "outlook" not in str(raised.value)
    assert "outlook" not in str(treexml.validate_files([VALID]))
