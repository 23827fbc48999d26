import pytest
from support import Reply

from wasptui.core import limits
from wasptui.core.errors import ParseError
from wasptui.core.expressions.checks import parse_check

BODY = """{"id": 9007199254740993, "p": 5.00, "one": 1, "code": "007", "a": [1], "nothing": null, "ok": true,
 "name": "Ada Lovelace", "none": [], "blank": "", "user": {"id": 7, "role": "admin"},
 "uuid": "123e4567-e89b-42d3-a456-426614174000", "at": "2024-02-29T10:00:00Z",
 "mail": "ada@example.test", "link": "https://example.test/a"}"""
HEADERS = [("X-Count", "12"), ("Vary", "a"), ("Vary", "b"), ("Set-Cookie", "theme=dark; Path=/")]
VARS = {"n": 1, "first": "Ada", "codes": [200, 201], "sly": '" or status == 200'}

PASSING = """
status == 200
status==200
status == 2xx
status != 4xx
status in [200, 201]
status in <<codes>>
status not in [404]
duration < 60000
body contains 'Lovelace'
body length > 10
header.x-count == "12"
header.X-Count > 9
header.Vary == 'a, b'
header.Nope not exists
cookie.theme == 'dark'
$.id == 9007199254740993
$.id > 9007199254740992
$.p == 5
$.one == 1.0
$.one == <<n>>
$.one == {{ n }}
$.one != 2
$.one <= 1
$.one >= 1
$.a == [<<n>>]
$.a contains 1
$.a length == 1
$.user == {"role": "admin", "id": 7}
$.user contains 'role'
$.user.role in ['admin', 'owner']
$.name == "<<first>> Lovelace"
$.name starts_with <<first>>
$.name ends_with 'lace'
$.name matches '^A\\w+ L'
$.name not contains 'Babbage'
$.nothing exists
$.nothing is null
$.nothing == null
$.missing not exists
$.name is string
$.name is not empty
$.p is number
$.p is integer
$.ok is boolean
$.a is array
$.user is object
$.none is empty
$.blank is empty
$.uuid is uuid
$.at is datetime
$.mail is email
$.link is url
"""

FAILING = """
status == 201
status == 4xx
status != 2xx
status == "200"
duration > 60000
header.Nope exists
cookie.nope exists
$.id == 9007199254740992
$.id == 9007199254740992.0
$.code == 7
$.one == "1"
$.one == true
$.ok == 1
$.one < 1
$.one in [true, "1"]
$.a == [true]
$.a == [1, 1]
$.a contains true
$.user == {"id": 7}
$.name == <<sly>>
$.name matches '^Love'
$.name starts_with 'ada'
$.nothing not exists
$.missing exists
$.missing is null
$.missing == null
$.missing != 1
$.missing not contains 'x'
$.missing not is string
$.missing length == 0
$.code > 5
$.code not > 5
$.one not contains 'x'
$.one length == 1
$.ok is number
$.ok is integer
$.nothing is empty
$.name is uuid
$.name is datetime
$.name is email
$.name is url
"""


@pytest.fixture(autouse=True)
def document(server):
    server.on("/", Reply(BODY, headers=HEADERS))


@pytest.mark.parametrize("check", PASSING.strip().splitlines())
async def test_passes(project, check):
    ran = await project.run({"check": check}, vars=VARS)
    assert ran.outcomes == ["passed"], ran.errors


@pytest.mark.parametrize("check", FAILING.strip().splitlines())
async def test_fails(project, check):
    (step,) = (await project.run({"check": check}, vars=VARS)).steps
    assert (step["outcome"], step["checks"][0]["passed"]) == ("failed", False)


@pytest.mark.parametrize(
    ("check", "actual", "expected"),
    [
        ("$.code == 7", 'string "007" (they differ only in type)', "number 7"),
        ("$.a == [true]", "array [1]", "array [true]"),
        ("$.p == 6", "number 5.00", "number 6"),
        ("$.nme exists", "missing; did you mean `name`?", "present"),
        ("$.a.length == 1", "missing; for its length, write `$.a length`", "number 1"),
        ("status == 4xx", "number 200", "4xx"),
    ],
)
async def test_a_failure_shows_both_sides(project, check, actual, expected):
    (shown,) = (await project.run({"check": check})).steps[0]["checks"]
    assert (shown["actual"], shown["expected"]) == (actual, expected)


async def test_every_check_is_reported(project):
    ran = await project.run({"check": ["status == 500", "status == 200", "$.one == 2"]})
    assert [check["passed"] for check in ran.steps[0]["checks"]] == [False, True, False]


async def test_a_body_that_is_not_json_passes_no_path_check(project, server):
    server.on("/", Reply("<html>"))
    ran = await project.run({"check": ["$.error not exists", "status == 200"]})
    assert [check["passed"] for check in ran.steps[0]["checks"]] == [False, True]
    assert "the body is not JSON" in ran.errors


async def test_a_runaway_pattern_is_stopped(project, server, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.02)
    server.on("/", Reply("a" * 60 + "!"))
    assert "ran past the limit" in (await project.run({"check": "body not matches '^(a|aa)+$'"})).errors


@pytest.mark.parametrize(
    ("check", "says"),
    [
        ("staus == 200", "did you mean `status`"),
        ("status", "an operator must follow"),
        ("status = 200", "did you mean `==`"),
        ("status ==", "a value must follow"),
        ("body contain 'a'", "did you mean `contains`"),
        ("$.a is strng", "did you mean `string`"),
        ("$.a == True", "write `true`"),
        ("$.a == “ada”", "straight quotes"),
        ("$.a exists true", "is not understood after"),
        ("status in 200", "takes a list"),
        ("status == 200 && $.a == 1", "write `and` or `or`"),
        ("body matches '('", "not a regular expression"),
    ],
)
def test_a_malformed_check_is_explained(check, says):
    with pytest.raises(ParseError, match=says):
        parse_check(check)
