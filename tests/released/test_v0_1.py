"""What 0.1.0 stored opens whole. v0_1/ was written by that release, and must never be made again."""

import json
import shutil
from pathlib import Path

import pytest
from support import Reply, cli
from support.workbench import workbench

STORED = Path(__file__).with_name("v0_1")
PROFILE = {"id": 7, "name": "Ada", "email": "ada@example.com"}


@pytest.fixture(autouse=True)
def released(project, server):
    shutil.copytree(STORED, project.root, dirs_exist_ok=True)
    (project.root / "state").rename(project.root / ".wasptui")
    server.on("/users/7", Reply(PROFILE))
    server.on("/missing", Reply({}, 404))
    server.on("/cities/1", Reply({"city": "Oslo", "people": 1}))
    server.on("/cities/2", Reply({"city": "Rome", "people": 2}))


def gated(server, *options):
    return cli("run", "--base-url", server.url, "--gate", "regression", "--report-json", "-", *options)


def regressions(done):
    return [each for one in done.json["collections"] for step in one["steps"] for each in step["regressions"]]


def test_its_runs_are_listed_and_shown():
    runs = cli("history", "--json").json["runs"]
    assert [(run["passed"], run["failed"]) for run in runs] == [(3, 1), (3, 1)]
    assert "Read the profile" in cli("history", "last").out
    steps = cli("history", "last", "--json").json["collections"][0]["steps"]
    assert json.loads(steps[0]["response"]["body"]) == PROFILE


@pytest.mark.parametrize("source", [(), ("--baseline", "report.json")], ids=["history", "report"])
def test_its_baseline_knows_every_step_and_the_old_failure(server, source):
    done = gated(server, *source)
    assert (done.code, done.json["steps_compared"], done.json["steps_failed"]) == (0, 4, 1)


@pytest.mark.parametrize(
    "source", [(), ("--baseline", "report.json", "--report-json", "report.json")], ids=["history", "report"]
)
def test_a_regression_against_its_baseline_is_found_again_and_again(server, source):
    server.on("/users/7", Reply({"id": 7, "name": "Ada"}))
    server.on("/cities/2", Reply({"city": "Rome", "people": "2"}))
    assert cli("run", "--base-url", server.url, "--gate", "regression", *source).code == 1
    done = gated(server, *source[:2])
    assert (done.code, regressions(done)) == (
        1,
        ["$.email is gone", "$.people was number, and is now string"],
    )


def test_it_remembers_what_failed(server):
    done = cli("run", "--base-url", server.url, "--failed", "--report-json", "-")
    assert [each["name"] for each in done.json["collections"]] == ["Account"]


def test_its_links_are_the_same():
    printed = json.loads((STORED / "printed_links.json").read_text())
    assert cli("links", "--json").json["collections"] == printed["collections"]


def test_its_runs_are_shown_by_their_links():
    from wasptui.core.reports.html_report import render
    from wasptui.server.sharing import narrowed

    stored = cli("history", "last", "--json").json
    pages = [render(narrowed(stored, path)).decode() for path in ("collections", "collections/cities.toml")]
    assert ("<title>Failed" in pages[0], "Read the profile" in pages[0]) == (True, True)
    assert ("<title>Passed" in pages[1], "Read the profile" in pages[1]) == (True, False)


def test_its_key_and_audit_log_are_there():
    assert cli("keys", "list").out.split() == ["editor", "read", "write", "active"]
    calls = [(call["tool"], call["outcome"]) for call in cli("audit", "--json").json["calls"]]
    assert calls == [("list_collections", "ok"), ("run_tests", "refused"), ("propose_change", "ok")]


def test_its_key_still_opens_its_scope(project, monkeypatch):
    from wasptui.agent.keys import identify
    from wasptui.core.collection.workspace import find_workspace

    monkeypatch.setenv("WASPTUI_AGENT_KEY", (STORED / "agent_key.txt").read_text())
    assert identify(find_workspace(project.root)).scopes == {"write"}


def test_its_proposal_can_be_applied(project):
    assert "The 404 is right." in cli("proposals").out
    assert cli("proposals", "apply", "1").code == 0
    assert 'check = "status == 404"' in (project.root / "collections/account.toml").read_text()


async def test_its_draft_is_restored_down_to_the_half_typed_field(project):
    async with workbench(project) as ui:
        await ui.sees("ended with unsaved work", "# unsaved", "a scratch request")
        await ui.press("enter")
        await ui.sees("Half a na")
        await ui.press("escape")
        await ui.sees("/scratch")
