"""The manual as a whole: every example has a test, every link leads somewhere, and every key and flag is named."""

import ast
import re
import subprocess

import pytest
from support import cli
from support.manual import EXAMPLES, PAGES, ROOT, command_lines, example, find_example
from support.programs import program

from wasptui import cli as commands
from wasptui.core.expressions.reference import function_table

MANUAL = "".join(page.read_text("utf-8") for page in PAGES)

# Examples that are not run whole, and why:
# - README.md, `make demo`: it installs packages and runs this suite. The test below checks its targets.
# - ci.md, the three YAML recipes: only GitHub and GitLab run those. core/reports/test_recipes.py runs their shell.


def test_every_example_is_read_by_a_test():
    sources = (path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    tested = {
        find_example(*map(ast.literal_eval, node.args))
        for source in sources
        if "support.manual" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "example"
    }
    assert [f"{each.page}:{each.line}" for each in EXAMPLES if each not in tested] == []
    assert len(re.findall(r"(?m)^[ >]*(?:```|~~~)", MANUAL)) == 2 * len(EXAMPLES)


def test_the_first_commands_name_real_targets():
    demo, install, test = command_lines(example("README.md", "make demo"))
    planned = subprocess.check_output([program("make"), "-n", demo[1], test[1]], cwd=ROOT, text=True)
    assert "wasptui demo" in planned and "pytest" in planned
    assert (ROOT / install[-1] / "pyproject.toml").exists()


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    return [
        re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall(r"(?m)^#+ (.*)", prose)
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_table_of_functions_is_the_one_in_the_code():
    assert function_table() in (ROOT / "docs/expressions.md").read_text("utf-8")


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text("utf-8")] == []


@pytest.mark.parametrize("name", commands.COMMANDS)
def test_the_manual_names_every_command_and_flag(name):
    flags = {*re.findall(r"--[a-z-]+", cli(name, "--help").out.partition("\n\n")[0])}
    assert [each for each in (f"wasptui {name}", *flags) if each not in MANUAL] == []


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    if isinstance(schema, dict | list):
        for each in schema.values() if isinstance(schema, dict) else schema:
            yield from keys_in(each)


@pytest.mark.parametrize("kind", ["collection", "workspace"])
def test_the_manual_names_every_key(kind):
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", MANUAL))
    keys = {*keys_in(cli("schema", kind).json)}
    assert keys and keys - {*re.findall(r"[\w-]+", code)} == set()
