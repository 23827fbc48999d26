"""A step with one value of the wrong type, or with its body cut. No value here could be another thing's id."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from wasptui.core import values
from wasptui.core.collection.format import BODY_KEYS
from wasptui.core.editing.changes import Table, step_with
from wasptui.core.editing.echoes import with_value
from wasptui.core.expressions import template
from wasptui.core.model.messages import header
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.names import is_credential_name
from wasptui.core.security.answers import nodes
from wasptui.core.security.credentials import without_parameters
from wasptui.core.security.effects import json_of
from wasptui.core.security.subject import Subject

_TEXT = "x"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Malformed(NamedTuple):
    """A step with bad input."""

    what: str
    table: Table


def unreadable_bodies(subject: Subject) -> Iterator[Malformed]:
    """They hold none of the step's values, so they cannot do what it does a second time."""
    sent = json_of(subject.request)
    if not isinstance(sent, dict | list):
        return
    is_object = isinstance(sent, dict)
    cut = f"{{{values.dumps(next(iter(sent), _TEXT))}:" if is_object else "[{"
    yield Malformed("a cut body", _with_body(subject, "body", template.quote(cut)))
    what = "a list for the body" if is_object else "an object for the body"
    yield Malformed(what, _with_body(subject, "json", [] if is_object else {}))


def all_wrong(subject: Subject) -> Iterator[Malformed]:
    """Nor does this one."""

    def wrong(value: Any) -> Any:
        if isinstance(value, dict):
            return {template.quote(key): wrong(item) for key, item in value.items()}
        return _wrong_for(value)

    if isinstance(sent := json_of(subject.request), dict) and sent:
        yield Malformed("every field of the wrong type", _with_body(subject, "json", wrong(sent)))


def wrong_fields(subject: Subject) -> Iterator[Malformed]:
    """One at a time. Passwords are left alone: a few wrong ones can lock an account."""
    if subject.step.body and subject.step.body.kind == "form":
        for name, value in parse_qsl(subject.request.text):
            if _NUMBER.fullmatch(value) and not is_credential_name(name):
                form = subject.table["form"] | {name: _TEXT}
                yield Malformed(f"text for `{name}`", subject.table | {"form": form})
    if subject.step.kind == "graphql":
        written, sent = subject.table["graphql"].get("variables"), json_of(subject.request).get("variables")
    else:
        written, sent = written_json(subject), json_of(subject.request)
    real = dict(nodes(sent))
    for path, _ in nodes(written):
        names = [key for key in path if isinstance(key, str)]
        is_later_item = any(isinstance(key, int) and key > 0 for key in path)
        if (
            names
            and real.get(path) is not None
            and not (is_later_item or any(map(is_credential_name, names)))
        ):
            wrong = _wrong_for(real[path])
            what = f"{'a list' if isinstance(wrong, list) else 'text'} for `{'.'.join(map(str, path))}`"
            changed = with_value(written, path, wrong)
            if subject.step.kind == "graphql":
                yield Malformed(
                    what, subject.table | {"graphql": subject.table["graphql"] | {"variables": changed}}
                )
            else:
                yield Malformed(what, _with_body(subject, "json", changed))


def wrong_parameters(subject: Subject) -> Iterator[Malformed]:
    """For a read: text where its path or its query has a number."""
    table = subject.table
    start, parameters = urls.split_query(table["url"].strip())
    before, slash, last = start.rstrip("/").rpartition("/")
    if slash and last and _NUMBER.fullmatch(subject.address[-1]):
        url = f"{before}/{_TEXT}{'/' if start.endswith('/') else ''}"
        yield Malformed("text for the id in its path", table | {"url": urls.with_query(url, parameters)})
    own = {*(each.partition("=")[0] for each in parameters), *table.get("query", ())}
    for name, value in dict(parse_qsl(subject.url.partition("?")[2])).items():
        if name in own and _NUMBER.fullmatch(value) and not is_credential_name(name):
            rest = without_parameters(table, [name])
            yield Malformed(
                f"text for `{name}`", step_with(rest, {"query": rest.get("query", {}) | {name: _TEXT}})
            )


def _wrong_for(value: Any) -> Any:
    if isinstance(value, str):
        return [_TEXT]
    return "" if value is False else _TEXT  # a server that takes it must not read `notify` as true


def written_json(subject: Subject) -> Any:
    """Its body with the variables still in it, also where that is written as text."""
    if "body" not in subject.table:
        return subject.table.get("json")
    parts = (
        part
        if isinstance(part, str)
        else values.dumps(part.text)[1:-1]
        if is_inside
        else values.dumps(part.text)
        for part, is_inside in template.in_json(subject.table["body"])
    )
    with suppress(ValueError):
        return _without_nulls(values.loads("".join(parts)))
    return None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_without_nulls, value)]
    return "<<$null>>" if value is None else value


def _with_body(subject: Subject, key: str, content: Any) -> Table:
    changes: Table = dict.fromkeys(BODY_KEYS) | {"method": subject.request.method, key: content}
    if key == "body" and header(subject.own.headers, "content-type") is None:
        changes["headers"] = subject.table.get("headers", {}) | {"Content-Type": "application/json"}
    return step_with(subject.table, changes)
