"""Date and moment. Every time is taken in UTC."""

import re
from typing import Any, NamedTuple

from wasptui.core.importers.scripts import operators
from wasptui.core.importers.scripts.conditions import Claim, negate
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    Call,
    Literal,
    Term,
    Unreadable,
    Variable,
    call,
    constant,
    kind_of,
)

_PARTS = {
    "FullYear": "%Y",
    "Month": "%m",
    "Date": "%d",
    "Hours": "%H",
    "Minutes": "%M",
    "Seconds": "%S",
    "Day": "%w",
}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "date": 86400, "week": 604800}
_CODES = {
    "YYYY": "%Y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "DD": "%d",
    "dddd": "%A",
    "ddd": "%a",
    "HH": "%H",
    "hh": "%I",
    "mm": "%M",
    "ss": "%S",
    "A": "%p",
    "Z": "+00:00",
    "ZZ": "+0000",
    "T": "T",
}
_ORDER = {"isBefore": "<", "isAfter": ">", "isSameOrBefore": "<=", "isSameOrAfter": ">="}


class Changed(NamedTuple):
    """What a method has turned its own object into."""

    value: Any
    result: Any = None  # if it gives something other than that


def new_date(run: State, arguments: list[Any]) -> Any:
    match arguments:
        case []:
            return run.fresh(call("now"))
        case [given] if kind_of(given) in ("", "string", "number", "date"):
            if not isinstance(given, Variable):  # our functions would work on each item
                run.require(negate(operators.is_type(given, "array")))
            return call("js_date", given)
    raise Unreadable


def _shifted(date: Term, amount: Any, unit: str, symbol: str = "+") -> Changed:
    names = (name for name in _SECONDS if unit.lower() in (name, f"{name}s") or unit == name[0])
    if amount == 0:
        return Changed(date)
    if (name := next(names, None)) is None:  # months and years differ in length
        raise Unreadable
    return Changed(call(symbol, date, operators.arithmetic(amount, "*", _SECONDS[name]), gives="date"))


def _formatted(date: Term, written: str) -> Any:
    before, has_fraction, after = written.partition("SSS")
    if has_fraction:
        fraction = call("slice", call("iso", date), 20, 23, gives="string")
        return operators.concatenated(_formatted(date, before), fraction, after and _formatted(date, after))

    def code(token: re.Match[str]) -> str:
        if token[1] is None and token[0] not in _CODES:
            raise Unreadable
        return _CODES[token[0]] if token[1] is None else token[1].replace("%", "%%")

    return call("date", date, re.sub(r"\[([^\]]*)\]|([A-Za-z%])\2*", code, written))


def _set(date: Term, part: str, value: Any) -> Changed:
    """Only as in `d.setDate(d.getDate() + 7)`."""
    match value:
        case Call("+" | "-" as symbol, (base, amount)) if base == method(date, f"get{part}", []):
            known = amount.value if isinstance(amount, Literal) else amount
            return _shifted(date, known, part, symbol)
    raise Unreadable


def method(date: Term, name: str, arguments: list[Any]) -> Any:
    verb, part = name[:3], name[3:].removeprefix("UTC")
    match name, arguments:
        case "toISOString" | "toJSON", []:
            return call("iso", date)
        case "getTime" | "valueOf", []:
            return call("unix_ms", date)
        case "unix", []:
            return call("unix", date)
        case "toUTCString", []:
            return call("date", date, "%a, %d %b %Y %H:%M:%S GMT")
        case "toString", []:
            return operators.to_text(date)
        case "utc" | "clone" | "toDate", []:
            return date
        case "isValid", []:
            return Claim(date, "exists")
        case "format", [] | [str()]:
            return _formatted(date, arguments[0] if arguments else "YYYY-MM-DDTHH:mm:ssZ")
        case "add" | "subtract", [amount, unit]:
            return _shifted(date, amount, constant(unit, str), "+" if name == "add" else "-")
        case _, [other] if name in _ORDER:
            return operators.compared(date, _ORDER[name], call("js_date", other))
        case _, [] if verb == "get" and part in _PARTS:
            number = call("number", call("date", date, _PARTS[part]))
            return operators.arithmetic(number, "-", 1) if part == "Month" else number
        case _, [value] if verb == "set" and part in _PARTS:
            return _set(date, part, value)
    raise Unreadable
