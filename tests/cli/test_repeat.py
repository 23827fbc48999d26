"""`--repeat`."""

import json
import signal
import tracemalloc
from xml.etree import ElementTree

import pytest
from support import Hang, Reply, cli, start_cli
from support.commands import run_report

from wasptui.core import api

OK, GONE = Reply({"a": 1}), Reply({}, 404)


@pytest.mark.parametrize("at", [0, 1, 3])
def test_one_failure_fails_the_run_in_every_report(project, server, at):
    server.on("/flaky", *(GONE if each == at else OK for each in range(5)))
    project.collection({"name": "Fine"}, {"name": "Flaky", "url": "/flaky"})
    ran = run_report("--repeat", 4, "--report-junit", "r.xml", "--report-html", "r.html")
    assert (ran.code, ran.outcomes, len(server.requests)) == (1, ["passed", "failed"], 8)
    assert (ran.json["steps_passed"], ran.json["steps_failed"], ran.json["repetitions"]) == (1, 1, 4)
    counts = ran.steps[1]["repetitions"]
    assert (ran.steps[1]["status"], counts["count"], counts["failed"], counts["shown"]) == (404, 4, 1, at + 1)
    assert "failed in 1 of 4 repetitions: collections/test.toml: Flaky" in ran.err
    assert ElementTree.parse("r.xml").getroot().get("failures") == "1"
    assert "FAILED 1 OF 4" in (project.root / "r.html").read_text()
    assert "1 passed, 1 failed, over 4 repetitions" in cli("history", "last").out
    assert cli("run", "--failed").code == 0  # it has something to run


def test_each_repetition_starts_afresh(project, server):
    server.on("/", Reply({}, headers={"Set-Cookie": "a=b"}))
    project.collection({"query": {"id": "<<id>>"}}, vars={"id": "<<$uuid>>"})
    assert cli("run", "--repeat", 3).code == 0
    assert len(set(server.targets)) == 3
    assert not any(each.header("cookie") for each in server.requests)


def test_a_later_pass_does_not_replace_a_failure_in_the_baseline(project, server):
    server.on("/", OK, GONE, OK)
    project.collection({})
    assert run_report("--repeat", 3).steps[0]["baseline"]["outcome"] == "failed"


def test_a_field_that_is_lost_once_is_a_regression_and_the_baseline_stays(project, server):
    server.on("/", OK, OK, Reply({}), OK, Reply({}))
    project.collection({})
    cli("run")
    ran = run_report("--repeat", 3, "--gate", "regression")
    assert (ran.code, ran.steps[0]["regressions"]) == (1, ["$.a is gone"])
    assert cli("run", "--gate", "regression").code == 1


def test_a_known_failure_does_not_hide_a_new_one(project, server):
    server.on("/", GONE, GONE, Reply({}, 403), GONE)
    project.collection({})
    cli("run")
    ran = run_report("--repeat", 3, "--gate", "regression")
    assert (ran.code, ran.steps[0]["status"]) == (1, 403)


def test_a_loop_is_held_to_its_baseline_anew_each_time(project, server):
    server.on("/2", GONE)
    project.collection({"url": "/<<id>>", "for_each": {"id": [1, 2]}})
    cli("run")
    ran = run_report("--repeat", 3, "--gate", "regression")
    assert (ran.code, ran.outcomes) == (0, ["passed", "failed"])


def test_a_retry_in_any_repetition_shows_and_strict_fails_it(project, server):
    server.on("/", *[OK, Reply(status=503), OK, OK] * 2)
    project.collection({})
    ran = run_report("--repeat", 3)
    assert (ran.code, ran.json["steps_retried"], ran.steps[0]["repetitions"]["retried"]) == (0, 1, 1)
    assert cli("run", "--repeat", 3, "--strict").code == 1


def test_bail_ends_it(project, server):
    server.on("/", OK, GONE, OK)
    project.collection({})
    ran = run_report("--repeat", 50, "--bail")
    assert (ran.code, ran.json["repetitions"], len(server.requests)) == (1, 2, 2)


def test_an_interruption_keeps_what_was_seen(project, server):
    server.on("/", GONE, OK, Hang())
    project.collection({})
    with start_cli("run", "--repeat", 9, "--report-json", "r.json") as process:
        server.wait_for_requests(3)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=30)
    report = json.loads((project.root / "r.json").read_text())
    assert (process.returncode, report["steps_failed"], report["steps_total"]) == (130, 1, 1)


async def test_memory_does_not_grow_with_the_repetitions(project):
    path = project.collection(
        *({"mock": {"json": {"a": "x" * 2000}}, "check": f"$.a == {n}"} for n in range(3))
    )

    async def peak(repeat):
        workspace, found = api.find([path])
        run = api.Run(
            api.select(api.open_target(workspace, found), found), api.Policy(repeat=repeat), source=None
        )
        tracemalloc.start()
        try:
            await run.execute()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    await peak(2)
    assert await peak(150) < await peak(15) + 500_000
