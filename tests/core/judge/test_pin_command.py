"""`wasptui pin`."""

import io
import tomllib

import pytest
from support import Reply, cli, cli_process, message, verdict
from support.adviser import advising, proposal

SENTENCE = "the user was created"
STEP = {"assert": SENTENCE}
CHECKS = ["status == 201", "$.id is integer"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def scripted(server, claude, monkeypatch):
    server.on("/", Reply({"id": 81, "name": "Ada", "token": "made-up-token"}, 201))
    claude.answers(advising(proposal(*CHECKS)))
    monkeypatch.setattr("sys.stdin", io.StringIO())


def pins(path):
    return [step.get("pin") for step in tomllib.loads(path.read_text("utf-8-sig"))["step"]]


def test_a_pinned_step_needs_no_key_and_no_sdk(project, claude, monkeypatch):
    path = project.collection(STEP)
    assert cli("pin", "--yes").code == 0
    assert pins(path) == [{"for": SENTENCE, "check": CHECKS}]
    asked = len(claude.requests)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    ran = cli_process("run")
    assert (ran.code, "PINNED" in ran.out, len(claude.requests)) == (0, True, asked)
    assert "wasptui.core.engine.step" in ran.err
    assert "anthropic" not in ran.err
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert cli("run").code == 0
    assert cli("pin")[:2] == (0, "No sentence is waiting for a pin.\n")


def test_a_person_accepts_each_pin(project, monkeypatch):
    path = project.collection(STEP, STEP, STEP, STEP)
    monkeypatch.setattr("sys.stdin", Terminal("n\ny\n\n"))
    ran = cli("pin")
    assert [bool(pin) for pin in pins(path)] == [False, True, False, False]
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "1 sentence pinned, 3 still judged")


def test_with_nobody_to_ask_the_diff_is_only_shown(project):
    path = project.collection(STEP)
    ran = cli("pin")
    assert (ran.code, pins(path)) == (2, [None])
    assert "$.id is integer" in ran.out
    assert "--yes" in ran.out


def test_a_stale_pin_is_replaced_and_the_rest_of_the_file_stays(project):
    head = f'\ufeff# mine\r\n[[step]]\r\nurl = "/"\r\nassert = "{SENTENCE}"  # why\r\n'
    stale = 'pin = { for = "older", check = "status == 500" }\r\n'
    path = project.write("collections/a.toml", (head + stale).encode())
    assert "STALE PIN" in cli("pin", "--yes").out
    assert pins(path) == [{"for": SENTENCE, "check": CHECKS}]
    assert path.read_bytes().startswith(head.encode())


def test_a_file_edited_meanwhile_is_not_overwritten(project, server):
    path = project.collection(STEP)
    server.on("/", lambda _: (path.write_text("# rewritten"), Reply({"id": 1}, 201))[1])
    ran = cli("pin", "--yes")
    assert (ran.code, "changed on disk" in ran.err, path.read_text()) == (2, True, "# rewritten")


def test_the_checks_must_hold_for_every_row(project, server, claude):
    project.write("collections/rows.csv", "who\nAda\nBob\n")
    path = project.collection({**STEP, "method": "POST", "json": {"name": "<<who>>"}}, data="rows.csv")
    server.on("/", lambda seen: Reply(seen.json))
    claude.answers(advising(proposal("$.name == 'Ada'"), proposal("$.name == <<who>>")))
    assert cli("pin", "--yes").code == 0
    assert pins(path)[0]["check"] == ["$.name == <<who>>"]
    assert "fails on this response" in claude.prompts[-1]


@pytest.mark.parametrize(
    ("reply", "why", "code", "calls"),
    [
        (advising(proposal(reason="Tone is not exact.")), "cannot express it: Tone is not exact.", 0, 2),
        (advising(proposal("$.id == 81")), "holds a value that is new on each run", 0, 3),
        (advising(proposal("$.token == 'made-up-token'")), "holds a secret", 0, 3),
        (advising({"checks": [1]}), "held no checks", 0, 2),
        (advising([]), "not a JSON object", 1, 2),
        (verdict("fail"), "the step failed", 1, 1),
        (message("?"), "could not be judged", 1, 1),
    ],
)
def test_why_a_sentence_stays_judged(project, claude, reply, why, code, calls):
    path = project.collection(STEP)
    claude.answers(reply)
    ran = cli("pin", "--yes")
    assert why in next(line for line in ran.out.splitlines() if "stays judged" in line)
    assert (ran.code, len(claude.requests), pins(path)) == (code, calls, [None])
    assert "made-up-token" not in ran.out + "".join(claude.prompts)


def test_variables_reach_the_model_masked(project, claude):
    project.collection({"extract": {"token": "token", "user": "id"}}, STEP)
    cli("pin", "--yes")
    assert '<variables>{"token": "\\"••••••\\"", "user": "81"}' in claude.prompts[-1]


def test_without_a_key_nothing_is_sent(project, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    project.collection(STEP)
    ran = cli("pin", "--yes")
    assert (ran.code, "ANTHROPIC_API_KEY" in ran.err, server.requests) == (2, True, [])


def test_production_stays_locked(project, server):
    project.configure(production=True)
    path = project.collection(STEP)
    ran = cli("pin", "--yes")
    assert (ran.code, "--allow-production" in ran.err, server.requests, pins(path)) == (2, True, [], [None])
