"""The rows of the coverage screen."""

from collections.abc import Sequence

from wasptui.core.coverage import rows
from wasptui.core.coverage.measurement import Call, OperationCoverage
from wasptui.widgets.rows import Lazy, Node, Piece, spread


def gap_rows(operations: Sequence[OperationCoverage], strays: Sequence[Call], width: int) -> Sequence[Node]:
    """A row's subject is the step that it stands for, if it stands for one."""

    def row(at: int) -> Node:
        if at < len(operations):
            return _operation(operations[at], width)
        return Node(rows.stray_row(strays[at - len(operations)]), subject=strays[at - len(operations)])

    return Lazy(len(operations) + len(strays), row)


def _operation(covered: OperationCoverage, width: int) -> Node:
    reasons = dict.fromkeys(each.reason for each in covered.statuses if each.reason)
    marks: list[Piece] = [
        (f" {'✓' if each.tested else '✗'}{each.status}", "passed" if each.tested else "failed")
        for each in covered.statuses
    ]
    # In columns while they fit; a long path pushes the rest along.
    heading = rows.heading(covered)
    heading[-1] = heading[-1][0].ljust(min(width // 3, 50)), "plain"
    why = [(f" {covered.reason or ', '.join(reasons)}", "dim")]
    first = covered.calls[0] if covered.calls else None
    statuses = [
        Node(rows.status_row(each), subject=each.calls[0] if each.calls else first)
        for each in covered.statuses
    ]
    summary = [*heading, (f" {covered.operation.summary}", "dim")]
    return Node(
        summary,
        statuses,
        spread([*heading, *marks], why, width),
        starts_folded=True,
        name=f"coverage of {covered.operation.label}",
        subject=first,
    )
