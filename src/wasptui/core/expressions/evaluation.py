"""Working out the value of an expression."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from wasptui.core import values
from wasptui.core.errors import Incomparable, Missing, suggest
from wasptui.core.expressions import comparing
from wasptui.core.expressions.nodes import (
    Call,
    Condition,
    Descendants,
    Filter,
    ListOf,
    Literal,
    Marker,
    Member,
    Name,
    Node,
    ObjectOf,
    Path,
    Selector,
    Subject,
    Text,
    Union,
    walk,
)
from wasptui.core.lazy_regex import lazy_regex
lazy from wasptui.core.expressions import filters, patterns
lazy from wasptui.core.expressions.functions import FUNCTIONS, apply_built_in
lazy from wasptui.core.outline import StandIn

type Lookup = Callable[[str], Any]
type Keys = tuple[str | int, ...]

ABSENT = sentinel("ABSENT")

_INDEX = lazy_regex(r"-?[0-9]{1,18}")


class Host:
    """A Lookup that also has a say in every function call. With a plain one, built-in functions just run."""

    is_confined = False

    def __call__(self, name: str) -> Any:
        raise NotImplementedError

    def apply(self, call: Call, arguments: Sequence[Any]) -> Any:
        raise NotImplementedError


class Readable(Protocol):
    """A response, as an expression sees it."""

    @property
    def content(self) -> bytes: ...

    @property
    def json(self) -> Any: ...

    @property
    def outline(self) -> Any: ...

    @property
    def exact_body(self) -> str: ...

    def subject(self, kind: str, name: str) -> Any: ...

    def names_of(self, kind: str) -> Iterable[str]: ...


class Item(NamedTuple):
    """One of the things that a wildcard or a filter stands for."""

    keys: Keys
    value: Any  # ABSENT if the item lacks the field


class Evaluation:
    """Expressions, on these variables and this response. Its methods raise Missing or Incomparable."""

    __slots__ = ("_constants", "_current", "_lookup", "_response", "is_confined", "is_wary")

    def __init__(self, lookup: Lookup, response: Readable | None = None) -> None:
        self._lookup = lookup
        self._response = response
        self._current: Any = None  # a filter's `@`
        self._constants: dict[int, tuple[Node, list[Any] | None]] = {}  # by id; None for one that uses `@`
        self.is_confined = isinstance(lookup, Host) and lookup.is_confined
        self.is_wary = False  # a filter that misses an item would make the check pass

    def value(self, node: Node) -> Any:
        match node:
            case Literal():
                return node.value
            case Name():
                return self._lookup(node.text)
            case Marker():
                return self.value(node.expression)
            case Path():
                return self._path(node)
            case Subject():
                return self._subject(node)
            case Text():
                return "".join(
                    part if isinstance(part, str) else values.as_text(self.value(part)) for part in node.parts
                )
            case Call():
                return self._call(node)
            case ListOf():
                return [self.value(item) for item in node.items]
            case ObjectOf():
                return {
                    self.value(key): self.value(item) for key, item in zip(node.keys, node.items, strict=True)
                }
        return self._filter_function(node)

    def _call(self, call: Call) -> Any:
        if not call.arguments:
            return self._apply(call, [])
        first = call.arguments[0]
        try:
            if isinstance(first, Subject) and first.kind == "body":
                self._subject(first)
                piped: Any = self._read().exact_body
            else:
                piped = self.whole_list(first) if not call.name[0].isalpha() else self.value(first)
        except Missing:
            if call.name != "default":
                raise
            piped = None
        return self.pipe(piped, call)

    def pipe(self, piped: Any, call: Call) -> Any:
        """The call, with this in place of its first argument."""
        read = self.value if call.name[0].isalpha() else self.whole_list
        return self._apply(call, [piped, *map(read, call.arguments[1:])])

    def _apply(self, call: Call, arguments: list[Any]) -> Any:
        if isinstance(self._lookup, Host):
            return self._lookup.apply(call, arguments)
        if call.name not in FUNCTIONS:
            raise Incomparable(f"`{call.name}` is not a built-in function{suggest(call.name, FUNCTIONS)}")
        return apply_built_in(call, arguments)

    def whole_list(self, node: Node) -> Any:
        """As `value`, but an item that lacks the field is an error, and not a gap that shifts the others."""
        if not (isinstance(node, Path) and node.plural):
            return self.value(node)
        items = self.items(node)
        if lacking := next((item for item in items if item.value is ABSENT), None):
            raise Incomparable(f"{spell(lacking.keys)} lacks the field that `{node.text}` names")
        return [item.value for item in items]

    def _read(self) -> Readable:
        if self._response is None:
            raise Incomparable("there is no response to look at here")
        return self._response

    def _subject(self, node: Subject) -> Any:
        name = self.value(node.name)
        found = self._read().subject(node.kind, name)
        if found is None:
            raise Missing(f"missing{suggest(name, self._read().names_of(node.kind))}")
        return found

    def _root(self, path: Path) -> Any:
        if path.is_relative:
            return self._current
        response = self._read()
        if not response.content:
            raise Missing("missing; the body is empty")
        return response.json

    def _path(self, path: Path) -> Any:
        if path.plural:
            return [item.value for item in self.items(path) if item.value is not ABSENT]
        if not path.is_relative and (value := self._read().outline) is not None:
            for selector in path.selectors:
                value = ABSENT if isinstance(value, StandIn) else self._child(selector, value)
            if value is not ABSENT and not isinstance(value, dict | list):
                return value
        value = self._root(path)
        for selector in path.selectors:
            if (child := self._child(selector, value)) is ABSENT:
                raise Missing(f"missing{self._nearest(path, selector, value)}")
            value = child
        return value

    def items(self, path: Path) -> list[Item]:
        """For a path that yields a list. It is missing if what a wildcard or a filter stands on is."""
        last = path.plural[-1]
        found: list[tuple[Keys, Any]] = [((), self._root(path))]
        for at, selector in enumerate(path.selectors[: last + 1]):
            parents = found
            found = [
                ((*keys, *more), child)
                for keys, value in parents
                for more, child in self._pick(selector, value)
            ]
            if found or not parents:
                continue
            if at not in path.plural:
                raise Missing(f"missing{self._nearest(path, selector, parents[0][1])}")
            if not any(isinstance(value, dict | list) for _, value in parents):
                kind = values.type_name(parents[0][1])
                raise Incomparable(f"the wildcard or filter stands on {kind}, not on a list")
        items = []
        for keys, value in found:
            for selector in path.selectors[last + 1 :]:
                value = self._child(selector, value)
            items.append(Item(keys, value))
        return items

    def places(self, path: Path) -> Iterator[tuple[Keys, bool]]:
        """Where each of the path's values stands, with True; or the last place on the way to it, with False."""
        is_plural = bool(path.plural)
        starts = (
            self.items(path._replace(selectors=path.selectors[: path.plural[-1] + 1])) if is_plural else []
        )
        rest = path.selectors[path.plural[-1] + 1 :] if is_plural else path.selectors
        for start, _ in starts if is_plural else [Item((), None)]:
            keys: Keys = ()
            value = self._root(path)
            for selector in (*(Member(Literal("", str(key)), True) for key in start), *rest):
                if (child := self._child(selector, value)) is ABSENT:
                    break
                key: Any = self.value(selector.key) if isinstance(selector, Member) else selector
                keys += (int(key) % len(value) if isinstance(value, list) else values.as_text(key),)
                value = child
            yield keys, len(keys) == len(start) + len(rest)

    def matches(self, path: Path, root: Any) -> list[Any]:
        """Whatever the path picks, as in RFC 9535."""
        found = [root]
        for at, selector in enumerate(path.selectors):
            if at in path.plural:
                found = [child for value in found for _, child in self._pick(selector, value)]
            else:
                found = [child for value in found if (child := self._child(selector, value)) is not ABSENT]
        return found

    def _nearest(self, path: Path, selector: Selector, parent: Any) -> str:
        name = self.value(selector.key) if isinstance(selector, Member) else None
        if name == "length" and isinstance(parent, list | str):
            return f"; for its length, write `{path.text.removesuffix('.length')} length`"
        return (
            suggest(name, list(parent)[:1000]) if isinstance(name, str) and isinstance(parent, dict) else ""
        )

    def _child(self, selector: Selector, value: Any) -> Any:
        if isinstance(selector, Member):
            key = (
                selector.key.value
                if type(selector.key) is Literal
                else values.as_text(self.value(selector.key))
            )
            if isinstance(value, dict):
                return value.get(key, ABSENT)
            selector = int(key) if selector.may_index and _INDEX.fullmatch(key) else None
        if isinstance(selector, int) and isinstance(value, list) and -len(value) <= selector < len(value):
            return value[selector]
        return ABSENT

    def _pick(self, selector: Selector, value: Any) -> Iterable[tuple[Keys, Any]]:
        if not isinstance(value, dict | list):
            return ()
        match selector:
            case None:
                return _children(value)
            case slice():
                indexes = (
                    range(len(value))[selector] if isinstance(value, list) and selector.step != 0 else ()
                )
                return (((at,), value[at]) for at in indexes)
            case Filter():
                if self.is_wary:
                    _refuse_misspelt_field(selector.condition, value)
                chosen = filters.select(value, lambda item: self._holds_for(item, selector.condition))
                return (((key,), item) for key, item in chosen)
            case Union():
                return (pair for inner in selector.selectors for pair in self._pick(inner, value))
            case Descendants():
                return (
                    ((*keys, *more), child)
                    for keys, container in _containers(value)
                    for more, child in self._pick(selector.selector, container)
                )
        child = self._child(selector, value)
        key = self.value(selector.key) if isinstance(selector, Member) else selector
        return () if child is ABSENT else [((key,), child)]

    def _holds_for(self, item: Any, condition: Node) -> bool:
        outer, self._current = self._current, item
        try:
            return self._holds(condition)
        finally:
            self._current = outer

    def _holds(self, node: Node) -> bool:
        if not isinstance(node, Condition):
            return bool(self._operands(node))
        operator, operands = node.operator, node.operands
        if operator == "!":
            return not self._holds(operands[0])
        if operator in ("&&", "||"):
            return (all if operator == "&&" else any)(map(self._holds, operands))
        left, right = map(self._operands, operands)
        if self.is_confined:
            comparing.refuse_hidden(left, right)
        if operator in ("match", "search"):
            if not (len(left) == len(right) == 1 and isinstance(left[0], str) and isinstance(right[0], str)):
                return False
            return patterns.search(filters.as_pattern(right[0], operator == "match"), left[0]) is not None
        if not (left and right):
            return operator in (("==", "<=", ">=") if left == right else ("!=",))
        return any(comparing.in_filter(operator, each, right[0], self.is_wary) for each in left)

    def _operands(self, node: Node) -> list[Any]:
        """One that does not depend on the item is worked out once, as it may go through a whole list itself."""
        if id(node) not in self._constants:
            varies = any(isinstance(each, Path) and each.is_relative for each in walk(node))
            self._constants[id(node)] = node, None if varies else self._values_in_filter(node)
        known = self._constants[id(node)][1]
        return self._values_in_filter(node) if known is None else known

    def _values_in_filter(self, node: Node) -> list[Any]:
        """In a filter, what is missing is no value and not an error."""
        if isinstance(node, Path):
            return self.matches(node, self._root(node))
        if isinstance(node, Marker | Text):  # but a variable must have a value
            return [self.value(node)]
        try:
            return [self.value(node)]
        except Missing:
            return []

    def _filter_function(self, node: Condition) -> Any:
        if node.operator in ("match", "search"):
            return self._holds(node)
        found = self._operands(node.operands[0])
        if node.operator == "count":
            return len(found)
        if len(found) == 1 and node.operator == "value":
            return found[0]
        if len(found) == 1 and isinstance(found[0], str | list | dict):
            if isinstance(found[0], values.HiddenText):
                raise Incomparable(comparing.HIDDEN)
            return len(found[0])
        raise Missing(f"`{node.text}` has no value")


