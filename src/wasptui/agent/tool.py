"""What a tool is."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, get_type_hints

from wasptui.agent.results import Arguments, Result


class Tool(NamedTuple):
    """A function that an agent can call, with its types and the scope that it needs."""

    name: str
    description: str
    scope: str | None
    arguments: type[Arguments]
    result: type[Result]
    function: Callable[..., Any]


TOOLS: dict[str, Tool] = {}


def schema_of(model: type[Arguments | Result]) -> dict[str, Any]:
    """Without the classes' docstrings, which are for us and would only cost the agent tokens."""
    schema = model.model_json_schema()
    for each in (schema, *schema.get("$defs", {}).values()):
        each.pop("description", None)
    return schema


def tool[F: Callable[..., Any]](scope: str | None = None) -> Callable[[F], F]:
    """Register a function of (context, given). The agent is shown its annotations and its docstring."""

    def register(function: F) -> F:
        hints, name = get_type_hints(function), function.__name__
        description = " ".join((inspect.getdoc(function) or "").split())
        if scope:
            description += f" Needs the `{scope}` scope."
        TOOLS[name] = Tool(name, description, scope, hints["given"], hints["return"], function)
        return function

    return register
