from support import Reply
from support.workbench import workbench


async def test_the_inspector_fills_as_a_run_captures(project, server):
    server.on("/login", Reply({"user": 4711}))
    login = {"name": "Login", "url": "/login", "extract": {"user": "user"}}
    project.collection(login, {"url": "/<<region>>/<<user>>"}, vars={"region": "north"})
    async with workbench(project) as ui:
        await ui.press("4")
        await ui.sees_row("user", "not yet", "step 1 Login")
        await ui.sees_row("region", '"north"', "string", "test.toml")
        await ui.run()
        assert (await ui.sees_row("user", "4711", "number", "step 1 Login")).endswith("2")


async def test_an_override_is_sent_and_never_saved(project, server):
    project.collection({"url": "/<<region>>"}, vars={"region": "north"})
    async with workbench(project) as ui:
        await ui.press("4", "e")
        await ui.answer("south")
        await ui.sees_row("region", '"south"', "your override")
        await ui.run()
        await ui.press("ctrl+s")
        await ui.sees("Nothing to save")
        await ui.press("e", "ctrl+u", "enter")
        await ui.run()
    assert server.targets == ["/south", "/north"]


async def test_another_environment_gets_no_token_and_no_cookie(project, server, other_server):
    places = {"dev": {"base_url": server.url}, "staging": {"base_url": other_server.url}}
    project.write("wasptui.toml", {"default_env": "dev", "env": places})
    server.on("/login", Reply({"token": "token-of-dev"}, headers={"Set-Cookie": "sid=cookie-of-dev"}))
    project.collection(
        {"url": "/login", "extract": {"token": "token"}},
        {"url": "/open"},
        {"url": "/me", "headers": {"Authorization": "Bearer <<token>>"}},
    )
    async with workbench(project) as ui:
        await ui.run()
        assert server.last.header("Cookie") == "sid=cookie-of-dev"
        await ui.type("@stag\n")
        await ui.sees("env staging")
        await ui.loses("passed")
        await ui.press("G", "s")
        await ui.sees("It needs <<token>>")
        await ui.run("escape", "k", "s")
    assert other_server.targets == ["/open"]
    assert other_server.last.header("Cookie") is None
