"""What the keys do. An action is a function of a Context, marked `@action` and named as in the keymap."""

import importlib
from collections.abc import Callable

from wasptui.screens.context import Flow

_MODULES = (
    "navigation",
    "running",
    "editing",
    "scratch_requests",
    "responses",
    "checking",
    "mending",
    "copying",
    "overriding",
    "files",
    "saving",
    "environments",
    "credentials",
    "renaming",
    "transferring",
    "watching",
    "transcript",
    "catalogues",
    "judging",
    "history",
    "importing",
    "coverage",
    "agents",
    "load_runs",
    "security_checks",
)


type Handler = Callable[..., Flow[None] | None]

_HANDLERS: dict[str, Handler] = {}


def action[H: Handler](function: H) -> H:
    _HANDLERS[function.__name__] = function
    return function


def handler_of(name: str) -> Handler:
    """Modules are imported on first use, and none before the first frame."""
    for module in _MODULES:
        if name in _HANDLERS:
            break
        importlib.import_module(f"{__name__}.{module}")
    return _HANDLERS[name]
