"""No credential of any kind of auth shows anywhere, even when the server echoes it."""

import base64
import json
import sqlite3
from contextlib import closing
from urllib.parse import quote, quote_plus

import pytest
from support import Reply, cli, verdict
from support.apps import CLIENT_SECRET, PASSWORD

SECRET = "p+ss:w%rd/4711"
AWS = {"type": "aws_sigv4", "access_key": "AKIDEXAMPLE", "region": "eu-west-1", "service": "s3"}


@pytest.fixture
def everything_shown(project, server, claude):
    def echo(seen):
        if not seen.header("Authorization") and "digest" in seen.target:
            return Reply({}, 401, {"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})
        return Reply({"said": [seen.target, *(value for _, value in seen.headers)]})

    def run(auth):
        server.on("*", echo)
        claude.answers(verdict(reason="It echoes."))
        step = {"url": f"/{auth['type']}", "extract": {"said": "said"}}
        project.collection(step | {"check": "$.said == 1"}, step | {"assert": "it echoes"}, auth=auth)
        reports = {kind: project.root / f"report.{kind}" for kind in ("json", "junit", "html")}
        code, out, err = cli("run", *(f"--report-{kind}={path}" for kind, path in reports.items()))
        assert (code, len(claude.requests)) == (1, 1), out + err
        kept = []
        for path in (project.root / ".wasptui").glob("*"):
            kept.append(path.read_bytes().decode(errors="replace"))
            if kept[-1].startswith("SQLite"):
                with closing(sqlite3.connect(path)) as database:
                    kept += database.iterdump()
        files = (path.read_text() for path in reports.values())
        return "\n".join([out, err, claude.last.body.decode(), *files, *kept])

    return run


def assert_hidden(shown, *secrets):
    assert "••••••" in shown
    for secret in filter(None, secrets):
        encoded = base64.b64encode(secret.encode()).decode()
        for form in (secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1], encoded):
            assert form not in shown


@pytest.mark.parametrize(
    "auth",
    [
        {"type": "bearer", "token": SECRET},
        {"type": "basic", "username": "ada", "password": SECRET},
        {"type": "basic", "username": SECRET},
        {"type": "digest", "username": "ada", "password": SECRET},
        {"type": "api_key", "name": "X-Shop", "value": SECRET},
        {"type": "api_key", "name": "k", "in": "query", "value": SECRET},
        AWS | {"secret_key": SECRET, "session_token": "session/4711+token"},
    ],
    ids=lambda auth: "-".join([auth["type"], *list(auth)[1:]]),
)
def test_typed_credentials(everything_shown, server, auth):
    shown = everything_shown(auth)
    signature = (server.last.header("Authorization") or "").rpartition(" ")[2]
    proof = signature if auth["type"] != "digest" else server.last.header("Authorization").split('"')[9]
    assert_hidden(shown, SECRET, auth.get("session_token"), proof)


@pytest.mark.parametrize("grant", ["client_credentials", "password", "device"])
def test_oauth2(everything_shown, oauth, grant):
    oauth.approval = True
    shown = everything_shown(oauth.auth(grant))
    assert oauth.issued
    assert_hidden(shown, CLIENT_SECRET, PASSWORD, *oauth.issued, *oauth.devices)
