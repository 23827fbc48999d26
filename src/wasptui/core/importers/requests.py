"""From a request as another tool describes it to the step that a person would have typed."""

import base64
import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import unquote, unquote_plus

from wasptui.core import coerce, values
from wasptui.core.drafts.model import DraftStep, in_order, with_texts
from wasptui.core.editing.toml_writer import fits_toml
from wasptui.core.errors import ParseError
from wasptui.core.importers.placeholders import MARK, as_template, mark, shown
from wasptui.core.importers.todos import as_todo
from wasptui.core.model.messages import header
from wasptui.core.model.shapes import listed
from wasptui.core.openapi.model import is_json
from wasptui.core.protocols.http.bodies import FORM_TYPE, JSON_TYPE, looks_like_json
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.names import is_credential_name
from wasptui.core.text import shorten

Pairs = list[tuple[str, str]]

# The client works these out for each connection, and a recorded one would be wrong.
_AUTOMATIC = coerce.word_set("content-length transfer-encoding connection keep-alive te expect")
_URL = re.compile(r"(?is)(https?://)(?:([^/?#]*)@)?([^/?#]*)(.*)")
_URL_START = re.compile(rf"(?:(?:\w+|{MARK.pattern})://)?(?:{MARK.pattern})?(?:[\w.:-]*[.:-]{MARK.pattern})*")
_IMPLIED_METHODS = {"grpc": "GRPC", "websocket": "WS", "graphql": "POST"}
_LONG_URL = 70
_DEEPEST_TABLE = 30


