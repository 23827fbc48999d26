import pytest
import tomli
from support import Reply
from support.workbench import workbench


@pytest.mark.parametrize(
    ("keys", "urls"),
    [
        ("D", "aabc"),
        ("jd", "ac"),
        ("JJJ", "bca"),
        ("GK", "acb"),
        ("ddu", "bc"),
        ("dduuU", "bc"),
        ("dddd", ""),
    ],
)
async def test_duplicate_delete_move_undo_and_redo(project, keys, urls):
    path = project.collection(*({"url": url} for url in "abc"))
    async with workbench(project) as ui:
        await ui.press(*keys, "ctrl+s")
    assert "".join(step["url"] for step in tomli.loads(path.read_text()).get("step", [])) == urls


async def test_a_step_that_was_never_typed_is_not_added(project):
    project.collection({})
    async with workbench(project) as ui:
        await ui.press("a", "escape", "ctrl+s")
        await ui.sees("Nothing to save")


async def test_a_mock_that_is_switched_off_stays_in_the_file(project, server):
    before = '[[step]]\nurl = "/"\n\n[step.mock]\nstatus = 202  # later\n'
    path = project.write("collections/test.toml", before)
    async with workbench(project) as ui:
        await ui.run("m", "ctrl+s", "r")
        assert path.read_text() == before + "enabled = false\n"
        await ui.run("m", "ctrl+s", "r")
        await ui.sees_row("202", "MOCK")
    assert path.read_text() == before
    assert len(server.requests) == 1


async def test_a_new_mock_records_the_response_without_its_secrets(project, server):
    server.on("/", Reply({"price": 4, "token": "token-123456"}, 201))
    path = project.collection({})
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("m", "ctrl+s")
    mock = tomli.loads(path.read_text())["step"][0]["mock"]
    assert (mock["status"], mock["json"]["price"]) == (201, 4)
    assert "token-123456" not in path.read_text()
