import json
import os
import re

import pytest
from lxml import etree

import treexml
from tests.document.faults import FAULTS
from tests.helpers import SAMPLES, cli, read_text
from treexml.cli import COMMANDS

WEATHER, LOANS = SAMPLES / "weather.arff", SAMPLES / "loans.arff"


def test_build_writes_the_model_and_says_what_it_did():
    done = cli("build", LOANS)
    assert done.stdout == (SAMPLES / "loans.xml").read_text(encoding="utf-8")
    for fact in ("1,000 rows", "Target: decision", "63 leaves", "on the training rows"):
        assert fact in done.stderr


def test_build_names_the_columns_that_it_left_out():
    rows = "".join(f"person {i},{i % 3},{i % 2},{'ab'[i % 2]}\n" for i in range(20))
    said = cli("build", "-", "--ignore=x", input=f"who,x,y,class\n{rows}").stderr
    assert "left out who (an identifier or free text); to keep it, pass --nominal who" in said


def test_build_points_out_values_that_differ_only_in_case():
    said = cli("build", "-", input="x,class\nown,a\nOWN,a\nrent,b\n").stderr
    assert "'OWN' and 'own' in 'x' count as two values" in said


def test_build_with_cv_reports_what_cv_does():
    options = [LOANS, "--max-depth=1", "--seed=7"]
    assert cli("cv", *options, "--folds=4").stdout in cli("build", *options, "--cv=4").stderr


def test_build_says_first_that_a_tree_is_of_no_use_and_names_flags():
    rows = "".join(f"{i % 4},{'bad' if i % 20 == 3 else 'ok'}\n" for i in range(200))
    said = cli("build", "-", input=f"x,c\n{rows}").stderr
    assert said.index("never predicts 'bad'") < said.index("--cost balanced") < said.index("Tree:")
    assert "never" not in cli("build", "-", "--cost=bad=10", input=f"x,c\n{rows}").stderr


def test_build_reports_on_held_out_rows_that_the_tree_has_not_seen(tmp_path):
    done = cli("build", LOANS, "--holdout=30", "--test", LOANS, "-o", tmp_path / "m.xml")
    assert "Held out: 30% (seed 1), 300 rows" in done.stderr
    assert f"Test on {LOANS}, 1,000 rows" in done.stderr
    assert treexml.load(tmp_path / "m.xml").tree.weights[0] == pytest.approx(700)


def test_build_links_the_schema_that_it_writes(tmp_path):
    (tmp_path / "models").mkdir()
    cli("build", WEATHER, "-o", "models/m.xml", "--xsd", "my schema.xsd", cwd=tmp_path)
    model = etree.parse(tmp_path / "models" / "m.xml")
    assert model.getroot().values() == ["../my%20schema.xsd"]
    etree.XMLSchema(etree.parse(tmp_path / "my schema.xsd")).assertValid(model)
    content = (tmp_path / "models" / "m.xml").read_bytes()
    assert treexml.load(content).to_xml() == content


def test_schema_takes_a_header_without_rows():
    header = WEATHER.read_text().partition("@data")[0] + "@data\n"
    assert cli("schema", "-", input=header).stdout == cli("schema", WEATHER).stdout


def test_another_programs_model_is_named_with_the_line_to_run(weather, tmp_path):
    cli("export", weather, "-o", tmp_path / "t.pmml")
    for arguments in (["show", "t.pmml"], ["predict", "t.pmml", WEATHER], ["build", "t.pmml"]):
        (line,) = cli(*arguments, cwd=tmp_path, status=1).stderr.splitlines()
        assert line.endswith("treexml import t.pmml -o model.xml")


def test_a_long_list_of_faults_is_cut_short():
    branches = "".join(f'\n<v value="{i}"/>' for i in range(500))
    lines = cli(
        "validate", "-", input=f"<root>{branches}<v value='a'>a</v></root>", status=1
    ).stdout
    assert lines.splitlines()[50:] == ["and 450 more; --json lists them all"]


