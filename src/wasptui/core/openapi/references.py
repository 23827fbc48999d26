"""Following `$ref`, within a spec and into the files beside it. Nothing is fetched."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from wasptui.core import limits
from wasptui.core.coerce import table
from wasptui.core.errors import WasptuiError
from wasptui.core.openapi.documents import parse_document

Reader = Callable[[Path], str]  # raises a WasptuiError for a file that cannot or may not be read

_REMOTE = re.compile(r"[A-Za-z][\w+.-]*:|//")


class SpecError(WasptuiError):
    """One part of a spec cannot be used. The rest still can."""


def reference_of(node: Any) -> str | None:
    reference = node.get("$ref") if isinstance(node, dict) else None
    return reference if isinstance(reference, str) else None


class References:
    """Resolves a spec's `$ref`s. Another file is read when a reference to it is first followed."""

    def __init__(self, document: Any, path: Path | None, read: Reader) -> None:
        self._root = document
        self._path = Path(os.path.abspath(path)) if path else None
        self._read = read
        self._files: dict[Path, Any] = {self._path: document} if self._path else {}
        self._targets: dict[str, Any] = {}

    def follow(self, node: Any) -> dict[str, Any]:
        """The table that a node stands for. Keys beside a `$ref` win."""
        for _ in range(limits.NESTING):
            if (reference := reference_of(node)) is None:
                return table(node)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = table(self.target(reference)) | beside if beside else self.target(reference)
        raise SpecError(f"the $ref `{reference}` leads only to itself")

    def target(self, reference: str) -> Any:
        if reference not in self._targets:
            file, _, pointer = reference.partition("#")
            node = self._document(unquote(file)) if file else self._root
            parts = unquote(pointer).removeprefix("/").split("/") if pointer else []
            for part in parts:
                key = part.replace("~1", "/").replace("~0", "~")
                try:
                    node = node[int(key)] if isinstance(node, list) else table(node)[key]
                except LookupError, ValueError:
                    raise SpecError(f"the $ref `{reference}` points at nothing") from None
            self._targets[reference] = node
        return self._targets[reference]

    def _document(self, name: str) -> Any:
        if _REMOTE.match(name):
            raise SpecError(f"the $ref `{name}` is remote, and nothing is fetched; save it beside the spec")
        if self._path is None:
            raise SpecError(f"the $ref `{name}` names a file, and this spec did not come from one")
        path = Path(os.path.normpath(self._path.parent / name))
        if path not in self._files:
            if path.suffix.lower() not in (".json", ".yaml", ".yml") or not name.isprintable():
                raise SpecError(f"the $ref `{name}` is not a .json or .yaml file")
            try:
                document = parse_document(self._read(path), path)
            except WasptuiError as error:
                raise SpecError(f"a $ref cannot be followed: {error}") from None
            self._rebase(document, path, self._path.parent)
            self._files[path] = document
        return self._files[path]

    def _rebase(self, document: Any, path: Path, home: Path) -> None:
        """Spell a file's references as the spec itself would, so that a node need not know its file."""
        pending, seen = [document], set()
        while pending:
            node = pending.pop()
            if isinstance(node, dict | list) and id(node) not in seen:
                seen.add(id(node))
                pending += node.values() if isinstance(node, dict) else node
                if (reference := reference_of(node)) and not _REMOTE.match(reference):
                    file, _, pointer = reference.partition("#")
                    target = os.path.relpath(path.parent / unquote(file) if file else path, home)
                    table(node)["$ref"] = f"{quote(target, errors='replace')}#{pointer}"
