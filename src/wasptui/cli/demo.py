"""`wasptui demo`."""

import argparse
import tempfile
from contextlib import chdir
from pathlib import Path

from wasptui.cli import main
from wasptui.demo import create_workspace
from wasptui.demo.server import serving


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", action="store_true", help="run the examples without the workbench")


def execute(options: argparse.Namespace) -> int:
    with serving() as url, tempfile.TemporaryDirectory(prefix="wasptui-demo-") as folder, chdir(folder):
        create_workspace(Path(folder), url)
        return main(["run"] if options.run else [])
