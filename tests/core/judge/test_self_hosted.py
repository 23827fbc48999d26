"""An OpenAI-compatible judge, against a scripted server."""

import json

import pytest
from support import Hang, Reply, refusing_url

PATH = "/v1/chat/completions"
STEP = {"assert": "the user was created", "mock": {}}
LONG = {**STEP, "mock": {"body": "word " * 3000}}
PASS = json.dumps({"reason": "Yes.", "verdict": "pass"})


def completion(content=PASS, finish="stop", read=50, **more):
    choice = {"finish_reason": finish, "message": {"content": content, **more}}
    usage = read and {"prompt_tokens": read, "completion_tokens": 9}
    return Reply({"model": "local.gguf", "choices": [choice], "usage": usage})


def configure(project, url, **keys):
    judge = {"provider": "openai-compatible", "model": "local", "base_url": url, **keys}
    project.write("wasptui.toml", {"judge": judge})


@pytest.fixture
def endpoint(project, other_server):
    configure(project, other_server.url)
    other_server.on(PATH, completion())
    return other_server


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", PATH])
async def test_it_judges_and_never_gets_the_anthropic_key(project, endpoint, claude, ending):
    configure(project, endpoint.url + ending)
    (step,) = (await project.run({**STEP, "mock": {"body": f"echo {claude.KEY}"}})).steps
    assert (step["outcome"], step["model"], step["tokens"]["input"]) == ("passed", "local.gguf", 50)
    assert endpoint.last.json["response_format"]["json_schema"]["schema"]["required"] == ["reason", "verdict"]
    assert (claude.KEY in repr(endpoint.requests), claude.requests) == (False, [])
    assert endpoint.last.header("Authorization") is None


async def test_its_own_key_is_sent_and_a_refusal_is_final(project, endpoint, monkeypatch):
    configure(project, endpoint.url, api_key_env="LOCAL_KEY", at_once=1)
    assert "LOCAL_KEY is not set" in (await project.run(STEP)).errors
    monkeypatch.setenv("LOCAL_KEY", "made-up-local-key")
    endpoint.on(PATH, Reply("." * 290 + "made-up-local-key", 401))  # where the quotation is cut
    ran = await project.run(STEP, STEP)
    assert [seen.header("Authorization") for seen in endpoint.requests] == ["Bearer made-up-local-key"]
    assert ("401" in ran.errors, "made-up" in ran.errors) == (True, False)


UNUSABLE = {
    "length": completion(finish="length"),
    "refusal": completion(refusal="No."),
    "no content": completion(None),
    "prose": completion("pass"),
    "two verdicts": completion('{"reason": "", "verdict": "fail", "verdict": "pass"}'),
    "no choices": Reply({"choices": []}),
    "a list": Reply([]),
    "html": Reply("<html>"),
    "500": Reply({}, 500),
    "redirect": Reply("", 307, {"Location": PATH}),
}


@pytest.mark.parametrize("answer", UNUSABLE)
async def test_anything_short_of_a_verdict_fails_as_unjudged(project, endpoint, answer):
    endpoint.on(PATH, UNUSABLE[answer])
    (step,) = (await project.run(STEP)).steps
    assert (step["outcome"], step["verdict"], len(endpoint.requests)) == ("failed", "unjudged", 1)


async def test_a_server_that_is_silent_or_down(project, endpoint):
    configure(project, endpoint.url, timeout=0.1)
    endpoint.on(PATH, Hang())
    assert "did not answer within 0.1 s" in (await project.run(STEP)).errors
    with refusing_url() as url:
        configure(project, url)
        assert "could not be asked" in (await project.run(STEP)).errors


@pytest.mark.parametrize(("context", "said"), [(4096, "Yes."), (2900, "cut the response"), (0, "no tokens")])
async def test_a_prompt_that_the_server_cut_is_no_pass(project, endpoint, context, said):
    def reply(seen):
        return completion(read=min(context, len(seen.json["messages"][1]["content"].split())))

    endpoint.on(PATH, reply)
    assert said in (await project.run(LONG)).steps[0]["reasoning"]


async def test_requiring_a_local_model(project, endpoint, claude, monkeypatch):
    monkeypatch.setenv("WASPTUI_REQUIRE_LOCAL_AI", "1")
    assert (await project.run(STEP)).outcomes == ["passed"]
    project.configure()
    assert "forbids a hosted model" in (await project.run(STEP)).errors
    assert claude.requests == []
