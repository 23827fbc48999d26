"""The manual's fenced examples, read out of its pages, and a workspace to try them in."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from support.commands import cli, run_report

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_ORIGIN = re.compile(r"\b(?:https?|wss?|grpcs?)://[\w.:-]+")


class Example(NamedTuple):
    page: str
    line: int
    text: str


EXAMPLES = [
    Example(page.name, text.count("\n", 0, match.start()) + 1, match["text"])
    for page in PAGES
    for text in [page.read_text("utf-8")]
    for match in re.finditer(r"(?ms)^ *(?P<fence>```+|~~~+)[^\n]*\n(?P<text>.*?)^ *(?P=fence)$", text)
]


def find_example(page, words):
    found = [each for each in EXAMPLES if each.page == page and words in each.text]
    assert len(found) == 1, f"{len(found)} examples in {page} hold {words!r}"
    return found[0]


def example(page, words):
    """The text of the one example that holds these words. Give literals: test_pages.py looks for these calls."""
    return find_example(page, words).text


def changed(text, replacements):
    for old, new in replacements.items():
        assert old in text, f"the example no longer has {old!r}"
        text = text.replace(old, new)
    return text


def shows(output, expected):
    """Whether the example's lines stand together in the output, whatever their indent and times."""

    def plain(text):
        return "".join(f"{line.strip()}\n" for line in re.sub(r" +[\d,.]+ m?s\b", " 0 ms", text).splitlines())

    return f"\n{plain(expected)}" in f"\n{plain(output)}"


def command_lines(text):
    """The words of each."""
    lines = (shlex.split(line, comments=True) for line in text.splitlines())
    return [words for words in lines if words]


class Reader:
    """Does what a reader does with an example. Every address in it becomes the project's loopback one."""

    def __init__(self, project):
        self.project = project

    def use(self, url):
        self.project.base_url = url
        self.project.configure()

    def on_loopback(self, text):
        return _ORIGIN.sub(self.project.base_url, text)

    def save(self, text, name=None):
        """By default, under the name on its first line."""
        return self.project.write(name or re.match(r"# ([\w/.-]+)", text)[1], self.on_loopback(text))

    def passes(self, text, *options):
        """Saves and runs a collection, none of whose steps may be skipped. Gives them."""
        done = run_report(self.save(text), *options)
        assert (done.code, {*done.outcomes}) == (0, {"passed"}), done.err or done.out
        return done.steps

    def enter(self, text):
        """Runs each line in this process, and each must succeed. Gives their outputs."""
        outputs = []
        for program, *words in command_lines(self.on_loopback(text)):
            assert program == "wasptui"
            done = cli(*words)
            assert done.code == 0, (words, done.out, done.err)
            outputs.append(done.out)
        return outputs

    def shell(self, text, **variables):
        """For an example that needs a real shell, or a process of its own."""
        script = f'wasptui() {{ "$PYTHON" -m wasptui "$@"; }}\n{self.on_loopback(text)}'
        variables = os.environ | {"PYTHON": sys.executable} | variables
        done = subprocess.run(
            ["sh", "-ec", script], env=variables, capture_output=True, encoding="utf-8", timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
