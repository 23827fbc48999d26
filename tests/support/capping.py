"""The command line under a cap on memory and time."""

import subprocess
import sys


def capped(*arguments):
    """The exit code and all that was printed, within 1 GB of address space and 20 s of processor time."""
    command = [
        "sh",
        "-c",
        'ulimit -v 1000000; ulimit -t 20; exec "$@"',
        "sh",
        sys.executable,
        "-m",
        "wasptui",
    ]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr
