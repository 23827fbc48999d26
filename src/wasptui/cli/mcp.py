"""`wasptui mcp`."""

import argparse
import asyncio
import sys

from wasptui.cli import arguments
from wasptui.cli.output import Output
lazy from wasptui.agent.gate import Gate
lazy from wasptui.agent.mcp_server import serve


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_folder(parser)


def execute(options: argparse.Namespace) -> int:
    asyncio.run(serve(Gate(*arguments.locate(options.path), "mcp", notify=Output(sys.stderr).line)))
    return 0
