"""What the keys do. An action is a function of the workbench, named as in the keymap."""

import importlib
from collections.abc import Callable
from typing import Any

_MODULES = (
    "navigation",
    "running",
    "editing",
    "scratch_requests",
    "responses",
    "copying",
    "overriding",
    "files",
    "saving",
    "judging",
    "history",
    "importing",
    "coverage",
    "agents",
)


def find(name: str) -> Callable[..., Any]:
    """Modules are imported on first use, and none before the first frame."""
    for module_name in _MODULES:
        module = importlib.import_module(f"{__name__}.{module_name}")
        found: Callable[..., Any] | None = getattr(module, name, None)
        if found and getattr(found, "__module__", "") == module.__name__:
            return found
    raise LookupError(name)
