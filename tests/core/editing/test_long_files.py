"""Many changes to a long file at once."""

import random
from difflib import unified_diff
from functools import reduce
from itertools import combinations

import pytest

from wasptui.core.collection.loading import load_collection
from wasptui.core.editing import changes
from wasptui.core.editing.diffs import diff_lines

BLOCKS = """
name = "a"

# first
[[step]]
url = "/1"
# its end

# a heading

[[step]]
url = "/2"
[[step]]  # third
url = "/3"


[[step]]
url = "/4"

"""
INLINE = 'step = [{ url = "/1" }, { url = "/2" }, { url = "/3" }, { url = "/4" }]\n'


@pytest.mark.parametrize("text", [BLOCKS, BLOCKS.replace("\n", "\r\n"), INLINE])
def test_several_steps_at_once_give_the_same_text_as_one_at_a_time(project, text):
    collection = load_collection(project.write("collections/a.toml", text.encode()))
    for indexes in (each for size in (2, 3, 4) for each in combinations(range(4), size)):
        deleted = reduce(changes.delete_step, reversed(indexes), collection)
        assert changes.delete_steps(collection, indexes).source.text == deleted.source.text
        grown = reduce(lambda so_far, at: changes.append_steps(so_far, collection, [at]), indexes, collection)
        assert changes.append_steps(collection, collection, indexes).source.text == grown.source.text


def test_a_long_diff_reads_as_difflib_gives_it():
    chance = random.Random(1)
    old = [f"line {number}" for number in range(2000)]
    changed = ([[line]] * 12 + [[], [line, f"after {line}"], [line.upper()]] for line in old)
    new = [line for choices in changed for line in chance.choice(choices)]
    for before, after in ((old, new), (old, old[900:] + old[:900]), ([], old), (old[:1], []), (old, old)):
        shown = [line for line, _ in diff_lines("\n".join(before), "\n".join(after), str)]
        assert shown == [*unified_diff(before, after, n=2, lineterm="")][2:]
