"""Starting, following and stopping runs."""

from bisect import bisect_right
from typing import TYPE_CHECKING

from wasptui.core import text
from wasptui.core.errors import WasptuiError
from wasptui.core.run.results import MARKS
from wasptui.screens.actions.moving import read_everything
from wasptui.screens.dialog import Flow
from wasptui.screens.dialogs import Choice, Option, Picker
from wasptui.state.live_run import LiveRun, Plan
from wasptui.state.sheet import Sheet, Slot

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


def _in_file(sheet: Sheet) -> list[Slot]:
    return [slot for slot in sheet.slots if not sheet.is_scratch(slot)] if sheet.collection else []


def _went_wrong(slot: Slot) -> bool:
    return slot.state == "failed" or bool(slot.result and slot.result.regressions)


def start(
    ui: Workbench, plan: Plan, *, afresh: bool, tab: str = "checks", with_needs: bool = True
) -> Flow[None]:
    bench = ui.bench
    if bench.run:
        raise WasptuiError(f"A run is under way; {ui.keymap.label('cancel_run')} cancels it")
    plan = {sheet: slots for sheet, slots in plan.items() if slots}
    if not plan:
        raise WasptuiError("There is nothing to run")
    bench.session.lock.opened = yield from _ask_about_production(ui, plan, afresh, with_needs)
    bench.run = LiveRun(
        bench.engine, bench.session, plan, bench.shelf.sheets, ui.wake, afresh=afresh, with_needs=with_needs
    )
    ui.follows_run = afresh
    if ui.panes.tab == "request" or (tab == "response" and ui.panes.tab == "vars"):
        ui.panes.tab = tab


def _ask_about_production(ui: Workbench, plan: Plan, afresh: bool, with_needs: bool) -> Flow[set[str]]:
    """The production environments that this one run may reach."""
    bench, slots = ui.bench, [slot for slots in plan.values() for slot in slots]
    environment = bench.session.environment
    names = {environment.name} if environment.production else set()
    if len(slots) == 1 and slots[0].result and slots[0].result.locked:
        names.add(slots[0].result.locked)
    if names - bench.trusted:
        step = slots[0].step
        what = (
            text.shorten(f"{step.method} {step.url}", 40)
            if len(slots) == 1
            else text.count(len(slots), "step")
        )
        heads = [(sheet.collection, sheet.scope) for sheet in plan if sheet.collection]
        if afresh and any(collection.data for collection, _ in heads):
            what += " for each row"
        if with_needs and any(each.needs and (afresh or scope.inherited is None) for each, scope in heads):
            what += ", with `needs`,"
        options = {"y": "send", "A": "send, and stop asking"}
        if (yield Choice(f"Send {what} to PRODUCTION ({', '.join(sorted(names))})?", options)) == "A":
            bench.trusted |= names
    return names | bench.trusted


def run_collection(ui: Workbench) -> Flow[None]:
    ui.sheet.refuse_if_broken()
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
    with_needs = True
    if sheet.collection.needs and sheet.scope.inherited is None and not ui.bench.run:
        options = {"y": "run that first", "n": "send without"}
        with_needs = (
            yield Choice(f"This collection needs {', '.join(sheet.collection.needs)}.", options)
        ) == "y"
    if producers and not ui.bench.run:
        names = ", ".join(f"<<{name}>>" for name in usage.lacking(slot.step))
        numbers = text.shorten(", ".join(str(step.index + 1) for step in producers), 40)
        yield Choice(f"It needs {names}.", {"y": f"run step{'s' * (len(producers) > 1)} {numbers} first"})
    yield from start(
        ui,
        {sheet: [*(sheet.slots[step.index] for step in producers), slot]},
        afresh=False,
        tab="response",
        with_needs=with_needs,
    )


def cancel_run(ui: Workbench) -> None:
    ui.say("Cancelled" if ui.bench.run else "Nothing is running")
    ui.bench.cancel_run()


def follow_run(ui: Workbench) -> None:
    run, sheet = ui.bench.run, ui.sheet
    assert run
    is_over = run.drain()
    if run.notice:
        ui.say(run.notice, "accent")
        run.notice = None
    follows = ui.follows_run and not ui.dialog and sheet in run.latest
    if follows:
        failed = (slot for slot in run.plan[sheet] if _went_wrong(slot))
        target = next(failed, run.latest[sheet]) if is_over else run.latest[sheet]
        sheet.cursor = target.step.index if target in sheet.slots else sheet.cursor
    if is_over:
        ui.bench.run = None
        result = run.run.result
        totals = result.totals()
        broken = sum(each.collection is None for each in ui.bench.shelf.ordered) if len(run.plan) > 1 else 0
        parts = [f"{totals[outcome]} {outcome}" for outcome in MARKS if totals[outcome]]
        broken += len(result.broken)
        parts += [f"{result.regressed} regressed"] * bool(result.regressed)
        parts += [f"{text.count(broken, 'file')} could not run"] * bool(broken)
        if (totals.total() > 1 or result.warnings) and not ui.dialog:
            notes = [*(str(problems[0]) for problems in result.broken.values()), *result.warnings]
            if unseen := run.unseen_failure:
                notes.append(unseen)
            elif totals["failed"] or result.regressed:
                notes.append(f"{ui.keymap.label('next_failure')} goes to the next")
            summary = f"{', '.join(parts)} in {text.duration(result.duration_ms)}"
            ui.say("; ".join([summary, *notes]), "failed" if notes or broken else "passed")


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
        if _went_wrong(slot)
    ]
    if not later:
        raise WasptuiError("No step has failed")
    ahead = (pair for pair in later if pair[0] is not ui.sheet or pair[1].step.index > ui.sheet.cursor)
    ui.bench.sheet, slot = next(ahead, later[0])
    ui.sheet.cursor, ui.follows_run, ui.panes.focus, ui.panes.tab = slot.step.index, False, "steps", "checks"


def choose_environment(ui: Workbench) -> Flow[None]:
    workspace = ui.bench.workspace
    options = [
        Option(
            name,
            each,
            [
                ("PRODUCTION  " * each.production, "failed"),
                (ui.bench.masker.mask(each.base_url or ""), "dim"),
            ],
        )
        for name, each in workspace.environments.items()
    ]
    chosen = yield Picker("Environment", [*options, Option("Add or change one, in your editor", None)])
    if chosen is None:
        yield from ui.flow_of("edit_workspace")
    elif chosen.name != ui.bench.session.environment.name:
        ui.bench.use(workspace, chosen)
        ui.bench.trusted.clear()  # or a stray URL would reach production unasked from here
        ui.say(f"Now on {chosen.name}; captured values and cookies are cleared")
