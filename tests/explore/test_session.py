"""The page's jobs, done through its server without a browser."""

import json
import re
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import treexml
from tests.explore.client import Client, words
from tests.helpers import SAMPLES, cli
from treexml.explore import Session, serve
from treexml.explore.options import quote_for_windows
from treexml.runtime import jobs

LENS_COSTS = {"hard": {"none": 4, "soft": 2}, "none": {"hard": 0.5}}


def start(client, sample, method="build", **options):
    client.call("open_sample", name=sample)
    client.call("set_options", options=options)
    return client.call(method)


def test_every_sample_that_is_offered_opens(client):
    samples = json.loads(client.request(f"/{client.token}/about").body)["samples"]
    assert len(samples) > 2
    for name in samples:
        table = client.call("open_sample", name=name)["table"]
        assert table["rows"] == len(treexml.read(SAMPLES / name))


def test_columns_have_their_kind_blanks_and_distribution(client):
    rows = [f"{i % 48},{'' if i < 6 else 'ab'[i % 2]},{'xy'[i % 3 == 0]}" for i in range(96)]
    table = client.upload("t.csv", "\n".join(["age,group,y", *rows]))["state"]["table"]
    age, group, _ = table["columns"]
    assert (age["kind"], age["summary"], age["blanks"]) == ("numeric", "0 to 47", 0)
    assert [count for _, count in age["bars"]] == [4] * 24
    assert (group["kind"], group["blanks"]) == ("nominal", 6)
    assert group["bars"] == [["a", 45], ["b", 45]]


def test_a_refusal_names_its_remedy_and_that_works(client):
    table = client.upload("t.csv", "天气,玩\n晴,是\n雨,否\n".encode("gbk"))["state"]["table"]
    assert words(table["refusal"]).startswith("t.csv:1:")
    assert [part["name"] for part in table["refusal"] if isinstance(part, dict)] == ["encoding"]
    assert client.call("set_options", options={"encoding": "gbk"})["table"]["target"] == "玩"


def test_a_file_that_cannot_be_opened_is_refused_on_the_page(tmp_path):
    with serve(Session(str(tmp_path))) as address:
        assert str(tmp_path) in words(Client(address).call("state")["table"]["refusal"])


def test_a_node_has_its_rates_on_both_sets_of_rows_and_the_editors_candidates(client):
    start(client, "churn.csv", "start_by_hand")
    client.edit("split", [], attribute="months", at=6)
    node = client.call("node", node=[0], n_candidates=2, column="autopay")

    rows, held_out = treexml.holdout(SAMPLES / "churn.csv", 30)
    for segment, data in ((node, rows.data), (node["held_out"], held_out)):
        pairs = zip(data.column("months"), data.column("status"), strict=True)
        statuses = [status for months, status in pairs if months <= 6]
        assert segment["rows"] == len(statuses)
        assert segment["rates"][0] == pytest.approx(statuses.count("left") / len(statuses))
    ranked = [c.attribute for c in treexml.edit(rows).split((), "months", 6).candidates((0,))]
    assert node["columns"] == ranked
    assert [c["attribute"] for c in node["candidates"]] == [*ranked[:2], "autopay"]


def test_a_large_tree_is_folded_but_for_what_the_user_opens(client):
    start(client, "loans.arff")

    def shown(room, opened=(), folded=()):
        picture = client.call("picture", room=room, opened=opened, folded=folded)
        assert picture["svg"].count("data-node=") == len(picture["nodes"])
        return {tuple(node["path"]): node["is_folded"] for node in picture["nodes"]}

    assert not any(shown(1000).values())
    few = shown(8)
    assert len(few) <= 9
    closed = next(path for path, is_folded in few.items() if is_folded)
    assert (*closed, 0) in shown(8, opened=[closed])
    assert shown(1000, folded=[[]]) == {(): True}


def test_undo_and_redo_pass_through_edits_and_builds(client):
    start(client, "weather.arff")
    versions = [client.download()]
    for step in (lambda: client.edit("prune", [0]), lambda: client.call("start_by_hand")):
        step()
        versions.append(client.download())
    assert len(set(versions)) == 3
    for method, index in (("undo", 1), ("undo", 0), ("redo", 1), ("redo", 2)):
        state = client.call(method)
        assert client.download() == versions[index]
    assert not state["can_redo"]


