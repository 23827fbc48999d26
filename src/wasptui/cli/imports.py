"""Sparing a cold start the parts of its libraries that it would load for nothing.

Python's own switch for all imports will not do: its filter also turns off the `lazy import`s of other libraries.
"""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# These import much at their top that only some of their functions need, and nothing for a side effect.
_IMPORTERS = (
    *("httpx.", "urllib.request", "http.", "email.", "asyncio.", "logging", "traceback"),
    *("textual.", "rich."),
)


class _Everything:
    """Holds the name of any module."""

    def __contains__(self, name: str) -> bool:
        return True


class _DeferringLoader(SourceFileLoader):
    """Makes a module's imports lazy."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _Everything()
        super().exec_module(module)


class OptionalImportSkipper:
    """A finder that keeps those libraries from loading what few runs need."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name == "httpx._main":  # its own command line, which loads click, rich and pygments
            raise ModuleNotFoundError(f"{name} is not needed", name=name)
        if name.startswith(_IMPORTERS):
            spec = PathFinder.find_spec(name, path)
            if spec and type(spec.loader) is SourceFileLoader:
                spec.loader = _DeferringLoader(name, spec.loader.path)
                return spec
        return None
