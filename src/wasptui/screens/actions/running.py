"""Starting, following and stopping runs."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from typing import TYPE_CHECKING

from wasptui.core import text
from wasptui.core.errors import WasptuiError
from wasptui.core.run.results import MARKS
from wasptui.core.run.session import Scope
from wasptui.screens.actions.moving import read_everything
from wasptui.screens.dialog import Flow
from wasptui.screens.dialogs import Choice, Option, Picker
from wasptui.state.live_run import LiveRun, Plan
from wasptui.state.sheet import Sheet, Slot

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


def _in_file(sheet: Sheet) -> list[Slot]:
    return [slot for slot in sheet.slots if not sheet.is_scratch(slot)] if sheet.collection else []


def start(ui: Workbench, plan: Plan, *, afresh: bool, tab: str = "checks") -> Flow[None]:
    bench = ui.bench
    if bench.run:
        raise WasptuiError(f"A run is under way; {ui.keymap.label('cancel_run')} cancels it")
    plan = {sheet: slots for sheet, slots in plan.items() if slots}
    if not plan:
        raise WasptuiError("There is nothing to run")
    yield from ()
    for sheet in plan if afresh else ():
        sheet.scope = Scope()
    bench.run = LiveRun(bench.engine, bench.session, plan, ui.wake)
    ui.follows_run = afresh
    if ui.panes.tab == "request" or (tab == "response" and ui.panes.tab == "vars"):
        ui.panes.tab = tab


def run_collection(ui: Workbench) -> Flow[None]:
    ui.sheet.saved_form  # noqa: B018 - it refuses a broken file
    yield from start(ui, {ui.sheet: _in_file(ui.sheet)}, afresh=True)


def run_to_here(ui: Workbench) -> Flow[None]:
    yield from start(ui, {ui.sheet: ui.sheet.slots[: ui.slot.step.index + 1]}, afresh=True)


def run_everything(ui: Workbench) -> Flow[None]:
    yield from read_everything(ui)
    yield from start(ui, {sheet: _in_file(sheet) for sheet in ui.bench.shelf.ordered}, afresh=True)
    if len(ui.bench.shelf.sheets) > 1 and not ui.panes.tree.display:
        ui.panes.focus = "tree"


def run_failures(ui: Workbench) -> Flow[None]:
    """With the steps that were skipped for their sake, and the variables captured so far."""
    failing = [
        sheet for sheet in ui.bench.shelf.ordered if any(slot.state == "failed" for slot in _in_file(sheet))
    ]
    if not failing:
        raise WasptuiError("No step has failed")
    plan = {
        sheet: [slot for slot in _in_file(sheet) if slot.state in ("failed", "skipped")] for sheet in failing
    }
    yield from start(ui, plan, afresh=False)


def send_step(ui: Workbench) -> Flow[None]:
    sheet, slot = ui.sheet, ui.slot
    assert sheet.collection
    usage = ui.bench.session.usage(sheet.collection, sheet.scope)
    producers = usage.producers(slot.step, sheet.collection.steps[: slot.step.index])
    if producers and not ui.bench.run:
        names = ", ".join(f"<<{name}>>" for name in usage.lacking(slot.step))
        numbers = text.shorten(", ".join(str(step.index + 1) for step in producers), 40)
        yield Choice(f"It needs {names}.", {"y": f"run step{'s' * (len(producers) > 1)} {numbers} first"})
    yield from start(
        ui, {sheet: [*(sheet.slots[step.index] for step in producers), slot]}, afresh=False, tab="response"
    )


def cancel_run(ui: Workbench) -> None:
    ui.say("Cancelled" if ui.bench.run else "Nothing is running")
    ui.bench.cancel_run()


def follow_run(ui: Workbench) -> None:
    run, sheet = ui.bench.run, ui.sheet
    assert run
    is_over = run.drain()
    follows = ui.follows_run and not ui.dialog and sheet in run.latest
    if follows:
        failed = (slot for slot in run.plan[sheet] if slot.state == "failed")
        target = next(failed, run.latest[sheet]) if is_over else run.latest[sheet]
        sheet.cursor = target.step.index if target in sheet.slots else sheet.cursor
    if is_over:
        ui.bench.run = None
        totals = Counter(slot.state for slot in run.slots)
        broken = sum(each.collection is None for each in ui.bench.shelf.ordered) if len(run.plan) > 1 else 0
        parts = [f"{totals[outcome]} {outcome}" for outcome in MARKS if totals[outcome]]
        parts += [f"{text.count(broken, 'file')} could not run"] * bool(broken)
        if totals.total() > 1 and not ui.dialog:
            advice = f"; {ui.keymap.label('next_failure')} goes to the next failure" * (totals["failed"] > 0)
            took = text.duration(run.run.result.duration_ms)
            ui.say(
                f"{', '.join(parts)} in {took}{advice}", "failed" if totals["failed"] or broken else "passed"
            )


def next_failure(ui: Workbench) -> None:
    details, outline = ui.details, ui.panes.detail
    if ui.panes.context == "response" and details.search:
        if matches := details.matches:
            outline.reveal(matches[bisect_right(matches, outline.cursor) % len(matches)])
        return
    sheets = ui.bench.shelf.ordered
    here = sheets.index(ui.sheet) if ui.sheet in sheets else 0
    later = [
        (sheet, slot)
        for sheet in sheets[here:] + sheets[:here]
        for slot in _in_file(sheet)
        if slot.state == "failed"
    ]
    if not later:
        raise WasptuiError("No step has failed")
    ahead = (pair for pair in later if pair[0] is not ui.sheet or pair[1].step.index > ui.sheet.cursor)
    ui.bench.sheet, slot = next(ahead, later[0])
    ui.sheet.cursor, ui.follows_run, ui.panes.focus, ui.panes.tab = slot.step.index, False, "steps", "checks"


def choose_environment(ui: Workbench) -> Flow[None]:
    workspace = ui.bench.workspace
    if not workspace.environments:
        raise WasptuiError("There are no environments; `wasptui init` writes a wasptui.toml to hold them")
    options = [
        Option(name, each, [(ui.bench.masker.mask(each.base_url or ""), "dim")])
        for name, each in workspace.environments.items()
    ]
    chosen = yield Picker("Environment", options, "switch")
    if chosen.name != ui.bench.session.environment.name:
        ui.bench.use(workspace, chosen)
        ui.say(f"Now on {chosen.name}; captured values and cookies are cleared")
