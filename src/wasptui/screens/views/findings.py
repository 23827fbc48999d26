"""A security check's findings, each with its exchanges below it."""

from collections.abc import Iterable, Iterator, Sequence

from wasptui.core import text
from wasptui.core.security.findings import Exchange, Finding, SecurityReport
from wasptui.core.security.repeating import as_toml
from wasptui.screens.views.common import paragraph
from wasptui.widgets.rows import Deferred, Node, Piece, line, spread

_ROLES = {"high": "failed", "medium": "skipped"}
_INDENT = [("    ", "plain")]
_MOST_BODY = 600


def finding_rows(report: SecurityReport, width: int) -> list[Node]:
    nodes = [node for each in report.problems for node in paragraph(each, width, "failed")]
    nodes += (_finding(each, width) for each in (*report.findings, *report.accepted))
    if not report.findings:
        nodes.append(line("No findings", "passed" if report.exit_code == 0 else "dim"))
    nodes += (node for each in report.warnings for node in paragraph(each, width, "skipped"))
    if report.leftovers:
        nodes += (line(), line("Left on the server", "skipped"))
        for each in report.leftovers:
            nodes += paragraph(f"{each.step}: {each.what}", width, lead=[("- ", "dim")])
    reasons = [
        _folded(
            [(f" {text.count(len(steps), 'step')}: ", "strong"), (reason, "dim")],
            [*paragraph(reason, width, lead=_INDENT), *(line(f"    {each.step}", "dim") for each in steps)],
        )
        for reason, steps in report.not_tested_by_reason().items()
    ]
    return [*nodes, *([line(), line("Not tested", "strong"), *reasons] if reasons else [])]


def _folded(row: list[Piece], children: Sequence[Node]) -> Node:
    return Node([("▾", "dim"), *row], children, [("▸", "dim"), *row], starts_folded=True)


def _finding(finding: Finding, width: int) -> Node:
    severity = (
        ("ACCEPTED", "dim") if finding.accepted else (finding.severity.upper(), _ROLES[finding.severity])
    )
    left = [(f" {severity[0]:9}", severity[1]), (f"{finding.rule:14} ", "strong"), (finding.step, "plain")]
    place = f"  {finding.path.rpartition('/')[2]} step {finding.number}"
    details = Deferred(lambda: [each._replace(subject=finding) for each in _details(finding, width)])
    return _folded(spread(left, [(place, "dim")], width - 1), details)._replace(subject=finding)


def _details(finding: Finding, width: int) -> Iterator[Node]:
    def wrapped(texts: Iterable[str], role: str = "plain") -> Iterator[Node]:
        return (node for each in texts for node in paragraph(each, width, role, _INDENT))

    also = f" (and on {text.count(finding.also, 'further step')})" if finding.also else ""
    yield from wrapped([f"{finding.title}: {finding.evidence}{also}"])
    yield from wrapped([f"{finding.owasp}. {finding.accepted or finding.advice}"], "dim")
    for title, exchange in (("The suite's request", finding.original), ("The probe", finding.probe)):
        if exchange:
            yield from wrapped([title], "strong")
            yield from wrapped(_exchange_lines(exchange))
    yield from wrapped(["To repeat it"], "strong")
    yield from wrapped(filter(None, as_toml(finding.repeat).split("\n")), "dim")


def _exchange_lines(exchange: Exchange) -> Iterator[str]:
    sides = (
        (">", f"{exchange.method} {exchange.url}", exchange.request),
        ("<", str(exchange.status or "no answer"), exchange.response),
    )
    for arrow, start, message in sides:
        yield f"{arrow} {start}"
        if message:
            yield from (f"{arrow} {name}: {value}" for name, value in message["headers"])
            if message["body"]:
                yield f"{arrow} {text.shorten(' '.join(message['body'].split()), _MOST_BODY)}"
