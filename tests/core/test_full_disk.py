"""A write that fails half way destroys nothing, and leaves no part of a file."""

import json
import os
import resource

import pytest
from support import cli, cli_process, start_cli


def with_room(size, *arguments):
    return cli_process(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))


def test_the_only_baseline_stands(project):
    project.collection({})
    assert cli("run", "--report-json", "last.json").code == 0
    before = (project.root / "last.json").read_bytes()
    done = with_room(200, "run", "--baseline", "last.json", "--report-json", "last.json")
    assert (done.code, "the report cannot be written" in done.err) == (2, True)
    assert ((project.root / "last.json").read_bytes(), list(project.root.glob(".*.tmp"))) == (before, [])


def test_init_leaves_no_half_file_to_keep(tmp_path):
    assert with_room(30, "init", tmp_path).code == 2
    assert "kept" not in cli("init", tmp_path).out


def test_the_state_folder_is_ignored_by_git_once_there_is_room(project):
    project.collection({})
    with_room(0, "run")
    assert cli("run").code == 0
    assert (project.root / ".wasptui/.gitignore").read_text() == "*\n"


def test_a_report_goes_into_a_fifo(project):
    project.collection({})
    os.mkfifo(fifo := project.root / "fifo")
    with start_cli("run", "--report-json", fifo) as process:
        assert json.loads(fifo.read_bytes())["passed"]
        assert (process.wait(60), fifo.is_fifo()) == (0, True)


@pytest.mark.parametrize("target", ["/dev/stderr", "/dev/fd/2", "link"])
def test_a_report_goes_into_the_file_that_is_open_on_a_descriptor(project, target):
    project.collection({})
    (project.root / "link").symlink_to("/dev/stderr")
    with (project.root / "log").open("w+") as log:
        assert cli_process("run", "--report-json", target, stderr=log).code == 0
        assert json.load(log)["passed"]


def test_a_report_in_a_read_only_folder_is_overwritten(project):
    project.collection({})
    report = project.write("out/report.json", "x" * 100_000)
    report.parent.chmod(0o555)
    assert cli("run", "--report-json", report).code == 0
    assert json.loads(report.read_text())["passed"]
