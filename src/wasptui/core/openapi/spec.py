"""Reading an OpenAPI 2.0, 3.0 or 3.1 spec."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from wasptui.core.coerce import items, scalar_text, table
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_text
from wasptui.core.openapi.documents import parse_document
from wasptui.core.openapi.model import (
    PLACEHOLDER,
    Content,
    DocumentedResponse,
    Operation,
    Parameter,
    Server,
    Spec,
)
from wasptui.core.openapi.references import Reader, References, SpecError
from wasptui.core.protocols.http.bodies import FORM_TYPE, JSON_TYPE

__all__ = ["Operation", "Spec", "load_spec", "parse_spec", "require_operations"]

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)")
_STYLES_OF_SWAGGER = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_MULTIPART = "multipart/form-data"


def load_spec(path: Path, read: Reader = read_text) -> Spec:
    """Raises LoadError. `read` reads this file, and every other that a `$ref` names."""
    return parse_spec(read(path), path, read)


def parse_spec(text: str, path: Path | None = None, read: Reader = read_text) -> Spec:
    """Raises LoadError. With no path, no file is read."""
    document = table(parse_document(text, path))
    version = scalar_text(document.get("openapi") or document.get("swagger"))
    if not version:
        raise LoadError(Problem("not an OpenAPI spec: it has no `openapi` or `swagger` version", path))
    if version.partition(".")[0] not in ("2", "3"):
        raise LoadError(Problem(f"OpenAPI {version} is not supported; 2.0, 3.0 and 3.1 are", path))
    references = References(document, path, read)
    try:
        return (_Swagger if version[0] == "2" else _OpenApi)(document, references).spec(version, path)
    except SpecError as error:
        raise LoadError(Problem(str(error), path)) from None


def require_operations(spec: Spec) -> Spec:
    if not spec.operations:
        causes = spec.unread or ["the spec has no operations under `paths`"]
        raise LoadError(*(Problem(cause, spec.path) for cause in causes))
    return spec


class _OpenApi:
    """Reads an OpenAPI 3 document."""

    def __init__(self, document: dict[str, Any], references: References) -> None:
        self._document = document
        self._references = references
        self._follow = references.follow

    def spec(self, version: str, file: Path | None) -> Spec:
        document, operations, unread = self._document, [], []
        if not isinstance(document.get("paths") or {}, dict):
            raise SpecError("`paths` must map each path to its operations")
        for path, node in self._follow(document.get("paths")).items():
            if path.startswith("x-"):
                continue
            try:
                item = self._follow(node)
                if node is not None and not isinstance(node, dict):
                    raise SpecError("it must map each method to an operation")
                operations += [
                    self._operation(key.upper(), "/" + path.removeprefix("/"), self._follow(item[key]), item)
                    for key in item
                    if key.lower() in _METHODS
                ]
            except SpecError as error:
                unread.append(f"{path}: {error}")
        title = scalar_text(table(document.get("info")).get("title"))
        return Spec(
            title,
            version,
            file,
            tuple(operations),
            self._servers(document),
            self._schemes(),
            self._references,
            tuple(unread),
            tuple(table(document.get("webhooks"))),
        )

    def _operation(self, method: str, path: str, node: dict[str, Any], item: dict[str, Any]) -> Operation:
        responses = {
            "default" if status == "default" else status.upper(): self._reply(reply, node)
            for status, reply in sorted(self._follow(node.get("responses")).items())
            if status == "default" or _STATUS.fullmatch(status.upper())
        }
        security = items(node.get("security", self._document.get("security")))
        operation = Operation(
            method,
            path,
            " ".join(scalar_text(node.get("summary")).split()),
            tuple(filter(None, map(scalar_text, items(node.get("tags"))))),
            scalar_text(node.get("operationId")),
            responses=responses,
            security=tuple(tuple(table(each)) for each in security),
            servers=self._own_servers(node) or self._own_servers(item),
            is_deprecated=node.get("deprecated") is True,
        )
        try:
            listed = map(self._follow, (*items(item.get("parameters")), *items(node.get("parameters"))))
            given = {(scalar_text(each.get("in")), scalar_text(each.get("name"))): each for each in listed}
            for name in PLACEHOLDER.findall(path):
                given.setdefault(("path", name), {})
            parameters = tuple(
                self._parameter(place, name, each)
                for (place, name), each in given.items()
                if name and place in ("path", "query", "header", "cookie")
            )
            return replace(operation, parameters=parameters, body=self._body(node, list(given.values())))
        except SpecError as error:
            return replace(operation, problem=str(error))

    def _reply(self, node: Any, operation: dict[str, Any]) -> DocumentedResponse:
        try:
            reply = self._follow(node)
        except SpecError:  # as a schema, the same reference fails whoever comes to rely on it
            return DocumentedResponse("", {"*/*": Content(node)})
        description = scalar_text(reply.get("description"))
        return DocumentedResponse(description, self._reply_content(reply, operation))

    def _reply_content(self, reply: dict[str, Any], operation: dict[str, Any]) -> dict[str, Content]:
        content = table(reply.get("content"))
        return {kind: Content(table(each).get("schema")) for kind, each in content.items()}

    def _content(self, node: Any) -> Content:
        node = table(node)
        if "example" in node:
            return Content(node.get("schema"), (node["example"],))
        for each in table(node.get("examples")).values():
            try:
                if "value" in (example := self._follow(each)):
                    return Content(node.get("schema"), (example["value"],))
            except SpecError:  # the schema will do
                continue
        return Content(node.get("schema"))

    def _parameter(self, place: str, name: str, node: dict[str, Any]) -> Parameter:
        style = scalar_text(node.get("style")) or ("form" if place in ("query", "cookie") else "simple")
        content = self._content(node)
        if encoded := table(node.get("content")):
            style, content = "json", self._content(next(iter(encoded.values())))
        required = place == "path" or node.get("required") is True
        return Parameter(name, place, required, content, style, node.get("explode", style == "form") is True)

    def _body(self, node: dict[str, Any], parameters: list[dict[str, Any]]) -> dict[str, Content]:
        content = table(self._follow(node.get("requestBody")).get("content"))
        return {kind: self._content(each) for kind, each in content.items()}

    def _servers(self, node: dict[str, Any]) -> tuple[Server, ...]:
        return self._own_servers(node)

    def _own_servers(self, node: dict[str, Any]) -> tuple[Server, ...]:
        return tuple(
            Server(
                scalar_text(server.get("url")).strip().rstrip("/"),
                {
                    name: scalar_text(table(each).get("default"))
                    for name, each in table(server.get("variables")).items()
                },
                scalar_text(server.get("description")),
            )
            for server in map(table, items(node.get("servers")))
        )

    def _schemes(self) -> dict[str, dict[str, Any]]:
        schemes = {}
        for name, node in table(table(self._document.get("components")).get("securitySchemes")).items():
            try:
                schemes[name] = self._follow(node)
            except SpecError:  # an operation that needs it names it as unknown
                continue
        return schemes


class _Swagger(_OpenApi):
    """Reads an OpenAPI 2.0 document, where it differs."""

    def _media_types(self, key: str, operation: dict[str, Any]) -> list[str]:
        return [scalar_text(each) for each in items(operation.get(key) or self._document.get(key))]

    def _reply_content(self, reply: dict[str, Any], operation: dict[str, Any]) -> dict[str, Content]:
        kinds = self._media_types("produces", operation) or [JSON_TYPE]
        return dict.fromkeys(kinds, Content(reply["schema"])) if "schema" in reply else {}

    def _parameter(self, place: str, name: str, node: dict[str, Any]) -> Parameter:
        packing = scalar_text(node.get("collectionFormat"))
        style = _STYLES_OF_SWAGGER.get(packing, "form" if place == "query" else "simple")
        content = Content(node, (node["x-example"],) if "x-example" in node else ())
        required = place == "path" or node.get("required") is True
        return Parameter(name, place, required, content, style, packing == "multi")

    def _body(self, node: dict[str, Any], parameters: list[dict[str, Any]]) -> dict[str, Content]:
        kinds = self._media_types("consumes", node)
        for each in parameters:
            if each.get("in") == "body":
                return dict.fromkeys(kinds or [JSON_TYPE], self._content(each))
        fields = {scalar_text(each.get("name")): each for each in parameters if each.get("in") == "formData"}
        if not fields:
            return {}
        has_file = any(each.get("type") == "file" for each in fields.values())
        required = [name for name, each in fields.items() if each.get("required") is True]
        schema = {"type": "object", "properties": fields, "required": required}
        return {_MULTIPART if has_file or kinds == [_MULTIPART] else FORM_TYPE: Content(schema)}

    def _servers(self, node: dict[str, Any]) -> tuple[Server, ...]:
        host, base = scalar_text(node.get("host")), scalar_text(node.get("basePath")).rstrip("/")
        schemes = items(node.get("schemes"))
        scheme = "http" if "http" in schemes and "https" not in schemes else "https"
        return (Server(f"{scheme}://{host}{base}" if host else base, {}),)

    def _schemes(self) -> dict[str, dict[str, Any]]:
        def modern(scheme: dict[str, Any]) -> dict[str, Any]:
            return {"type": "http", "scheme": "basic"} if scheme.get("type") == "basic" else scheme

        defined = table(self._document.get("securityDefinitions"))
        return {name: modern(table(each)) for name, each in defined.items()}
