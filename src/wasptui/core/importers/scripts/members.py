"""Looking into a value: its fields, its length and its items."""

from typing import Any

from wasptui.core.importers.scripts import operators, patterns
from wasptui.core.importers.scripts.conditions import Claim, Condition, both, either, negate, present
from wasptui.core.importers.scripts.neighbours import Pairs, neighbour_of
from wasptui.core.importers.scripts.state import Failed, State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Call,
    Field,
    Fresh,
    Item,
    Items,
    Literal,
    Placeholder,
    Term,
    Unreadable,
    Variable,
    call,
    is_constant,
    kind_of,
    rewritten,
    term,
    walk,
)

# To JavaScript every object has these, and to a check none has.
_INHERITED = ("constructor", "toString", "valueOf", "hasOwnProperty", "__proto__")
_WORDS = ("undefined", "null", "true", "false", "[object Object]")


def require_value(run: State, value: Any) -> None:
    """A variable with no value fails its step without being asked."""
    if not isinstance(value, Variable):
        run.require(operators.has_value(value))
    if (value is None or value is UNDEFINED) and run.response:
        run.leave_statement()
        raise Failed


def require_type(run: State, value: Any, name: str) -> None:
    if not isinstance(value, Variable):
        run.require(operators.is_type(value, name))


def require_no_list(run: State, value: Any) -> None:
    """JavaScript may take a list for its joined items. No check does, so a list must not pass unseen."""
    if not isinstance(value, Variable):
        run.require(negate(operators.is_type(value, "array")))


def require_searchable(run: State, value: Any, regex: Any) -> None:
    """A regular expression also searches words such as `null`, which no check does."""
    require_no_list(run, value)
    if not isinstance(value, Variable) and any(patterns.is_found(regex, word) for word in _WORDS):
        run.require(either(*(operators.is_type(value, name) for name in ("string", "number"))))


def require_sequence(run: State, value: Any) -> None:
    """Text or a list. To a check an object also has a length, and contains its names."""
    require_value(run, value)
    if not isinstance(value, Variable):
        run.require(negate(operators.is_type(value, "object")))


def length_of(run: State, value: Any) -> Any:
    if isinstance(value, str | list):
        return len(value)
    require_sequence(run, value)
    return call("length", Items(value.item, value.where, value.item) if isinstance(value, Items) else value)


def member(run: State, owner: Any, key: Any) -> Any:
    if key in _INHERITED or not isinstance(key, str | int | Term) or isinstance(key, bool):
        raise Unreadable
    if isinstance(owner, dict) and not isinstance(key, Term):
        return owner.get(str(key), UNDEFINED)
    if key == "length":
        return length_of(run, owner)
    if isinstance(owner, str | list) and isinstance(key, int):
        return owner[key] if 0 <= key < len(owner) else UNDEFINED
    match key:
        case Placeholder(of, item) if of in (owner, Pairs(owner, "+"), Pairs(owner, "-")):
            return items_of(run, owner, item).element if isinstance(owner, Items) else item
        case Call(side, (Placeholder(of, item), Literal("1"))) if of == Pairs(owner, side):
            return neighbour_of(items_of(run, owner, item), side)
    require_value(run, owner)
    if isinstance(key, int) and isinstance(owner, Field | Item):  # no path looks into text
        run.require(negate(operators.is_type(owner, "string")))
    return _unknown_member(term(owner), int(key) if isinstance(key, str) and key.isdecimal() else key, key)


def _unknown_member(owner: Term, index: Any, key: Any) -> Any:
    match owner, index:
        case Call("match", (text, Literal() as pattern)), 0 | 1:
            return call("regex", text, pattern.value if index else f"({pattern.value})", gives="string")
        case Call("unique"), "size":
            return call("length", owner)
        case _, Call("-", (Call("length", (whole,)), Literal("1"))) if whole == owner or isinstance(
            owner, Items
        ):
            return Field(owner, -1)
        case _, Fresh(number, Call("random", (Literal("0"), Literal() as last))) if isinstance(
            owner, Literal
        ):
            is_any = owner.kind == "array" and last.value == len(owner.value) - 1
            return Fresh(number, call("pick", owner)) if is_any else _part(owner, key)
        case _, Call("floor", (Call("*", (Fresh(number, Call("/")), Call("length"))),)) if (
            owner.kind != "string"
        ):
            return Fresh(number, call("pick", owner))
        case Fresh(number, Call("shuffle", (choices,))), 0:
            return Fresh(number, call("pick", choices))
        case _, int() if index < 0:
            return UNDEFINED
    return _part(owner, index if owner.kind else key)


def _part(owner: Term, key: Any) -> Term:
    if owner.kind == "string" and kind_of(key) == "number":
        return character(owner, key)
    if owner.kind not in ("", "object") and not (owner.kind == "array" and kind_of(key) != "string"):
        raise Unreadable
    return Field(owner, key)


def character(text: Any, at: Any) -> Call:
    if is_constant(at):
        return call("slice", text, at, at + 1, gives="string")
    return call("slice", call("slice", text, at), 0, 1, gives="string")


def has_key(run: State, owner: Any, key: Any) -> Condition:
    if isinstance(owner, dict) and isinstance(key, str):
        return key in owner
    require_value(run, owner)
    if key == "length":
        return both(*(negate(operators.is_type(owner, name)) for name in ("number", "boolean", "object")))
    found = member(run, owner, key)
    return present(found) if isinstance(found, Field) else operators.is_defined(found)


def is_empty(run: State, value: Any) -> Condition:
    if isinstance(value, str | list | dict):
        return not value
    require_value(run, value)
    return Claim(term(value), "is", "empty")


def items_of(run: State, value: Any, item: Item | None = None) -> Items:
    """A list that is not known yet, for a loop that starts here."""
    if not isinstance(value, Items):
        require_type(run, value, "array")
        value = _whole_list(term(value))
    old = value.item
    new = item or Item(old.source, sum(isinstance(entry, Item) for entry in run.path))
    if new != old and new in walk(value):  # it would be taken for another loop's item
        raise Unreadable
    found: Items = rewritten(value, lambda each: new if each == old else None)
    return found


def values_of(run: State, value: Any) -> Items:
    """Of a list or of an object."""
    if isinstance(value, Items):
        return value
    run.require(either(*(operators.is_type(value, name) for name in ("array", "object"))))
    return _whole_list(term(value))


def _whole_list(source: Term) -> Items:
    item = Item(source, -1)
    return Items(item, True, item)
