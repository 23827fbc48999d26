"""Reading the check language: `SUBJECT [length] [not] OPERATOR [VALUE]`."""

import math
import re
from functools import lru_cache
from operator import eq, ne
from typing import Any, NamedTuple

lazy import regex  # unlike `re`, it can be given a time limit

from wasptui.core import limits, values
from wasptui.core.errors import ParseError, suggest
from wasptui.core.expressions import paths, template
from wasptui.core.expressions.comparing import ORDERINGS
from wasptui.core.expressions.template import Lookup, Marker

SUBJECTS = ("status", "duration", "body", "header.", "cookie.")
SYMBOLS = ("==", "!=", "<=", ">=", "<", ">")
WORDS = ("in", "contains", "starts_with", "ends_with", "matches", "exists", "is", "conforms")
TYPES = (
    *("string", "number", "integer", "boolean", "null", "array", "object"),
    *("empty", "uuid", "datetime", "email", "url"),
)

_SUBJECT = re.compile(r"(header|cookie)\.([^\s=<>!]+)|(status|duration|body)(?![\w.])")
_REST = re.compile(r"(\s+length\b)?(\s+not\b)?\s*([=!<>]=|<(?!<[^<])|>|(?<=\s)\w+|\S*)\s*(.*)", re.DOTALL)
_PATTERN_TOKEN = re.compile(r"\\.|\[\^?\]?(?:[^\]\\]|\\.)*+\]?|\{([0-9]++),?[0-9]*\}|\S", re.DOTALL)
_BARE = "\0"  # marks a variable outside quotes while the value is read as JSON


class Unfit(ParseError):
    """It reads as a check, but could not fail or would not mean what it seems to."""


class Subject(NamedTuple):
    kind: str  # status, duration, body, header, cookie or path
    name: str = ""
    path: paths.JsonPath | None = None

    @property
    def yields_list(self) -> bool:
        return self.path is not None and self.path.yields_list


class StatusClass(NamedTuple):
    """`2xx`."""

    digit: int


class Check(NamedTuple):
    text: str
    subject: Subject
    of_length: bool
    negated: bool
    operator: str
    operand: Any

    def expected(self, lookup: Lookup) -> Any:
        return _fill(self.operand, lookup)


def scan_subject(text: str) -> tuple[Subject, int]:
    if text.startswith("$"):
        path, end = paths.scan(text)
        return Subject("path", text[:end], path), end
    if match := _SUBJECT.match(text):
        return Subject(match[1] or match[3], match[2] or ""), match.end()
    word = re.split(r"[\s.=<>!]", text)[0]
    hint = (
        suggest(word, SUBJECTS) or "; start with status, duration, body, header.NAME, cookie.NAME or $.path"
    )
    raise ParseError(f"`{word}` is not something a check can look at{hint}")


@lru_cache(maxsize=4096)
def parse_check(text: str) -> Check:
    text = text.strip()
    subject, end = scan_subject(text)
    rest = _REST.fullmatch(text, end)
    assert rest
    of_length, negated, operator, operand = bool(rest[1]), bool(rest[2]), rest[3], rest[4]
    if operator not in SYMBOLS and operator not in WORDS:
        known = f"; use one of {' '.join(SYMBOLS + WORDS)}"
        if not operator:
            raise ParseError(f"an operator must follow `{text}`{known}")
        hint = suggest(operator, ["=="] if operator == "=" else SYMBOLS + WORDS) or known
        raise ParseError(f"`{operator}` is not an operator{hint}")
    if operator == "is" and operand.startswith("not "):
        negated, operand = not negated, operand[4:].strip()
    check = Check(text, subject, of_length, negated, operator, _operand(subject, operator, operand))
    if not any(template.variables(operand)) and (why := why_unfit(check, check.expected(str))):
        raise Unfit(why)
    return check


def why_unfit(check: Check, expected: Any) -> str | None:
    """Why the check would pass on any response, or does not say what it seems to."""
    kind, operator = check.subject.kind, check.operator
    if check.subject.yields_list and not check.of_length and (why := _why_not_for_a_list(check, expected)):
        return why
    if (check.of_length or kind in ("status", "duration")) and operator in ("exists", "is"):
        return f"`{check.text}` says nothing, since that is always a number; compare it with one"
    if (
        operator in ("contains", "starts_with", "ends_with", "matches")
        and expected == ""
        and not check.subject.yields_list
    ):
        return f"any text {operator.replace('_', ' ')} the empty text; write `is empty` or `is not empty`"
    if operator == "in" and expected == []:
        return "nothing is in an empty list"
    if kind in ("status", "duration") and not check.of_length and values.is_number(expected):
        samples = (
            (100, 599, min(599, max(100, expected))) if kind == "status" else (0, math.inf, max(0, expected))
        )
        compare = {"!=": ne, "==": eq, **ORDERINGS}.get(operator)
        if compare and all(compare(sample, expected) != check.negated for sample in samples):
            return f"`{check.text}` holds for any {kind}, so it checks nothing"
    return None


