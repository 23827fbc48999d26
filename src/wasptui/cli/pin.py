"""`wasptui pin`."""

import argparse
import asyncio
import sys

from wasptui.cli import selection
from wasptui.cli.console import Console
from wasptui.cli.output import Output
from wasptui.core.editing.changes import Table, change_step
from wasptui.core.editing.diffs import diff_lines
from wasptui.core.editing.document import Document, Version
from wasptui.core.editing.pins import pinned_table
from wasptui.core.engine.results import RunResult
from wasptui.core.engine.scheduler import Job
from wasptui.core.engine.target import Session
from wasptui.core.errors import WasptuiError
from wasptui.core.history.recording import RecordedRun
from wasptui.core.judge.model import ModelError
from wasptui.core.model.steps import Collection, Step
from wasptui.core.text import count, display_path

Outcomes = dict[tuple[Collection, Step], Table | WasptuiError]


def configure(parser: argparse.ArgumentParser) -> None:
    selection.add_paths(parser)
    selection.add_environment(parser)
    selection.add_production(parser)
    parser.add_argument("--yes", action="store_true", help="save the pins without asking")


def _wanting(collection: Collection) -> list[Step]:
    return [step for step in collection.steps if step.sentence and not step.is_pinned and not step.skip]


def execute(options: argparse.Namespace) -> int:
    workspace, found = selection.select(options.paths)
    session, output = selection.open_session(workspace, options, found), Output(sys.stdout)
    chosen = [collection for collection in found.collections if _wanting(collection)]
    if chosen:
        session.model.require()  # with no model to ask, nothing should be sent
    console = Console(output, session.masker)
    run = RecordedRun(session, map(Job, chosen), console, broken=found.broken, source="pin")
    problems = [problem for each in run.result.broken.values() for problem in each]
    Output(sys.stderr).problems(problems, session.masker)
    if not chosen:
        output.line("No sentence is waiting for a pin.")
        return 2 if problems else 0
    outcomes = asyncio.run(_propose_all(session, run, chosen))
    saved = sum(_offer(collection, outcomes, session, output, options.yes) for collection in chosen)
    output.line()
    output.line(f"{count(saved, 'sentence')} pinned, {len(outcomes) - saved} still judged")
    is_unasked = any(isinstance(each, dict) for each in outcomes.values()) and not (
        options.yes or sys.stdin.isatty()
    )
    if is_unasked:
        output.line("Nothing was saved: there is nobody to ask. Pass --yes to accept the pins.")
    if problems or is_unasked or run.result.exit_code == 2:
        return 2
    return 1 if run.result.exit_code or any(isinstance(each, ModelError) for each in outcomes.values()) else 0


async def _propose_all(session: Session, run: RecordedRun, chosen: list[Collection]) -> Outcomes:
    async def propose(result: RunResult, collection: Collection, step: Step) -> Table | WasptuiError:
        passes = [each.finished[step.index] for each in result.collections if each.collection is collection]
        try:
            return await pinned_table(session, step, passes) if passes else WasptuiError("it did not run")
        except WasptuiError as error:
            return error

    try:
        result = await run.execute()
        wanted = [(collection, step) for collection in chosen for step in _wanting(collection)]
        return dict(
            zip(wanted, await asyncio.gather(*(propose(result, *each) for each in wanted)), strict=True)
        )
    finally:
        await session.close()


def _offer(
    collection: Collection, outcomes: Outcomes, session: Session, output: Output, accepts_all: bool
) -> int:
    document = Document(collection.path, Version(collection.source.text, collection))
    current, mask, saved = collection, session.masker.mask, 0
    for step in _wanting(collection):
        outcome = outcomes[collection, step]
        output.line()
        output.line(
            (f"{display_path(collection.path)}:{current.line_of(step)}", "strong"),
            f"  “{mask(step.sentence or '')}”",
        )
        if isinstance(outcome, WasptuiError):
            output.line(("  stays judged: ", "skipped"), mask(str(outcome)))
            continue
        changed = change_step(current, step.index, outcome)
        for line in diff_lines(current.source.text, changed.source.text, session.masker.mask_source):
            output.line("  ", line)
        if accepts_all or _is_accepted():
            document.change(Version(changed.source.text, current := changed))
            document.save()
            saved += 1
    return saved


def _is_accepted() -> bool:
    try:
        return sys.stdin.isatty() and input("  Save this pin? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
