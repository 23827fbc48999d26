"""The GraphQL kind of step."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Request, Response, UnreadableBody
from wasptui.core.model.shapes import JSON, TEMPLATE, mapping, table
from wasptui.core.model.steps import Body, Pairs, Step
from wasptui.core.protocols.http.building import build_request
from wasptui.core.protocols.http.kind import Http
from wasptui.core.protocols.kind import Heeded, looks_at
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.protocols.catalogue import Catalogue
lazy from wasptui.core.protocols.graphql_catalogue import introspect
lazy from wasptui.core.protocols.sender import SendContext

_TOKEN = lazy_regex(r'"""(?s:.*?)"""|"(?:[^"\\]|\\.)*+"|#.*|[{}()]|[$@]?\w+')


class GraphQl(Http):
    """An HTTP request whose body is an operation, and which may report failure with a 200."""

    name = "graphql"
    keys = {
        "graphql": table({"query": TEMPLATE, "variables": mapping(JSON), "operation": TEMPLATE}, "query")
        .about("A GraphQL request. Its method is POST unless you say otherwise.")
        .with_role("sent")
    }
    body_keys = ("graphql",)
    default_method = "POST"

    def claims(self, table: Mapping[str, Any]) -> bool:
        return "graphql" in table

    def build(
        self, step: Step, url: str, headers: Pairs, lookup: Lookup, attachments: Attachments
    ) -> Request:
        assert step.body
        body = Body("encoded json", values.dumps(graphql_document(step.body.content, lookup)))
        return build_request(step.method, url, headers, body, lookup, attachments)

    def is_repeatable(self, request: Request) -> bool:
        return super().is_repeatable(request) or _is_query(request.json)

    async def catalogue(self, step: Step, request: Request, context: SendContext) -> Catalogue:
        return await introspect(step, request, context)

    def objections(
        self, step: Step, response: Response, heeded: Iterable[Heeded], masker: Masker
    ) -> Iterator[str]:
        heeded = [*heeded]
        yield from super().objections(step, response, heeded, masker)
        if looks_at(heeded, "errors"):
            return
        with suppress(UnreadableBody):
            if said := reported_errors(response.json, masker):
                yield f"GraphQL reports {said}; if that is right, check `$.errors`"


def reported_errors(reply: Any, masker: Masker) -> str | None:
    """The first of them, in short."""
    if not (isinstance(reply, dict) and (errors := reply.get("errors"))):
        return None
    first = errors[0] if isinstance(errors, list) else errors
    return masker.preview(first.get("message", first) if isinstance(first, dict) else first)


def graphql_document(graphql: dict[str, Any], lookup: Lookup) -> dict[str, Any]:
    document: dict[str, Any] = {"query": template.render_json_text(graphql["query"], lookup)}
    if "variables" in graphql:
        document["variables"] = template.render_value(graphql["variables"], lookup)
    if "operation" in graphql:
        document["operationName"] = template.render(graphql["operation"], lookup)
    return document


def _is_query(document: dict[str, str]) -> bool:
    """The operation that is chosen or, with no choice, every one, is not a mutation."""
    outside: list[str] = []
    depth = 0
    for token in _TOKEN.findall(document["query"]):
        if token in "{(":
            depth += 1
        elif token in "})":
            depth -= 1
        elif depth == 0:
            outside.append(token)
    chosen = document.get("operationName", "")
    return "mutation" not in outside or ("query", chosen) in pairwise(outside)
