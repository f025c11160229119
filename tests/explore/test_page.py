"""Whole jobs in a real browser, on a small laptop's screen."""

import json
import re
import shlex

import pytest
import xlsxwriter

import treexml
from tests.helpers import SAMPLES, cli

pytestmark = pytest.mark.slow
SCREEN = {"width": 1366, "height": 650}
CLICK_MILLISECONDS = 200  # The server may answer between a press and its release.
FOCUSED_BUTTON = "document.querySelector('button:focus')?.innerText ?? ''"
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class User:
    """Works the page by what it shows, and after each step waits until it is at rest."""

    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def button(self, name):
        start = re.compile("^" + re.escape(name).replace("/", r"\/"))
        return self.page.get_by_role("button", name=start).first

    def click(self, *names):
        for name in names:
            self.button(name).click()
            self.wait()

    def field(self, label):
        return self.page.get_by_label(label).locator("visible=true").first

    def type(self, label, text):
        self.field(label).select_text()
        self.field(label).press_sequentially(text)
        self.press("Tab")

    def choose(self, label, text):
        self.field(label).focus()
        self.field(label).select_option(label=text)
        self.wait()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def tab_to(self, name):
        for _ in range(60):
            if self.page.evaluate(FOCUSED_BUTTON).startswith(name):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {name}")

    def drop(self, name, content):
        self.page.evaluate(DROP, [name, list(content)])
        self.wait()

    def card(self, *path):
        return self.page.locator(f'[data-path="{",".join(map(str, path))}"] [data-card]')

    def select(self, *path):
        self.card(*path).click(position={"x": 8, "y": 8}, delay=CLICK_MILLISECONDS)
        self.wait()

    def drag_cut(self, share):
        box = self.field("Drag the cut").bounding_box()
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(box["x"] + 20, y)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + share * box["width"], y, steps=4)
        self.page.mouse.up()
        self.wait()

    def text(self, selector):
        return self.page.inner_text(selector)

    def download(self, name="The model"):
        self.click("Download…")
        with self.page.expect_download() as download:
            self.click(name)
        self.click("Close")
        return download.value.path().read_bytes()

    def copy_command(self):
        self.click("Download…", "Copy the command line", "Close")
        return shlex.split(self.page.evaluate("navigator.clipboard.readText()"))[1:]


@pytest.fixture
def user(browser, address):
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport=SCREEN, permissions=permissions) as context:
        page, faults, requests = context.new_page(), [], []
        page.set_default_timeout(40_000)  # A build may have to compile.
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        user = User(page)
        user.wait()
        yield user
    assert faults == []
    assert all(url.removeprefix("blob:").startswith(address.split("?")[0]) for url in requests)


def test_a_tree_of_classes_by_hand_equals_the_same_steps_in_python(user, tmp_path):
    user.drop("churn.csv", (SAMPLES / "churn.csv").read_bytes())
    user.field("Use autopay").uncheck()
    user.wait()
    user.choose("Learner", "Compact: small, with true rates")
    user.type("Least rows per leaf", "20")
    user.choose("Costs of mistakes", "By class")
    user.type("To miss left", "8")
    user.click("Grow by hand", "contract")
    user.choose("Branch of monthly", "1")
    user.field("Branch of yearly").focus()
    user.field("Branch of yearly").click()
    assert user.page.locator("select:open").count() == 1
    user.press("2", "Enter")
    user.choose("Branch of two-year", "2")
    user.click("Split here")
    user.select(0)
    user.click("months")
    user.type("Branch 1 takes up to", "12")
    user.click("Split here")
    user.select(0, 1)
    user.click("Grow")
    user.select(1)
    user.choose("The answer to fix", "stayed")
    user.click("Fix answer")
    user.type("Note", "Bound by contract")
    user.select(0)
    user.click("Prune", "Undo", "Undo", "Redo")

    rows, held_out = treexml.holdout(treexml.prepare(SAMPLES / "churn.csv", ignore=["autopay"]), 30)
    editor = treexml.edit(rows, None, "compact", min_rows=20, cost={"left": 8})
    editor.split((), "contract", ["monthly"]).split((0,), "months", 12).grow((0, 1))
    editor.fix((1,), "stayed").note((1,), "Bound by contract")
    xml = user.download()
    assert xml == editor.model.to_xml()

    result = editor.model.evaluate(held_out)
    low, high = result.intervals["accuracy"]
    assert f"Accuracy {result.accuracy:.2%} ({low:.2%} to {high:.2%})" in user.text("#score")
    assert "flatters" in user.text("#score")
    assert editor.node((0,)).rule in user.text("#node")
    assert f"{editor.observe((0,), held_out).rates['left']:.1%}" in user.text(".rates")

    (tmp_path / "churn-tree.xml").write_bytes(xml)
    (tmp_path / "churn.csv").write_bytes((SAMPLES / "churn.csv").read_bytes())
    cli(*user.copy_command(), cwd=tmp_path)
    again = (tmp_path / "churn-tree-again.xml").read_bytes()
    assert re.sub(rb' max-leaves="\d+"', b"", again) == xml


