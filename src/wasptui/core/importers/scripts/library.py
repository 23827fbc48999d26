"""The functions of JavaScript itself, and of the libraries that scripts use: CryptoJS, ajv, tv4, lodash and moment."""

import math
from collections.abc import Callable
from typing import Any

from wasptui.core import values
from wasptui.core.importers.scripts import dates, members, methods, operators, schemas
from wasptui.core.importers.scripts.conditions import Claim, both, either, negate
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Call,
    Field,
    Fresh,
    Host,
    Literal,
    Regex,
    Subject,
    Term,
    Unreadable,
    Variable,
    call,
    constant,
    is_constant,
    kind_of,
    term,
)

_MODULES = {
    **{name: name for name in ("moment", "uuid", "tv4", "crypto", "atob", "btoa", "chai")},
    "crypto-js": "CryptoJS",
    "lodash": "_",
    "ajv": "Ajv",
    "node:crypto": "crypto",
}
_HASHES = ("md5", "sha1", "sha256", "sha384", "sha512")
_TYPE_TESTS = {
    "Array.isArray": "array",
    "Number.isInteger": "integer",
    "Number.isFinite": "number",
    "_.isArray": "array",
    "_.isString": "string",
    "_.isNumber": "number",
    "_.isBoolean": "boolean",
    "_.isInteger": "integer",
}
_ROUNDINGS: dict[str, Callable[[float], int]] = {"Math.floor": math.floor, "Math.ceil": math.ceil}
_HARMLESS_OPTIONS = {"logger", "allErrors", "verbose", "strict", "jsonPointers"}
_FRACTION = call("/", call("random", 0, 10**9 - 1), 10**9)


def apply(run: State, function: Host, arguments: list[Any]) -> Any:
    for group in (_on_values, _on_numbers, _on_json, _on_bytes, _of_libraries):
        if (result := group(run, function, arguments)) is not NotImplemented:
            return result
    raise Unreadable


