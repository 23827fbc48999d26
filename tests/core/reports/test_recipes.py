"""The shell of the recipes in docs/ci.md, run as each service would run it."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml12
from support import Reply
from support.manual import example

RECIPES = example("ci.md", "on: [push"), example("ci.md", "workflow_dispatch"), example("ci.md", "stages:")
SHORT, GITHUB, GITLAB = map(yaml12.parse_yaml, RECIPES)
SCRIPTS = {
    "github": [step["run"] for step in GITHUB["jobs"]["test"]["steps"] if "run" in step][-1],
    "gitlab": "\n".join(GITLAB["api-tests"]["script"]),
}


def test_the_usual_recipe_is_short_and_fails_when_the_api_does(project, server):
    step = SHORT["jobs"]["api-tests"]["steps"][-1]
    script = f'pip() {{ :; }}; wasptui() {{ "$PYTHON" -m wasptui "$@"; }}\n{step["run"]}'
    variables = os.environ | dict.fromkeys(step["env"], "a-long-secret") | {"PYTHON": sys.executable}
    staging = {"base_url": server.url, "secrets": {"password": "SHOP_PASSWORD"}}
    project.write("wasptui.toml", {"env": {"staging": staging}})
    project.collection({"query": {"p": "<<password>>"}})
    server.on("/", Reply({}), Reply({}, 404))
    codes = [
        subprocess.run(["sh", "-ec", script], env=variables, capture_output=True).returncode for _ in "ab"
    ]
    assert codes == [0, 1]
    assert len(RECIPES[0].splitlines()) <= 10


@pytest.mark.parametrize("service", SCRIPTS)
def test_a_job_fails_on_a_failure_or_a_regression_until_it_is_accepted(project, server, service):
    def job(**variables):
        shutil.rmtree(".wasptui", ignore_errors=True)
        script = f'wasptui() {{ "$PYTHON" -m wasptui "$@"; }}\n{SCRIPTS[service]}'
        variables |= {"PYTHON": sys.executable, "SHARD": "1", "CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "3"}
        return subprocess.run(
            ["sh", "-ec", script], env=os.environ | variables, capture_output=True
        ).returncode

    project.write("wasptui.toml", {"env": {"staging": {"base_url": server.url}}})
    project.collection({})
    server.on("/", Reply({}, 404), Reply({"a": 1}), Reply({}))
    assert [job(), job()] == [1, 0]
    shutil.copytree("reports", "baseline")
    assert [job(), job(ACCEPT="1")] == [1, 0]
