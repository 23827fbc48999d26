"""The methods of text, numbers and lists."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.importers.scripts import dates, loops, members, operators, patterns
from wasptui.core.importers.scripts.conditions import (
    Condition,
    both,
    choice,
    claim,
    every,
    join,
    negate,
    present,
    some,
)
from wasptui.core.importers.scripts.dates import Changed
from wasptui.core.importers.scripts.scopes import Closure
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.syntax import text_of
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Call,
    Field,
    Fresh,
    Host,
    Item,
    Items,
    Placeholder,
    Regex,
    Term,
    Unreadable,
    Variable,
    call,
    constant,
    is_constant,
    kind_of,
    require_length,
    term,
    within_limit,
)

MUTATING = (
    "push",
    "pop",
    "shift",
    "unshift",
    "splice",
    "sort",
    "reverse",
    "fill",
    "add",
    "subtract",
    "delete",
)
LOOPING = ("forEach", "map", "filter", "find", "every", "some")

_TEXT: dict[str, tuple[str, Callable[[str], str]]] = {
    "toLowerCase": ("lower", str.lower),
    "toUpperCase": ("upper", str.upper),
    "trim": ("trim", str.strip),
}
_ONLY_OF = {
    "string": coerce.word_set("""split replace replaceAll match matchAll search substring substr padStart padEnd
        trimStart trimEnd normalize localeCompare charCodeAt"""),
    "array": coerce.word_set(
        "flat flatMap findIndex findLast reduce sort toSorted join splice push pop shift"
    ),
}
_ENCODINGS = {"hex": "hex", "base64": "base64", "base64url": "base64url", "utf8": "text", "utf-8": "text"}
_COMPARATOR = re.compile(r"(?:function)?\((\w+),(\w+)\)(?:=>)?(?:\{return)?(\w+)-(\w+);?\}?")


def apply(run: State, target: Any, name: str, arguments: list[Any]) -> Any:
    """The result, or `Changed` for a method that changes its own object."""
    if isinstance(target, Regex):
        if name != "test" or len(arguments) != 1:
            raise Unreadable
        members.require_searchable(run, arguments[0], target)
        return patterns.is_found(target, arguments[0])
    if isinstance(target, Closure) and name == "toString":
        return text_of(target.node)
    if name in LOOPING and arguments:
        return looped(run, target, name, arguments[0])
    if name == "push" and isinstance(target, list | Placeholder) and len(arguments) == 1:
        if isinstance(target, list):
            return Changed(within_limit([*target, *arguments]))
        return Changed(call("push", target, *arguments))
    members.require_value(run, target)
    if kind_of(target) == "date":
        return dates.method(target, name, arguments)
    if name == "toString":
        return _to_string(run, target, arguments)
    if name in _TEXT and not arguments:
        members.require_type(run, target, "string")
        return _TEXT[name][1](target) if isinstance(target, str) else call(_TEXT[name][0], target)
    for group in (_of_sequence, _of_text, _of_list):
        if (result := group(run, target, name, arguments)) is not NotImplemented:
            return result
    for kind in (
        kind for kind, names in _ONLY_OF.items() if name in names
    ):  # in case nothing needs the result
        members.require_type(run, target, kind)
    raise Unreadable


def encoded(value: Any, encoding: Any) -> Any:
    """As Node.js names an encoding, or as CryptoJS does."""
    name = (
        encoding.name.removeprefix("CryptoJS.enc.") if isinstance(encoding, Host) else constant(encoding, str)
    )
    if name.lower() not in _ENCODINGS:
        raise Unreadable
    is_wrapped = isinstance(value, Call) and value.name == "text"
    return call(_ENCODINGS[name.lower()], value.arguments[0] if is_wrapped else value)


def _to_string(run: State, target: Any, arguments: list[Any]) -> Any:
    match target, arguments:
        case _, [] | [10]:
            return operators.to_text(target)
        case Fresh(_, Call("/")), [16 | 36]:  # of Math.random()
            digits = call("slice", call("replace", Variable("$uuid"), "-", ""), 0, 11, gives="string")
            return operators.concatenated("0.", run.fresh(digits))
        case _, [encoding] if kind_of(target) == "bytes":
            return encoded(target, encoding)
    raise Unreadable


def _of_sequence(run: State, target: Any, name: str, arguments: list[Any]) -> Any:
    if name in ("includes", "indexOf", "slice") and isinstance(target, Field | Item):
        run.require(negate(operators.is_type(target, "number")))  # our functions would take its digits
    match name, arguments:
        case "hasOwnProperty", [key]:
            return members.has_key(run, target, key)
        case "includes" | "has" | "indexOf", [part]:
            members.require_sequence(run, target)
            if name != "indexOf":
                return operators.contains(target, part)
            return (
                target.find(part)
                if isinstance(target, str) and is_constant(part)
                else call("index_of", target, part)
            )
        case "slice", []:
            return copied(run, target)
        case "slice", [_] | [_, _]:
            return _sliced(target, *arguments)
        case "at", [int(index)]:
            members.require_type(run, target, "array")
            return Field(term(target), index)
        case "toFixed", [] | [int()]:
            members.require_type(run, target, "number")
            return call("fixed", target, *(arguments or [0]))
    return NotImplemented


def copied(run: State, target: Any) -> Any:
    if isinstance(target, list):
        return list(target)
    return target if isinstance(target, Call) and target.kind == "array" else members.items_of(run, target)


def _sliced(target: Any, start: Any, end: Any = None) -> Any:
    if isinstance(target, str | list) and is_constant([start, end]):
        return target[constant(start, int) : end and constant(end, int)]
    match target:
        case Call("concat", (first, rest)) if first == term("0.") and isinstance(start, int) and start >= 2:
            if end is None or (isinstance(end, int) and end >= 2):
                return _sliced(rest, start - 2, end and end - 2)
    return call("slice", target, start, *([] if end is None else [end]), gives=kind_of(target))


def _of_text(run: State, target: Any, name: str, arguments: list[Any]) -> Any:
    result: Any
    match name, arguments:
        case "startsWith" | "endsWith", [part]:
            result = both(present(part), claim(target, name.lower().replace("with", "_with"), part))
        case "substring", [int(start), *rest] if start >= 0 and all(
            type(end) is int and end >= start for end in rest
        ):
            result = _sliced(target, start, *rest[:1])
        case "substr", [int(start), *rest] if not rest or (start >= 0 and type(rest[0]) is int):
            result = _sliced(target, start, *(start + length for length in rest[:1]))
        case "substr", [Term() as start, int(length)]:
            result = _sliced(_sliced(target, start), 0, length)
        case "replace", [Regex("[xy]", "g"), Closure()] if target == "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx":
            result = run.fresh(Variable("$uuid"))
        case "charAt", [at]:
            result = _sliced(target, at, at + 1) if type(at) is int else members.character(target, at)
        case "split", [str(separator)]:
            is_known = isinstance(target, str)
            result = (
                (target.split(separator) if separator else [*target])
                if is_known
                else _split(target, separator)
            )
        case "replace" | "replaceAll", [old, new]:
            result = _replaced(target, old, new, name == "replaceAll")
        case "match", [Regex() as regex] if "g" not in regex.flags:
            result = call("match", target, patterns.pattern_of(regex))
        case "repeat", [int(times)] if isinstance(target, str):
            require_length(len(target) * times)
            result = target * times
        case "padStart", [int(width), "0"]:
            result = _padded(target, width)
        case "concat", _ if kind_of(target) == "string":
            result = operators.concatenated(target, *arguments)
        case _:
            return NotImplemented
    members.require_type(run, target, "string")
    return result


def _split(target: Any, separator: str) -> Any:
    return call("split", target, separator) if separator else call("regex_all", target, "(?s).")


def _padded(target: Any, width: int) -> Any:
    match target:
        case Call("text", (Call("number", (Call("date") as part,)),)) if width == 2:
            return part
    raise Unreadable


def _replaced(target: Any, old: Any, new: Any, is_all: bool) -> Any:
    if isinstance(old, Regex):
        old, is_all = patterns.as_plain_text(old), "g" in old.flags
    if not constant(old, str) or (isinstance(new, str) and "$" in new):
        raise Unreadable
    if isinstance(target, str) and isinstance(new, str):
        require_length(len(target) + len(new) * target.count(old))
        return target.replace(old, new, -1 if is_all else 1)
    return call("replace", target, old, new, *([] if is_all else [1]))


def _of_list(run: State, target: Any, name: str, arguments: list[Any]) -> Any:
    match name, arguments:
        case "join", [] | [str()]:
            separator = arguments[0] if arguments else ","
            if isinstance(target, list):
                return operators.concatenated(*[part for each in target for part in (separator, each)][1:])
            members.require_type(run, target, "array")
            if isinstance(target, Items | Field):  # JavaScript writes an object as `[object Object]`
                items = members.items_of(run, target)
                with run.within(items.item, items.where):
                    run.require(negate(operators.is_type(items.element, "object")))
            return call("join", target, separator)
        case "concat", [list(more)] if isinstance(target, list):
            return within_limit([*target, *more])
        case "pop" | "shift", [] if isinstance(target, Call) and target.name == "split":
            rest = _sliced(target, 0, -1) if name == "pop" else _sliced(target, 1)
            return Changed(rest, Field(target, -1 if name == "pop" else 0))
        case "reverse", []:
            return Changed(target[::-1] if isinstance(target, list) else call("reverse", target))
        case "sort", [] if isinstance(target, list) and is_constant(target):
            return Changed(sorted(target, key=values.as_text))
        case "sort", []:
            return Changed(call("js_sort", target))
        case "sort", [Closure() as order] if found := _COMPARATOR.fullmatch(
            "".join(text_of(order.node).split())
        ):
            if found.group(1, 2) in (found.group(3, 4), found.group(4, 3)):
                return Changed(
                    call("sort", target) if found[1] == found[3] else call("reverse", call("sort", target))
                )
        case "reduce", [function, int(start)]:
            return _total(run, target, function, start)
    return NotImplemented


def _total(run: State, target: Any, function: Any, start: int) -> Any:
    items = members.items_of(run, target)
    earlier = Placeholder("total", items.item)
    match loops.for_each(run, items, lambda: run.call(function, [earlier, items.element])):
        case Call("+", (first, added)) if first == earlier:
            with run.within(items.item, items.where):
                run.require(operators.is_type(added, "number"))
            total = call("sum", Items(items.item, items.where, added))
            return operators.arithmetic(total, "+", start) if start else total
    raise Unreadable


def looped(run: State, target: Any, name: str, function: Any) -> Any:
    if isinstance(target, list):
        return _unrolled(run, target, name, function)
    items = members.items_of(run, target)
    item, where = items.item, items.where
    result = loops.for_each(
        run, items, partial(run.call, function, [items.element, Placeholder(target, item)])
    )
    if name == "forEach":
        return UNDEFINED
    if name == "map":
        with run.within(item, where):  # a path leaves out an item that lacks the field
            run.require(present(result))
        return Items(item, where, term(result))
    test = operators.truthy(result)
    if name in ("every", "some"):
        return (every if name == "every" else some)(item, where, test)
    chosen = Items(item, both(where, test), items.element)
    return chosen if name == "filter" else Field(chosen, 0)


def _unrolled(run: State, target: list[Any], name: str, function: Any) -> Any:
    results = [run.call(function, [each, at, target]) for at, each in enumerate(target)]
    if name in ("forEach", "map"):
        return [*map(run.settled, results)] if name == "map" else UNDEFINED
    tests: list[Condition] = [*map(operators.truthy, results)]
    if name in ("every", "some"):
        return join(name == "every", tests)
    if name == "filter":
        return [each for each, test in zip(target, tests, strict=True) if constant(test, bool)]
    found = UNDEFINED
    for each, test in reversed([*zip(target, tests, strict=True)]):
        found = choice(test, each, found)
    return found
