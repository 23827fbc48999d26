"""What only a real process on a real terminal can show."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress

import pyte
import pytest
from support.server import PATIENCE

SECRET = "p+ss:w%rd"
CRASHING = """
import os, sys
from wasptui.cli import main
from wasptui.screens import actions
from wasptui.widgets.field import Field

def zoom(ui):
    undeclared = os.environ["UNDECLARED"]
    raise RuntimeError("broke on " + os.environ["WORD"])

actions.handler_of("zoom")  # loads the real one first, or it would replace this one
actions.action(zoom)
Field.action_select_all = zoom
sys.exit(main([]))
"""
RENAMING_THE_HOOK = """
import inspect, textwrap
from textual import app

source = textwrap.dedent(inspect.getsource(app.App._handle_exception))
exec(source.replace("_fatal_error", "_renamed").replace("self._exception ", "self._kept "), vars(app))
app.App._handle_exception, app.App._kept = app._handle_exception, None
app.App._renamed = app.App._fatal_error
del app.App._fatal_error
"""


class Terminal:
    def __init__(self, process, fd):
        self.process = process
        self.output = b""
        self._fd = fd
        self._screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)

    def type(self, text):
        os.write(self._fd, text.encode())

    def close(self):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._fd)

    def read(self, seconds=0.02):
        data = b""
        with suppress(OSError):  # the other end has closed
            data = os.read(self._fd, 65536) if select.select([self._fd], [], [], seconds)[0] else b""
        self.output += data
        self._stream.feed(data)
        return data

    def until(self, condition):
        deadline = time.monotonic() + 2 * PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self._screen.display)
            self.read()

    def sees(self, text):
        self.until(lambda: text in "\n".join(self._screen.display))

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None and not self.read())
        return self.process.returncode


@contextmanager
def terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    process = subprocess.Popen(
        [sys.executable, *(arguments or ("-m", "wasptui"))],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"} | environment,
        start_new_session=True,
    )
    os.close(theirs)
    try:
        yield Terminal(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def drafts(project):
    files = project.root.glob(".wasptui/drafts/*.json")
    return json.dumps([json.loads(file.read_text()) for file in files])


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL], ids=["SIGHUP", "SIGKILL"])
def test_a_dropped_connection_loses_nothing(project, number):
    path = project.collection({"url": "/saved"})
    with terminal() as first:
        first.sees("/saved")
        first.type("e-typed")
        first.sees("/saved-typed")
        if number == signal.SIGKILL:  # it gives no notice, so only what is on disk by then can come back
            first.until(lambda: "-typed" in drafts(project))
        first.process.send_signal(number)
        assert first.exit_code() != 0
    with terminal() as second:
        second.sees("ended with unsaved work")
        second.type("\r\x13\x11\x11")  # restore, save, leave the editor, quit
        assert second.exit_code() == 0
    assert "/saved-typed" in path.read_text()
    assert drafts(project) == "[]"


def test_a_terminal_that_closes_without_a_signal_ends_the_workbench(project):
    project.collection({"url": "/saved"})
    with terminal() as closing:  # it is not the controlling terminal, so no SIGHUP comes
        closing.sees("/saved")
        closing.type("e-typed")
        closing.sees("/saved-typed")
        closing.close()
        assert closing.exit_code() == 128 + signal.SIGHUP
    assert "-typed" in drafts(project)


@pytest.mark.parametrize("prelude", ["", RENAMING_THE_HOOK], ids=["as released", "hook renamed"])
@pytest.mark.parametrize(("keys", "draft"), [("Dz", "/saved"), ("e-typed\x1b[18~", "/saved-typed")])
def test_a_crash_report_shows_no_secret_and_keeps_the_edits(project, prelude, keys, draft):
    project.configure(secrets={"word": "WORD"})
    project.collection({"url": "/saved"})
    with terminal("-c", prelude + CRASHING, WORD=SECRET, UNDECLARED="only-in-a-local") as crashing:
        crashing.sees("/saved")
        crashing.type(keys)
        assert crashing.exit_code() == 1
    report = crashing.output.decode()
    assert "RuntimeError: broke on •" in report
    assert SECRET not in report
    assert "only-in-a-local" not in report
    assert draft in drafts(project)


def test_no_color_sends_no_colour_and_an_idle_screen_sends_nothing(project):
    project.collection({"mock": {"status": 200}})
    with terminal(NO_COLOR="1") as plain:
        plain.sees("MOCK")
        plain.type("r")
        plain.sees("1 passed")
        plain.type("e")
        plain.sees("last response")
        plain.until(lambda: not plain.read(1.2))  # longer than a cursor's blink or a look at the disk
    codes = {
        code for codes in re.findall(r"\x1b\[([\d;]*)m", plain.output.decode()) for code in codes.split(";")
    }
    assert not [code for code in codes if re.fullmatch(r"[349][0-8]|10[0-7]", code)]
