"""The list of steps."""

from collections.abc import Mapping

from wasptui.core import text
from wasptui.core.collection.model import Step
from wasptui.core.run.results import MARKS
from wasptui.core.secrets.masker import Masker
from wasptui.state.sheet import Sheet, Slot
from wasptui.views.common import with_variables
from wasptui.views.request import learn_literals
from wasptui.views.response import status_role
from wasptui.widgets.rows import Lazy, Node, Piece, fit

_BUSY = {"running": "●", "retrying": "↻", "judging": "◆", "polling": "↻", "streaming": "●", "logging in": "◆"}
_MOST_FOR_RESULT = 36


def step_rows(
    sheet: Sheet, unknown: Mapping[int, list[str]], width: int, masker: Masker, learner: Masker
) -> Lazy:
    slots, collection = sheet.slots, sheet.collection
    assert collection
    digits = len(str(len(slots)))
    method_width = min(7, sheet.longest.method)
    request_width = method_width + 1 + sheet.longest.url
    room = width - digits - 7 - min(width * 2 // 5, _MOST_FOR_RESULT)
    name_width = min(sheet.longest.name, max(room - request_width, room * 2 // 5 if room > 30 else 0))
    request_width = min(request_width, room - name_width)

    def row(at: int) -> Node:
        slot = slots[at]
        step, is_stale, is_scratch = slot.step, sheet.is_stale(slot), sheet.is_scratch(slot)
        learn_literals(collection, step, learner)
        mark = (
            (MARKS[slot.state], slot.state)
            if slot.state in MARKS
            else (_BUSY.get(slot.state, "·"), "accent" if slot.state in _BUSY else "dim")
        )
        request = [
            (f"{step.method:{method_width}} ", "strong"),
            *with_variables(masker.mask(step.url), unknown.get(at, ())),
        ]
        name = fit([(masker.mask(step.written.get("name", "")), "plain")], name_width)
        outcome = _outcome(slot, unknown.get(at, []), masker)
        if is_stale:
            mark, outcome = (
                (mark[0], "dim"),
                [*((words, "dim") for words, _ in outcome[:1]), (" edited since", "skipped")],
            )
        if is_scratch:
            outcome.insert(min(2, len(outcome)), ("  SCRATCH", "badge"))
        number = (f" {'~' if is_scratch else at + 1:>{digits}} ", "dim")
        return Node(
            [
                mark,
                number,
                *fit(request, request_width),
                ("  " * bool(name_width), "plain"),
                *name,
                ("  ", "plain"),
                *outcome,
            ]
        )

    return Lazy(len(slots), row)


def _worn_unsent(step: Step) -> list[str]:
    worn = {"SKIP": step.skip, "MOCK": step.mock, "PINNED" if step.is_pinned else "STALE PIN": step.pin}
    return [badge for badge, is_worn in worn.items() if is_worn]


def _outcome(slot: Slot, unknown: list[str], masker: Masker) -> list[Piece]:
    result, step = slot.result, slot.step
    if result is None:
        pieces = [
            (f"{slot.state:11}" if slot.state else "", "dim"),
            *((f"{badge}  ", "badge") for badge in _worn_unsent(step)),
        ]
        return pieces + ([(f"unknown <<{unknown[0]}>>", "failed")] if unknown and not slot.state else [])
    if slot.state in _BUSY:
        return [
            (f"{slot.state:11}", "accent"),
            *((f"  {badge}", "badge") for badge in result.badges),
            (f"  {text.count(len(result.events), 'event')}" if result.events else "", "dim"),
        ]
    if result.skipped is not None:
        return [("skipped", "skipped"), (f"  {masker.mask(result.skipped)}", "dim")]
    response = result.response
    pieces = [(str(response.status), status_role(response.status)) if response else ("---", "failed")]
    if result.attempts and not result.mocked:
        pieces.append((f" {text.duration(result.attempts[-1].duration_ms):>7}", "dim"))
    pieces += ((f"  {badge}", "badge") for badge in result.badges)
    if slot.row:
        pieces.append((f"  ROW {slot.row}", "badge"))
    if result.note:
        pieces.append((f"  {masker.mask(result.note)}", "plain"))
    if extracted := [each.name for each in result.extractions if not each.error]:
        pieces.append((f"  → {', '.join(extracted)}", "variable"))
    if not response and result.errors:
        pieces.append((f"  {masker.mask(result.errors[-1])}", "failed"))
    return pieces
