"""A JSON Schema that was written for ajv or for tv4, made to mean the same to `conforms`."""

from typing import Any
from urllib.parse import urldefrag, urljoin

from wasptui.core.expressions.functions.table import Unsuitable, function

_DRAFTS = {"ajv": "http://json-schema.org/draft-07/schema#", "tv4": "http://json-schema.org/draft-04/schema#"}
_HOLD_SCHEMAS = (
    *("items", "additionalItems", "additionalProperties", "not", "if", "then", "else"),
    *("contains", "propertyNames", "allOf", "anyOf", "oneOf"),
)
_NAME_SCHEMAS = ("properties", "patternProperties", "definitions", "$defs", "dependencies")
_REMARKS = ("title", "description", "examples", "default", "$comment", "$schema")
# These mean the same in every draft.
_COMMON = {
    *(
        "type",
        "properties",
        "required",
        "enum",
        "items",
        "additionalProperties",
        "minimum",
        "maximum",
        "pattern",
    ),
    *(
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "uniqueItems",
        "format",
        "allOf",
        "anyOf",
        "oneOf",
        "not",
    ),
}
_CHOICES = ("allOf", "anyOf", "oneOf", "not")
_LEAD_INSIDE = ("$ref", "items", "additionalItems", "additionalProperties", *_NAME_SCHEMAS)


@function("Values")
def as_schema(schema: Any, library: Any, others: Any = None) -> Any:
    """For `conforms`: a JSON Schema as 'ajv' or 'tv4' reads it. `others` holds those that it refers to, by name."""
    if not isinstance(library, str) or library not in _DRAFTS:
        raise Unsuitable("takes 'ajv' or 'tv4'")
    if not (isinstance(schema, dict) and isinstance(others, dict | None)):
        raise Unsuitable("takes a schema that is an object, and an object of others")
    others = others or {}
    reader = _Reader(library, others, "#", keeps_ids="$ref" in str(schema) and not others)
    ours = reader.whole(schema)
    if reader.lacks_one:  # tv4 minds that only where the value leads to it, in whichever alternative
        first = _Reader(library, others, "#/allOf/0")
        ours = {
            "allOf": [
                first.whole(schema),
                _Reader(library, others, "#/allOf/1", only_paths=True).whole(schema),
            ]
        }
    return {"$schema": _DRAFTS[library], **ours} if reader.words - _COMMON or not ours else ours


class _Reader:
    """Copies a schema, and those that it refers to."""

    def __init__(
        self,
        library: str,
        others: dict[str, Any],
        root: str,
        keeps_ids: bool = False,
        only_paths: bool = False,
    ) -> None:
        """With `only_paths` the copy asks nothing of a value, but that it leads to no missing schema."""
        self.words: set[str] = set()
        self.lacks_one = False
        self._included: dict[str, Any] = {}
        self._library = library
        self._others = {urldefrag(name).url: each for name, each in others.items()}
        self._root = root
        self._keeps_ids = keeps_ids
        self._only_paths = only_paths

    def whole(self, schema: dict[str, Any]) -> dict[str, Any]:
        copy: dict[str, Any] = self._document(schema, "", self._root)
        return copy | ({"others": [*self._included.values()]} if self._included else {})

    def _document(self, schema: Any, name: str, place: str) -> Any:
        """`place` is where it stands in the result."""
        own = schema.get("id" if self._library == "tv4" else "$id") if isinstance(schema, dict) else None
        return self._copied(schema, urljoin(name, own) if isinstance(own, str) else name, place)

    def _reference(self, written: str, base: str, place: str) -> str:
        name, pointer = urldefrag(urljoin(base, written))
        if self._keeps_ids and (not name or name == urldefrag(base).url):
            return written
        if pointer[:1] not in ("", "/"):
            raise Unsuitable("cannot follow a `$ref` to an anchor among several schemas")
        if name == urldefrag(base).url:
            return place + pointer
        if name not in self._others and not (self._others and self._library == "tv4"):
            raise Unsuitable("was not given a schema that a `$ref` names")
        is_new = name not in self._included
        self._included.setdefault(name, {"enum": [f"what {name} allows, which is missing"]})
        place = f"{self._root}/others/{[*self._included].index(name)}"
        if name not in self._others:
            self.lacks_one = True
            return place
        if is_new:
            self._included[name] = self._document(self._others[name], name, place)
        return place + pointer

    def _copied(self, schema: Any, base: str, place: str) -> Any:
        if not isinstance(schema, dict):
            return (
                [self._copied(each, base, place) for each in schema] if isinstance(schema, list) else schema
            )
        kept: dict[str, Any] = {}
        for key, value in schema.items():
            is_ignored = (key == "format" and self._library == "tv4") or (key, value) == ("required", [])
            if key in _REMARKS or is_ignored or (key in ("$id", "id") and not self._keeps_ids):
                continue
            if self._only_paths and key in _CHOICES:
                kept.setdefault("allOf", []).extend(
                    self._copied(value if isinstance(value, list) else [value], base, place)
                )
            if self._only_paths and (key not in _LEAD_INSIDE or value is False):
                continue
            self.words.add("a list of items" if key == "items" and isinstance(value, list) else key)
            if key == "$ref" and isinstance(value, str):
                kept[key] = self._reference(value, base, place)
            elif key in _NAME_SCHEMAS and isinstance(value, dict):
                kept[key] = {name: self._copied(inner, base, place) for name, inner in value.items()}
            else:
                kept[key] = self._copied(value, base, place) if key in _HOLD_SCHEMAS else value
        return kept
