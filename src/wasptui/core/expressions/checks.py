"""Reading a check: claims such as `[each] SUBJECT [length] [not] OPERATOR [VALUE]`, joined by `and`, `or` and `if`."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from operator import eq, ne
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.errors import ParseError, suggest
from wasptui.core.expressions import template
from wasptui.core.expressions.comparing import ORDERINGS
from wasptui.core.expressions.grpc_statuses import GRPC_STATUSES
from wasptui.core.expressions.nodes import (
    Call,
    ListOf,
    Literal,
    Name,
    Node,
    ObjectOf,
    Path,
    Subject,
    source_of,
    variables_of,
    walk,
)
from wasptui.core.expressions.response_parser import SUBJECTS, ResponseParser, text_node
from wasptui.core.lazy_regex import lazy_regex
lazy from wasptui.core.expressions.patterns import compile_pattern

SYMBOLS = ("==", "!=", "<=", ">=", "<", ">")
WORDS = ("in", "contains", "includes", "starts_with", "ends_with", "matches", "exists", "is", "conforms")
LIST_TYPES = ("unique", "ascending", "descending")
TYPES = (
    *("string", "number", "integer", "boolean", "null", "array", "object"),
    *("empty", "uuid", "datetime", "email", "url", *LIST_TYPES),
)

_UNIT_SECONDS: dict[str, Decimal | int] = {"duration": Decimal("0.001"), "certificate.days_left": 86_400}
_QUANTIFIER = lazy_regex(r"(each|any)\s+")
_OPERATOR = lazy_regex(r"(\s+length\b)?(\s+not\b)?\s*([=!<>]=|<(?!<[^<])|>|(?<=\s)\w+|\S*)\s*")
_TYPE = lazy_regex(r"(not\s+)?(\S*)")
_JOINER = lazy_regex(r"\s+(and|or|if)\s+")
_STATUS_CLASS = lazy_regex(r"[1-5](?:xx|XX)")
_SECOND_CLAIM = lazy_regex(r"'\s+(and|or)\s.*'|'\s+if\s+[$<].*'|'\s+[|+]\s.*'", re.DOTALL)
_OTHER_LANGUAGES = {"True": "true", "False": "false", "None": "null", "undefined": "not exists"}
_UNKNOWN = sentinel("_UNKNOWN")


class Unfit(ParseError):
    """It reads as a check, but could not fail or would not mean what it seems to."""


class StatusClass(NamedTuple):
    """`2xx`."""

    digit: int


class Claim(NamedTuple):
    """One statement about one value, or about each or any item of a list."""

    text: str
    quantifier: str
    subject: Node
    of_length: bool
    negated: bool
    operator: str
    operand: Node | None  # for `is`, the type's name

    @property
    def kind(self) -> str:
        """What it looks at: a subject such as `status`, `path` for the body's JSON, or `value`."""
        source = source_of(self.subject)
        if isinstance(source, Subject):
            return source.kind
        return "path" if isinstance(source, Path) else "value"

    @property
    def is_on_status(self) -> bool:
        return self.kind in ("status", "grpc_status")

    @property
    def yields_list(self) -> bool:
        return isinstance(self.subject, Path) and bool(self.subject.plural)

    @property
    def forbids(self) -> bool:
        return self.negated != (self.operator == "!=")


type Alternatives = tuple[tuple[Claim, ...], ...]  # it holds if all the claims of any one do


class Check(NamedTuple):
    """A whole check."""

    text: str
    alternatives: Alternatives
    condition: Alternatives = ()  # after `if`

    @property
    def claims(self) -> list[Claim]:
        """Those of its condition aside."""
        return [claim for claims in self.alternatives for claim in claims]

    @property
    def variables(self) -> tuple[str, ...]:
        return _variables_in(self.text)

    @property
    def looks_at_response(self) -> bool:
        return any(isinstance(node, Path | Subject) for node in walk(self[1:]))


