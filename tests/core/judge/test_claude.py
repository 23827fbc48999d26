"""Logging in to Claude, and what its service says when it refuses. Every credential here is made up."""

import json

import pytest
from support import Raw, Reply, cli, message, refusing_url, run_report, verdict
from support.claude import api_error
from support.server import PATIENCE

from wasptui.core.judge import pacing

STEP = {"assert": "the user was created", "mock": {}}
SOON = {"Retry-After": "0.01"}


@pytest.mark.parametrize(
    "refusal",
    [api_error(429, headers=SOON), api_error(529), api_error(400, headers={"x-should-retry": "true"}), Raw()],
    ids=["429", "529", "told to", "hung up"],
)
def test_thirty_sentences_outlast_a_service_that_pushes_back(project, claude, monkeypatch, refusal):
    monkeypatch.setattr(pacing, "UNREACHABLE_SECONDS", PATIENCE)
    project.collection(*[{"assert": "the user was created"}] * 30)
    claude.answers(verdict(), *[refusal] * 5, verdict())
    done = run_report()
    assert (done.code, {step["verdict"] for step in done.steps}, len(claude.requests)) == (0, {"pass"}, 35)


async def test_past_the_deadline_the_message_names_the_limit(project, claude):
    claude.answers(api_error(429, "This would exceed 5 requests per minute", {"Retry-After": "3000"}))
    errors = (await project.run(STEP)).errors
    assert (
        "3000 s does not fit in the 60 s of [judge] `timeout`: Anthropic answered 429: This would" in errors
    )


FINAL = {
    "401": api_error(401, "Its own words"),
    "402": api_error(402, "Its own words"),
    "403": api_error(403, "Its own words"),
    "404": api_error(404, "Its own words"),
    "a proxy's page": Reply("<html>\nIts own words\n</html>", 403),
    "spending": api_error(429, "Its own words", details={"error_code": "enforced_spend_limit_reached"}),
    "workspace": api_error(400, "Its own words: the anthropic-workspace-id header is required"),
}


@pytest.mark.parametrize("answer", FINAL)
def test_a_final_refusal_is_met_once_and_said_once_in_the_services_words(
    project, claude, monkeypatch, answer
):
    monkeypatch.setattr(pacing, "FIRST_CALL_ALONE", PATIENCE)
    project.collection(*[STEP] * 30)
    claude.answers(FINAL[answer])
    done = cli("run")
    steps, _, summary = done.out.partition("30 failed: ")
    assert (done.code, steps.count("Its own words"), len(claude.requests)) == (1, 1, 1)
    assert f"Anthropic answered {FINAL[answer].status}" in summary


async def test_a_refusal_of_one_prompt_leaves_the_others_alone(project, claude):
    claude.answers(api_error(400, "prompt is too long"), verdict())
    ran = await project.run(STEP, STEP)
    assert (sorted(ran.outcomes), "400: prompt is too long" in ran.errors) == (["failed", "passed"], True)


async def test_an_address_that_refuses_is_named(project, claude, monkeypatch):
    with refusing_url() as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        assert "Anthropic could not be reached at 127.0.0.1" in (await project.run(STEP)).errors


@pytest.mark.parametrize("place", ["environment", ".env"])
async def test_a_token_and_a_workspace_id(project, claude, monkeypatch, place):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    given = {"ANTHROPIC_AUTH_TOKEN": "made-up-gateway", "ANTHROPIC_WORKSPACE_ID": "wrkspc_1"}
    if place == ".env":
        project.write(".env", "\n".join(map("=".join, given.items())))
    else:
        for name, value in given.items():
            monkeypatch.setenv(name, value)
    assert (await project.run({**STEP, "mock": {"body": "echo made-up-gateway"}})).outcomes == ["passed"]
    assert (claude.last_key, claude.last.header("anthropic-workspace-id")) == tuple(given.values())
    assert "made-up" not in claude.prompts[0]


async def test_a_key_in_custom_headers_is_sent_and_never_shown(project, claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Api-Key: made-up-custom")
    claude.answers(lambda seen: api_error(401, f"who is {seen.header('x-api-key')}?"))
    assert "who is ••••••?" in (await project.run(STEP)).errors


async def test_a_profile(project, claude, monkeypatch, home):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(home))
    files = {
        "configs": {"authentication": {"type": "user_oauth"}, "workspace_id": "wrkspc_2"},
        "credentials": {"type": "oauth_token", "access_token": "made-up-profile"},
    }
    for folder, content in files.items():
        project.write(home / folder / "default.json", json.dumps(content)).chmod(0o600)
    assert (await project.run(STEP)).outcomes == ["passed"]
    assert (claude.last_key, claude.last.header("anthropic-workspace-id")) == ("made-up-profile", "wrkspc_2")


async def test_federation_gets_a_token_and_another_when_that_is_refused(project, claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name in ("IDENTITY_TOKEN", "FEDERATION_RULE_ID", "ORGANIZATION_ID", "WORKSPACE_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", f"made-up-{name}")
    tokens = ({"access_token": each, "expires_in": 3600, "token_type": "Bearer"} for each in ("old", "new"))
    claude.on("/v1/oauth/token", *map(Reply, tokens))
    claude.answers(api_error(401), verdict())
    assert (await project.run(STEP)).outcomes == ["passed"]
    assert (claude.last_key, claude.last.header("anthropic-workspace-id")) == ("new", None)


def thinking_for(tokens, answer):
    return lambda seen: answer if seen.json["max_tokens"] > tokens else message(stop_reason="max_tokens")


def test_there_is_room_to_think_for_a_verdict_and_in_ask(project, claude):
    project.collection(STEP)
    claude.answers(thinking_for(15_000, verdict()))
    assert (cli("run").code, cli("ask", "What is there?").code) == (0, 0)


def test_ask_outlasts_a_service_that_pushes_back(project, claude):
    claude.answers(*[api_error(529, headers=SOON)] * 4, message("Nothing."))
    assert cli("ask", "What is there?").out == "Nothing.\n"
