import re

import pytest
from support import Reply

from wasptui.core.expressions import template


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("<<a>> {{a}} << a >> {{ a }}", "1 1 1 1"),
        ("cat <<EOF", "cat <<EOF"),
        ('{"a":{"b":1}}', '{"a":{"b":1}}'),
        ("1 << 2 >> 3", "1 << 2 >> 3"),
        ("<<'{{name}}'>>", "{{name}}"),
    ],
)
def test_spellings(text, result):
    assert template.render(text, {"a": 1}.__getitem__) == result


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("$uuid", r'"[0-9a-f-]{36}"'),
        ("$timestamp", r"\d{10}"),
        ("$now", r'"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"'),
        ("$random_int", r"\d+"),
    ],
)
async def test_built_in(project, server, name, pattern):
    await project.run({"method": "POST", "json": f"<<{name}>>"})
    assert re.fullmatch(pattern, server.last.body.decode())


async def test_vars_are_evaluated_once_a_run(project, server):
    for _ in range(2):
        await project.run({"url": "/<<id>>"}, {"url": "/<<id>>"}, vars={"id": "u-<<$uuid>>"})
    first, second, third, fourth = server.targets
    assert first == second != third == fourth


async def test_the_strongest_source_wins(project, server):
    server.on("/", Reply({"v": "extracted"}))
    project.configure(vars=dict.fromkeys("abc", "env"))
    path = project.collection(
        {"extract": {"a": "v"}}, {"url": "/<<a>>/<<b>>/<<c>>/<<d>>"}, vars=dict.fromkeys("abcd", "own")
    )
    await project.run_files(path, given=dict.fromkeys("ab", "given"))
    assert server.last.target == "/extracted/given/env/own"


async def test_a_value_is_never_scanned_again(project, server):
    server.on("/", Reply({"v": "<<other>> {{other}}"}))
    ran = await project.run(
        {"extract": {"v": "v"}},
        {"method": "POST", "headers": {"X": "<<v>>"}, "json": ["<<wrapped>>"], "check": "$.v == <<v>>"},
        vars={"other": "wrong", "wrapped": "(<<v>>)"},
    )
    assert ran.outcomes == ["passed", "passed"]
    assert (server.last.header("X"), server.last.json) == ("<<other>> {{other}}", ["(<<other>> {{other}})"])


@pytest.mark.parametrize(
    "step",
    [
        {"url": "/users/<<typo>>"},
        {"query": {"a": "<<typo>>"}},
        {"headers": {"A": "{{typo}}"}},
        {"json": {"a": ["<<typo>>"]}},
        {"body": "<<typo>>"},
        {"form": {"a": "<<typo>>"}},
        {"check": "$.a == <<typo>>"},
        {"assert": "it names <<typo>>"},
        {"extract": {"a": "items.<<typo>>"}},
        {"mock": {"json": "<<typo>>"}},
    ],
)
async def test_an_unknown_variable_fails_the_step_unsent(project, server, step):
    ran = await project.run({"method": "DELETE", **step}, vars={"type": 1})
    assert (ran.outcomes, server.requests) == (["failed"], [])
    assert "unknown variable `typo`; did you mean `type`?" in ran.errors


async def test_a_circle_is_named(project):
    ran = await project.run({"url": "/<<a>>"}, vars={"a": "<<b>>", "b": "<<a>>"})
    assert "a → b → a" in ran.errors


async def test_collections_share_no_variables(project, server):
    server.on("/", Reply({"id": 1}))
    ran = await project.run_files(
        project.collection({"mock": {"json": {"id": 1}}, "extract": {"id": "id"}}, file="a.toml"),
        project.collection({}, {"url": "/<<id>>"}, file="b.toml"),
    )
    assert ran.outcomes == ["passed", "passed", "failed"]