class _CheckParser(ResponseParser):
    """The words of a check, around its expressions."""

    def check(self) -> Check:
        parts: list[list[list[Claim]]] = [[[self._claim()]]]
        while joiner := self.take(_JOINER):
            if joiner[1] == "if":
                parts.append([])
            if joiner[1] != "and":
                parts[-1].append([])
            parts[-1][-1].append(self._claim())
        if rest := self.text[self.at :].strip():
            hint = "; write `and` or `or`" if rest[:2] in ("&&", "||") else "; put text in 'quotes'"
            raise ParseError(f"`{rest[:60]}` is not understood after `{self.since(0)}`{hint}", rest)
        if len(parts) > 2:
            raise ParseError("a check has one `if`; join its conditions with `and`")
        return Check(self.text, *(tuple(map(tuple, part)) for part in parts))

    def _claim(self) -> Claim:
        start, self.unit_seconds = self.at, 1
        quantifier = self.take(_QUANTIFIER)
        subject = self.expression()
        if isinstance(subject, Name) and (hint := _misspelt_subject(subject.text)):
            raise ParseError(f"`{subject.text}` is not something a check can look at{hint}", subject.text)
        words = self.take(_OPERATOR)
        assert words
        of_length, negated, operator = bool(words[1]), bool(words[2]), words[3]
        if operator not in SYMBOLS and operator not in WORDS:
            known = f"; use one of {' '.join(SYMBOLS + WORDS)}"
            if not operator:
                raise ParseError(f"an operator must follow `{self.text}`{known}")
            hint = suggest(operator, ["=="] if operator == "=" else SYMBOLS + WORDS) or known
            raise ParseError(f"`{operator}` is not an operator{hint}", operator)
        operand: Node | None = None
        if operator == "exists":
            self.at = words.end(3)
        elif operator == "is":
            named = self.take(_TYPE)
            assert named
            if named[2] not in TYPES:
                hint = suggest(named[2], TYPES) or f"; use {', '.join(TYPES)}"
                raise ParseError(f"`{named[2]}` is not a type{hint}", named[2])
            negated, operand = negated != bool(named[1]), Literal(named[2], named[2])
        else:
            operand = self._operand(subject, operator)
        claim = Claim(
            self.since(start),
            quantifier[1] if quantifier else "",
            subject,
            of_length,
            negated,
            operator,
            operand,
        )
        expected = _constant(operand)
        if expected is not _UNKNOWN and (why := why_unfit(claim, expected)):
            raise Unfit(why, claim.text)
        return claim

    def _operand(self, subject: Node, operator: str) -> Node:
        rest, kind = self.text[self.at :], subject.kind if isinstance(subject, Subject) else ""
        if not rest:
            raise ParseError(f"a value must follow `{operator}`")
        if len(rest) > 1 and rest[0] == rest[-1] == "'" and not _SECOND_CLAIM.search(rest[1:]):
            self.at = len(self.text)  # the quotes within are part of it
            operand = text_node(rest, rest[1:-1])
        else:
            self.unit_seconds = _UNIT_SECONDS.get(kind, 1)
            operand = self.expression()
        if kind == "status" and operator in ("==", "!=", "in"):
            operand = _with_status_classes(operand)
        if isinstance(operand, Name) and operand.text in _OTHER_LANGUAGES:
            raise ParseError(
                f"`{operand.text}` is not a value; write `{_OTHER_LANGUAGES[operand.text]}`", operand.text
            )
        if operator == "in" and isinstance(operand, Literal | ObjectOf):
            raise ParseError("`in` takes a list, such as [200, 201]")
        if (
            operator == "conforms"
            and not isinstance(_constant(operand), str | dict)
            and isinstance(operand, Literal | ListOf)
        ):
            raise ParseError('`conforms` takes a JSON Schema, or the name of its file, such as "user.json"')
        if operator == "matches" and isinstance(operand, Literal) and isinstance(operand.value, str):
            compile_pattern(operand.value)
        return operand


def _misspelt_subject(name: str) -> str:
    """A variable that is named so can be written `<<name>>`."""
    head = name.partition(".")[0].lower()
    if head in ("response", "json", "res"):
        return "; start with status, duration, body, header.NAME, cookie.NAME or $.path"
    hint = suggest(head, SUBJECTS, closeness=0.75)
    return hint and f"{hint} For a variable, write <<{name}>>"


def _with_status_classes(operand: Node) -> Node:
    if isinstance(operand, ListOf):
        return operand._replace(items=tuple(map(_with_status_classes, operand.items)))
    if isinstance(operand, Name) and _STATUS_CLASS.fullmatch(operand.text):
        return Literal(operand.text, StatusClass(int(operand.text[0])))
    return operand


def _constant(node: Node | None) -> Any:
    if node is None or isinstance(node, Literal):
        return node and node.value
    if not isinstance(node, ListOf | ObjectOf):
        return _UNKNOWN
    items = [*map(_constant, node.items)]
    return items if isinstance(node, ListOf) else dict(zip(map(_constant, node.keys), items, strict=True))


@lru_cache(maxsize=4096)
def parse_check(text: str) -> Check:
    check = _CheckParser(text.strip()).check()
    if check.alternatives[0][0].kind == "value" and not (variables_of(check) or check.looks_at_response):
        raise Unfit(f"`{check.text}` looks at neither the response nor a variable")
    return check


