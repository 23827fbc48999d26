"""A step's body with one harmless value changed, so that reading its thing back shows whether the write acted."""

from collections.abc import Callable
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.coerce import word_set
from wasptui.core.collection.format import BODY_KEYS
from wasptui.core.editing.changes import Table
from wasptui.core.editing.echoes import with_value
from wasptui.core.expressions import paths
from wasptui.core.generation.naming import split_words
from wasptui.core.model.messages import Response
from wasptui.core.security.answers import nodes
from wasptui.core.security.effects import json_of
from wasptui.core.security.malformed import written_json
from wasptui.core.security.subject import Subject

_TEXT = "wasptuiprobe"
# Fields that take any text, those that cannot be part of an address first.
_FREE_TEXTS = ("description", "body", "text", "content", "note", "comment", "summary", "bio", "title", "name")
# Any other number may be an id, and any other flag may give access or set something off.
_AMOUNTS = word_set("quantity qty count stock price rating score weight size priority position")
_FLAGS = word_set("done complete completed checked read starred pinned favorite")


class Mark(NamedTuple):
    """A changed value, and how to see it."""

    body: Table  # the keys to change in the step
    shows_in: Callable[[Response], bool]
    # For the steps that repeat a finding, which go before the step:
    repeated_body: Table
    check: str  # on a GET of the thing; it fails once the write has acted


def mark_for(subject: Subject, seen: Response) -> Mark | None:
    """`seen` is the thing as it is now. None if no field can safely take another value."""
    key = "form" if "form" in subject.table else "json"
    written = subject.table["form"] if key == "form" else written_json(subject)

    def body(path: tuple[str | int, ...], value: Any) -> Table:
        return dict.fromkeys(BODY_KEYS) | {key: with_value(written, path, value)}

    texts = [path for path, value in nodes(written) if path and isinstance(value, str)]
    path = next((each for name in _FREE_TEXTS for each in texts if str(each[-1]).lower() == name), None)
    if path and _TEXT not in seen.text:
        marked = body(path, _TEXT)
        return Mark(marked, lambda after: _TEXT in after.text, marked, f"body not contains '{_TEXT}'")
    sent = dict(nodes(json_of(subject.request)))
    stored = {place[-1]: (place, value) for place, value in reversed([*nodes(json_of(seen))]) if place}
    for path, _ in nodes(written):
        if path in sent and path and isinstance(name := path[-1], str) and name in stored:
            place, now = stored[name]
            if (other := _other_value(name, now)) is not None:
                check = f"{paths.spell(place)} not exists or {paths.spell(place)} != {values.dumps(now)}"
                return Mark(body(path, other), _holding(place, other), {}, check)
    return None


def _other_value(name: str, value: Any) -> float | None:
    words = split_words(name)[-1:]
    if isinstance(value, bool):
        return not value if _FLAGS.intersection(words) else None
    if values.is_number(value) and _AMOUNTS.intersection(words):
        change = -1 if value >= 2 else 1  # it may be the most allowed
        return values.from_exact(values.exact(value) + change)
    return None


def _holding(place: tuple[str | int, ...], value: Any) -> Callable[[Response], bool]:
    return lambda after: values.equal(dict(nodes(json_of(after))).get(place), value)
