"""What a run will do: the collections asked for, those that they need, and a pass for each row of data."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wasptui.core.engine.results import StepId
from wasptui.core.engine.target import Row, Scope, Target
from wasptui.core.errors import LoadError, NotNow, Problem, StepError
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Binding
from wasptui.core.policy.rules import Policy
lazy from wasptui.core.collection.calls import wrong_calls


class Job(NamedTuple):
    """A collection, or some of its steps, to run."""

    collection: Collection
    steps: tuple[Step, ...] | None = None  # None is all of them
    scope: Scope | None = None  # to go on from what an earlier run captured, on that run's row
    with_needs: bool = True


@dataclass(frozen=True, eq=False, slots=True)
class Pass:
    """Once through a collection's steps."""

    collection: Collection
    path: str  # within the workspace
    steps: tuple[Step, ...]
    cells: Row
    row: int | None = None  # of its data file
    scope: Scope | None = None  # an earlier run's
    is_whole: bool = False  # every step, from a fresh start; only such a pass is held against a baseline

    @property
    def name(self) -> str:
        return f"{self.collection.name} [row {self.row}]" if self.row else self.collection.name

    def id_of(self, step: Step, iteration: int | None = None) -> StepId:
        return StepId(self.path, self.row, step.index, iteration)


class Plan:
    """The passes of a run, by collection, each after those that it needs."""

    def __init__(self, target: Target, jobs: Iterable[Job], policy: Policy) -> None:
        self.target = target
        self.by_file: dict[Path, list[Pass]] = {}
        self.needs: dict[Path, list[Path]] = {}
        self.broken: dict[Path, tuple[Problem, ...]] = {}
        self._asked = {job.collection.path: job for job in jobs}
        self._needs = target.needs()
        if self._asked and (refusal := target.lock.refusal_of_everything(policy)):
            self.broken[target.workspace.file] = (Problem(refusal),)
            return
        for job in self._asked.values():
            self._needs.know(job.collection)
        for job in self._asked.values():
            try:
                self._add(job)
            except LoadError as error:
                self.broken[job.collection.path] = error.problems

    @property
    def passes(self) -> list[Pass]:
        return [each for passes in self.by_file.values() for each in passes]

    def _add(self, job: Job) -> None:
        collection, scope, target = job.collection, job.scope, self.target
        if collection.path in self.by_file:
            return
        target.workspace.refuse_if_foreign(collection.path)
        target.masker.add_literals(collection.literals)
        if collection.may_call and (
            problems := [*wrong_calls(collection, target.variables(collection, Scope()))]
        ):
            raise LoadError(*problems)
        rows = [scope.row] if scope and scope.row else target.rows(collection)
        if job.with_needs and (scope is None or scope.inherited is None):
            for other in self._needs.direct(collection):
                self._add(self._asked.get(other.path) or Job(other))
            needed = (other.path for other in self._needs.all(collection))
            self.needs[collection.path] = [path for path in needed if path in self.by_file]
        steps = collection.steps if job.steps is None else job.steps
        path = target.workspace.relative(collection.path)
        if scope:
            scope.row = rows[0]
            self.by_file[collection.path] = [Pass(collection, path, steps, scope.row, scope=scope)]
        else:
            self.by_file[collection.path] = [
                Pass(
                    collection,
                    path,
                    steps,
                    cells,
                    number if collection.data else None,
                    is_whole=job.steps is None,
                )
                for number, cells in enumerate(rows, 1)
            ]


def inherit(target: Target, scope: Scope, needed: list[tuple[Collection, Scope]]) -> None:
    """`needed` has the indirect needs too, each after those that it needs."""
    scope.inherited = {}
    heard: set[str] = set()
    for collection, theirs in needed:
        file, variables = collection.path.name, target.variables(collection, theirs)
        scope.inherited = (theirs.inherited or {}) | scope.inherited
        own = {name for step in collection.steps for name in step.gives}
        for name in collection.vars:
            try:
                scope.inherited[name] = Binding(variables(name), file)
            except NotNow:  # it has a value only for a step that is being sent
                scope.inherited[name] = Binding(collection.vars[name], file, is_template=True)
            except StepError as error:
                scope.inherited[name] = Binding(None, file, unset=str(error))
        for name, binding in theirs.captured.items():
            if name in heard and name not in own:  # only passed along, and another may have renewed it
                continue
            heard.add(name)
            unset = binding.unset and f"in {file}, {binding.unset}"
            scope.captured[name] = binding._replace(origin=f"{file} {binding.origin}", unset=unset)
    scope.cookies.inherit(theirs.cookies for _, theirs in needed)
