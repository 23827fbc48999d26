"""Postman's format 3, a folder of YAML files. It is put into the shape of 2.1, and read as that."""

import os
from pathlib import Path
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.drafts.model import DraftStep, Imported
from wasptui.core.importers import postman
from wasptui.core.importers.folders import Folder, parse_table
from wasptui.core.importers.requests import RequestSketch
from wasptui.core.importers.source import ImportSource, name_as_text

_KINDS = ("http-request", "graphql-request", "grpc-request", "websocket-request")
_REQUESTS = (".request.yaml", ".request.yml")
_MOMENTS = {"beforeRequest": "prerequest", "beforeQuery": "prerequest", "afterResponse": "test"}


def root_of(path: Path) -> Path | None:
    """For the collection's folder, or a folder or a request in it."""
    if path.is_dir():
        root = path if _definition(path) or any(path.glob("*.request.y*ml")) else None
    else:
        root = path.parent if path.name.endswith(_REQUESTS) and path.is_file() else None
    while root and root.parent != root and _definition(root.parent):
        root = root.parent
    return root


def read_folder(folder: Folder) -> Imported:
    converter = _Converter(folder)
    top = converter.group(folder.root)
    document = top | {"info": {"name": top["name"], "description": top["description"]}}
    imported = postman.read(ImportSource(values.dumps(document), None, document))
    imported.collections[0].steps += converter.unconverted
    imported.left_out += converter.notes
    return imported


def recognises_environment(source: ImportSource) -> bool:
    return source.file_name.endswith((".environment.yaml", ".environment.yml", ".globals.yaml"))


def read_environment(source: ImportSource) -> Imported:
    given = parse_table(source.text, source.path)
    entries = [
        each | {"enabled": False} if each.get("disabled") else each for each in _entries(given.get("values"))
    ]
    name = given.get("name") or source.name().rpartition(".")[0]
    return postman.read(source._replace(document={"name": name, "values": entries}))


def _definition(folder: Path) -> Path | None:
    paths = (folder / ".resources" / name for name in ("definition.yaml", "definition.yml"))
    return next(filter(Path.is_file, paths), None)


def _entries(given: Any) -> list[dict[str, Any]]:
    """Format 3 writes a plain list of names and values as a table."""
    if isinstance(given, dict):
        return [{"key": key, "value": value} for key, value in given.items()]
    return [each | {"type": "secret"} if each.get("secret") else each for each in coerce.tables(given)]


def _auth(given: Any) -> dict[str, Any] | None:
    chosen = next(iter(coerce.tables(given)), None)
    return chosen and {
        "type": chosen.get("type"),
        coerce.text(chosen.get("type")): _entries(chosen.get("credentials")),
    }


def _source(script: dict[str, Any]) -> str:
    return coerce.text(script.get("code") or script.get("path"))


def _body(request: dict[str, Any]) -> dict[str, Any]:
    if request.get("$kind") == "graphql-request":
        return {"mode": "graphql", "graphql": request}
    body = coerce.table(request.get("body"))
    kind, content = coerce.text(body.get("type")), body.get("content")
    if kind in ("urlencoded", "formdata"):
        return {"mode": kind, kind: _entries(content)}
    if kind in ("file", "graphql"):
        return {"mode": kind, kind: content}
    return {"mode": "raw", "raw": content, "options": {"raw": {"language": kind}}} if content else {}