def test_a_tree_of_a_number_equals_the_command_line_and_then_python(user, tmp_path):
    user.click("rents.csv")
    user.choose("Monotone columns", "area")
    user.field("Most levels").fill("2")
    user.click("Build the tree")  # Straight from the field.
    (tmp_path / "rents.csv").write_bytes(user.download("Download the sample"))
    cli(*user.copy_command(), cwd=tmp_path)
    assert user.download() == (tmp_path / "rents-tree.xml").read_bytes()

    user.select(0)
    user.click("Prune", "district")
    user.drag_cut(0.05)
    user.click("Split here")
    user.select(1)
    user.click("Prune", "built")
    user.drag_cut(0.5)
    cut = float(user.field("Branch 1 takes up to").input_value())
    user.click("Split here")
    user.select(1, 1)
    user.type("The answer to fix", "2500")
    user.click("Fix answer")

    rows, held_out = treexml.holdout(SAMPLES / "rents.csv", 30)
    editor = treexml.edit(rows, max_depth=2, monotone={"area": "up"}).grow()
    cheapest = min(editor.profile((0,), "district"), key=lambda part: part.mean).label
    editor.prune((0,)).split((0,), "district", [cheapest])
    editor.prune((1,)).split((1,), "built", cut).fix((1, 1), 2500)
    assert user.download() == editor.model.to_xml()
    assert editor.node((1, 0)).rows / editor.node((1,)).rows == pytest.approx(0.5, abs=0.1)
    assert f"R² {editor.model.evaluate(held_out).r2:.3f}" in user.text("#score")
    assert b"<html" in user.download("The report")

    user.click("Download…", "Recount on all rows", "Close")
    options = {"max_depth": 2, "monotone": {"area": "up"}, "start": editor.model}
    assert user.download() == treexml.edit(SAMPLES / "rents.csv", **options).model.to_xml()


def test_a_whole_job_by_keyboard(user):
    for name in ("loans.arff", "Grow by hand", "applied"):
        user.tab_to(name)
        user.press("Enter")
    user.press("Tab", "ArrowRight", "Tab")
    date = user.field("Branch 1 takes up to").input_value()
    user.press("Enter", "ArrowDown", "ArrowRight", "Enter")
    user.tab_to("Grow")
    user.press("Enter", "Control+z", "Control+z", "Control+y", "Control+y")
    user.tab_to("Download…")
    user.press("Enter")
    with user.page.expect_download() as download:
        user.press("Enter")

    rows, _ = treexml.holdout(SAMPLES / "loans.arff", 30)
    editor = treexml.edit(rows).split((), "applied", date).grow((1,))
    assert download.value.path().read_bytes() == editor.model.to_xml()


def test_a_large_tree_fits_the_screen_and_folds_pans_and_zooms(user):
    user.click("loans.arff", "Build the tree")
    page, cards = user.page, user.page.locator("[data-card]")
    frame, n_shown = page.locator("#picture").bounding_box(), cards.count()
    for box in (card.bounding_box() for card in cards.all()):
        assert box["height"] > 50
        assert frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]
        assert frame["y"] <= box["y"] <= frame["y"] + frame["height"] - box["height"]
    size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert page.evaluate(size) == list(SCREEN.values())

    before = user.card().bounding_box()
    page.mouse.move(20, 300)
    page.mouse.down()
    page.mouse.move(60, 330, steps=2)
    page.mouse.up()
    assert user.card().bounding_box()["x"] == pytest.approx(before["x"] + 40, abs=1)
    user.press("+")
    assert user.card().bounding_box()["width"] > before["width"]

    user.press(" ")
    assert cards.count() == 1
    while user.button("Unfold more").is_enabled():
        user.click("Unfold more")
    assert cards.count() == len(treexml.build(treexml.holdout(SAMPLES / "loans.arff", 30)[0]).tree)
    user.click("Fold")
    assert cards.count() == n_shown


def test_a_reload_loses_nothing_and_leaving_asks_only_about_unsaved_edits(user):
    asked = []
    user.page.on("dialog", lambda dialog: (asked.append(dialog.type), answer(dialog)))

    def answer(dialog):
        return dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss()

    def reload():
        user.page.reload()
        user.wait()

    user.click("weather.arff", "Build the tree")
    reload()
    assert asked == []
    user.select(0)
    user.field("Note").press_sequentially("Ask first")
    user.select(2)  # This click also ends the note.
    user.click("Prune")
    shown = user.text("#picture"), user.text("#node")
    reload()
    assert (user.text("#picture"), user.text("#node")) == shown
    user.click("Open…", "rents.csv")
    assert asked == ["beforeunload", "confirm"]

    user.click("Undo")
    editor = treexml.edit(SAMPLES / "weather.arff").grow().note((0,), "Ask first")
    assert user.download() == editor.model.to_xml()
    reload()
    assert len(asked) == 2


def test_a_saved_model_can_be_dropped_on_its_table(user):
    model = treexml.build(SAMPLES / "weather.arff")
    user.drop("m.xml", model.to_xml())
    assert "m.xml" in user.text("#drop-zone")
    user.click("weather.arff")
    user.select(2)
    user.click("Prune")
    editor = treexml.edit(SAMPLES / "weather.arff", start=model).prune((2,))
    assert user.download() == editor.model.to_xml()


