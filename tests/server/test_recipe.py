"""The shell recipe in docs/serve.md, run as a pipeline would run it."""

import os
import subprocess

import pytest
from support import Reply, refusing_url
from support.manual import example
from support.programs import program

RECIPE = example("serve.md", "jq")


@pytest.fixture(params=["-ec", "-c"])
def passes(request):
    def run(url):
        command = [program("bash"), request.param, RECIPE]
        return subprocess.run(command, env=os.environ | {"TRIGGER_URL": url}, timeout=60).returncode == 0

    program("curl")
    program("jq")
    return run


def test_it_passes_only_when_the_run_does(project, serve, passes):
    url = serve().link("trigger")
    assert passes(url)
    assert not passes(url + "0")
    project.collection({"check": "status == 500"})
    assert not passes(url)


def test_it_fails_without_a_verdict(server, passes):
    server.on("/running", Reply({"status": "running"}, 202))
    server.on("/empty", Reply(b"", 502))
    with refusing_url() as down:
        assert not any(map(passes, [down, f"{server.url}/running", f"{server.url}/empty"]))
