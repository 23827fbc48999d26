"""What a script says about a response, in the check language."""

import re
from typing import Any, NamedTuple
lazy from http import HTTPStatus

from wasptui.core import coerce, values
from wasptui.core.drafts.model import with_texts
from wasptui.core.expressions import paths
from wasptui.core.importers.placeholders import MARK, as_template
from wasptui.core.importers.scripts.syntax import Unreadable

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_STATUSES = dict(
    pair.split(":")
    for pair in coerce.word_set("""ok:200 accepted:202 withoutContent:204 badRequest:400 unauthorized:401
    unauthorised:401 forbidden:403 notFound:404 notAcceptable:406 rateLimited:429 info:1xx success:2xx
    redirection:3xx clientError:4xx serverError:5xx""")
)
_COMPARISONS = {
    **dict.fromkeys(("equal", "equals", "eq", "eql", "eqls"), "=="),
    **dict.fromkeys(("above", "gt", "greaterThan"), ">"),
    **dict.fromkeys(("below", "lt", "lessThan"), "<"),
    **dict.fromkeys(("least", "gte", "greaterThanOrEqual"), ">="),
    **dict.fromkeys(("most", "lte", "lessThanOrEqual"), "<="),
}
_FILLERS = coerce.word_set(
    "to be been is that which and has have with at of same but does still also deep own all nested"
)


class Part(NamedTuple):
    """A part of the response that a script refers to."""

    kind: str  # json, status, reason, duration, body, header or cookie
    keys: tuple[str | int, ...] = ()
    view: str = ""  # length or typeof

    def child(self, key: Any) -> Part:
        if self.view or not (isinstance(key, str) or type(key) is int) or MARK.search(str(key)):
            raise Unreadable
        if key == "length" and self.kind in ("json", "body", "header"):
            return self._replace(view="length")
        if self.kind != "json":
            raise Unreadable
        return self._replace(keys=(*self.keys, int(key) if re.fullmatch("0|[1-9][0-9]?", str(key)) else key))

    @property
    def subject(self) -> str:
        if self.kind == "reason" or self.view == "typeof":
            raise Unreadable
        text = paths.spell(self.keys) if self.kind == "json" else ".".join(map(str, (self.kind, *self.keys)))
        return f"{text} {self.view}".rstrip()


class Assertion(NamedTuple):
    """One assertion of a script. Its `str` is the check."""

    subject: str
    operator: str
    operand: str = ""
    is_negated: bool = False

    def __str__(self) -> str:
        if self.is_negated and self.operator == "is":
            return f"{self.subject} is not {self.operand}"
        operator = f"not {self.operator}" if self.is_negated else self.operator
        return " ".join(filter(None, [self.subject, operator, self.operand]))


class Assertions(tuple[Assertion, ...]):
    """Assertions that must all hold."""

    def negated(self) -> Assertions:
        if len(self) != 1:
            raise Unreadable
        only = self[0]
        # JavaScript takes a missing value for false, and a check on a missing value fails.
        if only.operand == _FALSY:
            raise Unreadable
        if only.operator in _OPPOSITES:
            return Assertions([only._replace(operator=_OPPOSITES[only.operator])])
        return Assertions([only._replace(is_negated=not only.is_negated)])


class Pattern(NamedTuple):
    """A JavaScript regular expression."""

    source: str  # /like this/i


class Name(NamedTuple):
    """Something that the script's host provides, such as pm.response."""

    dotted: str


UNDEFINED = Name("undefined")
_FALSY = '[null, false, 0, ""]'


def plain(value: Any) -> Any:
    """The value, if it is JSON."""
    if isinstance(value, tuple):
        raise Unreadable
    for item in (*coerce.table(value).values(), *coerce.items(value)):
        plain(item)
    return value


def claim(part: Any, operator: str, *operand: Any) -> Assertions:
    if not isinstance(part, Part):
        raise Unreadable
    return Assertions([Assertion(part.subject, operator, _spelled(operand[0]) if operand else "")])


