"""Auth, bodies, streams, shared logins and the lock on production, on screen."""

import tomllib

import pytest
from support import Hang, Reply, apps
from support.workbench import workbench


@pytest.fixture
def with_production(project, other_server):
    prod = {"base_url": other_server.url, "production": True, "insecure": True}
    local = {"base_url": project.base_url}
    project.write("wasptui.toml", {"default_env": "local", "env": {"local": local, "prod": prod}})


@pytest.mark.parametrize(
    ("kind", "text", "saved"),
    [
        ("multipart", "f = @a.txt;type=text/x", {"f": {"file": "a.txt", "type": "text/x"}}),
        ("file", "a.txt", "a.txt"),
        ("graphql", '{hello}\n\n{"id": 1}', {"query": "{hello}", "variables": {"id": 1}}),
    ],
)
async def test_the_editor_writes_auth_bodies_and_options(project, server, kind, text, saved):
    project.write("collections/a.txt", "hello")
    path = project.collection({"method": "POST"}, vars={"key": "abc-4711"})
    async with workbench(project) as ui:
        await ui.press("e")
        fields = {"Auth": "bearer <<key>>", "Body": text, "Body as": kind, "Options": "timeout = 5"}
        for label, typed in fields.items():
            await ui.fill(label, typed)
        await ui.run("ctrl+r")
        await ui.press("ctrl+s")
        await ui.until(lambda: "timeout" in path.read_text())
    [step] = tomllib.loads(path.read_text())["step"]
    assert (step[kind], step["auth"], step["timeout"]) == (saved, {"type": "bearer", "token": "<<key>>"}, 5)
    assert server.last.header("Authorization") == "Bearer abc-4711" and b"hello" in server.last.body


async def test_timing_and_hops(project, server):
    server.on("/", Reply("", 302, {"Location": "/there"}))
    project.collection({"follow_redirects": True})
    async with workbench(project) as ui:
        await ui.run("s")
        await ui.sees_row("wait", "download", "ms")
        await ui.sees_row("302", "→ /there")


async def test_events_show_while_the_stream_is_open(project, server):
    start = b'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: {"token": "abc-4711", "a": "[b]x"}\n\n'
    server.on("/", stream := Hang(start))
    project.collection({"stream": {"events": 2}})
    async with workbench(project) as ui:
        await ui.press("s")
        await ui.sees("streaming", "[b]x")
        assert "abc-4711" not in ui.text
        await ui.press("x")
        await ui.until(stream.client_left.is_set)


async def test_the_device_code_shows_and_its_token_outlasts_the_run(project):
    with apps.oauth_server() as oauth:
        project.collection({"url": "/me"}, auth=oauth.auth("device"), base_url=oauth.url)
        async with workbench(project) as ui:
            await ui.press("s")
            await ui.sees("logging in", "/activate", apps.USER_CODE)
            oauth.approval = True
            await ui.sees("1 passed", '"seen": "••••••"')
            await ui.run()
            assert len(oauth.devices) == 1


async def test_production_is_marked_and_asked_about_each_time(project, with_production, other_server):
    project.collection({"method": "DELETE", "url": "/users"})
    async with workbench(project, env="prod") as ui:
        await ui.sees_row("INSECURE", "PRODUCTION")
        for answer, sent in (("escape", 0), ("y", 1), ("A", 2)):
            await ui.press("r")
            await ui.sees("Send DELETE /users to PRODUCTION (prod)?")
            await ui.run(answer)
            assert len(other_server.requests) == sent
        await ui.run()
        assert len(other_server.requests) == 3


async def test_another_environment_is_locked_out_until_asked(project, with_production, other_server):
    project.collection({"url": other_server.url})
    async with workbench(project, env="prod") as ui:
        await ui.run(
            "r",
            "A",
        )
        await ui.press("@")
        await ui.type("local\n")
        await ui.sees("env local")
        await ui.run()
        await ui.sees("LOCKED")
        assert len(other_server.requests) == 1
        await ui.run("s", "y")
        assert len(other_server.requests) == 2


async def test_needs_and_rows(project, with_production, other_server):
    other_server.on("/login", Reply({"user": 7}))
    other_server.on("/7/b", Reply({}, 404))
    project.write("collections/rows.csv", "name\na\nb\nc\n")
    project.collection({"url": "/login", "extract": {"user": "user"}}, file="z.toml")
    project.collection({"url": "/<<user>>/<<name>>"}, needs="z", data="rows.csv")
    async with workbench(project, env="prod") as ui:
        await ui.press("r")
        await ui.sees("for each row, with `needs`, to PRODUCTION")
        await ui.run("y")
        await ui.sees_row("✗", "404", "ROW 2")
        await ui.run("s", "y")
    assert other_server.targets == ["/login", "/7/a", "/7/b", "/7/c", "/7/b"]


async def test_a_failure_in_a_needed_file_that_is_not_open_is_told(project, server):
    server.on("/login", Reply({}, 401))
    project.collection({"url": "/login", "extract": {"user": "user"}}, file="login.toml")
    project.collection({"url": "/<<user>>"}, needs="login")
    async with workbench(project, "collections/test.toml") as ui:
        await ui.run("s", "y")
        await ui.sees("login.toml step 1: the status is 401")
