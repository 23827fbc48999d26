"""The top line: which file, which environment, and how the run stands."""

from collections import Counter

from wasptui.core.run.results import MARKS
from wasptui.state.bench import Bench
from wasptui.views.tree import file_marks
from wasptui.widgets.rows import Piece, Row


def header_line(bench: Bench) -> tuple[Row, Row]:
    sheet, environment = bench.sheet, bench.session.environment
    name = "wasptui" if sheet is bench.blank else bench.shelf.name_of(sheet.path)
    left: list[Piece] = [(f" {name}", "strong"), *file_marks(sheet, bench.shelf)]
    if sheet.collection and "name" in sheet.collection.written:
        left.append((f"  {bench.masker.mask(sheet.collection.name)}", "dim"))
    right: list[Piece] = []
    totals = Counter(slot.state for slot in bench.run.slots) if bench.run else sheet.totals()
    right += ((f"  {totals[outcome]} {outcome}", outcome) for outcome in MARKS if totals[outcome])
    if regressed := sum(bool(slot.result and slot.result.regressions) for slot in sheet.slots):
        right.append((f"  {regressed} regressed", "badge"))
    if totals["edited"]:
        right.append((f"  {totals['edited']} to rerun", "skipped"))
    if bench.run:
        right.append((f"  {sum(totals[outcome] for outcome in MARKS)}/{totals.total()}", "accent"))
    if bench.is_revealing:
        right += (("  ", "plain"), (" SECRETS SHOWN ", "danger"))
    if environment.network.insecure:
        right += (("  ", "plain"), (" INSECURE ", "danger"))
    if environment.production:
        right += (("  ", "plain"), (" PRODUCTION ", "danger"))
    if environment.name or bench.workspace.environments:
        right += (("  env ", "dim"), (environment.name or "none", "accent"))
    return left, [*right, (" ", "plain")]
