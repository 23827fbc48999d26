import pytest
from support.editing import COMMENTED, ENCODINGS, INLINE, changed_lines, parsed

from wasptui.core.editing import changes
from wasptui.core.editing.forms import HEAD_FORM, STEP_FORM
from wasptui.core.errors import ParseError


def retyped(text, index, label, old, new):
    """The file after `old` is replaced in one field of a step or, for no index, of the head."""
    collection = parsed(text)
    form = HEAD_FORM if index is None else STEP_FORM
    original = collection.written if index is None else collection.steps[index].written
    texts = form.show(original)
    assert old in texts[label]
    table, errors = form.read(original, texts | {label: texts[label].replace(old, new, 1)})
    assert not errors
    if index is None:
        return changes.change_head(collection, table).source.text
    return changes.change_step(collection, index, table).source.text


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    ("index", "label", "old", "new"),
    [
        (None, "Name", "Café", "Thé"),
        (0, "Name", 'Log in"', 'Sign in"'),
        (0, "Request", "/login", "/session"),
        (1, "Request", "/orders", "/carts"),
        (1, "Checks", "status == 200", "status == 2xx"),
        (1, "Headers", "*/*", "text/plain"),
        (2, "Options", "timeout = 5", "timeout = 7"),
        (0, "Body", "<<user>>", "grace"),
    ],
)
def test_one_field_changes_only_its_own_characters(encode, index, label, old, new):
    after = retyped(encode(COMMENTED), index, label, old.strip('"'), new.strip('"'))
    assert after == encode(COMMENTED.replace(old, new, 1))


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    ("index", "label", "old", "new", "diff"),
    [
        (1, "Name", "", "Order", ['+name = "Order"']),
        (2, "Options", "timeout = 5", "", ["-timeout = 5"]),
        (1, "Checks", "9000", "9000\nbody exists", ['+  "body exists",']),
        (1, "Headers", "X-Tag: b", "X-Tag: b\nX-New: 1", ['+X-New = "1"']),
        (0, "Extract", "id = id", "id = data.id", ['-extract.id = "id"', '+extract.id = "data.id"']),
        (0, "Extract", "id = id", "id = id\nrole = role", ['+extract.role = "role"']),
        (2, "Mock note", "down", "up", ['-note = "down"  # since May', '+note = "up"  # since May']),
        (None, "Base URL", "", "http://shop.test", ['+base_url = "http://shop.test"']),
        (None, "Vars", "ada", "ada\nlimit = 3", ["+limit = 3"]),
    ],
)
def test_one_field_is_a_one_line_diff(encode, index, label, old, new, diff):
    before = encode(COMMENTED)
    after = retyped(before, index, label, old, new)
    assert changed_lines(before, after) == diff
    assert after == encode(after.removeprefix("\ufeff").replace("\r\n", "\n"))


def test_an_inline_step_stays_inline():
    assert retyped(INLINE, 0, "Headers", "A: 1", "A: 2") == INLINE.replace('"1"', '"2"')
    assert len(changed_lines(INLINE, retyped(INLINE, 1, "Mock", "", "503"))) == 2


def test_a_body_of_several_lines_takes_the_files_line_endings():
    after = retyped(ENCODINGS["crlf"](COMMENTED), 1, "Body", "", "one\ntwo")
    assert "\n" not in after.replace("\r\n", "")
    assert parsed(after).steps[1].written["body"] == "one\ntwo"


def test_a_line_in_a_string_that_looks_like_a_header_is_left_alone():
    text = "[[step]]\nurl = '/a'\nbody = '''\n[[step]]\n'''\n\n[[step]]\nurl = \"/b\"\n"
    assert retyped(text, 1, "Request", "/b", "/c") == text.replace("/b", "/c")


def test_a_step_that_would_not_load_is_refused():
    with pytest.raises(ParseError, match="did you mean `url`"):
        changes.change_step(parsed(COMMENTED), 0, {"url": "/", "urll": "/"})
