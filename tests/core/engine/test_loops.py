"""`set`, `when`, `for_each`, `pages` and `collect`."""

import json

import pytest
from support import Reply, cli

COLLECT = {"collect": {"ids": "$.ids[*]"}}


@pytest.fixture(autouse=True)
def configured(project):
    project.configure()


async def run(project, *steps, **keys):
    """A step with no `url` keeps none."""
    return await project.run_files(project.write("collections/test.toml", {**keys, "step": [*steps]}))


async def test_set_is_computed_in_order_and_lasts(project, server):
    ran = await run(project, {"set": {"a": 2, "b": "<<a * 3>>"}, "check": "<<b>> == 6"}, {"url": "/<<b>>"})
    assert (ran.outcomes, server.targets) == (["passed", "passed"], ["/6"])


@pytest.mark.parametrize(
    ("when", "outcome"), [("<<n>> == 1", "passed"), ("<<n>> == 2", "skipped"), ("<<n>> > 'a'", "failed")]
)
async def test_when(project, server, when, outcome):
    ran = await run(project, {"url": "/", "when": when}, vars={"n": 1})
    assert (ran.outcomes, len(server.requests)) == ([outcome], outcome == "passed")


async def test_each_item_is_a_result_and_a_variable_made_from_it_follows_it(project, server):
    server.on("/2/b", Reply({}, 404))
    step = {
        "url": "/<<path | raw>>",
        "for_each": {"id": [1, 2, 3], "to": ["a", "b", "c"]},
        "when": "<<id>> < 3",
    }
    ran = await run(project, step, vars={"path": "<<id>>/<<to>>"})
    assert (ran.outcomes, server.targets) == (["passed", "failed", "skipped"], ["/1/a", "/2/b"])
    assert ran.steps[1]["iteration"] == 'item 2: id = 2, to = "b"'


@pytest.mark.parametrize(
    ("items", "outcome"),
    [
        ({"a": []}, "skipped"),
        ({"a": "<<n>>"}, "failed"),
        ({"a": [1], "b": [1, 2]}, "failed"),
        ({"a": [0] * 10_001}, "failed"),
    ],
)
async def test_nothing_is_sent_without_a_sound_list(project, server, items, outcome):
    ran = await run(project, {"url": "/", "for_each": items}, vars={"n": 1})
    assert (ran.outcomes, server.requests) == ([outcome], [])


@pytest.mark.parametrize(
    ("pages", "second"),
    [
        ({"next": "$.next"}, "/?c=x%20y"),
        ({"next": "@link.next"}, "/?c=link"),
        ({"query": {"c": "$.cursor"}}, "/?size=2&c=x%20y"),
        ({"query": {"c": "$.ids[-1]"}, "while": "$.more == true"}, "/?size=2&c=2"),
    ],
)
async def test_all_pages_are_read_and_collected(project, server, pages, second):
    first = {"ids": [1, 2], "next": "?c=x%20y", "cursor": "x y", "more": True}
    server.on(
        "/",
        Reply(first, headers={"Link": "</?c=link>; rel=next"}),
        Reply({"ids": [3], "next": None, "more": False}),
    )
    ran = await run(
        project, {"url": "/?c=0&size=2", "pages": pages, **COLLECT}, {"check": "<<ids>> == [1, 2, 3]"}
    )
    assert (ran.outcomes, server.targets[1:]) == (["passed"] * 3, [second]), ran.errors


async def test_a_cursor_can_go_in_the_body(project, server):
    server.on("/", Reply({"end": "a"}), Reply({"end": None}))
    await run(
        project,
        {"url": "/", "method": "POST", "json": {"after": "<<after>>"}, "pages": {"vars": {"after": "$.end"}}},
    )
    assert [seen.json for seen in server.requests] == [{"after": None}, {"after": "a"}]


@pytest.mark.parametrize(
    ("replies", "pages", "said"),
    [
        ([{"next": "/?p=2"}, {"next": "/"}], {}, "page 2 leads to page 1 again"),
        ([{"next": "/?p=2"}, {"next": "/?p=3"}], {"max": 2}, "more than 2 pages"),
        ([{"next": "/?p=2"}], {"next": "$.nxt"}, "did you mean `next`"),
        ([{"next": 2}], {}, "use `query`"),
    ],
)
async def test_pages_that_break_off_fail_and_give_no_list(project, server, replies, pages, said):
    server.on("/", *(Reply(each | {"ids": [at]}) for at, each in enumerate(replies)))
    ran = await run(
        project, {"url": "/", "pages": {"next": "$.next"} | pages, **COLLECT}, {"check": "<<ids>> is unique"}
    )
    assert ran.outcomes[-2:] == ["failed", "skipped"]
    assert said in ran.errors


async def test_a_link_to_another_origin_is_followed_only_if_that_is_listed(project, server, other_server):
    server.on("/", Reply({"next": other_server.url}))
    step = {"url": "/", "pages": {"next": "$.next"}, "auth": {"type": "bearer", "token": "a-token-0123"}}
    ran = await run(project, step)
    assert (ran.outcomes, other_server.requests) == (["failed"], [])
    assert (await run(project, step, origins=other_server.url)).outcomes == ["passed", "passed"]


async def test_a_step_can_go_without_cookies(project, server):
    server.on("/", Reply({}, headers={"Set-Cookie": "a=1"}))
    await run(project, {"url": "/"}, {"url": "/", "cookies": False}, {"url": "/"})
    assert [seen.header("Cookie") for seen in server.requests] == [None, None, "a=1"]


def test_bail_stops_a_loop(project, server):
    server.on("/2", Reply({}, 404))
    project.collection({"url": "/<<id>>", "for_each": {"id": [1, 2, 3]}})
    assert (cli("run", "--bail").code, server.targets) == (1, ["/1", "/2"])


def test_the_gate_sees_a_further_item_fail(project, server):
    server.on("/1", Reply({}, 404))
    project.collection({"url": "/<<id>>", "for_each": {"id": [1, 2, 3]}})
    assert cli("run", "--gate", "regression", "--accept").code == 0
    assert cli("run", "--gate", "regression").code == 0
    server.on("/3", Reply({}, 404))
    assert [cli("run", "--gate", "regression").code for _ in range(2)] == [1, 1]


def test_export_takes_each_item_and_holds_back_what_may_not_run(project, server):
    signed = {"X-Sign": "<<$request.body | md5>>"}
    project.collection(
        {"url": "/<<id * 2>>", "for_each": {"id": [1, 2]}, "extract": {"state": "state"}},
        {"method": "DELETE", "url": "/all", "when": "<<state>> == 'old'", "headers": signed},
    )
    done = cli("export", "collections/test.toml")
    commands = [line for line in done.out.splitlines() if line.startswith("curl")]
    assert [f"{server.url}/{n}" in line for n, line in zip((2, 4), commands, strict=True)] == [True, True]
    assert "Set MD5: the value of $request.body | md5" in done.out


def test_coverage_counts_known_items_and_not_a_step_that_cannot_run(project):
    paths = {f"/{name}": {"get": {"responses": {"200": {"description": ""}}}} for name in "abc"}
    project.write(
        "spec.json", json.dumps({"openapi": "3.0.3", "info": {"title": "", "version": ""}, "paths": paths})
    )
    project.collection(
        {"url": "/<<name>>", "for_each": {"name": ["a", "b"]}, "check": "status == 200"},
        {"url": "/c", "when": "<<on>> == true", "check": "status == 200"},
        vars={"on": False},
    )
    assert [cli("coverage", "spec.json", "--min", least).code for least in ("60", "70")] == [0, 1]
