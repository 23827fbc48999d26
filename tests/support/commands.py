"""The command line, in this process or in one of its own."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from wasptui.cli import main


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def steps(self):
        """Of the JSON report that is its output."""
        return [step for collection in self.json["collections"] for step in collection["steps"]]

    @property
    def outcomes(self):
        return [step["outcome"] for step in self.steps]


def run_report(*arguments):
    """`wasptui run`, with its JSON report as the output."""
    return cli("run", "--report-json", "-", *arguments)


def cli(*arguments):
    """In this process, which is quick. Commands start their own event loop, so not from an async test."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            code = main([*map(str, arguments)])
        except SystemExit as stop:
            code = stop.code
    return Finished(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def start_cli(*arguments, **options):
    """`options` are Popen's."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "wasptui", *map(str, arguments)]
    return subprocess.Popen(command, encoding="utf-8", **(streams | options))


def cli_process(*arguments, **options):
    with start_cli(*arguments, **options) as process:
        try:
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    return Finished(process.returncode, out, err)
