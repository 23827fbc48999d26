"""--gate regression lets through only a failure that the baseline already knows."""

import pytest
from support import Reply, cli, message, run_report, verdict

GATE = ("--gate", "regression")
STEP = {"name": "Read", "url": "/<<id>>", "check": "status == 200"}


@pytest.fixture(params=["history", "report"])
def gated(request, project):
    def run(*options):
        if request.param == "history":
            return cli("run", *GATE, *options).code
        baseline = ("--baseline", "last.json") if (project.root / "last.json").exists() else ()
        return cli("run", *GATE, *baseline, "--report-json", "last.json", *options).code

    return run


def test_a_failure_with_no_baseline_stays_red_until_it_is_accepted(project, server, gated):
    server.on("/", Reply({}, 404))
    project.collection({})
    assert [gated(), gated(), gated("--accept"), gated()] == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("step", "head"),
    [
        ({"check": ["status == 200", "$ is object"]}, {}),
        ({}, {"vars": {"id": 7, "unused": 2}}),
        ({"name": "Renamed", "timeout": 5, "method": "get", "extract": {"a": "@status"}}, {}),
        ({"url": "/{{ user }}"}, {"vars": {"user": 7}}),
        ({"url": "/7"}, {"retries": 0}),
    ],
)
def test_a_baseline_outlives_an_edit_that_leaves_the_request_alone(project, server, gated, step, head):
    server.on("/7", Reply({"a": 1}), Reply({}))
    project.collection(STEP, vars={"id": 7, "unused": 1})
    assert [gated(), gated()] == [0, 1]
    project.collection(STEP | step, **{"vars": {"id": 7, "unused": 1}} | head)
    assert [gated(), gated(), gated("--accept"), gated()] == [1, 1, 0, 0]


def test_another_request_starts_another_baseline(project, server, gated):
    server.on("/7", Reply({"a": 1}))
    project.collection(STEP, vars={"id": 7})
    assert gated() == 0
    project.collection(STEP, vars={"id": 8})
    assert gated() == 0


def test_a_second_failing_check_is_a_regression(project, server):
    server.on("/", Reply({"a": 0, "b": 1}), Reply({"a": 0, "b": 1}), Reply({"a": 0, "b": 0}))
    project.collection({"check": ["$.a == 1", "$.b == 1"]})
    assert [cli("run").code, cli("run", *GATE).code] == [1, 0]
    done = run_report(*GATE)
    assert (done.code, done.steps[0]["regressions"]) == (1, ["it now also fails by `$.b == 1`"])


def test_steps_that_send_the_same_keep_their_own_baselines(project, server, gated):
    before, after = {"name": "Before"}, {"name": "After", "check": "status == 404"}
    server.on("/", Reply({"a": 1}), Reply({}, 404))
    project.collection(before, after)
    assert gated() == 0
    project.collection(after | {"check": "status == 4xx"})
    assert gated() == 0


def test_a_row_keeps_its_baseline_when_only_what_it_expects_changes(project, server, gated):
    server.on("/1", Reply({"a": 1, "n": 1}), Reply({"n": 1}))
    server.on("/2", Reply({"n": 2}))
    project.write("collections/rows.csv", "id,most\n1,5\n2,5\n")
    project.collection({"url": "/<<id>>", "check": "$.n is number"}, data="rows.csv")
    assert gated() == 0
    project.write("collections/rows.csv", "id,most\n2,6\n1,6\n")
    assert gated() == 1


def test_a_sentence_that_was_not_judged_never_clears_the_gate(project, gated):
    project.collection({"assert": "it is fine"})
    assert [gated("--accept"), gated()] == [1, 1]
    assert "1 step could not be judged, so the gate stays shut" in cli("run", *GATE).out


@pytest.mark.parametrize(("before", "code"), [("pass", 1), ("fail", 0)])
def test_unjudged_is_no_regression_and_leaves_the_baseline_alone(project, claude, before, code):
    project.collection({"assert": "it is fine"})
    claude.answers(verdict(before), message("?"), message("?"), verdict("fail"))
    cli("run")
    for done in (run_report(*GATE), run_report()):
        assert (done.code, done.steps[0]["verdict"], done.steps[0]["regressions"]) == (1, "unjudged", [])
    done = run_report(*GATE)
    assert (done.code, done.steps[0]["regressions"]) == (code, ["it passed, and now fails"] * code)


def test_a_field_that_is_gone_is_a_regression_with_or_without_a_verdict(project, server, claude):
    project.collection({"assert": "it is fine"})
    server.on("/", Reply({"a": 1}), Reply({}))
    claude.answers(verdict(), message("?"))
    cli("run")
    (regression,) = run_report().steps[0]["regressions"]
    assert "$.a" in regression


def test_a_baseline_follows_a_file_that_is_renamed(project, server, gated):
    server.on("/", Reply({"a": 1}), Reply({}))
    path = project.collection({})
    assert gated() == 0
    path.rename(path.with_name("renamed.toml"))
    assert [gated(), gated()] == [1, 1]
