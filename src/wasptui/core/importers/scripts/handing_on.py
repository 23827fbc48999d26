"""What a script's names hold once it has ended, for its callbacks and for later scripts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from wasptui.core.importers.scripts.conditions import Condition, choice, members, negate
from wasptui.core.importers.scripts.facts import simplified
from wasptui.core.importers.scripts.scopes import Cell
from wasptui.core.importers.scripts.terms import Choice, Term, Unknown, Unreadable, rewritten, walk


def _holds(condition: Condition, given: Condition) -> Condition:
    known = (given, *members(given))
    if condition in known or negate(condition) in known:
        return condition in known
    return simplified(condition, lambda _: members(given))


def _where(value: Any, given: Condition) -> Any:
    if not isinstance(value, Choice) or given is True:
        return value
    return choice(_holds(value.condition, given), _where(value.then, given), _where(value.otherwise, given))


class HandedOn:
    """The cells of a script that has ended. A callback sees them as they are where its request is sent."""

    def __init__(
        self, cells: list[Cell], conditions: list[Condition], respell: Callable[[Term], Term | None]
    ) -> None:
        """`respell` is for `rewritten`, and may raise Unreadable."""

        def later(value: Any) -> Any:
            try:
                return rewritten(value, respell) if any(walk(value)) else value
            except Unreadable:
                return Unknown()

        self._views = {
            given: {cell: later(_where(cell.value, given)) for cell in cells}
            for given in dict.fromkeys([True, *conditions])
        }
        self._written: dict[Cell, tuple[Condition, Any]] = {}  # by a callback, and when that runs
        self._show(True)

    def _show(self, given: Condition) -> None:
        for cell, value in self._views[given].items():
            when, written = self._written.get(cell, (False, None))
            was_written = when if isinstance(when, bool) else _holds(when, given)
            cell.value = written if was_written is True else value if was_written is False else Unknown()

    @contextmanager
    def for_callback(self, condition: Condition) -> Iterator[None]:
        self._show(condition)
        before = {cell: cell.value for cell in self._views[True]}
        yield
        self._written |= {
            cell: (condition, cell.value) for cell, old in before.items() if cell.value is not old
        }
        self._show(True)
