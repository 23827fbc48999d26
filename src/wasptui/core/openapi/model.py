"""A spec's operations, in one form for OpenAPI 2.0 to 3.2. Schemas still hold their references."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.openapi.references import References

PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json"))


class Server(NamedTuple):
    """A server that the spec names."""

    url: str  # with its {variables}
    variables: dict[str, str]  # their defaults
    description: str = ""

    @property
    def default_url(self) -> str:
        return PLACEHOLDER.sub(lambda match: self.variables.get(match[1], match[0]), self.url)


class Content(NamedTuple):
    """The schema and example of a body or a parameter."""

    schema: Any
    examples: tuple[Any, ...] = ()  # at most one; an example may be null


class Parameter(NamedTuple):
    """A parameter of an operation."""

    name: str
    place: str  # path, query, header, cookie, or querystring for the whole query
    required: bool
    content: Content
    style: str  # as OpenAPI 3 names them, or json
    explode: bool
    description: str = ""


class Link(NamedTuple):
    """How a response gives the parameters of another operation."""

    target: str  # its operationId, or its label
    parameters: dict[str, Any]  # each a value, or an expression such as $response.body#/id


class DocumentedResponse(NamedTuple):
    """What the spec says about one status of an operation."""

    description: str
    content: dict[str, Content]  # by media type
    links: tuple[Link, ...] = ()
    headers: tuple[str, ...] = ()  # their names, in lower case

    @property
    def json_schema(self) -> Any:
        kinds = (kind for kind in self.content if is_json(kind) or kind == "*/*")
        return next((self.content[kind].schema for kind in kinds), None)


@dataclass(frozen=True, eq=False)
class Operation:
    """One method on one path."""

    method: str
    path: str
    summary: str = ""
    tags: tuple[str, ...] = ()
    operation_id: str = ""
    parameters: tuple[Parameter, ...] = field(default=(), repr=False)
    body: dict[str, Content] = field(default_factory=dict, repr=False)  # by media type
    responses: dict[str, DocumentedResponse] = field(default_factory=dict, repr=False)  # by 200, 4XX, default
    security: tuple[tuple[str, ...], ...] = ()  # alternatives, each the schemes that it needs together
    is_declared_public: bool = False  # and not just silent on its security
    servers: tuple[Server, ...] = ()  # only if it has its own
    is_deprecated: bool = False
    problem: str | None = None  # why its request is not wholly known

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @cached_property
    def path_parameters(self) -> tuple[Parameter, ...]:
        """In the order of the path. It has none if it has a `problem`."""
        by_name = {each.name: each for each in self.parameters if each.place == "path"}
        return tuple(by_name[name] for name in PLACEHOLDER.findall(self.path) if name in by_name)

    @property
    def statuses(self) -> tuple[str, ...]:
        """`default` is no status that a test could ask for, so it counts only when it stands alone."""
        return tuple(status for status in self.responses if status != "default") or ("default",)

    @property
    def needs_credentials(self) -> bool:
        return bool(self.security) and all(self.security)

    def documented(self, status: int) -> str | None:
        """The key of `responses` that describes this status."""
        keys = (str(status), f"{status // 100}XX", "default")
        return next((key for key in keys if key in self.responses), None)


@dataclass(frozen=True, eq=False)
class Spec:
    """A parsed spec."""

    title: str
    version: str  # of OpenAPI
    path: Path | None
    operations: tuple[Operation, ...] = field(repr=False)
    servers: tuple[Server, ...]
    schemes: dict[str, dict[str, Any]] = field(repr=False)  # security schemes, as OpenAPI 3 writes them
    references: References = field(repr=False)
    unread: tuple[str, ...] = ()  # paths whose operations are unknown, each with the cause
    webhooks: tuple[str, ...] = ()
