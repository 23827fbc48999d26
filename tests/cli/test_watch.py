"""`wasptui run --watch`."""

import itertools
import signal

import pytest
from support import cli, start_cli

from wasptui.core import limits
from wasptui.core.errors import LoadError
from wasptui.core.watching import Watch


def until_watching(process):
    assert any("Watching for changes" in line for line in process.stderr)


def test_it_runs_again_for_each_change_and_survives_a_broken_file(project, server):
    project.collection({"url": "/one"})
    source = project.write("src/app.py", "1")
    with start_cli("run", "--watch", "src", "--report-json", "src/report.json") as process:
        try:
            for change in (
                lambda: project.write("collections/test.toml", "[[step"),
                lambda: project.collection({"url": "/two"}),
                lambda: source.write_text("22"),
            ):
                until_watching(process)
                change()
            until_watching(process)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
        finally:
            process.kill()
    assert server.targets == ["/one", "/two", "/two"]


@pytest.mark.parametrize("options", [(), ("--allow-production",)])
def test_never_in_production(project, server, options):
    project.configure(production=True)
    project.collection({})
    finished = cli("run", "--watch", *options)
    assert (finished.code, server.requests) == (2, [])
    assert "never runs in production" in finished.err


def test_a_file_that_every_run_writes_starts_no_run_for_ever(project):
    watch, started = Watch([project.root]), []
    for size in range(1, 7):
        watch.after_run()
        project.write("server.db", "x" * size)
        project.write("server.log", "x" * size)
        started.append(bool(watch.settled_changes() + watch.settled_changes()))
    assert started == [True] * 4 + [False] * 2
    assert "server.db changes with every run" in watch.note


def test_too_many_files_are_refused(project, monkeypatch):
    monkeypatch.setattr(limits, "WATCHED_FILES", 2)
    for name in "abc":
        project.write(name, "")
    with pytest.raises(LoadError, match="more than 2 files"):
        Watch([project.root])


def test_a_slow_look_is_followed_by_a_rest(project, monkeypatch):
    path, now = project.write("a.txt", "1"), [100.0]
    monkeypatch.setattr("wasptui.core.watching.monotonic", lambda: now[0])
    monkeypatch.setattr(
        "wasptui.core.watching.thread_time", itertools.count().__next__
    )  # each look takes 1 s
    watch = Watch([path])
    assert watch.settled_changes() == []
    path.write_text("22")
    assert [watch.settled_changes() for _ in range(3)] == [[]] * 3
    now[0] += 6
    assert [watch.settled_changes() for _ in range(2)] == [[], [path]]
