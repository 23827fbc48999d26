"""`wasptui judge-test`."""

import argparse
import asyncio
import sys
from collections import Counter
from pathlib import Path
from time import perf_counter

from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.errors import LoadError, Problem
from wasptui.core.judge.judge_test import Case, Tried, built_in_cases, try_case
from wasptui.core.judge.model import Model
from wasptui.core.judge.trial import renew
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import count, duration, shorten


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=arguments.absolute, metavar="PATH", help="a workspace (this folder's)"
    )


def execute(options: argparse.Namespace) -> int:
    if options.path and not options.path.exists():
        raise LoadError(Problem("no such file or folder", options.path))
    workspace = find_workspace(options.path or Path.cwd())
    masker = workspace.teach_secrets(Masker())
    model, output, cases = Model(workspace), Output(sys.stdout), built_in_cases()
    model.require()
    must_fail = sum(not case.is_true for case in cases)
    output.line(
        (model.config.model, "strong"),
        f" on {len(cases)} model-labelled cases, of which {must_fail} must fail",
    )
    started = perf_counter()
    tried = asyncio.run(_try_all(model, cases, output, masker))
    marks = Counter(each.mark for each in tried)
    took_ms = (perf_counter() - started) * 1000
    trial = renew(model, tried) if model.config.is_self_hosted else None
    _summarise(tried, marks, took_ms, trial, output, masker)
    return 1 if marks["false pass"] else 2 if marks["unjudged"] else 0


async def _try_all(model: Model, cases: list[Case], output: Output, masker: Masker) -> list[Tried]:
    """Side by side, and shown in order as they come."""
    tasks = [asyncio.create_task(try_case(model, case)) for case in cases]
    try:
        for number, task in enumerate(tasks):
            if output.is_fancy:
                output.stream.write(f"{number}/{len(tasks)}")
                output.stream.flush()
            case, verdict = tried = await task
            if output.is_fancy:
                output.stream.write("\r\x1b[K")
            if tried.mark.startswith("false"):
                role = "skipped" if case.is_true else "failed"
                output.line((f"✗ {tried.mark}", role), f"  “{case.sentence}”", (f"  {case.trap}", "dim"))
                output.line((f"    {shorten(masker.mask(verdict.reason), 300)}", "dim"))
        return [task.result() for task in tasks]
    finally:
        for task in tasks:
            task.cancel()
        await model.close()


def _summarise(
    tried: list[Tried], marks: Counter[str], took_ms: float, trial: str | None, output: Output, masker: Masker
) -> None:
    verdicts = [each.verdict for each in tried]
    for reason, times in Counter(each.reason for each in verdicts if each.outcome == "unjudged").items():
        output.line((f"– {count(times, 'case')} unjudged", "skipped"), f"  {masker.mask(reason)}")
    tokens_in = sum(each.input_tokens for each in verdicts)
    tokens_out = sum(each.output_tokens for each in verdicts)
    right, judged = marks["right"], len(tried) - marks["unjudged"]
    rows = {
        "accuracy": f"{right} of {judged} ({right / judged:.0%})" if judged else "not measured",
        "false passes": marks["false pass"],
        "false fails": marks["false fail"],
        "unjudged": marks["unjudged"],
        "time": duration(took_ms),
        "answered by": ", ".join(sorted({each.model for each in verdicts if each.model})) or "no model",
        "tokens": f"{tokens_in:,} in, {tokens_out:,} out",
        **({"trial": trial} if trial else {}),
    }
    output.line()
    for name, value in rows.items():
        output.line((f"{name:14}", "dim"), masker.mask(str(value)))
    if marks["false pass"]:
        output.line(("This model passes responses that are wrong. Do not let it gate a merge.", "failed"))
    elif marks["unjudged"]:
        output.line(("The test is incomplete, because some cases got no verdict.", "failed"))
