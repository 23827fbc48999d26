"""`wasptui load`, with Locust's real processes."""

import json
import os
import signal
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from support import Reply, cli, cli_process, start_cli
from support.programs import free_ports

from wasptui.core.load import processes


@contextmanager
def started(*arguments, **options):
    with start_cli("load", *arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_counts_are_the_servers_and_a_slow_endpoint_turns_a_threshold_red(project, server):
    def slowly(_):
        time.sleep(0.06)
        return Reply({})

    server.on("/slow", slowly)
    project.collection({"name": "Quick", "url": "/<<path>>"}, {"name": "Slow", "url": "/slow"})
    load = "--users", 4, "--workers", 2, "--duration", "0.5s", "--var", "path=quick"
    done = cli("load", *load, "--threshold", "p95 < 50", "--report-json", "-", "--report-html", "load.html")
    report = done.json
    assert (done.code, report["passed"], report["failures"], report["workers"]) == (1, False, 0, 2)
    assert [(step["name"], step["requests"]) for step in report["steps"]] == [
        ("Quick", server.targets.count("/quick")),
        ("Slow", server.targets.count("/slow")),
    ]
    assert report["requests"] == len(server.requests) and report["steps"][1]["p50"] >= 60
    assert "✗ p95 < 50" in done.err and "Failed" in (project.root / "load.html").read_text()
    assert cli("history", report["run_id"], "--json").json == report
    assert "locust" not in sys.modules and "gevent" not in sys.modules


def test_ctrl_c_reports_and_leaves_no_process(project, server):
    project.collection({})
    with started("--rate", 50, "--workers", 1, "--duration", "5m", "--report-json", "load.json") as process:
        server.wait_for_requests(3)
        children = psutil.Process(process.pid).children(recursive=True)
        listening = [
            each.laddr.ip for child in children for each in child.net_connections() if each.status == "LISTEN"
        ]
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    report = json.loads((project.root / "load.json").read_text())
    assert (process.returncode, err, report["status"]) == (130, "", "interrupted") and "Interrupted" in out
    assert report["requests"] == len(server.requests)
    assert len(children) == 2 and not any(each.is_running() for each in children)
    assert listening == ["127.0.0.1"]


def test_a_worker_that_dies_makes_the_run_incomplete(project, server):
    project.collection({})
    with started("--rate", 50, "--workers", 1, "--duration", "5m") as process:
        server.wait_for_requests(3)
        [worker] = [
            each for each in psutil.Process(process.pid).children() if each.cmdline()[3].endswith("worker")
        ]
        worker.kill()
        out, _ = process.communicate(timeout=60)
    assert process.returncode == 2 and "a worker failed: it was ended by signal 9" in out


def test_another_machine_joins_with_its_own_secret_and_only_with_the_same_steps(project, server):
    project.configure(secrets={"key": "SHOP_KEY"})
    project.collection({"headers": {"X-Api-Key": "<<key>>"}})
    other = project.collection({"url": "/other"}, file="../other/test.toml")
    address = f"127.0.0.1:{free_ports(1)[0]}"
    join = "load", "--join", address, "--workers", 1
    load = "--users", 2, "--duration", "0.2s", "--workers", 0, "--report-json", "-"
    with started(*load, "--listen", address, "--machines", 1) as process:
        refused = cli_process(*join, other)
        joined = cli_process(*join, env=os.environ | {"SHOP_KEY": "key-of-the-worker"})
        out, _ = process.communicate(timeout=60)
    assert (refused.code, joined.code, process.returncode) == (2, 0, 0)
    assert "other collections" in refused.err
    assert {each.header("x-api-key") for each in server.requests} == {"key-of-the-worker"}
    assert json.loads(out)["requests"] == len(server.requests)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--env", "live"], "pass --allow-production"),
        (["--env", "live", "--join", "127.0.0.1:9"], "up to the run that listens"),
        (["--threshold", "Lgo in: p95 < 1"], "did you mean `Log in`"),
        (["--duration", "5s", "--ramp", "6s"], "cannot be longer"),
        (["--users", "100001"], "from 1 to 100,000"),
        (["--rate", "nan"], "the rate must be above 0"),
        (["--workers", "0"], "number of workers"),
        (["--machines", "1"], "--listen"),
    ],
)
def test_a_refusal_sends_nothing_and_leaves_no_green_report(project, server, arguments, message):
    environments = {
        "local": {"base_url": "http://127.0.0.1:9"},
        "live": {"base_url": server.url, "production": True},
    }
    project.write("wasptui.toml", {"default_env": "local", "env": environments})
    project.collection({"name": "Log in"})
    report = project.write("load.json", '{"passed": true}')
    done = cli("load", *arguments, "--report-json", report, "--report-html", "load.html")
    assert (done.code, server.requests) == (2, []) and message in done.err
    assert "--join" in arguments or json.loads(report.read_text())["passed"] is False


def test_with_no_environment_a_collections_base_url_on_loopback_is_reached(project, server):
    project.root.joinpath("wasptui.toml").unlink()
    project.collection({}, base_url=server.url)
    done = cli("load", "--users", 1, "--duration", "0.2s", "--report-json", "-")
    assert (done.code, done.json["requests"]) == (0, len(server.requests))


def test_without_the_extra(project, monkeypatch):
    project.collection({})
    monkeypatch.setattr(processes, "find_spec", lambda _: None)
    assert "'.[load]'" in cli("load").err
