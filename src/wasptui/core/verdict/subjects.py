"""Reading the part of a response that a check or an extraction names."""

from enum import Enum
from typing import Any, NamedTuple

from wasptui.core.errors import suggest
from wasptui.core.http.messages import Response, UnreadableBody, header
from wasptui.core.language import template
from wasptui.core.language.checks import Subject, parse_extraction
from wasptui.core.language.template import Lookup


class Absent(Enum):
    MISSING = "missing"


MISSING = Absent.MISSING


class Extraction(NamedTuple):
    name: str
    path: str
    value: Any = MISSING
    error: str | None = None


def read(subject: Subject, response: Response, lookup: Lookup) -> Any:
    """The value, or MISSING. Raises UnreadableBody where the body cannot answer the question."""
    if subject.path is not None:
        if not response.content:
            return MISSING
        found = subject.path.find(response.json, lookup)
        if subject.path.yields_list:
            return found
        return found[0] if found else MISSING
    if subject.kind == "status":
        return response.status
    if subject.kind == "duration":
        return round(response.duration_ms, 1)
    if subject.kind == "body":
        if response.content_error:
            raise UnreadableBody(response.content_error)
        return response.text
    name = template.render(subject.name, lookup)
    value = header(response.headers, name) if subject.kind == "header" else response.cookie(name)
    return MISSING if value is None else value


def why_missing(subject: Subject, response: Response, lookup: Lookup) -> str:
    """The tail of a message about a missing subject: the nearest name that is there."""
    if subject.kind == "header":
        return suggest(subject.name, (name for name, _ in response.headers))
    if subject.path is None:
        return ""
    if not response.content:
        return "; the body is empty"
    parent, _, last = subject.name.rpartition(".")
    found = subject.path._replace(selectors=subject.path.selectors[:-1]).find(response.json, lookup)
    if found and last == "length" and isinstance(found[0], list | str):
        return f"; for its length, write `{parent} length`"
    return suggest(last, list(found[0])[:1000]) if found and isinstance(found[0], dict) else ""


def extract(name: str, path: str, response: Response, lookup: Lookup) -> Extraction:
    subject = parse_extraction(path)
    try:
        value = read(subject, response, lookup)
    except UnreadableBody as error:
        return Extraction(name, path, error=str(error))
    if value is MISSING or (subject.yields_list and not value):
        return Extraction(
            name, path, error=f"nothing matches `{path}`{why_missing(subject, response, lookup)}"
        )
    return Extraction(name, path, value)
