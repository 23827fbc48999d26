"""Renaming a variable, moving steps, and finding text."""

import pytest
from support import Reply, cli
from support.workbench import workbench

LOGIN = """
[[step]]  # first
url = "/login"
extract = { tok = "$.tok" }  # tok lasts an hour
"""
ORDERS = """
needs = "login"

[vars]
size = 2

# The order's id comes later.
[[step]]
url = "/orders?t=<<tok>>&n=<<size>>&u=<<user>>"
check = "$.tok == tok"  # the same

[[step]]
url = "/last"
"""


@pytest.fixture
def files(project, server):
    server.on("*", Reply({"tok": "abc"}))
    project.write(
        "wasptui.toml", f'[env.local]\nbase_url = "{server.url}"\nvars = {{ user = "ada" }}  # ours\n'
    )
    project.write("collections/login.toml", LOGIN)
    project.write("collections/orders.toml", ORDERS)
    return lambda: {path.name: path.read_text() for path in project.root.rglob("*.toml")}


async def rename(ui, old, new):
    await ui.press("4")
    await ui.point_at(f"{old} ")
    await ui.press("M")
    await ui.answer(new)


async def test_a_rename_shows_its_diff_and_is_one_undo(project, files):
    before = files()
    async with workbench(project, "collections/login.toml") as ui:
        await rename(ui, "tok", "ticket")
        await ui.sees("orders.toml", '+check = "$.tok == ticket"', "save 2 files")
        assert files() == before
        await ui.press("y")
        await ui.sees("Renamed")
        after = files()
        await ui.press("u")
        await ui.sees("Undone")
        assert files() == before
        await ui.press("U")
        await ui.sees("Redone")
    assert files() == after
    assert after["login.toml"] == before["login.toml"].replace("{ tok", "{ ticket")
    assert after["orders.toml"] == before["orders.toml"].replace("<<tok", "<<ticket").replace(
        "== tok", "== ticket"
    )


async def test_a_rename_reaches_the_environment_and_refuses_a_name_in_use(project, server, files):
    async with workbench(project) as ui:
        await rename(ui, "user", "size")
        await ui.sees("already has a variable `size`")
        await rename(ui, "user", "who")
        await ui.press("y")
        await ui.sees("saved 2 files")
        await ui.run("R")
    assert 'vars = { who = "ada" }  # ours' in files()["wasptui.toml"]
    assert server.targets[1].endswith("u=ada")


async def test_an_undo_that_would_lose_a_later_edit_is_refused(project, files):
    async with workbench(project) as ui:
        await rename(ui, "tok", "ticket")
        await ui.press("y", "escape", *"oorders", "enter", "D", *"ologin", "enter", "u")
        await ui.sees("orders.toml has changed since")
    assert "ticket" in files()["login.toml"]


async def test_marked_steps_move_with_their_comments_and_variables(project, files):
    before = files()
    async with workbench(project) as ui:
        await ui.press(*"oorders", "enter", "v", "v", ">", *"login", "enter", "m")
        await ui.sees("Moved 2 steps")
        after = files()
        await ui.press("u")
        await ui.sees("Undone")
    assert files() == before
    assert "[[step]]" not in after["orders.toml"]
    assert before["orders.toml"].partition("size = 2\n")[2] in after["login.toml"]
    assert "size = 2" in after["login.toml"]


def test_those_files_are_sound(files):
    assert cli("run").code == 0


async def test_a_copy_to_a_new_collection_says_what_it_lacks(project, files):
    async with workbench(project) as ui:
        await ui.press(*"oorders", "enter", ">", *"new", "enter", *"third", "enter")
        await ui.sees("<<tok>> has no value there")
        await ui.press("c", "ctrl+s")
        await ui.sees("Saved third.toml")
    assert "# The order's id comes later." in files()["third.toml"]
    assert "/orders" in files()["orders.toml"]


async def test_find_looks_anywhere_in_a_step(project, files):
    async with workbench(project) as ui:
        await ui.type("/id comes later")
        await ui.sees_row("▸orders", "The order's id comes later", "step 1")
        await ui.press("enter")
        await ui.sees("orders.toml")


async def test_typing_in_the_list_of_collections_runs_nothing(project, server, files):
    project.collection({"url": "/mine"}, file="tasks.toml")
    async with workbench(project) as ui:
        await ui.type("otasks\n")
        await ui.sees("tasks.toml", "/mine")
    assert server.requests == []


async def test_a_move_warns_of_what_needs_the_source(project, files):
    async with workbench(project) as ui:
        await ui.press(">", *"new", "enter", *"third", "enter")
        await ui.sees("<<tok>> with no value in orders.toml")


async def test_a_column_is_renamed_in_each_of_its_spellings(project):
    rows = project.write("collections/rows.csv", "Title\nx\n")
    path = project.collection({"url": "/<<title>>/<<Title>>"}, data="rows.csv")
    async with workbench(project) as ui:
        await rename(ui, "Title", "heading")
        await ui.press("y")
        await ui.sees("Renamed")
    assert ("/<<heading>>/<<heading>>" in path.read_text(), rows.read_text()) == (True, "heading\nx\n")


async def test_the_diff_shows_where_a_token_is_taken_from_and_hides_one_that_is_typed(project):
    project.collection({"extract": {"token": "data.access"}, "headers": {"X-Api-Key": "made-up-key-1234"}})
    async with workbench(project) as ui:
        await rename(ui, "token", "auth_token")
        await ui.sees('auth_token = "data.access"', "save 1 file")
        assert "made-up-key" not in ui.text
