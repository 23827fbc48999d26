"""The record of a whole run, gathered step by step so that no response has to be kept."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from wasptui.core import limits
from wasptui.core.engine.events import Event, RunStarted, StepFinished
from wasptui.core.engine.planning import Pass, Plan
from wasptui.core.engine.results import RunResult, StepId
from wasptui.core.reports.records import (
    REPORT_VERSION,
    Record,
    StepSummary,
    compact,
    judge_record,
    masked_again,
    message_record,
    needs_attention,
    problem_record,
    summary_of,
)
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import display_path
lazy from wasptui.core.engine.row_values import masked_rows
lazy from wasptui.core.reports.repetitions import Repetitions

_SIDES = ("request", "response")
_PLAIN = {str, int, bool, type(None)}


class _Packed(NamedTuple):
    """A step's record as JSON, in a fraction of the memory that its dicts would take."""

    id: StepId
    content: bytes
    secrets_known: int
    first_row: bytes | None  # the dictionary with which `content` is compressed, if it is
    extracted: Record | None  # where reading the JSON back might lose digits
    body_length: int  # of the bodies that may have to be cut
    summary: StepSummary


class Baselines(NamedTuple):
    """What a JSON report hands on, for `--baseline` to read."""

    of_step: Callable[[StepId], Record | None]
    others: Mapping[str, list[Record]]


@dataclass(frozen=True)
class _Unpacked:
    """The `collections` of a run's record. Each is unpacked as it is read, so a huge run is never whole."""

    read: Callable[[], Iterator[Record]]

    def __iter__(self) -> Iterator[Record]:
        return self.read()


