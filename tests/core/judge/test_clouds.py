"""Claude through Bedrock and Vertex: the SDK's own clients, with made-up credentials, against a scripted server."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from support import Reply, Server, cli, message, verdict
from support.manual import example

from wasptui.core.secrets.masker import MASK

STEP = {"assert": "the user was created", "mock": {}}
BEDROCK = tomllib.loads(example("assertions.md", 'provider = "bedrock"'))["judge"]
VERTEX = {"provider": "vertex", "project": "shop", "region": "europe-west1"}
NO_SCHEMA = Reply({"message": "output_config.format: Extra inputs are not permitted"}, 400)


@pytest.fixture
def only_loopback():
    """A network namespace for this thread and those it starts, since the clouds' libraries know real hosts."""
    if not (sys.platform == "linux" and shutil.which("ip")):
        pytest.skip("a network namespace needs Linux and `ip`")
    before = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    try:
        os.unshare(os.CLONE_NEWNET)
    except OSError:
        os.close(before)
        pytest.skip("this user may not make a network namespace")
    try:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        yield
    finally:
        os.setns(before, os.CLONE_NEWNET)
        os.close(before)


@pytest.fixture
def cloud(project, only_loopback, monkeypatch, home):
    for name in [*os.environ]:
        if name.startswith(("AWS_", "GOOGLE_", "GCE_", "CLOUD")):
            monkeypatch.delenv(name)
    with Server() as running:
        running.on("*", verdict())
        running.on("/token", Reply({"access_token": "made-up-google", "expires_in": 3600}))
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {
            "type": "service_account",
            "project_id": "shop",
            "client_email": "judge@example.test",
            "private_key": key.decode(),
            "token_uri": f"{running.url}/token",
        }
        for name, value in {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "MADEUPKEYID",
            "AWS_SECRET_ACCESS_KEY": "made-up-secret",
            "AWS_SESSION_TOKEN": "made-up-session",
            "AWS_BEARER_TOKEN_BEDROCK": "",
            "NO_GCE_CHECK": "true",
            "GOOGLE_APPLICATION_CREDENTIALS": project.write(home / "account.json", json.dumps(account)),
            "ANTHROPIC_API_KEY": "made-up-for-anthropic",
            "ANTHROPIC_BEDROCK_BASE_URL": running.url,
            "ANTHROPIC_VERTEX_BASE_URL": f"{running.url}/v1",
        }.items():
            monkeypatch.setenv(name, str(value))
        yield running
        assert "for-anthropic" not in repr(running.requests)


def run(project, judge, *steps):
    project.write("wasptui.toml", {"judge": judge})
    project.collection(*steps or [STEP])
    return cli("run")


def test_bedrock_with_a_signature_and_with_its_own_key(project, cloud):
    assert run(project, BEDROCK).code == 0
    assert cloud.last.target == "/model/us.anthropic.claude-haiku-5-5/invoke"
    assert "/us-east-1/bedrock/aws4_request" in cloud.last.header("Authorization")
    project.write(".env", "AWS_BEARER_TOKEN_BEDROCK=made-up-bearer")
    cloud.on("*", verdict("fail"))
    assert (run(project, BEDROCK).code, cloud.last.header("Authorization")) == (1, "Bearer made-up-bearer")


def test_vertex_with_a_service_account(project, cloud):
    assert run(project, VERTEX).code == 0
    path = "/v1/projects/shop/locations/europe-west1/publishers/anthropic/models/claude-haiku-5-5:rawPredict"
    assert (cloud.targets, cloud.last.header("Authorization")) == (["/token", path], "Bearer made-up-google")


@pytest.mark.parametrize("judge", [BEDROCK, VERTEX])
def test_ask_goes_the_same_way(project, cloud, judge):
    project.write("wasptui.toml", {"judge": judge})
    cloud.on("*", message("Nothing."))
    assert cli("ask", "What is there?").out == "Nothing.\n"


def test_where_a_schema_is_refused_it_is_asked_for_in_words(project, cloud):
    fenced = message('```json\n{"reason": "Yes.", "verdict": "pass"}\n```')
    cloud.on("*", lambda seen: NO_SCHEMA if "output_config" in seen.json else fenced)
    assert run(project, {**BEDROCK, "at_once": 1}, STEP, STEP).code == 0
    assert (len(cloud.requests), '"enum": ["pass", "fail"]' in cloud.last.json["system"]) == (3, True)
    cloud.on("*", NO_SCHEMA)
    assert "Extra inputs" in run(project, BEDROCK).out


def test_each_clouds_refusals_are_read(project, cloud):
    throttled = Reply({"message": "Too many requests"}, 429)
    quoting = Reply({"message": "The canonical string was\nPOST made-up-session"}, 403)
    cloud.on("*", throttled, quoting, Reply([{"error": {"code": 404, "message": "No such model"}}], 404))
    assert f"Bedrock answered 403: The canonical string was POST {MASK}" in run(project, BEDROCK).out
    assert "Vertex answered 404: No such model" in run(project, VERTEX).out
    cloud.on("/token", Reply({"error": "invalid_grant", "error_description": "Account gone"}, 400))
    assert "Account gone" in run(project, VERTEX).out


@pytest.mark.parametrize(
    ("judge", "module"), [(BEDROCK, "boto3"), (VERTEX, "google.auth.transport.requests")]
)
def test_a_missing_extra_is_named(project, cloud, monkeypatch, judge, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert f".[{judge['provider']}]" in run(project, judge).out


@pytest.mark.parametrize(
    ("judge", "said"),
    [
        ({"provider": "bedrock", "model": "any"}, "needs `region`"),
        ({"provider": "bedrock"}, "needs `model`"),
        ({"provider": "vertex"}, "needs `project`"),
        ({**VERTEX, "region": "example.test/"}, "not a region's name"),
        ({**VERTEX, "base_url": "http://127.0.0.1"}, '`base_url` is for provider = "openai-compatible"'),
        ({"region": "us-east-1"}, '`region` is for provider = "bedrock" or "vertex"'),
    ],
)
def test_a_setting_that_is_missing_or_wrong(project, cloud, judge, said):
    done = run(project, judge)
    assert (done.code > 0, said in done.out + done.err, cloud.requests) == (True, True, [])


def test_requiring_a_local_model_forbids_both(project, cloud, monkeypatch):
    monkeypatch.setenv("WASPTUI_REQUIRE_LOCAL_AI", "1")
    assert all("forbids a hosted model" in run(project, judge).out for judge in (BEDROCK, VERTEX))
    assert cloud.requests == []