def _spelled(value: Any) -> str:
    if isinstance(value, str) and MARK.fullmatch(value):
        return as_template(value)
    return values.dumps(with_texts(plain(value), as_template), spaced=True)


def of_type(part: Any, name: Any) -> Assertions:
    if not (isinstance(part, Part) and isinstance(name, str)) or part.view:
        raise Unreadable
    if name == "undefined":
        return claim(part, "exists").negated()
    if name.lower() not in ("string", "number", "integer", "boolean", "null", "array", "object", "empty"):
        raise Unreadable
    return Assertions([Assertion(part.subject, "is", name.lower())])


def truthy(value: Any) -> Assertions:
    if isinstance(value, Assertions):
        return value
    if isinstance(value, Part) and (value.view == "length" or value.kind in ("status", "duration")):
        return claim(value, ">", 0)
    if isinstance(value, Part) and value.kind == "json":
        return Assertions([Assertion(value.subject, "in", _FALSY, True)])
    return of_type(value, "empty").negated()


def compared(part: Any, operator: str, other: Any) -> Assertions:
    """`operator` is JavaScript's."""
    if not isinstance(part, Part) and isinstance(other, Part):
        return compared(other, operator.translate(str.maketrans("<>", "><")), part)
    if operator in ("!=", "!=="):
        return compared(part, "=" + operator[1:], other).negated()
    is_equality = operator in ("==", "===")
    if isinstance(part, Assertions) and is_equality and isinstance(other, bool):
        return part if other else part.negated()
    if not isinstance(part, Part):
        raise Unreadable
    if is_equality and isinstance(other, Part) and part == other:
        return claim(part, "exists")
    if is_equality and part.view == "typeof" and other != "object":
        return of_type(part._replace(view=""), other)
    if is_equality and part.kind == "reason":
        return claim(Part("status"), "==", _code_of(other))
    if operator == "===" and other is UNDEFINED:
        return claim(part, "exists").negated()
    is_numeral = isinstance(other, str) and bool(values.NUMBER.fullmatch(other[:30]))
    if operator != "===" and (part.kind in ("status", "duration") or part.view) and is_numeral:
        other = values.loads(other[:30])
    elif operator == "==" and part.kind not in ("status", "duration") and not part.view:  # 5 == "5"
        if is_numeral or values.is_number(other):
            return claim(part, "in", [other, values.loads(other[:30]) if is_numeral else values.dumps(other)])
        if other is None or (isinstance(other, str) and MARK.fullmatch(other)):
            raise Unreadable
    return claim(part, "==" if is_equality else operator, other)


def _code_of(reason: Any) -> int:
    for status in HTTPStatus:
        if status.phrase == reason:
            return status.value
    raise Unreadable


def matching(part: Any, pattern: Any) -> Assertions:
    if not isinstance(pattern, Pattern):
        raise Unreadable
    source, _, flags = pattern.source[1:].rpartition("/")
    flags = flags.replace("g", "")
    if flags.strip("ims") or "'" in source or "[^]" in source:
        raise Unreadable
    operand = as_template(f"(?{flags}){source}" if flags else source)
    return Assertions([claim(part, "matches")[0]._replace(operand=f"'{operand}'")])


def has_key(part: Any, key: Any) -> Assertions:
    if not isinstance(part, Part):
        raise Unreadable
    return claim(part.child(key), "exists")


def named(kind: str, name: Any) -> Part:
    if not (isinstance(name, str) and re.fullmatch(r"[\w.-]+", name)):
        raise Unreadable
    return Part(kind, (name,))


