"""Every parser gives a result or a located error, never a traceback."""

import time
from pathlib import Path

import pytest
from support.fuzzing import PARSERS, mutated

from wasptui.core.collection.loading import parse_collection
from wasptui.core.errors import LoadError
from wasptui.core.expressions import template
from wasptui.core.model.source import Source


@pytest.mark.parametrize("name", PARSERS)
def test_mutated_input(name):
    attempt, _ = PARSERS[name]
    for seed in range(300):
        attempt(mutated(name, seed))


@pytest.mark.parametrize(
    ("name", "start", "repeated", "end"),
    [
        ("check", "body == [", '"\\', ""),
        ("path", "$[", ":", "x]"),
        ("path", "$[", "'\\", ""),
        ("collection", "a = x", "=a", '"'),
    ],
)
def test_a_long_mistake_does_not_hang(name, start, repeated, end):
    started = time.process_time()
    PARSERS[name][0](start + repeated * 100_000 + end)
    assert time.process_time() - started < 10


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("json = " + "[" * 101 + "[]" + "]" * 101, "nested more than 100 deep"),
        ("json = " + "{a=" * 399 + "1" + "}" * 399, "nested more than 100 deep"),
        ("json = " + "[" * 5000 + "]" * 5000, "nested more than 100 deep"),
        ("json" + ".a" * 5000 + " = 1", "nested more than 100 deep"),
        ("json = " + "9" * 5000, "too many digits"),
        ("# a note\rjson = 1\r", "LF or CRLF"),
        ("```", "Markdown fence"),
    ],
    ids=range(7),
)
def test_the_line_and_the_cause_are_named(line, says):
    with pytest.raises(LoadError, match=f"a.toml:3: .*{says}"):
        parse_collection(Source(Path("a.toml"), f"[[step]]\nurl = '/'\n{line}\nname = 'a'\n"))


def test_quoting_survives_markers_that_overlap():
    text = "<<'a<<'>> b'>>"
    assert template.render(template.quote(text), str) == text
