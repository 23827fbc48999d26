"""Any value arrives as it was, read back by the standard library from what a real server received."""

import json
import random
from urllib.parse import parse_qsl, unquote

import pytest
from support import Reply
from support.fuzzing import PIECES

AWKWARD = [*PIECES, "%20", "%2F", "%zz", "../", "//", "http://", "😀", "\x7f", "\x85", "007", "1.50", "&a=b"]
WHOLE = [".", "..", " ", "", "null", "<<v>>", 'a"b\nc\\d', "a#b&c+d"]
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def text_of(chance):
    return "".join(chance.choices(AWKWARD, k=chance.randrange(1, 7)))


def value_of(chance, depth=0):
    kinds = [text_of(chance), chance.getrandbits(80), chance.uniform(-1, 1) * 1e30, None, True]
    if depth < 2:
        kinds += [value_of(chance, depth + 1)], {text_of(chance): value_of(chance, depth + 1)}
    return chance.choice(kinds)


def pairs(text):
    return parse_qsl(text, keep_blank_values=True, strict_parsing=True, errors="strict")


async def arrivals(project, server, values, *steps):
    """Each value, with the requests of these steps after it was extracted as `v`."""
    server.on("/value", *(Reply({"v": value}) for value in values))
    ran = await project.run(*[{"url": "/value", "extract": {"v": "v"}}, *steps] * len(values))
    assert set(ran.outcomes) == {"passed"}, ran.errors
    seen = iter(server.requests)
    return [(value, [next(seen) for _ in range(len(steps) + 1)][1:]) for value in values]


@pytest.mark.parametrize("seed", range(3))
async def test_text_in_a_url_json_and_a_form(project, server, seed):
    chance = random.Random(seed)
    texts = [*WHOLE[seed::3], *(text_of(chance) for _ in range(20))]
    for text, (table, typed, form, typed_form) in await arrivals(
        project,
        server,
        texts,
        {"url": "/a/<<v>>/z?q=<<v>>", "query": {"<<v>>": "<<v>>"}, "json": {"<<v>>": ["<<v>>", "(<<v>>)"]}},
        {"body": '{"a": "\\"<<v>>", "b": "{{v}}"}'},
        {"form": {"a": "<<v>>", "<<v>>": "b"}},
        {"body": "a=<<v>>&b=1", "headers": FORM},
    ):
        path, _, query = table.target.partition("?")
        assert [*map(unquote, path.split("/"))] == ["", "a", text, "z"]
        assert pairs(query) == [("q", text), (text, text)]
        assert table.json == {text: [text, f"({text})"]}
        assert typed.json == {"a": f'"{text}', "b": text}
        assert pairs(form.body.decode()) == [("a", text), (text, "b")]
        assert pairs(typed_form.body.decode()) == [("a", text), ("b", "1")]


async def test_any_json_value_keeps_its_type(project, server):
    chance = random.Random(0)
    values = ["\ud800", *(value_of(chance) for _ in range(40))]
    for value, (table, typed) in await arrivals(
        project, server, values, {"json": {"a": "<<v>>"}}, {"body": '{"a": "<<v>>"}'}
    ):
        assert json.dumps(table.json) == json.dumps({"a": value})
        assert (typed.json["a"] if isinstance(value, str) else json.loads(typed.json["a"])) == value