def _on_values(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name, arguments:
        case name, [value] if name in _TYPE_TESTS:
            return operators.is_type(value, _TYPE_TESTS[name])
        case "String", [value]:
            return operators.to_text(value)
        case "Boolean", [value]:
            return operators.truthy(value)
        case "Object.keys" | "Object.values" | "Object.entries" as name, [dict(known)]:
            pairs = [[key, value] for key, value in known.items()]
            return {"Object.keys": [*known], "Object.values": [*known.values()]}.get(name, pairs)
        case "Object.keys" | "_.keys", [value]:
            return call("keys", value)
        case "Object.values", [value]:
            return members.values_of(run, value)
        case "Object.hasOwn" | "Object.prototype.hasOwnProperty.call", [value, key]:
            return members.has_key(run, value, key)
        case "Array.from", [value]:
            return methods.copied(run, value)
        case "Set" | "_.uniq", [Term() as value]:
            members.require_type(run, value, "array")
            return call("unique", value)
        case "RegExp", [str(pattern), *flags]:
            return Regex(pattern, constant(flags[0], str) if flags else "")
        case "RegExp", [Regex() as regex]:
            return regex
        case "Date" | "moment" | "moment.utc", _:
            return dates.new_date(run, arguments)
        case "Date.now" | "Date.parse", _:
            return call("unix_ms", dates.new_date(run, arguments))
        case "encodeURIComponent" | "decodeURIComponent" as name, [value]:
            return call("url_encode", value) if name[0] == "e" else _decoded(value)
    return NotImplemented


def _decoded(value: Any) -> Any:
    return call("url_decode", call("replace", value, "+", "%2B"), gives="string")


def _on_numbers(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name.replace("Number.parse", "parse"), arguments:
        case "Number", [value]:
            return operators.to_number(value)
        case "parseInt", [value] | [value, 10]:
            return _floor(value) if kind_of(value) == "number" else _leading_number(value, "[0-9]+")
        case "parseFloat", [value]:
            return (
                value
                if kind_of(value) == "number"
                else _leading_number(value, "[0-9]*[.]?[0-9]+(?:[eE][-+]?[0-9]+)?")
            )
        case "isNaN", [value]:
            return negate(operators.is_a_number(value))
        case "Number.isNaN", [value]:
            return kind_of(value) == "number" and negate(operators.is_a_number(value))
        case "Math.random", []:
            return run.fresh(_FRACTION)
        case "_.random", [int(), int()] | [int()]:
            return run.fresh(call("random", *[0, *arguments][-2:]))
        case name, [int() | float() as value] if name in _ROUNDINGS:
            return _ROUNDINGS[name](value)
        case "Math.floor", [value]:
            return _floor(value)
        case "Math.ceil", [value]:
            return operators.arithmetic(0, "-", _floor(operators.arithmetic(0, "-", value)))
        case "Math.round", [value]:  # a half goes up, also below zero
            return _floor(
                operators.arithmetic(value, "+", 0.5)
                if kind_of(value)
                else call("+", call("number", value), 0.5)
            )
        case "Math.abs", [value]:
            return call("abs", value)
        case "Math.min" | "Math.max" as name, [_, _, *_]:
            return call(name.removeprefix("Math."), arguments, gives="number")
    return NotImplemented


def _leading_number(value: Any, digits: str) -> Any:
    return call("number", call("regex", value, f"^ *[-+]?{digits}"))


def _floor(value: Any) -> Any:
    match value:
        case Call("*", (Fresh(number, drawn), Literal() as size)) if (
            drawn == _FRACTION and type(size.value) is int
        ):
            return Fresh(number, call("random", 0, size.value - 1))
        case Call("+", (drawn, Literal() as low)) if type(low.value) is int:
            return operators.arithmetic(_floor(drawn), "+", low.value)
        case Call("+", (Literal() as low, drawn)) if type(low.value) is int:
            return operators.arithmetic(_floor(drawn), "+", low.value)
        case Call("/", (Call("unix_ms", (date,)), Literal("1000"))):
            return call("unix", date)
    return call("floor", value)


def _on_json(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name, arguments:
        case "JSON.parse", [Subject("body", response)]:
            return json_of(run, response)
        case "JSON.parse", [Call("to_json", (value,))]:
            return value.value if isinstance(value, Literal) else value
        case "JSON.parse", [str(text)]:
            try:
                return values.loads(text)
            except ValueError:
                raise Unreadable from None
        case "JSON.parse", [text]:
            parsed = call("from_json", text)
            if not isinstance(text, Variable):
                run.require(Claim(parsed, "exists"))
            return parsed
        case "JSON.stringify", [value]:
            return call("to_json", value)
    return NotImplemented


def json_of(run: State, response: object) -> Subject:
    document = Subject("$", response)
    if response is run.response:  # an earlier one is extracted, which asks as much
        run.require(Claim(document, "exists"))
    return document


def _hash(name: str, message: Any, key: Any = UNDEFINED) -> Any:
    if name.lower() not in _HASHES:
        raise Unreadable
    return call(name.lower(), message) if key is UNDEFINED else call("hmac", message, name.lower(), key)


def _on_bytes(run: State, function: Host, arguments: list[Any]) -> Any:
    owner, _, name = function.name.rpartition(".")
    match owner, name, arguments:
        case "CryptoJS", _, [message]:
            return _hash(name, _as_sent(run, message))
        case "CryptoJS", _, [message, key] if name.startswith("Hmac"):
            return _hash(name.removeprefix("Hmac"), _as_sent(run, message), _hidden(run, key))
        case ("CryptoJS.enc.Utf8", "parse", [text]) | ("Buffer", "from", [text] | [text, "utf8" | "utf-8"]):
            return call("text", text, gives="bytes")
        case ("CryptoJS.enc.Base64", "parse", [text]) | ("Buffer", "from", [text, "base64" | "base64url"]):
            return call("from_base64", text, gives="bytes")
        case _, "stringify", [value] if owner.startswith("CryptoJS.enc."):
            return methods.encoded(value, Host(owner))
        case "", "btoa", [text]:
            return call("base64", _hidden(run, text))
        case "", "atob", [text]:
            return call("from_base64", text, gives="string")
        case "crypto", "createHash" | "createHmac", [str(algorithm), *key]:
            return Host("hash", (algorithm, "", *(_hidden(run, each) for each in key[:1])))
        case "hash", "update", [message, *_]:
            algorithm, before, *key = function.bound
            return Host("hash", (algorithm, operators.concatenated(before, _as_sent(run, message)), *key))
        case "hash", "digest", [encoding]:
            return methods.encoded(_hash(*function.bound), encoding)
    return NotImplemented


def _as_sent(run: State, message: Any) -> Any:
    is_body = isinstance(message, str) and message and message == run.request.body and "{{" not in message
    return Variable("$request.body") if is_body else message


def _hidden(run: State, key: Any) -> Any:
    """A key that is typed into a script becomes a variable, whose name makes it a secret."""
    match key:
        case Call("text" | "from_base64" as name, (Literal() as typed,)):
            return call(name, _hidden(run, typed.value), gives="bytes")
        case str() if key:
            return run.hidden("script_secret", key)
    return key


def _of_libraries(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name, arguments:
        case "require", [str(name)] if name in _MODULES:
            return Host(_MODULES[name])
        case "uuid" | "uuid.v4" | "crypto.randomUUID", []:
            return run.fresh(Variable("$uuid"))
        case "Ajv", [] | [dict()] if set(*arguments) <= _HARMLESS_OPTIONS:
            return Host("ajv")
        case "ajv.compile", [schema]:
            return Host("ajv.validate", (schema,))
        case "ajv.validate", [_] | [_, _] if len(given := [*function.bound, *arguments]) == 2:
            return schemas.conforms(run, given[1], usual_value(run, given[0]), "ajv")
        case "tv4.validate" | "tv4.validateResult" | "tv4.validateMultiple" as name, [value, schema]:
            fits = schemas.conforms(run, value, usual_value(run, schema), "tv4")
            return fits if name == "tv4.validate" else Host("validation", (fits,))
        case "tv4.addSchema", [str(name), schema]:
            schemas.add_to_tv4(run, name, usual_value(run, schema))
            return UNDEFINED
        case "_.each" | "_.forEach", [target, callback]:
            listed = target if isinstance(target, list) else members.values_of(run, target)
            return methods.looped(run, listed, "forEach", callback)
        case name, [target, callback] if name.startswith("_.") and name[2:] in methods.LOOPING:
            return methods.looped(run, target, name[2:], callback)
        case "_.get", [value, str(path)]:
            return at_path(value, path)
        case "_.has", [value, str(path)]:
            return operators.is_defined(at_path(value, path))
        case "_.isEqual", [left, right]:
            return operators.equal(left, right)
        case "_.sample" | "_.shuffle" as name, [choices]:
            return run.fresh(call("pick" if name == "_.sample" else "shuffle", choices))
        case "_.includes", [whole, part]:
            return methods.apply(run, whole, "includes", [part])
        case "_.isEmpty", [Term() as value]:
            kinds = either(*(operators.is_type(value, name) for name in ("string", "array", "object")))
            return negate(both(kinds, Claim(value, "is", "empty", negated=True)))
    return NotImplemented


def at_path(value: Any, path: str) -> Any:
    """`a.b[0]`, where a part that is missing throws nothing."""
    keys = path.replace("[", ".").replace("]", "").strip(".").split(".")
    if is_constant(value) or not all(key.replace("-", "_").isidentifier() or key.isdecimal() for key in keys):
        raise Unreadable
    for key in keys:
        value = (
            call("length", value)
            if key == "length"
            else Field(term(value), int(key) if key.isdecimal() else key)
        )
    return value


def usual_value(run: State, value: Any) -> Any:
    """For a schema or for code in a variable, which is needed now: the value that the source gives it."""
    match value:
        case Variable(name) if name in run.variables.constants:
            return run.variables.constants[name]
        case Call("from_json", (Variable(name) as text,)) if name in run.variables.constants:
            return apply(run, Host("JSON.parse"), [constant(usual_value(run, text), str)])
    return value
