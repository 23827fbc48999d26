"""`$request`, secrets in expressions, and the workspace's own functions."""

import hashlib
import hmac
import json

import pytest
from support import Reply, cli

KEY = "k3y-that-Signs-0001"


@pytest.fixture(autouse=True)
def configured(project):
    project.write(".env", f"KEY={KEY}")
    environment = {"base_url": project.base_url, "secrets": {"key": "KEY"}}
    project.write("wasptui.toml", {"functions": "functions.py", "env": {"local": environment}})
    project.write("functions.py", "open('ran', 'w').close()\n\ndef half(n):\n    return 10 / n\n")


def signed(content):
    return hmac.new(KEY.encode(), content, hashlib.sha256).hexdigest()


async def test_each_request_is_signed_as_it_is_sent(project, server):
    step = {"method": "POST", "json": {"id": "<<$uuid>>", "name": "é"}}
    keys = {"headers": {"X-Sign": "<<sign>>"}, "vars": {"sign": "<<$request.body | hmac('sha256', key)>>"}}
    ran = await project.run(step, step, **keys)
    assert [seen.header("X-Sign") for seen in server.requests] == [
        signed(seen.body) for seen in server.requests
    ]
    assert ran.outcomes == ["passed", "passed"]


async def test_a_parameter_that_signs_the_query_goes_last(project, server):
    await project.run({"url": "/a?sig=<<$request.query | hmac('sha256', key)>>&x=1", "query": {"y": "b c"}})
    assert server.targets == [f"/a?x=1&y=b%20c&sig={signed(b'x=1&y=b%20c')}"]


async def test_the_body_cannot_use_itself(project, server):
    ran = await project.run({"body": "<<$request.body>>"})
    assert ("only in headers" in ran.errors, server.requests) == (True, [])


async def test_what_is_computed_from_a_secret_is_masked_and_its_neighbours_are_not(project, server):
    server.on("*", Reply(f"<r><key>{KEY}</key><title>A plain title</title></r>"))
    made = {"a": "<<key | upper>>", "b": "<<key | hex>>", "c": "<<key | regex('^.{3}')>>"}
    ran = await project.run(
        {"url": "/<<key | md5>>", "set": made, "extract": {"t": "@body | xpath('//title')"}}
    )
    assert ran.steps[0]["extracted"] == {**dict.fromkeys("abc", "••••••"), "t": "A plain title"}
    assert hashlib.md5(KEY.encode()).hexdigest() not in json.dumps(ran.report)


@pytest.mark.parametrize(
    "step",
    [
        {"headers": {"Authorization": "Bearer <<key | regex('^.')>>"}},
        {"headers": {"Authorization": "Bearer <<{'k': 1} | get(key) | default(2)>>"}},
        {"set": {"a": "<<key>>"}},
        {"when": "key starts_with 'k'"},
        {"for_each": {"a": ["<<key>>"]}},
        {"check": "key starts_with 'k'"},
        {"json": {"password": "<<key>>"}, "headers": {"X-Copy": "<<$request.body>>"}},
    ],
)
async def test_a_confined_step_that_would_spell_a_secret_is_not_sent(project, server, step):
    ran = await project.run(step, confined=True)
    assert (ran.outcomes, server.requests) == (["failed"], [])


@pytest.mark.parametrize(
    "check",
    [
        "$.echo | regex('^.') in ['•', 'GUESS']",
        "body | regex('echo.: .(.)') in ['•', 'GUESS']",
        "any $.list[*] starts_with 'GUESS'",
        "$.list[?match(@, 'GUESS.*')] exists",
        "$.n == 1 if $.echo starts_with 'GUESS'",
        "$.n == 2 or $.echo > 'GUESS'",
        "[$.echo, 'GUESS'] is descending",
        "header.X-Echo | split('GUESS') | length == 1",
    ],
)
async def test_a_confined_check_tells_nothing_of_a_secret(project, server, check):
    server.on("/", Reply({"echo": KEY, "list": [KEY], "n": 1}, headers={"X-Echo": KEY}))
    ran = await project.run(*({"check": check.replace("GUESS", guess)} for guess in "kz"), confined=True)
    assert ran.outcomes == ["failed", "failed"]
    assert (
        len({step["checks"][0]["actual"].replace("'k'", "'z'").replace('"k"', '"z"') for step in ran.steps})
        == 1
    )


def test_the_file_of_functions_runs_only_when_a_step_that_uses_it_is_sent(project, server):
    project.collection({"url": "/<<n>>"}, vars={"n": "<<half(4)>>"})
    project.collection({}, file="plain.toml")
    for command in (["validate"], ["export", "collections/test.toml"], ["run", "collections/plain.toml"]):
        assert cli(*command).code == 0
    assert not (project.root / "ran").exists()
    assert (cli("run", "collections/test.toml").code, server.last.target) == (0, "/2.5")


async def test_an_error_in_a_function_has_its_line(project):
    assert (
        "functions.py:4: `half` raised ZeroDivisionError"
        in (await project.run({"url": "/<<half(0)>>"})).errors
    )


@pytest.mark.parametrize(
    ("keys", "url", "said", "word"),
    [
        ({}, "/<<n | halff>>", "did you mean `half`", "halff"),
        ({}, "/<<n | half(2)>>", "is called as half(n)", "half"),
        ({}, "/<<n | replace('a')>>", "is called as replace(", "replace"),
        ({}, "/<<1 + nn>>", "unknown variable `nn`", "nn"),
        ({"confined": True}, "/<<n | half>>", "only built-in functions", "half"),
    ],
)
def test_validate_points_at_the_mistake(project, keys, url, said, word):
    project.collection({"url": url}, vars={"n": 1}, **keys)
    done = cli("validate")
    message, source, pointer = done.err.splitlines()[:3]
    assert (done.code, said in message) == (2, True)
    assert source[pointer.index("^") : pointer.rindex("^") + 1] == word
