"""Past runs, trends, differences, and accepting a change."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from wasptui.core import text
from wasptui.core.engine.results import MARKS
from wasptui.core.errors import WasptuiError
from wasptui.core.history import comparison
from wasptui.core.history.store import History, Point
from wasptui.core.history.summaries import local_time, summary_row
from wasptui.core.reports.records import Record, message_record, step_labels
from wasptui.screens.actions import action
from wasptui.screens.context import Context, Flow, Work
from wasptui.screens.dialogs import Choice, Option, Picker, page
from wasptui.screens.views import past
from wasptui.widgets.rows import Piece
lazy from wasptui.core.load import view
lazy from wasptui.core.load.store import LoadHistory
lazy from wasptui.core.security import store as security_store
lazy from wasptui.screens.actions.security_checks import show_findings
lazy from wasptui.screens.load_dialogs import load_rows


@action
def past_runs(ui: Context) -> Flow[None]:
    workspace = ui.state.workspace

    def options() -> list[Option]:
        listed: list[tuple[Any, list[Piece], Callable[[Context, str], Flow[None]]]] = [
            *((run, summary_row(run), _show_run) for run in History(workspace).runs(1000)),
            *(
                (run, _labelled(view.summary_row(run), "load"), _show_load)
                for run in LoadHistory(workspace).runs(1000)
            ),
            *(
                (run, _labelled(_security_row(run), "security"), _show_security)
                for run in security_store.runs(workspace)
            ),
        ]
        listed.sort(key=lambda each: datetime.fromisoformat(each[0].started), reverse=True)
        return [
            Option("".join(words for words, _ in row), partial(show, ui, run.run_id), row=row)
            for run, row, show in listed
        ]

    if not (runs := (yield Work(options))):
        raise WasptuiError("No runs yet")
    show = yield Picker("Past runs", runs, "open")
    yield from show()


def _labelled(row: list[Piece], kind: str) -> list[Piece]:
    """After its mark and its time, where a narrow screen does not cut it off."""
    return [*row[:2], (f"{kind} ", "badge"), *row[2:]]


def _stored[T](read: Callable[[], T | None]) -> Flow[T]:
    found: T | None = yield Work(read)
    if found is None:
        raise WasptuiError("That run has left the history")
    return found


def _show_run(ui: Context, run_id: str) -> Flow[None]:
    report = yield from _stored(lambda: History(ui.state.workspace).report(run_id))
    yield page(f"Run {run_id[:8]}, {local_time(report['started'])}", partial(past.run_rows, report))


def _show_load(ui: Context, run_id: str) -> Flow[None]:
    snapshot = yield from _stored(lambda: LoadHistory(ui.state.workspace).run(run_id))
    yield page(f"Load run {run_id[:8]}, {local_time(snapshot.started)}", partial(load_rows, snapshot))


def _show_security(ui: Context, run_id: str) -> Flow[None]:
    report = yield from _stored(lambda: security_store.report(ui.state.workspace, run_id))
    yield from show_findings(ui, report)


def _security_row(run: security_store.StoredRun) -> list[Piece]:
    outcome = {"Passed": "passed", "Interrupted": "skipped"}.get(run.verdict, "failed")
    return [
        (MARKS[outcome], outcome),
        (f" {local_time(run.started)} ", "dim"),
        (f"{run.environment or '-':7} {run.verdict.lower():8}", "plain"),
        (f" {run.high} high", "failed" if run.high else "dim"),
        (f" {run.medium} medium", "skipped" if run.medium else "dim"),
    ]


@action
def trends(ui: Context) -> Flow[None]:
    state, collection = ui.state, ui.opened.without_scratch
    history, path, environment = (
        History(state.workspace),
        state.workspace.relative(ui.opened.path),
        state.target.environment.name,
    )
    names = [*map(state.target.masker.mask, step_labels(collection))]
    points = yield Work(lambda: history.trends(path, environment))
    if not points:
        raise WasptuiError("This collection has no past runs on this environment")
    yield page(
        "Outcomes and times, oldest first; R is a regression",
        lambda width: past.trend_rows(names, points, width),
    )


@action
def compare(ui: Context) -> Flow[None]:
    state, step_state, masker = ui.state, ui.step_state, ui.state.target.masker
    history, path, name = (
        History(state.workspace),
        state.workspace.relative(ui.opened.path),
        masker.mask(step_labels(ui.opened.collection or ui.opened.without_scratch)[step_state.step.index]),
    )
    response = step_state.result.response if step_state.result else None
    if response is None:
        raise WasptuiError(f"There is no response to compare; {ui.keymap.label('send_step')} sends the step")
    points = [
        each
        for each in (yield Work(lambda: history.points(path, name)))
        if each.status and each.run_id != step_state.run_id
    ]
    if not points:
        raise WasptuiError("No other run has a response for this step")
    newest = {each.environment: each for each in reversed(points)}
    points.sort(key=lambda each: each is not newest[each.environment])  # every environment is in sight
    point = yield Picker(
        "Compare this response with", [Option(_label(each), each) for each in points], "compare"
    )

    def load() -> tuple[Record | None, Record]:
        steps = _steps_of(history.report(point.run_id), path, point.row)
        now = {"status": response.status, "response": message_record(response, masker)}
        return next((step for step in steps if step["label"] == name), None), now

    then, now = yield Work(load)
    if then is None:
        raise WasptuiError("That run has left the history")
    title = f"From {point.environment or 'the run'} at {local_time(point.started)} to this response"
    yield page(title, lambda width: past.difference_rows(then, now, width, masker))


def _label(point: Point) -> str:
    took = "" if point.duration_ms is None else text.duration(point.duration_ms)
    row = f"  row {point.row}" if point.row else ""
    when = f"{MARKS[point.outcome]} {local_time(point.started)}"
    return f"{when}  {point.environment or '-':10} {point.status} {took:>8}{row}"


def _steps_of(report: Record | None, path: str, row: int | None) -> Iterator[Record]:
    for collection in report["collections"] if report else ():
        if (collection["path"], collection["row"]) == (path, row):
            yield from collection["steps"]


@action
def accept_changes(ui: Context) -> Flow[None]:
    opened, state = ui.opened, ui.state
    results = [result for step_state in opened.step_states for result in step_state.rows]
    regressed = sum(bool(result.regressions) for result in results)
    if not regressed or state.run:
        raise WasptuiError("A run is under way" if state.run else "Nothing in this collection has regressed")
    yield Choice(
        f"Take the change to {text.count(regressed, 'step')} as intended?",
        {"y": "make this run the baseline"},
    )
    yield Work(lambda: comparison.accept(state.target, state.workspace.relative(opened.path), results))
    for each in opened.step_states:
        each.rows = [replace(result, regressions=()) for result in each.rows]
        each.result = each.result and replace(each.result, regressions=())
    ui.say("This run is now the baseline", "passed")
