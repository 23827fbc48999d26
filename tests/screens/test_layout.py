import pytest
from support import Reply
from support.workbench import workbench


@pytest.fixture(autouse=True)
def collections(project, server):
    server.on("*", Reply([f"row {n}" for n in range(100)]))
    project.collection(
        *({"url": f"/step{n}"} for n in range(30)), file="alpha.toml", vars={"region": "north"}
    )
    project.collection({"url": "/other"}, file="beta.toml")


def colours(ui):
    strips = ui.app.workbench._compositor.render_strips()
    styles = [segment.style for strip in strips for segment in strip if segment.style]
    return {each for style in styles for each in (style.color, style.bgcolor) if each and not each.is_default}


async def test_the_three_layouts_follow_a_resize(project):
    async with workbench(project) as ui:
        for width, shown in ((120, ["beta"]), (160, ["beta", "north"]), (159, ["beta"]), (119, [])):
            await ui.resize(width, 24)
            await ui.until(
                lambda shown=shown: [word for word in ("beta", "north") if word in ui.text] == shown
            )
            await ui.sees("/step0", "Request")


async def test_the_detail_pane_has_14_rows_and_zoom_gives_it_all(project):
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.sees("row 0")
        tabs = ui.rows.index(await ui.sees_row("Request", "Response"))
        assert len(ui.rows[tabs + 1 : -1]) >= 14
        await ui.press("z")
        await ui.loses("/step0")
        await ui.press("escape")
        await ui.sees("/step0")


@pytest.mark.parametrize("size", [(30, 8), (2, 2)], ids=str)
async def test_a_tiny_terminal_loses_nothing(project, size):
    async with workbench(project) as ui:
        await ui.run("s")
        await ui.resize(*size)
        await ui.press(*"1234o?", "escape", "escape", "/", "escape", "e", *"typed")
        await ui.resize(80, 24)
        await ui.sees("/step0typed")


async def test_the_mouse(project):
    async with workbench(project, size=(120, 24)) as ui:
        await ui.click("/step2")
        await ui.sees_row("▸", "/step2")
        await ui.click("send")
        await ui.sees("200 OK")
        await ui.click("Vars")
        await ui.sees("north")
        await ui.click("beta")
        await ui.click("/other", times=2)
        await ui.sees("▸Request")


async def test_themes_change_the_colours(project):
    async with workbench(project) as ui:
        dark = colours(ui)
        await ui.press("T")
        await ui.sees("Theme: light")
        await ui.until(lambda: colours(ui) and not colours(ui) & dark)