def test_an_output_is_what_its_name_says_or_is_refused(weather, tmp_path):
    cli("evaluate", weather, SAMPLES / "weather-numeric.arff", "-o", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["accuracy"] == 1
    for arguments in (["build", WEATHER], ["cv", WEATHER], ["export", weather, "--to=sql"]):
        done = cli(*arguments, "-o", tmp_path / "out.xml.gz", status=2)
        assert "not a .gz file" in done.stderr


def test_help_lists_every_command():
    listed = cli("--help").stdout.partition("Commands:")[2].split("\n")
    assert [line.split()[0] for line in listed if line.strip()] == list(COMMANDS)


def options_by_heading(command):
    sections = re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", cli(command, "--help").stdout)
    return {title: re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text) for title, text in sections}


def test_help_puts_related_options_together():
    sections = options_by_heading("build")
    assert sections["Output"] == ["--output", "--plain", "--xsd", "--report"]
    testing = ["--cv", "--test", "--holdout", "--by-time", "--leaves", "--seed"]
    assert sections["Testing on new rows"] == testing


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_a_short_section_of_the_help(command):
    sections = options_by_heading(command)
    assert sections["Other"] == ["--help"]
    assert max(map(len, sections.values())) < 10


def test_evaluate_as_json():
    report = json.loads(cli("evaluate", SAMPLES / "loans.xml", LOANS, "--json").stdout)
    data = treexml.read(LOANS)
    pairs = zip(treexml.build(data).predict(data), data.column("decision"), strict=True)
    assert report["accuracy"] == pytest.approx(sum(a == b for a, b in pairs) / len(data))


def test_gains_to_three_decimals():
    printed = cli("gains", WEATHER).stdout
    assert all(gain in printed for gain in ("0.940", "0.247", "0.029", "0.152", "0.048"))


def test_info_gives_kinds_missing_counts_and_ranges():
    printed = cli("info", "-", input="size,colour\n1.5,red\n,blue\n7,red\n").stdout
    assert [" ".join(line.split()) for line in printed.splitlines()] == [
        *("3 rows, 2 columns", "", "column kind missing values"),
        *("size numeric 1 1.5 to 7", "colour nominal 0 blue, red"),
    ]


def test_validate_takes_several_files(weather, tmp_path):
    (tmp_path / "broken.xml").write_text(FAULTS["Absent branch"].applied())
    treexml.load(weather).save(tmp_path / "bare.xml", plain=True)
    files = ["broken.xml", "absent.xml", "weather.xml", "bare.xml"]
    lines = cli("validate", *files, cwd=tmp_path, status=1).stdout.splitlines()
    assert lines[0].startswith("broken.xml:9: 'outlook' has no branch for 'overcast'")
    assert lines[1].startswith("absent.xml: cannot read")
    assert lines[2] == "weather.xml: valid"
    assert "only its structure was checked" in lines[3]
    verdicts = json.loads(cli("validate", *files, "--json", cwd=tmp_path, status=1).stdout)
    assert [verdict["valid"] for verdict in verdicts] == [False, False, True, True]
    assert verdicts[0]["faults"][0]["line"] == 9


def test_schema_takes_data_or_a_model(weather):
    assert cli("schema", weather).stdout == cli("schema", SAMPLES / "weather-numeric.arff").stdout


def test_show_prints_what_print_does(weather):
    assert cli("show", weather).stdout == f"{treexml.load(weather)}\n"


def test_export_follows_the_extension(weather, tmp_path):
    cli("export", weather, "-o", tmp_path / "tree.sql", "--dialect=duckdb")
    wanted = treexml.load(weather).export("sql", dialect="duckdb")
    assert (tmp_path / "tree.sql").read_text(encoding="utf-8") == wanted


