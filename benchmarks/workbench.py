"""Measure the workbench beside Posting in a real pseudo-terminal, and print a Markdown table.

    python benchmarks/workbench.py --posting VENV/bin/posting [--runs 5] [--only start bytes] [--size 80x24]

Each figure is the median of the runs, and each run is a new process with an empty temporary home, under
TERM=xterm-256color. Both programs get the same named GET requests with one header, to a loopback server;
wasptui also checks each status. Posting keeps its default settings, its history included, except that it
starts with the focus on its list, as wasptui does, wherever keys are pressed. A time ends when the bytes that
show the effect are read from the terminal.

start   From starting the process to the first request's name on screen, after one start that is not counted.
        Posting has a file a request: 1,000 in one folder, or 5 in each of 200. With 200 files wasptui draws
        after reading the first and Posting after reading all, so the table also gives the time until a key
        pressed at the first frame is answered, and until wasptui's find can list the last step.
5mb     From the server's last write to the body's first value on screen. From the send until half a second
50mb    after that, a key is pressed 20 ms after each is answered: it moves the focus in wasptui and the list's
        cursor in Posting. Those keys are part of the load. Posting indents and highlights the whole body in a
        text area, where wasptui parses it and formats only the rows on show. Posting gets 30 s, and no 50 MB.
        Search (for the body's last value) and filter are wasptui's alone, typed a key each 50 ms, and timed
        from the last key. Sending again adds the cost of letting go of the first body.
run     The same keys while wasptui runs 1,000 steps. Posting does not run collections.
bytes   Everything written from a key until the terminal is quiet. Posting's cursor blinks in the URL bar, where
        it starts by default, so idle is given both ways. A cursor move in wasptui also shows that request, which
        in Posting takes Enter too, so that is given both ways. For the run of 6, whose bodies differ, Posting
        opens and sends each in turn and so draws six bodies, while wasptui draws six results and one body: it
        is the same job, not the same picture. A quick run is drawn in fewer frames, so there is a slow one too.
large   wasptui alone on one file of 10,000 steps.
"""

import argparse
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import product
from math import inf
from pathlib import Path
from statistics import median

from programs import EmptyApp, Posting, Program, Wasptui, name
from server import FIRST_VALUE, LAST_VALUE, Server
from terminal import Condition, Size, Terminal

Figures = Iterator[tuple[str, float]]  # seconds as a float, bytes as an int

PATIENCE_SECONDS = 30


def urls(server: Server, count: int, kind: str = "items") -> list[str]:
    return [f"{server.url}/{kind}/{number}" for number in range(count)]


def keep_pressing(program: Program, terminal: Terminal, is_done: Condition) -> tuple[float, list[float]]:
    """When it was done, and how long each key waited until a little after. Infinity stands for giving up."""
    done, waits = inf, []
    deadline = time.monotonic() + PATIENCE_SECONDS

    def noting(condition: Condition) -> bool:
        nonlocal done
        if done == inf and is_done():
            done = terminal.drawn
        return condition()

    while time.monotonic() < min(deadline, done + 0.5):
        keys, is_drawn = program.probe(terminal)
        try:
            waits.append(terminal.answer(keys, partial(noting, is_drawn), PATIENCE_SECONDS))
        except TimeoutError:
            return done, [*waits, inf]
        pause = time.monotonic() + 0.02
        while terminal.drawn < pause and terminal.take(pause - time.monotonic()):
            noting(is_drawn)
    return done, waits


def type_in(terminal: Terminal, before: str, text: str, is_done: Condition) -> tuple[float, float]:
    """From the last key to the result, and the longest wait for an echo."""
    waits = []
    for at, key in enumerate(text, 1):
        terminal.watch(0.05)
        pressed = terminal.press(key)
        waits.append(terminal.until(terminal.shows(before + text[:at])) - pressed)
    return terminal.until(is_done) - pressed, max(waits)


