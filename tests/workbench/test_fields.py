from support.workbench import workbench
from textual.geometry import Region


async def test_the_screen_can_be_painted_the_moment_a_prompt_closes(project):
    project.collection({"url": "/one"})
    async with workbench(project) as ui:
        await ui.press(":")
        await ui.sees("Send")
        field = ui.app.focused
        await ui.press("escape")
        assert [strip.text for strip in field.render_lines(Region(0, 0, 3, 1))] == ["   "]
