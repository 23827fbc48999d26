"""This machine's workers, for a load run that was started on another. They read this machine's workspace."""

from collections.abc import Callable
from multiprocessing.connection import wait

from wasptui.core.engine.results import new_id
from wasptui.core.load.options import Address
from wasptui.core.load.processes import Process, end_all, require_locust
from wasptui.core.load.run import hello
from wasptui.core.load.workload import Workload

_WAKING_SECONDS = 0.1


def join(
    workload: Workload,
    address: Address,
    count: int,
    on_news: Callable[[str], object],
    should_stop: Callable[[], bool],
) -> list[str]:
    """Blocks until the workers have ended, and gives what went wrong. The news are `joined` and `started`."""
    require_locust()
    machine, fingerprint, workers = new_id(), workload.fingerprint(), list[Process]()
    news, failures, has_stopped = set(), dict[str, None](), False
    try:
        workers += (Process("worker") for _ in range(count))
        for number, worker in enumerate(workers):
            worker.send(workload.order())
            worker.send((address, hello(machine, number, count, fingerprint)))
        running: dict[object, Process] = {worker.pipe: worker for worker in workers}
        while running:
            if not has_stopped and (has_stopped := should_stop()):
                for worker in workers:
                    worker.send("stop")
            for pipe in wait([each.pipe for each in running.values()], _WAKING_SECONDS):
                if (message := running[pipe].receive()) is None:
                    if failure := running.pop(pipe).how_it_ended():
                        failures[workload.target.masker.mask(failure)] = None
                elif message not in news:
                    news.add(message)
                    on_news(message)
    finally:
        end_all(*workers)
    return [*failures]