def chain(subject: Any, words: list[tuple[str, list[Any] | None]]) -> Assertions:
    """A Chai chain, as its words, each with its arguments if it is called."""
    found: list[Assertion] = []
    flags: set[str] = set()
    for word, arguments in words:
        if arguments is None and word in (*_FILLERS, "not", "a", "an", "include", "contain"):
            flags.add(word)
        elif arguments is None and word in ("length", "lengthOf") and isinstance(subject, Part):
            subject = subject.child("length")
        else:
            if subject == Name("pm.response"):
                claims = _of_response(word, arguments or [])
            else:
                claims, subject = _of_value(subject, word, arguments, flags)
            if "not" in flags and word == "exist":  # null, or missing
                raise Unreadable
            found += claims.negated() if "not" in flags else claims
    if not found:
        raise Unreadable
    return Assertions(found)


def _of_response(word: str, arguments: list[Any]) -> Assertions:
    match word, arguments:
        case _, [] if word in _STATUSES:
            return Assertions([Assertion("status", "==", _STATUSES[word])])
        case "error", []:
            return claim(Part("status"), ">=", 400)
        case "status" | "statusCode", [code]:
            return compared(Part("reason" if isinstance(code, str) else "status"), "===", code)
        case "header", [name]:
            return claim(named("header", name), "exists")
        case "header", [name, value]:
            return claim(named("header", name), "==", value)
        case "json" | "jsonBody", []:
            return claim(Part("json"), "exists")
        case "body" | "withBody", []:
            return truthy(Part("body"))
        case "body", [str(text)]:
            return claim(Part("body"), "==", text)
        case "jsonBody", [str(path), *value]:
            part = _nested(Part("json"), path)
            return claim(part, "==", value[0]) if value else claim(part, "exists")
    raise Unreadable


def _nested(part: Part, path: str) -> Part:
    for key in re.findall(r"[^.\[\]]+", path):
        part = part.child(key)
    return part


def _of_value(
    subject: Any, word: str, arguments: list[Any] | None, flags: set[str]
) -> tuple[Assertions, Any]:
    """Also gives the subject of the rest of the chain."""
    if word == "property" and arguments and isinstance(subject, Part):
        key, *value = arguments
        part = _nested(subject, key) if "nested" in flags and isinstance(key, str) else subject.child(key)
        if value and "not" in flags:
            raise Unreadable
        return claim(part, "==", value[0]) if value else claim(part, "exists"), part
    if arguments is None:
        return _of_adjective(subject, word), subject
    return _of_call(subject, word, arguments, flags), subject


def _of_adjective(subject: Any, word: str) -> Assertions:
    if word in ("true", "false"):
        return compared(subject, "===", word == "true")
    if word == "ok":
        return truthy(subject)
    if word == "exist":
        return of_type(subject, "null").negated()
    if word in ("null", "undefined", "empty"):
        return of_type(subject, word)
    raise Unreadable


def _of_call(subject: Any, word: str, arguments: list[Any], flags: set[str]) -> Assertions:
    match word, arguments:
        case _, [value, *_] if word in _COMPARISONS:
            return compared(subject, _COMPARISONS[word].replace("==", "==="), value)
        case "a" | "an", [name, *_]:
            return of_type(subject, name)
        case "within", [low, high, *_]:
            return Assertions([*claim(subject, ">=", low), *claim(subject, "<=", high)])
        case "oneOf", [list(choices), *_] if not flags & {"include", "contain"}:
            return claim(subject, "in", choices)
        case "length" | "lengthOf", [size, *_] if isinstance(subject, Part):
            return claim(subject.child("length"), "==", size)
        case "match" | "matches", [pattern, *_]:
            return matching(subject, pattern)
        case "include" | "includes" | "contain" | "contains" | "string", [value, *_] if not isinstance(
            value, dict | list
        ):
            return claim(subject, "contains", value)
        case "keys", [first, *_] if "not" not in flags:
            keys = first if isinstance(first, list) else arguments
            found = [each for key in keys for each in has_key(subject, key)]
            if keys and not flags & {"include", "contain"}:  # these keys and no others
                found += claim(subject.child("length"), "==", len(keys))
            return Assertions(found)
    raise Unreadable
