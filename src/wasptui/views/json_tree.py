"""A JSON value as foldable rows, each of which knows its path."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.language import paths
from wasptui.core.masking import Masker
from wasptui.core.text import count
from wasptui.views.text_lines import continued
from wasptui.widgets.rows import Lazy, Node, Piece, Position

Keys = tuple[str | int, ...]

_ROLES = {"string": "string", "number": "number"}


class Located(NamedTuple):
    """A value on show. `root` is the path that `keys` starts from."""

    root: str
    keys: Keys
    value: Any
    item: Any = None  # the container, among a filter's matches, that holds it

    @property
    def path(self) -> str:
        return self.root + paths.spell(self.keys)[1:]


class JsonTree:
    def __init__(self, value: Any, width: int, masker: Masker, root: str = "$") -> None:
        self._value = value
        self._width = width
        self._masker = masker
        self._root = root
        self.nodes: Sequence[Node] = [self._node(value, (), [], "", None)]

    def _node(self, value: Any, keys: Keys, label: list[Piece], comma: str, item: Any) -> Node:
        indent = " " * min(2 * len(keys), self._width // 2)
        lead, tail = [(indent, "plain"), *label], (comma, "plain")
        located = Located(self._root, keys, value, item)
        if not (value and isinstance(value, dict | list)):
            role = (
                "plain" if isinstance(value, dict | list) else _ROLES.get(values.type_name(value), "keyword")
            )
            text = values.dumps(self._masker.mask_value(value))
            return continued(lead, text + comma if len(text) > 40 else text, role, self._width, located, tail)
        opener, closer, noun = ("{", "}", "key") if isinstance(value, dict) else ("[", "]", "item")
        entries: Any = list(values.members(value)) if isinstance(value, dict) else value

        def child(at: int) -> Node:
            if at == len(entries):
                return Node([(indent + closer + comma, "plain")], subject=located)
            key, inner = entries[at] if isinstance(value, dict) else (at, entries[at])
            name = (
                [(values.dumps(self._masker.mask(key)), "name"), (": ", "plain")]
                if isinstance(key, str)
                else []
            )
            return self._node(
                inner, (*keys, key), name, "," * (at < len(entries) - 1), item if keys else inner
            )

        folded = [
            *lead,
            (opener, "plain"),
            (f" {count(len(entries), noun)} ", "dim"),
            (closer + comma, "plain"),
        ]
        return Node([*lead, (opener, "plain")], Lazy(len(entries) + 1, child), folded, subject=located)

    def search(self, wanted: str) -> Iterator[Position]:
        wanted = wanted.lower()
        for position, keys, value in walk(self._value):
            is_in_name = keys and isinstance(keys[-1], str) and wanted in keys[-1].lower()
            if is_in_name or (not isinstance(value, dict | list) and wanted in _searched(value).lower()):
                yield (0, *position)


def _searched(value: Any) -> str:
    return (
        value if isinstance(value, str) else repr(value) if values.is_number(value) else values.dumps(value)
    )


def walk(root: Any) -> Iterator[tuple[list[int], list[str | int], Any]]:
    """Every value in reading order, with its indexes and keys. The two lists are reused."""
    position: list[int] = []
    keys: list[str | int] = []
    levels: list[Iterator[tuple[Any, Any]]] = []
    value = root
    while True:
        yield position, keys, value
        if isinstance(value, dict | list):
            levels.append(iter(values.members(value)) if isinstance(value, dict) else enumerate(value))
            position.append(-1)
            keys.append(0)
        while levels and (entry := next(levels[-1], None)) is None:
            del levels[-1], position[-1], keys[-1]
        if not levels or entry is None:
            return
        position[-1] += 1
        keys[-1], value = entry


def exact_path(located: Located, document: Callable[[], Any]) -> str | None:
    """The path that names this one value. A scalar among a filter's matches has none."""
    if not (located.keys and paths.parse(located.root).yields_list):
        return located.path
    if isinstance(located.item, dict | list):
        for _, keys, value in walk(document()):
            if value is located.item:
                return paths.spell((*keys, *located.keys[1:]))
    return None
