"""Chai's `expect(…).to.…`, with what Postman adds for responses."""

from typing import Any, NamedTuple

from wasptui.core import coerce
from wasptui.core.importers.scripts import hosts, library, members, operators, patterns, schemas
from wasptui.core.importers.scripts.conditions import (
    Claim,
    Condition,
    both,
    claim,
    either,
    every,
    join,
    negate,
)
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Host,
    Regex,
    Subject,
    Unreadable,
    call,
    constant,
    is_constant,
    kind_of,
    term,
)

_FILLERS = coerce.word_set(
    "to be been is that which and has have with at of same but does still also a an own"
)
_METHODS = coerce.word_set("string equal eql eq body jsonBody status header property keys match")
_FLAGS = coerce.word_set("not deep nested any all ordered")
_INCLUDE = coerce.word_set("include includes contain contains")
_LENGTH = ("length", "lengthOf")
_ORDER = {
    **dict.fromkeys(("above", "gt", "greaterThan"), ">"),
    **dict.fromkeys(("least", "gte", "greaterThanOrEqual"), ">="),
    **dict.fromkeys(("below", "lt", "lessThan"), "<"),
    **dict.fromkeys(("most", "lte", "lessThanOrEqual"), "<="),
}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
_CLASSES = {"info": 1, "success": 2, "redirection": 3, "clientError": 4, "serverError": 5}
_STATUSES = {
    "ok": 200,
    "accepted": 202,
    "withoutContent": 204,
    "badRequest": 400,
    "unauthorized": 401,
    "unauthorised": 401,
    "forbidden": 403,
    "notFound": 404,
    "notAcceptable": 406,
    "rateLimited": 429,
}
# After these comes a message, which need not be understood.
_TWO_ARGUMENTS = coerce.word_set(
    "property ownProperty haveOwnProperty within closeTo approximately header jsonBody"
)


class Expectation(NamedTuple):
    """A chain, as far as it has come."""

    subject: Any
    flags: frozenset[str] = frozenset()

    def assert_that(self, run: State, condition: Condition) -> Expectation:
        run.require(negate(condition) if "not" in self.flags else condition, is_stated=True)
        return self


def arguments_taken(word: str) -> int | None:
    return None if word in ("keys", "key", "jsonSchema") else 2 if word in _TWO_ARGUMENTS else 1


def after_word(run: State, chain: Expectation, word: str) -> Expectation:
    if word in _FILLERS or word in _METHODS:  # a method that is not called asserts nothing
        return chain
    if word in _FLAGS or word in _INCLUDE or word in _LENGTH:
        flag = "include" if word in _INCLUDE else "length" if word in _LENGTH else word
        return chain._replace(flags=chain.flags | {flag})
    subject = chain.subject
    if response := hosts.response_of(subject):
        return chain.assert_that(run, _response_is(response, word))
    if word in _CONSTANTS:
        return chain.assert_that(run, operators.identical(subject, _CONSTANTS[word]))
    match word:
        case "ok":
            return chain.assert_that(run, operators.truthy(subject))
        case "exist" | "exists":
            return chain.assert_that(run, operators.has_value(subject))
        case "empty":
            return chain.assert_that(run, members.is_empty(run, subject))
        case "NaN":
            return chain.assert_that(run, library.apply(run, Host("Number.isNaN"), [subject]))
        case "finite":
            return chain.assert_that(run, operators.is_type(subject, "number"))
    raise Unreadable


def _status_class(status: Subject, digit: int) -> Condition:
    return claim(status, "in", [*range(digit * 100, digit * 100 + 100)])


def _response_is(response: object, word: str) -> Condition:
    status = Subject("status", response)
    if word in _CLASSES:
        return _status_class(status, _CLASSES[word])
    if word in _STATUSES:
        return operators.equal(status, _STATUSES[word])
    found = {
        "error": operators.compared(status, ">=", 400),
        "json": Claim(Subject("$", response), "exists"),
        "withBody": Claim(Subject("body", response), "is", "empty", negated=True),
    }
    if word not in found:
        raise Unreadable
    return found[word]


def after_call(run: State, chain: Expectation, word: str, arguments: list[Any]) -> Expectation:
    if word in ("property", "ownProperty", "haveOwnProperty") and arguments:
        return _property(run, chain, *arguments)
    if response := hosts.response_of(chain.subject):
        return chain.assert_that(run, _response_has(run, response, word, arguments))
    return chain.assert_that(run, _holds(run, chain, word, arguments))


def _response_has(run: State, response: object, word: str, arguments: list[Any]) -> Condition:
    body, document = Subject("body", response), Subject("$", response)
    match word, arguments:
        case "status" | "statusCode" | "statusReason", [wanted]:
            return operators.equal(
                Subject("reason" if isinstance(wanted, str) else "status", response), wanted
            )
        case "statusCodeClass", [int(digit)]:
            return _status_class(Subject("status", response), digit)
        case "header", [name, *wanted]:
            header = hosts.named(response, "header", name)
            return both(operators.is_defined(header), *(operators.equal(header, each) for each in wanted))
        case "body", []:
            return _response_is(response, "withBody")
        case "body", [Regex() as pattern]:
            return patterns.is_found(pattern, body)
        case "body" | "jsonBody", [dict(wanted)]:
            return operators.equal(document, wanted)
        case "body", [wanted]:
            return operators.equal(body, wanted)
        case "jsonBody", []:
            return _response_is(response, "json")
        case "jsonBody", [str(path), *wanted]:
            part = library.at_path(document, path)
            return both(operators.is_defined(part), *(operators.equal(part, each) for each in wanted))
        case "jsonSchema", [schema]:
            return schemas.conforms(run, document, library.usual_value(run, schema), "ajv")
        case "a" | "an", ["object"]:
            return True
    raise Unreadable


