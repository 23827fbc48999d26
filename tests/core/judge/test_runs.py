"""Judging within a run: modes, order, a bad key, and what the model may see."""

import threading

import pytest
from support import Reply, cli, cli_process, verdict
from support.server import PATIENCE

SENTENCE = "the user was created"
STEP = {"assert": SENTENCE}


def run(*options):
    ran = cli("run", "--report-json", "-", *options)
    return ran, ran.json["collections"][0]["steps"]


def pinned(check, sentence=SENTENCE):
    return {**STEP, "pin": {"for": sentence, "check": check}}


def test_never_fails_what_has_no_current_pin(project, claude):
    project.collection(pinned("status == 200"), STEP, pinned("status == 200", "older"))
    ran, steps = run("--judge", "never")
    assert [step["outcome"] for step in steps] == ["passed", "failed", "failed"]
    assert (ran.code, "wasptui pin" in ran.err, claude.requests) == (1, True, [])


@pytest.mark.parametrize(
    ("check", "said", "code", "disagrees"),
    [
        ("status == 200", "pass", 0, False),
        ("status == 200", "fail", 1, True),
        ("status == 201", "pass", 1, True),
        ("status == 201", "fail", 1, False),
    ],
)
def test_always_holds_the_pin_against_the_model(project, claude, check, said, code, disagrees):
    project.collection(pinned(check))
    claude.answers(verdict(said))
    ran, (step,) = run("--judge", "always")
    assert (ran.code, step["pin_disagrees"], "but the model finds" in ran.err) == (code, disagrees, disagrees)


def test_twenty_verdicts_are_awaited_at_once_and_reported(project, server, claude):
    everyone = threading.Barrier(20, timeout=PATIENCE)
    claude.answers(lambda _: (everyone.wait(), verdict())[1])
    project.collection(*({**STEP, "url": f"/{number}"} for number in range(20)))
    ran, steps = run()
    assert (ran.code, server.targets) == (0, [f"/{number}" for number in range(20)])
    assert (steps[0]["model"], steps[0]["tokens"]) == ("scripted-model", {"input": 120, "output": 30})
    assert "20 verdicts by scripted-model: 2,400 tokens in, 600 out" in ran.err


def test_the_sdk_loads_while_the_first_request_is_in_flight(project, server, claude, monkeypatch):
    loading = project.root / "loading"
    project.write("stand_in/anthropic.py", f"open({str(loading)!r}, 'w').close()")
    monkeypatch.setenv("PYTHONPATH", str(project.root / "stand_in"))
    server.on("/", lambda _: Reply({"loading": loading.exists()}))
    project.collection({"check": "$.loading == true", "poll": {"every": 0.02, "timeout": PATIENCE}}, STEP)
    steps = cli_process("run", "--report-json", "-").json["collections"][0]["steps"]
    assert steps[0]["outcome"] == "passed"
    assert "SDK could not start" in steps[1]["reasoning"]


def test_bail_waits_for_each_verdict(project, server, claude):
    claude.answers(verdict(), verdict("fail"))
    project.collection(STEP, STEP, STEP)
    assert [step["outcome"] for step in run("--bail")[1]] == ["passed", "failed", "skipped"]
    assert len(server.requests) == 2


@pytest.mark.parametrize("key", ["dummy\nkey", "“dummy-key”"])
def test_a_mangled_key_is_named(project, claude, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    project.collection(STEP)
    assert "copy it again" in run()[1][0]["reasoning"]


async def test_the_model_sees_that_a_secret_is_there_but_not_its_value(project, server, claude):
    server.on("/", Reply({"token": "made-up-a"}, headers={"Set-Cookie": "sid=made-up-b; HttpOnly"}))
    await project.run({**STEP, "query": {"api_key": "made-up-c"}, "headers": {"X-Api-Key": "made-up-d"}})
    assert "made-up" not in claude.last.body.decode()
    assert all(each in claude.prompts[0] for each in ("api_key=••••••", "sid=••••••;", '\\"••••••\\"'))


async def test_the_secret_in_a_sentence_is_told_from_others(project, server, claude):
    server.on("/", Reply({"token": "made-up-other", "echo": 'made"up'}))
    await project.run({"assert": "the token is <<password>>"}, vars={"password": 'made"up'})
    assert '{\\"token\\": \\"••••••\\", \\"echo\\": \\"••••••#1\\"}' in claude.prompts[0]
    assert claude.prompts[0].endswith('"the token is ••••••#1"</assertion>')