def test_edits_are_unsaved_until_the_model_is_downloaded(client):
    assert start(client, "weather.arff")["is_saved"]
    assert not client.edit("prune", [0])["is_saved"]
    client.download("svg")
    assert not client.call("apply_options")["is_saved"]
    client.download()
    assert client.call("state")["is_saved"]


def test_a_refused_edit_changes_nothing(client):
    before = start(client, "weather.arff", max_leaves=5)
    reply = client.attempt("edit", action="split", node=[1], arguments={"attribute": "windy"})
    assert "--max-leaves" in words(reply["refusal"])
    assert reply["state"] == before


def test_a_cancelled_build_changes_nothing(client, stall):
    before, has_begun = start(client, "weather.arff"), stall()
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(client.attempt, "start_by_hand")
        assert has_begun.wait(60)
        assert b"Building" in client.request(f"/{client.token}/progress").body
        client.request(f"/{client.token}/cancel", b"")
        assert reply.result()["is_cancelled"]
    assert client.call("state") == before


def test_cancelling_an_edit_does_not_wait_for_the_compiler(client, monkeypatch):
    before = start(client, "weather.arff", "start_by_hand")
    has_begun, may_end, grow = threading.Event(), threading.Event(), treexml.Editor.grow

    def compile_and_grow(editor, node):
        has_begun.set()
        jobs.map_in_order(may_end.wait, [60], in_threads=True)  # As `Cache.compile` waits.
        grow(editor, node)

    monkeypatch.setattr(treexml.Editor, "grow", compile_and_grow)
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(client.attempt, "edit", action="grow", node=[], arguments={})
        assert has_begun.wait(60)
        client.request(f"/{client.token}/cancel", b"")
        assert reply.result()["is_cancelled"]
        may_end.set()
    assert client.call("state") == before


def test_a_tab_that_has_missed_a_change_can_make_none(client):
    start(client, "weather.arff")
    seen = client.attempt("state")["revision"]
    latest = client.call("start_by_hand")
    reply = json.loads(client.post(f"undo?revision={seen}").body)
    assert reply["is_stale"]
    assert reply["state"] == latest
    assert "is_stale" not in json.loads(client.post(f"undo?revision={reply['revision']}").body)


def test_edits_outlast_any_number_of_builds_and_stay_unsaved(client):
    start(client, "weather.arff")
    client.edit("note", [], text="mine")
    for _ in range(8):
        assert not client.call("build")["is_saved"]
    while client.call("node", node=[], n_candidates=0)["note"] != "mine":
        client.call("undo")
    client.call("apply_options")
    client.download()
    assert client.call("build")["is_saved"]


def test_with_costs_the_main_score_is_the_cost(client):
    first, second, *_ = start(client, "churn.csv", cost={"left": 8}, max_leaves=3)["tree"]["scores"]
    rows, held_out = treexml.holdout(SAMPLES / "churn.csv", 30)
    result = treexml.build(rows, cost={"left": 8}, max_leaves=3).evaluate(held_out)
    assert (first["title"], first["value"]) == ("Cost per row", f"{result.mean_cost:.3f}")
    assert second["value"] == f"{result.baseline_cost:.3f}"


@pytest.mark.parametrize(
    ("sample", "options"),
    [
        ("loans.arff", {"j48": "-B -A -C 0.1 -M 9", "cost": {"decline": 3}}),
        ("weather.arff", {"prune": False, "min_leaf": 1}),
        ("weather.arff", {"j48": "-O -S -J"}),
        ("contact-lenses.arff", {"cost_matrix": LENS_COSTS}),
        ("weather.arff", {"monotone": {"outlook": ["overcast", "rainy", "sunny"]}}),
        ("rents.csv", {"max_leaves": 4, "min_rows": "10%", "monotone": {"area": "up"}}),
    ],
)
def test_a_saved_model_opens_as_it_was_even_before_its_table(address, sample, options):
    client = Client(address)
    xml = treexml.build(SAMPLES / sample, **options).to_xml()
    assert client.upload("m.xml", xml, "model")["state"]["waiting_model"] == "m.xml"
    client.call("open_sample", name=sample)
    assert client.download() == xml


