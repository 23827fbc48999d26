"""What there is to draw: rows of plain text with roles, in trees that are built only where they are seen."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size

from wasptui.core.text import visible

Piece = tuple[str, str]  # text, and its role in the palette. The text is never markup.
Row = Sequence[Piece]
Position = tuple[int, ...]


class Node(NamedTuple):
    """A row of an outline, with its children."""

    row: Row
    children: Sequence[Node] = ()
    folded: Row | None = None  # how it reads when folded; None if it does not fold
    starts_folded: bool = False
    name: str | None = None  # under which its folding is remembered when the content changes
    subject: Any = None  # what an action on this row acts on
    mark: Piece | None = None  # one cell, in the margin
    continues: bool = False  # it belongs to the row above, so the cursor passes over it


class Lazy(Sequence[Node]):
    """A sequence that makes each node when it is first needed."""

    def __init__(self, length: int, make: Callable[[int], Node]) -> None:
        self._length = length
        self._make = make
        self._made: dict[int, Node] = {}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if not 0 <= index < self._length:
            raise IndexError(index)
        if index not in self._made:
            if len(self._made) > 500:
                self._made.clear()
            self._made[index] = self._make(index)
        return self._made[index]


class Deferred(Sequence[Node]):
    """Nodes that are all made when the first is needed, for children that start folded."""

    def __init__(self, make: Callable[[], Sequence[Node]]) -> None:
        self._nodes = cache(make)

    def __len__(self) -> int:
        return len(self._nodes())

    def __getitem__(self, index: Any) -> Any:
        return self._nodes()[index]


def line(text: str = "", role: str = "plain") -> Node:
    return Node([(text, role)])


def width_of(row: Row) -> int:
    return sum(cell_len(visible(text)) for text, _ in row)


def clip(row: Row, width: int) -> list[Piece]:
    """Safe to print and at most this wide, with an ellipsis where it was cut."""
    pieces: list[Piece] = []
    for at, (text, role) in enumerate(row):
        shown = visible(text[: 2 * width + 2])
        length = cell_len(shown)
        if length > width or (length == width and any(rest for rest, _ in row[at + 1 :])):
            return [*pieces, (set_cell_size(shown, width - 1) + "…", role)] if width > 0 else pieces
        pieces.append((shown, role))
        width -= length
    return pieces


def fit(row: Row, width: int) -> list[Piece]:
    pieces = clip(row, width)
    return [*pieces, (" " * (width - width_of(pieces)), "plain")]


def spread(left: Row, right: Row, width: int, filler: Piece = (" ", "plain")) -> list[Piece]:
    """Two rows at the two ends of one. The left gives way."""
    right = clip(right, width)
    left = clip(left, width - width_of(right))
    return [*left, (filler[0] * (width - width_of(left) - width_of(right)), filler[1]), *right]
