"""A step that was kept from being sent says nothing about the API."""

import pytest
from support import Reply, cli
from support.commands import run_report


@pytest.mark.parametrize(
    "step",
    [
        {"headers": {"X-Key": "<<key>>"}},
        {"headers": {"X-Key": "<<key | upper>>"}},
        {"auth": {"type": "bearer", "token": "<<key>>"}},
        {"check": "body != <<key>>"},
        {"when": "<<key>> != 'x'"},
    ],
)
def test_an_unset_secret(project, step):
    project.configure(secrets={"key": "SHOP_KEY"})
    project.collection(step, {})
    dotenv = project.write(".env", "SHOP_KEY=a-long-secret")
    assert cli("run").code == 0
    dotenv.unlink()
    ran = run_report("--gate", "regression")
    assert (ran.code, ran.json["regressions_found"]) == (2, 0)
    assert "set SHOP_KEY" in ran.err
    assert "1 step could not be sent, so the gate stays shut" in ran.err


def login_at(server):
    return {
        "type": "oauth2",
        "token_url": f"{server.url}/token",
        "client_id": "a",
        "client_secret": "b-long-one",
    }


@pytest.mark.parametrize("refusal", [Reply({"error": "invalid_client"}, 401), Reply(status=503)])
def test_a_login_that_gives_no_token(project, server, refusal):
    server.on("/token", Reply({"access_token": "a-long-token"}), refusal)
    project.collection({"auth": login_at(server)})
    assert cli("run").code == 0
    ran = run_report("--gate", "regression", "--retries", 0)
    assert (ran.code, ran.json["regressions_found"]) == (2, 0)


def test_a_login_that_works_on_a_retry_passes(project, server):
    server.on("/token", Reply(status=503), Reply({"access_token": "a-long-token"}))
    project.collection({"auth": login_at(server)})
    assert cli("run").code == 0
