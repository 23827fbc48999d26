"""A step, or a collection's head, as text fields. Only a field that was retyped changes the table."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.collection import format
from wasptui.core.collection.loading import method_of
from wasptui.core.editing import body_fields, lines
from wasptui.core.editing.auth_field import read_auth, show_auth
from wasptui.core.editing.changes import Table, require, with_keys
from wasptui.core.editing.toml_writer import spell_members
from wasptui.core.errors import LoadError, ParseError
from wasptui.core.model.shapes import Shape, listed
from wasptui.core.model.source import Source
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.protocols.network import urls

Texts = Mapping[str, str]

_WORDS_OF_SCHEMES = {"websocket": "WS", "grpc": "GRPC"}
_LETTERS = {
    "Body as": "k",
    "Assert": "s",
    "Ramp": "p",
    "Mock body": "B",
    "Mock headers": "H",
    "Mock note": "N",
}


class FormField(NamedTuple):
    """A text field, and how it maps to keys of a table."""

    label: str
    hint: str
    show: Callable[[Table], str]
    read: Callable[[Texts, Table], Table]  # the keys to set, or with None to remove
    is_one_line: bool = False

    @property
    def letter(self) -> str:
        """The key that jumps to it."""
        return _LETTERS.get(self.label, self.label[0].lower())


class Form(NamedTuple):
    """The fields that edit one kind of table."""

    shape: Shape
    fields: tuple[FormField, ...]

    def show(self, table: Table) -> dict[str, str]:
        return {field.label: field.show(table) for field in self.fields}

    def read(self, original: Table, texts: Texts) -> tuple[Table, dict[str, str]]:
        """The table with every sound field applied, and what is wrong with each of the others."""
        table = original
        pending = [field for field in self.fields if texts[field.label] != field.show(original)]
        errors: dict[str, str] = {}
        for field in (*pending, *pending):  # twice: one field may be right only once a later one is in
            try:
                candidate = with_keys(table, field.read(texts, table), self.shape.keys or ())
                require(candidate, self.shape)
                table = candidate
                errors.pop(field.label, None)
            except ParseError as error:
                errors[field.label] = str(error)
        return table, errors


def keyed_field(
    label: str,
    key: str,
    hint: str,
    show: Callable[[Any], str],
    read: Callable[[str, Any], Any],
    one: bool = False,
) -> FormField:
    return FormField(
        label,
        hint,
        lambda table: show(table[key]) if key in table else "",
        lambda texts, table: {key: read(texts[label], table.get(key, {})) if texts[label].strip() else None},
        one,
    )


def text_field(label: str, key: str, hint: str) -> FormField:
    return keyed_field(label, key, hint, str, lambda text, _: text.strip(), one=True)


def _list(label: str, key: str, hint: str) -> FormField:
    def read(text: str, old: Any) -> Any:
        items = lines.filled_lines(text)
        return items if len(items) > 1 or isinstance(old, list) else items[0]

    return keyed_field(label, key, hint, lambda value: "\n".join(listed(value)), read)


def _headers(label: str) -> FormField:
    return keyed_field(
        label,
        "headers",
        "Name: value, one a line",
        lambda table: lines.show_pairs(table, ": "),
        lambda text, old: lines.read_pairs(text, old, ":"),
    )


def options_field(shape: Shape, example: str, *elsewhere: str) -> FormField:
    """The keys that have no field of their own, as TOML."""
    keys = [key for key in shape.keys or () if key not in elsewhere]

    def read(texts: Texts, _: Table) -> Table:
        try:
            typed = Source(Path(), texts["Options"]).parse()
        except LoadError as error:
            raise ParseError(error.problems[0].message) from None
        require(typed, Shape((dict,), "a table", {key: (shape.keys or {})[key] for key in keys}))
        return {key: typed.get(key) for key in keys}

    def show(table: Table) -> str:
        return spell_members({key: value for key, value in table.items() if key in keys}).rstrip()

    return FormField("Options", "TOML, such as " + example, show, read)


def read_request_line(text: str, old: Table) -> Table:
    """`POST /users`, or a URL alone."""
    match = re.fullmatch(r"(?:([A-Za-z][A-Za-z-]*)\s+)?(\S.*?)(?:\s+HTTP/[\d.]+)?", text.strip())
    if not match or match[2].upper() in METHODS:
        raise ParseError("a request needs a path or a URL, such as GET /users")
    method = (match[1] or "GET").upper()
    if method == "CURL":
        raise ParseError("to make a step from a curl command, paste it outside the editor")
    word = _WORDS_OF_SCHEMES.get(urls.key_for_scheme(match[2]) or "") if not match[1] else method
    if kind := next((kind for kind in KINDS.values() if word and kind.word == word), None):
        return {"url": match[2], **({} if kind.claims(old) else {"method": None, **kind.starter})}
    is_unchanged = method == method_of(old)
    return {"url": match[2]} if is_unchanged else {"method": method, "url": match[2]}


def _read_request(texts: Texts, old: Table) -> Table:
    if not texts["Request"].strip() and (old.keys() & {"set", "check", "todo", "websocket", "stream"}):
        return {"method": None, "url": None}  # it only sets and checks, or goes on with what is open
    return read_request_line(texts["Request"], {"url": ""} | old)


def _show_request_line(table: Table) -> str:
    return f"{method_of(table)} {table['url']}" if table.get("url") else ""


def _in_mock(field: FormField) -> FormField:
    def read(texts: Texts, table: Table) -> Table:
        mock = table.get("mock", {})
        mock = with_keys(mock, field.read(texts, mock), format.MOCK.keys or ())
        return {"mock": mock if mock.keys() - {"enabled"} else None}

    return field._replace(show=lambda table: field.show(table.get("mock", {})), read=read)


METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")

AUTH_FIELD = keyed_field(
    "Auth", "auth", "inherited; or bearer <<token>>, basic user:password, none, …", show_auth, read_auth
)

VARS_FIELD = keyed_field("Vars", "vars", "name = value, one a line", lines.show_values, lines.read_values)

_MOCK_FIELDS = (
    keyed_field(
        "Mock",
        "status",
        "a status, to answer without sending",
        str,
        lambda text, _: lines.read_value(text),
        True,
    ),
    FormField(
        "Mock body",
        "JSON or text",
        body_fields.show_body,
        lambda texts, old: {"json": None, "body": None} | body_fields.read_body(texts["Mock body"], "", old),
    ),
    _headers("Mock headers"),
    text_field("Mock note", "note", "why it is mocked"),
)


def _read_body(texts: Texts, old: Table) -> Table:
    body = body_fields.read_body(texts["Body"], texts["Body as"], old)
    # GraphQL changes the default method, so the method that is on show must then be written down.
    keeps_default = "method" in old or ("graphql" in body) == ("graphql" in old)
    return dict.fromkeys(format.BODY_KEYS) | body | ({} if keeps_default else {"method": method_of(old)})


STEP_FORM = Form(
    format.STEP,
    (
        text_field("Name", "name", "what this step proves"),
        FormField(
            "Request",
            "POST /users, or a whole URL",
            _show_request_line,
            _read_request,
            is_one_line=True,
        ),
        keyed_field("Query", "query", "name = value, one a line", lines.show_pairs, lines.read_pairs),
        _headers("Headers"),
        AUTH_FIELD,
        FormField("Body", '{"name": "<<variable>>"}, or text', body_fields.show_body, _read_body),
        FormField(
            "Body as",
            f"by its look; or {', '.join(body_fields.KINDS)}",
            body_fields.show_kind,
            _read_body,
            is_one_line=True,
        ),
        _list("Checks", "check", "status == 200, one a line"),
        keyed_field(
            "Extract",
            "extract",
            "name = data.id, one a line",
            lines.show_pairs,
            lambda text, old: lines.read_values(text, old, str),
        ),
        text_field("Assert", "assert", "a plain sentence, for the model to judge"),
        options_field(
            format.STEP,
            'retries = 0, poll = { every = 1 }, skip = "why"',
            *(
                "name",
                "method",
                "url",
                "query",
                "headers",
                "check",
                "extract",
                "assert",
                "pin",
                "mock",
                "todo",
            ),
            *("auth", *format.BODY_KEYS),
        ),
        *map(_in_mock, _MOCK_FIELDS),
    ),
)

HEAD_FORM = Form(
    format.COLLECTION,
    (
        text_field("Name", "name", "the file's name"),
        text_field("Base URL", "base_url", "the environment's"),
        VARS_FIELD,
        _headers("Headers"),
        AUTH_FIELD,
        options_field(
            format.COLLECTION,
            'tags = ["smoke"], needs = "login", timeout = 5',
            "auth",
            "name",
            "base_url",
            "vars",
            "headers",
            "step",
        ),
    ),
)
