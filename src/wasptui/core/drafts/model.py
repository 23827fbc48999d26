"""Draft steps and collections, and their text as TOML."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from wasptui.core.collection import format
from wasptui.core.editing.toml_writer import spell_table
from wasptui.core.errors import Problem
from wasptui.core.expressions import checks, paths, template
from wasptui.core.model.shapes import listed
from wasptui.core.model.steps import HELD_BY_TODO
from wasptui.core.text import visible

_STEP_KEYS = tuple(format.STEP.keys or ())
_HEAD_KEYS = tuple(format.COLLECTION.keys or ())
GIVING_KEYS = ("set", "extract", "collect")
_NOT_TEMPLATES = ("name", "skip", "todo", "tags", "needs", "check", "when", "poll", "extract", "collect")


@dataclass
class DraftStep:
    """A step's table, with the comments to write above it."""

    table: dict[str, Any]
    comments: list[str] = field(default_factory=list)
    assertions_kept: int = 0  # of those in the source
    assertions_left: int = 0
    folders: tuple[str, ...] = ()  # those around it in the source, outermost first

    @property
    def gives(self) -> list[str]:
        return [name for key in GIVING_KEYS for name in self.table.get(key, {})]

    @property
    def todo_titles(self) -> list[str]:
        return [todo.partition("\n")[0] for todo in self.table.get("todo", ())]

    def add_todo(self, what: str, source: str = "", *, holds_request: bool = False) -> None:
        """`what` is one line. A step whose request depends on it is not sent."""
        self.table.setdefault("todo", []).append(f"{what}\n{source}".strip())
        if holds_request:
            self.table.setdefault("skip", HELD_BY_TODO)

    def text(self) -> str:
        return f"{commented(self.comments)}[[step]]\n{spell_table(in_order(self.table), 'step.')}"


@dataclass
class DraftCollection:
    """A collection file that is not written yet."""

    file: str  # relative, with `/` between folders and without .toml
    head: dict[str, Any] = field(default_factory=dict)  # every key but the steps
    steps: list[DraftStep] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    @property
    def tables(self) -> list[dict[str, Any]]:
        """Its head, then its steps."""
        return [self.head, *(step.table for step in self.steps)]

    @property
    def extracted(self) -> set[str]:
        """The variables that its steps give."""
        return {name for step in self.steps for name in step.gives}

    def text(self) -> str:
        head = commented(self.comments) + spell_table(in_order(self.head, _HEAD_KEYS))
        blocks = (head.lstrip("\n"), *(step.text() for step in self.steps))
        return "\n".join(block for block in blocks if block)


@dataclass
class Imported:
    """Everything that an import or a generation produced, and notes on what it left out."""

    collections: list[DraftCollection] = field(default_factory=list)
    # name: its table in wasptui.toml, but with the values themselves under `secrets`
    environments: dict[str, dict[str, Any]] = field(default_factory=dict)
    # variable: its value, or "" for one that the user has yet to give
    secrets: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    defaults: set[str] = field(default_factory=set)  # secrets that an imported environment may override
    problems: list[Problem] = field(default_factory=list)  # files that could not be read


def used_in(table: dict[str, Any]) -> list[str]:
    """The variables that a step or a collection's head reads, as they are written."""
    conditions = (
        *listed(table.get("check")),
        *listed(table.get("when")),
        *listed(table.get("poll", {}).get("while")),
    )
    extractions = (*table.get("extract", {}).values(), *table.get("collect", {}).values())
    names = (
        *template.variables([value for key, value in table.items() if key not in _NOT_TEMPLATES]),
        *(name for check in conditions for name in checks.parse_check(check).variables),
        *(name for path in extractions for name in paths.variables_in_extraction(path)),
    )
    return [name for name in names if not name.startswith("$")]


def in_order(table: dict[str, Any], keys: tuple[str, ...] = _STEP_KEYS) -> dict[str, Any]:
    return {key: table[key] for key in keys if key in table} | table


def commented(comments: Iterable[str]) -> str:
    lines = (line for comment in comments for line in re.split(r"\r\n|[\r\n]", comment))
    return "".join(f"# {visible(line.expandtabs(2))}".rstrip() + "\n" for line in lines)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy with every string changed, keys included."""
    if isinstance(value, dict):
        return {change(key): with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
