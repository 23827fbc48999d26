"""Triggered runs: their queue, and finding one again."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from wasptui.core import api
from wasptui.core.collection.discovery import Found
from wasptui.core.collection.loading import load_collection
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, Problem, WasptuiError
from wasptui.core.history.store import History
from wasptui.core.reports.records import Record
from wasptui.server.links import Link
from wasptui.server.sharing import narrowed

AT_ONCE = 4
QUEUED_A_COLLECTION = 50
_MOST_UNSTORED = 200


class QueueFull(WasptuiError):
    """Too many runs of one collection are waiting."""


@dataclass(eq=False)
class Ticket:
    """A triggered run, from the queue to its end."""

    path: str
    run: api.Run
    status: str = "queued"
    record: Record | None = None  # once it has ended
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_exclusive(self) -> bool:
        return any(passes[0].collection.exclusive for passes in self.run.plan.by_file.values())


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
            if ticket.run.plan.by_file:
                self._pending.append(ticket)
                self._start_what_can()
                return ticket
        # It sends nothing, so it need not wait in the queue.
        self._finish(ticket, await asyncio.to_thread(self._execute, ticket))
        return ticket

    def _prepare(self, link: Link, gate: str) -> Ticket:
        file, policy = self._target.workspace.root / link.path, replace(self._policy, gate=gate)
        target = self._target  # enough to record a failure to load
        try:
            target = target.reloaded()
            if refusal := target.lock.refusal_of_everything(policy):
                raise LoadError(Problem(refusal))
            selection = api.select(target, Found([load_collection(file)], {}))
        except LoadError as error:
            selection = api.Selection(target, [], {file: error.problems})
        target.masker.add(link.token)
        return Ticket(link.path, api.Run(selection, policy, source="serve"))

    def _start_what_can(self) -> None:
        running = [each for each in self._pending if each.status == "running"]
        for ticket in (each for each in self._pending if each.status == "queued"):
            if len(running) == AT_ONCE or (running and (ticket.is_exclusive or running[0].is_exclusive)):
                return
            if all(each.path != ticket.path for each in running):
                ticket.status = "running"
                running.append(ticket)
                self._tasks.add(task := asyncio.create_task(self._run_and_start_next(ticket)))
                task.add_done_callback(self._tasks.discard)

    async def _run_and_start_next(self, ticket: Ticket) -> None:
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
        return narrowed(record | {"warnings": record["warnings"] + warnings}, ticket.path)

    def _finish(self, ticket: Ticket, record: Record) -> None:
        if not ticket.run.is_stored:
            self._unstored.append((ticket.path, record))
        ticket.record = record
        ticket.ended.set()
        self._on_end(ticket.path, record)

    async def find(self, path: str, run_id: str | None) -> Ticket | Record | None:
        """That run of the collection, or its latest. Raises DatabaseError."""
        for ticket in reversed(self._pending):
            if ticket.path == path and run_id in (None, ticket.run.id):
                return ticket
        kept = [each for name, each in self._unstored if name == path and run_id in (None, each["run_id"])]
        if kept and run_id:
            return kept[0]
        try:
            stored = await asyncio.to_thread(
                self._history.shared_report, path, self._target.environment.name, run_id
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
