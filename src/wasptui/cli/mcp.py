"""`wasptui mcp`."""

from __future__ import annotations

import argparse
import asyncio
import sys

from wasptui.cli import selection
from wasptui.cli.output import Output


def configure(parser: argparse.ArgumentParser) -> None:
    selection.add_folder(parser)


def execute(options: argparse.Namespace) -> int:
    from wasptui.agent.gate import Gate
    from wasptui.agent.mcp_server import serve

    asyncio.run(serve(Gate(*selection.locate(options.path), "mcp", notify=Output(sys.stderr).line)))
    return 0
