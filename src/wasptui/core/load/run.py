"""A load run, for any front end. It imports no Locust, and its work is done on a thread and in processes of its own."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from multiprocessing.connection import wait
from typing import Any

from wasptui.core import limits, text
from wasptui.core.database import DatabaseError
from wasptui.core.engine.results import new_id
from wasptui.core.errors import LoadError, ParseError, Problem
from wasptui.core.load.generator import STOPPING_SECONDS, Share, Tick
from wasptui.core.load.judging import in_words, judged
from wasptui.core.load.options import Address, LoadOptions
from wasptui.core.load.processes import Process, end_all, require_locust
from wasptui.core.load.snapshot import Snapshot, Status
from wasptui.core.load.store import LoadHistory
from wasptui.core.load.thresholds import refuse_unknown_steps
from wasptui.core.load.totals import Totals
from wasptui.core.load.workload import Workload
from wasptui.core.policy.rules import Policy
from wasptui.core.selection import Selection

SILENT_WORKER_SECONDS = 20

_LOOPBACK = Address("127.0.0.1", 0)
_WAKING_SECONDS = 0.1


def cores() -> int:
    return os.process_cpu_count() or 1


def refused(problems: Iterable[Problem]) -> Snapshot:
    """Stands for a run that could not start."""
    return Snapshot(
        run_id=new_id(),
        started=_now(),
        status="completed",
        exit_code=2,
        problems=tuple(map(str, problems)),
    )


class LoadRun:
    """It can be started once. Any thread may read `snapshot` and call `stop`."""

    def __init__(
        self,
        selection: Selection,
        policy: Policy,
        options: LoadOptions,
        on_snapshot: Callable[[Snapshot], object] = lambda _: None,
    ) -> None:
        """Raises LoadError, with nothing sent. `on_snapshot` is called on the run's thread, about once a second."""
        require_locust()
        self._workload = workload = Workload(selection, policy)
        self._options = options
        self._on_snapshot = on_snapshot
        self._totals = Totals(workload, options.duration)
        self._blank = Snapshot(
            run_id=new_id(),
            started=_now(),
            title=workload.title,
            environment=workload.target.environment.name,
            load=in_words(options),
            duration=options.duration,
            notices=tuple(workload.notices),
        )
        self.snapshot = self._totals.fill(self._blank)
        try:
            refuse_unknown_steps(options.thresholds, self.snapshot.steps)
        except ParseError as error:
            raise LoadError(Problem(str(error))) from None
        self._thread = threading.Thread(target=self._conduct, name="load")
        self._stops_asked = self._stops_sent = 0
        self._problems: dict[str, None] = {}
        self._published: object = None
        self._is_listening = False
        self._machine = new_id()
        self._machines: dict[str, int] = {}  # how many workers each has
        self._joined: dict[str, str] = {}  # the machine of each worker
        self._heard: dict[str, float] = {}  # when each running worker last reported
        self._workers: list[Process] = []  # on this machine
        self._names: dict[Process, str] = {}  # theirs on the link
        self._ended: set[Process] = set()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Requests that are under way get a few seconds to finish, and none after a second call."""
        self._stops_asked += 1

    def wait(self, timeout: float | None = None) -> Snapshot:
        """Once the run has ended, its processes are gone and it is in the history."""
        self._thread.join(timeout)
        if not (self._thread.is_alive() or self.snapshot.has_ended):
            raise RuntimeError("the load run's thread has ended without its figures")
        return self.snapshot

    def _conduct(self) -> None:
        processes: list[Process] = []
        try:
            self._start_processes(processes)
            if self._gather():
                self._generate()
        except (OSError, TypeError, ValueError, LookupError) as error:  # other machines can send anything
            self._note(f"the run broke off: {type(error).__name__}: {error}")
        finally:
            for worker in () if self._blank.workers else self._workers:  # they have sent nothing
                worker.kill()
            end_all(*processes)
            self._finish()

    def _start_processes(self, processes: list[Process]) -> None:
        options = self._options
        self._master = Process("master")
        processes.append(self._master)
        self._master.send(tuple(options.listen or _LOOPBACK))
        count = min(cores() if options.workers is None else options.workers, options.most_users)
        for _ in range(count):
            self._workers.append(Process("worker"))
            processes.append(self._workers[-1])
        order = self._workload.order()
        for worker in self._workers:
            worker.send(order)

    def _gather(self) -> bool:
        """Until every worker has joined."""
        wanted = self._options.machines + bool(self._workers)
        deadline = time.monotonic() + limits.LOAD_JOINING_SECONDS
        self._fingerprint = self._workload.fingerprint() if self._options.machines else ""
        while not (self._problems or self._stops_asked):
            ready = sum(
                self._machines[each] == count for each, count in Counter(self._joined.values()).items()
            )
            if ready == wanted:
                return True
            if self._options.machines and self._is_listening:
                joined = len(self._machines.keys() - {self._machine})
                machines = text.count(self._options.machines, "machine")
                self._publish("starting", f"Waiting at {self._options.listen}: {joined} of {machines} joined")
            if time.monotonic() > deadline:
                self._note(f"not every worker joined within {limits.LOAD_JOINING_SECONDS} s")
            self._listen()
        return False

    def _generate(self) -> None:
        options, totals = self._options, self._totals
        users = options.most_users
        workers = [*self._joined][:users]
        self._blank = replace(self._blank, started=_now(), workers=len(workers))
        adds_users = bool(options.rate and not options.users)
        for number, worker in enumerate(workers):
            share = Share(
                number, len(workers), users, adds_users, options.duration, options.ramp, options.rate
            )
            self._master.send((worker, {"start": tuple(share)}))
            self._heard[worker] = time.monotonic()
            totals.expect(worker)
        while self._heard:
            if (stops := max(self._stops_asked, bool(self._problems))) > self._stops_sent:
                self._stops_sent = stops
                for worker in self._heard:
                    self._master.send((worker, {"stop": STOPPING_SECONDS if stops == 1 else 0}))
            self._publish("stopping" if stops or totals.elapsed > options.duration else "running")
            self._listen()
            for worker, heard in [*self._heard.items()]:
                if time.monotonic() - heard > SILENT_WORKER_SECONDS or self._stops_sent > 2:
                    self._note("a worker stopped answering, so its last requests are not in the figures")
                    del self._heard[worker]

    def _listen(self) -> None:
        by_pipe: dict[object, Process] = {
            each.pipe: each for each in {self._master, *self._workers} - self._ended
        }
        for pipe in wait([each.pipe for each in by_pipe.values()], _WAKING_SECONDS):
            process = by_pipe[pipe]
            if (message := process.receive()) is None:
                self._lose(process)
            elif process is self._master:
                self._hear(*message)

    def _lose(self, process: Process) -> None:
        if process is self._master:
            self._heard.clear()
            place = f" at {self._options.listen}" if self._options.listen else ""
            self._note(f"the link to the workers{place} failed: {process.how_it_ended()}")
            return
        self._ended.add(process)
        name = self._names.get(process, "")
        if not self._blank.workers or self._heard.pop(name, 0):
            self._note(f"a worker failed: {process.how_it_ended() or 'it left early'}")

    def _hear(self, worker: str | None, message: Any) -> None:
        match worker, message:
            case None, int(port):
                self._is_listening = True
                host = (self._options.listen or _LOOPBACK).host
                address = Address({"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host), port)
                for number, each in enumerate(self._workers):
                    each.send((address, hello(self._machine, number, len(self._workers), self._fingerprint)))
            case str(name), {
                "hello": {"machine": str(machine), "workers": int(count), "steps": steps} as said
            }:
                if refusal := self._refusal(machine, steps):
                    self._master.send((name, {"dismissed": refusal}))
                    return
                self._machines[machine], self._joined[name] = count, machine
                if machine == self._machine:
                    self._names[self._workers[said["number"]]] = name
            case str(name), {"tick": list(fields)} if name in self._heard:
                self._take(name, Tick(*fields))

    def _refusal(self, machine: str, steps: object) -> str | None:
        others = self._machines.keys() - {self._machine}
        if self._blank.workers:
            return "the run has begun"
        if steps != self._fingerprint:
            return "the run has other collections, another environment or another version of wasptui"
        if machine not in (self._machine, *others) and len(others) == self._options.machines:
            return "the run has all the machines that it waited for"
        return None

    def _take(self, worker: str, tick: Tick) -> None:
        self._totals.add(worker, tick)
        self._heard[worker] = time.monotonic()
        if tick.problem:
            self._note(tick.problem)
        if tick.was_stopped and not self._stops_sent:
            self._note("a worker was stopped on its own machine")
        if tick.is_last:
            del self._heard[worker]

    def _note(self, problem: str) -> None:
        self._problems[self._workload.target.masker.excerpt(problem, 500)] = None

    def _made(self, status: Status, waiting: str = "") -> Snapshot:
        begun = replace(self._blank, status=status, waiting=waiting, problems=(*self._problems,))
        return judged(self._totals.fill(begun), self._options, self._totals)

    def _publish(self, status: Status, waiting: str = "") -> None:
        if (state := (status, waiting, self._totals.seconds)) != self._published:
            self._published, self.snapshot = state, self._made(status, waiting)
            self._on_snapshot(self.snapshot)

    def _finish(self) -> None:
        self._totals.close_seconds(float("inf"))
        final = self._made("interrupted" if self._stops_asked else "completed")
        if final.requests:
            history = LoadHistory(self._workload.target.workspace)
            try:
                history.add(final := replace(final, earlier=history.earlier(final)))
            except DatabaseError as error:
                final = replace(final, notices=(*final.notices, str(error)))
        self.snapshot = final
        self._on_snapshot(final)


def hello(machine: str, number: int, workers: int, fingerprint: str) -> dict[str, Any]:
    """With which a worker joins."""
    return {"machine": machine, "number": number, "workers": workers, "steps": fingerprint}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