def start(program: Program, size: Size, server: Server) -> Figures:
    every = urls(server, 1000)
    for label, files in (
        ("1 file", [every]),
        ("200 files", [every[at : at + 5] for at in range(0, 1000, 5)]),
    ):
        with program.start(size, files, POSTING_FOCUS__ON_STARTUP="collection") as terminal:
            yield (
                f"1,000 steps in {label}: first frame",
                terminal.until(terminal.shows(name(0))) - terminal.started,
            )
            if isinstance(program, Wasptui):
                terminal.until(lambda: "quit" in terminal.line(-1))
                terminal.answer(*program.probe(terminal))
            elif isinstance(program, Posting):
                terminal.answer("jj", terminal.shows(name(0)))
                terminal.answer("\r", terminal.shows("http://"))
            else:
                continue
            yield f"1,000 steps in {label}: first key answered", terminal.drawn - terminal.started
            if isinstance(program, Wasptui) and len(files) > 1:
                terminal.answer("/items/999", terminal.shows(name(999)))
                yield f"1,000 steps in {label}: last step found", terminal.drawn - terminal.started


def big_body(megabytes: int, program: Program, size: Size, server: Server) -> Figures:
    label = f"{megabytes} MB"
    with program.ready(size, [[f"{server.url}/big/{megabytes}", *urls(server, 2)]]) as terminal:
        terminal.press(program.send)
        shown, waits = keep_pressing(program, terminal, terminal.shows(FIRST_VALUE))
        yield f"{label}: last byte to body on show", shown - server.last_byte
        yield f"{label}: longest key wait", max(waits)
        if not isinstance(program, Wasptui):
            return
        terminal.answer("3/", terminal.shows(" Search "))
        took, wait = type_in(terminal, "Search ", LAST_VALUE, terminal.shows(f'"{LAST_VALUE}"', " 1/1 "))
        yield f"{label} search: last key to match", took
        yield f"{label} search: longest key wait", wait
        terminal.answer("\x1b", lambda: " Search " not in terminal.text)
        terminal.answer("f", terminal.shows("Filter $."))
        took, wait = type_in(terminal, "Filter $.", "items[?@.id == 4321].name", has_one_name(terminal))
        yield f"{label} filter: last key to result", took
        yield f"{label} filter: longest key wait", wait
        terminal.answer("\r", lambda: " Filter " not in terminal.text)
        terminal.answer("\x1b", terminal.shows(FIRST_VALUE))
        terminal.answer(program.send, lambda: FIRST_VALUE not in terminal.text)
        _, waits = keep_pressing(program, terminal, terminal.shows(FIRST_VALUE))
        yield f"{label} sent again: longest key wait", max(waits)


def has_one_name(terminal: Terminal) -> Condition:
    return lambda: '"Product 4321"' in terminal.text and '"name":' not in terminal.text


def run(program: Program, size: Size, server: Server) -> Figures:
    with program.ready(size, [urls(server, 1000)]) as terminal:
        pressed = terminal.press("r")
        done, waits = keep_pressing(program, terminal, lambda: "1000 passed" in terminal.line(0))
        yield "1,000-step run: duration", done - pressed
        yield "1,000-step run: longest key wait", max(waits)
        yield "1,000-step run: median key wait", median(waits[: keys_within(waits, done - pressed)])


def keys_within(waits: list[float], seconds: float) -> int:
    """Keys pressed after the end would flatter the median."""
    for at, wait in enumerate(waits, 1):
        if (seconds := seconds - wait - 0.02) <= 0:
            return at
    return len(waits)


def written(terminal: Terminal, keys: str, is_done: Condition = lambda: True) -> int:
    before = len(terminal.output)
    terminal.answer(keys, is_done)
    terminal.settle()
    return len(terminal.output) - before


def written_idle(terminal: Terminal) -> int:
    before = len(terminal.output)
    terminal.watch(3)
    return len(terminal.output) - before


def traffic(program: Program, size: Size, server: Server) -> Figures:
    is_posting, files = isinstance(program, Posting), [urls(server, 6)]
    with program.start(size, files) as terminal:
        terminal.until(terminal.shows(name(0)))
        terminal.watch(2)
        yield "Bytes: idle for 3 s, as it starts", written_idle(terminal)
    with program.ready(size, files) as terminal:
        yield "Bytes: idle for 3 s, on the list", written_idle(terminal)
        move = written(terminal, "j")
        yield "Bytes: a cursor move", move
        yield (
            "Bytes: a cursor move, and that request shown",
            move + (written(terminal, "\r") if is_posting else 0),
        )
        yield "Bytes: a request sent and shown", written(terminal, program.send, terminal.shows(FIRST_VALUE))
    with program.ready(size, [urls(server, 100)]) as terminal:
        written(terminal, "j" * 60, terminal.shows(name(60)))
        yield "Bytes: a cursor move that scrolls", written(terminal, "j", terminal.shows(name(61)))
    for label, kind in (("", "items"), (", 100 ms each", "slow")):
        with program.ready(size, [urls(server, 6, kind)]) as terminal:
            if is_posting:
                total = sum(
                    written(terminal, "j\r" * (at > 0), terminal.shows(f"/{kind}/{at}"))
                    + written(terminal, program.send, terminal.shows(f"{FIRST_VALUE} {at}"))
                    for at in range(6)
                )
            else:
                total = written(terminal, "r", terminal.shows("6 passed in"))
            yield f"Bytes: a run of 6{label}", total


