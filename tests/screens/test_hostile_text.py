import pytest
from rich.cells import cell_len
from support import Reply
from support.workbench import workbench

HOSTILE = "[/ [bold]名\x1b[2J"
SHOWN = "[/ [bold]名"


async def shows_it_literally(ui, *beside):
    await ui.sees_row(SHOWN, *beside)
    assert "\x1b" not in ui.text
    assert max(map(cell_len, ui.rows)) <= ui.app.size.width


@pytest.mark.parametrize("body", [{"said": HOSTILE}, f"said {HOSTILE}", f"<said>{HOSTILE}</said>"])
async def test_in_a_body_and_in_a_check(project, server, body):
    server.on("/", Reply(body, headers={"X-Odd": "[/ [bold]"}))
    project.collection({"check": "body == 1"})
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await shows_it_literally(ui, "said")
        await ui.point_at("header")
        await ui.press("enter")
        await ui.sees("X-Odd: [/ [bold]")
        await ui.press("2")
        await ui.sees_row("actual", "[/ [bold]")
        assert "\x1b" not in ui.text


async def test_in_names_notes_and_variables(project):
    step = {"name": f"step {HOSTILE}", "mock": {"note": f"note {HOSTILE}"}}
    project.collection(step, name=f"title {HOSTILE}", vars={"odd": HOSTILE})
    async with workbench(project, size=(119, 30)) as ui:
        await ui.run()
        await shows_it_literally(ui, "title")
        await shows_it_literally(ui, "step", "MOCK", "note [/")
        for keys, beside in (("4", "odd"), ("/", "›"), ("e", "Name"), ("C", "Vars"), ("d", "Deleted")):
            await ui.press("escape", "escape", keys)
            await shows_it_literally(ui, beside)
        await ui.press("=")
        await shows_it_literally(ui, "-", "name =")


async def test_in_a_file_name_an_error_and_a_prompt(project):
    project.write("collections/[bold]\x1b[2J.toml", f"[[step]]\nurl = {HOSTILE}\n")
    async with workbench(project, size=(120, 24)) as ui:
        await ui.sees("[bold]\\x1b[2J.toml")
        await shows_it_literally(ui, "url =")
        await ui.paste(HOSTILE)
        await shows_it_literally(ui, "Send")
