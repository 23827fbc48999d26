"""Postman 2.0 and 2.1 collections, and environments.

A collection becomes one file, because its requests run in order and share variables and cookies.
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from wasptui.core import coerce, limits, values
from wasptui.core.drafts.extract_secrets import is_secret_variable
from wasptui.core.drafts.model import DraftCollection, Imported
from wasptui.core.drafts.names import slug, variable_name
from wasptui.core.errors import ParseError
from wasptui.core.importers.placeholders import MARK, as_template
from wasptui.core.importers.postman_auth import convert_auth
from wasptui.core.importers.requests import Pairs, RequestSketch, encoded
from wasptui.core.importers.scripts.converter import Scripts
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.importers.source import ImportSource
from wasptui.core.protocols.http import auth
from wasptui.core.protocols.http.bodies import JSON_TYPE
from wasptui.core.secrets.masker import MASK
from wasptui.core.secrets.names import is_credential_name
from wasptui.core.text import shorten

_NO_FILE = "choose-a-file"
_LANGUAGES = {
    "json": JSON_TYPE,
    "xml": "application/xml",
    "html": "text/html",
    "javascript": "application/javascript",
}


class _Inherited(NamedTuple):
    """What a request takes from the folders around it."""

    folders: tuple[str, ...] = ()
    auth: Any = None
    events: tuple[dict[str, Any], ...] = ()
    behaviour: dict[str, Any] | None = None

    def within(self, owner: dict[str, Any]) -> _Inherited:
        own = coerce.table(coerce.table(owner.get("request")).get("auth") or owner.get("auth"))
        return self._replace(
            auth=self.auth if own.get("type", "inherit") == "inherit" else own,
            behaviour={**(self.behaviour or {}), **coerce.table(owner.get("protocolProfileBehavior"))},
        )


def recognises(source: ImportSource) -> bool:
    document = coerce.table(source.document)
    is_environment = isinstance(document.get("values"), list)
    is_format_1 = "requests" in document and bool(document.keys() & {"order", "folders"})
    is_har = "log" in document
    return "item" in document or ((is_environment or is_format_1) and not is_har)


def read(source: ImportSource) -> Imported:
    if "item" in source.document:
        return _read_collection(source.document, source.text, source.name())
    if isinstance(source.document.get("values"), list):
        return _read_environment(source.document, source.name())
    raise ParseError("this is Postman's format 1; export the collection again as 2.1")


def _read_collection(document: dict[str, Any], text: str, default_name: str) -> Imported:
    info = coerce.table(document.get("info"))
    name = coerce.text(info.get("name") or document.get("name")) or default_name
    draft = DraftCollection(slug(name), {"name": name}, comments=_description(info))
    reader = _Reader(draft, Variables(text))
    reader.folder(document, _Inherited())
    draft.head["vars"] = reader.variables.table()
    literal = (name for name, value in reader.variables.defined.items() if value and not MARK.search(value))
    secrets = {name: reader.variables.defined[name] for name in literal if name in reader.secret}
    draft.head["vars"] = {name: value for name, value in draft.head["vars"].items() if name not in secrets}
    return Imported([draft], {}, secrets, [*reader.left_out, *reader.variables.notes], set(secrets))


def _read_environment(document: dict[str, Any], default_name: str) -> Imported:
    name = slug(coerce.text(document.get("name")) or default_name)
    variables, left_out = Variables(), []
    plain: dict[str, str] = {}
    secrets: dict[str, str] = {}
    for entry in coerce.tables(document.get("values")):
        key, value = variable_name(coerce.text(entry.get("key"))), coerce.text(entry.get("value"))
        as_ours = as_template(variables.text(value))
        if entry.get("enabled") is False:
            left_out.append(f"Environment {name}: {key} is switched off, and left out")
        elif not value:  # a script fills it, or its owner kept it out of the export
            left_out.append(f"Environment {name}: {key} is empty, and left out")
        elif is_secret_variable(key, as_ours) or (entry.get("type") == "secret" and as_ours == value):
            secrets[key] = value
        else:
            plain[key] = as_ours
    table: dict[str, Any] = {"vars": plain, "secrets": secrets}
    if re.search(r"(?<!non-)(?<!pre-)\b(prod|production|live)\b", name):
        table["production"] = True
        left_out.append(f"Environment {name} has production = true, going by its name")
    return Imported(environments={name: table}, left_out=[*left_out, *variables.notes])


def _description(owner: dict[str, Any]) -> list[str]:
    described = owner.get("description")
    text = coerce.text(described.get("content") if isinstance(described, dict) else described).strip()
    return [shorten(text.splitlines()[0].lstrip("# "), 106)] if text else []


def _join(value: Any, separator: str) -> str:
    """Postman gives some texts either whole or as a list of pieces."""
    return separator.join(map(coerce.text, value)) if isinstance(value, list) else coerce.text(value)


class _Reader:
    """Walks the folders of a collection, and adds a step for each request."""

    def __init__(self, draft: DraftCollection, variables: Variables) -> None:
        self.variables = variables
        self.left_out: list[str] = []
        self.secret: list[str] = []
        self._draft = draft
        self._folders: tuple[str, ...] = ()

    def folder(self, folder: dict[str, Any], inherited: _Inherited) -> None:
        if len(inherited.folders) > limits.NESTING:
            raise ParseError(f"folders are nested more than {limits.NESTING} deep")
        for entry in coerce.tables(folder.get("variable") or folder.get("variables")):
            if (key := coerce.text(entry.get("key") or entry.get("id"))) and not entry.get("disabled"):
                self.variables.define(key, self._value_of(entry))
                if entry.get("type") == "secret":
                    self.secret.append(variable_name(key))
        events = (*inherited.events, *coerce.tables(folder.get("event")))
        inherited = inherited.within(folder)._replace(events=events)
        for item in coerce.tables(folder.get("item")):
            name = " ".join(coerce.text(item.get("name")).split())
            if "item" in item:
                self.folder(item, inherited._replace(folders=(*inherited.folders, name)))
                continue
            try:
                self._request(name, item, inherited.within(item))
            except ParseError as error:
                self.left_out.append(f"{name or 'A request'}: left out, because {error}")

    def _value_of(self, variable: dict[str, Any]) -> Any:
        value = variable.get("value")
        if variable.get("type") in ("number", "boolean"):
            with suppress(ValueError):
                value = values.loads(coerce.text(value))
        is_typed = isinstance(value, int | float) and variable.get("type") != "string"
        return value if is_typed else self.variables.text(value)

    def _request(self, name: str, item: dict[str, Any], inherited: _Inherited) -> None:
        request = item.get("request")
        request = {"url": request} if isinstance(request, str) else coerce.table(request)
        scripts = Scripts(self.variables)
        notes: list[str] = []
        self._scripts(scripts, "prerequest", item, inherited)
        method = coerce.text(request.get("method")) or "GET"
        sketch = RequestSketch("", method, name, comments=_description(request))
        sketch.url = self._url(request.get("url"), sketch)
        headers = request.get("header")
        if isinstance(headers, str):
            headers = [
                dict(zip(("key", "value"), line.split(":", 1), strict=False)) for line in headers.splitlines()
            ]
        sketch.headers = self._pairs(headers, sketch, "header")
        behaviour = inherited.behaviour or {}
        # Postman itself sends no body with these methods, unless it is told to.
        is_bodiless = sketch.method.upper() in ("GET", "HEAD", "COPY", "PURGE", "UNLOCK")
        if not is_bodiless or behaviour.get("disableBodyPruning"):
            self._body(coerce.table(request.get("body")), sketch, notes)
        if chosen := convert_auth(coerce.table(inherited.auth), self.variables.text, notes):
            sketch.drop_header(auth.header_name(chosen) or "")
            sketch.keys["auth"] = chosen
        if behaviour.get("followRedirects") is False:
            sketch.keys["follow_redirects"] = False
        step = sketch.step(self.variables.extracted)
        self._draft.head["follow_redirects"] = True  # as Postman does
        self._scripts(scripts, "test", item, inherited)
        if inherited.folders != self._folders:
            self._folders = inherited.folders
            step.comments[:0] = [f"--- {' / '.join(inherited.folders) or 'In no folder'} ---"]
        self.left_out += [*(f"{step.table['name']}: {note}" for note in notes), *scripts.finish(step)]
        self._draft.steps.append(step)

    def _scripts(self, scripts: Scripts, moment: str, item: dict[str, Any], inherited: _Inherited) -> None:
        own = coerce.tables(item.get("event")) + coerce.tables(coerce.table(item.get("request")).get("event"))
        for at, event in enumerate((*inherited.events, *own)):
            listens = event.get("listen")
            if (listens == "prerequest") == (moment == "prerequest") and not event.get("disabled"):
                script = event.get("script")
                source = _join(script.get("exec") if isinstance(script, dict) else script, "\n")
                if listens == moment:
                    scripts.read(source, has_response=moment == "test", is_own=at >= len(inherited.events))
                else:
                    scripts.keep(source)

    def _enabled(self, entries: Any, sketch: RequestSketch, what: str) -> list[dict[str, Any]]:
        for entry in (found := [each for each in coerce.tables(entries) if each.get("key")]):
            if entry.get("disabled"):
                key, value = coerce.text(entry["key"]), coerce.text(entry.get("value"))
                is_hidden = (is_credential_name(key) or key.lower().endswith("key")) and "{{" not in value
                shown = MASK if is_hidden else values.dumps(value)
                sketch.comments.append(f"Switched off: {what} {key} = {shown}")
        return [entry for entry in found if not entry.get("disabled")]

    def _pairs(self, entries: Any, sketch: RequestSketch, what: str) -> Pairs:
        text = self.variables.text
        return [(text(each["key"]), text(each.get("value"))) for each in self._enabled(entries, sketch, what)]

    def _url(self, url: Any, sketch: RequestSketch) -> str:
        given = url if isinstance(url, dict) else {"raw": url}
        raw = coerce.text(given.get("raw"))
        if given.get("host"):  # Postman goes by the pieces, and `raw` is only for show
            host, path = _join(given["host"], "."), _join(given.get("path"), "/")
            userinfo = re.match(r"\w+://([^/?#]*@)", raw)
            raw = f"{given['protocol']}://" if given.get("protocol") else ""
            raw += userinfo[1] + host if userinfo else host
            raw += f":{given['port']}" if given.get("port") else ""
            raw += f"/{path.removeprefix('/')}" if given.get("path") else ""
        path, _, query = raw.partition("?")
        if isinstance(given.get("query"), list):
            query = "&".join(
                "=".join(
                    re.sub("[&#]", lambda match: encoded(match[0]), coerce.text(part))
                    for part in (each["key"], each.get("value"))
                    if part is not None
                )
                for each in self._enabled(given["query"], sketch, "query")
            )
        variables = coerce.tables(given.get("variable"))
        named = {coerce.text(each.get("key") or each.get("id")): each for each in variables}

        def path_variable(match: re.Match[str]) -> str:
            value = coerce.text(named.get(match[1], {}).get("value"))
            if "{{" in value:
                return value
            if not value or re.fullmatch(r"<\w+>", value):
                return f"{{{{{match[1]}}}}}"
            return self.variables.own(match[1], value)

        path = re.sub(r"(?<=/):([A-Za-z_][\w-]*)", path_variable, path)
        return self.variables.url(f"{path}?{query}" if query else path)

    def _body(self, body: dict[str, Any], sketch: RequestSketch, notes: list[str]) -> None:
        mode, text = body.get("mode"), self.variables.text
        if body.get("disabled") or not mode:
            return
        if mode == "raw":
            language = coerce.text(coerce.table(coerce.table(body.get("options")).get("raw")).get("language"))
            sketch.text = text(body.get("raw")).replace("\r\n", "\n" if language == "json" else "\r\n")
            if language == "json":  # Postman takes comments out
                sketch.text = re.sub(r'(?s)("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', r"\1", sketch.text)
            if sketch.text:
                sketch.default_header("Content-Type", _LANGUAGES.get(language, "text/plain"))
        elif mode == "urlencoded":
            sketch.form = self._pairs(body.get("urlencoded"), sketch, "field")
        elif mode == "formdata":
            sketch.parts = []
            for each in self._enabled(body.get("formdata"), sketch, "field"):
                details = {"type": text(each["contentType"])} if each.get("contentType") else {}
                if each.get("type") == "file":
                    for file in coerce.items(each.get("src")) or [each.get("src")]:
                        sketch.parts.append((text(each["key"]), {"file": text(file) or _NO_FILE, **details}))
                else:
                    value = text(each.get("value"))
                    part = {"value": value, **details} if details else value
                    sketch.parts.append((text(each["key"]), part))
        elif mode == "file":
            file = coerce.table(body.get("file"))
            if file.get("content"):
                sketch.text = text(file["content"])
            else:
                sketch.keys["file"] = text(file.get("src")) or _NO_FILE
        elif mode == "graphql":
            graphql = coerce.table(body.get("graphql"))
            query, variables = text(graphql.get("query")), text(graphql.get("variables"))
            sketch.set_graphql(query, variables, self.variables.extracted)
        else:
            notes.append(f"its body mode `{shorten(coerce.text(mode), 30)}` is not known, and is left out")
