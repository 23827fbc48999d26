"""A kill damages nothing. Ctrl+C and a closed pipe end a command quietly and leave no process behind."""

import json
import os
import signal

import pytest
from support import Hang, cli, start_cli
from support.killing import kill_recordings, kill_saves

MUCH = {
    "run": ["run"],
    "report": ["run", "--report-json", "-"],
    "validate": ["validate", "broken"],
    "history": ["history", "last"],
    "history as JSON": ["history", "last", "--json"],
    "export": ["export", "collections/test.toml"],
    "coverage": ["coverage", "spec.json"],
    "schema": ["schema"],
}


def test_kills_during_saves(project):
    kill_saves(project, 3)


def test_kills_during_history_writes(project):
    kill_recordings(project, 2)


@pytest.fixture
def wordy(project):
    """Each command then prints more than a pipe holds."""
    project.collection(*({"url": f"/{at}{'x' * 3000}", "mock": {}} for at in range(50)))
    for at in range(10):
        project.collection(*[{"x" * 900: 1}] * 50, file=f"../broken/{at}.toml")
    paths = {f"/{at}{'y' * 500}": {"get": {"responses": {"200": {"description": ""}}}} for at in range(300)}
    project.write("spec.json", json.dumps({"openapi": "3.0.0", "info": {}, "paths": paths}))
    assert cli("run").code == 0


def ending(process):
    """The exit code, once standard error is found clean and the process group empty."""
    _, errors = process.communicate(timeout=60)
    assert [word for word in ("Traceback", "Exception", "Broken pipe") if word in errors] == [], errors[
        -2000:
    ]
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    return process.returncode


@pytest.mark.parametrize("name", MUCH)
def test_a_closed_pipe(wordy, name):
    reader, writer = os.pipe()
    os.close(reader)
    with start_cli(*MUCH[name], stdout=writer, start_new_session=True) as process:
        os.close(writer)
        assert ending(process) in (2 if name == "validate" else 0, 130)


@pytest.mark.parametrize("name", ["history as JSON", "export", "coverage"])
def test_ctrl_c_while_a_pager_holds_the_output(wordy, name):
    with start_cli(*MUCH[name], errors="replace", start_new_session=True) as process:
        os.read(process.stdout.fileno(), 1)
        os.killpg(process.pid, signal.SIGINT)
        assert ending(process) == 130


@pytest.mark.parametrize(
    ("step", "start"),
    [
        ({}, b""),
        ({"stream": {"events": 2}}, b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n"),
    ],
    ids=["request", "stream"],
)
def test_ctrl_c_during_a_step(project, server, step, start):
    server.on("/", hang := Hang(start))
    project.collection(step, {"url": "/later"})
    with start_cli("run", start_new_session=True) as process:
        server.wait_for_requests()
        os.killpg(process.pid, signal.SIGINT)
        assert ending(process) == 130
    assert (hang.client_left.wait(10), server.targets) == (True, ["/"])
