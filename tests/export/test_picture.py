"""The picture, as SVG, PNG and DOT."""

import io
import random
import re
from functools import partial

import numpy as np
import pytest
import resvg_py
from lxml import etree
from PIL import Image

import treexml
from tests import needs
from tests.export.cases import AWKWARD, CASE_NAMES, CASES
from tests.export.models import (
    EVERYTHING,
    LOANS,
    NESTED,
    POLICY,
    PRICES,
    RARE,
    RENTS,
    STATES,
    STATUS,
    TICK_BOX,
    WEATHER,
    built,
    numeric,
    two_classes,
)
from tests.helpers import load_text, succeed
from treexml.data.attribute import Attribute
from treexml.errors import visible
from treexml.export.picture.cards import format_percent, shorten_number
from treexml.tree import SubsetSplit

# Each card's frame and each text, as a browser lays them out.
MEASURE = """() => [...document.querySelectorAll("[data-node]")].map(node => {
    const box = e => ["left", "top", "right", "bottom"].map(end => e.getBoundingClientRect()[end]);
    const frame = node.querySelector("rect"), texts = [...node.querySelectorAll("text")];
    const within = texts.filter(text => text.parentNode === frame.parentNode);
    return [box(frame), within.map(box), texts.filter(text => !within.includes(text)).map(box)];
})"""


def parsed(svg):
    return etree.fromstring(svg.encode(), etree.XMLParser(huge_tree=True))


def texts(element):
    return [text.text.replace("\xa0", " ") for text in element.iter("{*}text")]


def node(model, number, **options):
    return parsed(model.export("svg", **options)).find(f".//*[@data-node='{number}']")


def colour(element):
    return np.array(list(bytes.fromhex(element.find(".//{*}rect").get("fill")[1:])))


def corner(element):
    place = element.find(".//{*}rect").getparent().get("transform")
    return [float(part) for part in place.removeprefix("translate(").removesuffix(")").split()]


def pixels(png):
    return np.array(Image.open(io.BytesIO(png)).convert("L"))


def test_the_heading_names_the_target_and_explains_the_colours():
    assert texts(parsed(RARE.export("svg")))[:5] == [
        "Decision tree for bad",
        "2 leaves, depth 1, from 1,100 rows.",
        "bad = 0",
        "bad = 1",
        "Rate of bad = 1, from 0.7% to 29%. White is 3.3%, as overall.",
    ]


@pytest.mark.parametrize(
    ("model", "number", "words"),
    [
        (RARE, 2, "> 1472.9…|bad = 0|29% bad = 1|100 rows (9.1%)|leaf 2"),
        (WEATHER, 0, "play = yes|36% no|14 rows|outlook"),
        (WEATHER, 1, "sunny|play = no|60% no|5 rows (36%)|humidity"),
        (PRICES, 1, "≤ 7|19.5|sd 6.35|30 rows (75%)|leaf 1"),
        (EVERYTHING, 1, "< 5|or missing|bad = 0|1.1% bad = 1|predicted 2.0%|91 rows (81%)|leaf 1"),
        (POLICY, 1, "≤ $1500|bad (fixed)|25% bad|40 rows (40%)|leaf 1"),
        (TICK_BOX, 2, "missing|bad|67% bad|6 rows (38%)|leaf 2"),
        (STATES, 1, "TX or any other|good|10% bad|10 rows (62%)|leaf 1"),
        (RENTS, 0, "€700|40 rows|area"),
        (RENTS, 1, "≤ 50|€620|mean €600|sd €100|30 rows (75%)|leaf 1"),
    ],
)
def test_a_node_has_its_test_answer_observed_figure_rows_and_number(model, number, words):
    assert texts(node(model, number)) == words.split("|")


@pytest.mark.parametrize("form", ["svg", "dot", "html"])
def test_a_title_replaces_the_usual_one(form):
    assert "Q3 &amp; Q4" in WEATHER.export(form, title="Q3 & Q4")


def test_a_png_takes_a_title():
    assert RARE.export("png", title="ab") != RARE.export("png", title="ba")


def test_a_folded_node_hides_only_its_own_branches():
    picture = parsed(WEATHER.export("svg", folded=[1]))
    assert picture.xpath("//@data-node") == ["0", "1", "4", "5", "6", "7"]
    assert texts(picture).count("2 leaves below") == 1


def test_the_legend_marks_the_swatch_of_each_class():
    swatches = parsed(RARE.export("svg")).xpath("//*[@data-class]")
    *_, good, bad = node(RARE, 2).iter("{*}rect")
    colours = {swatch.get("data-class"): swatch.get("fill") for swatch in swatches}
    assert colours == {"0": good.get("fill"), "1": bad.get("fill")}


