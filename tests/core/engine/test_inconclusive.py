import json

import pytest
from support import Reply, cli
from support.specs import INTEGER, as_json, document, record

STEPS = """
[[step]]
url = "/invoice"
check = "status == 200"
extract = { id = "$.id" }
inconclusive = { if = "status == 409", reason = "not paid yet" }

[[step]]
check = "<<id>> == 1"
"""


@pytest.fixture
def run(project, server):
    project.write("collections/a.toml", STEPS)

    def run(status, *options):
        server.on("/invoice", Reply({"id": 1}, status))
        return cli("run", "--report-json", "-", *options).json["collections"][0]["steps"]

    return run


@pytest.mark.parametrize(("status", "outcome"), [(200, "passed"), (409, "skipped"), (404, "failed")])
def test_only_the_named_response_is_inconclusive(run, status, outcome):
    assert run(status)[0]["outcome"] == outcome


def test_it_says_why_and_gives_no_value_from_a_refusal(run):
    first, second = run(409)
    assert (first["skipped"], first["status"]) == ("inconclusive: not paid yet", 409)
    assert second["outcome"] == "skipped"


def test_a_step_that_has_passed_fails_until_that_is_accepted(run):
    run(200)
    first = run(409)[0]
    assert first["outcome"] == "failed" and first["regressions"]
    assert run(409)[0]["outcome"] == "failed"
    run(409, "--accept")
    assert run(409)[0]["outcome"] == "skipped"


def test_a_breach_of_the_spec_still_fails(run, project):
    responses = {"409": {"description": "", **as_json(record("code", code=INTEGER))}}
    project.write("spec.json", json.dumps(document({"/invoice": {"get": {"responses": responses}}})))
    project.write("wasptui.toml", {"openapi": "spec.json", "env": {"local": {"base_url": project.base_url}}})
    first = run(409)[0]
    assert first["outcome"] == "failed" and "breaks the spec" in str(first["errors"])
