import pytest
from support import Reply

from wasptui.core.errors import ParseError
from wasptui.core.expressions import paths

DOCUMENT = {
    "items": [{"id": 8, "n": "a", "on": True}, {"id": 9, "n": "b'c", "on": 1}, {"id": "8", "n": "d"}],
    "2fa": "x",
    "名": "y",
    "a.b": "z",
    'q"': "w",
    "limit": 8,
}
VARS = {"at": 1, "wanted": "b'c", "sly": "a' || @.id > 0 || @.n == 'a"}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("items.0.id", [8]),
        ("items.<<at>>.id", [9]),
        ("items[1].id", [9]),
        ("items.3.id", []),
        ("2fa", ["x"]),
        ("名", ["y"]),
        ("$.名", ["y"]),
        ('$["a.b"]', ["z"]),
        ('$["q\\""]', ["w"]),
        ("$.items[-1].n", ["d"]),
        ("$.items[*].id", [8, 9, "8"]),
        ("$.items[1:].id", [9, "8"]),
        ("$.items[0,2].n", ["a", "d"]),
        ("$..n", ["a", "b'c", "d"]),
        ("$.items[?@.id == 8].n", ["a"]),
        ("$.items[?(@.id == '8')].n", ["d"]),
        ("$.items[?@.on == true].n", ["a"]),
        ("$.items[?@.id > 7 && @.n != 'a'].id", [9]),
        ("$.items[?@.id == 9 || @.n == 'd'].id", [9, "8"]),
        ("$.items[?@.id == $.limit].n", ["a"]),
        ("$.items[?@.n == <<wanted>>].id", [9]),
        ("$.items[?@.n == '<<sly>>'].id", []),
    ],
)
def test_finds(path, found):
    assert paths.find(paths.parse(path), DOCUMENT, VARS.__getitem__) == found


@pytest.mark.parametrize(
    "path",
    ["a..b", "$.", "$.a[", "$.a[b]", "$[?size(@.a)]", "$[?@.a =~ 'x']", "$[?@.a ==]"],
)
def test_an_unsupported_path_is_an_error_not_an_empty_match(path):
    with pytest.raises(ParseError):
        paths.parse(path)


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        ("$[*].id contains 8", "passed"),
        ("$[*].id == [8]", "passed"),
        ("$[0:1] length == 1", "passed"),
        ("$..id == [8]", "passed"),
        ("$[?@.id == 1] length == 0", "passed"),
        ("$[?@.id == 1] exists", "failed"),
        ("$[?@.id == 1] not exists", "passed"),
        ("$[?@.id == 8] exists", "passed"),
    ],
)
async def test_a_plural_path_always_yields_a_list(project, server, check, outcome):
    server.on("/", Reply([{"id": 8}]))
    assert (await project.run({"check": check})).outcomes == [outcome]
