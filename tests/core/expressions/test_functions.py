import re
import subprocess
import sys

import pytest
from support import Reply

from wasptui.core.errors import ParseError, StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.functions import FUNCTIONS
from wasptui.core.model.variables import Binding, Variables
from wasptui.core.secrets.masker import Masker

VARS = {
    "user": {"name": "Ada", "address": {"city": "Leeds"}},
    "user.name": "whole",
    "ids": [3, 1, 2, 3],
    "a-b": 5,
    "at": "2030-01-31T23:30:00Z",
    "xml": '<r xmlns="urn:x"><k n="1">a</k><k n="2">b &amp; c</k></r>',
    "page": '<!doctype html><form><input name="csrf" value="v1"><p>one<p>two</form>',
}
VALUES = [
    ("user.address.city", "Leeds"),
    ("user.name", "whole"),
    ("ids[0] + 1", 4),
    ("a-b - 1", 4),
    ("0.1 + 0.2", 0.3),
    ("[-1.5, 2.7] | floor", [-2, 2]),
    ("[1.5, 0.005] | fixed(2)", ["1.50", "0.01"]),
    (
        "[ids | slice(1, -1) | reverse, 'abc' | slice(-2), 'a-a' | replace('a', 'b', 1)]",
        [[2, 1], "bc", "b-a"],
    ),
    ("[ids | index_of(2), ids | index_of('2'), 'abc' | index_of('c')]", [2, -1, 2]),
    ("[0 | required, null | required | default(1), [] | truthy, 0 | truthy | default(1)]", [0, 1, [], 1]),
    ("[1 | only_if(2, '<', 3), 1 | only_if(2, '==', '2') | default(0), null | type]", [1, 0, "null"]),
    ("['2030-01-31T23:30:00+01:00' | iso, now() | length]", ["2030-01-31T22:30:00.000Z", 24]),
    ("(1 + 2) * 3 % 5 / 8", 0.5),
    ("' a b ' | trim | upper | replace(' ', '-') | lower", "a-b"),
    ("'a,b' | split(',') | join('+')", "a+b"),
    (r"'/u/17' | regex('/(\d+)$') | number", 17),
    (r"'1 22' | regex_all('\d+')", ["1", "22"]),
    ("-2.345 | abs | round(2) | text", "2.35"),
    ("""'{"a": [1]}' | from_json | get('a.0')""", 1),
    ("user.address | to_json", '{"city":"Leeds"}'),
    ("user.age | default(7)", 7),
    ("[length(ids), first(ids), last(ids), sum(ids), min(ids), max(ids)]", [4, 3, 3, 9, 1, 3]),
    ("ids | unique | sort", [1, 2, 3]),
    ("user | keys", ["name", "address"]),
    ("at + 1h | date('%Y-%m-%d')", "2030-02-01"),
    ("'Thu, 01 Jan 1970 00:01:00 GMT' | parse_date | unix", 60),
    ("'1970-01-01T00:00:01Z' | unix_ms", 1000),
    ("[1500, 'Thu, 01 Jan 1970 00:01:00 GMT', '1970-01-02'] | js_date | unix_ms", [1500, 60000, 86400000]),
    (
        "['é?>' | base64, 'é?>' | base64url, 'w6k' | from_base64, 'é' | hex]",
        ["w6k/Pg==", "w6k_Pg", "é", "c3a9"],
    ),
    ("[1, null, ['a', true], user] | js_text", "1,,a,true,[object Object]"),
    ("[9, 10, '1'] | js_sort", ["1", 10, 9]),
    ("""{"type": "string", "format": "email", "title": "A"} | as_schema('tv4')""", {"type": "string"}),
    ("'a b/' | url_encode | url_decode", "a b/"),
    ("'abc' | md5", "900150983cd24fb0d6963f7d28e17f72"),
    ("'abc' | sha1 | base64", "qZk+NkcGgWq6PiVxeFDCbJzQ2J0="),
    ("'abc' | sha256 | regex('^.{8}')", "ba7816bf"),
    ("'abc' | sha384 | regex('^.{8}')", "cb00753f"),
    ("'abc' | sha512 | regex('^.{8}')", "ddaf35a1"),
    (
        "'what do ya want for nothing?' | hmac('sha256', 'Jefe')",  # RFC 4231's second case
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
    ),
    ("{'sub': 1} | sign_jwt('a key of some length') | jwt", {"sub": 1}),
    ("[xml | xpath('//k[2]'), xml | xpath_all('//k/@n')]", ["b & c", ["1", "2"]]),
    ("[page | css('input[name=csrf]', 'value'), page | css_all('p')]", ["v1", ["one", "two"]]),
    ("[random(4, 4), pick([9]), fake('email') | split('@') | length]", [4, 9, 2]),
    ("$null", None),
]


def value_of(text):
    variables = Variables(
        [{name: Binding(value, "") for name, value in VARS.items()}], {}, Masker(), frozenset()
    )
    return template.render_value(text, variables)


@pytest.mark.parametrize(("expression", "value"), VALUES)
def test_value(expression, value):
    assert value_of(f"<<{expression}>>") == value


def test_every_function_is_tried_above():
    tried = set(re.findall(r"\w+", " ".join(expression for expression, _ in VALUES)))
    assert [name for name in FUNCTIONS if name[0].isalpha() and name not in tried] == []


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("at | regex('x') | upper", "`regex('x')` found nothing"),
        ("user.adress", "did you mean `address`"),
        ("ids[9]", "missing"),
        ("1 / 0", "zero"),
        ("ids | uper", "did you mean `upper`"),
        ("nobody | default(1)", "unknown variable `nobody`"),
        ("at | jwt", "takes a JWT"),
    ],
)
def test_a_failure_names_the_stage(expression, said):
    with pytest.raises(StepError, match=re.escape(said)):
        value_of(f"<<{expression}>>")


@pytest.mark.parametrize("text", ["cat <<EOF | sort", "{{name | upper}}", "1 << 2 >> c", "<<1>>"])
def test_text_that_is_no_expression_is_left_alone(text):
    assert value_of(text) == text


@pytest.mark.parametrize(
    "text", ["<<$now +>>", "<<at | date>>", "<<at | upper(>>", "<<f(" + "(" * 200 + ")>>"]
)
def test_a_broken_expression_is_refused(text):
    with pytest.raises(ParseError):
        template.parse(text)


async def test_xml_reads_no_file(project, server):
    secret = project.write("private.txt", "what the file holds")
    server.on("/", Reply(f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r>a&e;b</r>'))
    ran = await project.run({"extract": {"r": "@body | xpath('/r')"}}, base_url=server.url)
    assert ran.steps[0]["extracted"] == {"r": "ab"}


async def test_variables_that_double_each_other_meet_the_limit(project, server):
    doubling = {f"v{n}": [f"<<v{n - 1}>>", f"<<v{n - 1}>>"] for n in range(1, 40)}
    ran = await project.run({"json": "<<v39>>"}, vars={"v0": "x" * 100_000, **doubling}, base_url=server.url)
    assert "larger than the limit" in ran.errors
    assert server.requests == []


def test_a_run_with_no_function_loads_no_library_for_one(project, server):
    path = project.collection({"name": "a (b)", "check": "status == 200"}, base_url=server.url)
    script = f"import sys, wasptui; assert wasptui.run({str(path)!r}).passed; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"lxml", "faker", "joserfc", "cssselect"} & set(loaded.split()) == set()
