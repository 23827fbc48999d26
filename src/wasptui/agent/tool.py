"""What a tool is."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, get_type_hints

from wasptui.agent.results import Arguments, Result


class Tool(NamedTuple):
    name: str
    description: str
    scope: str | None
    arguments: type[Arguments]
    result: type[Result]
    function: Callable[..., Any]


TOOLS: dict[str, Tool] = {}


def tool[F: Callable[..., Any]](scope: str | None = None) -> Callable[[F], F]:
    """For a function of (desk, given). Its annotations are its schemas, and its docstring tells the agent of it."""

    def register(function: F) -> F:
        hints, name = get_type_hints(function), function.__name__
        description = " ".join(
            (inspect.getdoc(function) or "").split()
        ) + f" Needs the `{scope}` scope." * bool(scope)
        TOOLS[name] = Tool(name, description, scope, hints["given"], hints["return"], function)
        return function

    return register
