"""A load run as lines of text, for the terminal and the workbench alike."""

from collections.abc import Callable, Sequence
from textwrap import wrap
from unicodedata import combining, east_asian_width

from wasptui.core import text
from wasptui.core.engine.results import MARKS
from wasptui.core.history.summaries import Piece, local_time
from wasptui.core.load.snapshot import Cause, Figures, Point, Snapshot, change, milliseconds
from wasptui.core.load.store import LoadSummary

type Line = list[Piece]

_BARS = " ▁▂▃▄▅▆▇█"
_COLUMNS = {"requests": 9, "failed": 8, "rps": 8, "p50": 7, "p95": 7, "p99": 7}
_CHANGE_WIDTH = 9
_USUAL_PLOT, _TALLEST_PLOT = 5, 8  # in lines
_PLOT_WIDTH = 24  # the least


def draw(run: Snapshot, width: int, height: int | None = None) -> list[Line]:
    """No line is wider than `width`. With a `height`, the plots give way first, then the longest lists."""
    has_figures = bool(run.requests or run.failures or run.status in ("running", "stopping"))
    head = [_title(run), *([_totals(run)] if has_figures else [[(run.waiting, "plain")]] * bool(run.waiting))]
    steps, causes = _table(run, width), [*map(_cause_line, run.causes)]
    foot = [*_verdicts(run), *_comparison(run), *_remarks(run, width)]
    if height is None:
        causes, plot_height = [each for line in causes for each in _wrapped(line, width)], _USUAL_PLOT
    else:
        room = height - len(head) - len(foot) - 2
        causes = _first(causes, max(2, room - len(steps), room // 4), "cause")
        steps = [steps[0], *_first(steps[1:], max(2, room - len(causes) - 1), "step")]
        plot_height = min(_TALLEST_PLOT, room - len(steps) - len(causes) - 2)
    plots = [*_plots(run, width, plot_height), []] if plot_height > 0 and run.series else []
    body = [*plots, *steps, *causes] if has_figures else []
    lines = [*head, [], *body, *([[]] if foot and body else []), *foot]
    return [_fit(line, width) for line in lines[:height]]


def summary_row(run: LoadSummary) -> Line:
    """For a list of past runs."""
    outcome = {0: "passed", 130: "skipped"}.get(run.exit_code, "failed")
    return [
        (MARKS[outcome], outcome),
        (f" {local_time(run.started)} ", "dim"),
        (f"{run.environment or '-':7} {text.shorten(run.title, 17):17}", "plain"),
        (f" {run.failures:,} failed" * bool(run.failures), "failed"),
        (f" {rate(run.rps)} rps, p95 {milliseconds(run.p95)} ms", "plain"),
    ]


def progress_line(run: Snapshot) -> Line:
    """For a log, which cannot be drawn over."""
    return [(f"{clock(run.elapsed)}  ", "dim"), *_totals(run)]


def _title(run: Snapshot) -> Line:
    word, role = run.verdict
    took = clock(run.elapsed) + ("" if run.has_ended else f" of {clock(run.duration)}")
    place = f" on {run.environment}" if run.environment else ""
    workers = f", {text.count(run.workers, 'worker')}" if run.workers else ""
    return [
        (word, role),
        (f" {took}  ", "plain"),
        (text.shorten(run.title, 30), "strong"),
        (f"{place}  {run.load}{workers}", "dim"),
    ]


def _totals(run: Snapshot) -> Line:
    """While it runs, the rate and the users are those of the last second."""
    now = run.series[-1] if run.series and not run.has_ended else run
    share = f" ({run.error_percent:.3g}%)" if run.failures else ""
    line = [(rate(now.rps), "strong"), (" rps  ", "dim"), (f"{now.users:,}", "strong")]
    line.append((" user  " if now.users == 1 else " users  ", "dim"))
    for name in ("p50", "p95", "p99"):
        line += ((f"{name} ", "dim"), (f"{milliseconds(getattr(run, name))} ", "strong"))
    return [*line, ("ms  ", "dim"), (f"{run.failures:,} failed{share}", "failed" if run.failures else "dim")]


def _table(run: Snapshot, width: int) -> list[Line]:
    earlier = run.earlier if width >= 76 else None
    columns = {name: size for name, size in _COLUMNS.items() if width >= 64 or name in ("failed", "p95")}
    room = width - sum(columns.values()) - (_CHANGE_WIDTH if earlier else 0)
    has_several = len({step.path for step in run.steps}) > 1
    names = [f"{step.collection}/{step.name}" if has_several else step.name for step in run.steps]
    room = max(4, min(room, max(map(_width, names), default=0) + 2))

    def row(name: str, figures: Figures, before: float | None, role: str) -> Line:
        times = {each: milliseconds(getattr(figures, each)) for each in ("p50", "p95", "p99")}
        cells = {"requests": f"{figures.requests:,}", "failed": f"{figures.failures:,}", **times}
        cells["rps"] = rate(figures.rps)
        name = _cut(text.visible(name), room)
        line = [(name + " " * (room - _width(name)), role)]
        for column, size in columns.items():
            cell = cells[column] if len(cells[column]) < size else cells[column].replace(",", "")
            tone = role if column != "failed" else "failed" if figures.failures else "dim"
            line.append((f" {cell:>{size - 1}}", tone))
        return [*line, (f"{change(figures.p95, before):>{_CHANGE_WIDTH}}" if earlier else "", "dim")]

    titles = "".join(f"{name:>{size}}" for name, size in columns.items())
    lines = [[(f"{'step':{room}}{titles}{'p95 ±'.rjust(_CHANGE_WIDTH) if earlier else ''}", "dim")]]
    befores = earlier.step_p95 if earlier else [None] * len(names)
    lines += (row(*each, "plain") for each in zip(names, run.steps, befores, strict=True))
    if len(run.steps) > 1:
        lines.insert(1, row("all", run, earlier.p95 if earlier else None, "strong"))
    return lines


def _cause_line(cause: Cause) -> Line:
    return [
        (f"{MARKS['failed']} {cause.count:,}× ", "failed"),
        (f"{text.shorten(cause.step, 24)}: ", "strong"),
        (cause.text, "plain"),
    ]


def _wrapped(line: Line, width: int) -> list[Line]:
    """Its last piece goes on further lines, if it does not fit."""
    if sum(_width(said) for said, _ in line) <= width:
        return [line]
    return [
        line[:-1],
        *([(f"  {each}", line[-1][1])] for each in wrap(text.visible(line[-1][0]), max(width - 2, 10))),
    ]


def _verdicts(run: Snapshot) -> list[Line]:
    outcomes = ((each, "passed" if each.passed else "failed") for each in run.thresholds if run.requests)
    return [
        [(f"{MARKS[outcome]} {each.text}", outcome), (f"  {each.actual}", "dim")]
        for each, outcome in outcomes
    ]


def _comparison(run: Snapshot) -> list[Line]:
    if not (earlier := run.earlier):
        return []
    changes = (
        (name, change(getattr(run, name), getattr(earlier, name))) for name in ("rps", "p50", "p95", "p99")
    )
    said = ", ".join(f"{name} {amount}" for name, amount in changes if amount)
    lines = [[(f"Against {local_time(earlier.started)}: ", "dim"), (said, "plain")]]
    if earlier.failures:
        lines[0].append((f"; {earlier.error_percent:.3g}% failed then", "plain"))
    return lines + [[(f"  that run had {earlier.load}", "skipped")]] * (earlier.load != run.load)


def _remarks(run: Snapshot, width: int) -> list[Line]:
    remarks = [*((f"error: {each}", "failed") for each in run.problems)]
    remarks += ((f"note: {each}", "skipped") for each in run.notices)
    return [
        [(line, role)]
        for said, role in remarks
        for line in wrap(text.visible(said), max(width, 10), subsequent_indent="  ")
    ]


def _plots(run: Snapshot, width: int, height: int) -> list[Line]:
    """Side by side, as many as fit."""
    kinds: list[tuple[str, Callable[[Point], float | None], Callable[[float], str], str]] = [
        ("rps", lambda each: each.rps, rate, "passed"),
        ("p95 ms", lambda each: each.p95, milliseconds, "badge"),
    ]
    if run.failures:
        kinds.append(("failed/s", lambda each: each.failures, rate, "failed"))
    kinds.append(("users", lambda each: each.users, lambda most: f"{most:,.0f}", "dim"))
    kinds = kinds[: max(1, (width + 2) // (_PLOT_WIDTH + 2))]
    each_width = (width + 2) // len(kinds) - 2
    seconds = max(run.series[-1].second, 0 if run.has_ended else run.duration)
    lines: list[Line] = [[] for _ in range(height + 1)]
    for title, value_of, spelt, role in kinds:
        values = _columns(run.series, value_of, seconds, each_width)
        peak = max(values)
        lines[0] += ((title, "strong"), (f"  peak {spelt(peak)}".ljust(each_width + 2 - len(title)), "dim"))
        eighths = [value and max(1, round(value / peak * height * 8)) for value in values]
        for row in range(height):
            bars = "".join(_BARS[int(min(8, max(0, each - 8 * row)))] for each in eighths)
            lines[height - row].append((f"{bars}  ", role))
    return lines


def _columns(
    series: Sequence[Point], value_of: Callable[[Point], float | None], seconds: float, width: int
) -> list[float]:
    """Where several points share a column, it shows the highest."""
    columns, start = [0.0] * width, 0
    for point in series:
        end = min(width, round(point.second / seconds * width))
        for at in range(min(start, width - 1), max(end, min(start + 1, width))):
            columns[at] = max(columns[at], value_of(point) or 0)
        start = end
    return columns


def _first(lines: list[Line], most: int, noun: str) -> list[Line]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], [(f"… and {text.count(len(lines) - most + 1, f'more {noun}')}", "dim")]]


def rate(value: float) -> str:
    return f"{value:,.1f}" if value < 99.95 else f"{value:,.0f}"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes > 59 else f"{minutes}:{seconds:02}"


def _width(shown: str) -> int:
    if shown.isascii():
        return len(shown)
    return sum(0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in shown)


def _cut(shown: str, width: int) -> str:
    if _width(shown) <= width:
        return shown
    shown = shown[:width]
    while shown and _width(shown) >= width:
        shown = shown[:-1]
    return f"{shown}…" if width else ""


def _fit(line: Line, width: int) -> Line:
    fitted = []
    for said, role in line:
        said = text.visible(said)
        said = _cut(said.rstrip(" ") if _width(said) > width else said, width)
        width -= _width(said)
        fitted.append((said, role))
    return [piece for piece in fitted if piece[0]]