class _Converter:
    """Reads the files of one collection."""

    def __init__(self, folder: Folder) -> None:
        self.unconverted: list[DraftStep] = []
        self.notes: list[str] = []
        self._folder = folder

    def group(self, path: Path, for_grpc: tuple[str, ...] = ()) -> dict[str, Any]:
        file = _definition(path)
        given = self._folder.table(file) if file else {}
        scripts = coerce.tables((given or {}).get("scripts"))
        for_grpc += tuple(
            _source(each) for each in scripts if coerce.text(each.get("type")).startswith("grpc:")
        )
        items = []
        for each in self._folder.wanted_entries(path):
            if each.is_dir() and not each.name.endswith(".resources"):
                items.append(self.group(each, for_grpc))
            elif each.name.endswith(_REQUESTS):
                items += filter(None, [self._request(each, for_grpc, is_sure=given is not None)])
        items.sort(key=lambda item: item["order"] if isinstance(item["order"], int | float) else float("inf"))
        given = given or {}
        own = {"item": items, "variable": _entries(given.get("variables")), "auth": _auth(given.get("auth"))}
        return self._item(given, name_as_text(path.name), path) | own

    def _item(self, given: dict[str, Any], name: str, place: Path) -> dict[str, Any]:
        return {
            "name": given.get("name") or name,
            "order": given.get("order"),
            "description": given.get("description"),
            "protocolProfileBehavior": given.get("settings"),
            "event": [
                *filter(None, (self._event(each, place) for each in coerce.tables(given.get("scripts"))))
            ],
        }

    def _event(self, script: dict[str, Any], place: Path) -> dict[str, Any] | None:
        protocol, _, moment = coerce.text(script.get("type")).rpartition(":")
        if protocol not in ("", "http"):
            self.notes.append(f"{place.name}: its script for {protocol[:30]} requests is left out")
            return None
        code = script.get("code")
        if code is None and script.get("path"):
            code = self._folder.parsed(place / coerce.text(script["path"]), str)
        return {
            "listen": _MOMENTS.get(moment, moment),
            "script": {"exec": code},
            "disabled": script.get("disabled"),
        }

    def _messages(self, given: Any, place: Path) -> list[dict[str, Any]]:
        """They are a list, or the path of a folder that has a file for each."""
        if not isinstance(given, str):
            return coerce.tables(given)
        folder = Path(os.path.realpath(place / given))
        if not (folder.is_relative_to(self._folder.root.resolve()) and folder.is_dir()):
            self.notes.append(f"There are no messages in {given}")
            return []
        return coerce.tables([self._folder.table(file) for file in self._folder.entries(folder)])

    def _request(self, path: Path, for_grpc: tuple[str, ...], is_sure: bool) -> dict[str, Any] | None:
        """`is_sure` is false where what it inherits cannot be read."""
        name, given = name_as_text(path.name).rpartition(".request.")[0], self._folder.table(path)
        kind = coerce.text((given or {}).get("$kind")) or "http-request"
        if given is None or not is_sure or kind not in _KINDS:
            why = f"{kind.removesuffix('-request')[:30]} is not supported"
            if given is None or not is_sure:
                why = f"{path.name if given is None else 'the definition of its folder'} cannot be read"
            given = given or {}
            step = RequestSketch(
                coerce.text(given.get("url")), "", coerce.text(given.get("name")) or name
            ).todo(why)
            step.folders = path.parent.relative_to(self._folder.root).parts
            self.unconverted.append(step)
            return None
        url = {"raw": given.get("url"), "variable": _entries(given.get("pathVariables"))}
        request = {
            "method": given.get("method") or ("POST" if kind == "graphql-request" else "GET"),
            "url": url | ({"query": _entries(given["queryParams"])} if given.get("queryParams") else {}),
            "header": _entries(given.get("headers")),
            "body": _body(given),
            "auth": _auth(given.get("auth")),
            "description": given.get("description"),
        }
        item = self._item(given, name, path.parent)
        if kind == "grpc-request":
            call = {
                "method": given.get("methodPath"),
                "message": coerce.table(given.get("message")).get("content"),
                "proto": coerce.table(given.get("schema")).get("location"),
                "is_secure": coerce.table(given.get("settings")).get("secureConnection"),
                "scripts": "\n".join((*for_grpc, *map(_source, coerce.tables(given.get("scripts"))))),
            }
            request |= {"method": "GRPC", "header": _entries(given.get("metadata")), "grpc": call}
            return item | {"request": request, "protocolProfileBehavior": None}
        if kind == "websocket-request":
            request["websocket"] = self._messages(given.get("messages"), path.parent)
            return item | {"request": request, "protocolProfileBehavior": None}
        # Format 3 has no such setting: a body that is there is sent.
        item["protocolProfileBehavior"] = {"disableBodyPruning": True} | coerce.table(given.get("settings"))
        return item | {"request": request}
