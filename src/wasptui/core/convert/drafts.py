"""Collections that are not written yet, as an importer or a generator hands them over."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wasptui.core.collection import format
from wasptui.core.editing.spelling import spell_table
from wasptui.core.text import visible

_STEP_KEYS = tuple(format.STEP.keys or ())
_HEAD_KEYS = tuple(format.COLLECTION.keys or ())


@dataclass
class DraftStep:
    table: dict[str, Any]
    comments: list[str] = field(default_factory=list)

    def text(self) -> str:
        return f"{_commented(self.comments)}[[step]]\n{spell_table(in_order(self.table), 'step.')}"


@dataclass
class DraftCollection:
    file: str  # relative, with `/` between folders and without .toml
    head: dict[str, Any] = field(default_factory=dict)  # every key but the steps
    steps: list[DraftStep] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def text(self) -> str:
        head = _commented(self.comments) + spell_table(in_order(self.head, _HEAD_KEYS))
        blocks = (head.lstrip("\n"), *(step.text() for step in self.steps))
        return "\n".join(block for block in blocks if block)


@dataclass
class Imported:
    collections: list[DraftCollection] = field(default_factory=list)
    # name: its table in wasptui.toml, without `secrets`
    environments: dict[str, dict[str, Any]] = field(default_factory=dict)
    # variable: its value, or "" for one that the user has yet to give
    secrets: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def in_order(table: dict[str, Any], keys: tuple[str, ...] = _STEP_KEYS) -> dict[str, Any]:
    return {key: table[key] for key in keys if key in table} | table


def _commented(comments: Iterable[str]) -> str:
    lines = (line for comment in comments for line in re.split(r"\r\n|[\r\n]", comment))
    return "".join(f"# {visible(line.expandtabs(2))}".rstrip() + "\n" for line in lines)