def test_ask_follows_the_path_and_asks_again_after_a_wrong_answer(weather):
    assert cli("ask", weather, input="cloudy\nSunny\nwet\n80\n").stdout.splitlines() == [
        "outlook (sunny, overcast, rainy, or ? if unknown): cloudy",
        "'cloudy' is not one of the allowed answers.",
        "outlook (sunny, overcast, rainy, or ? if unknown): Sunny",
        "humidity (a number, or ? if unknown): wet",
        "'wet' in 'humidity' is not a number; correct it, or write ? for a missing value",
        "humidity (a number, or ? if unknown): 80",
        "",
        "play: no (probability 100.0%)",
        "IF outlook = sunny AND humidity > 75 THEN play = no  (support 3, confidence 100.0%)",
    ]


def test_ask_takes_unknown_answers_and_chinese(weather, tmp_path):
    assert "play: no (probability 71.4%)" in cli("ask", weather, input="?\n90\nTRUE\n").stdout
    treexml.build(read_text("天气,玩\n" + "晴,是\n雨,否\n" * 3, "t.csv")).save(tmp_path / "m.xml")
    assert "玩: 否" in cli("ask", tmp_path / "m.xml", input="雨\n").stdout
    assert "ended before '天气'" in cli("ask", tmp_path / "m.xml", input="", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build"], "Missing argument 'DATA...'"),
        (["build", WEATHER, "--confidence=2"], "the confidence must be above 0 and at most 0.5"),
        (["predict", "m.xml"], "give either a DATA file (- for standard input) or --record"),
        (["export", "m.xml"], "name the form with --to"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_is_wrong(arguments, message):
    assert message in cli(*arguments, status=2).stderr


def test_a_command_leaves_pythons_messages_as_they_were():
    assert "--j48 does not take" in cli("build", WEATHER, "--j48=-X", status=2).stderr
    with pytest.raises(treexml.OptionError, match="j48= does not take"):
        treexml.build(WEATHER, j48="-X")


@pytest.mark.parametrize("command", ["build", "predict"])
def test_a_14_row_job_imports_nothing_heavy(command, weather):
    model = [weather] if command == "predict" else []
    # Python lists every import on standard error. No setting may keep Numba out for it.
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "TREEXML_COMPILE": "auto"}
    log = cli(command, *model, SAMPLES / "weather-numeric.arff", env=env).stderr
    packages = set(re.findall(r"(?m)^import time:.*\| +(\w+)", log))
    assert "lxml" in packages
    assert not packages & {"pyarrow", "numba", "jinja2", "pandas", "rich"}


def test_monotone_columns_may_be_listed_with_commas():
    build = ("build", SAMPLES / "churn.csv", "--algorithm", "compact", "--monotone")
    listed = cli(*build, "months=down,fee=up").stdout
    assert listed == cli(*build, "months=down", "--monotone", "fee=up").stdout
    assert listed != cli(*build, "months=down").stdout


def test_monotone_labels_are_listed_in_order():
    order = ["two-year", "yearly", "monthly"]
    build = ("build", SAMPLES / "churn.csv", "--algorithm", "compact", "--monotone")
    model = treexml.build(SAMPLES / "churn.csv", algorithm="compact", monotone={"contract": order})
    assert cli(*build, "contract=" + ",".join(order)).stdout == model.to_xml().decode()
    assert "write NAME=up" in cli(*build, "contract=yearly", status=2).stderr


def test_a_command_that_learns_twice_warns_once(tmp_path):
    (tmp_path / "policy.xml").write_text(
        '<root><complaints lt="3">stayed</complaints>'
        '<complaints ge="3" fixed="true">left</complaints></root>'
    )
    steering = ("--start", "policy.xml", "--min-rows", "20%")
    done = cli("build", SAMPLES / "churn.csv", *steering, "--cv", "2", cwd=tmp_path)
    assert done.stderr.count("does not apply to fixed leaves") == 1


def test_a_tree_that_is_imported_to_standard_output_is_not_called_saved():
    done = cli("import", "-", "-o", "-", input=treexml.build(WEATHER).export("pmml"))
    assert "<outlook" in done.stdout
    assert "saved as" not in done.stderr
