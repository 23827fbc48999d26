"""The examples of English assertions and of agents. The models are scripted servers."""

import asyncio
import tomllib

from support import cli, message, verdict
from support.adviser import advising, proposal
from support.claude import case_in
from support.manual import changed, example
from support.self_hosted import SelfHosted

from wasptui.agent.gate import Gate
from wasptui.agent.keys import create_key
from wasptui.core.collection.workspace import find_workspace

SENTENCE = {"assert": "the user was created", "mock": {}}


def test_from_a_sentence_to_a_pin(reader, shop, claude):
    pinned = tomllib.loads(example("assertions.md", "[step.pin]"))
    advise = advising(proposal(*pinned["step"][0]["pin"]["check"]))
    claude.answers(lambda seen: verdict("pass" if case_in(seen).is_true else "fail"))
    file = reader.save(example("assertions.md", 'name = "Sign up"'))
    trial, rest = example("assertions.md", "wasptui judge-test").split("\n", 1)
    reader.enter(trial)
    claude.answers(advise)
    reader.enter(changed(rest, {"wasptui pin": "wasptui pin --yes"}))
    assert tomllib.loads(file.read_text())["step"][0]["pin"] == pinned["step"][0]["pin"]


def test_a_pin_needs_no_model(reader, shop):
    [step] = reader.passes(example("assertions.md", "[step.pin]"), "--judge", "never")
    assert "PINNED" in step["badges"]


def test_a_self_hosted_model(reader, project):
    project.collection(SENTENCE)
    with SelfHosted() as model:
        reader.use(model.url)
        reader.save(example("assertions.md", "openai-compatible"))
        assert cli("run", "--base-url", model.url).code == 0
    assert model.last.json["model"] == "local"


def test_keys(reader):
    created, listed, _ = reader.enter(example("agents.md", "wasptui keys create"))
    assert "WASPTUI_AGENT_KEY" in created and "editor" in listed


def test_proposals(reader, project, monkeypatch):
    file, workspace = project.collection({"url": "/old"}), find_workspace(project.root)
    monkeypatch.setenv("WASPTUI_AGENT_KEY", create_key(workspace, "editor", ["write"], None))
    change = {
        "collection": "test",
        "content": file.read_text().replace("/old", "/new"),
        "reason": "It has moved.",
    }
    reply = asyncio.run(Gate(workspace, file.parent, "test").call("propose_change", change))
    assert reply.outcome == "ok", reply.text
    listed, _ = reader.enter(example("agents.md", "wasptui proposals"))
    assert "/new" in listed and "/new" in file.read_text()


def test_ask(reader, project, server, claude):
    project.collection({})
    call = {"type": "tool_use", "id": "toolu_1", "name": "run_tests", "input": {}}
    claude.answers(message(call, stop_reason="tool_use"), message("All of it passes."))
    [out] = reader.enter(example("agents.md", "wasptui ask"))
    assert (out.endswith("All of it passes.\n"), server.targets) == (True, ["/"])
