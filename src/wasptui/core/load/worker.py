"""The process of a Locust worker. Its one Locust user holds the event loop, on a thread beside Locust's own."""

import gc
import logging
import resource
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import gevent.event
import gevent.socket
from locust import User, runners, task
from locust.env import Environment
from locust.exception import StopUser

from wasptui.core.engine.connections import load_for_requests
from wasptui.core.errors import WasptuiError
from wasptui.core.load.generator import Generator, Share, Tick
from wasptui.core.load.options import Address
from wasptui.core.load.processes import MESSAGE, own_pipe
from wasptui.core.load.workload import Workload
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.protocols.network.failures import raised_in_process
lazy from wasptui.core.expressions.functions.data import fake
lazy from wasptui.core.openapi.conformance import contract_for

_SILENT_MASTER_SECONDS = 15
_MOST_OPEN_FILES = 1_000_000
_FOR_THE_FIRST_REQUEST = ("wasptui.core.engine.retrying_sender", "uuid", "random")


class _Worker:
    """It tells its starter, by the pipe, when it has joined and started, and how it ended."""

    def __init__(self, pipe: Connection, workload: Workload) -> None:
        self._pipe = pipe
        self._workload = workload
        self._generator: Generator | None = None
        self._has_ended = gevent.event.Event()
        self._failure: str | None = None
        self._is_done = self._is_leaving = False
        self._hub = gevent.get_hub()

    def serve(self, address: Address, hello: dict[str, Any]) -> str | None:
        """Gives what went wrong."""
        gevent.spawn(self._obey_starter)
        gevent.spawn(self._join, address, hello)
        self._has_ended.wait()
        return self._failure

    def _join(self, address: Address, hello: dict[str, Any]) -> None:
        generate = self._generate

        class Users(User):
            @task
            def run_them(self) -> None:
                generate()
                raise StopUser

        try:
            self._runner = Environment(user_classes=[Users]).create_worker_runner(*address)
        except ConnectionError:
            self._leave(f"no load run answered at {address}")
            return
        self._runner.register_message(MESSAGE, self._obey_master)
        self._runner.send_message(MESSAGE, {"hello": hello})
        self._tell_starter("joined")
        self._runner.greenlet.join()
        self._leave(f"the run at {address} stopped answering")

    def _obey_starter(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                gevent.socket.wait_read(self._pipe.fileno())
                self._pipe.recv()  # all that it can ask for is a stop
                if not self._generator:
                    break
                self._generator.stop()
        self._leave(None)

    def _obey_master(self, msg: Any, **_: object) -> None:
        match msg.data:
            case {"start": share} if not self._generator:
                self._generator = Generator(self._workload, Share(*share), self._report)
                self._runner.spawn_users({"Users": 1})
                self._tell_starter("started")
            case {"stop": patience} if self._generator:
                self._generator.stop(patience)
            case {"dismissed": reason}:
                self._leave(None if self._is_done else reason)

    def _generate(self) -> None:
        try:
            self._hub.threadpool.apply(self._run_generator)
        finally:
            self._is_done = True
        if self._is_leaving or self._failure:  # otherwise it stays until its last figures have arrived
            self._has_ended.set()

    def _run_generator(self) -> None:
        assert self._generator
        try:
            self._generator.run()
        except Exception as error:  # its message may hold a secret that only one user's masker knew
            place = str(raised_in_process(error)).removeprefix("the app raised ").partition(": ")[0]
            self._failure = f"a fault in wasptui stopped it: {place}"

    def _report(self, tick: Tick) -> None:
        """Called on the generator's thread."""
        self._hub.loop.run_callback_threadsafe(
            gevent.spawn, self._runner.send_message, MESSAGE, {"tick": tick}
        )
        self._is_done |= tick.is_last

    def _leave(self, failure: str | None) -> None:
        self._failure = self._failure or failure
        if self._generator and not self._is_done:
            self._is_leaving = True
            self._generator.stop(patience=1)
        else:
            self._has_ended.set()

    def _tell_starter(self, news: str) -> None:
        with suppress(OSError):
            self._pipe.send(news)


def _warm_up(workload: Workload) -> None:
    """What is loaded on first use would hold up the first requests, and be in their times. Raises LoadError."""
    load_for_requests()
    for name in _FOR_THE_FIRST_REQUEST:
        import_module(name)
    for kind in {entry.step.kind for entry in workload.entries if entry.step.kind}:
        module = import_module(type(KINDS[kind]).__module__)
        for name in [*vars(module)]:
            with suppress(ImportError):  # the step will say which extra it lacks
                getattr(module, name)  # which resolves a lazy import
    if any(
        "fake" in each.passes[0].collection.source.text
        for each in (*workload.once.values(), *workload.looped)
    ):
        fake("email")
    if spec := workload.target.workspace.openapi:
        contract_for(spec)


def main() -> None:
    logging.disable()  # Locust would send its log over the link
    runners.MASTER_HEARTBEAT_TIMEOUT = _SILENT_MASTER_SECONDS
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # each user needs a socket
        resource.setrlimit(resource.RLIMIT_NOFILE, (most if 0 < most < _MOST_OPEN_FILES else 65536, most))
    pipe = own_pipe()
    try:
        workload = pipe.recv().workload()
        _warm_up(workload)
    except WasptuiError as error:
        raise SystemExit(" ".join(str(error).split())) from None
    address, hello = pipe.recv()
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    raise SystemExit(_Worker(pipe, workload).serve(address, hello))


if __name__ == "__main__":
    main()
