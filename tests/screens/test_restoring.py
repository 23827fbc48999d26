import pytest
from support.workbench import workbench

OFFER = "ended with unsaved work"


def stored(project):
    return "".join(file.read_text() for file in project.root.glob(".wasptui/drafts/*.json"))


@pytest.fixture
def path(project):
    return project.collection({"url": "/saved"})


async def lose_an_edit(project):
    async with workbench(project) as ui:
        await ui.edit("Request", "/draft")
        await ui.until(lambda: "/draft" in stored(project))


async def test_a_draft_is_offered_until_it_is_discarded(project, path):
    await lose_an_edit(project)
    for key in ("escape", "ctrl+d"):
        async with workbench(project) as ui:
            await ui.sees(OFFER, "/draft")
            await ui.press(key)
            await ui.sees("GET /saved")
            await ui.press("q")
    assert stored(project) == ""


async def test_a_restored_draft_does_not_overwrite_a_newer_file(project, path):
    await lose_an_edit(project)
    project.collection({"url": "/pulled"})
    async with workbench(project) as ui:
        await ui.sees(OFFER)
        await ui.press("enter", "ctrl+s")
        await ui.sees("changed on disk", "/pulled", "/draft")
    assert "/pulled" in path.read_text()


async def test_a_scratch_request_and_half_typed_text_come_back(project, server):
    async with workbench(project) as ui:
        await ui.run(*":/tried", "enter")
        await ui.press("e")
        await ui.fill("Body", '{"half": ')
        await ui.until(lambda: "half" in stored(project))
    async with workbench(project) as ui:
        await ui.sees(OFFER)
        await ui.press("enter")
        await ui.sees("Scratch request", "/tried", '{"half":')
    assert len(server.requests) == 1


async def test_drafts_that_cannot_be_kept_are_announced(project, path):
    project.write(".wasptui", "a file in the folder's place")
    async with workbench(project) as ui:
        await ui.press("D")
        await ui.sees("Drafts cannot be kept")
