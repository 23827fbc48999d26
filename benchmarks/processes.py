"""The wall time and peak memory of a command, from its start to its exit. Linux only."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str]

PATIENCE_SECONDS = 600

# A process inherits its parent's peak memory, so the parent is a bare interpreter, smaller than any entrant.
_STARTER = """
import os, sys, time
commands = [each.split("\\x1f") for each in sys.argv[1:]]
started = time.perf_counter()
for each in commands:
    os.posix_spawnp(each[0], each, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
ends = [os.wait3(0) for _ in commands]
print(time.perf_counter() - started, sum(usage.ru_utime + usage.ru_stime for *_, usage in ends),
      max(usage.ru_maxrss for *_, usage in ends), max((os.waitstatus_to_exitcode(end[1]) for end in ends), key=abs))
"""


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak RSS of the largest process
    tree_megabytes: float  # the peak of all processes' summed PSS, where that is watched
    exit_code: int
    output: str  # its end


def measure(commands: Sequence[Command], folder: Path, watch_tree: bool = False) -> Measurement:
    """Run the commands at once, with `folder` as home and with output going to a file.

    `watch_tree` takes CPU, so the time of such a run is not to be used.
    """
    # Little is inherited, so no key, proxy or setting of the user's reaches the program.
    variables = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
    variables |= {"HOME": str(folder), "LANG": "C.UTF-8", "DO_NOT_TRACK": "1", "NO_UPDATE_NOTIFIER": "1"}
    starter = [sys.executable, "-I", "-S", "-c", _STARTER, *map("\x1f".join, commands)]
    tree_kilobytes, deadline = 0, time.monotonic() + PATIENCE_SECONDS
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            starter,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            process_group=0,
        ) as process,
    ):
        try:
            while watch_tree and process.poll() is None and time.monotonic() < deadline:
                tree_kilobytes = max(tree_kilobytes, kilobytes_below(process.pid))
                time.sleep(0.05)
            figures = process.communicate(timeout=max(1, deadline - time.monotonic()))[0].split()
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
        output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
        text = output.read().decode(errors="replace").strip()
    if not figures:
        raise SystemExit(f"{commands[0][0]} could not be started:\n{text}")
    seconds, cpu_seconds, kilobytes, exit_code = map(float, figures)
    return Measurement(seconds, cpu_seconds, kilobytes / 1024, tree_kilobytes / 1024, int(exit_code), text)


def kilobytes_below(parent: int) -> int:
    total = 0
    with suppress(OSError):  # a process may end at any moment
        for thread in Path(f"/proc/{parent}/task").iterdir():
            for child in (thread / "children").read_text().split():
                with suppress(OSError, IndexError):
                    total += int(
                        Path(f"/proc/{child}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]
                    )
                total += kilobytes_below(int(child))
    return total
