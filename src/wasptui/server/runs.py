"""Triggered runs: their queue, and finding one again."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.workspace import Environment, Workspace, find_workspace
from wasptui.core.engine.scheduler import Job, RunOptions
from wasptui.core.engine.target import Session
from wasptui.core.errors import LoadError, Problem, WasptuiError
from wasptui.core.history.recording import RecordedRun
from wasptui.core.history.store import History
from wasptui.core.reports.records import Record, run_record
from wasptui.server.links import Link
from wasptui.server.sharing import narrowed

AT_ONCE = 4
QUEUED_A_COLLECTION = 50
_MOST_UNSTORED = 200

HOW_TO_OPEN = "start `wasptui serve` with --allow-production"


class QueueFull(WasptuiError):
    pass


class Target(NamedTuple):
    """What the person who starts the server chooses, and no caller can."""

    workspace: Workspace
    environment: str
    open_session: Callable[[Workspace], Session]


@dataclass(eq=False)
class Ticket:
    path: str
    run: RecordedRun
    session: Session
    status: str = "queued"
    record: Record | None = None  # once it has ended
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def run_id(self) -> str:
        return self.run.result.run_id

    @property
    def is_exclusive(self) -> bool:
        return any(each.collection.exclusive for each in self.run.result.collections)


class Runs:
    """A collection's runs go one after another, since they would share its test data and its baseline.

    Each has a thread and a loop of its own, so that a huge body or a busy history holds up no answer.
    """

    def __init__(self, target: Target, on_end: Callable[[str, Record], None]) -> None:
        self._target = target
        self._on_end = on_end
        self._history = History(target.workspace)
        self._admission = asyncio.Lock()
        self._pending: list[Ticket] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._unstored: deque[tuple[str, Record]] = deque(maxlen=_MOST_UNSTORED)
        self._threads = ThreadPoolExecutor(AT_ONCE, "run")
        self._stopping = threading.Event()

    async def trigger(self, link: Link, gate: str) -> Ticket:
        async with self._admission:
            if self._stopping.is_set():
                raise WasptuiError("the server is stopping")
            if sum(each.path == link.path for each in self._pending) > QUEUED_A_COLLECTION:
                raise QueueFull(f"{QUEUED_A_COLLECTION} runs of this collection are waiting already")
            ticket = await asyncio.to_thread(self._prepare, link, gate)
            if ticket.run.result.collections:
                self._pending.append(ticket)
                self._start_what_can()
                return ticket
        self._finish(
            ticket, await asyncio.to_thread(self._execute, ticket)
        )  # it sends nothing, so needs no turn
        return ticket

    def _prepare(self, link: Link, gate: str) -> Ticket:
        known = self._target.workspace
        file = known.root / link.path
        session = Session(known, Environment(self._target.environment))  # enough to record a failure to load
        jobs, broken = [], {}
        try:
            fresh = self._target.open_session(find_workspace(known.root))
            if fresh.environment.name != self._target.environment:
                raise LoadError(
                    Problem("the default environment has changed; start the server again", known.file)
                )
            session = fresh
            session.lock.how_to_open = HOW_TO_OPEN
            if refusal := session.lock.refusal_of_everything:
                raise LoadError(Problem(refusal))
            jobs.append(Job(load_collection(file)))
            if not jobs[0].collection.steps:
                raise LoadError(Problem("there is no [[step]] to run", file))
        except LoadError as error:
            jobs, broken = [], {file: error.problems}
        session.masker.add(link.token)
        return Ticket(
            link.path,
            RecordedRun(session, jobs, options=RunOptions(gate=gate), broken=broken, source="serve"),
            session,
        )

    def _start_what_can(self) -> None:
        running = [each for each in self._pending if each.status == "running"]
        for ticket in (each for each in self._pending if each.status == "queued"):
            if len(running) == AT_ONCE or (running and (ticket.is_exclusive or running[0].is_exclusive)):
                return
            if all(each.path != ticket.path for each in running):
                ticket.status = "running"
                running.append(ticket)
                self._tasks.add(task := asyncio.create_task(self._see_through(ticket)))
                task.add_done_callback(self._tasks.discard)

    async def _see_through(self, ticket: Ticket) -> None:
        try:
            self._finish(ticket, await asyncio.wrap_future(self._threads.submit(self._execute, ticket)))
        finally:
            self._pending.remove(ticket)
            self._start_what_can()

    def _execute(self, ticket: Ticket) -> Record:
        async def until_stopped() -> None:
            task = asyncio.create_task(ticket.run.execute())
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                if self._stopping.is_set() and not task.cancelling():
                    task.cancel()
            await ticket.session.close()
            if not task.cancelled():
                task.result()

        result = ticket.run.result
        try:
            ticket.run.abandon() if self._stopping.is_set() else asyncio.run(until_stopped())
        except Exception as error:  # its text could hold a secret, and the caller must still be answered
            result.status = "interrupted"
            result.warnings.append(f"wasptui failed with {type(error).__name__}; `wasptui run` shows where")
        return narrowed(run_record(result, ticket.session.masker, with_baselines=False), ticket.path)

    def _finish(self, ticket: Ticket, record: Record) -> None:
        if not ticket.run.is_stored:
            self._unstored.append((ticket.path, record))
        ticket.record = record
        ticket.ended.set()
        self._on_end(ticket.path, record)

    async def find(self, path: str, run_id: str | None) -> Ticket | Record | None:
        """That run of the collection, or its latest. Raises DatabaseError."""
        for ticket in reversed(self._pending):
            if ticket.path == path and run_id in (None, ticket.run_id):
                return ticket
        kept = [each for name, each in self._unstored if name == path and run_id in (None, each["run_id"])]
        if kept and run_id:
            return kept[0]
        try:
            stored = await asyncio.to_thread(
                self._history.shared_report, path, self._target.environment, run_id
            )
        except WasptuiError:
            if not kept:
                raise
            stored = None
        found = kept[-1:] + ([narrowed(stored, path)] if stored else [])
        return max(found, key=lambda each: str(each["started"]), default=None)

    async def stop(self) -> None:
        """Every run that is under way or waiting is recorded as interrupted."""
        async with self._admission:
            self._stopping.set()
        while self._tasks:
            await asyncio.wait(self._tasks)
        self._threads.shutdown()
