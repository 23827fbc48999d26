"""What an expression stands for: a constant, a part of the response, or assertions about it."""

import re
from collections.abc import Callable
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.importers.placeholders import mark
from wasptui.core.importers.scripts import assertions
from wasptui.core.importers.scripts.assertions import Assertions, Name, Part, Pattern
from wasptui.core.importers.scripts.syntax import Node, Unreadable

SCOPES = r"(?:pm\.(?:environment|globals|collectionVariables|variables)|client\.global|request\.variables)"
_GETTER = re.compile(rf"{SCOPES}\.get|postman\.get(?:Environment|Global)Variable")
_HOSTS = coerce.word_set("""pm postman tests responseCode responseBody responseTime environment globals
    client response request JSON Array Number Object Date undefined uuid crypto require _""")
# Postman's two styles, then that of .http files.
_PARTS = {
    **dict.fromkeys(("pm.response.code", "responseCode.code", "response.status"), Part("status")),
    **dict.fromkeys(("pm.response.status", "responseCode.name"), Part("reason")),
    **dict.fromkeys(("pm.response.responseTime", "responseTime"), Part("duration")),
    "responseBody": Part("body"),
    "response.body": Part("json"),
}
_RESULTS = {
    "pm.response.json": Part("json"),
    "pm.response.text": Part("body"),
    "Date": Name("date"),
    "date.toISOString": mark("$now"),
    **dict.fromkeys(("Date.now", "date.getTime"), mark("$timestamp") + "000"),
    **dict.fromkeys(("uuid.v4", "crypto.randomUUID"), mark("$uuid")),
}
_HEADER_GETTERS = ("pm.response.headers.get", "postman.getResponseHeader", "response.headers.valueOf")
_TEXT_TESTS = {
    "includes": "contains",
    "has": "contains",
    "startsWith": "starts_with",
    "endsWith": "ends_with",
}
_LONGEST = 100_000


class Evaluator:
    """Evaluates a script's expressions without running anything."""

    def __init__(self, variable: Callable[[str], Any], text: Callable[[str], str]) -> None:
        self.locals: dict[str, Any] = {}  # Unreadable for a name whose value is not known
        self._variable = variable
        self._text = text

    def of(self, node: Node) -> Any:
        """Raises Unreadable."""
        match node:
            case ("const", value):
                return value
            case ("regex", source):
                return Pattern(source)
            case ("array", items):
                return self._limit_size([self.of(item) for item in items])
            case ("object", pairs):
                return self._limit_size(
                    {values.as_text(assertions.plain(self.of(key))): self.of(item) for key, item in pairs}
                )
            case ("name", name) if name in _HOSTS and name not in self.locals:
                return _PARTS.get(name, Name(name))
            case ("name", name):
                return self._local(name)
            case ("unary", operator, operand):
                return _unary(operator, self.of(operand))
            case ("binary", operator, left, right):
                return self._limit_size(_binary(operator, self.of(left), self.of(right)))
            case ("member" | "call", *_):
                return self._chain(node) or self._access(node)
        raise Unreadable

    def _limit_size(self, value: Any) -> Any:
        """A script can double a value on each line."""
        if len(repr(value)) > _LONGEST or repr(value).count("[") + repr(value).count("{") > 80:
            raise Unreadable
        return value

    def _local(self, name: str) -> Any:
        if (value := self.locals.get(name, Unreadable)) is Unreadable:
            raise Unreadable
        return value

    def _chain(self, node: Node) -> Assertions | None:
        words: list[tuple[str, list[Node] | None]] = []
        while True:
            match node:
                case ("call", ("member", ("name", "pm"), ("const", "expect")), [subject, *_]) if words:
                    break
                case ("member", ("name", "pm"), ("const", "response")) if words and words[0][0] == "to":
                    subject = node
                    break
                case ("call", ("member", node, ("const", str(word))), arguments):
                    words.insert(0, (word, arguments))
                case ("member", node, ("const", str(word))):
                    words.insert(0, (word, None))
                case _:
                    return None
        called = [
            (word, None if given is None else [self.of(each) for each in given]) for word, given in words
        ]
        return assertions.chain(self.of(subject), called)

    def _access(self, node: Node) -> Any:
        match node:
            case ("member", owner, key):
                return self._member(self.of(owner), self.of(key))
            case ("call", ("member", owner, ("const", str(method))), arguments):
                target, given = self.of(owner), [self.of(each) for each in arguments]
                if isinstance(target, Name):
                    return self._call(f"{target.dotted}.{method}", given)
                return _method(target, method, given)
            case ("call", callee, arguments) if isinstance(function := self.of(callee), Name):
                return self._call(function.dotted, [self.of(each) for each in arguments])
        raise Unreadable

    def _member(self, owner: Any, key: Any) -> Any:
        if isinstance(owner, Part):
            return owner.child(key)
        if isinstance(owner, Name) and isinstance(key, str):
            if owner.dotted in ("environment", "globals"):
                return self._variable(key)
            if owner.dotted == "tests":
                return self._local(f"tests {key}")
            return _PARTS.get(f"{owner.dotted}.{key}", Name(f"{owner.dotted}.{key}"))
        if isinstance(owner, dict) and isinstance(key, str) and key in owner:
            return owner[key]
        raise Unreadable

    def _call(self, function: str, arguments: list[Any]) -> Any:
        match function, arguments:
            case _, [] if function in _RESULTS:
                return _RESULTS[function]
            case _, [str(name)] if _GETTER.fullmatch(function):
                return self._variable(name)
            case _, [str(text)] if re.fullmatch(rf"{SCOPES}\.replaceIn", function):
                return self._text(text)
            case _, [name] if function in _HEADER_GETTERS:
                return assertions.named("header", name)
            case "pm.cookies.get", [name]:
                return assertions.named("cookie", name)
            case "pm.cookies.has" | "pm.response.headers.has", [name]:
                kind = "cookie" if "cookies" in function else "header"
                return assertions.claim(assertions.named(kind, name), "exists")
            case "JSON.parse", [Part("body", (), "")]:
                return Part("json")
            case "Array.isArray" | "Number.isInteger", [part]:
                return assertions.of_type(part, function.partition(".is")[2])
            case "client.assert", [condition, *_]:
                return assertions.truthy(condition)
            case "require", ["uuid"]:
                return Name("uuid")
        raise Unreadable


