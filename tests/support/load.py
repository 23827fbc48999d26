"""One worker's share of a load run, in this process and with no Locust."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

from wasptui.core import selection
from wasptui.core.load.generator import Generator, Share
from wasptui.core.load.judging import judged
from wasptui.core.load.options import LoadOptions
from wasptui.core.load.snapshot import Snapshot
from wasptui.core.load.thresholds import parse_threshold
from wasptui.core.load.totals import Totals
from wasptui.core.load.workload import Workload
from wasptui.core.policy.rules import Policy


def workload(**target):
    """Of the working directory, as a worker gets it."""
    workspace, found = selection.find([])
    chosen = selection.select(selection.open_target(workspace, found, **target), found)
    return Workload(chosen, Policy()).order().workload()


@contextmanager
def generating(users=2, rate=None, thresholds=(), worker=0, workers=1, **target):
    """It runs until the block ends. What it gives then has the `snapshot` and the `ticks`."""
    options = LoadOptions(
        users=users, rate=rate, duration=600, thresholds=(*map(parse_threshold, thresholds),)
    )
    running = SimpleNamespace(workload=workload(**target), ticks=[])
    share = Share(worker, workers, options.most_users, users is None, options.duration, 0, rate)
    running.generator = Generator(running.workload, share, running.ticks.append)
    running.thread = threading.Thread(target=running.generator.run)
    running.thread.start()
    try:
        yield running
    finally:
        running.generator.stop(patience=30)
        running.thread.join()
    totals = Totals(running.workload, options.duration)
    for tick in running.ticks:
        totals.add("worker", tick)
    begun = Snapshot(run_id="0", started="", status="completed", notices=(*running.workload.notices,))
    problems = tuple({tick.problem for tick in running.ticks if tick.problem})
    running.snapshot = judged(totals.fill(replace(begun, problems=problems)), options, totals)


def generate(server, requests, **options):
    """The snapshot of a run that is stopped once the server has seen so many."""
    with generating(**options) as running:
        server.wait_for_requests(requests)
    return running.snapshot


def until_it_gives_up(**options):
    with generating(**options) as running:
        running.thread.join(30)
    return running.snapshot
