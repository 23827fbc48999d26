"""The README's first test, key by key, in an empty folder."""

import re

from support.manual import ROOT, example
from support.workbench import workbench


async def test_the_keys_write_the_file_that_is_shown(reader, project, shop):
    (project.root / "wasptui.toml").unlink()
    request = re.search(r"Press `:`, and enter `(.*?)`", (ROOT / "README.md").read_text("utf-8"))[1]
    async with workbench(project) as ui:
        await ui.type(f":{request}\n")
        await ui.sees("Base URL")
        await ui.type(f"{shop}\n")
        await ui.sees("201 Created")
        await ui.press("c")
        await ui.point_at('"id"')
        await ui.type("cv\n+signup\n")
        await ui.press("ctrl+s", "m")
        await ui.sees("Saved signup.toml")
        await ui.run("r")
        await ui.sees("1 passed")
        await ui.press("q")
        await ui.until(lambda: ui.has_quit)
    name, text = reader.on_loopback(example("README.md", "collections/signup.toml")).split("\n", 1)
    assert (project.root / name.removeprefix("# ")).read_text() == text
    assert (project.root / "wasptui.toml").read_text().startswith(f'[env.local]\nbase_url = "{shop}"')
    assert "a long password" in (project.root / ".env").read_text()
    assert ".env" in (project.root / ".gitignore").read_text()
