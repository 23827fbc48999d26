"""What differs between two recorded responses, by path and not by line."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from wasptui.core import values
from wasptui.core.expressions import paths
from wasptui.core.reports.records import Record

_ALWAYS_DIFFERENT = frozenset({"date", "content-length", "age", "expires"})


class Difference(NamedTuple):
    """What changed at one path between two responses."""

    kind: Literal["gone", "new", "type", "value"]
    path: str
    before: Any = None
    after: Any = None


def between_steps(old: Record, new: Record) -> Iterator[Difference]:
    """Both are step records with their messages."""
    if old["status"] != new["status"]:
        yield Difference("type", "status", old["status"], new["status"])
    before, after = old.get("response"), new.get("response")
    if not (before and after):
        return
    headers = [
        {name.lower(): value for name, value in each["headers"] if name.lower() not in _ALWAYS_DIFFERENT}
        for each in (before, after)
    ]
    yield from between(_body(before), _body(after), "$")
    for each in between(headers[0], headers[1], "$"):
        yield each._replace(path="header" + each.path[1:])


def _body(message: Record) -> Any:
    try:
        return values.loads(message["body"])
    except ValueError:
        return message["body"].split("\n")


def between(old: Any, new: Any, root: str) -> Iterator[Difference]:
    pending = [(old, new, root)]
    while pending:
        old, new, path = pending.pop()
        if values.type_name(old) != values.type_name(new):
            yield Difference("type", path, old, new)
        elif isinstance(old, dict | list):
            before, after = (each if isinstance(each, dict) else dict(enumerate(each)) for each in (old, new))
            inner = {key: path + paths.spell([key])[1:] for key in (*before, *after)}
            yield from (
                Difference("gone", inner[key], item) for key, item in before.items() if key not in after
            )
            yield from (
                Difference("new", inner[key], None, item) for key, item in after.items() if key not in before
            )
            pending += reversed(
                [(item, after[key], inner[key]) for key, item in before.items() if key in after]
            )
        elif not values.equal(old, new):
            yield Difference("value", path, old, new)
