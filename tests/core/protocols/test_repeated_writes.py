"""A POST or PATCH is sent again only where it cannot act twice, or the file asks."""

import asyncio

import pytest
from support import Hang, Raw, Reply, cli, refusing_url, run_report
from support.asgi import on_uvicorn

POST = {"method": "POST", "timeout": 0.3}


@pytest.mark.parametrize("method", ["POST", "PATCH"])
@pytest.mark.parametrize("answer", [Reply("", 500), Raw(), Hang()], ids=["500", "reset", "nothing"])
def test_a_write_that_may_have_acted_is_sent_once(project, server, method, answer):
    server.on("/", answer, Reply({}))
    project.configure(retries=3)
    project.collection(POST | {"method": method})
    (step,) = run_report().steps
    assert (step["outcome"], len(server.requests)) == ("failed", 1)
    assert "could act twice" in step["errors"][0]
    assert "retry_writes = true" in step["errors"][0]


@pytest.mark.parametrize(
    ("step", "head", "sent"),
    [
        ({"retries": 1}, {}, 2),
        ({"retry_writes": True}, {}, 3),
        ({}, {"retry_writes": True}, 3),
        ({"retry_writes": False}, {"retry_writes": True}, 1),
        ({"headers": {"Idempotency-Key": "<<$uuid>>"}}, {}, 3),
        ({"graphql": {"query": '{ a(text: "mutation") { mutation } } # mutation'}}, {}, 3),
        ({"graphql": {"query": "query A { a } mutation B { b }", "operation": "A"}}, {}, 3),
        ({"graphql": {"query": "query A { a } mutation B { b }", "operation": "B"}}, {}, 1),
        ({"graphql": {"query": "fragment F on T { a }\nmutation { b }"}}, {}, 1),
        ({"method": "PUT"}, {}, 3),
        ({"method": "DELETE"}, {}, 3),
    ],
)
def test_what_may_be_sent_again(project, server, step, head, sent):
    server.on("/", Reply("", 500))
    project.collection(POST | step, **head)
    assert (cli("run").code, len(server.requests)) == (1, sent)


def test_a_write_that_cannot_have_acted_is_sent_again(project, server):
    server.on("/", Reply("", 503), Reply({}))
    with refusing_url() as url:
        project.collection(POST, POST | {"url": url})
        assert [step["attempts"] for step in run_report().steps] == [2, 3]


def test_a_write_has_acted_once_it_is_redirected(project, server):
    server.on("/", Reply("", 303, {"Location": "/done"}))
    server.on("/done", Reply("", 503))
    project.collection(POST | {"follow_redirects": True})
    assert (cli("run").code, server.targets) == (1, ["/", "/done"])


def test_in_production_a_503_is_not_trusted(project, server):
    server.on("/", Reply("", 503))
    project.configure(production=True)
    project.collection(POST)
    assert (cli("run", "--allow-production").code, len(server.requests)) == (1, 1)


def test_it_waits_as_long_as_the_server_asks(project, server, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    server.on("/", Reply("", 503, {"Retry-After": "2"}), Reply({}))
    project.collection({})
    assert (cli("run").code, max(waits)) == (0, 2)


@pytest.mark.parametrize("asked", ["120", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_it_does_not_wait_past_the_timeout(project, server, asked):
    server.on("/", Reply("", 503, {"Retry-After": asked}))
    project.collection({})
    assert ("asks for a wait" in run_report().steps[0]["errors"][0], len(server.requests)) == (True, 1)


async def test_a_write_after_a_crash_under_uvicorn_is_not_cut_off(project):
    second_has_come, has_crashed = asyncio.Event(), asyncio.Event()

    async def app(scope, receive, send):
        if scope.get("path") == "/crash":  # Starlette answers, and then lets the exception out
            await send({"type": "http.response.start", "status": 500})
            await send({"type": "http.response.body"})
            await second_has_come.wait()
            has_crashed.set()
            raise RuntimeError("crashed")
        if scope.get("path") == "/orders":
            second_has_come.set()
            await has_crashed.wait()
            await send({"type": "http.response.start", "status": 201})
            await send({"type": "http.response.body"})

    with on_uvicorn(app) as url:
        project.configure(base_url=url)
        ran = await project.run(
            {"url": "/crash", "check": "status == 500"}, {"method": "POST", "url": "/orders"}
        )
    assert ran.outcomes == ["passed", "passed"], ran.errors
