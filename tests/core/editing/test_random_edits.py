"""Seeded, so a failure repeats."""

import random
import re

import pytest
from support.editing import COMMENTED, ENCODINGS, INLINE, parsed

from wasptui.core.editing import changes

PARTS = [
    "a",
    " ",
    '"',
    "'",
    "'''",
    '"""',
    "\\",
    "\n",
    "\t",
    "# x",
    "[[step]]",
    "\n[[step]]\n",
    "名",
    "\x1b",
    "\r",
]


def awkward(chance):
    return "x" + "".join(chance.choices(PARTS, k=chance.randrange(6)))


def random_field(chance):
    text = awkward(chance)
    return chance.choice(
        [
            ("name", text),
            ("assert", text),
            ("query", {awkward(chance): text, "n": [1, 2]}),
            ("retries", chance.randrange(4)),
            ("follow_redirects", chance.random() < 0.5),
            (chance.choice(["name", "assert", "query", "retries"]), None),
        ]
    )


def comments(text):
    return re.findall(r"# [^x][^\r\n]*", text)


@pytest.mark.parametrize("seed", range(16))
def test_an_edit_changes_only_its_own_field(seed):
    chance = random.Random(seed)
    encode = list(ENCODINGS.values())[seed % len(ENCODINGS)]
    original = INLINE if seed % 3 == 0 else COMMENTED
    collection = parsed(encode(original))
    head, tables = collection.written, [step.written for step in collection.steps]
    for _ in range(15):
        index = chance.randrange(len(tables))
        tables[index] = changes.step_with(tables[index], dict([random_field(chance)]))
        text = changes.change_step(collection, index, tables[index]).source.text
        collection = parsed(text)
        assert (collection.written, [step.written for step in collection.steps]) == (head, tables)
        assert comments(text) == comments(original)
        assert text == encode(text.removeprefix("\ufeff").replace("\r\n", "\n"))


@pytest.mark.parametrize("seed", range(8))
def test_moves_lose_no_line(seed):
    chance, collection = random.Random(seed), parsed(COMMENTED)
    for _ in range(10):
        index = chance.randrange(len(collection.steps) - 1)
        collection = changes.delete_step(changes.duplicate_step(collection, index), index + 1)
        collection = changes.swap_steps(collection, index)
        assert sorted(collection.source.text.splitlines()) == sorted(COMMENTED.splitlines())
