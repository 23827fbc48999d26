import asyncio

from support import Reply, cli
from support.workbench import workbench


async def test_with_no_past_each_key_says_so(project):
    project.collection({})
    async with workbench(project) as ui:
        for key, said in (
            ("H", "No runs yet"),
            ("L", "no past runs"),
            ("~", "no response"),
            ("B", "has regressed"),
        ):
            await ui.press(key)
            await ui.sees(said)


async def test_a_regression_is_seen_listed_and_accepted(project, server):
    server.on("/", Reply({"[bold]a": 1}), Reply({}))
    project.collection({"name": "Read"})
    async with workbench(project) as ui:
        await ui.run()
        await ui.run()
        await ui.sees_row("Read", "REGRESSED")
        await ui.press("L")
        await ui.sees_row("Read", "✓R", "2 of 2 passed")
        await ui.press("escape", "H")
        await ui.sees_row("local", "1 regressed")
        await ui.press("enter")
        await ui.sees_row("regression:", "[bold]a", "is gone")
        await ui.press("escape", "B")
        await ui.sees("as intended?")
        await ui.press("y")
        await ui.sees("now the baseline")
        await ui.loses("REGRESSED")
    assert (await asyncio.to_thread(cli, "history", "--json")).json["runs"][0]["source"] == "workbench"
    async with workbench(project) as ui:
        await ui.run()
        await ui.sees_row("Read", "200")
        assert "REGRESSED" not in ui.text


async def test_a_response_is_compared_with_the_same_step_elsewhere(project, server, other_server):
    project.write(
        "wasptui.toml", {"env": {"dev": {"base_url": server.url}, "stage": {"base_url": other_server.url}}}
    )
    other_server.on("/", Reply({"first": 1}), Reply({"gone": 1, "id": 1, "n": 1}))
    server.on("/", Reply({"id": "1", "n": 2, "new": 1}))
    project.collection({}, {})  # two steps with one name
    async with workbench(project, env="stage") as ui:
        await ui.run()
    async with workbench(project, env="dev") as ui:
        await ui.run()
        await ui.press("down", "~")
        await ui.sees_row("stage", "200")
        await ui.press("enter")
        await ui.sees("- $.gone", '! $.id  1 → "1"', "+ $.new", "~ $.n  1 → 2")
        assert "first" not in ui.text