def _refuse_misspelt_field(condition: Node, items: Any) -> None:
    """A filter on `ownr` matches nothing, which must not pass for there being no such owner."""
    objects = [
        each for each in (items.values() if isinstance(items, dict) else items) if isinstance(each, dict)
    ]
    for path in walk(condition) if objects else ():
        first = path.selectors[0] if isinstance(path, Path) and path.is_relative and path.selectors else None
        if not (isinstance(first, Member) and isinstance(first.key, Literal)):
            continue
        name = first.key.value
        is_absent = not any(name in each for each in objects)
        if is_absent and (hint := suggest(name, list(objects[0])[:1000], closeness=0.8)):
            raise Incomparable(f"no item has `{name}`{hint}")


def _children(value: Any) -> Iterator[tuple[Keys, Any]]:
    return (((key,), item) for key, item in (value.items() if isinstance(value, dict) else enumerate(value)))


def _containers(value: Any) -> Iterator[tuple[Keys, Any]]:
    """The value, and every list and object in it."""
    pending: list[tuple[Keys, Any]] = [((), value)]
    while pending:
        keys, value = pending.pop()
        yield keys, value
        inner = [((*keys, *key), item) for key, item in _children(value) if isinstance(item, dict | list)]
        pending += reversed(inner)


def spell(keys: Keys) -> str:
    """For a message. `paths.spell` gives a path that reads back."""
    return "$" + "".join(f".{key}" if str(key).isidentifier() else f"[{values.dumps(key)}]" for key in keys)
