"""A self-hosted model's verdicts count only once it has got the known cases right."""

import shutil

import pytest
from support import Reply, claude, cli, run_report
from support.self_hosted import PATH, SelfHosted, completion, configure, rightly, saying

from wasptui.core.judge import trial

STEP = {"assert": "the user was created"}
CASES = [case for case in claude.CASES if case.is_in_trial]


@pytest.fixture(autouse=True)
def collection(project):
    project.collection(STEP, STEP, STEP)


def verdicts():
    return {step["verdict"] for step in run_report().steps}


def wrong_on(*wrong):
    return lambda case: rightly(case._replace(is_true=case.is_true != (case in wrong)))


def test_a_model_that_passes_is_tried_once(endpoint):
    assert (verdicts(), verdicts(), endpoint.cases) == ({"pass"}, {"pass"}, CASES)
    assert [case.is_true for case in CASES] == [True, False] * 5


@pytest.mark.parametrize(
    ("on_case", "said"),
    [
        (
            lambda _: completion(saying("pass")),
            "it passed “the response confirms the user was created” where",
        ),
        (lambda _: completion(saying("fail")), "it failed true sentences"),
        (wrong_on(CASES[-1]), "it passed “the order is paid and has been shipped” where"),
        (wrong_on(CASES[0], CASES[-2]), "it failed true sentences"),
    ],
    ids=["yes to everything", "no to everything", "one false pass", "two false fails"],
)
def test_a_model_that_fails_leaves_its_sentences_unjudged(endpoint, on_case, said):
    endpoint.on_case = on_case
    for _ in range(2):
        done = run_report()
        assert (done.code, {step["verdict"] for step in done.steps}) == (1, {"unjudged"})
        assert all(
            f"local.gguf failed its trial on known cases: {said}" in each["reasoning"] for each in done.steps
        )
    assert (len(endpoint.requests), len(endpoint.cases)) == (2, len({*endpoint.cases}))
    assert cli("pin", "--yes").code == 1


def test_one_false_fail_is_allowed(endpoint):
    endpoint.on_case = wrong_on(CASES[0])
    assert verdicts() == {"pass"}


OUTAGES = {
    "500": Reply({}, 500),
    "busy": Reply({}, 503, {"Retry-After": "9999"}),
    "401": Reply({}, 401),
    "a proxy's page": Reply("<html>"),
    "cut": completion(finish="length"),
    "another model": completion(saying("fail"), model="other.gguf"),
}


@pytest.mark.parametrize("outage", OUTAGES)
def test_a_trial_that_is_cut_short_counts_for_nothing_and_is_not_kept(endpoint, outage):
    endpoint.on_case = lambda case: OUTAGES[outage] if case == CASES[-1] else rightly(case)
    done = run_report()
    assert ({step["verdict"] for step in done.steps}, "could not be finished" in done.err) == (
        {"unjudged"},
        True,
    )
    endpoint.on_case = rightly
    assert verdicts() == {"pass"}


def test_another_model_behind_the_same_name_has_its_own_trial(endpoint):
    assert verdicts() == {"pass"}
    endpoint.on(PATH, completion(), completion(model="tiny.gguf"))
    endpoint.on_case = lambda _: completion(model="tiny.gguf")
    assert sorted(step["verdict"] for step in run_report().steps) == ["pass", "unjudged", "unjudged"]


def test_so_has_another_server_name_or_prompt(project, endpoint, monkeypatch):
    verdicts()
    configure(project, endpoint.url, model="another")
    verdicts()
    monkeypatch.setattr(trial, "SYSTEM", "Another prompt.")
    verdicts()
    with SelfHosted() as other:
        configure(project, other.url, model="another")
        verdicts()
    assert (endpoint.cases, other.cases) == (CASES * 3, CASES)


def test_no_file_in_the_workspace_and_no_step_can_stand_in_for_a_trial(project, endpoint, home):
    verdicts()
    kept = home / ".local/state/wasptui"
    for place in (".wasptui", "collections", ".local/state/wasptui"):
        shutil.copytree(kept, project.root / place, dirs_exist_ok=True)
    shutil.rmtree(kept)
    endpoint.on_case = lambda _: completion()
    mocked = ({"assert": case.sentence, "mock": {"body": case.response.text + " "}} for case in CASES[::2])
    project.collection(*mocked, confined=True)
    assert verdicts() == {"unjudged"}


@pytest.mark.parametrize("damage", ["", "{}", "null", '{"passed": false, "failure": null}', '{"passed": tr'])
def test_a_damaged_result_is_no_pass(endpoint, home, damage):
    verdicts()
    (file,) = home.rglob("trials/*.json")
    file.write_text(damage)
    endpoint.on_case = lambda _: completion()
    assert verdicts() == {"unjudged"}


def test_with_nowhere_to_keep_it_each_run_has_a_trial(endpoint, home):
    (home / ".local").touch()
    assert (verdicts(), verdicts(), endpoint.cases) == ({"pass"}, {"pass"}, CASES * 2)


def test_judge_test_renews_the_result_either_way(endpoint):
    assert verdicts() == {"pass"}
    for on_case, said, verdict in [
        (lambda _: Reply({}, 500), "not finished", "pass"),
        (lambda _: completion(), "failed, so its verdicts do not count", "unjudged"),
        (rightly, "passed", "pass"),
    ]:
        endpoint.on_case = on_case
        assert (f"trial         {said}" in cli("judge-test").out, verdicts()) == (True, {verdict})