def large(program: Program, size: Size, server: Server) -> Figures:
    with program.start(size, [urls(server, 10_000)]) as terminal:

        def timed(keys: str, is_done: Condition) -> float:
            terminal.settle()
            return terminal.answer(keys, is_done)

        yield "10,000 steps: first frame", terminal.until(terminal.shows(name(0))) - terminal.started
        moves = [timed("j", terminal.shows(f"Name         {name(at)}")) for at in range(1, 6)]
        yield "10,000 steps: a cursor move", median(moves)
        yield "10,000 steps: open find", timed("/", terminal.shows("Find a collection"))
        yield (
            "10,000 steps: longest key wait in find",
            type_in(terminal, "> ", "items/5000", terminal.shows(name(5000)))[1],
        )
        timed("\r", terminal.shows("1 Request"))
        yield "10,000 steps: open the editor", timed("e", terminal.shows("esc done"))
        yield "10,000 steps: a key in the editor", timed("Q", terminal.shows("0Q"))
        yield "10,000 steps: keep the edit", timed("\x1b", terminal.shows("1 Request"))
        yield "10,000 steps: save", timed("\x13", terminal.shows("Saved"))
        terminal.settle(quiet=2)
        yield "10,000 steps: undo", timed("u", lambda: "0Q" not in terminal.text)


# Each measure, and who takes part.
MEASURES: dict[str, tuple[Callable[[Program, Size, Server], Figures], tuple[type[Program], ...]]] = {
    "start": (start, (Wasptui, Posting, EmptyApp)),
    "5mb": (partial(big_body, 5), (Wasptui, Posting)),
    "50mb": (partial(big_body, 50), (Wasptui,)),
    "run": (run, (Wasptui,)),
    "bytes": (traffic, (Wasptui, Posting)),
    "large": (large, (Wasptui,)),
}
SIZES = {"80x24": (80, 24), "160x48": (160, 48)}


def cell(samples: list[float]) -> str:
    if not samples:
        return ""
    if isinstance(samples[0], int):
        return f"{median(samples):,.0f}"
    return f"over {PATIENCE_SECONDS} s" if median(samples) == inf else f"{median(samples) * 1000:,.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--posting", type=Path, metavar="PATH", help="its executable; without it, wasptui alone"
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--size", nargs="+", choices=SIZES, default=list(SIZES))
    options = parser.parse_args()
    if options.posting and not options.posting.is_file():
        parser.error(f"{options.posting} is not a file")

    programs = [Wasptui(), *([Posting(options.posting)] if options.posting else []), EmptyApp()]
    programs = [each for each in programs if any(isinstance(each, MEASURES[key][1]) for key in options.only)]
    columns = [(size, program.title) for size in options.size for program in programs]
    print(f"| Median of {options.runs} |", *(f"{title} {size} |" for size, title in columns))
    print("| --- |" + " ---: |" * len(columns))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinding stops the programs that were started
    with closing(Server()) as server:
        for program in programs:  # this compiles bytecode and fills the disk cache
            with program.start(SIZES["80x24"], [urls(server, 1)]) as terminal:
                terminal.until(terminal.shows(name(0)))
        for key in options.only:
            measure, entrants = MEASURES[key]
            samples: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(list))
            # The programs take turns, so that a busy moment does not fall on one of them.
            for _, size, program in product(range(options.runs), options.size, programs):
                if isinstance(program, entrants):
                    for label, figure in measure(program, SIZES[size], server):
                        samples[label][size, program.title].append(figure)
            for label, row in samples.items():
                print(f"| {label} |", *(f"{cell(row[column])} |" for column in columns), flush=True)


if __name__ == "__main__":
    main()
