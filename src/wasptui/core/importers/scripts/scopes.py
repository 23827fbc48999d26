"""Where a script keeps its values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from wasptui.core.importers.scripts.syntax import Node
from wasptui.core.importers.scripts.terms import UNDEFINED

_AGES = count(1)


@dataclass(eq=False)
class Cell:
    """Where a value is kept."""

    value: Any = UNDEFINED
    age: int = field(default_factory=_AGES.__next__)  # tells a loop's own cells from those around it
    writer: Node | None = None  # the line that last changed it


@dataclass(eq=False)
class Scope:
    """The names of a block or of a function."""

    outer: Scope | None = None
    is_function: bool = False
    cells: dict[str, Cell] = field(default_factory=dict)

    def find(self, name: str) -> Cell | None:
        return self.cells.get(name) or (self.outer.find(name) if self.outer else None)

    def function(self) -> Scope:
        return self.outer.function() if self.outer and not self.is_function else self


@dataclass(eq=False)
class Closure:
    """A function of the script's own."""

    node: Node
    scope: Scope


@dataclass(eq=False)
class Class:
    """A class of the script's own."""

    node: Node
    scope: Scope
    methods: dict[str, Closure] = field(default_factory=dict)
    statics: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Node | None] = field(default_factory=dict)  # with what gives each its first value


class Instance(dict[str, Any]):
    """An object that has the methods of its class."""

    def __init__(self, kind: Class, fields: Mapping[str, Any] = frozendict()) -> None:
        super().__init__(fields)
        self.kind = kind
