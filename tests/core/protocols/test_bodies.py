"""Multipart, file and GraphQL bodies, and what comes back, against httpbin."""

import base64

import pytest
from support import Reply, cli

EVERY_BYTE = bytes(range(256))
ENCODED = base64.b64encode(EVERY_BYTE).decode()


@pytest.mark.parametrize("typed", [None, "multipart/form-data", "multipart/form-data; boundary=stale"])
async def test_multipart(project, httpbin, typed):
    project.write("collections/files/a.png", EVERY_BYTE)
    parts = {"who": "<<who>>", "n": [1, True], "picture": {"file": "files/a.png"}}
    step = {"method": "POST", "url": f"{httpbin}/post", "multipart": parts}
    ran = await project.run(step, vars={"who": 'Zoë "Z"'}, headers={"content-type": typed} if typed else {})
    [result] = ran.results
    assert result.response.json["form"] == {"who": 'Zoë "Z"', "n": ["1", "true"]}
    assert result.response.json["files"] == {"picture": f"data:image/png;base64,{ENCODED}"}


async def test_a_parts_name_stays_a_name(project, server):
    part = {"value": "{}", "type": "application/json", "filename": "<<name>>"}
    await project.run({"method": "POST", "multipart": {"f": part}}, vars={"name": 'a"\r\nX: y'})
    assert b'filename="a%22%0D%0AX: y"\r\nContent-Type: application/json' in server.last.body


async def test_a_file_is_sent_as_it_is(project, server):
    project.write("collections/a.pdf", EVERY_BYTE + b"<<name>>")
    await project.run({"method": "PUT", "file": "a.pdf"})
    assert server.last.body == EVERY_BYTE + b"<<name>>"
    assert server.last.header("Content-Type") == "application/pdf"


async def test_a_server_cannot_choose_the_file(project, server):
    server.on("/", Reply({"name": "../wasptui.toml"}))
    ran = await project.run({"extract": {"name": "name"}}, {"method": "PUT", "file": "<<name>>"})
    assert (ran.outcomes, len(server.requests)) == (["passed", "failed"], 1)


@pytest.mark.parametrize("body", [{"file": "nope.png"}, {"multipart": {"f": {"file": "nope.png"}}}])
def test_a_missing_file_is_found_before_sending(project, server, body):
    project.collection({"method": "POST", **body})
    code, out, err = cli("validate")
    assert code == 2 and "nope.png" in out + err and "test.toml:" in out + err
    assert (cli("run").code, server.requests) == (1, [])


async def test_graphql_is_a_post_of_json(project, server):
    query = 'query Q($id: Int) {user(id: $id, note: "<<note>>"){pet{name}}}'
    graphql = {"query": query, "variables": {"id": "<<id>>"}, "operation": "Q"}
    await project.run({"graphql": graphql}, vars={"id": 7, "note": 'a"b'})
    assert server.last.method == "POST"
    assert server.last.json == {
        "query": query.replace("<<note>>", 'a\\"b'),
        "variables": {"id": 7},
        "operationName": "Q",
    }


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        ("status == 200", "failed"),
        ("$.data.save.errors is empty", "failed"),
        ("header.X-errors not exists", "failed"),
        ("$.errors[0].message == 'no such user'", "passed"),
        ("$['errors'] length == 1", "passed"),
    ],
)
async def test_graphql_errors_fail_unless_a_check_looks_at_them(project, server, check, outcome):
    server.on("/", Reply({"data": {"save": {"errors": []}}, "errors": [{"message": "no such user"}]}))
    ran = await project.run({"graphql": {"query": "{a}"}, "check": check})
    assert (ran.outcomes, "no such user" in ran.errors) == ([outcome], outcome == "failed")


async def test_responses(project, httpbin):
    project.configure(base_url=httpbin)
    ran = await project.run(
        {"url": "/gzip", "check": "$.gzipped == true"},
        {"url": "/deflate", "check": "$.deflated == true"},
        {"url": "/brotli", "check": "$.brotli == true"},
        {"url": "/encoding/utf8", "check": "body contains '∮'"},
        {"url": "/image/png"},
        {"url": "/redirect/2", "follow_redirects": True, "check": "$.url ends_with '/get'"},
    )
    assert ran.outcomes == ["passed"] * 6, ran.errors
    picture = list(ran.results)[4].response
    assert picture.is_binary and picture.content.startswith(b"\x89PNG")
    assert [hop.rpartition(" ")[2] for hop in ran.steps[5]["redirects"]] == ["/relative-redirect/1", "/get"]
    assert list(ran.steps[0]["timing_ms"]) == ["connect", "tls", "wait", "download"]
