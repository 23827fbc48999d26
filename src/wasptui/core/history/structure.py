"""The structure of a JSON body: its fields and their types, without its values.

A structure is plain JSON, since reports carry it: {"types": [...], "fields": {...}, "optional": [...], "items": ...}.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import paths
from wasptui.core.lazy_regex import lazy_regex

Structure = dict[str, Any]

_DEEPEST = 30
_MOST_FIELDS = 2000
ANY_KEY = "*"
# A key that is an id, a date or an address is data, not a field: it comes and goes like a list's items.
_KEY_IS_DATA = lazy_regex(
    r"\d+$|\d{4}-\d\d|.*@.+\.|(?:.*[_:-])?(?=[A-Za-z-]*\d[A-Za-z-]*\d)(?:[0-9a-fA-F-]{12,}|[A-Za-z0-9]{14,})$"
)
_OF_SCALAR = {type(each): {"types": [values.type_name(each)]} for each in ("", 0, 0.0, True, None)}


def structure_of(samples: list[Any], depth: int = 0) -> Structure:
    """What all these values, which stand at one path, have in common."""
    if len(samples) == 1:  # most bodies are small, and have these two cases for most of their values
        value = samples[0]
        if scalar := _OF_SCALAR.get(type(value)):
            return scalar
        if type(value) is dict and depth < _DEEPEST and _are_fields(value):
            inner = {
                key: _OF_SCALAR.get(type(item)) or structure_of([item], depth + 1)
                for key, item in value.items()
            }
            return {"types": ["object"], "fields": inner}
    if len(kinds := set(map(type, samples))) == 1 and (scalar := _OF_SCALAR.get(kinds.pop())):
        return scalar
    one_of_each = dict(zip(map(type, samples), samples, strict=True)).values()
    types = sorted({values.type_name(sample) for sample in one_of_each})
    structure: Structure = {"types": types}
    if "object" in types and depth < _DEEPEST:
        objects = [sample for sample in samples if isinstance(sample, dict)]
        columns = _columns(objects)
        fields: dict[str, list[Any]] = {}
        for key, column in columns.items():
            is_data = len(columns) > _MOST_FIELDS or _is_data(key)
            fields.setdefault(ANY_KEY if is_data else key, []).extend(column)
        structure["fields"] = {key: structure_of(column, depth + 1) for key, column in fields.items()}
        if optional := [
            key for key, column in fields.items() if key == ANY_KEY or len(column) < len(objects)
        ]:
            structure["optional"] = optional
    if "array" in types and depth < _DEEPEST:
        items = list(chain.from_iterable(sample for sample in samples if isinstance(sample, list)))
        if items:
            structure["items"] = structure_of(items, depth + 1)
    return structure


def _are_fields(keys: dict[str, Any]) -> bool:
    return len(keys) <= _MOST_FIELDS and ANY_KEY not in keys and not any(map(_is_data, keys))


def without_secrets(structure: Structure, is_secret: Callable[[str], object]) -> Structure:
    """A key that is a secret, as in a table of tokens, is data too."""
    cleaned = dict(structure)
    if "items" in structure:
        cleaned["items"] = without_secrets(structure["items"], is_secret)
    if "fields" in structure:
        cleaned["fields"] = {
            key: without_secrets(field, is_secret)
            for key, field in structure["fields"].items()
            if not is_secret(key)
        }
    if "optional" in structure:
        cleaned["optional"] = [key for key in structure["optional"] if not is_secret(key)]
    return cleaned


@lru_cache(maxsize=4096)
def _is_data(key: str) -> bool:
    return _KEY_IS_DATA.match(key[:200]) is not None


def _columns(objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
    keys = dict.fromkeys(chain.from_iterable(objects))
    if sum(map(len, objects)) == len(keys) * len(objects):  # all alike, as in most long lists: this runs in C
        return {key: list(map(itemgetter(key), objects)) for key in keys}
    columns: dict[str, list[Any]] = {key: [] for key in keys}
    for each in objects:
        for key, item in each.items():
            columns[key].append(item)
    return columns


def _has_another_type(before: set[str], after: set[str]) -> bool:
    has_become_null = after == {"null"} and "null" not in before
    return has_become_null or (
        before != {"null"} and bool(after - before - {"null"})
    )  # null said nothing of the type


def change_at(old: Structure, keys: Sequence[str | int], value: Any) -> str:
    """How the value at these keys differs from the structure, in a word or two. Empty if it does not."""
    for at, key in enumerate(keys, 1):
        fields = old.get("fields")
        inner = old.get("items") if isinstance(key, int) else fields and fields.get(key, fields.get(ANY_KEY))
        if not inner:
            is_new = (
                at == len(keys) and isinstance(key, str) and fields is not None and not _is_data(key[:200])
            )
            return "new" if is_new else ""
        old = inner
    if _has_another_type(set(old["types"]), {values.type_name(value)}):
        return f"was {' or '.join(old['types'])}"
    required = [name for name in old.get("fields", ()) if name not in old.get("optional", ())]
    gone = [name for name in required if name not in value] if isinstance(value, dict) else []
    return f"gone: {', '.join(gone)}" if gone else ""


def losses(old: Structure, new: Structure, path: str = "$") -> Iterator[str]:
    """Fields that are gone, and fields whose type has changed."""
    if _has_another_type(set(old["types"]), set(new["types"])):
        yield f"{path} was {' or '.join(old['types'])}, and is now {' or '.join(new['types'])}"
        return
    old_fields = old.get("fields", {}) if "fields" in new else {}
    for key, field in old_fields.items():
        inner = f"{path}.*" if key == ANY_KEY else path + paths.spell([key])[1:]
        if key in new["fields"]:
            yield from losses(field, new["fields"][key], inner)
        elif key not in old.get("optional", ()):
            yield f"{inner} is gone"
    if "items" in old and "items" in new:
        yield from losses(old["items"], new["items"], f"{path}[*]")


def in_common(one: Structure, other: Structure) -> Structure:
    """A field that only one of them has is optional."""
    return one if one == other else remembering(one, other, allows_gaps=True)


def remembering(old: Structure, new: Structure, allows_gaps: bool = False) -> Structure:
    """The new structure, with what it could not show this time: an empty list's items, an absent optional field."""
    merged = {**old, **new, "types": sorted({*old["types"], *new["types"]})}
    if "items" in old and "items" in new:
        merged["items"] = remembering(old["items"], new["items"], allows_gaps)
    if "fields" in old and "fields" in new:
        before, after = old["fields"], new["fields"]
        merged["fields"] = before | {
            key: remembering(before[key], field, allows_gaps) if key in before else field
            for key, field in after.items()
        }
        gaps = before.keys() ^ after.keys() if allows_gaps else ()
        if optional := sorted({*old.get("optional", ()), *new.get("optional", ()), *gaps}):
            merged["optional"] = optional
    return merged
