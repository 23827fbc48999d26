"""Triggered runs: their queue, and finding one again."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from wasptui.core import api
from wasptui.core.collection.discovery import Found, find_collections
from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.workspace import Workspace
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, Problem, WasptuiError
from wasptui.core.history.store import History
from wasptui.core.reports.progress import is_in_progress, runs_in_progress
from wasptui.core.reports.records import Record
from wasptui.server.links import Link
from wasptui.server.sharing import covers, narrowed

AT_ONCE = 4
QUEUED_A_COLLECTION = 50
_MOST_UNSTORED = 200


class QueueFull(WasptuiError):
    """Too many runs of one collection or folder are waiting."""


@dataclass(eq=False)
class Ticket:
    """A triggered run, from the queue to its end."""

    path: str
    run: api.Run
    status: str = "queued"
    record: Record | None = None  # once it has ended
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @cached_property
    def is_exclusive(self) -> bool:
        return any(passes[0].collection.exclusive for passes in self.run.plan.by_file.values())

    @cached_property
    def paths(self) -> set[str]:
        """Of the collections in its run."""
        return {each["path"] for each in self.run.progress()["collections"]}

    def overlaps(self, other: Ticket) -> bool:
        return covers(self.path, other.path) or covers(other.path, self.path)


class Underway(NamedTuple):
    """A run that has not ended, as the link of `path` finds it."""

    path: str
    progress: Record
    ticket: Ticket | None = None  # with None, another process runs it

    @property
    def id(self) -> str:
        return str(self.progress["run_id"])

    @property
    def status(self) -> str:
        return self.ticket.status if self.ticket else "running"


class Runs:
    """The queue of triggered runs. One collection's go in turn, since they share test data and a baseline.

    Each has a thread and a loop of its own, so that a huge body or a busy history holds up no answer.
    """

    def __init__(self, target: Target, policy: api.Policy, on_end: Callable[[str, Record], None]) -> None:
        """The person who starts the server chooses the target and the policy; a caller, only the gate."""
        self._policy = policy
        self._target = target
        self._on_end = on_end
        self._history = History(target.workspace)
        self._admission = asyncio.Lock()
        self._pending: list[Ticket] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._unstored: deque[tuple[set[str], Record]] = deque(maxlen=_MOST_UNSTORED)
        self._threads = ThreadPoolExecutor(AT_ONCE, "run")
        self._stopping = threading.Event()

    async def trigger(self, link: Link, gate: str) -> Underway | Record:
        async with self._admission:
            if self._stopping.is_set():
                raise WasptuiError("the server is stopping")
            if sum(each.path == link.path for each in self._pending) > QUEUED_A_COLLECTION:
                raise QueueFull(f"{QUEUED_A_COLLECTION} runs of this link are waiting already")
            ticket = await asyncio.to_thread(self._prepare, link, gate)
            if ticket.run.plan.by_file:
                self._pending.append(ticket)
                self._start_what_can()
                return Underway(link.path, ticket.run.progress(), ticket)
        # It sends nothing, so it need not wait in the queue.
        whole, shared = await asyncio.to_thread(self._execute, ticket)
        self._finish(ticket, whole, shared)
        return shared

    def _prepare(self, link: Link, gate: str) -> Ticket:
        place, policy = self._target.workspace.root / link.path, replace(self._policy, gate=gate)
        target = self._target  # enough to record a failure to load
        try:
            target = target.reloaded()
            if refusal := target.lock.refusal_of_everything(policy):
                raise LoadError(Problem(refusal))
            selection = api.select(target, _load(place))
        except LoadError as error:
            selection = api.Selection(target, [], {place: error.problems})
        target.masker.add(link.token)
        return Ticket(link.path, api.Run(selection, policy, source="serve"))

    def _start_what_can(self) -> None:
        running = [each for each in self._pending if each.status == "running"]
        waiting: dict[str, Ticket] = {}  # so that a folder's collections cannot keep it from its turn
        for ticket in (each for each in self._pending if each.status == "queued"):
            if len(running) == AT_ONCE or (running and (ticket.is_exclusive or running[0].is_exclusive)):
                return
            if any(map(ticket.overlaps, (*running, *waiting.values()))):
                waiting[ticket.path] = ticket
            else:
                ticket.status = "running"
                running.append(ticket)
                self._tasks.add(task := asyncio.create_task(self._run_and_start_next(ticket)))
                task.add_done_callback(self._tasks.discard)

    async def _run_and_start_next(self, ticket: Ticket) -> None:
        try:
            self._finish(ticket, *await asyncio.wrap_future(self._threads.submit(self._execute, ticket)))
        finally:
            self._pending.remove(ticket)
            self._start_what_can()

    def _execute(self, ticket: Ticket) -> tuple[Record, Record]:
        """Gives the whole record, and what the ticket's link may see of it."""

        async def until_stopped() -> None:
            task = asyncio.create_task(ticket.run.execute())
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                if self._stopping.is_set() and not task.cancelling():
                    task.cancel()
            if not task.cancelled():
                task.result()

        warnings = []
        try:
            if not self._stopping.is_set():
                asyncio.run(until_stopped())
        except Exception as error:  # its text could hold a secret, and the caller must still be answered
            warnings.append(f"wasptui failed with {type(error).__name__}; `wasptui run` shows where")
        if ticket.run.result is None:
            ticket.run.abandon()
        record = ticket.run.record()
        record["warnings"] += warnings
        return record, narrowed(record, ticket.path)

    def _finish(self, ticket: Ticket, whole: Record, shared: Record) -> None:
        if not ticket.run.is_stored:
            self._unstored.append((ticket.paths, whole))
        ticket.record = shared
        ticket.ended.set()
        self._on_end(ticket.path, shared)

    async def find(self, path: str, run_id: str | None) -> Underway | Record | None:
        """That run of the collection or folder, or its latest. Raises DatabaseError."""
        workspace = self._target.workspace
        wanted = set() if run_id else await asyncio.to_thread(_collections_at, workspace, path)

        def is_meant(found_id: str, paths: Set[str]) -> bool:
            if run_id:
                return found_id == run_id and any(covers(path, each) for each in paths)
            return wanted <= paths

        for ticket in reversed(self._pending):
            if is_meant(ticket.run.id, ticket.paths):
                return Underway(path, ticket.run.progress(), ticket)
        for progress in reversed(await asyncio.to_thread(runs_in_progress, workspace)):
            is_ours = run_id or progress["environment"] == self._target.environment.name
            if is_ours and is_meant(progress["run_id"], {each["path"] for each in progress["collections"]}):
                return Underway(path, progress)
        kept = [run for paths, run in self._unstored if is_meant(run["run_id"], paths)]
        return await asyncio.to_thread(self._find_ended, path, run_id, wanted, kept[-1:])

    def _find_ended(
        self, path: str, run_id: str | None, wanted: set[str], kept: list[Record]
    ) -> Record | None:
        try:
            if run_id:
                stored = self._history.shared_report(run_id)
            else:  # a folder that could not run at all is stored under its own path
                environment = self._target.environment.name
                stored = self._history.latest_shared_report(wanted | {path}, len(wanted), environment)
        except WasptuiError:
            if not kept:
                raise
            stored = None
        if not (found := kept + ([stored] if stored else [])):
            return None
        run = narrowed(max(found, key=lambda each: str(each["started"])), path)
        shown = {each["path"] for each in (*run["collections"], *run["problems"])}
        return run | {"left_out": 0 if path in shown else len(wanted - shown)} if shown else None

    async def wait(self, run: Underway, seconds: float) -> Underway | Record | None:
        """As it is once it has ended, or after so long. None if it has left no result."""
        workspace = self._target.workspace
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if run.ticket:
                    await run.ticket.ended.wait()
                while not (run.ticket or self._stopping.is_set()) and is_in_progress(workspace, run.id):
                    await asyncio.sleep(0.1)
        if run.ticket and run.ticket.record and run.ticket.path == run.path:
            return run.ticket.record
        return await self.find(run.path, run.id)

    async def stop(self) -> None:
        """Every run that is under way or waiting is recorded as interrupted."""
        async with self._admission:
            self._stopping.set()
        while self._tasks:
            await asyncio.wait(self._tasks)
        self._threads.shutdown()


def _load(place: Path) -> Found:
    """Raises LoadError."""
    if not place.is_dir():
        return Found([load_collection(place)], {})
    found = find_collections([place])
    if not (found.collections or found.broken):
        raise LoadError(Problem("no collections here", place))
    return found


def _collections_at(workspace: Workspace, path: str) -> set[str]:
    """Those that a whole run of it has."""
    if not (place := workspace.root / path).is_dir():
        return {path}
    found = find_collections([place])
    files = (*(each.path for each in found.collections if each.steps), *found.broken)
    return set(map(workspace.relative, files)) or {path}
