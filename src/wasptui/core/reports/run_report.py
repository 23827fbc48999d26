"""The record of a whole run, gathered step by step so that no response has to be kept."""

import pickle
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
    judge_record,
    masked_again,
    message_record,
    needs_attention,
    problem_record,
)
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import display_path

_SIDES = ("request", "response")


class _Packed(NamedTuple):
    """A step's record, in a fraction of the memory that its dicts would take."""

    id: StepId
    content: bytes
    secrets_known: int
    first_row: bytes | None  # the dictionary with which `content` is compressed, if it is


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

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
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
            for side, message in zip(_SIDES, (result.request, result.response), strict=True):
                record[side] = message and message_record(message, self._masker, self._body_room[is_urgent])
                self._body_room[is_urgent] -= len(record[side]["body"]) if message else 0
            self._steps.setdefault(event.of, []).append(self._pack(result.id, record))

    def _pack(self, id: StepId, record: Record) -> _Packed:
        content, first_row = pickle.dumps(record), None
        if id.row:  # rows of data differ little from the first
            first_row = self._first_rows.setdefault((id.path, id.step), content)
            packer = zlib.compressobj(1, zdict=first_row)
            content = packer.compress(content) + packer.flush()
        return _Packed(id, content, len(self._masker), first_row)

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
            "exit_code": run.exit_code,
            "environment": run.environment or None,
            "insecure": run.is_insecure,
            "started": run.started.isoformat(timespec="seconds"),
            "duration_ms": round(run.duration_ms, 1),
            "steps_total": outcomes.total(),
            "steps_passed": outcomes["passed"],
            "steps_failed": outcomes["failed"],
            "steps_skipped": outcomes["skipped"],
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

    def _problems(self, run: RunResult) -> Iterator[Record]:
        for file, problems in run.broken.items():
            path = self._plan.target.workspace.relative(file) if self._plan and file.is_absolute() else None
            yield from (problem_record(problem, self._masker) | {"path": path} for problem in problems)

    def _collections(self, with_messages: bool, baselines: Baselines | None) -> Iterator[Record]:
        if not self._plan:
            return
        room = self._body_room[True]  # what the steps that need attention have left
        for file, passes in self._plan.by_file.items():
            shown = display_path(file)
            needs = [*map(self._plan.target.workspace.relative, self._plan.needs.get(file, ()))]
            for each in passes:
                steps = []
                for packed in sorted(self._steps.get(each, ()), key=_order):
                    steps.append(step := self._unpack(packed, with_messages))
                    if with_messages and not needs_attention(step):
                        room = _cut_bodies(step, room)
                    if baselines:
                        step["baseline"] = baselines.of_step(packed.id)
                yield {
                    "file": each.path if shown.startswith("/") else shown,
                    "name": self._masker.mask(each.name),
                    "path": each.path,
                    "row": each.row,
                    "steps": steps,
                    "needs": needs,
                }

    def _unpack(self, packed: _Packed, with_messages: bool) -> Record:
        content = packed.content
        if packed.first_row:
            content = zlib.decompressobj(zdict=packed.first_row).decompress(content)
        step: Record = pickle.loads(content)
        if not with_messages:
            del step["request"], step["response"]
        return step if packed.secrets_known == len(self._masker) else masked_again(step, self._masker)


def _order(packed: _Packed) -> tuple[int, float]:
    return packed.id.step, packed.id.iteration or float("inf")


def _cut_bodies(step: Record, room: int) -> int:
    """Gives the room that is left."""
    for message in filter(None, (step[side] for side in _SIDES)):
        if len(message["body"]) > max(0, room):
            message |= {"body": message["body"][: max(0, room)], "is_cut": True}
        room -= len(message["body"])
    return room
