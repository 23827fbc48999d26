import pytest
from support.editing import COMMENTED, ENCODINGS, INLINE, parsed

from wasptui.core.editing import changes

HEAD = '# The shop.\nname = "Shop"\n'
A = '# About a.\n[[step]]\nurl = "/a"  # first\n'
B = '# About b.\n[[step]]\nurl = "/b"\n\n# Its mock.\n[step.mock]\nstatus = 200\n'
C = '# About c,\n# at length.\n[[step]]\nurl = "/c"\n'
D = '[[step]]\nurl = "/d"\n'
NEW = '[[step]]\nurl = "/new"\n'


def insert(collection, index):
    return changes.insert_step(collection, index, {"url": "/new"})


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    ("edit", "index", "expected"),
    [
        (insert, 0, (NEW, A, B, C, D)),
        (insert, 2, (A, B, NEW, C, D)),
        (insert, 4, (A, B, C, D, NEW)),
        (changes.duplicate_step, 0, (A, A, B, C, D)),
        (changes.duplicate_step, 1, (A, B, B, C, D)),
        (changes.duplicate_step, 3, (A, B, C, D, D)),
        (changes.swap_steps, 0, (B, A, C, D)),
        (changes.swap_steps, 1, (A, C, B, D)),
        (changes.swap_steps, 2, (A, B, D, C)),
        (changes.delete_step, 0, (B, C, D)),
        (changes.delete_step, 1, (A, C, D)),
        (changes.delete_step, 2, (A, B, D)),
        (changes.delete_step, 3, (A, B, C)),
    ],
)
def test_a_step_takes_its_comments_with_it(encode, edit, index, expected):
    before = parsed(encode("\n".join((HEAD, A, B, C, D))))
    assert edit(before, index).source.text == encode("\n".join((HEAD, *expected)))


def test_a_move_and_its_reverse_restore_the_file():
    moved = changes.swap_steps(parsed(COMMENTED), 1)
    assert [step.url for step in moved.steps] == ["/login", "/rates", "/orders"]
    assert changes.swap_steps(moved, 1).source.text == COMMENTED


def test_inline_steps_move_with_their_comments():
    lines = changes.swap_steps(parsed(INLINE), 0).source.text.splitlines()
    assert lines == [INLINE.splitlines()[at] for at in (0, 3, 1, 2, 4)]


def test_the_last_step_can_go_and_a_first_one_come():
    empty = changes.delete_step(parsed("\n".join((HEAD, A))), 0)
    assert empty.source.text.strip() == HEAD.strip()
    assert insert(empty, 0).source.text == "\n".join((HEAD, NEW))


def test_a_file_with_no_last_newline_can_grow():
    assert insert(parsed(D.rstrip()), 1).source.text == "\n".join((D, NEW))


@pytest.mark.parametrize("edit", [changes.delete_step, changes.duplicate_step, insert])
def test_a_table_of_the_head_below_the_steps_is_kept(edit):
    after = edit(parsed("\n".join((A, D, "[vars]\nuser = 1  # late\n"))), 1)
    assert after.written == {"vars": {"user": 1}}
    assert after.source.text.count("# late") == 1


def test_a_new_step_reads_like_the_examples():
    table = {
        "method": "POST",
        "url": "/a",
        "json": {"a": [1]},
        "check": ['$.a == "b"'],
        "mock": {"status": 201},
    }
    assert changes.insert_step(parsed(""), 0, table).source.text == (
        '[[step]]\nmethod = "POST"\nurl = "/a"\njson = { a = [1] }\ncheck = [\'$.a == "b"\']\n'
        "\n[step.mock]\nstatus = 201\n"
    )


WITH_TAIL = '[[step]]\nurl = "/tail"\n# check = "status == 200"\n'
LOOSE = '# [[step]]\n# url = "/switched-off"\n'


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    ("edit", "index", "expected"),
    [
        (changes.delete_step, 0, (LOOSE, A)),
        (changes.delete_step, 1, (WITH_TAIL, LOOSE)),
        (changes.duplicate_step, 0, (WITH_TAIL, WITH_TAIL, LOOSE, A)),
        (changes.duplicate_step, 1, (WITH_TAIL, LOOSE, A, A)),
        (changes.swap_steps, 0, (A, LOOSE, WITH_TAIL)),
        (insert, 1, (WITH_TAIL, NEW, LOOSE, A)),
    ],
)
def test_a_step_takes_only_the_comments_that_touch_it(encode, edit, index, expected):
    before = parsed(encode("\n".join((WITH_TAIL, LOOSE, A))))
    assert edit(before, index).source.text == encode("\n".join(expected))
