"""Measure `wasptui run` beside httpYac, Newman, Bruno's CLI and Tavern, and print a Markdown table.

    python benchmarks/commands.py [--runs 5] [--only cold chain flows] [--peers httpYac Tavern] [--scratch DIR]

cold    One step.
chain   One flow of 1,000 steps.
flows   40 flows of 5 steps, 50 ms a response, 16 flows at once. Waiting alone takes 0.75 s.

Every step is a GET to a loopback server. It checks the status and one field of a small JSON body, and takes
from it the random id that the next step's URL needs. A run counts only if it exits with 0 and the server has
seen the exact number of requests and of chained ids. Before any timing, each runner must pass a small job,
and fail it when one answer has a wrong status, and when one has a wrong field.

Time is the median from starting the process to its exit, with output going to a file. The runners take turns,
after one run each that is not timed, so bytecode is compiled and files are in the disk cache. CPU is user and
system time. Memory is the median peak RSS or, where it is more, the peak of the whole process tree's summed
PSS, which is sampled in the run that is not timed. At once is the most requests that the server held at one
moment of that run. A ratio is the best peer's figure over the row's.

wasptui     Its defaults, with `-j 16` for the flows. It prints every step, compares it with the run before
            and stores the run in its history.
httpx loop  Not a peer: a script with one synchronous client and a thread for each flow under way. It reads no
            test files and reports nothing.
httpYac     No output, and `--parallel 16`. Its requests have no titles, because titles make a long chain
            several times slower.
Newman      `--silent`. Its command has no parallel mode, so 16 processes share the flows.
Bruno       The developer sandbox, with declared assertions and no scripts. The flows are parallel iterations,
            which it cannot limit, so all 40 may run at once: that is in its favour.
Tavern      pytest without its cache, log capture and assertion rewriting, and 16 pytest-xdist workers. The
            flows are also run in one process, which is the least memory that any peer needs for them.

The peers are installed once, at the versions in runners.py, into the scratch folder; that needs Node.js and
npm. What they depend on is not pinned. Every runner gets a temporary home and an environment that is empty but
for the path, the locale, DO_NOT_TRACK and NO_UPDATE_NOTIFIER.
"""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import runners
from chain_server import FAULTS, ChainServer
from processes import Measurement, measure
from runners import Job, Runner, Workload

WORKLOADS = {
    "cold": ("1 step", Workload(1, 1)),
    "chain": ("1,000 chained steps", Workload(1, 1000)),
    "flows": ("40 flows of 5 steps", Workload(40, 5, delay=0.05, at_once=16)),
}
OURS: dict[str, Runner] = {"wasptui": runners.wasptui, "httpx loop": runners.httpx_loop}


def prepare(
    title: str, runner: Runner, workload: Workload, server: ChainServer, parent: Path
) -> Callable[..., Measurement]:
    """Write the runner's files, and give a function that runs them and stops everything if it cheats."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    commands = runner(Job(workload, server.url, folder))

    def run(fault: str | None = None, watch_tree: bool = False) -> Measurement:
        server.reset(workload.delay, fault)
        result, count = measure(commands, folder, watch_tree), server.count
        requests = workload.flows * workload.steps
        if fault:
            is_right = result.exit_code > 0 and count.requests >= 2
        else:
            is_right = (result.exit_code, *count[:2]) == (0, requests, requests - workload.flows)
        if not is_right:
            planted = f" with a wrong {fault}" if fault else ""
            raise SystemExit(
                f"{title} on {workload}{planted}: exit code {result.exit_code}, {count}\n{result.output}"
            )
        return result

    return run


def prove_checks(entrants: Mapping[str, Runner], server: ChainServer, parent: Path) -> None:
    for title, runner in entrants.items():
        run = prepare(title, runner, Workload(2, 2, at_once=2), server, parent)
        for fault in (None, *FAULTS):
            run(fault)
        print(f"{title} passes, and fails on a wrong status and on a wrong field", file=sys.stderr)


def compare(key: str, entrants: Mapping[str, Runner], runs: int, server: ChainServer, parent: Path) -> None:
    label, workload = WORKLOADS[key]
    if workload.at_once > 1 and "Tavern" in entrants:
        entrants = {**entrants, "Tavern, 1 process": partial(entrants["Tavern"], in_one_process=True)}
    prepared = {title: prepare(title, each, workload, server, parent) for title, each in entrants.items()}
    tree_megabytes, at_once = {}, {}
    for title, run in prepared.items():
        tree_megabytes[title] = run(watch_tree=True).tree_megabytes
        at_once[title] = server.count.most_at_once
    rounds = [{title: run() for title, run in prepared.items()} for _ in range(runs)]
    seconds, cpu_seconds, megabytes = (
        {title: median(getattr(each[title], figure) for each in rounds) for title in entrants}
        for figure in ("seconds", "cpu_seconds", "megabytes")
    )
    megabytes = {title: max(megabytes[title], tree_megabytes[title]) for title in entrants}

    def ratio(figures: Mapping[str, float], title: str) -> str:
        best = min((figure for each, figure in figures.items() if each not in OURS), default=None)
        return f"{best / figures[title]:.2f}x" if best else ""

    for title in entrants:
        print(
            f"| {label} | {title} | {at_once[title]} | {seconds[title]:.2f} s | {ratio(seconds, title)} "
            f"| {cpu_seconds[title]:.2f} s | {megabytes[title]:,.0f} MB | {ratio(megabytes, title)} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    scratch = Path(tempfile.gettempdir(), f"wasptui-bench-{os.getuid()}")
    titles = list(runners.peers(scratch))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="*", choices=titles, default=titles, help="with none, wasptui alone")
    parser.add_argument(
        "--scratch", type=Path, default=scratch, metavar="DIR", help="where the peers are kept"
    )
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    options.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    if options.scratch.stat().st_uid != os.getuid():  # programs are run from it
        parser.error(f"{options.scratch} belongs to another user")

    peers = runners.peers(options.scratch.resolve())
    entrants = OURS | {title: peers[title] for title in options.peers}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinding stops the programs that were started
    with closing(ChainServer()) as server, tempfile.TemporaryDirectory() as parent:
        prove_checks(entrants, server, Path(parent))
        print(
            f"| Median of {options.runs} | Runner | At once | Time | To fastest peer | CPU | Memory | To leanest peer |"
        )
        print("| --- | --- |" + " ---: |" * 6)
        for key in options.only:
            compare(key, entrants, options.runs, server, Path(parent))


if __name__ == "__main__":
    main()
