"""A secret, however a server echoes it, appears in no output."""

import base64
import html
import json
import random
import sqlite3
import string
import zlib
from contextlib import closing
from urllib.parse import quote, quote_plus, unquote_plus

import pytest
from support import Reply, cli
from support.claude import verdict

from wasptui.agent.gate import Gate
from wasptui.agent.keys import create_key
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.secrets.masker import MASK, Masker

MARKS = [*string.punctuation, " ", *"éÃ", "名", "😀", "\n", "\t", "\x1b", "\x7f", "\xa0", "%41", "&amp;"]
ECHOES = {
    "raw": str,
    "percent": lambda text: quote(text, safe=""),
    "percent, twice": lambda text: quote(quote(text)),
    "form": quote_plus,
    "form, twice": lambda text: quote_plus(quote_plus(text)),
    "json": json.dumps,
    "json, twice": lambda text: json.dumps(json.dumps(text)),
    "json with escaped slashes": lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/"),
    "json in a url": lambda text: quote(json.dumps(text, ensure_ascii=False)),
    "json in html": lambda text: html.escape(json.dumps(text)),
    "html": html.escape,
    "html, twice": lambda text: html.escape(html.escape(text)),
    "numeric entities": lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    "python text": repr,
    "python bytes": lambda text: repr(text.encode()),
    "latin-1": lambda text: text.encode().decode("latin-1"),
}
WRAPPED = {
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "basic": lambda text: base64.b64encode(f"ada:{text}".encode()).decode(),
    "base64 in a url": lambda text: quote(base64.b64encode(f"x{text}".encode()), safe=""),
    "url-safe base64": lambda text: base64.urlsafe_b64encode(f"xy{text}".encode()).decode(),
}


def secret_of(chance):
    """With a word that no escaping changes, so that finding a leak needs no decoder."""
    word = "".join(chance.choices("QXZJKWqxzjkw", k=chance.choice([7, 12])))
    parts = [word, *chance.choices(MARKS, k=chance.randrange(1, 5))]
    chance.shuffle(parts)
    return f"a{''.join(parts)}z", word


@pytest.mark.parametrize("echo", ECHOES)
def test_each_echo_is_masked(echo):
    chance = random.Random(echo)
    for _ in range(30):
        (secret, word), masker = secret_of(chance), Masker()
        masker.add(secret)
        assert word not in masker.mask(f"got {ECHOES[echo](secret)}."), secret


def stored(project):
    with closing(sqlite3.connect(next((project.root / ".wasptui").glob("history*")))) as database:
        reports = [zlib.decompress(row[0]).decode() for row in database.execute("SELECT report FROM reports")]
        return "\n".join([*reports, *database.iterdump()])


@pytest.mark.parametrize("seed", range(6))
def test_no_output_holds_it(project, server, claude, monkeypatch, seed):
    secret, word = secret_of(random.Random(seed))
    monkeypatch.setenv("WORD", secret)
    project.configure(secrets={"word": "WORD"}, retries=0)
    project.write("collections/number.json", '{"items": {"type": "number"}}')

    def echoes(seen):
        received = unquote_plus(seen.target.partition("=")[2])
        return [echo(received) for echo in (ECHOES | WRAPPED).values()]

    server.on("/list", lambda seen: Reply(echoes(seen), headers={"X-Echo": seen.target}))
    server.on("/keys", lambda seen: Reply(dict.fromkeys(echoes(seen), 1)), Reply({}))
    server.on("/text", lambda seen: Reply("\n".join(echoes(seen)), 500))
    server.on("/away", lambda seen: Reply("", 302, {"Location": f"nowhere:{seen.target}"}))
    claude.answers(verdict("fail", f"It says {secret}"))
    each_item = [f"$[{at}] == 1" for at in range(len(ECHOES | WRAPPED))]
    steps = [
        {"url": "/list", "check": [*each_item, "header.X-Echo == 1"], "extract": {"said": "$"}},
        {"url": "/list", "check": ['$ conforms "number.json"', "body matches '(<<word>>'", "$ == <<said>>"]},
        {"url": "/list", "assert": "it is not <<word>>", "json": ["<<said>>", "<<word>>"]},
        {"url": "/keys", "check": [f"$.{word[:5]} exists", "$ == 1"]},
        {"url": "/text", "form": {"a": "<<said>>"}},
        {"url": "/away", "follow_redirects": True},
    ]
    project.collection(*({**step, "query": {"q": "<<word>>"}} for step in steps))
    reports = {kind: project.root / f"report.{kind}" for kind in ("json", "junit", "html")}
    runs = [cli("run", *(f"--report-{kind}={path}" for kind, path in reports.items())) for _ in range(2)]
    outputs = {kind: path.read_text() for kind, path in reports.items()} | {
        "console": "".join(run.out + run.err for run in runs),
        "history": cli("history", "last").out + cli("history", "last", "--json").out,
        "database": stored(project).replace("\\u2022", "•"),
        "prompts": "".join(claude.prompts),
    }
    assert word in server.last.target
    telltales = [word, *(wrap(secret)[8:-4] for wrap in WRAPPED.values())]
    for name, text in outputs.items():
        leaks = [text[max(0, text.find(each) - 60) :][:120] for each in telltales if each in text]
        assert (name, leaks, MASK in text) == (name, [], True)


