"""State from before there was a wasptui.toml goes with the workspace."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import Reply, cli, start_cli
from support.workbench import workbench

from wasptui.agent.gate import Gate
from wasptui.agent.keys import create_key
from wasptui.core.collection.workspace import find_workspace

KILLED_AT_A_CHANGE = """
import os, sys
from wasptui.cli import main
changes = []
def on_event(event, given):
    if event in ("os.remove", "os.rename", "os.rmdir", "sqlite3.connect"):
        changes.append(event)
        if len(changes) == {}:
            os._exit(9)
sys.addaudithook(on_event)
main(["history"])
"""


@pytest.fixture
def links(project, server):
    """After a run with no wasptui.toml. The API has lost a field since."""
    (project.root / "wasptui.toml").unlink()
    project.collection({}, base_url=server.url, file="a.toml")
    project.collection({"url": "/b", "check": "status == 500"}, base_url=server.url, needs="a", file="b.toml")
    server.on("/", Reply({"id": 1}), Reply({}))
    assert cli("run").code == 1
    assert cli("keys", "create", "editor").code == 0
    return urls()


def urls():
    return [(each["trigger_url"], each["report_url"]) for each in cli("links", "--json").json["collections"]]


def environments():
    return [run["environment"] for run in cli("history", "--json").json["runs"]]


def regressions():
    report = cli("run", "--gate", "regression", "--report-json", "-").json
    return [each for one in report["collections"] for step in one["steps"] for each in step["regressions"]]


@pytest.mark.parametrize("way", ["init", "by hand", "in collections"])
def test_history_baselines_links_and_keys_follow(project, links, way):
    prefix = "" if way == "in collections" else "collections/"
    if way == "init":
        assert cli("init").code == 0
    else:
        project.write("wasptui.toml" if prefix else "collections/wasptui.toml", "[env.local]")
    report = cli("history", "last", "--json").json
    assert (environments(), report["environment"]) == (["local"], "local")
    assert [(each["path"], each["needs"]) for each in report["collections"]] == [
        (f"{prefix}a.toml", []),
        (f"{prefix}b.toml", [f"{prefix}a.toml"]),
    ]
    assert (urls(), cli("keys", "list").out.split()[-1]) == (links, "active")
    assert cli("run", "--failed").code == 1
    assert regressions() == ["$.id is gone"]
    assert len(list(project.root.rglob(".wasptui"))) == 1


def test_a_version_1_history_joins_a_newer_one(project, links):
    old = (project.root / "collections/.wasptui").rename(project.root / "aside")
    with closing(sqlite3.connect(old / "history.sqlite")) as database:
        drops = (f"ALTER TABLE steps DROP COLUMN {name};" for name in ("times", "failures", "recoveries"))
        database.executescript(f"{''.join(drops)} PRAGMA user_version = 1")
    project.configure()
    cli("run", project.collection({"url": "/c"}, file="c.toml"))
    old.rename(project.root / "collections/.wasptui")
    assert (environments(), regressions()) == (["local", "local"], ["$.id is gone"])


def test_two_folders_are_merged(project, links):
    old = (project.root / "collections/.wasptui").rename(project.root / "aside")
    project.configure()
    cli("run", project.collection({"url": "/c"}, file="c.toml"))
    newest = cli("history", "last", "--json").json["run_id"]
    own = cli("links", "--json", "collections/b.toml").json["collections"][0]
    cli("keys", "create", "editor")
    old.rename(project.root / "collections/.wasptui")
    assert (environments(), cli("history", "last", "--json").json["run_id"]) == (["local", "local"], newest)
    assert urls()[:2] == [links[0], (own["trigger_url"], own["report_url"])]
    assert [line.split()[-1] for line in cli("keys", "list").out.splitlines()] == ["revoked", "active"]
    assert regressions() == ["$.id is gone"]


def test_the_next_command_finishes_after_a_kill_at_any_point(project, links):
    old = project.root / "collections/.wasptui"
    backup = shutil.copytree(old, project.root / ".backup")
    project.configure()
    for number in range(1, 50):
        code = subprocess.run(
            [sys.executable, "-c", KILLED_AT_A_CHANGE.format(number)], timeout=60
        ).returncode
        assert (environments(), urls(), cli("keys", "list").out.count("active")) == (["local"], links, 1)
        assert (regressions(), old.exists()) == (["$.id is gone"], False)
        if code == 0:
            break
        shutil.rmtree(project.root / ".wasptui")
        shutil.copytree(backup, old)
    assert (code, number > 5) == (0, True)


def test_several_processes_move_it_once(project, links):
    project.configure()
    processes = [start_cli("history") for _ in range(4)]
    outputs = [each.communicate(timeout=60) for each in processes]
    assert [(out.count("local"), errors) for out, errors in outputs] == [(1, "")] * 4


def test_damaged_state_is_named_and_kept(project, links):
    damaged = project.write("collections/.wasptui/history.sqlite", "x" * 1000)
    project.configure()
    done = cli("run")
    assert (done.code, "history.sqlite: cannot be moved" in done.err, damaged.exists()) == (2, True, True)


def test_the_dotenv_of_the_collections_folder_fills_gaps(project, server):
    project.configure(secrets={"a": "FIRST", "b": "SECOND"})
    project.write("collections/.env", "FIRST=old-first\nSECOND=old-second")
    project.write(".env", "SECOND=new-second")
    project.collection({"url": "/<<a>>/<<b>>"})
    assert (cli("run").code, server.targets) == (0, ["/old-first/new-second"])


async def test_an_agent_keeps_its_key_log_and_proposal(project, monkeypatch):
    (project.root / "wasptui.toml").unlink()
    path = project.collection({"url": "http://127.0.0.1:1/old"})
    workspace = find_workspace(path)
    monkeypatch.setenv("WASPTUI_AGENT_KEY", create_key(workspace, "editor", ["write"], None))
    gate = Gate(workspace, path.parent, "test")
    change = {"collection": "test", "reason": "Moved.", "content": path.read_text().replace("old", "new")}
    assert (reply := await gate.call("propose_change", change)).outcome == "ok", reply.text
    project.configure()
    assert cli("proposals", "apply", "1").code == 0
    assert (await gate.call("list_collections", {})).outcome == "ok"
    assert [call["caller"] for call in cli("audit", "--json").json["calls"]] == ["editor", "editor"]
    assert "/new" in path.read_text()


@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "open"])
async def test_drafts_and_trash_follow(project, is_open):
    (project.root / "wasptui.toml").unlink()
    path = project.collection({})
    project.write("collections/.wasptui/trash/abc/gone.toml", "")
    async with workbench(project) as ui:
        await ui.press("D")
        await ui.until(lambda: any(project.root.glob("collections/.wasptui/drafts/*.json")))
        if is_open:
            project.configure()
            await ui.sees("local")
    project.configure()
    async with workbench(project) as ui:
        await ui.sees("ended with unsaved work", "collections/test.toml")
        await ui.press("enter", "ctrl+s")
        await ui.until(lambda: path.read_text().count("url") == 2)
    assert (project.root / ".wasptui/trash/abc/gone.toml").exists()
    assert not (project.root / "collections/.wasptui").exists()
