import shutil
import subprocess

import jsonschema_rs
import pytest
import tomli
from support import cli

from wasptui.demo import EXAMPLES


def validator(*arguments):
    return jsonschema_rs.validator_for(cli("schema", *arguments).json)


def test_the_schema_takes_the_examples():
    files = list(EXAMPLES.rglob("*.toml"))
    assert files
    assert all(validator().is_valid(tomli.loads(file.read_text())) for file in files)


@pytest.mark.parametrize(
    "step",
    [
        {},
        {"url": "/", "chek": "status == 200"},
        {"url": "/", "retries": -1},
        {"url": "/", "check": [1]},
        {"url": "/", "auth": {"type": "magic"}},
        {"url": "/", "multipart": {"f": [{"fil": "a"}]}},
    ],
)
def test_the_schema_refuses_what_the_loader_refuses(project, step):
    assert not validator().is_valid({"step": [step]})
    assert cli("validate", project.write("collections/a.toml", {"step": [step]})).code == 2


def test_the_workspace_has_a_schema_too():
    assert validator("workspace").is_valid({"env": {"prod": {"production": True}}})
    assert not validator("workspace").is_valid({"env": {"prod": {"production": "yes"}}})


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("va", "validate"),
        ("run --ba", "--bail"),
        ("run --judge n", "never"),
        ("validate coll", "collections"),
    ],
)
def test_bash_completes(project, words, offered):
    project.collection({})
    script = f"""{cli("completion", "bash").out}
        COMP_WORDS=(wasptui {words}); COMP_CWORD={len(words.split())}; COMP_LINE="wasptui {words}"
        _shtab_wasptui; printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    assert offered in subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split()


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_every_option(shell):
    assert "allow-production" in cli("completion", shell).out
