import json

from support import Reply, cli, verdict


def holds(record, **fields):
    return {key: record[key] for key in fields} == fields


def test_the_fields(project, server, claude):
    server.on("/users", Reply({"id": 7}, 201))
    claude.answers(verdict("pass", "It has an id."))
    project.collection(
        {
            "name": "Sign up",
            "method": "post",
            "url": "/users",
            "assert": "it worked",
            "extract": {"user_id": "id"},
        },
        {"mock": {"note": "down"}},
        {"check": "status == 404"},
        name="Shop",
    )
    project.write("collections/broken.toml", "[[step")
    report = cli("run", "--report-json", "-").json
    assert holds(report, version=1, status="completed", passed=False, issues_found=2, regressions_found=0)
    assert holds(report, steps_total=3, steps_passed=2, steps_failed=1, steps_skipped=0)
    assert holds(report["problems"][0], file="collections/broken.toml", line=1)
    (collection,) = report["collections"]
    assert holds(collection, file="collections/test.toml", name="Shop")
    first, mocked, failed = collection["steps"]
    assert holds(
        first, name="Sign up", method="POST", url=f"{server.url}/users", outcome="passed", status=201
    )
    assert holds(first, attempts=1, mocked=False, note=None, extracted={"user_id": 7}, errors=[])
    assert (first["assert"], first["reasoning"]) == ("it worked", "It has an id.")
    assert holds(mocked, mocked=True, note="down")
    assert holds(failed, outcome="failed", errors=["status == 404: got number 200, expected number 404"])


def test_a_file_is_written_in_a_new_folder_and_each_run_has_its_own_id(project):
    project.collection({})
    assert "1 passed" in cli("run", "--report-json", "out/report.json").out
    first, second = (
        json.loads((project.root / "out/report.json").read_text()),
        cli("run", "--report-json", "-").json,
    )
    assert (first["passed"], first["run_id"] != second["run_id"]) == (True, True)


def test_a_report_that_cannot_be_written_is_an_error(project):
    project.collection({})
    finished = cli("run", "--report-json", "collections")
    assert (finished.code, "the report cannot be written" in finished.err) == (2, True)


def test_nothing_to_run_is_not_a_pass(project):
    (project.root / "collections").mkdir()
    assert holds(cli("run", "--report-json", "-").json, passed=False, steps_total=0, issues_found=1)


def test_odd_values_survive(project, server):
    server.on("/", Reply(r'{"id": 9007199254740993, "p": 5.00, "s": "\ud800\u0000"}'))
    project.collection({"extract": {"all": "$"}})
    finished = cli("run", "--report-json", "-")
    assert '"p": 5.00' in finished.out
    assert holds(
        finished.json["collections"][0]["steps"][0]["extracted"]["all"], id=9007199254740993, s="\ud800\0"
    )
