"""An OpenAI-compatible judge, against a scripted server."""

import pytest
from support import Hang, Reply, refusing_url
from support.self_hosted import PASS, PATH, completion, configure

STEP = {"assert": "the user was created", "mock": {}}
LONG = {**STEP, "mock": {"body": "word " * 3000}}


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
    "only thoughts": completion("", reasoning_content=f"Perhaps {PASS}, or not."),
    "thoughts left open": completion(f"<think>{PASS}"),
    "a verdict in thoughts only": completion("Hmm.", reasoning_content=PASS),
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


@pytest.mark.parametrize("thinking", [0, 700], ids=["plain", "thinking is counted as prompt"])
@pytest.mark.parametrize(("context", "said"), [(4096, "Yes."), (2900, "cut the response")])
async def test_a_prompt_that_the_server_cut_is_no_pass(project, endpoint, context, said, thinking):
    def reply(seen):
        prompt = min(context, len(seen.json["messages"][1]["content"].split()))
        return completion(read=prompt + min(thinking, seen.json["max_tokens"]))

    endpoint.on(PATH, reply)
    assert said in (await project.run(LONG)).steps[0]["reasoning"]


async def test_nor_is_a_long_one_whose_tokens_are_not_counted(project, endpoint):
    endpoint.on(PATH, completion(read=0))
    assert "counts no tokens" in (await project.run(LONG)).errors


THINKING = {
    "at length": lambda seen: completion(finish="stop" if seen.json["max_tokens"] > 15_000 else "length"),
    "in the answer": completion(f"<think>Is it so?</think>\n{PASS}"),
    "in place of the answer": completion("", reasoning_content=PASS),
    "in a small context": lambda seen: Reply({}, 400) if "max_tokens" in seen.json else completion(),
}


@pytest.mark.parametrize("way", THINKING)
async def test_a_model_that_thinks(project, endpoint, way):
    endpoint.on(PATH, THINKING[way])
    assert (await project.run(STEP)).outcomes == ["passed"]


async def test_a_server_that_is_still_loading_or_limits_each_call(project, endpoint):
    def reply(seen):
        return completion(read=len(seen.json["messages"][1]["content"].split()))

    endpoint.on(PATH, Reply("Loading model", 503), reply, Reply("Slow down", 429), reply)
    assert ((await project.run(LONG)).outcomes, len(endpoint.requests)) == (["passed"], 4)


async def test_requiring_a_local_model(project, endpoint, claude, monkeypatch):
    monkeypatch.setenv("WASPTUI_REQUIRE_LOCAL_AI", "1")
    assert (await project.run(STEP)).outcomes == ["passed"]
    project.configure()
    assert "forbids a hosted model" in (await project.run(STEP)).errors
    assert claude.requests == []
