"""A JSON value as foldable rows, each of which knows its path."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.expressions import paths
from wasptui.core.expressions.checks import spell_value
from wasptui.core.expressions.nodes import Path
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import count
from wasptui.screens.views.text_lines import continued
from wasptui.widgets.rows import Lazy, Node, Piece, Position

Keys = tuple[str | int, ...]

_WORDS = {"True": "true", "False": "false", "None": "null"}
_ROLES = {"string": "string", "number": "number"}


class Located(NamedTuple):
    """A value on show. `root` is the path that `keys` starts from."""

    root: str
    keys: Keys
    value: Any
    item: Any = None  # the container, among a filter's matches, that holds it

    @property
    def path(self) -> str:
        if self.keys and not self.is_in_document:
            return f"{self.root} | get({spell_value('.'.join(map(str, self.keys)))})"
        return self.root + paths.spell(self.keys)[1:]

    @property
    def is_in_document(self) -> bool:
        """It is not computed, as a JWT's claims are."""
        return self.root.startswith("$") and isinstance(paths.parse_extraction(self.root), Path)

    @property
    def name(self) -> str:
        """The one that the value stands under."""
        return next((key for key in reversed(self.keys) if isinstance(key, str)), paths.last_name(self.root))


class JsonTree:
    """A JSON body, to show and to search."""

    def __init__(self, value: Any, width: int, masker: Masker, root: str = "$") -> None:
        self._value = value
        self.nodes: Sequence[Node] = [_NodeMaker(width, masker, root).node(value, (), [], "", None)]

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]:
        wanted = wanted.lower()
        may_be_no_string = re.fullmatch(r"[-+.e\d]+", wanted) or wanted in "true false null"

        def matches(key: object, value: Any) -> bool:
            if type(key) is str and wanted in key.lower():
                return True
            if type(value) is str:
                return wanted in value.lower()
            return (
                bool(may_be_no_string)
                and not isinstance(value, dict | list)
                and wanted in _WORDS.get(repr(value), repr(value))
            )

        return ((0, *position) for position, _ in walk(self._value, matches, goes_on))


class _NodeMaker:
    """Apart from the tree, since rows that pointed back at their holder would keep the body in a cycle."""

    def __init__(self, width: int, masker: Masker, root: str) -> None:
        self._width = width
        self._masker = masker
        self._root = root

    def node(self, value: Any, keys: Keys, label: list[Piece], comma: str, item: Any) -> Node:
        indent = " " * min(2 * len(keys), self._width // 2)
        lead, tail = [(indent, "plain"), *label], (comma, "plain")
        located = Located(self._root, keys, value, item)
        if not (value and isinstance(value, dict | list)):
            role = (
                "plain" if isinstance(value, dict | list) else _ROLES.get(values.type_name(value), "keyword")
            )
            text = values.dumps(self._masker.mask_value(value, located.name))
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
            separator = "," if at < len(entries) - 1 else ""
            return self.node(inner, (*keys, key), name, separator, item if keys else inner)

        folded = [
            *lead,
            (opener, "plain"),
            (f" {count(len(entries), noun)} ", "dim"),
            (closer + comma, "plain"),
        ]
        return Node([*lead, (opener, "plain")], Lazy(len(entries) + 1, child), folded, subject=located)


def walk(
    root: Any, matches: Callable[[object, Any], bool], goes_on: Callable[[], bool] = lambda: True
) -> Iterator[tuple[Position, Keys]]:
    """The indexes and the keys that lead to each matching value, in reading order."""

    def entries(value: Any) -> Iterator[tuple[int, tuple[Any, Any]]]:
        return enumerate(values.members(value) if isinstance(value, dict) else enumerate(value))

    if matches(None, root):
        yield (), ()
    levels: list[tuple[Position, Keys, Iterator[Any]]] = []
    if isinstance(root, dict | list):
        levels.append(((), (), entries(root)))
    while levels and goes_on():
        position, keys, remaining = levels[-1]
        for at, (key, value) in remaining:
            if matches(key, value):
                yield (*position, at), (*keys, key)
            if value and isinstance(value, (dict, list)):
                levels.append(((*position, at), (*keys, key), entries(value)))
                break
        else:
            levels.pop()


def exact_path(located: Located, document: Callable[[], Any]) -> str | None:
    """The path that names this one value. A scalar among a filter's matches has none."""
    if not (located.keys and located.is_in_document and paths.parse(located.root).plural):
        return located.path
    if isinstance(located.item, dict | list):
        for _, keys in walk(document(), lambda _, value: value is located.item):
            return paths.spell((*keys, *located.keys[1:]))
    return None
