"""Reading the part of a response that a check or an extraction names."""

import re
from enum import Enum
from typing import Any, NamedTuple

from wasptui.core.errors import Incomparable, suggest
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import Subject, parse_extraction
from wasptui.core.expressions.paths import last_name
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.messages import Response, UnreadableBody
from wasptui.core.values import type_name


class Absent(Enum):
    MISSING = "missing"


MISSING = Absent.MISSING


class Extraction(NamedTuple):
    name: str
    path: str
    value: Any = MISSING
    error: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """Those that its value stands under, for the masker."""
        return self.name, last_name(self.path)


def read(subject: Subject, response: Response, lookup: Lookup) -> Any:
    """The value, or MISSING. Raises UnreadableBody where the body cannot answer the question."""
    if subject.path is not None:
        if not response.content:
            return MISSING
        found, lost_at = subject.path.walk(response.json, lookup)
        if not subject.yields_list:
            return found[0] if found else MISSING
        return MISSING if lost_at is not None and lost_at <= subject.path.plural[-1] else found
    value = response.subject(subject.kind, template.render(subject.name, lookup))
    return MISSING if value is None else value


def why_missing(subject: Subject, response: Response, lookup: Lookup) -> str:
    """The tail of a message about a missing subject: the nearest name that is there."""
    if subject.kind == "header":
        return suggest(subject.name, (name for name, _ in response.headers))
    if subject.path is None:
        return ""
    if not response.content:
        return "; the body is empty"
    lost_at = subject.path.walk(response.json, lookup)[1]
    if lost_at is None:
        return ""
    found = subject.path._replace(selectors=subject.path.selectors[:lost_at]).find(response.json, lookup)
    if lost_at in subject.path.plural:
        return f"; the wildcard or filter stands on {type_name(found[0])}, not on a list"
    parent, _, last = subject.name.rpartition(".")
    if last == "length" and isinstance(found[0], list | str):
        return f"; for its length, write `{parent} length`"
    present = list(found[0])[:1000] if isinstance(found[0], dict) else []
    absent = (name for name in re.findall(r"[\w-]+", subject.name) if name not in present)
    return next(filter(None, (suggest(name, present) for name in absent)), "")


def extract(name: str, path: str, response: Response, lookup: Lookup) -> Extraction:
    subject = parse_extraction(path)
    try:
        value = read(subject, response, lookup)
    except (UnreadableBody, Incomparable) as error:
        return Extraction(name, path, error=str(error))
    if value is MISSING or (subject.yields_list and not value):
        return Extraction(
            name, path, error=f"nothing matches `{path}`{why_missing(subject, response, lookup)}"
        )
    return Extraction(name, path, value)
