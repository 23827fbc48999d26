"""A closed terminal interrupts a run as SIGTERM does, and no earlier report is left to stand."""

import json
import os
import signal
import subprocess
import sys

import httpx
import pytest
from support import Hang, Reply, cli, start_cli

SIGNAL_WHILE_LOADING = """
import os, sys
from wasptui.cli import main
def on_event(event, given):
    if event == "open" and str(given[0]).endswith("test.toml"):
        os.kill(os.getpid(), {})
sys.addaudithook(on_event)
sys.exit(main(["run", "--report-json", "last.json"]))
"""


@pytest.fixture
def hang(project, server):
    project.collection({})
    project.write("last.json", '{"status": "completed", "passed": true}')
    server.on("/", hanging := Hang())
    return hanging


def last(project):
    report = json.loads((project.root / "last.json").read_text())
    return report["status"], report["passed"]


@pytest.mark.parametrize("more", [(), ("--report-junit", "-")])
def test_the_terminal_goes_away(project, server, hang, more):
    master, terminal = os.openpty()
    with start_cli("run", "--report-json", "last.json", *more, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        server.wait_for_requests()
        os.close(master)
        process.send_signal(signal.SIGHUP)
        assert (process.wait(60), last(project)) == (130, ("interrupted", False))


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGINT])
def test_a_signal_while_the_files_are_loaded(project, server, hang, number):
    done = subprocess.run([sys.executable, "-c", SIGNAL_WHILE_LOADING.format(number)], timeout=60)
    assert (done.returncode, last(project), server.requests) == (130, ("interrupted", False), [])


def test_under_nohup_the_run_goes_on(server, hang):
    with start_cli("run", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as process:
        server.wait_for_requests()
        process.send_signal(signal.SIGHUP)
        hang.release(Reply({}))
        assert process.wait(60) == 0


def test_the_server_records_its_runs_when_the_terminal_goes_away(server, hang):
    master, terminal = os.openpty()
    with start_cli("serve", "--port", "0", stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with open(master) as screen:
            assert "Serving" in screen.readline()
            httpx.post(cli("links", "--json").json["collections"][0]["trigger_url"], timeout=30)
            server.wait_for_requests()
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    assert [run["status"] for run in cli("history", "--json").json["runs"]] == ["interrupted"]
