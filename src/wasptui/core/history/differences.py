"""What differs between two recorded responses, by path and not by line."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from wasptui.core import values
from wasptui.core.checking.differences import differences
from wasptui.core.expressions import paths
from wasptui.core.expressions.evaluation import ABSENT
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
    for keys, before, after in differences(old, new):
        path = root + paths.spell(keys)[1:]
        if after is ABSENT:
            yield Difference("gone", path, before)
        elif before is ABSENT:
            yield Difference("new", path, None, after)
        else:
            is_alike = values.type_name(before) == values.type_name(after)
            yield Difference("value" if is_alike else "type", path, before, after)