class RunReport:
    """A sink that keeps each step's masked record, with as much of its bodies as the limits allow."""

    def __init__(self, masker: Masker, repetitions: Repetitions | None = None) -> None:
        self._masker = masker
        self._repetitions = repetitions
        self._plan: Plan | None = None
        self._steps: dict[Pass, list[_Packed]] = {}
        self._first_rows: dict[tuple[str, int], bytes] = {}  # by path and step
        self._body_room = {True: limits.RECORDED_RUN_CHARACTERS, False: limits.RECORDED_RUN_CHARACTERS}

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._plan = event.plan
        elif isinstance(event, StepFinished):
            record, result = dict(event.record), event.result
            is_urgent = needs_attention(record)  # these have room of their own, until the end
            room = before = self._body_room[is_urgent]
            for side, message in (("request", result.request), ("response", result.response)):
                record[side] = message and message_record(message, self._masker, room)
                room -= len(record[side]["body"]) if message else 0
            self._body_room[is_urgent] = room
            packed = self._pack(result.id, record, 0 if is_urgent else before - room)
            self._steps.setdefault(event.of, []).append(packed)

    def _pack(self, id: StepId, record: Record, body_length: int) -> _Packed:
        content, first_row = compact(record), None
        if id.row:  # rows of data differ little from the first
            first_row = self._first_rows.setdefault((id.path, id.step), content)
            packer = zlib.compressobj(1, zdict=first_row)
            content = packer.compress(content) + packer.flush()
        is_plain = _PLAIN.issuperset(map(type, record["extracted"].values()))
        extracted = None if is_plain else record["extracted"]
        return _Packed(id, content, len(self._masker), first_row, extracted, body_length, summary_of(record))

    def record(
        self, run: RunResult, *, with_messages: bool = False, baselines: Baselines | None = None
    ) -> Record:
        """`with_messages` gives each step a `request` and a `response`, with headers and the start of the body."""
        outcomes = run.tally.outcomes
        record: dict[str, Any] = {
            "version": REPORT_VERSION,
            "run_id": run.run_id,
            "status": run.status,
            "passed": run.passed,
            "gate": run.policy.gate,
            "strict": run.policy.is_strict,
            "repetitions": run.repetitions,
            "exit_code": run.exit_code,
            "environment": run.environment or None,
            "insecure": run.is_insecure,
            "started": run.started.isoformat(timespec="seconds"),
            "duration_ms": round(run.duration_ms, 1),
            "steps_total": outcomes.total(),
            "steps_passed": outcomes["passed"],
            "steps_failed": outcomes["failed"],
            "steps_skipped": outcomes["skipped"],
            "steps_mocked": run.tally.mocked,
            "steps_retried": run.tally.retried,
            "issues_found": outcomes["failed"] + len(run.broken),
            "regressions_found": run.tally.regressed,
            "steps_compared": run.tally.compared,
            "baseline_unreadable": run.is_baseline_unreadable,
            "warnings": [*run.warnings],
            "judge": judge_record(run.tally),
            "problems": [*self._problems(run)],
            "collections": _Unpacked(lambda: self._collections(with_messages, baselines)),
        }
        if baselines:
            record["other_baselines"] = baselines.others
        return record

    def encoded_collections(self) -> Iterator[tuple[Record, list[tuple[StepSummary, bytes]]]]:
        """Each one's record without `steps`, and its steps as JSON, with their messages."""
        room = self._body_room[True]
        for head, packed_steps in self._passes():
            steps = []
            for packed in packed_steps:
                is_final = packed.secrets_known == len(self._masker) and not self._repetitions
                if is_final and packed.body_length <= max(0, room):
                    room -= packed.body_length
                    steps.append((packed.summary, _content(packed)))
                else:
                    room = _cut_bodies(step := self._unpack(packed, with_messages=True), room)
                    steps.append((summary_of(step), compact(step)))
            yield head, steps

    def _problems(self, run: RunResult) -> Iterator[Record]:
        for file, problems in run.broken.items():
            path = self._plan.target.workspace.relative(file) if self._plan and file.is_absolute() else None
            yield from (problem_record(problem, self._masker) | {"path": path} for problem in problems)

    def _passes(self) -> Iterator[tuple[Record, list[_Packed]]]:
        if not self._plan:
            return
        for file, passes in self._plan.by_file.items():
            shown = display_path(file)
            needs = [*map(self._plan.target.workspace.relative, self._plan.needs.get(file, ()))]
            rows = masked_rows(passes, self._plan.target) if passes[0].row else [None] * len(passes)
            for each, row in zip(passes, rows, strict=True):
                head = {
                    "file": each.path if shown.startswith("/") else shown,
                    "name": self._masker.mask(each.name),
                    "path": each.path,
                    "row": each.row,
                    "row_values": row,
                    "needs": needs,
                }
                steps = self._steps.get(each, [])
                if self._repetitions:  # a step's last record is its worst
                    steps = [*{step.id: step for step in steps}.values()]
                yield head, sorted(steps, key=_order)

    def _collections(self, with_messages: bool, baselines: Baselines | None) -> Iterator[Record]:
        room = self._body_room[True]  # what the steps that need attention have left
        for head, packed_steps in self._passes():
            steps = []
            for packed in packed_steps:
                steps.append(step := self._unpack(packed, with_messages))
                if with_messages:
                    room = _cut_bodies(step, room)
                if baselines:
                    step["baseline"] = baselines.of_step(packed.id)
            yield head | {"steps": steps}

    def _unpack(self, packed: _Packed, with_messages: bool) -> Record:
        step: Record = json.loads(_content(packed))
        if packed.extracted:
            step["extracted"] = packed.extracted
        if self._repetitions:
            self._repetitions.add_counts(packed.id, step, self._masker)
        if not with_messages:
            del step["request"], step["response"]
        return step if packed.secrets_known == len(self._masker) else masked_again(step, self._masker)


def _content(packed: _Packed) -> bytes:
    if packed.first_row:
        return zlib.decompressobj(zdict=packed.first_row).decompress(packed.content)
    return packed.content


def _order(packed: _Packed) -> tuple[int, float]:
    return packed.id.step, packed.id.iteration or float("inf")


def _cut_bodies(step: Record, room: int) -> int:
    """Gives the room that is left."""
    if needs_attention(step):
        return room
    for message in filter(None, (step[side] for side in _SIDES)):
        if len(message["body"]) > max(0, room):
            message |= {"body": message["body"][: max(0, room)], "is_cut": True}
        room -= len(message["body"])
    return room
