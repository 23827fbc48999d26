"""The list of steps."""

from collections import Counter

from wasptui.core import text
from wasptui.core.collection.usage import Usage
from wasptui.core.engine.results import MARKS, StepResult
from wasptui.core.model.steps import Step
from wasptui.core.secrets.masker import Masker
from wasptui.screens.state.open_collection import OpenCollection, StepState, place_of
from wasptui.screens.views.common import with_variables
from wasptui.screens.views.response import status_role
from wasptui.widgets.rows import Lazy, Node, Piece, fit, width_of

_BUSY = {
    "pausing": "●",
    "running": "●",
    "retrying": "↻",
    "judging": "◆",
    "polling": "↻",
    "streaming": "●",
    "logging in": "◆",
}
_MOST_FOR_RESULT = 36
_LEAST_FOR_ITERATION = 32


def step_rows(opened: OpenCollection, usage: Usage, width: int, masker: Masker) -> Lazy:
    step_states = opened.step_states
    digits = len(str(len(step_states)))
    method_width = min(7, opened.longest.method)
    request_width = method_width + 1 + opened.longest.url
    room = width - digits - 7 - min(width * 2 // 5, _MOST_FOR_RESULT)
    name_width = min(opened.longest.name, max(room - request_width, room * 2 // 5 if room > 30 else 0))
    request_width = min(request_width, room - name_width)

    def row(at: int) -> Node:
        step_state = step_states[at]
        step, is_stale, is_scratch = (
            step_state.step,
            opened.is_stale(step_state),
            opened.is_scratch(step_state),
        )
        unknown = usage.unknown_in(step)
        mark = (
            (MARKS[step_state.status], step_state.status)
            if step_state.status in MARKS
            else (_BUSY.get(step_state.status, "·"), "accent" if step_state.status in _BUSY else "dim")
        )
        request = [
            (f"{step.method:{method_width}} ", "strong"),
            *with_variables(masker.mask(place_of(step)), unknown),
        ]
        name = fit([(masker.mask(step.written.get("name", "")), "plain")], name_width)
        outcome = _outcome(step_state, unknown, masker)
        if is_stale:
            badges = ((f"  {badge}", "badge") for badge in _worn_unsent(step))
            outcome = [*((words, "dim") for words, _ in outcome[:1]), *badges, (" edited since", "skipped")]
            mark = mark[0], "dim"
        if is_scratch:
            outcome.insert(min(2, len(outcome)), ("  SCRATCH", "badge"))
        number = (f" {'~' if is_scratch else at + 1:>{digits}} ", "dim")
        if step_state.is_marked:
            number = (f"+{at + 1:>{digits}} ", "chosen")
        gap = ("  " if name_width else "", "plain")
        start = [mark, number, *fit(request, request_width), gap, *name, ("  ", "plain")]
        if not (iterations := step_state.iterations):
            return Node([*start, *outcome])
        if step_state.status in MARKS and not is_stale:
            outcome = _outcome_of_all(step, iterations)
        label_width = max(width_of(start), min(width // 2, _LEAST_FOR_ITERATION))
        children = Lazy(len(iterations), lambda at: _iteration_row(iterations[at], label_width, masker))
        return Node([*start, ("▾ ", "dim"), *outcome], children, [*start, ("▸ ", "dim"), *outcome], True)

    return Lazy(len(step_states), row)


def _outcome_of_all(step: Step, iterations: list[StepResult]) -> list[Piece]:
    pieces = [(text.count(len(iterations), "page" if step.pages else "item"), "plain")]
    totals = Counter(each.outcome for each in iterations)
    pieces += ((f", {totals[name]} {name}", name) for name in ("failed", "skipped") if totals[name])
    pieces += (
        (f"  {badge}", "badge")
        for badge in dict.fromkeys(badge for each in iterations for badge in each.badges)
    )
    if step.gives:
        pieces.append((f"  → {', '.join(step.gives)}", "variable"))
    return pieces


def _iteration_row(result: StepResult, width: int, masker: Masker) -> Node:
    label = [
        ("    ", "plain"),
        (MARKS[result.outcome], result.outcome),
        (f" {masker.mask(result.iteration or '')}", "plain"),
    ]
    return Node([*fit(label, width - 1), (" ", "plain"), *_outcome_of_one(result, None, masker)])


def _worn_unsent(step: Step) -> list[str]:
    worn = {
        "TODO": step.todo,
        "SKIP": step.skip,
        "MOCK": step.mock,
        "PINNED" if step.is_pinned else "STALE PIN": step.pin,
    }
    return [badge for badge, is_worn in worn.items() if is_worn]


def _outcome(step_state: StepState, unknown: list[str], masker: Masker) -> list[Piece]:
    result, step = step_state.result, step_state.step
    if result is None:
        pieces = [
            (f"{step_state.status:11}" if step_state.status else "", "dim"),
            *((f"{badge}  ", "badge") for badge in _worn_unsent(step)),
        ]
        return pieces + (
            [(f"unknown <<{unknown[0]}>>", "failed")] if unknown and not step_state.status else []
        )
    if step_state.status in _BUSY:
        return [
            (f"{step_state.status:11}", "accent"),
            *((f"  {badge}", "badge") for badge in result.badges),
            (f"  {text.count(result.event_count, 'event')}" if result.event_count else "", "dim"),
        ]
    return _outcome_of_one(result, step_state.row, masker)


def _outcome_of_one(result: StepResult, row: int | None, masker: Masker) -> list[Piece]:
    if result.skipped is not None:
        return [("skipped", "skipped"), (f"  {masker.mask(result.skipped)}", "dim")]
    if result.is_unreachable:
        return [("unreachable", "failed")]
    response = result.response
    pieces = [
        (str(response.status), status_role(response.status))
        if response
        else ("---" if result.step.kind else "", "failed")
    ]
    if result.attempts and not result.mocked:
        pieces.append((f" {text.duration(result.attempts[-1].duration_ms):>7}", "dim"))
    pieces += ((f"  {badge}", "badge") for badge in result.badges)
    if row:
        pieces.append((f"  ROW {row}", "badge"))
    if result.note:
        pieces.append((f"  {masker.mask(result.note)}", "plain"))
    if extracted := [each.name for each in result.extractions if not each.error]:
        pieces.append((f"  → {', '.join(extracted)}", "variable"))
    if not response and result.errors:
        pieces.append((f"  {masker.mask(result.errors[-1])}", "failed"))
    return pieces