def _equal(chain: Expectation, left: Any, right: Any) -> Condition:
    return (operators.equal if "deep" in chain.flags else operators.identical)(left, right)


def _property(run: State, chain: Expectation, name: Any, *wanted: Any) -> Expectation:
    if isinstance(chain.subject, Host):
        part = hosts.member(run, chain.subject, name)
        has: Condition = operators.is_defined(part)
    elif "nested" in chain.flags:
        members.require_value(run, chain.subject)
        part = library.at_path(chain.subject, constant(name, str))
        has = operators.is_defined(part)
    else:
        has, part = members.has_key(run, chain.subject, name), members.member(run, chain.subject, name)
    chain.assert_that(run, both(has, *(_equal(chain, part, each) for each in wanted)))
    return chain._replace(subject=part)


def _ordered(run: State, chain: Expectation, *bounds: tuple[str, Any]) -> Condition:
    subject = members.length_of(run, chain.subject) if "length" in chain.flags else chain.subject
    is_date = kind_of(subject) == "date"
    for side in (subject, *(bound for _, bound in bounds)):
        members.require_type(run, side, "date" if is_date else "number")
    return both(*(operators.compared(subject, symbol, bound) for symbol, bound in bounds))


def _holds(run: State, chain: Expectation, word: str, arguments: list[Any]) -> Condition:
    subject = chain.subject
    match word, arguments:
        case "equal" | "equals" | "eq", [wanted]:
            return _equal(chain, subject, wanted)
        case "eql" | "eqls", [wanted]:
            return operators.equal(subject, wanted)
        case "a" | "an", [str(name)] if name.lower() != "integer":
            return operators.is_type(subject, name.lower())
        case "instanceof" | "instanceOf", [constructor]:
            return operators.truthy(operators.binary(subject, "instanceof", constructor))
        case _, [bound] if word in _ORDER:
            return _ordered(run, chain, (_ORDER[word], bound))
        case "within", [low, high]:
            return _ordered(run, chain, (">=", low), ("<=", high))
        case "closeTo" | "approximately", [wanted, margin]:
            members.require_type(run, subject, "number")
            members.require_type(run, wanted, "number")
            return operators.compared(call("abs", call("-", subject, wanted)), "<=", margin)
        case _, [wanted] if word in _LENGTH:
            return operators.equal(members.length_of(run, subject), wanted)
        case _, [wanted] if word in _INCLUDE:
            return _includes(run, chain, wanted)
        case "string", [part]:
            members.require_type(run, subject, "string")
            return operators.contains(subject, part)
        case "match" | "matches", [pattern]:
            members.require_searchable(run, subject, pattern)
            return patterns.is_found(pattern, subject)
        case "oneOf", [list(choices)] if "include" in chain.flags:
            return either(*(_includes(run, chain, each) for each in choices))
        case "oneOf", [choices]:
            return operators.one_of(subject, choices)
        case "keys" | "key", [_, *_]:
            return _has_keys(run, chain, arguments[0] if isinstance(arguments[0], list | dict) else arguments)
        case "members", [wanted]:
            return _has_members(run, chain, wanted)
        case "satisfy" | "satisfies", [function]:
            return operators.truthy(run.call(function, [subject]))
        case "jsonSchema", [schema]:
            return schemas.conforms(run, subject, library.usual_value(run, schema), "ajv")
    raise Unreadable


def _includes(run: State, chain: Expectation, wanted: Any) -> Condition:
    subject = chain.subject
    members.require_value(run, subject)
    if not isinstance(wanted, dict):
        if isinstance(wanted, list) and "deep" not in chain.flags:
            return False
        members.require_sequence(run, subject)
        return operators.contains(subject, wanted)
    is_list, is_object = operators.is_type(subject, "array"), operators.is_type(subject, "object")
    as_item = "deep" in chain.flags and both(is_list, operators.contains(subject, wanted))
    if is_object is False:
        return as_item
    parts = (
        library.at_path(subject, key) if "nested" in chain.flags else members.member(run, subject, key)
        for key in wanted
    )
    pairs = zip(parts, wanted.values(), strict=True)
    return either(as_item, both(is_object, *(_equal(chain, part, each) for part, each in pairs)))


def _has_keys(run: State, chain: Expectation, wanted: Any) -> Condition:
    keys = dict.fromkeys(constant(key, str) for key in wanted)
    found = join("any" not in chain.flags, (members.has_key(run, chain.subject, key) for key in keys))
    if chain.flags & {"any", "include"}:
        return found
    count = len(chain.subject) if isinstance(chain.subject, dict) else call("length", chain.subject)
    return both(found, operators.equal(count, len(keys)))


def _has_members(run: State, chain: Expectation, wanted: Any) -> Condition:
    subject, is_part = chain.subject, "include" in chain.flags
    members.require_type(run, subject, "array")
    if "ordered" in chain.flags:
        size = members.length_of(run, wanted)
        return operators.equal(call("slice", subject, 0, size) if is_part else subject, wanted)
    if isinstance(wanted, list):
        has_objects = any(isinstance(each, list | dict) for each in wanted) and "deep" not in chain.flags
        has_repeats = len({*map(term, wanted)}) < len(wanted) or not (is_part or is_constant(wanted))
        if has_objects or has_repeats:
            raise Unreadable
        has_all = both(*(operators.contains(subject, each) for each in wanted))
        return (
            has_all
            if is_part
            else both(has_all, operators.equal(members.length_of(run, subject), len(wanted)))
        )
    if not is_part:
        return operators.equal(call("sort", subject), call("sort", wanted))
    items = members.items_of(run, wanted)
    return every(items.item, items.where, operators.contains(subject, items.element))
