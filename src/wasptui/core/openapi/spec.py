"""Reading an OpenAPI spec, from 2.0 to 3.2."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from wasptui.core.coerce import items, scalar_text, table
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_text
from wasptui.core.openapi.documents import parse_document
from wasptui.core.openapi.model import (
    PLACEHOLDER,
    Content,
    DocumentedResponse,
    Link,
    Operation,
    Parameter,
    Server,
    Spec,
)
from wasptui.core.openapi.references import Reader, References, SpecError
from wasptui.core.protocols.http.bodies import FORM_TYPE, JSON_TYPE
from wasptui.core.protocols.network import urls

__all__ = ["Operation", "Spec", "load_spec", "parse_spec", "require_operations"]

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)")
_STYLES_OF_SWAGGER = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_PLACES = ("path", "query", "querystring", "header", "cookie")
_BARE_HOST = re.compile(
    r"(localhost|\[[0-9a-f:]+\]|[\w.-]+(?=:\d)|[\w-][\w.-]*\.[a-z]{2,}|(?:\d+\.){3}\d+)(:\d+)?(/|$)"
)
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
        raise LoadError(Problem(f"OpenAPI {version} is not supported; 2.0 to 3.2 are", path))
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


def _with_scheme(server: Server) -> Server:
    """`localhost:3000` and `api.example.com/v1` name a host, though by the letter they are relative paths."""
    if not (host := _BARE_HOST.match(server.default_url.lower())):
        return server
    is_plain = urls.is_loopback(host[1].strip("[]")) or host[2] not in (None, ":443", ":8443")
    return server._replace(url=f"{'http' if is_plain else 'https'}://{server.url}")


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
                by_method = {key: each for key, each in item.items() if key.lower() in _METHODS}
                operations += [
                    self._operation(key.upper(), "/" + path.removeprefix("/"), self._follow(each), item)
                    for key, each in (by_method | table(item.get("additionalOperations"))).items()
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
            is_declared_public=node.get("security") == [] or {} in security,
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
                if name and place in _PLACES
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
        headers = tuple(str(name).lower() for name in table(reply.get("headers")))
        return DocumentedResponse(
            description, self._reply_content(reply, operation), tuple(self._links(reply)), headers
        )

    def _links(self, reply: dict[str, Any]) -> Iterator[Link]:
        for node in table(reply.get("links") or reply.get("x-links")).values():
            try:
                link = self._follow(node)
            except SpecError:  # the paths and names may still show what it would have
                continue
            path, _, method = scalar_text(link.get("operationRef")).removeprefix("#/paths/").rpartition("/")
            label = f"{method.upper()} {unquote(path).replace('~1', '/').replace('~0', '~')}"
            given = {name.removeprefix("path."): each for name, each in table(link.get("parameters")).items()}
            yield Link(scalar_text(link.get("operationId")) or label, given)

    def _reply_content(self, reply: dict[str, Any], operation: dict[str, Any]) -> dict[str, Content]:
        content = table(reply.get("content"))
        return {kind: Content(self._media(each).get("schema")) for kind, each in content.items()}

    def _media(self, node: Any) -> dict[str, Any]:
        try:
            return self._follow(node)
        except SpecError:  # as a schema, the same reference fails whoever comes to rely on it
            return {"schema": node}

    def _content(self, node: Any) -> Content:
        node = self._media(node)
        if "example" in node:
            return Content(node.get("schema"), (node["example"],))
        for each in table(node.get("examples")).values():
            try:
                example = self._follow(each)
                if key := next((key for key in ("dataValue", "value") if key in example), None):
                    return Content(node.get("schema"), (example[key],))
            except SpecError:  # the schema will do
                continue
        return Content(node.get("schema"))

    def _parameter(self, place: str, name: str, node: dict[str, Any]) -> Parameter:
        style = scalar_text(node.get("style")) or ("form" if place in ("query", "cookie") else "simple")
        content = self._content(node)
        if encoded := table(node.get("content")):
            kind, media = next(iter(encoded.items()))
            style, content = "form" if kind.startswith(FORM_TYPE) else "json", self._content(media)
        required = place == "path" or node.get("required") is True
        explode = node.get("explode", style == "form") is True
        return Parameter(name, place, required, content, style, explode, scalar_text(node.get("description")))

    def _body(self, node: dict[str, Any], parameters: list[dict[str, Any]]) -> dict[str, Content]:
        content = table(self._follow(node.get("requestBody")).get("content"))
        return {kind: self._content(each) for kind, each in content.items()}

    def _servers(self, node: dict[str, Any]) -> tuple[Server, ...]:
        return self._own_servers(node)

    def _own_servers(self, node: dict[str, Any]) -> tuple[Server, ...]:
        return tuple(
            _with_scheme(
                Server(
                    scalar_text(server.get("url")).strip().rstrip("/"),
                    {
                        name: scalar_text(table(each).get("default"))
                        for name, each in table(server.get("variables")).items()
                    },
                    scalar_text(server.get("description")),
                )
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
        return Parameter(
            name, place, required, content, style, packing == "multi", scalar_text(node.get("description"))
        )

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
