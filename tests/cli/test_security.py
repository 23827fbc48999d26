import json
import signal

import pytest
from support import Hang, Reply, cli, start_cli

from wasptui.core.collection.workspace import find_workspace
from wasptui.core.security import store

BEARER = {"type": "bearer", "token": "k3y-0123456789abcdef"}
OPEN = {"name": "Orders", "url": "/orders", "auth": BEARER}


@pytest.fixture(autouse=True)
def orders(server):
    server.on("/orders", Reply({"total": 5}))


def security(*arguments):
    return cli("security", "--report-json", "-", *arguments)


def test_a_hole_turns_it_red_and_the_report_has_both_exchanges(project, server):
    project.collection(OPEN)
    finished = security()
    (finding,) = finished.json["findings"]
    assert (finished.code, finished.json["exit_code"]) == (1, 1)
    assert {key: finding[key] for key in ("rule", "severity", "step", "url", "evidence", "owasp")} == {
        "rule": "no-auth",
        "severity": "high",
        "step": "Orders",
        "url": f"{server.url}/orders",
        "evidence": "with no credentials it answers 200 OK with the data",
        "owasp": "API2:2023 Broken Authentication",
    }
    sent = [dict(finding[side]["request"]["headers"]).get("Authorization") for side in ("original", "probe")]
    assert sent == ["Bearer ••••••", None]
    assert "HIGH   no-auth  Orders  collections/test.toml:1" in finished.err


@pytest.mark.parametrize("said", [{"public": "it is the menu"}, {"accept": {"no-auth": "it is the menu"}}])
@pytest.mark.parametrize("confined", [False, True])
def test_a_step_says_what_is_meant_unless_an_agent_may_have_written_it(project, said, confined):
    project.collection(OPEN | {"security": said}, confined=confined)
    finished = cli("security")
    assert finished.code == (1 if confined else 0)
    assert ("take `confined` out" if confined else "it is the menu") in " ".join(finished.out.split())


@pytest.mark.parametrize(
    ("said", "error"),
    [
        ({"public": True}, "`public` must be a reason in quotes"),
        ({"public": " "}, "say why"),
        ({"accept": {"no_auth": "why"}}, "did you mean `no-auth`"),
    ],
)
def test_a_mistake_in_what_it_says(project, server, said, error):
    project.collection(OPEN | {"security": said})
    finished = cli("security")
    assert (finished.code, server.requests) == (2, [])
    assert error in finished.err and "collections/test.toml:" in finished.err


@pytest.mark.parametrize(
    ("declared", "step", "severities"),
    [
        ({"security": []}, OPEN, []),
        ({"security": [{}, {"key": []}]}, OPEN, []),
        ({}, OPEN, ["medium"]),  # a spec that is made from the code forgets what the code forgets
        ({"security": [{"key": []}]}, OPEN, ["high"]),
        ({"security": [{"key": []}]}, {"url": "/orders"}, ["high"]),
    ],
)
def test_the_specs_own_security_counts(project, server, declared, step, severities):
    paths = {"/orders": {"get": declared}, "/me": {"get": {"security": [{"key": []}]}}}
    project.write("spec.json", json.dumps({"openapi": "3.1.0", "paths": paths}))
    project.write("wasptui.toml", {"openapi": "spec.json", "env": {"local": {"base_url": server.url}}})
    project.collection(step)
    assert [each["severity"] for each in security().json["findings"]] == severities


def test_a_suite_that_fails_or_reaches_another_server_is_incomplete(project, server, other_server):
    project.collection({}, {"name": "Wrong", "check": "status == 201"}, {"url": other_server.url})
    finished = security()
    assert (finished.code, other_server.requests) == (2, [])
    wrong, foreign = finished.json["problems"]
    assert "`Wrong` fails" in wrong and "not one of the environment's own origins" in foreign


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--env=live"], "production environment, so nothing was sent"),
        (["--other-env=live"], "production environment, so nothing was sent"),
        (["--other-env=elsewhere"], "must be on the same API"),
        (["--other-env=nobody"], "nobody"),
    ],
)
def test_what_is_refused_before_anything_is_sent(project, server, other_server, arguments, error):
    environments = {
        "local": {"base_url": server.url},
        "live": {"base_url": other_server.url, "production": True},
        "elsewhere": {"base_url": server.url.replace("http:", "https:")},
    }
    project.write("wasptui.toml", {"default_env": "local", "env": environments})
    project.collection({})
    finished = security(*arguments)
    assert (finished.code, finished.json["exit_code"], error in finished.err) == (2, 2, True)
    assert server.requests == other_server.requests == []
    assert security("--env=live", "--allow-production").code == 0


