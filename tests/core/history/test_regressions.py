import pytest
from support import Reply, cli

from wasptui.core.history import store

GATE = ("run", "--gate", "regression")


def found(*arguments):
    report = cli("run", "--report-json", "-", *arguments).json
    return [
        each
        for collection in report["collections"]
        for step in collection["steps"]
        for each in step["regressions"]
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a": 1, "b": {"c": 1}}, {"a": 1, "b": {}}, ["$.b.c is gone"]),
        ({"a": 1}, {"a": "1"}, ["$.a was number, and is now string"]),
        ({"a": 1}, {"a": True}, ["$.a was number, and is now boolean"]),
        ({"a": "x"}, {"a": None}, ["$.a was string, and is now null"]),
        ([{"a": 1}, {"a": 2}], [{}], ["$[*].a is gone"]),
        ({"a": 1}, "<html>", ["the body was JSON, and no longer is"]),
        ({"41": {"a": 1}}, {"42": {}}, ["$.*.a is gone"]),
        ({"a": 1}, {"a": 2.5, "new": 1}, []),
        ({"a": None}, {"a": "x"}, []),
        ([{"a": 1}], [{"a": 1}] * 3, []),
        ([{"a": 1}], [], []),
        ([{"a": 1, "b": 1}, {"a": 1}], [{"a": 1}], []),
        ([{"a": 1, "b": 1}], [{"a": 1, "b": 1}, {"a": 1}], []),
        ({"2026-01-01": 1}, {"2026-01-02": 1}, []),
    ],
)
def test_what_is_a_regression(project, server, before, after, expected):
    server.on("/", Reply(before), Reply(after))
    project.collection({})
    assert (found(), found()) == ([], expected)


def test_a_status_and_a_failure_regress_but_a_recovery_does_not(project, server):
    server.on("/", Reply({}, 404), Reply({}), Reply({}, 201), Reply({}, 404))
    project.collection({})
    assert [cli(*GATE).code, cli(*GATE).code] == [1, 0]
    assert found() == ["the status was 200, and is now 201"]
    assert found() == ["it passed, and now fails", "the status was 200, and is now 404"]


def test_only_accepting_turns_the_gate_green(project, server):
    server.on("/", Reply({"a": 1}), Reply({}))
    project.collection({})
    assert "1 of 1 step had no baseline" in cli(*GATE).out
    assert [cli(*GATE).code, cli("run").code, cli(*GATE).code] == [1, 0, 1]
    assert "This run is now the baseline" in cli(*GATE, "--accept").out
    assert cli(*GATE).code == 0


def test_an_empty_list_does_not_erase_what_its_items_were(project, server):
    server.on("/", Reply([{"a": 1}]), Reply([]), Reply([{}]))
    project.collection({})
    assert [found(), found(), found()] == [[], [], ["$[*].a is gone"]]


def test_mocked_and_edited_steps_are_not_compared_and_undoing_hides_nothing(project, server):
    server.on("/", Reply({"a": 1}), Reply({}))
    for step in ({}, {"mock": {"json": {}}}, {"query": {"short": 1}}):
        project.collection(step)
        assert found() == []
    project.collection({"url": "/new"}, {})
    assert found() == ["$.a is gone"]


def test_each_environment_and_row_has_its_own_baseline(project, server, other_server):
    project.write(
        "wasptui.toml", {"env": {"a": {"base_url": server.url}, "b": {"base_url": other_server.url}}}
    )
    project.write("collections/rows.csv", "id\n1\n2\n")
    project.collection({"url": "/<<id>>"}, data="rows.csv")
    server.on("/1", Reply({"a": 1}), Reply({"a": 1}), Reply({}))
    assert [found("--env", name) for name in "abaa"] == [[], [], [], ["$.a is gone"]]


def test_pruning_keeps_the_baselines_of_a_regressed_collection(project, server, monkeypatch):
    monkeypatch.setattr(store, "_SPARE_BASELINES", 0)
    steps = [{"name": str(number)} for number in range(5)]
    server.on("/", Reply({"a": 1}))
    project.collection(*steps)
    found()
    server.on("/", Reply({}))
    project.collection(*steps, {"name": "new"})
    assert [len(found()), len(found())] == [5, 5]


def test_failed_runs_what_failed_regressed_or_did_not_load(project, server):
    server.on("/fails", Reply({}, 404), Reply({}, 404), Reply({}))
    server.on("/regresses", Reply({"a": 1}), Reply({}), Reply({"a": 1}))
    for name in ("fails", "good", "mended", "regresses"):
        project.collection({"url": f"/{name}"}, file=f"{name}.toml")
    cli("run")
    project.write("collections/mended.toml", "[[step")
    cli("run")
    project.collection({"url": "/mended"}, file="mended.toml")
    server.requests.clear()
    assert cli("run", "--failed").code == 0
    assert sorted(server.targets) == ["/fails", "/mended", "/regresses"]
    assert cli("run", "--failed").code == 2
