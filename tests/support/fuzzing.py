"""Sound inputs, mutated, for each parser. For a long run: `cd tests; python -m support.fuzzing SECONDS [NAME...]`."""

import random
import signal
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from support.editing import COMMENTED, INLINE
from wasptui.core.checking.checks import evaluate
from wasptui.core.collection.loading import parse_collection
from wasptui.core.errors import LoadError, ParseError, StepError
from wasptui.core.expressions import checks, paths, template
from wasptui.core.expressions.functions import FUNCTIONS
from wasptui.core.importers.pipeline import import_text
from wasptui.core.model.messages import Response
from wasptui.core.model.source import Source
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.masker import Masker

PIECES = [
    *"\"'\\[]{}()<>$@?*.,:;=!&|^`%#+-/ \t\n\r\0\x1b09aeé名²٣\xa0\ufeff\u2028“",
    *("<<", ">>", "{{", "}}", "<<v>>", "<<n | raw>>", "<<'", "'>>", "..", "[?", "@.", "&&", "||", "==", "$'", "$("),
    *("\\u", "\\ud800", "\\u0000", "\\x", "\\U00110000", '"""', "'''", "1e999", "1e9999999999", "-0", "99999"),
    *("null", "true", "nan", " not ", " length ", " in ", " matches ", "(?", "{9999}", "[[step]]\n", "\\\n"),
    *(" | ", " + ", " * ", " / ", " and ", " or ", " if ", "each ", "any ", "1d", " is unique", "[*]", "<<list>>"),
    *(f" | {name}{'(' if each.required > 1 else ''}" for name, each in FUNCTIONS.items() if name[0].isalpha()),
]  # fmt: skip
VARIABLES = {"n": 1, "list": [1, None], "object": {"a": 1.5}, "nothing": None}
RESPONSE = Response(
    status=200,
    headers=(("X-N", "5"), ("Set-Cookie", "s=1")),
    content=b'{"a":[{"id":1,"n":"x"},{"id":5.00,"n":null},[1e999],"s",true],"s":"aab","o":{"a":{"b":[]}},"k":1,"k":2}',
)
PATHS = [
    "$.a[0].id",
    "a.0.id",
    "$..id",
    "$.a[1:3:2]",
    "$['o',\"s\"].*",
    "$.o.<<v>>[<<n>>]",
    "$.a[?(@.id > 1 && @.n != 'x') || !@.z].id",
    "$.a[?@.id <= <<n>>]",
    "$..[?@[0] == $.k]",
    "$.a[?@.n >= <<list>>][?@.*]",
]
CHECKS = [
    "status == 2xx",
    "status in [200, <<n>>, 'a']",
    "header.X-N >= 4.5",
    "cookie.s not exists",
    "duration < <<n>>",
    "body length > 1e3",
    "$.a[2][0] is not integer",
    '$.o == {"a": {"<<v>>": <<list>>}}',
    r"$.s matches '^(a{1,3}|\d+)(?i:b)\p{L}*[^x-z](?P<g>.)\1$'",
    '$.s starts_with "a\\n<<v>>"',
    '$.o conforms "a.json"',
    "each $.a[*].id * 2 >= $.k / 3 or any $.a[*] is string if status in [2xx, 304]",
    "$.a[*].id | sum | round(2) == <<n + 0.5>> and $.a[*].id is ascending",
    "$.s | replace('a', '<a>') | xpath('//a') | default(<<object.a>>) exists",
    "'2030-01-01' | parse_date + 1d | date('%Y') | number > $.k",
    '$.o includes {"a": <<list[0]>>} and $.o conforms {"type": "object"}',
    "body | hmac('sha1', v) | base64 | split('=') | first != {'a': 1} | sign_jwt(v) | jwt | get('a')",
    "$.a[?length(@.n) == 1 && !(match(@.n, 'x+') || count(@.*) > 1)] | keys length > 0",
    *(f"{path} contains 1" for path in PATHS),
]
TEMPLATES = [
    "http://<<v>>:{{ n }}/<<v | raw>>?a=<<$uuid>>",
    '{"a":"<<v>>\\"","b":<<object>>}',
    "<<'{{v}}'>> <<EOF",
    "/<<(n + 2) * 3 % 2>>/<<[v, 'a'] | join('-') | url_encode | raw>>?<<random(1, n)>>=<<v | css('a', 'b')>>",
]
CURL = [
    "curl -X PUT 'a.test/x?a=1' -H 'Content-Type: application/json' \\\n  --data-raw $'{\"a\":\"it\\'s\\u0021\"}'",
    'T=1; curl -sSLu a:b "http://a.test:80/$T/${U:-x}" -b \'a=1; b=2\' -F \'f=@a.png;type=image/png\' -m 5 | jq .',
    "curl -G a.test --data-urlencode 'q=a b' -d a=1 --retry 2 --url-query b=2 --next -I http://[::1]/{a,b}[1-3]",
    "curl a.test --json @- <<EOF\n{\"a\": [1.50, $(date)]}\nEOF\n",
    'curl ^"https://a.test/?a=1^&b=^%^20^" ^\r\n  -H ^"a: %B%^" --data-raw ^"^{^\\^"n^\\^":1^}^"',
    "curl.exe 'http://a.test' `\n  -H \"Authorization: Bearer $env:T\" --aws-sigv4 aws:amz:r:s -u k:s -T a.txt",
]  # fmt: skip
EVERY_KEY = """\
base_url = "<<u>>/v1"
tags = ["a"]
needs = "b.toml"
data = "rows.csv"
auth = { type = "oauth2", token_url = "/t", client_id = "a", client_secret = "b" }
[[step]]
url = "/"
"multipart" = { f = { file = "a.png" }, g = [1, 2020-01-01 10:00:00] }
poll = { every = 0.5, timeout = 60 }
assert = '''it is fine'''
pin = { for = "it is fine", check = ["$.a[?@.b == 1] exists"] }
extract = { a = "@header.Location", 'b' = "a.0" }
secret = ["a"]
set = { c = "<<a | upper>>" }
when = "<<a>> > 1"
for_each = { i = [1] }
pages = { next = "$.n", max = 2 }
[[ step ]]
url = "/g"
graphql = { query = \"\"\"{ a }\"\"\", variables = { a = [[1], { b = 2 }] } }
stream.events = 3
auth = { type = "basic", username = "a", password = "b" }
"""


