"""The manual's examples are tried, so that it cannot drift from the product."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest
from support import cli

from wasptui import cli as commands
from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.expressions.reference import function_table
from wasptui.demo.server import serving
from wasptui.keymap import load_preferences

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FILES = [
    pytest.param(page.name, match[2], match[1], id=f"{page.name}:{match[2]}")
    for page in PAGES
    for match in re.finditer(r"```toml\n(# (\S+\.toml)\n.*?)```", page.read_text(), re.DOTALL)
]
COMMANDS = [
    pytest.param(line, id=line[:50])
    for page in PAGES
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL)
    for line in re.findall(r"^(?:\$ )?(wasptui [a-z].*)", block.replace("\\\n", ""), re.MULTILINE)
]
FOR_THE_DEMO_SHOP = ("README.md", "collections.md", "checks.md")


@pytest.mark.parametrize(("page", "name", "text"), FILES)
def test_each_whole_file_loads_and_those_for_the_demo_shop_pass(project, home, page, name, text):
    if name == "config.toml":
        project.write(home / ".config/wasptui/config.toml", text)
        assert load_preferences().theme in text
    elif name == "wasptui.toml":
        for spec in re.findall(r'^(?:openapi|functions) = "(.*)"', text, re.MULTILINE):
            project.write(spec, "")
        project.write(name, text)
        assert find_workspace(project.root).has_file
    else:
        assert load_collection(project.write(name, text)).steps
        if page in FOR_THE_DEMO_SHOP:
            with serving() as url:
                done = cli("run", name, "--base-url", url)
            assert done.code == 0, done.out


@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_line_is_understood(line):
    _, name, *words = takewhile(lambda word: word not in ("|", "<", ">"), shlex.split(line, comments=True))
    parser = commands._command_parser(name)
    commands.command_module(name).configure(parser)
    assert parser.parse_known_intermixed_args(words)[1] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_table_of_functions_is_the_one_in_the_code():
    assert function_table() in (ROOT / "docs/expressions.md").read_text()


def test_the_readme_lists_every_page_and_the_manual_every_command():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in commands.COMMANDS if f"wasptui {name}" not in manual] == []
