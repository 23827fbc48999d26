"""An operation's parameters, body and status, as the keys of a step."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
lazy from html import escape

from wasptui.core import values
from wasptui.core.coerce import scalar_text, table
from wasptui.core.editing.toml_writer import fits_toml
from wasptui.core.generation.examples import Examples, literal
from wasptui.core.generation.naming import plain_name, variable_of
from wasptui.core.openapi.model import PLACEHOLDER, Content, Operation, Parameter, Spec, is_json
from wasptui.core.openapi.references import SpecError
from wasptui.core.protocols.http.bodies import FORM_TYPE, JSON_TYPE
from wasptui.core.protocols.http.keys import HTTP_TOKEN
from wasptui.core.protocols.network import urls

Table = dict[str, Any]

READS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
NO_SERVER_ERROR = tuple(range(200, 500))
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_IMPLIED_HEADERS = ("accept", "content-type", "content-length", "host")


def successes(operation: Operation) -> tuple[int, ...]:
    """The statuses that a valid request may get."""
    documented = [int(status) for status in operation.responses if status.isdigit()]
    usual = {"GET": 200, "POST": 201}.get(operation.method)
    if usual and usual in documented:
        return (usual,)
    good = [status for status in documented if status // 100 == 2]
    redirects = [status for status in documented if status // 100 == 3 and status != 304]
    return tuple(good or (redirects if "2XX" not in operation.responses else ()) or range(200, 300))


def status_check(statuses: tuple[int, ...]) -> str:
    if statuses == NO_SERVER_ERROR:
        return "status < 500"
    if len(statuses) == 100:
        return f"status == {statuses[0] // 100}xx"
    return f"status in {list(statuses)}" if statuses[1:] else f"status == {statuses[0]}"


def add_condition(step: Table, condition: str) -> None:
    step["when"] = " and ".join(filter(None, (step.get("when"), condition)))


def set_inconclusive(step: Table, condition: str, reason: str) -> None:
    step["inconclusive"] = {"if": condition, "reason": plain_name(reason)}


@lru_cache(maxsize=1)
def templates_of(spec: Spec) -> list[str]:
    """Its paths as they are typed, with a variable for each parameter."""

    def template_of(operation: Operation) -> str:
        return PLACEHOLDER.sub(lambda match: f"<<{variable_of(operation, match[1])}>>", operation.path)

    return list(dict.fromkeys(map(template_of, spec.operations)))


def address(operation: Operation, given: Mapping[str, Any]) -> str:
    """Its path, with a value or a variable for each parameter."""
    parameters = {each.name: each for each in operation.parameters if each.place == "path"}
    parts = PLACEHOLDER.split(operation.path)
    return "".join(
        _in_path(parameters[part], given[part]) if at % 2 else literal(part) for at, part in enumerate(parts)
    )


def _in_path(parameter: Parameter, value: Any) -> str:
    name, explode = urls.encode(parameter.name), parameter.explode
    pieces = [
        each if re.fullmatch(r"[\w-]*(<<[$\w][^<>]*>>)+", each) else urls.encode(each)
        for each in _pieces(value)
    ]
    if isinstance(value, dict) and explode:
        pieces = [f"{key}={item}" for key, item in zip(pieces[::2], pieces[1::2], strict=True)]
    if parameter.style == "label":
        return "." + ("." if explode else ",").join(pieces)
    if parameter.style != "matrix":
        return ",".join(pieces)
    if not explode:
        return f";{name}={','.join(pieces)}"
    return "".join(f";{each}" if isinstance(value, dict) else f";{name}={each}" for each in pieces)


def _pieces(value: Any) -> list[str]:
    flat = [each for pair in value.items() for each in pair] if isinstance(value, dict) else value
    return [values.as_text(_scalar(each)) for each in (flat if isinstance(flat, list) else [flat])]


def _scalar(value: Any) -> Any:
    if value is None:
        return ""
    return value if fits_toml(value) and not isinstance(value, dict | list) else values.dumps(value)


def _pairs(name: str, value: Any, style: str = "form", explode: bool = True) -> Table:
    if style == "json" or not isinstance(value, dict | list):
        return {name: values.dumps(value) if style == "json" else _scalar(value)}
    if isinstance(value, dict) and (explode or style == "deepObject"):
        return {
            f"{name}[{key}]" if style == "deepObject" else key: _scalar(item) for key, item in value.items()
        }
    if explode:
        return {name: [_scalar(each) for each in value]}
    return {name: _DELIMITERS.get(style, ",").join(_pieces(value))}


def _form(members: Table) -> Table:
    return {key: item for pair in members.items() for key, item in _pairs(*pair).items()}


def add_parameter(step: Table, parameter: Parameter, value: Any) -> None:
    name = literal(parameter.name)
    if parameter.place == "querystring":
        if parameter.style == "form" and isinstance(value, dict):
            step.setdefault("query", {}).update(_form(value))
        else:
            step["url"] += "?" + urls.encode(value if isinstance(value, str) else values.dumps(value))
        return
    if parameter.place == "query":
        step.setdefault("query", {}).update(_pairs(name, value, parameter.style, parameter.explode))
        return
    pieces = [values.dumps(value)] if parameter.style == "json" else _pieces(value)
    if isinstance(value, dict) and parameter.explode and parameter.style != "json":
        pieces = [f"{key}={item}" for key, item in zip(pieces[::2], pieces[1::2], strict=True)]
    text = " ".join(",".join(pieces).split())
    if parameter.place == "cookie":
        headers = step.setdefault("headers", {})
        headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), f"{name}={text}")))
    elif not HTTP_TOKEN.fullmatch(name):
        raise SpecError(f"`{parameter.name}` is not a header name")
    elif name.lower() not in _IMPLIED_HEADERS:
        step.setdefault("headers", {})[name] = text


def body_of(operation: Operation) -> tuple[str, Content] | None:
    """The media type that is easiest to read and to vary."""

    def rank(kind: str) -> tuple[bool, ...]:
        return not is_json(kind), kind != "*/*", not kind.startswith(FORM_TYPE), not _is_multipart(kind)

    kind = min(operation.body, key=rank, default=None)
    return None if kind is None else (JSON_TYPE if kind == "*/*" else kind, operation.body[kind])


def _is_multipart(kind: str) -> bool:
    return kind.startswith("multipart/")


def has_fields(kind: str) -> bool:
    return is_json(kind) or kind.startswith(FORM_TYPE) or _is_multipart(kind)


def is_upload(examples: Examples, kind: str, content: Content) -> bool:
    is_text = has_fields(kind) or kind.startswith("text/") or "xml" in kind or "yaml" in kind
    return not is_text and (content.schema is None or not examples.stated(content))


def add_body(step: Table, examples: Examples, kind: str, content: Content, value: Any) -> None:
    """Raises SpecError for a body that cannot be written."""
    implied = JSON_TYPE
    if is_json(kind):
        value = {} if content.schema is None and not content.examples else value
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):  # an example, written as text
            step["body"] = value
        else:
            step |= {"json": value} if fits_toml(value) else {"body": values.dumps(value, indent=2)}
        implied = JSON_TYPE if "json" in step else ""
    elif has_fields(kind) and isinstance(value, dict):
        implied = kind
        if not _is_multipart(kind):
            step["form"] = _form(value)
        elif value:
            schemas = {each.name: each.schema for each in examples.fields(content.schema, 1)}
            step["multipart"] = {
                name: _part(examples, schemas.get(name, {}), item) for name, item in value.items()
            }
    elif "xml" in kind and not isinstance(value, str):
        tag = scalar_text(table(examples.flat(content.schema).get("xml")).get("name"))
        schema_name = scalar_text(table(content.schema).get("$ref")).rpartition("/")[2]
        step["body"] = _xml(tag or schema_name or "root", value)
    else:
        step["body"] = values.as_text(value)
    if kind != implied and "*" not in kind:
        step.setdefault("headers", {})["Content-Type"] = literal(" ".join(kind.split()))


def _xml(tag: str, value: Any) -> str:
    if isinstance(value, list):
        return "".join(_xml(tag, each) for each in value)
    inside = "".join(_xml(*pair) for pair in value.items()) if isinstance(value, dict) else None
    text = values.as_text(_scalar(value))
    return f"<{tag}>{(text if '<<' in text else escape(text)) if inside is None else inside}</{tag}>"


def _part(examples: Examples, schema: Table, value: Any) -> Any:
    if isinstance(value, list):
        items = (each for each in value if not isinstance(each, list))
        return [_part(examples, examples.flat(schema.get("items")), each) for each in items]
    if schema.get("format") == "binary" or "contentMediaType" in schema:
        return {"value": "example", "filename": "example.txt", "type": "text/plain"}
    return {"value": values.dumps(value), "type": JSON_TYPE} if isinstance(value, dict) else _scalar(value)
