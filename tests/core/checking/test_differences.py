"""Where two long values differ."""

import json

import pytest
from support import Reply

FILLER = "".join(f"{number} " for number in range(3000))
SECRET = "hunter2-Zq8Kx1Lm9Vb3Nc7Rt5Yw"


@pytest.fixture
def compared(project, server):
    async def compare(actual, expected, operator="=="):
        project.configure(secrets={"word": "WORD", "password": "PLAIN"})
        project.write(".env", f"WORD={SECRET}\nPLAIN=admin")
        server.on("/a", Reply({"v": expected}))
        server.on("/b", Reply({"v": actual}))
        ran = await project.run(
            {"url": "/a", "extract": {"v": "v"}}, {"url": "/b", "check": f"$.v {operator} <<v>>"}
        )
        return ran.steps[1]["checks"][0]

    return compare


async def test_text_gets_a_window_and_a_position(compared):
    check = await compared(f"{FILLER}\nred {FILLER}", f"{FILLER}\nblue {FILLER}")
    place = f"differs at character {len(FILLER) + 2:,} of {2 * len(FILLER) + 5:,}, on line 2"
    assert check["actual"].startswith('string "…')
    assert check["actual"].endswith(f'…" ({place})')
    assert "2999 \\nred 0 1" in check["actual"]
    assert "2999 \\nblue 0 1" in check["expected"]


@pytest.mark.parametrize(
    ("actual", "operator", "expected", "got", "wanted"),
    [
        (FILLER, "==", FILLER + "!", '2999 " (differs at its end)', '2999 !"'),
        (FILLER + "!", "==", FILLER, '2999 !" (differs at', '2999 "'),
        (FILLER + "ab", "starts_with", FILLER + "b", '2999 ab"', '2999 b"'),
        ("xyz a" + FILLER, "ends_with", "b" + FILLER, '"xyz a0 1 2', '"b0 1 2'),
    ],
    ids=range(4),
)
async def test_the_ends_of_text(compared, actual, operator, expected, got, wanted):
    check = await compared(actual, expected, operator)
    assert got in check["actual"]
    assert wanted in check["expected"]


async def test_lists_and_objects_get_paths(compared):
    items = [{"id": number, "price": 5} for number in range(100)]
    actual = {
        "items": [*items[:70], {"id": "70", "price": 6, "new": True}, *items[71:]],
        "text": FILLER + "a",
    }
    check = await compared(actual, {"items": items, "text": FILLER + "b", "gone": None})
    assert check["violations"][:3] == [
        '$.v.items[70].id: got "70", expected 70',
        "$.v.items[70].price: got 6, expected 5",
        "$.v.items[70].new: got true, expected nothing",
    ]
    assert '2999 a" (differs at' in check["violations"][3]
    assert check["violations"][4:] == ["$.v.gone: got nothing, expected null"]
    assert check["actual"] == 'object with "70" at $.v.items[70].id'
    assert check["expected"] == "object with 70 at $.v.items[70].id"


async def test_a_shifted_list_gives_its_length_and_the_first_few(compared):
    lines = (await compared([*range(1, 100)], [*range(100)]))["violations"]
    assert (lines[:2], lines[6:]) == (
        ["got 99 items, expected 100", "$.v[0]: got 1, expected 0"],
        ["and more"],
    )


async def test_includes_passes_over_further_members(compared):
    check = await compared({"x": 1, "a": FILLER, "b": 1}, {"a": FILLER, "b": 2}, "includes")
    assert check["violations"] == ["$.v.b: got 1, expected 2"]


async def test_each_item_says_where_and_so_does_a_difference_of_type_alone(project, server):
    server.on("/", Reply([{"a": FILLER, "n": 1}, {"a": FILLER, "n": "2"}]))
    ran = await project.run(
        {"check": ["each $[*] == <<v>>", "$[1] == <<v>>"]}, vars={"v": {"a": FILLER, "n": 2}}
    )
    each, typed = ran.steps[0]["checks"]
    assert each["violations"][0] == "$[0]: got object with 1 at .n, expected object with 2 at .n"
    assert typed["violations"] == ['$[1].n: got "2", expected 2']


async def test_short_values_are_shown_whole(compared):
    check = await compared([1, 2], [1, 3])
    assert (check["actual"], check["violations"]) == ("array [1, 2]", [])


@pytest.mark.parametrize("gap", [0, 10, 25, 35])
async def test_no_edge_of_the_window_halves_a_secret(compared, gap):
    side = FILLER + SECRET + "." * gap + "{}" + "." * gap + SECRET + FILLER
    shown = json.dumps(await compared(side.format("a"), side.format("b")))
    assert [part for at in range(len(SECRET) - 3) if (part := SECRET[at : at + 4]) in shown] == []


@pytest.mark.parametrize("other", [SECRET[:-1] + "!", SECRET[:12]])
@pytest.mark.parametrize("order", [1, -1])
async def test_a_difference_inside_a_secret_tells_nothing_of_it(compared, other, order):
    check = await compared(*[FILLER + SECRET, FILLER + other][::order])
    assert f"differs in a secret at character {len(FILLER) + 1:,} " in check["actual"]
    assert "hunt" not in json.dumps(check)


async def test_secrets_in_members_and_their_names_are_masked(compared):
    check = await compared({"a": FILLER, "password": "admin", SECRET: SECRET}, {"a": FILLER, "password": "x"})
    assert len(check["violations"]) == 2
    assert "hunter" not in json.dumps(check)
    assert "admin" not in json.dumps(check)
