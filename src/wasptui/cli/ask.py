"""`wasptui ask`."""

import argparse
import asyncio
import sys

from wasptui.agent.keys import ALL_SCOPES
from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core import limits
from wasptui.core.errors import WasptuiError
lazy from wasptui.agent.asking import ask
lazy from wasptui.agent.gate import Gate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("goal", metavar="GOAL", help="what you want, in a sentence or two")
    arguments.add_folder(parser)
    allow = "allow this for the conversation; without it, WASPTUI_AGENT_KEY decides"
    parser.add_argument("--scope", action="append", default=[], choices=ALL_SCOPES, help=allow)
    turns, cap = limits.AGENT_TURNS, "the cap (%(default)s)"
    parser.add_argument("--max-turns", type=arguments.whole_number, default=turns, metavar="N", help=cap)
    parser.add_argument("--model", help="a Claude model, in place of the judge's")


def execute(options: argparse.Namespace) -> int:
    if not options.goal.strip():
        raise WasptuiError("say what you want done")
    output = Output(sys.stdout)

    def show(text: str, role: str = "strong") -> None:
        output.line((text, role))
        sys.stdout.flush()

    workspace, folder = arguments.locate(options.path)
    gate = Gate(workspace, folder, "ask", frozenset(options.scope), show)
    asyncio.run(ask(options.goal, workspace, gate, show, options.max_turns, options.model))
    return 0
