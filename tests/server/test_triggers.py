import re
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count, islice

from support import Hang, Reply, cli, start_cli

from wasptui.server.runs import QUEUED_A_COLLECTION


def test_the_answers(serve, project, server):
    hang = Hang()
    server.on("/", hang, Reply({}), Reply({"a": 1}, 404))
    served = serve()
    started = served.trigger("")
    assert (started.status_code, started.json()["status"]) == (202, "running")
    late = served.trigger("wait=0.05")
    assert (late.status_code, late.json()["status"]) == (202, "queued")
    assert served.get(started.json()["status_url"]).json()["status"] == "running"
    assert 'http-equiv="refresh"' in served.get(late.json()["report_url"]).text
    hang.release()
    ended = served.get(late.json()["status_url"] + "?wait=9999")
    expected = {"run_id": late.json()["run_id"], "status": "completed", "steps_total": 1, "steps_passed": 1}
    expected |= {"steps_failed": 0, "issues_found": 0, "regressions_found": 0}
    assert (ended.status_code, {key: ended.json()[key] for key in expected}) == (200, expected)
    failed = served.trigger()
    assert (failed.status_code, failed.json()["steps_failed"], failed.json()["regressions_found"]) == (
        422,
        1,
        1,
    )
    assert served.get(failed.json()["status_url"]).status_code == 200
    assert served.get(failed.json()["status_url"] + "?gate=failure").status_code == 422
    assert served.trigger("wait=20&gate=regression").status_code == 422
    cli("run", "--accept")
    assert served.trigger("wait=20&gate=regression").status_code == 200
    assert [run["source"] for run in cli("history", "--json").json["runs"][:2]] == ["serve", "run"]


def test_a_caller_chooses_nothing_and_the_log_holds_no_link(serve, project, server, other_server):
    project.collection({"url": "/<<who>>"}, vars={"who": "ada"})
    served = serve()
    trigger, report, post = served.link("trigger"), served.link("report"), served.client.post
    token, slug = (url.rpartition("/")[2] for url in (trigger, report))
    for wrong in (token[:-1], token + "0", token + "/", slug, "%C3%A9%00"):
        assert post(trigger.replace(token, wrong)).status_code == 404
    assert served.get(report.replace(slug, token)).status_code == 404
    assert [served.get(trigger).status_code, post(report).status_code] == [405, 405]
    for query in (
        "wiat=5",
        "wait=-1",
        "wait=nan",
        "wait=",
        "wait=1&wait=2",
        "gate=no",
        f"base_url={other_server.url}",
    ):
        assert served.trigger(query).status_code == 400
    assert server.requests == []
    answer = post(f"{trigger}?wait=20", json={"base_url": other_server.url, "vars": {"who": "eve"}})
    assert (answer.status_code, server.targets, other_server.requests) == (200, ["/ada"], [])
    log = served.stop()
    assert (answer.json()["run_id"][:8] in log, token in log, slug in log) == (True, False, False)
    assert served.process.returncode == 0


def test_what_cannot_run_never_answers_200(serve, project, server):
    served = serve()
    url = served.link("trigger")
    assert served.trigger().status_code == 200
    production = {
        "default_env": "local",
        "env": {"local": {}, "prod": {"base_url": server.url, "production": True}},
    }
    cases = [
        (lambda: project.write("collections/test.toml", "[[step"), "test.toml:1"),
        (lambda: project.write("collections/test.toml", "name = 'x'"), "no [[step]]"),
        (lambda: (project.root / "collections/test.toml").unlink(), "cannot be read"),
        (lambda: project.collection({}, needs=["missing"]), "is not there"),
        (lambda: (project.collection({}), project.configure(production=True)), "--allow-production"),
        (lambda: project.write("wasptui.toml", "[env"), "wasptui.toml:1"),
        (lambda: (project.configure(), project.write(".env", "not a 'line")), ".env:1"),
        (lambda: (project.write(".env", ""), project.collection({"skip": "later"})), '"steps_skipped": 1'),
        (
            lambda: (project.collection({"url": server.url}), project.write("wasptui.toml", production)),
            '"steps_failed": 1',
        ),
    ]
    for spoil, message in cases:
        spoil()
        answer = served.client.post(f"{url}?wait=20&gate=regression")
        assert (answer.status_code, answer.json()["status"], message in answer.text) == (
            422,
            "error",
            True,
        ), message
        of_the_collection = (
            answer.json()["status_url"].replace(f"-{answer.json()['run_id']}", "").partition("?")[0]
        )
        latest = served.get(of_the_collection)
        assert (latest.status_code, latest.json()["run_id"]) == (422, answer.json()["run_id"])
    assert len(server.requests) == 1