def _why_not_for_a_list(check: Check, expected: Any) -> str | None:
    path, operator = check.subject.name, check.operator
    candidates = expected if operator == "in" and isinstance(expected, list) else [expected]
    if operator in ("exists", "contains", "conforms") or (operator == "is" and expected == "empty"):
        return None
    if operator in ("==", "!=", "in") and all(isinstance(each, list) for each in candidates):
        return None
    advice = f"write `{path} not contains VALUE`, or a filter such as `[?@.id == 1] not exists`"
    return f"`{path}` is a list of values, and `{operator}` would look at the list and not at its items; {advice}"


def as_check(sentence: str) -> Check | None:
    try:
        return parse_check(sentence)
    except ParseError:
        return None


@lru_cache(maxsize=4096)
def parse_extraction(text: str) -> Subject:
    text = text.strip()
    if not text.startswith("@"):
        return Subject("path", text, paths.parse(text))
    subject, end = scan_subject(text[1:])
    if text[1 + end :]:
        raise ParseError(f"`{text[1 + end :].strip()}` is not understood in `{text}`")
    return subject


def spell_value(value: Any) -> str:
    """How a check writes this value."""
    return template.quote(values.dumps(value, spaced=True))


def _operand(subject: Subject, operator: str, text: str) -> Any:
    if operator == "exists":
        if text:
            raise ParseError(f"`exists` takes no value, but `{text}` follows it")
        return None
    if operator == "is":
        if text not in TYPES:
            raise ParseError(f"`{text}` is not a type{suggest(text, TYPES) or '; use ' + ', '.join(TYPES)}")
        return text
    if not text:
        raise ParseError(f"a value must follow `{operator}`")
    if subject.kind == "status" and operator in ("==", "!=") and re.fullmatch("[1-5](xx|XX)", text):
        return StatusClass(int(text[0]))
    value = _value(text)
    if operator == "conforms" and not isinstance(value, str):
        raise ParseError('`conforms` takes the name of a JSON Schema file, such as "user.json"')
    if operator == "in" and not isinstance(value, list | Marker):
        raise ParseError("`in` takes a list, such as [200, 201]")
    if operator == "matches" and isinstance(value, str) and not any(template.variables(value)):
        compile_pattern(template.render(value, str))
    return value


def _value(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] == "'" and not re.search(r"'\s+(and|or)\s.*'", text[1:-1]):
        return text[1:-1]
    as_json = "".join(
        _json_part(part, inside) for part, inside in template.in_json(_single_to_double_quotes(text))
    )
    try:
        return _revive(values.loads(as_json), 0)
    except ValueError:
        if re.search(r"\s(and|or|&&|\|\|)\s", text):
            hint = "write each condition as a check of its own"
        elif text[0] in "“‘”":
            hint = "use straight quotes"
        elif text[0] == '"' and "\\" in text:
            hint = "put a pattern in 'single quotes', where a backslash is only a backslash"
        else:
            hint = "write JSON, a 'quoted string' or a <<variable>>"
        raise ParseError(f"`{text}` is not a value; {hint}") from None


def _single_to_double_quotes(text: str) -> str:
    """Lets a list or an object hold 'single-quoted' strings too."""
    return re.sub(
        r""""(?:[^"\\]|\\.)*+"?|<<[^<>]*>>|'([^']*)'""",
        lambda match: match[0] if match[1] is None else values.dumps(match[1]),
        text,
    )


def _json_part(part: str | Marker, inside_string: bool) -> str:
    if isinstance(part, str):
        return template.quote(part) if inside_string or '"' in part else part
    return f"<<{part.name}>>" if inside_string else values.dumps(_BARE + part.name)


def _revive(value: Any, depth: int) -> Any:
    if depth > limits.NESTING:
        raise ParseError(f"the value is nested more than {limits.NESTING} deep")
    if isinstance(value, list):
        return [_revive(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _revive(item, depth + 1) for key, item in value.items()}
    return Marker(value[1:]) if isinstance(value, str) and value.startswith(_BARE) else value


def _fill(operand: Any, lookup: Lookup) -> Any:
    if isinstance(operand, Marker):
        return lookup(operand.name)
    if isinstance(operand, list):
        return [_fill(item, lookup) for item in operand]
    if isinstance(operand, dict):
        return {template.render(key, lookup): _fill(item, lookup) for key, item in operand.items()}
    return template.render(operand, lookup) if isinstance(operand, str) else operand


def compile_pattern(pattern: str) -> Any:
    if _unrolled_length(pattern) > limits.PATTERN_PARTS:
        raise ParseError(
            f"`{pattern}` is past the limit of {limits.PATTERN_PARTS:,} parts, with its repeats multiplied out"
        )
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise ParseError(f"`{pattern}` is not a regular expression: {error}") from None


def _unrolled_length(pattern: str) -> int:
    """The compiler copies what is repeated, with no limit on its time or memory."""
    groups, last = [0], 0
    for token in _PATTERN_TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[0] == ")" and len(groups) > 1:
            added = last = groups.pop()
        elif token[0] == "+" or token[1]:
            added = last * int((token[1] or "1")[:9])
            last += added
        else:
            added = last = 1
        groups[-1] += added
        if groups[-1] > limits.PATTERN_PARTS:
            break
    return sum(groups)
