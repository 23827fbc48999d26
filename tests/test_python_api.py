"""`wasptui.run` and `run_async`, with apps in this process."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import date
from decimal import Decimal
from uuid import UUID

import httpx
import pytest
from fastapi import FastAPI, Request
from fastapi.responses import RedirectResponse, StreamingResponse

import wasptui

SECRET = "s3cr3t-Zq81xLm0Pw"


@asynccontextmanager
async def lifespan(app):
    app.state.loop = asyncio.get_running_loop()
    yield
    app.state.loop = None


app = FastAPI(lifespan=lifespan)
APP = httpx.ASGITransport(app)


@app.post("/echo")
async def echo(request: Request):
    return {"json": await request.json(), "host": request.url.hostname, "headers": dict(request.headers)}


@app.get("/login")
def log_in():
    response = RedirectResponse("/me", 303)
    response.set_cookie("visitor", "ada")
    return response


@app.get("/me")
def me(request: Request):
    return request.cookies


@app.get("/events")
def events(endless: bool = False):
    async def lines():
        yield "data: 1\n\ndata: 2\n\n"
        if endless:
            await asyncio.Event().wait()

    return StreamingResponse(lines(), media_type="text/event-stream")


@app.get("/raise/{kind}")
def raise_error(kind: str):
    raise {"value": ValueError, "file": FileNotFoundError, "timeout": TimeoutError}[kind](f"no {SECRET}")


@app.get("/started")
async def started():
    return app.state.loop is asyncio.get_running_loop()


@pytest.fixture
def bare(project):
    """A workspace with no base URL."""
    project.write("wasptui.toml", "")
    return project


def echoing(**keys):
    return {"method": "POST", "url": "/echo", "json": {}, **keys}


def test_it_runs_the_workspace_over_the_network_and_stores_nothing_unless_asked(project, server):
    project.collection({"name": "Home", "check": "status == 200"})
    result = wasptui.run()
    assert (result.passed, result.exit_code, bool(result)) == (True, 0, True)
    assert [(step.name, step.status, step.outcome) for step in result.steps] == [("Home", 200, "passed")]
    assert not (project.root / ".wasptui").exists()
    compared = [wasptui.run(history=True).report["steps_compared"] for _ in range(2)]
    assert compared == [0, 1]


def test_a_failure_tells_the_file_the_line_and_both_values(bare):
    bare.write("collections/a.toml", '[[step]]\nurl = "/me"\ncheck = "status == 201"\n')
    result = wasptui.run("collections/a.toml", transport=APP)
    assert (bool(result), result.exit_code) == (False, 1)
    assert result.steps[0].checks == (
        wasptui.CheckReport("status == 201", False, "number 200", "number 201"),
    )
    assert "status == 201 collections/a.toml:3 actual number 200 expected number 201" in " ".join(
        str(result).split()
    )


def test_cookies_redirects_and_streams_work_in_process(bare):
    bare.collection(
        {"url": "/login", "follow_redirects": True, "check": "$.visitor == 'ada'"},
        {"url": "/me", "check": "$.visitor == 'ada'"},
        {"url": "/events", "stream": {"events": 2}, "check": "$[1].data == 2"},
    )
    result = wasptui.run(transport=APP)
    assert result, str(result)


def test_an_endless_stream_times_out_because_the_transport_holds_it_back(bare):
    bare.collection({"url": "/events?endless=1", "stream": {"events": 2}, "timeout": 0.1})
    assert "timed out" in wasptui.run(transport=APP).steps[0].errors[0]


@pytest.mark.parametrize(
    ("kind", "name"), [("value", "ValueError"), ("file", "FileNotFoundError"), ("timeout", "TimeoutError")]
)
def test_an_exception_in_the_app_fails_its_step_alone(bare, kind, name):
    bare.collection(
        {"url": f"/raise/{kind}", "auth": {"type": "bearer", "token": "<<token>>"}}, {"url": "/me"}
    )
    first, second = wasptui.run(transport=APP, vars={"token": SECRET}).steps
    assert first.errors[0].startswith(f"the app raised {name} at {__file__}:")
    assert SECRET not in first.errors[0]
    assert second.outcome == "passed"


def test_a_context_manager_starts_and_stops_the_app_on_the_loop_of_the_run(bare):
    @asynccontextmanager
    async def running():
        async with app.router.lifespan_context(app):
            yield APP

    bare.collection({"url": "/started", "check": "$ == true"})
    assert wasptui.run(transport=running())
    assert app.state.loop is None


def test_only_a_collection_with_no_base_url_gets_the_made_up_one(bare):
    bare.collection(echoing(check="$.host == 'shop.test'"), file="a.toml", base_url="http://shop.test")
    bare.collection(echoing(check="$.host == 'testserver'"), file="needed.toml")
    bare.collection(echoing(check="$.host == 'testserver'"), file="b.toml", needs=["needed"])
    result = wasptui.run(["collections/a.toml", "collections/b.toml"], transport=APP)
    assert [step.outcome for step in result.steps] == ["passed"] * 3


def test_the_environments_auth_reaches_the_app_and_is_masked(bare, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    local = {"secrets": {"token": "SHOP_TOKEN"}, "auth": {"type": "bearer", "token": "<<token>>"}}
    bare.write("wasptui.toml", {"env": {"local": local}})
    checks = ["$.headers.authorization == 'Bearer <<token>>'", "$.headers.authorization == 'no'"]
    bare.collection(echoing(check=checks, extract={"seen": "headers.authorization"}))
    result = wasptui.run(transport=APP)
    assert [check.passed for check in result.steps[0].checks] == [True, False]
    assert SECRET not in f"{result} {result!r} {result.steps} {result.report}"


def test_variables_keep_their_types(bare):
    seen = []

    def answer(request):
        seen.append(request.read().decode().replace(" ", ""))
        return httpx.Response(204)

    bare.collection(echoing(json={"v": "<<v>>"}))
    value = (7, "7", True, None, {"a": Decimal("5.00")}, date(2030, 1, 2), UUID(int=0))
    assert wasptui.run(transport=httpx.MockTransport(answer), vars={"v": value})
    assert seen == [f'{{"v":[7,"7",true,null,{{"a":5.00}},"2030-01-02","{UUID(int=0)}"]}}']


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"vars": {"nmae": 1}}, wasptui.LoadError, "did you mean `name`"),
        ({"vars": {"name": object()}}, TypeError, "`name` holds"),
        ({"env": "staging"}, wasptui.LoadError, "staging"),
        ({"transport": app}, TypeError, "not FastAPI"),
        ({"transport": httpx.WSGITransport(app)}, TypeError, "not WSGITransport"),
        ({"judge": "no"}, ValueError, "auto, always, never"),
    ],
)
def test_a_wrong_argument_is_refused(project, options, kind, message):
    project.collection({"url": "/<<name>>"})
    with pytest.raises(kind, match=message):
        wasptui.run(**options)


def test_a_broken_file_is_a_problem_of_the_result(project):
    project.write("collections/a.toml", "[[step]]\nurll = '/'\n")
    result = wasptui.run()
    assert result.exit_code == 2
    assert "collections/a.toml:2" in str(result)


def test_production_is_locked_even_with_a_transport(project):
    project.configure(production=True)
    project.collection({"url": "/me"})
    refused = wasptui.run(transport=APP)
    assert (refused.exit_code, refused.steps) == (2, ())
    assert "allow_production=True" in refused.problems[0]
    assert wasptui.run(transport=APP, allow_production=True)


async def test_in_a_running_loop_run_points_to_run_async(bare):
    bare.collection({"url": "/me"})
    with pytest.raises(RuntimeError, match="run_async"):
        wasptui.run(transport=APP)
    assert await wasptui.run_async(transport=APP)


def test_the_host_is_left_as_it_was(project):
    project.collection({})
    script = """
import sys, wasptui
assert [name for name in sys.modules if name.startswith("wasptui.")] == ["wasptui.version"]
import asyncio, gc, signal, httpx
asyncio.set_event_loop(asyncio.new_event_loop())
def state():
    return (gc.get_threshold(), gc.get_freeze_count(), gc.isenabled(), asyncio.get_event_loop(),
            [signal.getsignal(each) for each in signal.Signals], [*sys.meta_path], sys.getrecursionlimit())
before, modules = state(), dict(sys.modules)
assert wasptui.run(history=True)
assert state() == before
assert modules.items() <= sys.modules.items() and None not in sys.modules.values()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