def _method(target: Any, method: str, arguments: list[Any]) -> Assertions:
    match method, arguments:
        case "hasOwnProperty", [key]:
            return assertions.has_key(target, key)
        case "test", [part]:
            return assertions.matching(part, target)
        case "includes", [part] if isinstance(target, list):
            return assertions.claim(part, "in", target)
        case _, [value] if method in _TEXT_TESTS:
            return assertions.claim(target, _TEXT_TESTS[method], value)
    raise Unreadable


def _unary(operator: str, operand: Any) -> Any:
    if operator == "!":
        return assertions.truthy(operand).negated()
    if operator == "-" and values.is_number(operand):
        return -operand
    if operator == "typeof" and isinstance(operand, Part) and not operand.view:
        return operand._replace(view="typeof")
    raise Unreadable


def _binary(operator: str, left: Any, right: Any) -> Any:
    if operator == "+" and (isinstance(left, str) or isinstance(right, str)):
        if all(isinstance(each, str | int) for each in (left, right)):
            return values.as_text(left) + values.as_text(right)
    elif operator in ("||", "??") and isinstance(left, Part) and right in ({}, []):
        return left
    elif operator == "||":
        either = [*assertions.truthy(left), *assertions.truthy(right)]
        is_choice = all(
            each.operator in ("==", "in") and not each.is_negated and "xx" not in each.operand
            for each in either
        )
        if len(either) == 2 and is_choice and either[0].subject == either[1].subject:
            choices = (each.operand if each.operator == "==" else each.operand[1:-1] for each in either)
            return Assertions([either[0]._replace(operator="in", operand=f"[{', '.join(choices)}]")])
    elif operator == "&&":
        return Assertions([*assertions.truthy(left), *assertions.truthy(right)])
    elif operator == "in":
        return assertions.has_key(right, left)
    elif operator in ("==", "===", "!=", "!==", "<", "<=", ">", ">="):
        return assertions.compared(left, operator, right)
    raise Unreadable