@pytest.mark.parametrize("repeated", ["+ ", "\\", '\\"', "%25", "&amp;", "é"])
def test_a_near_miss_does_not_hang(repeated):
    masker = Masker()
    masker.add(f"anchored{repeated * 60}!")
    for echo in ECHOES.values():
        assert MASK not in masker.mask(echo(f"anchored{repeated * 60}?"))


def test_a_long_secret_full_of_marks_is_masked_whole():
    secret, masker = f"anchored{''.join(random.Random(0).choices(MARKS, k=20_000))}z", Masker()
    masker.add(secret)
    for echo in (str, quote_plus, html.escape, lambda text: json.dumps(text)[1:-1]):
        assert masker.mask(f"got {echo(secret)} back") == f"got {MASK} back"


async def test_no_agent_result_or_audit_entry_holds_it(project, server, monkeypatch):
    secret, word = secret_of(random.Random(0))
    echoes = [echo(secret) for echo in ECHOES.values()]
    project.configure(secrets={"word": "WORD"})
    project.collection({"query": {"q": "<<word>>"}, "check": "$ == 1", "extract": {"said": "$"}})
    server.on("/", Reply(echoes))
    workspace = find_workspace(project.root)
    monkeypatch.setenv("WORD", secret)
    monkeypatch.setenv("WASPTUI_AGENT_KEY", create_key(workspace, "runner", ["run"], None))
    gate = Gate(workspace, project.root / "collections", "test")
    calls = [("call_api", {"collection": "test", "step": 1}), ("run_tests", {})]
    calls += (("get_collection", {"collection": echo}) for echo in echoes)
    for tool, arguments in calls:
        text = (await gate.call(tool, arguments)).text
        assert (word in text, MASK in text) == (False, True), text
    assert word.encode() not in (workspace.state_folder / "agents.sqlite").read_bytes()


@pytest.mark.parametrize(
    "echo",
    [
        {"detail": [{"loc": ["body", "password"], "input": "sunshine"}]},
        {"errors": [{"field": "password", "rejectedValue": "sunshine"}]},
        {"detail": "'sunshine' is too short"},
        {"errors": [{"message": 'Variable "$p" got invalid value "sunshine"'}]},
    ],
)
def test_a_plain_word_that_an_error_hands_back_is_in_no_report(project, server, echo):
    server.on("/", Reply(echo, 422))
    check = f"$.{next(iter(echo))} == 'none'"
    project.collection({"method": "POST", "json": {"password": "sunshine"}, "check": check})
    reports = "--report-json", "r.json", "--report-junit", "r.xml", "--report-html", "r.html"
    done = cli("run", *reports)
    written = [(project.root / name).read_text() for name in reports[1::2]]
    assert done.code == 1 and MASK in json.dumps(json.loads(written[0]), ensure_ascii=False)
    assert not [text for text in (done.out, *written) if "sunshine" in text]


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        ('{"user": "admin", "password": "admin"}', '{"input": "admin", "detail": "no user \'admin\' here"}'),
        ('{"password": "admin"}', '{"role": "admin", "next": "/admin/login", "detail": "ask an admin"}'),
    ],
)
def test_a_plain_word_that_is_no_echo_is_not_given_away_by_a_mask(sent, answer):
    masker = Masker()
    masker.add("admin", "password")
    masker.learn_echoes(sent, answer)
    assert masker.mask(answer) == answer
