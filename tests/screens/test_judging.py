"""Pins, suggestions, explanations and the prompt."""

import tomllib

import pytest
from support import Hang, Reply, verdict
from support.adviser import advising, proposal
from support.workbench import workbench

SENTENCE = "the user was created"
STEP = {"assert": SENTENCE}


@pytest.fixture(autouse=True)
def created(server):
    server.on("/", Reply({"id": 81, "name": "Ada", "token": "made-up-token"}, 201))


def saved(path):
    return tomllib.loads(path.read_text())["step"][0]


async def test_a_pin_is_shown_whole_then_accepted_then_removed(project, claude):
    checks = ["status == 201", "$.id is integer", "$.token is string", "$.id > 0", "$.name starts_with 'Ada'"]
    claude.answers(advising(proposal(*checks)))
    path = project.write("collections/a.toml", f'[[step]]\nurl = "/"\nassert = "{SENTENCE}"\n')
    async with workbench(project) as ui:
        await ui.press("p")
        await ui.sees("There is no result yet")
        await ui.run()
        await ui.press("p")
        await ui.sees("[step.pin]", "'Ada'")
        await ui.press("escape")
        await ui.loses("[step.pin]")
        assert "PINNED" not in ui.text
        await ui.press("p")
        await ui.sees("[step.pin]")
        await ui.press("y", "ctrl+s")
        await ui.until(lambda: saved(path).get("pin") == {"for": SENTENCE, "check": checks})
        await ui.press("p", "y", "ctrl+s")
        await ui.until(lambda: "pin" not in saved(path))


async def test_a_refused_pin_says_why(project, claude):
    claude.answers(advising(proposal("$.id == 81")))
    project.collection(STEP)
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("p")
        await ui.sees("It stays judged", "$.id == 81")


async def test_only_suggestions_that_hold_are_offered(project, claude):
    checks = ["$.id is integer", "$.id == 81", "$.name == 'Bob'", "nonsense"]
    claude.answers(advising({"checks": checks, "sentences": ["status == 500", "<<x>> is set", SENTENCE]}))
    path = project.collection({})
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("i")
        await ui.sees("$.id is integer", SENTENCE)
        await ui.press("enter", "enter")
        await ui.sees("no further suggestion")
        await ui.press("ctrl+s")
        await ui.until(lambda: saved(path) == {"url": "/", "check": ["$.id is integer"], **STEP})
    assert "made-up-token" not in claude.prompts[0]


async def test_a_failure_is_explained_from_masked_facts(project, claude):
    claude.answers(advising({"explanation": "It is [bold]201. Change the test."}))
    sent = {"method": "POST", "headers": {"X-Api-Key": "made-up-key"}, "json": {"password": "made-up-word"}}
    project.collection({**sent, "check": "$.token == 'other'"})
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("W")
        await ui.sees("It is [bold]201. Change the test.")
    assert ("$.token == 'other'" in claude.prompts[0], "made-up" in claude.prompts[0]) == (True, False)


async def test_the_prompt_on_show_is_the_one_that_was_sent(project, claude):
    project.collection(STEP)
    async with workbench(project, size=(300, 24)) as ui:
        await ui.run()
        await ui.press("P")
        await ui.sees("scripted-model, 120 tokens in", *claude.prompts[0].split("\n"))


async def test_escape_stops_the_asking(project, claude):
    claude.answers(verdict(), hang := Hang())
    project.collection(STEP)
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("p")
        await ui.until(lambda: len(claude.requests) == 2)
        await ui.press("escape")
        await ui.until(hang.client_left.is_set)
        await ui.loses("Asking the model")
