"""The load's own processes. Only they import Locust, and each ends when its pipe to the starter closes."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from typing import Any

from wasptui.core.errors import LoadError, Problem, lacks_extra

MESSAGE = "wasptui"  # the type of all of ours on Locust's link

_ENDING_SECONDS = 3


def require_locust() -> None:
    if not find_spec("locust"):
        raise LoadError(Problem(lacks_extra("a load run", "load")))


def own_pipe() -> Connection:
    """In such a process: its end of the pipe."""
    os.set_inheritable(descriptor := int(sys.argv[1]), False)
    return Connection(descriptor)


class Process:
    """It is in a session of its own, so Ctrl+C reaches only its starter, which stops it in good order."""

    def __init__(self, module: str) -> None:
        self.pipe, theirs = Pipe()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `wait` closes it
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"wasptui.core.load.{module}", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                # Patched by gevent, asyncio would lose epoll, threads and subprocesses.
                env={**os.environ, "LOCUST_SKIP_MONKEY_PATCH": "1"},
            )

    def send(self, message: Any) -> None:
        with suppress(OSError):  # `receive` tells that it has ended
            self.pipe.send(message)

    def receive(self) -> Any:
        """None once it has ended."""
        try:
            return self.pipe.recv()
        except EOFError, OSError:
            return None

    def how_it_ended(self) -> str:
        """Not masked, and "" if it ended well."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_ENDING_SECONDS)
        if (code := self._process.returncode or 0) < 0:
            return f"it was ended by signal {-code}"
        if not code:
            return ""
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {code}"

    def kill(self) -> None:
        if self._process.poll() is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def wait(self) -> None:
        """For its end, after the pipe was closed."""
        try:
            self._process.wait(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
            self._process.wait()
        self._errors.close()


def end_all(*processes: Process) -> None:
    for each in processes:
        each.pipe.close()
    for each in processes:
        each.wait()
