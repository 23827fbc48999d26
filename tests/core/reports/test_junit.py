import json
import signal
from xml.etree import ElementTree

import pytest
from support import Hang, Reply, cli, start_cli

COUNTS = ("tests", "failures", "errors", "skipped")


def counts(element):
    return [int(element.get(name)) for name in COUNTS]


def test_a_case_a_step_and_totals_that_agree(reports):
    root, report = (
        ElementTree.parse(reports / "r.xml").getroot(),
        json.loads((reports / "r.json").read_text()),
    )
    assert counts(root) == [report["steps_total"] + 1, report["steps_failed"], 1, report["steps_skipped"]]
    assert counts(root) == [8, 3, 1, 1] == [sum(column) for column in zip(*map(counts, root), strict=True)]
    cases = {case.get("name"): case for case in root.iter("testcase")}
    assert "refused" in cases["<script>document.title='run'</script>"].find("failure").get("message")
    assert "\\u0000" in cases["Controls \\x1b"].find("failure").text
    assert "\\ud800" in cases["Twice"].find("failure").text
    assert "the <vendor> is down" in cases["Twice (2)"].find("system-out").text
    assert cases["Later"].find("skipped").get("message") == "not & yet"
    assert "broken.toml:3" in cases["collections/broken.toml"].find("error").get("message")
    assert "hunter2" not in (reports / "r.xml").read_text()


@pytest.mark.parametrize(("gate", "failures"), [("failure", 0), ("regression", 1)])
def test_a_regression_shows_and_fails_the_case_under_its_gate(project, server, gate, failures):
    server.on("/", Reply({"a": 1}), Reply({}))
    project.collection({})
    cli("run")
    ran = cli("run", "--gate", gate, "--report-junit", "-")
    assert "regression: $.a is gone" in ran.out
    assert (ran.code, counts(ElementTree.fromstring(ran.out))) == (failures, [1, failures, 0, 0])


@pytest.mark.parametrize("arguments", [[], ["--tag", "nope"]])
def test_a_run_of_nothing_is_not_green(project, arguments):
    project.collection({"skip": "later"})
    assert ElementTree.fromstring(cli("run", "--report-junit", "-", *arguments).out).get("errors") == "1"


def test_an_interrupted_run_has_reports_and_a_place_in_the_history(project, server):
    server.on("/hangs", Hang())
    project.collection({}, {"url": "/hangs"})
    with start_cli("run", "--report-junit", "r.xml", "--report-html", "r.html") as process:
        server.wait_for_requests(2)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=30)
    assert process.returncode == 130
    assert counts(ElementTree.parse("r.xml").getroot()) == [3, 0, 1, 1]
    assert "<title>Interrupted" in (project.root / "r.html").read_text()
    assert "interrupted 1 passed" in cli("history").out


def test_a_run_that_cannot_start_replaces_the_last_reports_but_not_its_baseline(project):
    project.collection({})
    reports = ("--report-junit", "r.xml", "--report-html", "r.html", "--report-json", "r.json")
    cli("run", *reports)
    baseline = (project.root / "r.json").read_text()
    assert cli("run", "--env", "nope", "--baseline", "r.json", *reports).code == 2
    assert counts(ElementTree.parse("r.xml").getroot()) == [1, 0, 1, 0]
    assert "<title>Did not run" in (project.root / "r.html").read_text()
    assert (project.root / "r.json").read_text() == baseline
    cli("run", "--env", "nope", *reports)
    assert "could not start" in cli("run", "--baseline", "r.json").err


def test_retries_and_repetitions_are_marked_as_surefire_does(project, server):
    busy = Reply(status=503)
    server.on("/flaky", busy, Reply({}))
    server.on("/down", busy)
    server.on("/polled", Reply({"n": 0}), busy, Reply({"n": 1}))
    server.on("/wavers", Reply({}, 404), Reply({}, 403))
    polled = {"url": "/polled", "check": "$.n == 1", "poll": {"every": 0.1}}
    project.collection({"url": "/flaky"}, polled, {"url": "/down"}, {"url": "/wavers"}, {})
    root = ElementTree.fromstring(cli("run", "--retries", 1, "--repeat", 2, "--report-junit", "-").out)
    assert [[each.tag for each in case][:-1] for case in root.iter("testcase")] == [
        ["flakyFailure"],
        ["flakyFailure"],
        ["failure", "rerunFailure", "rerunFailure"],
        ["failure", "rerunFailure"],
        [],
    ]
    assert {each.findtext("stackTrace")[:3] for each in root.iter("flakyFailure")} == {"503"}
    assert (counts(root), root.get("flakes")) == ([5, 2, 0, 0], "2")


def test_a_spare_shard_passes_in_every_report_and_hands_on_its_baseline(project):
    project.collection({})
    cli("run", "--report-json", "old.json")
    reports = ("--report-junit", "-", "--report-json", "new.json", "--report-html", "r.html")
    ran = cli("run", "--shard", "2/2", "--strict", "--gate", "regression", "--baseline", "old.json", *reports)
    assert (ran.code, counts(ElementTree.fromstring(ran.out))) == (0, [1, 0, 0, 1])
    assert "shard 2/2 has nothing to run" in ran.err
    assert "<title>Nothing to run" in (project.root / "r.html").read_text()
    assert cli("run", "--baseline", "new.json", "--report-json", "-").json["steps_compared"] == 1
