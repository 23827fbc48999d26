"""Which statuses pass, which are retried, and what a mock changes."""

import pytest
from support import Raw, Reply, refusing_url


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr("wasptui.core.engine.retrying_sender.FIRST_BACK_OFF", 0)


@pytest.mark.parametrize(
    ("statuses", "step", "outcome", "attempts"),
    [
        ([200], {}, "passed", 1),
        ([404], {}, "failed", 1),
        ([429], {}, "failed", 1),
        ([404], {"check": "body exists"}, "failed", 1),
        ([404], {"check": "status == 404"}, "passed", 1),
        ([404], {"assert": "status == 404"}, "passed", 1),
        ([200], {"check": "status == 201"}, "failed", 1),
        ([503, 200], {}, "passed", 2),
        ([503, 500, 200], {"check": "status == 200"}, "passed", 3),
        ([503, 404], {}, "failed", 2),
        ([503], {}, "failed", 3),
        ([503], {"method": "POST"}, "failed", 3),
        ([503], {"retries": 0}, "failed", 1),
        ([503], {"retries": 4}, "failed", 5),
        ([503], {"check": "status == 503"}, "passed", 1),
        ([503], {"check": "status == 5xx"}, "passed", 1),
        ([503], {"check": "status in [200, 503]"}, "passed", 1),
        ([503], {"check": "status == 500"}, "failed", 3),
        ([503], {"check": "status != 404"}, "failed", 3),
    ],
)
async def test_a_real_status(project, server, statuses, step, outcome, attempts):
    server.on("/", *(Reply(status=status) for status in statuses))
    ran = await project.run(step)
    assert (ran.outcomes, ran.steps[0]["attempts"], len(server.requests)) == ([outcome], attempts, attempts)


async def test_every_attempt_is_kept(project, server):
    server.on("/", Raw(), Reply("busy", 503), Reply("done"))
    (step,) = (await project.run({})).results
    assert [each.summary[:3] for each in step.attempts[1:]] == ["503", "200"]
    assert ("closed the connection" in step.attempts[0].summary, step.response.text) == (True, "done")
    assert (step.outcome, step.badges) == ("passed", ["RETRY 2"])


async def test_a_retry_sends_the_same_request(project, server):
    server.on("/", Reply(status=503), Reply())
    await project.run({"method": "POST", "headers": {"Idempotency-Key": "<<$uuid>>"}, "json": "<<$uuid>>"})
    first, second = server.requests
    assert first == second


async def test_a_refused_connection_is_retried_and_the_run_goes_on(project):
    with refusing_url() as url:
        ran = await project.run({"url": url}, {})
    assert (ran.outcomes, ran.steps[0]["attempts"]) == (["failed", "passed"], 3)
    assert "refused the connection" in ran.errors


async def test_the_nearest_setting_wins(project, server):
    server.on("/", Reply(status=500))
    project.configure(retries=1)
    ran = await project.run_files(
        project.collection({}, file="a.toml"),
        project.collection({}, {"retries": 0}, retries=3, file="b.toml"),
    )
    assert [step["attempts"] for step in ran.steps] == [2, 4, 1]


@pytest.mark.parametrize(
    ("mock", "check", "outcome"),
    [
        ({}, "status == 200", "passed"),
        ({"status": 404}, [], "failed"),
        ({"status": 503}, [], "failed"),
        ({"status": 503}, "status == 503", "passed"),
        ({"json": {"a": 1}}, "$.a == 2", "failed"),
        ({"json": {"a": 1}}, "header.Content-Type == 'application/json'", "passed"),
        ({"body": "hi", "headers": {"X-A": "b"}}, ["body == 'hi'", "header.x-a == 'b'"], "passed"),
    ],
)
async def test_a_mock_is_judged_like_a_response_and_never_sent(project, server, mock, check, outcome):
    (step,) = (await project.run({"mock": mock, "check": check})).steps
    assert (step["outcome"], step["attempts"], step["badges"], server.requests) == (outcome, 1, ["MOCK"], [])


async def test_a_mock_takes_variables_and_feeds_later_steps(project, server):
    mock = {"json": {"user": "<<id>>"}, "headers": {"Set-Cookie": "s=1"}, "note": "down for <<id>>"}
    ran = await project.run({"mock": mock, "extract": {"u": "user"}}, {"json": ["<<u>>"]}, vars={"id": 7})
    assert (ran.steps[0]["mocked"], ran.steps[0]["note"]) == (True, "down for 7")
    assert (server.last.json, server.last.header("Cookie")) == ([7], "s=1")


async def test_a_mock_needs_no_base_url(project):
    project.write("wasptui.toml", "")
    assert (await project.run({"mock": {}})).outcomes == ["passed"]


async def test_a_mock_that_is_switched_off_sends_for_real(project, server):
    (step,) = (await project.run({"mock": {"status": 500, "enabled": False}})).steps
    assert (step["status"], step["mocked"], server.targets) == (200, False, ["/"])


async def test_a_status_from_a_csv_cell_is_a_number(project, server):
    server.on("/", Reply({"n": 1}, 503))
    project.write("collections/rows.csv", "code,n\n503,1\n")
    ran = await project.run({"check": ["status == <<code>>", "$.n == <<n>>"]}, data="rows.csv")
    assert ([check["passed"] for check in ran.steps[0]["checks"]], len(server.requests)) == ([True, True], 1)