def lookup(name):
    return VARIABLES.get(name, 'a"b(')


def try_check(text):
    with suppress(ParseError):
        result = evaluate(checks.parse_check(text), RESPONSE, lookup)
        assert result.describe_actual(Masker()) + result.describe_expected(Masker())


def try_path(text):
    with suppress(ParseError, StepError):
        assert isinstance(paths.find(paths.parse(text), RESPONSE.json, lookup), list)


def try_template(text):
    assert template.render(template.quote(text), lookup) == text
    with suppress(ParseError, StepError):
        template.render_json_text(text, lookup)
        urls.build(text, "http://a.test", (), lookup)


def try_curl(text):
    try:
        import_text(text, Path("a.sh"), Path("collections"))
    except LoadError as error:
        assert all(problem.path and problem.message for problem in error.problems)


def try_collection(text):
    try:
        parse_collection(Source(Path("a.toml"), text))
    except LoadError as error:
        assert all(problem.path and 1 <= problem.line <= text.count("\n") + 1 for problem in error.problems)


PARSERS = {
    "check": (try_check, CHECKS),
    "path": (try_path, PATHS),
    "template": (try_template, TEMPLATES),
    "curl": (try_curl, CURL),
    "collection": (try_collection, [COMMENTED, INLINE, EVERY_KEY]),
}


def mutated(name, seed, longest_repeat=40):
    chance, samples = random.Random(seed), PARSERS[name][1]
    text = chance.choice(samples)
    for _ in range(chance.choice([1, 1, 2, 3, 6])):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 0, 1, 2, 5, 12])
        other = chance.choice(samples)
        piece = chance.choice(
            [
                *chance.choices(PIECES, k=3),
                "",
                text[start:end] * 2,
                other[chance.randrange(len(other)) :][:20],
            ]
        )
        text = text[:start] + piece * (longest_repeat if chance.random() < 0.02 else 1) + text[end:]
    return text


def fuzz(name, seconds):
    """Prints each kind of fault once. An input that outlasts the limit on a pattern is a hang."""

    def hang(*_):
        raise KeyboardInterrupt("hang")  # which no parser catches

    signal.signal(signal.SIGVTALRM, hang)
    end, faults = time.monotonic() + seconds, set()
    seed = first = random.randrange(10**9)
    while time.monotonic() < end:
        seed += 1
        text = mutated(name, seed, (40, 400, 5000)[seed % 3])
        signal.setitimer(signal.ITIMER_VIRTUAL, 2.5)
        try:
            PARSERS[name][0](text)
        except (Exception, KeyboardInterrupt) as error:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            if isinstance(error, KeyboardInterrupt) and not error.args:
                raise
            frames = traceback.extract_tb(error.__traceback__)
            last = [frames[1], *(frame for frame in frames if "wasptui" in frame.filename)][-1]
            if (fault := f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}") not in faults:
                faults.add(fault)
                print(f"{name} {seed}: {fault}: {str(error)[:100]}\n  {text[:200]!r}", flush=True)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{name}: {seed - first:,} inputs, {len(faults)} kinds of fault", flush=True)
    return len(faults)


if __name__ == "__main__":
    sys.exit(any([fuzz(name, float(sys.argv[1])) for name in sys.argv[2:] or PARSERS]))  # noqa: C419