def test_long_work_shows_progress_and_can_be_cancelled(user, stall):
    user.click("weather.arff", "Build the tree", "Options")
    before = user.download()
    stall()
    user.button("Grow by hand").click()
    user.page.get_by_text("Building…").wait_for()
    user.click("Cancel")
    assert "Cancelled" in user.text("#messages")
    assert user.download() == before


def test_a_refused_encoding_can_be_chosen_in_the_message(user):
    user.drop("t.csv", "天气,玩\n晴,是\n雨,否\n".encode("gbk"))
    assert user.button("Build the tree").is_disabled()
    user.page.get_by_role("alert").get_by_label("Encoding").select_option(
        label="Simplified Chinese (gbk)"
    )
    user.wait()
    assert "天气" in user.text(".columns")


def test_a_sheet_can_be_chosen_in_the_message(user, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name in ("north", "south"):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate([(f"{name} wind", "y"), (1, "a"), (2, "b")]):
                sheet.write_row(row, 0, cells)
    user.page.set_input_files("#table-file", tmp_path / "t.xlsx")
    user.page.locator(".message").get_by_label("Sheet").select_option(label="south")
    user.wait()
    assert "south wind" in user.text(".columns")
    user.field("Use south wind").uncheck()
    user.wait()
    user.choose("Sheet", "north")
    assert user.button("Build the tree").is_enabled()
    assert "north wind" in user.text(".columns")


def test_a_warning_about_the_table_shows_once(user):
    rows = [f"{i // 4},{i % 7},{'ab'[i // 4 % 2]}" for i in range(200)]
    user.drop("t.csv", "\n".join(["patient_id,dose,y", *rows]).encode())
    assert user.text("body").count("'patient_id'") == 1


def test_a_second_tab_cannot_edit_a_tree_that_it_has_not_seen(user):
    user.click("weather.arff", "Build the tree")
    other = User(user.page.context.new_page())
    other.page.goto(user.page.url)
    other.wait()
    other.click("Options", "Grow by hand", "windy", "Split here")
    user.click("Prune")
    assert "another tab" in user.text("#messages")
    assert "windy" in user.text("#picture")
    assert (
        user.download() == treexml.edit(SAMPLES / "weather.arff").split((), "windy").model.to_xml()
    )


def test_a_build_can_be_followed_and_cancelled_after_a_reload(user, stall):
    user.click("weather.arff")
    has_begun = stall()
    user.button("Build the tree").click()
    assert has_begun.wait(60)
    user.page.reload()
    user.page.get_by_text("Building…").wait_for()
    user.click("Cancel")
    assert "outlook" in user.text(".columns")


def test_regrouped_branches_keep_the_numbers_that_the_user_sees(user):
    user.click("weather.arff", "Grow by hand", "outlook")
    user.choose("Branch of sunny", "3")
    lines = user.page.locator(".branches").last.locator("tbody tr").all_inner_texts()
    assert [(line[0], "sunny" in line) for line in lines] == [("2", False), ("3", True)]


def test_advice_on_a_build_or_an_edit_takes_one_step(user):
    user.click("churn.csv", "Build the tree", "Costs of mistakes: balanced")
    rows, _ = treexml.holdout(SAMPLES / "churn.csv", 30)
    assert user.download() == treexml.build(rows, cost="balanced").to_xml()

    user.type("Most leaves", "1")
    user.click("Grow by hand", "autopay", "Split here")
    user.page.get_by_role("alert").get_by_label("Most leaves").fill("2")
    user.press("Tab")
    user.click("Split here")
    assert "2 leaves" in user.text("#size")


def test_users_text_stays_text(user):
    text = "</text><b class=\"mine\">'&amp;'</b>"
    records = [{text: f"{text}{i % 3}", f"y{text}": f"{text}{i % 3 > 0}"} for i in range(12)]
    user.drop("<b class=mine>.json", json.dumps(records).encode())
    assert text in user.text(".columns")
    user.choose("Costs of mistakes", "By class")
    user.click("Build the tree", text)
    user.type("Note", text)
    user.select(0)
    assert f"{text}0" in user.text(".rule")
    user.click("Download…")
    assert "<b class=mine>.json" in user.text("#recipes")
    assert user.page.locator(".mine").count() == 0


def test_a_number_can_be_read_as_labels_and_any_column_chosen_for_a_split(user):
    names = [f"c{i}" for i in range(12)]
    rows = [[*(f"{row * i % 13}" for i in range(1, 13)), "ab"[row % 2]] for row in range(40)]
    user.drop("t.csv", "\n".join(map(",".join, [[*names, "y"], *rows])).encode())
    user.choose("Kind of c3", "labels")
    user.click("Grow by hand")
    unlisted = min(set(names) - set(user.page.locator(".words > :first-child").all_inner_texts()))
    user.choose("Split on a column", unlisted)
    user.click("Split here")
    assert unlisted in user.text("#picture").split()
    assert user.copy_command()[2:4] == ["--nominal", "c3"]
