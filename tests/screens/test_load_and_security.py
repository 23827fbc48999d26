"""A load run and a security check, from the workbench."""

import threading

import pytest
import tomli
from support import Reply
from support.workbench import workbench

TOKEN = "tok-0123456789"


async def test_a_load_run_is_started_watched_stopped_and_kept(project, server):
    server.on("/broken", Reply({"token": TOKEN}, 500))
    project.collection({"name": "Fine", "url": "/fine"}, {"name": "Broken", "url": "/broken"})
    async with workbench(project) as ui:
        await ui.press("%")
        await ui.sees("Put under load")
        await ui.press("enter")
        await ui.fill("Duration", "soon")
        await ui.press("ctrl+r")
        await ui.sees("a time looks like")
        assert server.requests == []
        await ui.fill("Duration", "10m")
        await ui.fill("Rate", "20")
        await ui.press("ctrl+r")
        await ui.sees("Running", "p95", "Broken: the server answered 500")
        await ui.press("escape")
        await ui.sees("Interrupted", "close")
        assert ui.app.state.load.snapshot.requests == len(server.requests)
        await ui.press("escape", "H")
        await ui.sees("rps", "load")
        await ui.press("enter")
        await ui.sees("Load run", "Broken: the server answered 500")


async def test_leaving_the_form_sends_nothing(project, server):
    project.collection({})
    async with workbench(project) as ui:
        await ui.press("%", "enter")
        await ui.fill("Users", "2")
        await ui.press("escape")
        await ui.until(lambda: ui.app.workbench.dialog is None)
    assert server.requests == []


@pytest.mark.parametrize(("key", "command"), [("%", "load"), ("^", "security")])
async def test_production_is_refused(project, server, key, command):
    project.configure(production=True)
    project.collection({})
    async with workbench(project) as ui:
        await ui.press(key)
        await ui.sees("nothing was sent", command, "--allow-production")
    assert server.requests == []


async def test_one_key_adds_the_test_of_a_finding_and_another_marks_a_step_public(project, server):
    project.write(".env", f"TOKEN={TOKEN}\n")
    project.configure(secrets={"token": "TOKEN"}, auth={"type": "bearer", "token": "<<token>>"})
    server.on("/me", Reply({"name": "Ada"}))
    server.on("/news", Reply({"title": "Spring"}))
    path = project.collection({"name": "Me", "url": "/me"}, {"name": "News", "url": "/news"})
    async with workbench(project) as ui:
        await ui.press("^", "enter")
        await ui.sees("Security: Failed", "no-auth")
        await ui.press("enter")
        await ui.sees("The suite's request", "Bearer ••••••")
        await ui.press("enter", "a")
        await ui.sees("The test is step 1")
        await ui.press("down", "p")
        await ui.answer("anyone may read it")
        await ui.sees("Marked step 3")
        await ui.press("escape")
        await ui.run("ctrl+s", "r")
        await ui.sees("2 passed", "1 failed")
        await ui.press("H")
        await ui.sees("security")
    steps = tomli.loads(path.read_text())["step"]
    assert steps[2]["security"] == {"public": "anyone may read it"} and TOKEN not in path.read_text()


async def test_a_security_check_that_is_stopped_still_reports(project, server):
    release = threading.Event()
    server.on("/", lambda _: release.wait(30) and Reply({}))
    project.collection({})
    async with workbench(project) as ui:
        await ui.press("^", "enter")
        await ui.until(lambda: server.requests)
        await ui.press("escape")
        await ui.sees("Security: Interrupted")
    release.set()