def test_a_bare_tree_keeps_the_target_and_a_strange_model_is_refused(client):
    model = treexml.build(SAMPLES / "weather.arff")
    client.call("open_sample", name="weather.arff")
    client.upload("m.xml", model.to_xml(plain=True), "model")
    assert client.download() == model.to_xml()
    client.call("open_sample", name="rents.csv")
    reply = client.upload("m.xml", model.to_xml(), "model")
    assert words(reply["refusal"]).startswith("m.xml does not fit this table. rents.csv")


def test_the_score_of_a_saved_model_is_not_called_fair(client):
    assert start(client, "loans.arff", max_leaves=4)["tree"]["is_blind"]
    tree = client.upload("m.xml", client.download(), "model")["state"]["tree"]
    assert tree["is_held_out"]
    assert not tree["is_blind"]
    assert b"the scores flatter it" in client.download("report")


def test_each_download_is_the_librarys_own(client):
    start(client, "weather.arff")
    model = treexml.build(SAMPLES / "weather.arff")
    for form in treexml.EXPORT_FORMATS:
        expected = model.export(form)
        assert client.download(form) == (expected if form == "png" else expected.encode())
    assert client.download("csv").count(b"\n") == 1 + model.n_leaves
    assert client.download("sample") == (SAMPLES / "weather.arff").read_bytes()


@pytest.mark.parametrize(
    ("sample", "options"),
    [
        ("weather.arff", {"algorithm": "id3", "ignore": ["windy"], "group": False}),
        ("loans.arff", {"cost": {"decline": 3}, "j48": "-B -M 30", "holdout": 60, "seed": 4}),
        ("contact-lenses.arff", {"cost_matrix": LENS_COSTS}),
        ("rents.csv", {"max_depth": 2, "round_thresholds": True, "monotone": {"area": "up"}}),
    ],
)
def test_the_command_and_the_python_repeat_the_work(client, sample, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / sample, tmp_path)
    saved = tmp_path / f"{sample.partition('.')[0]}-tree.xml"

    def repeat():
        recipes = client.call("recipes")
        exec(recipes["python"], {})
        assert saved.read_bytes() == client.download()
        _, *arguments = shlex.split(recipes["command"])
        if not recipes["needs_xml"]:
            saved.unlink()
        cli(*arguments)
        return (tmp_path / arguments[-1]).read_bytes()

    start(client, sample, **options)
    assert repeat() == client.download()

    client.edit("prune", [0])
    client.call("apply_options")
    client.edit("note", [0], text='it\'s "$HOME"')
    assert re.sub(rb' max-leaves="\d+"', b"", repeat()) == client.download()


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("--max-leaves", "--max-leaves"),
        (r"C:\data\кредит.csv", r"C:\data\кредит.csv"),
        ("my table.csv", '"my table.csv"'),
        ("plan=a,b|c", '"plan=a,b|c"'),
        ('$(size) in "', '"`$(size) in """'),
    ],
)
def test_a_command_for_windows_has_double_quotes(word, quoted):
    assert quote_for_windows(word) == quoted


@pytest.mark.parametrize(
    "rows",
    [
        ["1,a"],
        ["1,a", "2,a", "3,"],
        ["1e308,a", "-1e308,b"] * 3,
        ["2024-01-01,1.5", "2024-06-01,7.25", ",3.5"] * 4,
        [f"{i},{'rare' if i == 5 else 'usual'}" for i in range(120)],
    ],
)
def test_an_odd_table_can_be_shown(client, rows):
    client.upload("t.csv", "\n".join(["x,y", *rows]))
    assert client.call("build")["tree"]["scores"]
    assert client.call("node", node=[], n_candidates=8)["rows"]
    assert client.call("picture", room=9, opened=[], folded=[])["nodes"]
