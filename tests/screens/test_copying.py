import pytest
from support import Reply
from support.workbench import workbench


@pytest.fixture(autouse=True)
def over_ssh(project, server, monkeypatch):
    """Which also keeps these tests off the developer's clipboard."""
    monkeypatch.setenv("SSH_CONNECTION", "test")
    server.on("/", Reply({"user": {"name": "Ada"}, "token": "token-123456", "long": "x" * 80_000}))
    project.collection({})


async def test_the_terminal_is_asked_and_no_more_is_claimed(project):
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.point_at("Ada")
        await ui.press("y")
        await ui.sees("if it allows OSC 52")
        assert ui.app.clipboard == "Ada"
        await ui.press("Y")
        assert ui.app.clipboard == "$.user.name"
        await ui.point_at('"long"')
        await ui.press("y")
        await ui.sees("Not copied")


async def test_a_secret_is_copied_only_once_revealed(project):
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.point_at('"token"')
        await ui.press("y")
        await ui.sees("masked")
        assert "123456" not in ui.app.clipboard
        await ui.press("*", "y")
        assert ui.app.clipboard == "token-123456"


@pytest.mark.parametrize(
    ("first_line", "said"),
    [("", "offered to your terminal"), ('[ "$2" = -w ] && exit 1', "the tmux buffer only")],
    ids=["new tmux", "old tmux"],
)
async def test_inside_tmux_its_buffer_is_used(project, server, monkeypatch, first_line, said):
    script = f"#!/bin/sh\n{first_line}\n/bin/cat > '{project.root}/buffer'\n"
    project.write("bin/tmux", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(project.root / "bin"))
    monkeypatch.setenv("TMUX", "test")
    async with workbench(project) as ui:
        await ui.run("s", "3")
        await ui.point_at("Ada")
        await ui.press("y")
        await ui.sees(said)
    assert (project.root / "buffer").read_text() == "Ada"
