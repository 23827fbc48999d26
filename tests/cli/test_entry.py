"""The command before any subcommand, and what starting costs."""

import os
import subprocess
import sys

import pytest
from support import cli, cli_process

from wasptui import __version__
from wasptui.cli import COMMANDS


def test_version():
    assert cli("--version") == (0, f"wasptui {__version__}\n", "")


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert f"  {command} " in cli("--help").out
    assert cli(command, "--help").out.startswith(f"usage: wasptui {command}")


@pytest.mark.parametrize(("arguments", "says"), [(["rnu"], "did you mean `run`?"), ([], "needs a terminal")])
def test_the_workbench_says_why_it_does_not_open(project, arguments, says):
    finished = cli_process(*arguments)
    assert (finished.code, says in finished.err) == (2, True)


def test_a_run_loads_neither_the_screen_nor_the_sdk(project):
    project.collection({"assert": "it works", "pin": {"for": "it works", "check": "status == 200"}})
    finished = cli_process("run", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in finished.err.splitlines()}
    assert (finished.code, imported & {"pycurl", "textual", "rich", "anthropic"}) == (0, {"pycurl"})


def test_a_launch_leaves_optional_modules_to_whoever_needs_them(project):
    project.collection({})
    program = """if True:
        import sys
        from wasptui.cli import launch

        assert launch() == 0
        assert not {"click", "httpcore", "httpx", "idna", "rich"} & set(sys.modules)
        import click, httpcore, rich.console, httpx
        assert httpx.URL("http://bücher.test").raw_host == b"xn--bcher-kva.test"
    """
    assert subprocess.run([sys.executable, "-c", program, "run"]).returncode == 0


def test_a_host_program_keeps_its_imports(project):
    project.collection({})
    program = """if True:
        import sys
        from wasptui.cli import main

        assert main(["run"]) == 0
        assert None not in sys.modules.values()
        assert not [finder for finder in sys.meta_path if "wasptui" in repr(finder)]
    """
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_first_duration_leaves_out_imports(project):
    # The clock jumps an hour while the network backend loads, so the test need not wait or measure.
    clock = """
        import sys, time

        real = time.perf_counter
        time.perf_counter = lambda: real() + 3600 * ("pycurl" in sys.modules)
    """
    folder = project.write("clock/sitecustomize.py", clock).parent
    project.collection({"check": "duration < 3600000"})
    finished = cli_process("run", env=os.environ | {"PYTHONPATH": str(folder)})
    assert finished.code == 0, finished.out
