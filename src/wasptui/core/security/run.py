"""A security run: the suite in order, one collection at a time, with the prober beside it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import Any

from wasptui.core.collection.workspace import WORKSPACE_FILE
from wasptui.core.database import DatabaseError
from wasptui.core.engine.connections import Connections
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.looping import Loop, items_of
from wasptui.core.engine.planning import Pass, Plan, inherit
from wasptui.core.engine.results import StepResult, new_id
from wasptui.core.engine.step import failed_by_todo, skip_step
from wasptui.core.engine.target import Scope, Target
from wasptui.core.errors import LoadError, Problem, StepError
from wasptui.core.model.steps import Step
from wasptui.core.policy.rules import Policy
from wasptui.core.protocols.network import urls
from wasptui.core.reports.records import step_record
from wasptui.core.secrets.masker import Masker
from wasptui.core.security import store
from wasptui.core.security.findings import Progress, SecurityReport
from wasptui.core.security.logins import note_gifts
from wasptui.core.security.notes import Notes
from wasptui.core.security.other_user import OtherUser
from wasptui.core.security.prober import Prober
from wasptui.core.security.subject import Subject
from wasptui.core.selection import Selection, with_local_origins
from wasptui.core.text import shorten
lazy from wasptui.core.openapi.conformance import contract_for


class SecurityRun:
    """It can be executed once. To stop it, cancel the task that awaits `execute`; `report` is then set all the same."""

    def __init__(
        self,
        selection: Selection,
        policy: Policy,
        *,
        source: str | None,
        other_env: str | None = None,
        on_progress: Callable[[Progress], object] = lambda _: None,
    ) -> None:
        """`source` names the front end; with None, the run is not stored. Raises LoadError."""
        self.target = target = with_local_origins(selection).target
        self.id = new_id()
        self.report: SecurityReport | None = None
        self._policy = policy = replace(policy, own_origins_only=True, shows_responses=True)
        if refusal := target.lock.refusal_of_everything(policy):
            raise LoadError(Problem(refusal))
        self._plan = Plan(target, selection.jobs, policy)
        self._notes = Notes(target.masker)
        self._other = None
        if other_env:
            self._other = OtherUser(_other_target(target, other_env, policy), self._plan, policy, self._notes)
        self._source = source
        self._on_progress = on_progress
        self._warnings: list[str] = []
        self._done, self._total = 0, sum(len(each.steps) for each in self._plan.passes)
        for problems in {**selection.broken, **self._plan.broken}.values():
            self._notes.problems |= dict.fromkeys(str(target.masker.mask_problem(each)) for each in problems)

    async def execute(self) -> SecurityReport:
        started, clock, is_completed = datetime.now(UTC), perf_counter(), False
        connections = [Connections(self.target), *([self._other.connections] if self._other else [])]
        try:
            for each in connections:
                each.start_afresh(self._policy)
            await self._run(connections[0])
            is_completed = True
        finally:
            report = self._end(started, (perf_counter() - clock) * 1000, is_completed)
            for each in connections:
                await each.close()
        return report

    async def _run(self, connections: Connections) -> None:
        plan, path = self._plan, self.target.workspace.openapi
        try:
            spec = (await asyncio.to_thread(contract_for, path)).spec if path else None
        except LoadError as error:
            self._notes.problems[str(error)] = None
            return
        prober = Prober(self._notes, self._other, spec, self._tell)
        firsts: dict[Path, tuple[Pass, Scope, dict[str, Subject]]] = {}
        needed = {path for paths in plan.needs.values() for path in paths}
        try:
            for of in plan.passes:
                scope = Scope(row=of.cells)
                givers: dict[str, Subject] = {}
                earlier = [firsts[each] for each in plan.needs.get(of.collection.path, ())]
                inherit(self.target, scope, [(each.collection, theirs) for each, theirs, _ in earlier])
                for *_, theirs in earlier:
                    givers |= theirs
                if of.collection.path in needed:
                    firsts.setdefault(of.collection.path, (of, scope, givers))
                context = StepContext.of(self.target, self._policy, connections, of.collection, scope)
                self._warn_of_confinement(of)
                for step in of.steps:
                    await self._run_step(Subject(of, step, context, givers), givers, prober)
                    self._done += 1
                await connections.close_channels(of.collection.path)
                await prober.catch_up_on_collections(but=needed)
            await prober.catch_up()
            await prober.clean_up_the_other_user()
        finally:
            prober.give_up()

    async def _run_step(self, first: Subject, givers: dict[str, Subject], prober: Prober) -> None:
        step, notes = first.step, self._notes
        self._tell(first)
        items: list[dict[str, Any]] = []
        with suppress(StepError):  # the step itself will say so
            items = [] if step.skip else items_of(step, first.live.variables)
        deleted = [at for at, item in enumerate(items) if await prober.before(first.turn(item))]
        async for result in _results(first.of, step, first.live):
            at = 0 if step.pages else (result.id.iteration or 1) - 1
            subject = first.turn(items[at] if at < len(items) else None, result)
            if at in deleted and result.response:  # it may fail now, and that is no fault of the suite's
                notes.add_original(subject)
                continue
            if result.outcome == "failed":
                errors = step_record(first.of.collection, result, self.target.masker)["errors"]
                notes.fail(subject, shorten(errors[0], 300))
                notes.skip(subject, (), "the step fails")
            elif step.kind and (result.skipped or step.mock):
                notes.skip(
                    subject, (), f"it is skipped: {result.skipped}" if result.skipped else "it is mocked"
                )
            if step.kind and result.request and result.response and not step.mock:
                await prober.after(subject, result.outcome == "passed")
            if result.outcome == "passed":
                note_gifts(subject, givers)

    def _tell(self, subject: Subject) -> None:
        notes, name = self._notes, self.target.masker.mask(subject.step.name)
        self._on_progress(
            Progress(done=self._done, total=self._total, step=name, probes=notes.probes, findings=notes.found)
        )

    def _warn_of_confinement(self, of: Pass) -> None:
        written = (each.written.get("security", {}) for each in of.steps)
        if of.collection.confined and any(any(each.values()) for each in written):
            self._warnings.append(
                f"{of.path} is confined, so what its steps say in `security` does not count; "
                "review it, and take `confined` out"
            )

    def _end(self, started: datetime, duration_ms: float, is_completed: bool) -> SecurityReport:
        notes, other = self._notes, self._other.target.environment.name if self._other else None
        if is_completed and not (notes.tested or notes.problems):
            notes.problems["nothing could be tested"] = None
        elif is_completed and notes.lacks_other_user and not notes.tested["other-user"]:
            notes.problems[f"nothing was tested as another user: {notes.lacks_other_user}"] = None
        self.report = report = SecurityReport(
            run_id=self.id,
            started=started.isoformat(timespec="seconds"),
            environment=self.target.environment.name,
            other_environment=other,
            is_interrupted=not is_completed,
            duration_ms=round(duration_ms, 1),
            steps=self._done,
            warnings=tuple(dict.fromkeys(self._warnings)),
            **notes.as_fields(),
        )
        try:
            if self._source and self._plan.by_file:
                store.add(self.target.workspace, report, self._source)
        except DatabaseError as error:
            self.report = replace(report, warnings=(*report.warnings, str(error)))
        return self.report


def refusal_report(error: LoadError) -> SecurityReport:
    """Of a run that could not start."""
    problems = tuple(str(Masker().mask_problem(each)) for each in error.problems)
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return SecurityReport(run_id=new_id(), started=started, tested={}, problems=problems)


async def _results(of: Pass, step: Step, context: StepContext) -> AsyncIterator[StepResult]:
    """No model is asked, so a sentence counts only through its pin."""
    id = of.id_of(step)
    if step.skip:
        result = skip_step(id, step, context, step.skip)
        yield failed_by_todo(result) if step.todo else result
        return
    async for result, _ in Loop(id, step, context, None, lambda: False).results():
        yield failed_by_todo(result) if step.todo else result


def _other_target(target: Target, name: str, policy: Policy) -> Target:
    workspace = target.workspace
    if not workspace.environments:
        message = (
            f"--other-env names an environment, and there is none; in {WORKSPACE_FILE}, give [env.dev] and "
            f"[env.{name}] the same `base_url` and each its own user's `vars`, `secrets` or `auth`, "
            "and then pass --env dev too"
        )
        raise LoadError(Problem(message))
    other = Target(
        workspace,
        workspace.environment(name),
        given=target.given,
        base_url=target.forced_base_url,
        masker=target.masker,
    )
    if refusal := other.lock.refusal_of_everything(policy):
        raise LoadError(Problem(refusal))
    if other.home_origins != target.home_origins:
        if not target.environment.name:
            raise LoadError(Problem("the first user has no environment; choose one with --env"))
        theirs, mine = (
            ", ".join(sorted(map(urls.origin_text, each.home_origins))) for each in (other, target)
        )
        message = (
            f"the other user must be on the same API, but `{name}` is at {theirs or 'no address'}, "
            f"and `{target.environment.name}` at {mine or 'no address'}"
        )
        raise LoadError(Problem(message))
    return other