def test_a_long_group_is_cut_short():
    letters = Attribute("k", "nominal", tuple(f"CITRUS_HEIGHTS_{k}" for k in "abcdefghijklmnopq"))
    split = SubsetSplit(0, (tuple(range(16)), (16,)), default=0, absent=frozenset({14, 15}))
    model = built([letters, STATUS], split, [{"label": 0}, {"label": 1}])
    assert "_e and 9 more or any other or missing" in " ".join(texts(node(model, 1)))


def test_a_long_name_breaks_at_its_underscores():
    name = "Two_Family_conversion_All_Styles_and_Ages"
    model = load_text(f'<root><x le="1">{name}</x><x gt="1">b</x></root>')
    _, *lines, last, _ = texts(node(model, 1))
    assert {line[-1] for line in lines} == {"_"}
    assert "".join([*lines, last]) == name


def test_a_number_with_many_decimals_is_shown_short():
    model = numeric('<x le="1">19.933720930232557</x><x gt="1">45.09666666666667</x>')
    assert texts(node(model, 1)) == ["≤ 1", "19.93", "leaf 1"]


def test_the_bar_is_divided_as_the_classes_are():
    *_, track, good, bad = node(RARE, 2).iter("{*}rect")
    parts = [float(part.get("width")) / float(track.get("width")) for part in (good, bad)]
    assert parts == pytest.approx([0.71, 0.29], abs=0.002)


def test_leaves_with_one_label_and_different_rates_look_different():
    assert np.abs(colour(node(RARE, 1)) - colour(node(RARE, 2))).max() > 100


def test_colour_grows_stronger_with_the_number():
    blues = [colour(node(PRICES, number))[2] for number in (0, 3, 2, 4)]  # By rising price.
    assert blues == sorted(set(blues), reverse=True)


def test_without_counts_no_figures_are_made_up():
    assert texts(node(NESTED, 0)) == ["u"]
    assert "%" not in "".join(texts(parsed(NESTED.export("svg"))))


def test_a_small_tree_runs_top_down_and_a_large_one_left_to_right():
    assert corner(node(WEATHER, 1))[1] == corner(node(WEATHER, 4))[1] > corner(node(WEATHER, 0))[1]
    first, second, _ = LOANS.tree.children[0]
    assert corner(node(LOANS, first))[0] == corner(node(LOANS, second))[0]


def test_a_picture_cut_short_says_what_is_hidden():
    assert texts(parsed(WEATHER.export("svg", max_depth=1))).count("2 leaves below") == 2


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (1472.948461406648, "1472.9…"),
        (-0.000123456789, "-0.0001234…"),
        (0.44999998807907104, "0.4499…"),
        (123456789.25, "123456789.25"),
        (61.3867, "61.3867"),
        (1e22, "10000000000000000000000"),
        (1.23456789e-300, "1.234…e-300"),
    ],
)
def test_long_thresholds_are_cut_and_never_rounded(number, shown):
    assert shorten_number(number) == shown


def test_close_thresholds_keep_the_digits_that_tell_them_apart():
    low, high = "1.00000123456789", "1.00000198765432"
    model = two_classes(
        f'<x le="{low}">0</x><x gt="{low}"><x le="{high}">1</x><x gt="{high}">0</x></x>'
    )
    assert [texts(node(model, number))[0] for number in (1, 3)] == ["≤ 1.0000012…", "≤ 1.0000019…"]


def test_only_none_is_zero_percent_and_only_all_a_hundred():
    shown = [format_percent(part) for part in (0, 1e-5, 0.007, 0.29, 0.996, 0.99999, 1)]
    assert shown == ["0%", "<0.1%", "0.7%", "29%", "99.6%", ">99.9%", "100%"]


@pytest.mark.parametrize("name", CASE_NAMES)
def test_every_node_is_drawn(name):
    model = CASES[name]().model
    assert len(parsed(model.export("svg")).findall(".//*[@data-node]")) == len(model.tree)


