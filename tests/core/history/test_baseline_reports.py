import json
import shutil

import pytest
from support import Reply, cli


@pytest.fixture
def ci(project, server):
    """Runs as on a fresh machine. The API has the field `a` until it is told otherwise."""
    server.on("*", Reply({"a": 1}))
    for name in "xy":
        project.collection({"url": f"/{name}"}, file=f"{name}.toml")

    def run(report, *arguments):
        shutil.rmtree(project.root / ".wasptui", ignore_errors=True)
        return cli("run", "--gate", "regression", "--report-json", report, *arguments)

    return run


def regressed(project, report):
    return json.loads((project.root / report).read_text())["regressions_found"]


def test_a_chain_of_reports_stays_red_until_the_change_is_accepted(ci, server):
    ci("r.json")
    server.on("/x", Reply({}))
    chained = ("r.json", "--baseline", "r.json")
    assert [ci(*chained).code, ci(*chained).code] == [1, 1]
    assert [ci(*chained, "--accept").code, ci(*chained).code] == [0, 0]


@pytest.mark.parametrize("gap", ["not chosen", "broken", "mocked", "skipped by bail"])
def test_a_chain_remembers_what_one_run_left_out(ci, project, server, gap):
    ci("r.json")
    arguments = {"not chosen": ["collections/x.toml"], "skipped by bail": ["--bail", "-j", "1"]}.get(gap, [])
    if gap == "broken":
        project.write("collections/y.toml", "[[step")
    elif gap == "mocked":
        project.collection({"url": "/y", "mock": {}}, file="y.toml")
    server.on("/x", Reply({}, 404), Reply({"a": 1}))
    ci("r.json", "--baseline", "r.json", *arguments)
    project.collection({"url": "/y"}, file="y.toml")
    server.on("/y", Reply({}))
    assert "$.a is gone" in ci("r.json", "--baseline", "r.json").out


@pytest.mark.parametrize(
    "given", [["--baseline", "old"], ["--baseline", "old/1.json", "--baseline", "old/2.json"]]
)
def test_several_shards_reports_make_one_baseline(ci, project, server, given):
    for number in (1, 2):
        ci(f"old/{number}.json", "--shard", f"{number}/2")
    server.on("*", Reply({}))
    assert (ci("new.json", *given).code, regressed(project, "new.json")) == (1, 2)


def test_what_a_shard_accepted_beats_what_another_handed_on(ci, server):
    ci("first.json")
    server.on("/x", Reply({}))
    ci("old/1.json", "--baseline", "first.json", "--shard", "1/2", "--accept")
    ci("old/2.json", "--baseline", "first.json", "--shard", "2/2")
    assert ci("new.json", "--baseline", "old").code == 0


def test_a_report_does_not_replace_the_baseline_in_the_history(project, server):
    server.on("/", Reply({}), Reply({"a": 1}), Reply({}))
    project.collection({})
    cli("run", "--report-json", "old.json")
    cli("run")
    assert cli("run", "--gate", "regression", "--baseline", "old.json").code == 0
    assert cli("run", "--gate", "regression").code == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:50], "not a report"),
        (lambda _: "[]", "not a report"),
        (lambda text: text.replace('"types"', '"kinds"'), "not a report"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer wasptui"),
        (lambda text: text.replace('"local"', '"prod"'), "from the environment `prod`"),
    ],
)
def test_a_wrong_report_is_refused_before_anything_is_sent(ci, project, server, change, message):
    ci("r.json")
    project.write("r.json", change((project.root / "r.json").read_text()))
    server.requests.clear()
    refused = ci("new.json", "--baseline", "r.json")
    assert (refused.code, message in refused.err, server.requests) == (2, True, [])


def test_a_missing_report_or_an_empty_folder_is_refused(ci, project):
    (project.root / "empty").mkdir()
    assert [ci("r.json", "--baseline", name).code for name in ("empty", "missing.json")] == [2, 2]
