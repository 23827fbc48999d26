"""Narrowing a long list to the items worth comparing, so that one list against another takes linear time."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import comparing

_DEEPEST = 5  # values that differ only below this are told apart by comparing them

type _Field = tuple[str, ...]


class IndexedList(list[Any]):
    """A list that many values are looked for in."""

    def __init__(self, items: list[Any]) -> None:
        super().__init__(items)
        self._indexes: dict[tuple[_Field, ...], dict[Hashable, list[Any]]] = {}
        self._samples = [*{(type(item), values.type_name(_spelled(item))): item for item in items}.values()]

    def narrowed_for(self, wanted: Any) -> Iterator[Any]:
        """The items that may equal it in any spelling, then one of each type, to tell if the types are unlike."""
        return chain(self._like(wanted, ((),)), self._samples)

    def likely_to_include(self, wanted: Any) -> list[Any]:
        """Those that are like it in the fields that it has. Another item may include it too."""
        return self._like(wanted, tuple(_fields(wanted)))

    def _like(self, wanted: Any, fields: tuple[_Field, ...]) -> list[Any]:
        if fields not in self._indexes:
            index = self._indexes[fields] = defaultdict(list)
            for item in self:
                index[_key_at(item, fields)].append(item)
        return self._indexes[fields].get(_key_at(wanted, fields), [])


def _spelled(value: Any) -> Any:
    """What text stands for, if it is read as another type."""
    if not isinstance(value, str):
        return value
    if (number := comparing.as_number(value)) is not None:
        return number
    with suppress(ValueError):
        return values.loads(value if value.lstrip()[:1] in "[{" else value.lower())
    return value


def _key(value: Any, depth: int = 0) -> Hashable:
    """The same for values that are equal, or that differ only in type."""
    if depth == _DEEPEST:
        return None
    value = comparing.as_datetime(value) or _spelled(value)
    if isinstance(value, dict):
        return frozenset((name, _key(item, depth + 1)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(_key(item, depth + 1) for item in value)
    return comparing.identity(value)


def _fields(value: Any, path: _Field = ()) -> Iterator[_Field]:
    if not isinstance(value, dict):
        yield path
    elif len(path) < _DEEPEST:
        for name, item in value.items():
            yield from _fields(item, (*path, name))


def _key_at(value: Any, fields: tuple[_Field, ...]) -> Hashable:
    keys = []
    for field in fields:
        found = value
        for name in field:
            found = found.get(name) if isinstance(found, dict) else None
        keys.append(_key(found))
    return tuple(keys)