def test_the_owner_chooses_the_target_and_the_public_url(serve, project, server):
    project.write("wasptui.toml", {"env": {"dev": {}, "prod": {"base_url": server.url, "production": True}}})
    served = serve("--env", "prod", "--allow-production", "--public-url", "https://ci.example.test/w/")
    trigger = served.link("trigger")
    answer = served.client.post(trigger.replace("https://ci.example.test/w", served.url) + "?wait=20")
    assert (answer.status_code, len(server.requests)) == (200, 1)
    assert answer.json()["report_url"].startswith("https://ci.example.test/w/api-report/")


def test_a_hundred_triggers_each_hear_of_their_own_run(serve, project, server):
    numbers, opened = count(), threading.Event()
    server.on("/", lambda _: opened.wait(30) and Reply({"n": f"<{next(numbers)}>"}))
    project.collection({"extract": {"n": "n"}})
    served = serve()
    url, admitted = served.link("trigger") + "?wait=60", QUEUED_A_COLLECTION + 1
    with ThreadPoolExecutor(100) as pool:
        answers = as_completed([pool.submit(served.client.post, url) for _ in range(100)])
        refused = [each.result() for each in islice(answers, 100 - admitted)]
        opened.set()
        ran = [each.result().json() for each in answers]
    assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(429, "5")}
    captured = set()
    for each in ran:
        page = served.get(each["report_url"]).text
        assert each["passed"] and f"<code>{each['run_id']}</code>" in page
        assert served.get(each["status_url"]).json() == each
        captured.add(page.partition("&lt;")[2].partition("&gt;")[0])
    assert captured == {str(number) for number in range(admitted)}


def test_collections_run_side_by_side_but_for_an_exclusive_one(serve, project, server):
    server.on("/", hang := Hang())
    project.collection({"url": "/free"}, file="free.toml")
    project.collection({"url": "/alone"}, file="alone.toml", exclusive=True)
    served = serve()
    served.trigger("")
    assert served.trigger(name="free").status_code == 200
    waiting = [served.trigger("wait=0.05", name).json() for name in ("alone", "free")]
    assert [each["status"] for each in waiting] == ["queued", "queued"]
    hang.release()
    assert served.get(waiting[1]["status_url"] + "?wait=20").status_code == 200
    assert server.targets[2:] == ["/alone", "/free"]


def test_a_stop_answers_those_who_wait_and_every_link_outlives_it(serve, server):
    server.on("/", Reply({}), Hang())
    served = serve()
    passed, url = served.trigger().json(), served.link("trigger")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(served.client.post, f"{url}?wait=60")
        server.wait_for_requests(2)
        queued = served.trigger("").json()
        served.stop()
    assert (waiting.result().status_code, waiting.result().json()["status"]) == (422, "interrupted")
    again = serve()
    states = [
        again.get(each["status_url"]).json()["status"] for each in (passed, waiting.result().json(), queued)
    ]
    assert (states, len(server.requests)) == (["completed", "interrupted", "interrupted"], 2)
    assert "<title>Passed" in again.get(passed["report_url"]).text
    assert again.link("trigger") == url.replace(served.url, again.url)


def test_a_damaged_history_fails_only_the_regression_gate(serve, project):
    project.write(".wasptui/history.sqlite", b"garbage" * 999)
    served = serve()
    answer = served.trigger()
    assert answer.status_code == 200
    assert "<title>Passed" in served.get(answer.json()["report_url"]).text
    assert served.get(served.link("status")).json()["run_id"] == answer.json()["run_id"]
    assert served.trigger("wait=20&gate=regression").status_code == 422


def test_a_collection_that_bail_cut_short_is_incomplete(project, server, serve):
    project.collection({"url": "/first"}, {"url": "/second"}, {"url": "/clean-up", "always": True})
    project.collection({"url": "/fails", "check": "status == 500"}, {}, file="other.toml")
    project.collection({"mock": {}}, {"skip": "not yet"}, file="a_whole.toml")
    server.on("/first", first := Hang())
    with start_cli("run", "--bail", "--report-html", "run.html") as process:
        assert any("/fails" in line for line in process.stdout)
        first.release(Reply({}))
        assert process.wait(60) == 1
    assert re.findall("Incomplete: [^<]*", (project.root / "run.html").read_text()) == [
        "Incomplete: 2 of 3 passed"
    ]
    served = serve()
    for name, verdict in {"test": "Incomplete", "other": "Failed", "a_whole": "Passed"}.items():
        assert f"<title>{verdict}:" in served.get(served.link("report", name)).text
        status = served.get(served.link("status", name) + "?gate=failure")
        assert (status.status_code == 200, status.json()["passed"]) == (verdict == "Passed",) * 2


def test_the_regression_gate_does_not_open_to_a_failure_by_being_triggered_again(serve, server):
    server.on("/", Reply({}, 404))
    served = serve()
    assert [served.trigger("wait=20&gate=regression").status_code for _ in range(2)] == [422, 422]
    cli("run", "--accept")
    assert served.trigger("wait=20&gate=regression").status_code == 200
