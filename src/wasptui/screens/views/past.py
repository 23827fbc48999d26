"""Past runs, trends and differences."""

from collections.abc import Mapping, Sequence
from itertools import islice
from statistics import median

from wasptui.core import text
from wasptui.core.engine.results import MARKS
from wasptui.core.expressions.paths import last_name
from wasptui.core.history.differences import between_steps
from wasptui.core.history.store import Point
from wasptui.core.history.summaries import step_rows
from wasptui.core.reports.records import Record, problem_text
from wasptui.core.secrets.masker import Masker
from wasptui.screens.views.common import paragraph
from wasptui.widgets.rows import Lazy, Node, Piece, fit, line, width_of

_BARS = "▁▂▃▄▅▆▇█"
_MOST_DIFFERENCES = 2000


def run_rows(report: Record, width: int) -> list[Node]:
    nodes = [node for each in report["problems"] for node in paragraph(problem_text(each), width, "failed")]
    for collection in report["collections"]:
        nodes.append(Node([(collection["name"], "strong"), (f"  {collection['path']}", "dim")]))
        for step in collection["steps"]:
            headline, *details = step_rows(step, collection["path"].rpartition("/")[2], 28)
            nodes.append(Node(headline))
            for row in details:
                nodes += (
                    [Node(row)]
                    if width_of(row) <= width
                    else paragraph(row[-1][0], width, row[-1][1], row[:-1])
                )
    return nodes


def trend_rows(names: Sequence[str], points: Mapping[str, list[Point]], width: int) -> Lazy:
    """Two rows a step: a mark for each run, and below it a bar for its time."""
    name_width = min(max(map(len, names), default=4), width // 3)
    room = max(1, width - name_width - 28)

    def row(at: int) -> Node:
        name = names[at // 2]
        shown = points.get(name, [])[:room][::-1]
        if at % 2 == 0:
            marks = [
                ("R", "badge") if each.regressed else (MARKS[each.outcome], each.outcome) for each in shown
            ]
            passed = sum(each.outcome == "passed" for each in shown)
            return Node(
                [
                    *fit([(name, "plain")], name_width),
                    ("  ", "plain"),
                    *marks,
                    (f"  {passed} of {len(shown)} passed" if shown else "no runs", "dim"),
                ]
            )
        times = [each.duration_ms for each in shown if each.duration_ms is not None]
        if not times:
            return line()
        tallest = max(times) or 1
        bars = "".join(
            " " if each.duration_ms is None else _BARS[round(7 * each.duration_ms / tallest)]
            for each in shown
        )
        facts = f"  median {text.duration(median(times))}, max {text.duration(max(times))}"
        return Node([(" " * (name_width + 2), "plain"), (bars, "name"), (facts, "dim")])

    return Lazy(2 * len(names), row)


def difference_rows(then: Record, now: Record, width: int, masker: Masker) -> list[Node]:
    if any(each["response"]["is_cut"] or each["response"]["is_binary"] for each in (then, now)):
        sizes = " and ".join(text.size(each["response"]["bytes"]) for each in (then, now))
        nodes = paragraph(
            f"The bodies ({sizes}) are binary or too long to be kept, so they are not compared.",
            width,
            "skipped",
        )
        then, now = ({**each, "response": {**each["response"], "body": ""}} for each in (then, now))
    else:
        nodes = []
    found = list(islice(between_steps(then, now), _MOST_DIFFERENCES))
    marks: dict[str, Piece] = {
        "gone": ("- ", "failed"),
        "type": ("! ", "failed"),
        "new": ("+ ", "passed"),
        "value": ("~ ", "dim"),
    }
    for each in sorted(found, key=lambda each: list(marks).index(each.kind)):
        before, after = (
            masker.preview(value, max(20, width // 3), (last_name(each.path),))
            for value in (each.before, each.after)
        )
        shown = {"gone": f"was {before}", "new": after}.get(each.kind, f"{before} → {after}")
        nodes.append(
            Node(
                [
                    marks[each.kind],
                    (each.path, "name"),
                    (f"  {shown}", "dim" if each.kind == "value" else "plain"),
                ]
            )
        )
    if len(found) == _MOST_DIFFERENCES:
        nodes.append(line(f"Only the first {_MOST_DIFFERENCES:,} differences are listed.", "skipped"))
    legend = line("- gone   ! another type   + new   ~ another value", "dim")
    return [legend, *nodes] if found else [*nodes, line("No difference.")]
