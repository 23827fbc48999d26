"""A load run's HTML report. Its charts are inline SVG."""

from math import ceil, floor, log10
from typing import NamedTuple

from wasptui.core.load.snapshot import Snapshot, change, milliseconds
from wasptui.core.load.view import clock, rate
from wasptui.core.reports.html_report import render_styled

_CHARTS = (  # each line is a field of Point, a label, and a role
    ("Requests a second", (("rps", "all", "passed"), ("failures", "failed", "failed"))),
    ("Response time, ms", (("p50", "p50", "passed"), ("p95", "p95", "regressed"), ("p99", "p99", "skipped"))),
    ("Users", (("users", "users", "none"),)),
)
_TIME_STEPS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 43200, 86400)
_MOST_TIMES = 6
_SIZE = 1000  # of a chart's square, which the page stretches


class Curve(NamedTuple):
    """One line of a chart."""

    label: str
    role: str
    path: str


class Chart(NamedTuple):
    """Curves over the run's time, with the labels of both axes."""

    title: str
    curves: list[Curve]
    values: list[str]  # from the top
    times: list[str]


def render(run: Snapshot) -> bytes:
    befores = run.earlier.step_p95 if run.earlier else [None] * len(run.steps)
    return render_styled(
        "load",
        run=run,
        steps=[*zip(run.steps, befores, strict=True)],
        has_several=len({step.path for step in run.steps}) > 1,
        charts=[_chart(run, *each) for each in _CHARTS] if run.series else [],
        ms=milliseconds,
        rate=rate,
        clock=clock,
        change=change,
    )


def _chart(run: Snapshot, title: str, lines: tuple[tuple[str, str, str], ...]) -> Chart:
    lines = tuple(line for line in lines if line[0] != "failures" or run.failures)
    top = _round_top(max(getattr(point, field) or 0 for point in run.series for field, _, _ in lines))
    last = max(1, round(run.series[-1].second))
    step = next((each for each in _TIME_STEPS if each * _MOST_TIMES >= last), _TIME_STEPS[-1])
    end = ceil(last / step) * step
    curves = [Curve(label, role, _path(run, field, top, end)) for field, label, role in lines]
    times = [*map(clock, range(0, end + 1, step))]
    return Chart(title, curves, [f"{each:,.10g}" for each in (top, top / 2, 0)], times)


def _round_top(peak: float) -> float:
    unit = 10.0 ** floor(log10(peak or 1))
    return next(each * unit for each in (1, 2, 3, 4, 6, 8, 10, 20) if each * unit > peak)


def _path(run: Snapshot, field: str, top: float, end: float) -> str:
    """Each value holds for its whole stretch of time, and a stretch with none is a gap."""
    parts, start, is_drawing = [], 0, False
    for point in run.series:
        right = min(_SIZE, round(point.second / end * _SIZE))
        if (value := getattr(point, field)) is not None:
            y = round(_SIZE * (1 - value / top))
            parts.append(f"V{y}H{right}" if is_drawing else f"M{start} {y}H{right}")
        start, is_drawing = right, value is not None
    return "".join(parts)
