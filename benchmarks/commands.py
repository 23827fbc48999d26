"""Measure `wasptui run` beside httpYac, Newman, Bruno's CLI, Tavern and k6, and print a Markdown table.

    python benchmarks/commands.py [--runs 5] [--only cold chain flows] [--peers httpYac Tavern] [--scratch DIR]

cold    One step.
chain   One flow of 1,000 steps.
flows   40 flows of 5 steps, 50 ms a response, 16 flows at once. Waiting alone takes 0.75 s.
crowd   200 such flows, all at once. Waiting alone takes 0.25 s.
body    One step whose response has 100 MB of JSON before the fields that are looked at. Of the peers,
        only httpYac and k6 take part.

`tls-cold` and `tls-chain` are the first two over TLS, with the certificate verified. The cost of one more step is
the difference between a chain and its single step, over 999; it includes the server's share.

Every step is a GET to a loopback server. It checks the status and one field of a small JSON body, and takes
from it the random id that the next step's URL needs. A run counts only if it exits with 0 and the server has
seen the exact number of requests and of chained ids. Before any timing, each runner must pass a small job,
and fail it when one answer has a wrong status, and when one has a wrong field.

Time is the median from starting the process to its exit, with output going to a file. The runners take turns,
after one run each that is not timed, so bytecode is compiled and files are in the disk cache. CPU is user and
system time. Memory is the median peak RSS or, where it is more, the peak of the whole process tree's summed
PSS, which is sampled in the run that is not timed. At once is the most requests that the server held at one
moment of that run. A ratio is the row's figure over wasptui's.

wasptui     Its defaults, with `-j` for the flows. It prints every step, compares it with the run before and
            stores the run in its history.
k6          No summary and no server of its own. A flow is a loop, whose requests share one name in the metrics.
httpYac     No output, and `--parallel`. Its requests have no titles, because titles make a long chain
            several times slower.
Newman      `--silent`. Its command has no parallel mode, so at most 16 processes share the flows.
Bruno       The developer sandbox, with declared assertions and no scripts. The flows are parallel iterations,
            which it cannot limit, so all 40 may run at once: that is in its favour.
Tavern      pytest without its cache, log capture and assertion rewriting, and at most 16 pytest-xdist
            workers. The flows are also run in one process, which needs less memory.

The peers are installed once, at the versions in runners.py, into the scratch folder; that needs npm and
micromamba. What they depend on is not pinned. Every runner gets a temporary home and an environment that is empty but
for the path, the locale, DO_NOT_TRACK and NO_UPDATE_NOTIFIER.
"""

import argparse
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
    "tls-cold": ("1 step over TLS", Workload(1, 1, is_tls=True)),
    "tls-chain": ("1,000 chained steps over TLS", Workload(1, 1000, is_tls=True)),
    "flows": ("40 flows, 16 at once", Workload(40, 5, delay=0.05, at_once=16)),
    "crowd": ("200 flows at once", Workload(200, 5, delay=0.05, at_once=200)),
    "body": ("A 100 MB body", Workload(1, 1, megabytes=100)),
}
ONE_MORE = {"One more step": ("cold", "chain"), "One more step over TLS": ("tls-cold", "tls-chain")}
TRUST_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")


def prepare(
    title: str, runner: Runner, workload: Workload, server: ChainServer, parent: Path
) -> Callable[..., Measurement]:
    """Write the runner's files, and give a function that runs them and stops everything if it cheats."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    commands = runner(Job(workload, server.tls_url if workload.is_tls else server.url, folder))
    if workload.is_tls:
        trust = [f"{name}={server.certificate}" for name in TRUST_VARIABLES]
        commands = [["env", *trust, *command] for command in commands]

    def run(fault: str | None = None, watch_tree: bool = False) -> Measurement:
        server.reset(workload.delay, fault, workload.megabytes)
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


def compare(
    key: str, entrants: Mapping[str, Runner], runs: int, server: ChainServer, parent: Path
) -> dict[str, float]:
    """Prints its rows, and gives each runner's seconds."""
    label, workload = WORKLOADS[key]
    if workload.at_once > 1 and "Tavern" in entrants:
        entrants = {**entrants, "Tavern, 1 process": partial(entrants["Tavern"], in_one_process=True)}
    if workload.megabytes:
        entrants = {title: each for title, each in entrants.items() if title in ("wasptui", "httpYac", "k6")}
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
    for title in entrants:
        print(
            f"| {label} | {title} | {at_once[title]} | {seconds[title]:.3f} s "
            f"| {seconds[title] / seconds['wasptui']:.2f}x | {cpu_seconds[title]:.2f} s "
            f"| {megabytes[title]:,.0f} MB | {megabytes[title] / megabytes['wasptui']:.2f}x |",
            flush=True,
        )
    return seconds


def print_one_more_step(seconds: Mapping[str, Mapping[str, float]]) -> None:
    for label, (one, many) in ONE_MORE.items():
        if one in seconds and many in seconds:
            costs = {title: (seconds[many][title] - took) / 999 for title, took in seconds[one].items()}
            for title, cost in costs.items():
                print(
                    f"| {label} | {title} | | {cost * 1000:.2f} ms | {cost / costs['wasptui']:.2f}x | | | |"
                )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    titles = list(runners.peers(runners.SCRATCH))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="*", choices=titles, default=titles, help="with none, wasptui alone")
    runners.add_scratch(parser)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")

    peers = runners.peers(options.scratch)
    entrants: dict[str, Runner] = {"wasptui": runners.wasptui} | {
        title: peers[title] for title in options.peers
    }
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinding stops the programs that were started
    with closing(ChainServer()) as server, tempfile.TemporaryDirectory() as parent:
        prove_checks(entrants, server, Path(parent))
        print(f"| Median of {options.runs} | Runner | At once | Time | Ratio | CPU | Memory | Ratio |")
        print("| --- | --- |" + " ---: |" * 6)
        print_one_more_step(
            {key: compare(key, entrants, options.runs, server, Path(parent)) for key in options.only}
        )


if __name__ == "__main__":
    main()