@dataclass
class RequestSketch:
    """A request on its way to becoming a step. Its text is literal, but for marked variables."""

    url: str
    method: str = "GET"
    name: str = ""
    headers: Pairs = field(default_factory=list)
    text: str | None = None  # a body, which the Content-Type explains
    form: Pairs | None = None
    parts: list[tuple[str, Any]] | None = None
    keys: dict[str, Any] = field(default_factory=dict)  # further keys of the step
    comments: list[str] = field(default_factory=list)
    holds: Pairs = field(default_factory=list)  # todos that the request depends on, with their sources

    def hold(self, what: str, source: str = "") -> None:
        self.holds.append((what, source))

    def assume_scheme(self, scheme: str) -> None:
        """For a URL that starts with its host."""
        self.url = self.url.strip()
        if self.url and not (re.match(r"[A-Za-z][\w+.-]*://|/", self.url) or MARK.match(self.url)):
            self.url = f"{scheme}://{self.url}"

    def add_query(self, text: str) -> None:
        if text:
            url = self.url.partition("#")[0]
            self.url = f"{url}{'' if url.endswith('?') else '&' if '?' in url else '?'}{text}"

    def header(self, name: str) -> str | None:
        return header(tuple(self.headers), name)

    def drop_header(self, name: str) -> None:
        self.headers = [pair for pair in self.headers if pair[0].lower() != name.lower()]

    def default_header(self, name: str, value: str) -> None:
        if self.header(name) is None:
            self.headers.append((name, value))

    def read_parts(self) -> None:
        self.parts = _parts(self.text or "", self.header("content-type") or "")

    def set_graphql(self, query: str, variables: str, typed: Container[str]) -> None:
        given = json_table(variables, typed) if variables.strip() else {}
        if isinstance(given, dict):
            self.keys["graphql"] = {"query": query, **({"variables": given} if given else {})}
        else:
            self.text = graphql_text(query, variables)
            self.default_header("Content-Type", JSON_TYPE)

    def step(self, typed: Container[str] = ()) -> DraftStep:
        """`typed` are the variables whose values may not be strings. Raises ParseError."""
        self.headers = [
            (name.strip(), value.strip(" \t"))
            for name, value in self.headers
            if name.strip() and not name.startswith(":") and name.strip().lower() not in _AUTOMATIC
        ]
        if "," in (self.header("accept-encoding") or ""):  # a client's own list, where one coding is a choice
            self.drop_header("accept-encoding")
        table = self._target() | self._body(typed) | self._auth() | self.keys
        method = self.method.strip().upper()
        if method != next((implied for key, implied in _IMPLIED_METHODS.items() if key in table), "GET"):
            table["method"] = method
        if self.headers:
            table["headers"] = grouped(self.headers)
        path = re.sub(r"^\w+://[^/?]*", "", shown(table["url"])).partition("?")[0] or "/"
        # Cut at a slash: half of a credential would not be recognised.
        label = re.sub("[^/]*…$", "…", shorten(f"{method} {path}", 70))
        name = " ".join(shown(self.name).split()) or label
        table = {**with_texts(table, as_template), "name": name}
        step = DraftStep(in_order(table), [shown(comment) for comment in self.comments])
        for what, source in self.holds:
            step.add_todo(shown(what), shown(source), holds_request=True)
        return step

    def step_or_todo(self, typed: Container[str] = ()) -> DraftStep:
        try:
            return self.step(typed)
        except ParseError as error:
            return self.todo(str(error))

    def todo(self, why: str) -> DraftStep:
        """For a request that cannot be a step."""
        table: dict[str, Any] = {"name": " ".join(self.name.split()), "method": self.method, "url": self.url}
        request = {"headers": grouped(self.headers), "body": self.text, "form": grouped(self.form or ())}
        table |= {key: value for key, value in (request | self.keys).items() if value}
        return as_todo(DraftStep(with_texts(table, shown), [*map(shown, self.comments)]), why)

    def _target(self) -> dict[str, Any]:
        self.url = self.url.partition("#")[0]
        self.assume_scheme("http")
        if not (url := self.url):
            raise ParseError("it has no URL")
        if (scheme := re.match(r"([A-Za-z][\w+.-]*)://", url)) and not urls.is_absolute(url):
            if urls.key_for_scheme(url) in self.keys:
                return {"url": url}
            raise ParseError(f"{scheme[1]}:// is not HTTP")
        if parts := _URL.fullmatch(url):
            if not re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d{0,5})?", MARK.sub("1", parts[3])):
                raise ParseError("its URL has no valid host")
            url = parts[1].lower() + parts[3] + parts[4]
            if parts[2] and self.header("authorization") is None:
                username, _, password = map(unquote, parts[2].partition(":"))
                self.keys.setdefault("auth", {"type": "basic", "username": username, "password": password})
            if (self.header("host") or "").lower() == parts[3].lower():
                self.drop_header("host")
        path, _, query = url.partition("?")
        pairs = _decoded(query) if len(url) > _LONG_URL and "&" in query else None
        if pairs:
            return {"url": path, "query": grouped(pairs)}
        return {"url": url}

    def _auth(self) -> dict[str, Any]:
        scheme, _, credentials = (self.header("authorization") or "").partition(" ")
        if self.keys.get("auth", {}).get("type", "none") != "none" or not re.fullmatch(r"\S+", credentials):
            return {}
        if scheme == "Bearer":
            auth = {"type": "bearer", "token": credentials}
        elif scheme == "Basic" and (pair := _basic(credentials)):
            auth = {"type": "basic", "username": pair[0], "password": pair[1]}
        else:
            return {}
        self.drop_header("authorization")
        self.keys.pop("auth", None)
        return {"auth": auth}

    def _body(self, typed: Container[str]) -> dict[str, Any]:
        content_type = self.header("content-type") or ""
        kind = content_type.partition(";")[0].strip().lower()
        if self.text:  # a table stands in for it only where that sends the same bytes
            if kind == FORM_TYPE:
                self.form = _decoded(self.text)
            elif kind == "multipart/form-data" and not self.parts and not self._is_signed():
                self.read_parts()
            elif is_json(kind):
                document = json_table(self.text, typed)
                if document is not None and compact_json(document) == self.text:
                    self.keys |= _graphql(document, self.method) or {"json": document}
        if self.parts:
            if kind == "multipart/form-data":
                self.drop_header("content-type")
            return {"multipart": grouped(self.parts)}
        has_json = bool({"json", "graphql"} & self.keys.keys())
        is_json_text = has_json or looks_like_json(as_template(self.text or ""))
        if (self.form and content_type == FORM_TYPE) or (is_json_text and content_type == JSON_TYPE):
            self.drop_header("content-type")
        if self.form:
            return {"form": grouped(self.form)}
        return {"body": self.text} if self.text and not has_json else {}

    def _is_signed(self) -> bool:
        """A signature covers the very bytes, a multipart body's boundary too."""
        return any(re.search("(?i)signature|hmac|digest|md5|sha256", name) for name, _ in self.headers)


def grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: items if len(items) > 1 else items[0] for name, items in lists.items()}


def outside_marks(text: str, change: Callable[[str], str]) -> str:
    parts = re.split(f"({MARK.pattern})", text)
    return "".join(part if at % 3 else change(part) for at, part in enumerate(parts) if at % 3 < 2)


def encoded(text: str) -> str:
    return outside_marks(text, urls.encode)


def unescaped(text: str) -> str:
    """With each variable's value put in as it is."""
    return MARK.sub(lambda match: match[0] if _needs_no_raw(match[1]) else mark(match[1], raw=True), text)


def _needs_no_raw(expression: str) -> bool:
    return expression.endswith(" | raw") or expression in ("$uuid", "$timestamp", "$random_int")


