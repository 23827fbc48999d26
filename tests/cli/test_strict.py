"""`--strict`, `--retries` and `--own-origins-only`."""

import json
from xml.etree import ElementTree

import pytest
from support import Reply, cli
from support.commands import run_report

import wasptui

REPORTS = ("--report-json", "r.json", "--report-junit", "r.xml", "--report-html", "r.html")


@pytest.mark.parametrize("gate", ["failure", "regression"])
@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"mock": {}}, "no mock"),
        ({"skip": "not yet"}, "no skip: not yet"),
        ({"when": "<<n>> == 2"}, "== 2` is false"),
        ({"for_each": {"id": []}}, "no skip: `for_each` has no items"),
        ({"url": "/flaky"}, "no retry"),
    ],
)
def test_each_fails_the_run_and_every_report_says_which(project, server, step, said, gate):
    server.on("/flaky", *[Reply(status=503), Reply({})] * 3)
    project.collection({}, step, vars={"n": 1})
    assert cli("run", "--gate", gate).code == 0
    ran = cli("run", "--strict", "--gate", gate, *REPORTS)
    report = json.loads((project.root / "r.json").read_text())
    assert (ran.code, report["exit_code"], report["passed"], report["steps_failed"]) == (1, 1, False, 1)
    assert said in ran.out
    assert "--accept" not in ran.out
    assert said in ElementTree.parse("r.xml").find(".//failure").get("message")
    assert "<title>Failed" in (project.root / "r.html").read_text()
    assert report["regressions_found"] == 0
    assert cli("run", "--gate", gate).code == 0


def test_a_check_that_does_not_apply_and_a_poll_are_allowed(project, server):
    server.on("/", Reply({"n": 0}), Reply({"n": 1}))
    project.collection({"check": ["$.n == 1", "$.x exists if $.n == 5"], "poll": {"every": 0.1}})
    assert cli("run", "--strict").code == 0


def test_a_skip_that_follows_from_a_failure_stays_one(project):
    project.collection({"extract": {"id": "gone"}}, {"url": "/<<id>>"})
    assert run_report("--strict").outcomes == ["failed", "skipped"]


def test_a_known_failure_does_not_let_its_skips_through_the_gate(project):
    project.collection({"extract": {"id": "gone"}}, {"url": "/<<id>>"})
    cli("run")
    assert [cli("run", "--gate", "regression", *more).code for more in ((), ("--strict",))] == [0, 1]


def test_accepting_does_not_make_a_retry_a_known_failure(project, server):
    server.on("/", Reply(status=503), Reply({}), Reply(status=404))
    project.collection({})
    assert cli("run", "--strict", "--accept", "--gate", "regression").code == 1
    assert "it passed, and now fails" in cli("run", "--gate", "regression").out


def test_it_bails(project, server):
    project.collection({"mock": {}}, {})
    assert run_report("--strict", "--bail").outcomes == ["failed", "skipped"]
    assert not server.requests


def test_the_summary_counts_mocks_and_retries(project, server):
    server.on("/", Reply(status=503), Reply({}))
    project.collection({}, {"mock": {}}, {"mock": {}})
    ran = run_report()
    assert (ran.json["steps_mocked"], ran.json["steps_retried"]) == (2, 1)
    assert "3 passed, 2 mocked, 1 retried in " in ran.err
    assert cli("history", "last").out.endswith("\n3 passed, 2 mocked, 1 retried\n")


@pytest.mark.parametrize(("retries", "code", "sent"), [("0", 1, 1), ("1", 1, 2), ("-1", 2, 0), ("101", 2, 0)])
def test_retries(project, server, retries, code, sent):
    server.on("/", Reply(status=503))
    project.collection({})
    assert (cli("run", f"--retries={retries}").code, len(server.requests)) == (code, sent)


def test_another_origin_is_refused(project, other_server):
    project.collection({}, {"url": other_server.url})
    ran = run_report("--own-origins-only")
    assert (ran.code, ran.outcomes, other_server.requests) == (2, ["passed", "failed"], [])


def test_python_has_the_same_options(project, server, other_server):
    server.on("/", Reply(status=503))
    project.collection({}, {"mock": {}}, {"url": other_server.url})
    result = wasptui.run(strict=True, retries=0, own_origins_only=True)
    assert [step.outcome for step in result.steps] == ["failed"] * 3
    assert (len(server.requests), other_server.requests) == (1, [])
    assert str(result).endswith("0 passed, 3 failed, 0 skipped, 1 mocked")
    wasptui.run(repeat=2, retries=0)
    assert len(other_server.requests) == 2
    with pytest.raises(ValueError, match="repeat"):
        wasptui.run(repeat=0)
