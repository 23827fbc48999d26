import base64
import os
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from support import Reply, cli, start_cli

from wasptui.core import limits
from wasptui.core.history.store import History


@pytest.fixture
def file(project):
    project.collection({"name": "Read"})
    return project.root / ".wasptui/history.sqlite"


def sql(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


def listed():
    return cli("history", "--json").json["runs"]


def test_runs_are_listed_and_shown(file, server):
    assert (cli("history").out, file.exists()) == ("No runs yet.\n", False)
    server.on("/", Reply({"a": 1}), Reply({}, 404))
    first, second = (cli("run", "--report-json", "-").json["run_id"] for _ in range(2))
    newest, oldest = cli("history").out.splitlines()
    assert (newest[:10], oldest[:10]) == (f"{second[:8]} ✗", f"{first[:8]} ✓")
    assert "1 failed 1 regressed" in newest
    assert "regression: it passed, and now fails" in cli("history", "last").out
    assert (
        cli("history", first[:8], "--json").json["collections"][0]["steps"][0]["response"]["body"]
        == '{"a": 1}'
    )
    assert [cli("history", *each).code for each in (["nope"], ["last", "--env", "other"])] == [2, 2]
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_file_that_did_not_load_is_in_the_history(file, project):
    project.write("collections/test.toml", "[[step")
    cli("run")
    assert "1 could not run" in cli("history").out
    assert "error: collections/test.toml:1" in cli("history", "last").out


def test_several_processes_start_one_history_at_once(file):
    processes = [start_cli("run") for _ in range(4)]
    outputs = [process.communicate(timeout=60)[0] for process in processes]
    assert not any("warning" in output for output in outputs)
    assert len(listed()) == 4


def test_a_kill_in_the_middle_of_a_write_loses_only_that_run(file, server):
    server.on("/", Reply({"a": 1}), Reply({"a": 1, "b": os.urandom(100_000).hex()}), Reply({}))
    cli("run")
    script = """if True:
        import os
        from wasptui.cli import main
        from wasptui.core.history import store
        def die(database):
            database.execute("PRAGMA cache_size = 1")
            database.execute("UPDATE reports SET report = randomblob(500000)")
            os.kill(os.getpid(), 9)
        store._prune = die
        main(["run"])
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == -9
    assert Path(f"{file}-journal").exists()
    assert cli("history", "last").code == 0
    assert (cli("run", "--gate", "regression").code, len(listed())) == (1, 2)


@pytest.mark.parametrize(("damage", "message"), [("garbage", "delete it"), ("newer", "newer wasptui")])
def test_an_unreadable_history_is_left_alone_and_fails_only_the_regression_gate(file, damage, message):
    cli("run")
    file.write_bytes(b"garbage" * 999) if damage == "garbage" else sql(file, "PRAGMA user_version = 999")
    before, plain = file.read_bytes(), cli("run")
    assert (plain.code, plain.out.count(message)) == (0, 1)
    gated = cli("run", "--gate", "regression", "--report-json", "-")
    assert (gated.code, gated.json["exit_code"], gated.json["passed"]) == (2, 2, False)
    assert (cli("history").code, file.read_bytes()) == (2, before)


@pytest.mark.parametrize(("status", "code"), [(200, 0), (404, 1)])
def test_a_history_that_cannot_be_written_changes_no_verdict(file, server, status, code):
    file.parent.write_text("in the way")
    server.on("/", Reply({}, status))
    ran = cli("run")
    assert (ran.code, "cannot be written" in ran.out) == (code, True)


def test_a_run_that_could_not_read_the_baseline_does_not_replace_it(file, server):
    server.on("/", Reply({"a": 1}))
    cli("run")
    sql(file, "PRAGMA user_version = 999")
    server.on("/", lambda _: sql(file, "PRAGMA user_version = 2") or Reply({}), Reply({}))
    cli("run")
    assert cli("run", "--gate", "regression").code == 1


@pytest.mark.parametrize(("limit", "value", "left"), [("HISTORY_RUNS", 2, 2), ("HISTORY_BYTES", 1, 1)])
def test_old_runs_go_and_the_baseline_stays(file, server, monkeypatch, limit, value, left):
    monkeypatch.setattr(limits, limit, value)
    server.on("/", Reply({"a": 1}), Reply({}))
    assert [cli("run", "--gate", "regression").code for _ in range(4)] == [0, 1, 1, 1]
    assert [sql(file, f"SELECT count(*) FROM {name}") for name in ("runs", "reports", "steps")] == [
        [(left,)]
    ] * 3


def test_no_secret_is_stored(file, project, server):
    password, token = "p+ss:w%rd", "learned-later"
    project.configure(secrets={"word": "WORD"})
    project.write(".env", f"WORD='{password}'")
    server.on("/", lambda seen: Reply({token: 1, password: [seen.target, seen.body.decode(), seen.headers]}))
    server.on("/login", Reply({"token": token}))
    basic = {"type": "basic", "username": "ada", "password": "<<word>>"}
    project.collection(
        {"method": "POST", "query": {"q": "<<word>>"}, "form": {"f": "<<word>>"}, "auth": basic},
        {"url": "/login", "extract": {"token": "token"}},
    )
    cli("run", "--report-json", "r.json")
    stored = file.read_bytes() + zlib.decompress(sql(file, "SELECT report FROM reports")[0][0])
    stored += (project.root / "r.json").read_bytes()
    forms = (password, quote(password, safe=""), base64.b64encode(f"ada:{password}".encode()).decode(), token)
    assert b"/login" in stored
    assert [form for form in forms if form.encode() in stored] == []


def test_a_version_1_history_still_opens(file, project, server):
    """The SQL is frozen: a later schema, or another way to key a step, must migrate it."""
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as database:
        database.executescript(Path(__file__).with_name("version_1.sql").read_text())
    (old,) = listed()
    assert "✓ 1 Read" in cli("history", old["run_id"]).out
    report = cli("run", "--report-json", "-").json
    assert report["collections"][0]["steps"][0]["regressions"] == ["$.name is gone"]
    points = History(project.target().workspace).points("collections/test.toml", "Read")
    assert [each.run_id for each in points] == [report["run_id"], old["run_id"]]
