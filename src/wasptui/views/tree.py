"""The tree of collections."""

from itertools import groupby
from pathlib import Path

from wasptui.core.run.results import MARKS
from wasptui.state.sheet import Sheet
from wasptui.state.shelf import Shelf
from wasptui.widgets.rows import Lazy, Node, Piece, Position, spread

Entry = Sheet | tuple[Path, list["Entry"]]


class Tree:
    """The nesting is worked out once for a set of files; a row, each time it is drawn."""

    def __init__(self, shelf: Shelf) -> None:
        self.sheets = shelf.ordered
        self.positions: dict[Sheet, Position] = {}
        self._shelf = shelf
        self._entries = self._nest(self.sheets, shelf.folder, ())

    def _nest(self, sheets: list[Sheet], folder: Path, parent: Position) -> list[Entry]:
        entries: list[Entry] = []
        depth = len(folder.parts)
        for name, group in groupby(sheets, lambda sheet: sheet.path.parts[depth:-1][:1]):
            if name:
                inner = folder / name[0]
                entries.append((inner, self._nest(list(group), inner, (*parent, len(entries)))))
            else:
                for sheet in group:
                    self.positions[sheet] = (*parent, len(entries))
                    entries.append(sheet)
        return entries

    def rows(self, width: int) -> Lazy:
        return self._rows(self._entries, "", width)

    def _rows(self, entries: list[Entry], indent: str, width: int) -> Lazy:
        def row(at: int) -> Node:
            entry = entries[at]
            if isinstance(entry, Sheet):
                name = [(indent + entry.path.stem, "plain"), *file_marks(entry, self._shelf)]
                return Node(spread(name, _progress(entry), width), subject=entry)
            title = f"{indent}{entry[0].name}/"
            inside = self._rows(entry[1], indent + "  ", width)
            return Node([(title, "name")], inside, [(title, "name"), (" …", "dim")], name=str(entry[0]))

        return Lazy(len(entries), row)


def file_marks(sheet: Sheet, shelf: Shelf) -> list[Piece]:
    marks = [(" *", "accent")] if sheet.document.is_unsaved else []
    if sheet.document.conflict:
        marks.append((" !", "failed"))
    if git_mark := shelf.git_marks.get(sheet.path):
        marks.append((f" {git_mark}", "skipped" if git_mark == "M" else "passed"))
    return marks


def _progress(sheet: Sheet) -> list[Piece]:
    if sheet.collection is None:
        return [(" error", "failed")]
    totals = sheet.totals()
    done = sum(totals[outcome] for outcome in MARKS)
    pending = totals.total() - done - totals[""] - totals["cancelled"] - totals["edited"]
    failed = [(f" ✗ {totals['failed']}", "failed")] if totals["failed"] else []
    if pending:
        return [*failed, (f" {done}/{done + pending}", "accent")]
    return failed or [
        (f" ✓ {totals['passed']}", "passed") if totals["passed"] else (f" {totals.total()}", "dim")
    ]
