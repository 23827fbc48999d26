"""`wasptui proposals`."""

import argparse
import sys

from wasptui.agent import proposals
from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core.editing.diffs import diff_lines
from wasptui.core.errors import WasptuiError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=("list", "show", "apply", "reject"))
    parser.add_argument("number", nargs="?", type=arguments.whole_number, metavar="NUMBER")
    arguments.add_folder(parser, "--path")


def execute(options: argparse.Namespace) -> int:
    workspace, output = arguments.locate(options.path)[0], Output(sys.stdout)
    chosen = [each for each in proposals.pending(workspace) if options.number in (None, each.id)]
    if (options.action != "list" or options.number) and not (options.number and chosen):
        raise WasptuiError("give the number of a waiting proposal; `wasptui proposals` lists them")
    for proposal in chosen:
        masker = proposals.masker_for(workspace, proposal)
        output.line((proposal.title, "strong"))
        output.line(f"  The agent says: {proposal.reason}")
        if options.action != "reject":
            for line in diff_lines(proposal.before, proposal.after, masker.mask):
                output.line("  ", line)
    if options.action == "apply":
        proposals.apply(workspace, chosen[0])
        output.line(("Applied.", "passed"))
    elif options.action == "reject":
        proposals.settle(workspace, chosen[0], "rejected")
        output.line("Rejected.")
    else:
        output.line(
            "Decide with: wasptui proposals apply|reject NUMBER" if chosen else "No proposal is waiting."
        )
    return 0