def with_raw_variables(url: str) -> str:
    """For tools that put a value into a URL as it is. So is one at the start of ours, or in its host."""
    start = _URL_START.match(url)
    end = start.end() if start else 0
    return url[:end] + unescaped(url[end:])


def form_text(pairs: Iterable[Sequence[str]], encode: Callable[[str], str] = urls.encode) -> str:
    """Tools differ in what they escape, so each gives its own `encode`."""
    return "&".join("=".join(outside_marks(text, encode) for text in pair) for pair in pairs)


def graphql_text(query: str, variables: str) -> str:
    """The body of a GraphQL request, with no space between its parts. `variables` is JSON text, or empty."""
    compact = re.sub(r'("(?:[^"\\]|\\.)*+")|\s+', r"\1", variables)
    return f'{{"query":{compact_json(query)}' + (f',"variables":{compact}}}' if compact else "}")


def compact_json(value: Any) -> str:
    """As a `json` table is sent, but with its variables still marked."""
    if isinstance(value, dict):
        return f"{{{','.join(f'{compact_json(key)}:{compact_json(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(compact_json, value))}]"
    if isinstance(value, str):
        return f'"{outside_marks(value, lambda text: values.dumps(text)[1:-1])}"'
    return values.dumps(value)


def json_table(text: str, typed: Container[str] = ()) -> Any:
    """The value, or None where only the text says exactly what is sent."""
    whole_values = re.findall(f'"{MARK.pattern}"', text)
    if any(name in typed or name in ("$timestamp", "$random_int") for name in whole_values):
        return None
    if any(map(is_credential_name, re.findall(r'"([\w-]{1,60})"\s*:\s*\d{4}', text))):
        return None  # as a secret in a table, the number would become a string
    try:
        document = values.loads(text)
    except ValueError:
        return None
    if not isinstance(document, dict | list) or values.is_deeper(document, _DEEPEST_TABLE):
        return None
    return None if _repeats_a_name(document) or not fits_toml(with_texts(document, shown)) else document


def _repeats_a_name(value: Any) -> bool:
    inside = value.values() if isinstance(value, dict) else coerce.items(value)
    return isinstance(value, values.DuplicateKeyDict) or any(map(_repeats_a_name, inside))


def _graphql(document: Any, method: str) -> dict[str, Any] | None:
    if not (isinstance(document, dict) and method.upper() == "POST"):
        return None
    query, names = document.get("query"), {"query": str, "variables": dict, "operationName": str}
    is_operation = isinstance(query, str) and bool(re.match(r"\s*(query|mutation)\b[^{]*\{", query))
    if not is_operation or MARK.search(str(query)):
        return None
    if [*document] != [key for key, kind in names.items() if isinstance(document.get(key), kind)]:
        return None
    return {"graphql": {key.removesuffix("Name"): value for key, value in document.items()}}


def _decoded(text: str) -> Pairs | None:
    """A form's fields, if a table sends the same bytes."""
    pairs = [field.split("=") for field in text.split("&")]
    if any(len(pair) != 2 for pair in pairs) or " | raw" in text:
        return None
    try:
        decode = partial(unquote_plus, errors="strict")
        found = [(decode(name), decode(value)) for name, value in pairs]
    except UnicodeError:
        return None
    as_sent = ((name, item) for name, value in grouped(found).items() for item in listed(value))
    return found if form_text(as_sent) == text else None


def _basic(credentials: str) -> tuple[str, str] | None:
    try:
        username, colon, password = base64.b64decode(credentials, validate=True).decode().partition(":")
    except ValueError:
        return None
    return (username, password) if colon else None


def _parts(text: str, content_type: str) -> list[tuple[str, Any]] | None:
    boundary = re.search(r'(?i)boundary="?([^";]+)', content_type)
    if not boundary:
        return None
    parts: list[tuple[str, Any]] = []
    for block in re.split(rf"(?:^|\r?\n)--{re.escape(boundary[1])}", text)[1:-1]:
        head, *content = re.split(r"\r?\n\r?\n", block, maxsplit=1)
        given = dict(re.findall(r'(?i)\b(name|filename)="([^"]*)"', head))
        if "name" not in given:
            return None
        kind = re.search(r"(?im)^content-type:[ \t]*([^\r\n]+)", head)
        value = part("".join(content), given.get("filename"), kind[1] if kind else None)
        parts.append((given["name"], value))
    return parts or None


def part(value: str, filename: str | None, content_type: str | None) -> Any:
    """Browsers record an upload's name and leave its content out."""
    details = {key: text for key, text in (("type", content_type), ("filename", filename)) if text}
    if filename and not value:
        return {"file": details.pop("filename"), **details}
    return {"value": value, **details} if details else value
