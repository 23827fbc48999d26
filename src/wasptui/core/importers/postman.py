"""Postman 2.0 and 2.1 collections, and environments.

A collection becomes one file, because its requests run in order and share variables and cookies.
"""

import functools
from contextlib import suppress
from typing import Any, NamedTuple

from wasptui.core import coerce, limits, values
from wasptui.core.drafts.model import DraftCollection, Imported
from wasptui.core.drafts.names import slug, variable_name
from wasptui.core.errors import ParseError
from wasptui.core.importers.environments import imported_environment
from wasptui.core.importers.placeholders import MARK
from wasptui.core.importers.postman_requests import RequestReader, joined_text
from wasptui.core.importers.saved_fields import first_line, place_in_folders
from wasptui.core.importers.scripts.converter import Scripts
from wasptui.core.importers.scripts.linking import link_steps
from wasptui.core.importers.scripts.request_changes import changed
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.importers.source import ImportSource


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
    draft = DraftCollection(slug(name), {"name": name}, comments=first_line(info.get("description")))
    reader = _Reader(draft, Variables(text))
    reader.folder(document, _Inherited())
    draft.steps = link_steps(draft.steps, reader.variables)
    draft.head["vars"] = reader.variables.table()
    literal = (name for name, value in reader.variables.defined.items() if value and not MARK.search(value))
    secrets = {name: reader.variables.defined[name] for name in literal if name in reader.secret}
    draft.head["vars"] = {name: value for name, value in draft.head["vars"].items() if name not in secrets}
    return Imported([draft], {}, secrets, [*reader.left_out, *reader.variables.notes], set(secrets))


def _read_environment(document: dict[str, Any], default_name: str) -> Imported:
    variables, entries = (
        Variables(),
        {coerce.text(each.get("key")): each for each in coerce.tables(document["values"])},
    )
    switched_off = [key for key, entry in entries.items() if entry.get("enabled") is False]
    given = {
        key: variables.text(entry.get("value")) for key, entry in entries.items() if key not in switched_off
    }
    secrets = {key for key, value in given.items() if value and entries[key].get("type") == "secret"}
    imported = imported_environment(
        coerce.text(document.get("name")) or default_name, given, secrets, switched_off
    )
    imported.left_out += variables.notes
    return imported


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
            else:
                self._request(name, item, inherited.within(item))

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
        body, reader = coerce.table(request.get("body")), RequestReader(self.variables)
        raw = coerce.text(body.get("raw")) if body.get("mode") == "raw" else ""
        scripts = Scripts(
            self.variables, name, coerce.text(request.get("method")) or "GET", raw, is_changeable=True
        )
        self._scripts(scripts, "prerequest", item, inherited)
        request = functools.reduce(changed, scripts.changes, request)
        step = reader.step(name, request, inherited.auth, inherited.behaviour or {})
        self._draft.head["follow_redirects"] = True  # as Postman does
        self._scripts(scripts, "test", item, inherited)
        place_in_folders(step, inherited.folders, self._folders)
        self._folders = inherited.folders
        self.left_out += [*(f"{step.table['name']}: {note}" for note in reader.notes), *scripts.finish(step)]
        self._draft.steps.append(step)

    def _scripts(self, scripts: Scripts, moment: str, item: dict[str, Any], inherited: _Inherited) -> None:
        own = coerce.tables(item.get("event")) + coerce.tables(coerce.table(item.get("request")).get("event"))
        if coerce.table(item.get("request")).keys() & {"grpc", "websocket"}:  # these are HTTP's alone
            return
        for at, event in enumerate((*inherited.events, *own)):
            listens = event.get("listen")
            if (listens == "prerequest") == (moment == "prerequest") and not event.get("disabled"):
                script = event.get("script")
                source = joined_text(script.get("exec") if isinstance(script, dict) else script, "\n")
                if listens == moment:
                    scripts.read(source, has_response=moment == "test", is_own=at >= len(inherited.events))
                else:
                    scripts.keep(source)
