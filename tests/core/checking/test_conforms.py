"""Checks against a JSON Schema."""

import json

import pytest
from support import Reply, cli

USER = {
    "type": "object",
    "required": ["id"],
    "properties": {"id": {"type": "integer"}, "mail": {"format": "email"}},
}


@pytest.fixture(autouse=True)
def schemas(project, server):
    project.write("collections/my schemas/user.json", b"\xef\xbb\xbf" + json.dumps(USER).encode())
    project.write("collections/my schemas/all.json", json.dumps({"items": {"$ref": "user.json"}}))
    server.on("/", Reply({"users": [{"id": 9007199254740993}, {"id": "7", "mail": "nope"}, {}]}))


async def test_each_violation_is_listed_by_path(project):
    checks = ['$.users[0] conforms "my schemas/user.json"', '$.users conforms "my schemas/all.json"']
    good, bad = (await project.run({"check": checks})).steps[0]["checks"]
    assert good["passed"] and not bad["passed"]
    paths = sorted(each.partition(":")[0] for each in bad["violations"])
    assert paths == ["$.users[1].id", "$.users[1].mail", "$.users[2]"]


async def test_a_reference_is_never_fetched(project, other_server):
    project.write("collections/s.json", json.dumps({"$ref": f"{other_server.url}/s.json"}))
    ran = await project.run({"check": '$ conforms "s.json"'})
    assert (ran.outcomes, other_server.requests) == (["failed"], [])


@pytest.mark.parametrize("content", [None, "{", "[]", '{"type": "strng"}', '{"$ref": "gone.json"}'])
def test_a_schema_that_is_no_use_never_passes(project, content):
    if content:
        project.write("collections/s.json", content)
    project.collection({"check": '$ not conforms "s.json"'})
    code, out, err = cli("validate")
    assert code == 2 and "s.json" in out + err
    assert cli("run").code == 1