@lru_cache(maxsize=4096)  # most steps repeat their checks
def _variables_in(text: str) -> tuple[str, ...]:
    return tuple(variables_of(parse_check(text)))


def as_check(sentence: str) -> Check | None:
    """The check that an `assert` is, if it could not as well be English. Raises Unfit."""
    start = _QUANTIFIER.sub("", sentence.strip(), count=1)
    if not start.startswith(("$", *SUBJECTS)):
        return None
    try:
        check = parse_check(sentence)
    except Unfit:
        raise
    except ParseError:
        return None
    claims = (claim for claims in (*check.alternatives, *check.condition) for claim in claims)
    is_prose = any(isinstance(side, Name) for claim in claims for side in (claim.subject, claim.operand))
    return None if is_prose else check


def is_check(text: str) -> bool:
    try:
        return as_check(text) is not None
    except Unfit:
        return False


def optional_variables(parsed: tuple[object, ...]) -> list[str]:
    """Those that these checks and expressions allow to have no value, by `exists` or `default`."""
    claims = (
        claim
        for each in parsed
        if isinstance(each, Check)
        for claims in (*each.alternatives, *each.condition)
        for claim in claims
    )
    tested = (claim.subject for claim in claims if claim.operator == "exists" and claim.kind == "value")
    defaulted = (call.arguments[0] for call in calls_in(parsed) if call.name == "default")
    return variables_of((*tested, *defaulted))


def calls_in(node: object) -> list[Call]:
    return [each for each in walk(node) if isinstance(each, Call)]


def why_unfit(claim: Claim, expected: Any) -> str | None:
    """Why the claim would hold of any response, or does not say what it seems to."""
    operator, is_list = claim.operator, claim.yields_list and not claim.quantifier
    kind = claim.subject.kind if isinstance(claim.subject, Subject) else ""
    if is_list and not claim.of_length and not _suits_a_list(operator, expected):
        advice = f"write `each {claim.text}`, or `any {claim.text}`"
        what = f"`{operator}` would look at the list and not at its items"
        return f"`{claim.subject.text}` is a list of values, and {what}; {advice}"
    if (claim.of_length or kind in ("status", *_UNIT_SECONDS)) and operator in ("exists", "is"):
        return f"`{claim.text}` says nothing, since that is always a number; compare it with one"
    if expected == "" and operator in ("contains", "starts_with", "ends_with", "matches") and not is_list:
        return f"any text {operator.replace('_', ' ')} the empty text; write `is empty` or `is not empty`"
    if operator == "in" and expected == []:
        return "nothing is in an empty list"
    if operator in ("includes", "conforms") and expected in ({}, []):
        return f"anything {operator} `{values.dumps(expected)}`"
    if kind == "grpc_status" and (why := _why_no_grpc_status(claim, expected)):
        return why
    if kind in ("status", "duration") and not claim.of_length and values.is_number(expected):
        least, most = (100, 599) if kind == "status" else (0, math.inf)
        compare = {"!=": ne, "==": eq, **ORDERINGS}.get(operator)
        samples = (least, most, min(most, max(least, expected)))
        if compare and all(compare(sample, expected) != claim.negated for sample in samples):
            return f"`{claim.text}` holds for any {kind}, so it checks nothing"
    return None


def _why_no_grpc_status(claim: Claim, expected: Any) -> str | None:
    """A misspelt one would pass after `!=`."""
    if claim.operator not in ("==", "!=", "in") or claim.of_length:
        return "`grpc_status` is compared by `==`, `!=` or `in`, as in grpc_status == 'NOT_FOUND'"
    names = [*GRPC_STATUSES]
    for each in expected if isinstance(expected, list) else [expected]:
        if each is not _UNKNOWN and each not in names:
            name = names[each] if type(each) is int and 0 <= each < len(names) else str(each)
            return f"`{each}` is not the name of a gRPC status{suggest(name, names)}"
    return None


def _suits_a_list(operator: str, expected: Any) -> bool:
    if operator == "is":
        return expected == "empty" or expected in LIST_TYPES
    if operator in ("==", "!=", "in"):
        candidates = expected if operator == "in" and isinstance(expected, list) else [expected]
        return all(isinstance(each, list) or each is _UNKNOWN for each in candidates)
    return operator in ("exists", "contains", "includes", "conforms")


def spell_value(value: Any) -> str:
    """How a check writes this value."""
    return template.quote(values.dumps(value, spaced=True))
