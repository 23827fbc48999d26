"""What a run will do: the collections asked for, those that they need, and a pass for each row of data."""

from pathlib import Path
from typing import NamedTuple

from wasptui.core.engine.results import CollectionResult
from wasptui.core.engine.target import Scope, Session
from wasptui.core.errors import LoadError, Problem, StepError
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Binding


class Job(NamedTuple):
    collection: Collection
    steps: tuple[Step, ...] | None = None  # None is all of them
    scope: Scope | None = None  # to go on from what an earlier run captured, on that run's row
    with_needs: bool = True


class Plan:
    def __init__(self, session: Session, jobs: list[Job]) -> None:
        self.passes: dict[Path, list[CollectionResult]] = {}
        self.needs: dict[Path, list[Path]] = {}
        self.broken: dict[Path, tuple[Problem, ...]] = {}
        self._session = session
        self._asked = {job.collection.path: job for job in jobs}
        self._needs = session.needs()
        if refusal := session.lock.refusal_of_everything:
            self.broken[session.workspace.file] = (Problem(refusal),)
            return
        for job in jobs:
            self._needs.know(job.collection)
        for job in jobs:
            try:
                self._add(job)
            except LoadError as error:
                self.broken[job.collection.path] = error.problems

    @property
    def outcomes(self) -> list[CollectionResult]:
        return [outcome for passes in self.passes.values() for outcome in passes]

    def _add(self, job: Job) -> None:
        collection, scope = job.collection, job.scope
        if collection.path in self.passes:
            return
        self._session.workspace.refuse_if_foreign(collection.path)
        rows = [scope.row] if scope and scope.row else self._session.rows(collection)
        if job.with_needs and (scope is None or scope.inherited is None):
            for other in self._needs.direct(collection):
                self._add(self._asked.get(other.path) or Job(other))
            self.needs[collection.path] = [
                other.path for other in self._needs.all(collection) if other.path in self.passes
            ]
        steps = collection.steps if job.steps is None else job.steps
        path = self._session.workspace.relative(collection.path)
        if scope:
            scope.row = rows[0]
            self.passes[collection.path] = [CollectionResult(collection, path, steps, scope, False)]
        else:
            self.passes[collection.path] = [
                CollectionResult(
                    collection,
                    path,
                    steps,
                    Scope(row=row),
                    job.steps is None,
                    number if collection.data else None,
                )
                for number, row in enumerate(rows, 1)
            ]


def inherit(session: Session, scope: Scope, needed: list[CollectionResult]) -> None:
    """`needed` has the indirect needs too, each after those that it needs."""
    scope.inherited = {}
    heard: set[str] = set()
    for outcome in needed:
        file, variables = outcome.collection.path.name, session.variables(outcome.collection, outcome.scope)
        scope.inherited = (outcome.scope.inherited or {}) | scope.inherited
        own = {name for step in outcome.collection.steps for name in step.extract}
        for name in outcome.collection.vars:
            try:
                scope.inherited[name] = Binding(variables(name), file)
            except StepError as error:
                scope.inherited[name] = Binding(None, file, unset=str(error))
        for name, binding in outcome.scope.captured.items():
            if name in heard and name not in own:  # only passed along, and another may have renewed it
                continue
            heard.add(name)
            unset = binding.unset and f"in {file}, {binding.unset}"
            scope.captured[name] = binding._replace(origin=f"{file} {binding.origin}", unset=unset)
    scope.cookies.inherit(outcome.scope.cookies for outcome in needed)
