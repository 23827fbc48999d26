"""What a script's values stand for before there is a response.

A value is a Python constant, a list or a dict of values, or a Term: something that only a run will know.
"""

import copy
import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from wasptui.core import limits, values

UNDEFINED = sentinel("UNDEFINED")

# The type that each function gives.
_KINDS = {
    name: kind
    for kind, names in {
        "number": "length number round floor abs sum unix unix_ms index_of random - * / %",
        "string": """text to_json upper lower trim replace join date iso base64 base64url hex url_encode
            fixed fake typeof""",
        "array": "split keys sort js_sort reverse unique regex_all",
        "date": "now js_date",
        "bytes": "md5 sha1 sha256 sha384 sha512 hmac",
    }.items()
    for name in names.split()
}


class Unreadable(Exception):
    """This cannot be translated. Its arguments are earlier lines that are the cause."""


@dataclass(frozen=True)
class Term:
    """A value that is known only during a run."""

    def __post_init__(self) -> None:
        size = 1 + sum(vars(part)["size"] for part in self.parts())
        if size > limits.SCRIPT_VALUE_PARTS:  # a script can double a value on each line
            raise Unreadable
        vars(self)["size"] = size

    def parts(self) -> Iterator[Term]:
        for member in vars(self).values():
            yield from (
                each
                for each in (member if isinstance(member, tuple) else (member,))
                if isinstance(each, Term)
            )

    @property
    def kind(self) -> str:
        """A JSON type, `date` or `bytes`, if the value has that whenever it has any."""
        return ""


@dataclass(frozen=True)
class Literal(Term):
    """A constant within a term. It is kept as JSON, since to Python `true` equals 1."""

    json: str

    @property
    def value(self) -> Any:
        return values.loads(self.json)

    @property
    def kind(self) -> str:
        return values.type_name(self.value)


@dataclass(frozen=True)
class Variable(Term):
    """A variable's value when the script starts. Null stands for undefined."""

    name: str

    @property
    def kind(self) -> str:
        return "string" if self.name in ("$uuid", "$request.body", "$request.url") else ""


class Answer(ABC):
    """The response to one request."""

    @abstractmethod
    def variable_for(self, value: Any) -> str:
        """One that holds the value for later steps. Raises Unreadable."""


@dataclass(frozen=True)
class Subject(Term):
    """`$`, `status`, `header.ETag` and their kin, of the response to one request."""

    text: str
    response: object

    @property
    def kind(self) -> str:
        return {"$": "", "status": "number", "duration": "number"}.get(self.text, "string")


@dataclass(frozen=True)
class Field(Term):
    """A field or an item of its owner."""

    owner: Term
    key: str | int | Term


@dataclass(frozen=True)
class Call(Term):
    """One of our functions or operators. `list` and `object` build those, and `concat` joins text."""

    name: str
    arguments: tuple[Term, ...]
    gives: str = ""

    @property
    def kind(self) -> str:
        return self.gives


@dataclass(frozen=True)
class Fresh(Term):
    """One reading of the clock or of a random source, which stays the same wherever it is used."""

    number: int
    term: Term

    @property
    def kind(self) -> str:
        return self.term.kind


@dataclass(frozen=True)
class Item(Term):
    """Whichever item of the list a loop is at."""

    source: Term
    depth: int


@dataclass(frozen=True)
class Items(Term):
    """The list of `element`, for each item that meets `where`."""

    item: Item
    where: Any
    element: Term

    @property
    def kind(self) -> str:
        return "array"


@dataclass(frozen=True)
class Placeholder(Term):
    """What a loop's body may refer to, and no check can: the index into a list, or a value from the turn before."""

    of: object
    item: Item


class Choice(NamedTuple):
    """One of two values, by a condition."""

    condition: Any
    then: Any
    otherwise: Any


class Unknown(NamedTuple):
    """A value that untranslated lines gave."""

    sources: tuple[str, ...] = ()


class Host(NamedTuple):
    """An object or a function of the tool or of JavaScript, such as `pm.environment`, with what is bound to it."""

    name: str
    bound: tuple[Any, ...] = ()


class Regex(NamedTuple):
    """A regular expression, as JavaScript writes it."""

    pattern: str
    flags: str = ""


def term(value: Any) -> Term:
    if isinstance(value, Term):
        return value
    if isinstance(value, list | dict):
        is_list = isinstance(value, list)
        pairs = (
            () if isinstance(value, list) else (pair for pair in value.items() if pair[1] is not UNDEFINED)
        )
        parts = tuple(map(term, value if is_list else (each for pair in pairs for each in pair)))
        texts = [part.json for part in parts if isinstance(part, Literal)]
        if len(texts) < len(parts):
            return Call("list", parts, "array") if is_list else Call("object", parts, "object")
        members = texts if is_list else map(": ".join, zip(texts[::2], texts[1::2], strict=True))
        return Literal(within_limit(("[{}]" if is_list else "{{{}}}").format(", ".join(members))))
    if isinstance(value, str) or value is None or (isinstance(value, int | float) and math.isfinite(value)):
        return Literal(values.dumps(value))
    raise Unreadable(*(value.sources if isinstance(value, Unknown) else ()))


def require_length(length: int) -> None:
    if not 0 <= length <= limits.SCRIPT_VALUE_CHARACTERS:
        raise Unreadable


def within_limit[T: (str, list[Any])](value: T) -> T:
    require_length(len(value))
    return value


def call(name: str, *arguments: Any, gives: str | None = None) -> Call:
    return Call(name, tuple(map(term, arguments)), _KINDS.get(name, "") if gives is None else gives)


def kind_of(value: Any) -> str:
    return "undefined" if value is UNDEFINED else term(value).kind


def is_constant(value: Any) -> bool:
    return value is UNDEFINED or isinstance(term(value), Literal)


def constant[T](value: Any, wanted: type[T]) -> T:
    if not isinstance(value, wanted) or (isinstance(value, bool) and wanted is not bool):
        raise Unreadable(*(value.sources if isinstance(value, Unknown) else ()))
    return value


def walk(value: Any) -> Iterator[Term]:
    """Every term in a value."""
    pending, seen = [value], set()
    while pending:
        if id(found := pending.pop()) in seen:
            continue
        seen.add(id(found))
        if isinstance(found, Term):
            yield found
            pending += found.parts()
        elif isinstance(found, list | dict | tuple):
            pending += found.values() if isinstance(found, dict) else found


def reads_response(value: Any) -> bool:
    return any(isinstance(each, Subject) for each in walk(value))


def variables_in(value: Any) -> set[str]:
    return {each.name for each in walk(value) if isinstance(each, Variable)}


def refilled(old: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """An object of the same class, with these fields."""
    new = copy.copy(old)
    new.clear()
    new.update(fields)
    return new


def rewritten(value: Any, replacement: Callable[[Term], Term | None]) -> Any:
    """With each outermost term replaced for which there is a replacement."""
    if type(value) in (tuple, list):
        return type(value)(rewritten(each, replacement) for each in value)
    if isinstance(value, Choice):
        return Choice(*rewritten(tuple(value), replacement))
    if isinstance(value, dict):
        return refilled(value, {key: rewritten(each, replacement) for key, each in value.items()})
    if not isinstance(value, Term):
        return value
    if (new := replacement(value)) is not None:
        return new
    names = (each.name for each in dataclasses.fields(value))
    return type(value)(*(rewritten(getattr(value, name), replacement) for name in names))
