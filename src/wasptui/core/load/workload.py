"""What each virtual user runs, worked out alike by the command and by every worker."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core import text
from wasptui.core.collection.loading import parse_collection
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.engine.planning import Job, Pass, Plan
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, Problem
from wasptui.core.load.snapshot import StepFigures
from wasptui.core.model.source import Source
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Binding
from wasptui.core.policy.rules import Policy
from wasptui.core.secrets.masker import Masker
from wasptui.core.selection import Selection, with_local_origins
from wasptui.version import __version__


class Entry(NamedTuple):
    """A step, with its place among the figures."""

    number: int
    step: Step
    sends: bool
    check_texts: tuple[str, ...]  # masked


class Part(NamedTuple):
    """One collection."""

    passes: list[Pass]  # one for each row
    entries: list[Entry]
    needs: list[Path]


class Workload:
    """`once` is what others need, in an order in which it can run. `looped` is the rest."""

    def __init__(self, selection: Selection, policy: Policy) -> None:
        """Raises LoadError if anything that was chosen cannot run."""
        selection = with_local_origins(selection)
        self.target = target = selection.target
        self.policy = replace(
            policy, own_origins_only=True, retries=0, judge="never", on_login=None, shows_responses=False
        )
        self.notices: list[str] = []
        self.steps: list[StepFigures] = []  # by the numbers of entries
        self._jobs = selection.jobs
        self._all = plan = self._plan(selection)
        needed = {path for paths in plan.needs.values() for path in paths}
        alone = [each.collection for each, *_ in plan.by_file.values() if each.collection.exclusive]
        if alone:
            plan = self._without(alone, needed, selection)
        parts = {path: self._part(passes, plan.needs.get(path, [])) for path, passes in plan.by_file.items()}
        self.once = {path: part for path, part in parts.items() if path in needed}
        self.looped = [part for path, part in parts.items() if path not in needed]
        self.entries = [entry for part in parts.values() for entry in part.entries]
        if not any(entry.sends for part in self.looped for entry in part.entries):
            raise LoadError(Problem("; ".join(["no step here sends a request", *self.notices])))
        if unpinned := sum(_is_unpinned(step) for each, *_ in plan.by_file.values() for step in each.steps):
            self.notices.append(
                f"{text.count(unpinned, 'sentence')} with no current pin went unjudged; run `wasptui pin`"
            )
        names = [target.masker.mask(part.passes[0].collection.name) for part in self.looped]
        self.title = names[0] if len(names) == 1 else text.count(len(names), "collection")

    def _plan(self, selection: Selection) -> Plan:
        plan = Plan(self.target, [Job(job.collection, job.steps) for job in selection.jobs], self.policy)
        if broken := {**selection.broken, **plan.broken}:
            problems = dict.fromkeys(each for problems in broken.values() for each in problems)
            raise LoadError(*map(self.target.masker.mask_problem, problems))
        return plan

    def _without(self, alone: list[Collection], needed: set[Path], selection: Selection) -> Plan:
        for collection in alone:
            if collection.path in needed:
                message = "it is `exclusive`, so many users cannot run it, and another collection needs it"
                raise LoadError(collection.source.problem(("exclusive",), message))
            self.notices.append(f"{collection.path.name} is left out, because it is `exclusive`")
        jobs = [job for job in selection.jobs if not job.collection.exclusive]
        return self._plan(selection._replace(jobs=jobs))

    def _part(self, passes: list[Pass], needs: list[Path]) -> Part:
        first, mask, entries = passes[0], self.target.masker.mask, []
        for step in first.steps:
            checks = tuple(mask(each.check.text) for each in step.checks)
            sends = bool(step.kind and not step.mock and not step.skip)
            # A sentence lets a 4xx through for the model to judge, and here nothing would.
            judged = replace(step, assertion=None) if _is_unpinned(step) else step
            entries.append(Entry(len(self.steps), judged, sends, checks))
            name, line = mask(step.name), first.collection.line_of(step)
            self.steps.append(
                StepFigures(name=name, collection=mask(first.collection.name), path=first.path, line=line)
            )
        return Part(passes, entries, needs)

    def fingerprint(self) -> str:
        """Equal on machines that would run the same steps. No credential in a file goes into it."""
        parts = (*self.once.values(), *self.looped)
        summary: list[object] = [__version__, self.target.environment.name]
        for collection, entries in ((part.passes[0].collection, part.entries) for part in parts):
            own = Masker()
            own.add_literals(collection.literals)
            lines = own.mask_source(collection.source.text).splitlines()
            summary += (lines, [entry.step.index for entry in entries])
        return sha256(ascii(summary).encode()).hexdigest()[:12]

    def order(self) -> Order:
        target = self.target
        return Order(
            target.workspace.root,
            target.environment.name or None,
            target.given,
            target.forced_base_url,
            dict(target.overrides),
            {path: passes[0].collection.source.text for path, passes in self._all.by_file.items()},
            [(job.collection.path, job.steps and [each.index for each in job.steps]) for job in self._jobs],
            self.policy,
        )


class Order(NamedTuple):
    """A workload, for a worker on this machine. It holds secrets, so it goes by a pipe and never over the link."""

    root: Path
    environment: str | None
    given: Mapping[str, Any]
    base_url: str | None
    overrides: dict[str, Binding]
    texts: Mapping[Path, str]  # the workbench may not have saved them
    jobs: list[tuple[Path, Any]]  # with the indexes of its steps, or None for all
    policy: Policy

    def workload(self) -> Workload:
        """Raises LoadError."""
        collections = {path: parse_collection(Source(path, each)) for path, each in self.texts.items()}
        workspace = find_workspace(self.root)
        target = Target(
            workspace,
            workspace.environment(self.environment),
            given=self.given,
            base_url=self.base_url,
            load=collections.__getitem__,
        )
        target.overrides |= self.overrides
        jobs = [
            Job(collections[path], indexes and tuple(collections[path].steps[at] for at in indexes))
            for path, indexes in self.jobs
        ]
        return Workload(Selection(target, jobs), self.policy)


def _is_unpinned(step: Step) -> bool:
    return bool(step.sentence) and not step.is_pinned
