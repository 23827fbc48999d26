import pytest
from support import Reply

BODY = '{"data": {"items": [{"id": 7}], "next": null}}'


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("data.items.0.id", 7),
        ("$.data.items[0]", {"id": 7}),
        ("$.data.items[*].id", [7]),
        ("data.next", None),
        ("@status", 201),
        ("@header.location", "/users/7"),
        ("@cookie.theme", "dark"),
        ("@body", BODY),
    ],
)
async def test_extracts(project, server, path, value):
    server.on("/", Reply(BODY, 201, {"Location": "/users/7", "Set-Cookie": "theme=dark; Path=/"}))
    ran = await project.run({"extract": {"v": path}})
    assert (ran.outcomes, ran.steps[0]["extracted"]) == (["passed"], {"v": value})


@pytest.mark.parametrize("path", ["data.nope", "$.data.items[?@.id == 1]", "@header.Nope", "@cookie.nope"])
async def test_no_match_fails_the_step(project, server, path):
    server.on("/", Reply(BODY))
    ran = await project.run({"extract": {"v": path}})
    assert ran.outcomes == ["failed"]
    assert f"nothing matches `{path}`" in ran.errors


async def test_no_match_unsets_the_name_and_skips_its_users(project, server):
    server.on("/first", Reply({"id": 1}))
    ran = await project.run(
        {"url": "/first", "extract": {"id": "id"}},
        {"url": "/second", "extract": {"id": "id"}},
        {"url": "/use/<<id>>", "extract": {"child": "id"}},
        {"url": "/use/<<child>>"},
        {"url": "/unrelated"},
        vars={"id": 99},
    )
    assert ran.outcomes == ["passed", "failed", "skipped", "skipped", "passed"]
    assert server.targets == ["/first", "/second", "/unrelated"]
    assert "step 2 did not extract it" in ran.steps[2]["skipped"]


async def test_numbers_keep_their_digits_into_the_next_request(project, server):
    server.on("/", Reply('{"id":9007199254740993,"p":5.00}'))
    await project.run(
        {"extract": {"id": "id", "p": "p", "all": "$"}},
        {"url": "/<<id>>?p=<<p>>", "method": "POST", "json": ["<<id>>", "<<p>>", "<<all>>"]},
    )
    assert server.last.target == "/9007199254740993?p=5.00"
    assert server.last.body == b'[9007199254740993,5.00,{"id":9007199254740993,"p":5.00}]'


@pytest.mark.parametrize(("check", "sent"), [("status == 201", ["/"]), ("status == 409", ["/", "/5"])])
async def test_nothing_is_taken_from_an_unexpected_refusal(project, server, check, sent):
    server.on("/", Reply({"id": 5}, 409))
    await project.run({"check": check, "extract": {"id": "id"}}, {"method": "DELETE", "url": "/<<id>>"})
    assert server.targets == sent
