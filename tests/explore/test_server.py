"""The guards of the server, and the command that starts it."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing, contextmanager

import pytest

import treexml
from tests.explore.client import Client, words
from tests.helpers import ROOT, SAMPLES, cli, succeed
from treexml import limits

WEATHER = (SAMPLES / "weather.arff").read_bytes()


def test_the_address_is_local_and_its_token_is_new_each_time(client, address):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
    assert client.token not in address


def test_the_page_comes_with_the_token_and_may_use_nothing_from_elsewhere(client):
    page = client.request(f"/?token={client.token}")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "Set-Cookie" not in page.headers
    links = re.findall(r'(?:src|href)="(.*?)"', page.body.decode())
    assert {client.request(link).status for link in links} == {200}


@pytest.mark.parametrize(
    "path", ["/", "/?token=", "/?token=wrong", "/?token=%C3%A9", "/static/main.js", "/x/about"]
)
def test_nothing_is_served_without_the_token(client, path):
    reply = client.request(path)
    assert reply.status == 403
    assert client.token.encode() not in reply.body


def test_nothing_is_done_without_the_whole_token(address):
    client = Client(address)
    for prefix in ("", f"/{client.token[:-1]}"):
        reply = client.request(f"{prefix}/session/open_sample", b'{"name": "weather.arff"}')
        assert reply.status == 403
    assert client.call("state")["table"] is None


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:{}", 200),
        ("Host", "site.invalid:{}", 403),
        ("Host", "127.0.0.1.site.invalid:{}", 403),
        ("Host", "127.0.0.1", 403),
        ("Origin", "http://127.0.0.1:{}", 200),
        ("Origin", "http://127.0.0.1:{}0", 403),
        ("Origin", "http://site.invalid", 403),
        ("Origin", "null", 403),
    ],
)
def test_the_host_and_the_origin_must_be_its_own(client, header, value, status):
    assert client.post("state", **{header: value.format(client.port)}).status == status


@pytest.mark.parametrize("name", ["../server.py", "..%2Fserver.py", "..%5Cserver.py", "server.py"])
def test_no_file_is_served_but_those_of_the_page(client, name):
    assert client.request(f"/{client.token}/static/{name}").status == 404


def test_only_the_listed_methods_can_be_called_and_only_as_declared(client):
    assert client.post("__init__", b'{"file": "weather.arff"}').status == 404
    assert client.request(f"/{client.token}/session/build").status == 405
    for body in (b"", b"[]", b'{"file": "weather.arff"}'):
        assert client.post("build", body).status == 400


def test_the_page_cannot_name_a_path(client, tmp_path):
    model = tmp_path / "model.xml"
    treexml.build(SAMPLES / "weather.arff").save(model)
    assert client.attempt("open_sample", name=str(SAMPLES / "weather.arff"))["refusal"]
    assert client.attempt("open_sample", name="../samples/weather.arff")["refusal"]

    client.upload("weather.arff", WEATHER)
    for name in ("start", "cost_matrix"):
        reply = client.attempt("set_options", options={name: str(model)})
        assert re.search("is not an option of this page|cannot be", words(reply["refusal"]))
    client.call("build")
    assert client.attempt("edit", action="model", node=[], arguments={})["refusal"]
    assert client.attempt("download", form="svg", options={"output": str(model)})["refusal"]


def test_the_name_of_an_upload_leads_to_no_file_beside_it(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "golf.names").write_text("yes, no.\nprivate: a, b.\n")
    (tmp_path / "golf.data").write_text(rows := "a,yes\nb,no\na,yes\n")
    assert treexml.read("golf.data").attributes[0].name == "private"
    for name in ("golf.data", str(tmp_path / "golf.data")):
        assert "private" not in str(client.upload(name, rows))


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(client):
    reply = client.post("open_table", b"", Content_Length=limits.UPLOAD_BYTES.maximum + 1)
    assert reply.status == 413
    assert b"give its name to treexml explore" in reply.body


def test_the_limit_holds_for_an_upload_of_unstated_length(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", limits.Limit(len(WEATHER), "bytes", "send less"))
    assert client.post("open_table?name=a.arff", iter([WEATHER, b"\n"])).status == 413
    assert client.post("open_table?name=a.arff", iter([WEATHER])).status == 200


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet", "t.sqlite"])
def test_uploads_and_downloads_leave_nothing_behind(client, name, tmp_path, monkeypatch):
    if name == "t.sqlite":
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.executescript("create table t(a, b); insert into t values (1,'x'), (2,'y')")
    else:
        treexml.write(treexml.read(SAMPLES / "weather.arff"), tmp_path / name)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    client.upload(name, content)
    client.call("build")
    assert client.download("xlsx").startswith(b"PK")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_file_and_a_port_in_use_are_refused(client):
    assert "no such file" in cli("explore", "absent.csv", "--no-browser", status=1).stderr
    done = cli("explore", "--no-browser", "--port", client.port, status=2)
    assert "leave out --port" in done.stderr


@contextmanager
def command(*arguments, folder, **variables):
    with subprocess.Popen(
        [sys.executable, "-m", "treexml", "explore", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder), **variables},
    ) as process:
        try:
            yield process, Client(process.stdout.readline().strip())
        finally:
            process.kill()


@pytest.mark.slow
def test_the_command_serves_its_table_until_ctrl_c(tmp_path):
    options = ["--no-browser", "--target", "fee", "--nominal", "complaints"]
    with command(SAMPLES / "churn.csv", *options, folder=tmp_path) as (process, client):
        table = client.call("state")["table"]
        assert (table["target"], table["columns"][3]["kind"]) == ("fee", "nominal")
        client.upload("weather.arff", WEATHER)
        with socket.create_connection((client.host, client.port)):  # As a browser keeps one open.
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 128 + signal.SIGINT
        assert process.stderr.read().strip().endswith("Ctrl-C ends treexml explore.")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_wheel_holds_the_page_and_its_samples(tmp_path):
    succeed(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    (site / "treexml" / "explore" / "static" / "mark.js").touch()  # Only the wheel has this.
    with command("--no-browser", folder=tmp_path, PYTHONPATH=str(site)) as (_, client):
        for name in ["mark.js", "look.css", *os.listdir(ROOT / "treexml" / "explore" / "static")]:
            assert client.request(f"/{client.token}/static/{name}").status == 200
        for name in json.loads(client.request(f"/{client.token}/about").body)["samples"]:
            assert client.call("open_sample", name=name)["table"]["rows"]
