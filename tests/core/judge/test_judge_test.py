"""`wasptui judge-test`. The scripted models know the labels, so this tests the scoring and no real model."""

import re

import pytest
from support import Reply, cli, message, verdict
from support.claude import CASES, case_in


def knowing(**exceptions):
    """Answers by the label, but for the first case, which is true, and the second, which is false."""
    special = dict(zip(CASES, (exceptions.get("first"), exceptions.get("second")), strict=False))

    def reply(seen):
        case = case_in(seen)
        return special.get(case) or verdict("pass" if case.is_true else "fail")

    return reply


def figures(ran):
    return dict(re.findall(r"(?m)^(\w[\w ]*?)  +(.+)$", ran.out))


def test_half_of_the_cases_must_fail():
    assert (len(CASES), sum(case.is_true for case in CASES)) == (40, 20)
    assert all(case.response.json for case in CASES if case.response.media_type == "application/json")


@pytest.mark.parametrize(
    ("model", "code", "counts"),
    [
        (knowing(), 0, ["40 of 40 (100%)", "0", "0", "0"]),
        (knowing(first=verdict("fail")), 0, ["39 of 40 (98%)", "0", "1", "0"]),
        (knowing(second=verdict("pass")), 1, ["39 of 40 (98%)", "1", "0", "0"]),
        (knowing(second=message("?")), 2, ["39 of 39 (100%)", "0", "0", "1"]),
        (knowing(first=message("?"), second=verdict("pass")), 1, ["38 of 39 (97%)", "1", "0", "1"]),
        (verdict("pass"), 1, ["20 of 40 (50%)", "20", "0", "0"]),
        (Reply({}, 401), 2, ["not measured", "0", "0", "40"]),
    ],
)
def test_the_score_and_the_exit_code(project, claude, model, code, counts):
    claude.answers(model)
    ran = cli("judge-test")
    assert [figures(ran)[name] for name in ("accuracy", "false passes", "false fails", "unjudged")] == counts
    assert (ran.code, ran.out.count("✗ false pass")) == (code, int(counts[1]))
    assert ran.out.count("answered 401") <= 1


def test_the_cases_are_put_as_a_run_puts_them_and_carry_no_label(project, claude):
    cli("judge-test")
    trial, prompts = claude.last.json, "".join(claude.prompts)
    assert not any(case.trap in prompts for case in CASES)
    assert "made-up-for-this-case" not in prompts
    project.collection({"assert": "it works"})
    cli("run")
    assert {**claude.last.json, "messages": None} == {**trial, "messages": None}


@pytest.mark.parametrize(("arguments", "said"), [((), "ANTHROPIC_API_KEY"), (("nowhere",), "no such file")])
def test_with_no_model_to_ask(project, arguments, said):
    ran = cli("judge-test", *arguments)
    assert (ran.code, ran.out, said in ran.err) == (2, "", True)
