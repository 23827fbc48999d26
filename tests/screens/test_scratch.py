import pytest
import tomli
from support import Hang, Reply
from support.workbench import workbench


async def test_it_sees_what_was_captured_and_is_kept_with_one_key(project, server):
    server.on("/login", Reply({"user": 7}, headers={"Set-Cookie": "sid=abcdef"}))
    path = project.collection({"url": "/login", "extract": {"user": "user"}})
    async with workbench(project) as ui:
        await ui.run()
        await ui.press(":")
        await ui.answer('POST /users/<<user>> {"a": 1}')
        await ui.sees_row("/users", "200", "SCRATCH")
        assert (server.last.target, server.last.json) == ("/users/7", {"a": 1})
        assert server.last.header("Cookie") == "sid=abcdef"
        await ui.press("ctrl+s")
        await ui.sees("A scratch request is in no file")
        await ui.press("+", "ctrl+s")
        await ui.sees("2 passed")
    assert tomli.loads(path.read_text())["step"][1] == {
        "method": "POST",
        "url": "/users/<<user>>",
        "json": {"a": 1},
    }


async def test_a_run_leaves_it_out(project, server):
    project.collection({"url": "/kept"})
    async with workbench(project) as ui:
        await ui.run(*":/tried", "enter")
        await ui.run()
    assert server.targets == ["/tried", "/kept"]


async def test_a_path_with_no_base_url_asks_for_one(project, server):
    (project.root / "wasptui.toml").unlink()
    async with workbench(project) as ui:
        await ui.type(":/users\n")
        await ui.sees("Base URL")
        await ui.answer(server.url)
        await ui.sees("200 OK")
    assert server.targets == ["/users"]
    assert not list(project.root.rglob("*.toml"))


async def test_it_works_beside_a_broken_file(project, server):
    project.write("collections/a.toml", "[[step]]\nurl =")
    async with workbench(project) as ui:
        await ui.type(":/users\n")
        await ui.sees("200 OK")


async def test_pasted_text_is_never_taken_for_keys(project, server):
    project.collection({"url": "/kept"})
    async with workbench(project) as ui:
        await ui.paste("dr\nq")
        await ui.sees("Send dr q", "/kept")
    assert server.requests == []


async def test_a_second_one_waits_in_its_prompt_for_the_first(project, server):
    server.on("/slow", slow := Hang())
    async with workbench(project) as ui:
        await ui.type(":/slow\n:/next\n")
        await ui.sees("A run is under way", "Send /next")
        slow.release(Reply({}, 202))
        await ui.sees_row("/slow", "202")
        await ui.until(lambda: ui.app.state.run is None)
        await ui.run("enter")
    assert server.targets == ["/slow", "/next"]


async def test_undo_follows_the_scratch_request_before_the_file(project):
    project.collection({"url": "/kept"})
    async with workbench(project) as ui:
        await ui.press("D", ":")
        await ui.answer("/tried")
        await ui.sees("200 OK")
        await ui.press("c", "escape", "d")
        await ui.loses("SCRATCH")
        opened = ui.app.state.opened
        await ui.press("u")
        assert (opened.scratch["check"], len(opened.step_states)) == (["status == 200"], 3)
        await ui.press("q")
        await ui.sees("Unsaved")
        await ui.press("escape", "u", "u", "u")
        assert (opened.scratch, len(opened.step_states)) == (None, 1)
        await ui.press("U", "U", "U")
        assert (opened.scratch["check"], len(opened.step_states)) == (["status == 200"], 3)


async def test_quitting_asks_about_a_scratch_request_that_was_worked_on(project):
    async with workbench(project) as ui:
        await ui.press(":")
        await ui.answer("/tried")
        await ui.sees("200 OK")
        await ui.press("c", "q")
        await ui.sees("is in no file")
        assert not ui.has_quit


async def test_up_recalls_the_last_line(project, server):
    async with workbench(project) as ui:
        await ui.press(":")
        await ui.answer("/again")
        await ui.run("home")
        await ui.run(":", "up", "enter")
        assert server.targets == ["/again", "/again"]


@pytest.mark.parametrize("line", ["POST /post name=Ada", "POST /post {name: 1}"])
async def test_a_line_meant_for_another_tool_is_not_sent(project, server, line):
    async with workbench(project) as ui:
        await ui.press(":")
        await ui.answer(line)
        await ui.sees("edit")
        assert (ui.app.state.opened.scratch, server.requests) == (None, [])


async def test_undo_brings_back_a_kept_step_whole_and_then_the_scratch_request(project):
    path = project.collection({"url": "/kept"})
    async with workbench(project) as ui:
        await ui.run(*":/a", "enter")
        await ui.press("c", "+", "d")
        await ui.sees("Deleted")
        await ui.press("u", "ctrl+s")
        await ui.until(lambda: "/a" in path.read_text())
        assert tomli.loads(path.read_text())["step"][1] == {"url": "/a", "check": ["status == 200"]}
        await ui.press("u")
        await ui.sees_row("/a", "SCRATCH")
        opened = ui.app.state.opened
        assert (opened.scratch["check"], len(opened.step_states)) == (["status == 200"], 2)
        await ui.press("U")
        await ui.loses("SCRATCH")
        assert not opened.document.is_unsaved


async def test_one_undo_takes_back_the_base_url_that_keeping_added(project, server):
    (project.root / "wasptui.toml").unlink()
    project.collection({"url": server.url})
    async with workbench(project) as ui:
        await ui.run(*f":{server.url}/a", "enter")
        await ui.press("+", "u")
        await ui.sees("SCRATCH")
        assert not ui.app.state.opened.document.is_unsaved


async def test_the_first_kept_request_gives_its_base_url_to_an_environment(project, server):
    (project.root / "wasptui.toml").unlink()
    server.on("/users", Reply({"id": 7}, 201))
    async with workbench(project) as ui:
        await ui.run(*f":POST {server.url}/users", "enter")
        await ui.point_at('"id"')
        await ui.type("v\n+users\n")
        await ui.sees("The base URL is in wasptui.toml", "201 Created")
        await ui.run(*":/users/<<id>>", "enter")
        await ui.press("ctrl+s")
        await ui.sees("Saved users.toml")
    assert server.targets == ["/users", "/users/7"]
    assert server.url in (project.root / "wasptui.toml").read_text()
    assert server.url not in (project.root / "collections/users.toml").read_text()


async def test_keeping_the_first_request_is_no_edit_of_it_and_can_be_undone(project, server):
    (project.root / "wasptui.toml").unlink()
    async with workbench(project) as ui:
        await ui.run(*f":{server.url}/users", "enter")
        await ui.type("+users\n")
        await ui.sees("Kept as step 1", "1 passed", "env local")
        await ui.press("u", "u")
        await ui.sees("on disk too")
        assert "env local" not in ui.text
    assert not (project.root / "wasptui.toml").exists()