def _long_names():
    chance = random.Random(5)
    names = ["WWW MMM " * 9, "客户每月平均消费金额" * 3, "Широкие буквы ЖЮЩ", "a_b" * 30, "il", "1"]
    rows = [{name: chance.choice(names) for name in names[:3]} for _ in range(40)]
    return treexml.build(rows, algorithm="id3", max_depth=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make", [lambda: WEATHER, lambda: LOANS, _long_names], ids=["small", "large", "long names"]
)
def test_in_a_browser_text_fits_its_card_and_nothing_overlaps(browser, make):
    with browser.new_page() as page:
        page.set_content(make().export("svg"))
        nodes, whole = page.evaluate(MEASURE), page.locator("svg").bounding_box()
    for frame, within, _ in nodes:
        assert all(frame[0] <= text[0] and text[2] <= frame[2] for text in within)
    boxes = np.array([box for frame, _, captions in nodes for box in (frame, *captions)])
    assert boxes[:, 2].max() <= whole["x"] + whole["width"]
    starts, ends = boxes[:, None, :2] + 2, boxes[None, :, 2:] - 2  # Lines of one text may touch.
    reaches = (starts < ends).all(axis=2)
    assert (reaches & reaches.T).sum() == len(boxes)  # Each meets just itself.


@pytest.mark.parametrize("form", ["svg", pytest.param("dot", marks=pytest.mark.slow)])
def test_awkward_text_is_drawn_as_it_is(form):
    drawing = CASES["awkward_text"]().model.export(form, max_depth=1)
    if form == "dot":
        drawing = succeed(needs.program("dot"), "-Tsvg", input=drawing)
    picture = parsed(drawing)
    assert not picture.xpath("//*[local-name() = 'script' or local-name() = 'img']")
    drawn = "".join(texts(picture)).replace(" ", "")
    assert [value for value in AWKWARD if visible(value).replace(" ", "") not in drawn] == []


def test_dot_has_a_labelled_edge_for_each_branch():
    edges = re.findall(r'n(\d+) -> n(\d+) \[label="(.*?)"', WEATHER.export("dot"))
    assert [(int(a), int(b)) for a, b, _ in edges] == [
        (parent, child) for child, parent in enumerate(WEATHER.tree.parents) if child
    ]
    assert [label for parent, _, label in edges if parent == "0"] == ["sunny", "overcast", "rainy"]


@pytest.mark.slow
def test_graphviz_draws_the_same_words():
    drawn = texts(parsed(succeed(needs.program("dot"), "-Tsvg", input=RARE.export("dot"))))
    assert {"Decision tree for bad", "x?", "> 1472.9…", "29% bad = 1", "leaf 2"} <= set(drawn)


def _labelled(label):
    return load_text(f'<root><u value="p">{label}</u><u value="q">other</u></root>').export("png")


@pytest.fixture
def bare_machine(monkeypatch):
    monkeypatch.setenv("PATH", "")
    fontless = partial(resvg_py.svg_to_bytes, skip_system_fonts=True)
    monkeypatch.setattr(resvg_py, "svg_to_bytes", fontless)


@pytest.mark.filterwarnings("error")
def test_a_png_has_its_text_on_a_machine_without_fonts_or_programs(bare_machine):
    assert len({_labelled(label) for label in ("ab", "ba", "жю", "юж")}) == 4
    PRICES.export("png")  # The picture's own signs, such as ≤, are in its font too.


def test_a_png_warns_of_each_script_that_no_font_has(bare_machine):
    with pytest.warns(treexml.TreeXMLWarning, match="characters such as ท, 气, so the PNG"):
        _labelled("é ท 天气")


@pytest.mark.slow
def test_a_png_takes_chinese_from_the_systems_fonts():
    if not succeed(needs.program("fc-list"), ":lang=zh"):
        pytest.skip("needs a Chinese font")
    assert _labelled("天气") != _labelled("气天")  # Boxes for missing letters would be alike.


def test_a_png_is_twice_the_size_of_the_svg():
    picture = parsed(WEATHER.export("svg"))
    size = 2 * int(picture.get("height")), 2 * int(picture.get("width"))
    assert pixels(WEATHER.export("png")).shape == size


@pytest.mark.slow
@pytest.mark.parametrize("name", ["large", "deep"])
def test_a_png_of_a_huge_tree_has_its_first_levels_and_warns(name):
    with pytest.warns(treexml.TreeXMLWarning, match=r"too large for a PNG.* depth [1-9]"):
        width, height = Image.open(io.BytesIO(CASES[name]().model.export("png"))).size
    assert width * height <= 40_000_000
    assert max(width, height) <= 16_000


def test_a_notebook_shows_the_picture_or_its_first_levels():
    assert "Decision tree for play" in texts(parsed(WEATHER._repr_html_()))
    large = parsed(CASES["thresholds"]().model._repr_html_())
    assert 1 < len(large.findall(".//*[@data-node]")) <= 40
    assert "drawn to depth" in texts(large)[1]