@pytest.mark.parametrize(
    ("token", "why"), [(BEARER["token"], "the same user"), ("expired-0123456789", "a 401")]
)
def test_another_user_who_is_none_is_no_pass(project, server, token, why):
    server.on(
        "*", lambda seen: Reply({"id": 7, "a": 1}, 201 if BEARER["token"] in str(seen.headers) else 401)
    )
    environments = {"a": {"auth": BEARER}, "b": {"auth": BEARER | {"token": token}}}
    project.write("wasptui.toml", {"default_env": "a", "env": environments})
    project.collection({"method": "POST", "url": "/notes", "extract": {"id": "id"}}, {"url": "/notes/<<id>>"})
    finished = security("--other-env=b", "--base-url", server.url)
    assert (finished.code, finished.json["findings"], why in finished.json["problems"][0]) == (2, [], True)


def test_sarif_and_html(project, server):
    server.on("/orders", Reply("<script>alert(1)</script>\x1b[2J"))
    (project.root / ".git").mkdir()
    accepted = OPEN | {"name": "Menu", "security": {"accept": {"no-auth": "for now"}}}
    project.collection(OPEN | {"name": "<b>[x](y)"}, accepted, file="my orders.toml")
    cli("security", "--report-sarif=out/r.sarif", "--report-html=out/r.html")
    (run,) = json.loads((project.root / "out/r.sarif").read_text())["runs"]
    first, second = run["results"]
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"] == "no-auth"
    assert first["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "collections/my%20orders.toml"
    }
    assert (first["level"], second["suppressions"][0]["justification"]) == ("error", "for now")
    assert first["message"]["text"].startswith("<b>\\[x\\](y)")
    page = (project.root / "out/r.html").read_text()
    assert "&lt;script&gt;" in page and "for now" in page
    assert [each for each in ("<script", "<b>[", "\x1b") if each in page] == []


def test_ctrl_c_still_reports_and_names_the_probe_that_was_under_way(project, server):
    server.on("/", Reply({}), Hang())
    project.collection(OPEN | {"method": "POST", "url": "/", "security": {"repeat": True}})
    with start_cli("security", "--report-json", "-") as process:
        server.wait_for_requests(2)
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, report["is_interrupted"]) == (130, True)
    assert "was under way when the run stopped" in report["leftovers"][0]["what"]


def test_stored_runs_move_with_the_workspace(project, server):
    (project.root / "wasptui.toml").unlink()
    project.collection(OPEN)
    run_id = security("--base-url", server.url).json["run_id"]
    project.configure()
    security()
    workspace = find_workspace(project.root)
    assert [(each.run_id == run_id, each.high) for each in store.runs(workspace)] == [(False, 1), (True, 1)]
    assert store.report(workspace, run_id[:6]).findings[0].path == "collections/test.toml"


@pytest.mark.parametrize(("token", "code"), [("bobs-key-0123456789", 0), ("expired-0123456789", 2)])
def test_where_every_refusal_is_a_403_the_other_user_must_get_in_somewhere(project, server, token, code):
    server.on(
        "*", lambda seen: Reply({"id": 7, "a": 1}, 201 if BEARER["token"] in str(seen.headers) else 403)
    )
    server.on("/me", lambda seen: Reply({"me": 1}, 200 if "y-0123456789" in str(seen.headers) else 403))
    environments = {"a": {"auth": BEARER}, "b": {"auth": BEARER | {"token": token}}}
    project.write("wasptui.toml", {"default_env": "a", "env": environments})
    make = {"method": "POST", "url": "/notes", "extract": {"id": "id"}}
    project.collection({"url": "/me"}, make, {"url": "/notes/<<id>>"})
    assert security("--other-env=b", "--base-url", server.url).code == code


def test_with_no_environment_only_the_collections_base_url_is_reached(project, server, other_server):
    project.root.joinpath("wasptui.toml").unlink()
    project.collection(OPEN, {"url": other_server.url}, base_url=server.url)
    report = security().json
    assert ([each["rule"] for each in report["findings"]], other_server.requests) == (["no-auth"], [])
    assert "add an environment with that `base_url`" in report["problems"][0]
    assert "give [env.dev] and [env.bob] the same `base_url`" in security("--other-env=bob").err


def test_the_first_user_needs_an_environment_too(project, server):
    project.write("wasptui.toml", {"env": {name: {"base_url": server.url} for name in ("ada", "bob")}})
    project.collection(OPEN)
    assert "choose one with --env" in security("--other-env=bob").err
