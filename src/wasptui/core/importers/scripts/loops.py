"""Going through a loop's body once, for all the items of a list that is not known yet."""

from collections.abc import Callable
from typing import Any

from wasptui.core.importers.scripts import operators
from wasptui.core.importers.scripts.conditions import (
    Condition,
    Test,
    both,
    choice,
    either,
    is_same,
    negate,
    some,
)
from wasptui.core.importers.scripts.scopes import Cell
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    Call,
    Choice,
    Field,
    Items,
    Literal,
    Placeholder,
    Unknown,
    Unreadable,
    call,
    rewritten,
    walk,
)


def for_each(run: State, items: Items, turn: Callable[[], Any]) -> Any:
    """Gives what a turn gives. What the turns do to the names around the loop is summed up where it can be."""
    exits, first_own, start = run.exits, Cell().age, run.mark()
    own = exits._replace(broke=Cell(False), continued=Cell(False))

    def go_through(carried: dict[Cell, Any]) -> tuple[Any, dict[Cell, Any]]:
        for cell, value in carried.items():
            run.write(cell, value)
        with run.within(items.item, items.where), run.leaving_by(own):
            result = turn()
        written = run.take_back_writes(start)
        return result, {cell: value for cell, value in written.items() if not is_same(value, cell.value)}

    result, written = go_through({})
    outer = [cell for cell in written if cell.age < first_own and cell not in exits]
    carried = {cell: Placeholder(cell, items.item) for cell in outer}
    if carried:
        run.undo(start)
        result, written = go_through(carried)
    reasons = [written.get(cell, False) for cell in (exits.returned, own.broke)]
    if exits.thrown in written or not all(isinstance(each, bool | Test) for each in reasons):
        raise Unreadable
    ends = either(*reasons)
    # A check on the items that come before the end cannot be written.
    if ends is not False and any(
        each.is_stated and ends not in each.path for each in run.requirements[start[0] :]
    ):
        raise Unreadable
    for cell, value in written.items():
        if cell is exits.returned:
            run.write(cell, some(items.item, items.where, value) if value == ends else Unknown())
        elif cell.age < first_own:
            run.write(cell, _summed_up(run, items, ends, value, carried.get(cell, cell.value), cell.value))
        else:  # a `var` outlives the loop, and a function that was made in it may
            run.write(cell, Unknown())
    return result


def _summed_up(run: State, items: Items, ends: Condition, after: Any, carried: Any, before: Any) -> Any:
    changes: Condition = True
    while isinstance(after, Choice):
        if is_same(after.otherwise, carried):
            changes, after = both(changes, after.condition), after.then
        elif is_same(after.then, carried):
            changes, after = both(changes, negate(after.condition)), after.otherwise
        else:
            return Unknown()
    if is_same(after, carried):
        return before
    item, where = items.item, both(items.where, changes)
    if _depends_on_turns(where) or (ends is not False and ends != changes):
        return Unknown()
    match after:
        case Call("+" | "push", (earlier, added)) if earlier == carried and ends is False:
            if after.name == "push":
                return Items(item, where, added) if before == [] else Unknown()
            if not isinstance(before, int | float):
                return Unknown()
            with run.within(item, where):  # to JavaScript, text is joined on
                run.require(operators.is_type(added, "number"))
            is_count = added == Literal("1")
            total = (
                call("length", Items(item, where, item))
                if is_count
                else call("sum", Items(item, where, added))
            )
            return operators.arithmetic(total, "+", before) if before else total
    if _depends_on_turns(after):
        return Unknown()
    chosen = Field(Items(item, where, item), -1 if ends is False else 0)
    value = rewritten(after, lambda each: chosen if each == item else None)
    return choice(some(item, items.where, changes), value, before)


def _depends_on_turns(value: Any) -> bool:
    return any(isinstance(each, Placeholder) for each in walk(value))
