"""A Bruno collection as one of ours, with its environments. Requests keep the order of `bru run -r`."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.drafts.model import Imported, with_texts
from wasptui.core.importers.bruno.assertions import as_javascript
from wasptui.core.importers.bruno.bru import parse_bru, parse_environment
from wasptui.core.importers.bruno.request import fill, fill_call, fill_socket
from wasptui.core.importers.environments import add_environments, imported_environment, parse_dotenv
from wasptui.core.importers.folders import Folder, parse_table
from wasptui.core.importers.requests import RequestSketch
from wasptui.core.importers.saved_fields import first_line
from wasptui.core.importers.saved_requests import CollectionBuilder, Inherited
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.importers.source import ImportSource, name_as_text

_YAML_ROOT, _BRU_ROOT = "opencollection.yml", "bruno.json"
_PROCESS_VARIABLE = re.compile(r"\{\{\s*(process\.env\.[\w.-]+)\s*\}\}")


@dataclass
class _Item:
    """A request or a folder."""

    name: str
    document: dict[str, Any]
    children: list[_Item] | None = None
    why_unread: str = ""

    @property
    def position(self) -> int | None:
        given = coerce.text(coerce.table(self.document.get("info")).get("seq"))
        return int(given) if re.fullmatch(r"[0-9]{1,9}", given) else None


@dataclass
class _Collection:
    """All that is read of a collection."""

    root: _Item
    environments: dict[str, dict[str, Any]]
    config: dict[str, Any]
    dotenv: dict[str, str] = field(default_factory=dict)


def root_of(path: Path) -> Path | None:
    """For the collection's folder, or a folder or a request in it."""
    if not (path.is_dir() or path.suffix in (".bru", ".yml") or path.name == _BRU_ROOT):
        return None
    for folder in (path, *path.parents):
        if (folder / _YAML_ROOT).is_file() or ((folder / _BRU_ROOT).is_file() and path.suffix != ".yml"):
            return folder
    return path.parent if path.suffix == ".bru" and path.is_file() else None


def read_folder(folder: Folder) -> Imported:
    root, is_yaml = folder.root, (folder.root / _YAML_ROOT).is_file()
    if folder.wanted.name in (_YAML_ROOT, _BRU_ROOT, "collection.bru", "folder.bru", "folder.yml"):
        folder.wanted = folder.wanted.parent

    def document(path: Path) -> dict[str, Any] | None:
        if not path.exists():
            return {}
        return folder.parsed(path, parse_bru) if path.suffix == ".bru" else folder.table(path)

    def item(path: Path, own_file: str) -> _Item:
        suffix = ".yml" if is_yaml else ".bru"
        entries = [each for each in folder.wanted_entries(path) if each != root / "environments"]
        folders = [item(each, f"folder{suffix}") for each in entries if each.is_dir()]
        files = (
            each for each in entries if each.suffix == suffix and each.name != own_file and not each.is_dir()
        )
        requests = [_read_item(name_as_text(file.stem), file, document(file)) for file in files]
        found = _read_item(name_as_text(path.name), path / own_file, document(path / own_file))
        found.children = [*_in_order(folders), *sorted(requests, key=lambda each: each.position or 0)]
        return found

    top = item(root, _YAML_ROOT if is_yaml else "collection.bru")
    config = top.document if is_yaml else document(root / _BRU_ROOT) or {}
    top.name = coerce.text(config.get("name")) or top.name
    environments = _bundled(top)
    for path in folder.entries(root / "environments") if (root / "environments").is_dir() else ():
        if path.suffix in (".bru", ".yml", ".json"):
            found = folder.parsed(path, parse_environment) if path.suffix == ".bru" else folder.table(path)
            environments |= {} if found is None else {name_as_text(path.stem): found}
    dotenv = folder.parsed(root / ".env", parse_dotenv) if (root / ".env").is_file() else None
    return _Reader(_Collection(top, environments, config, dotenv or {})).read()


def recognises(source: ImportSource) -> bool:
    """A collection that is bundled in one file."""
    return re.search(r"(?m)^opencollection[ \t]*:", source.text) is not None


def read(source: ImportSource) -> Imported:
    top = _read_item(source.name(), source.path, parse_table(source.text, source.path))
    top.children = []
    return _Reader(_Collection(top, _bundled(top), top.document)).read()


def _read_item(name: str, path: Path | None, document: dict[str, Any] | None) -> _Item:
    if document is None:
        return _Item(name, {}, why_unread=f"{path and path.name} cannot be read")
    return _Item(coerce.text(coerce.table(document.get("info")).get("name")) or name, document)


def _bundled(owner: _Item) -> dict[str, dict[str, Any]]:
    """Adds the items that a file holds itself, and gives the environments that it holds."""
    for document in coerce.tables(owner.document.get("items")):
        child = _read_item("", None, document)
        if "items" in document or coerce.table(document.get("info")).get("type") == "folder":
            child.children = []
            _bundled(child)
        owner.children = [*(owner.children or ()), child]
    environments = coerce.tables(coerce.table(owner.document.get("config")).get("environments"))
    return {coerce.text(each.get("name")): each for each in environments}


def _in_order(folders: list[_Item]) -> list[_Item]:
    """By name, but one with a `seq` stands at that place."""
    ordered = [each for each in folders if not each.position]
    for each in sorted((each for each in folders if each.position), key=lambda each: each.position or 0):
        at = (each.position or 1) - 1
        while at < len(ordered) and ordered[at].position == each.position:
            at += 1
        ordered.insert(at, each)
    return ordered


def _is_on(entry: dict[str, Any]) -> bool:
    return not entry.get("disabled") and entry.get("enabled") is not False


def _values(entries: Any) -> dict[str, Any]:
    found = {}
    for each in filter(_is_on, coerce.tables(entries)):
        value = each.get("value")
        if isinstance(value, dict) and "data" in value:
            kind, value = value.get("type"), coerce.text(value["data"])
            with suppress(ValueError):
                value = value if kind == "string" else values.loads(value)
        else:
            value = coerce.text(value)
        found[coerce.text(each.get("name"))] = value
    return found


def _script(runtime: dict[str, Any], kind: str) -> str:
    scripts = coerce.tables(runtime.get("scripts"))
    return "\n".join(coerce.text(each.get("code")) for each in scripts if each.get("type") == kind)


class _Reader:
    """Walks a collection, and adds a step for each request."""

    def __init__(self, collection: _Collection) -> None:
        self._collection = collection
        self._environments = {name: self._with_parents(name, ()) for name in collection.environments}
        self._source = values.dumps([collection.environments, *_documents(collection.root)])
        self._builder = CollectionBuilder(
            name_as_text(collection.root.name), self._source, map(_values, self._environments.values())
        )
        self._is_sequential = coerce.table(collection.config.get("scripts")).get("flow") == "sequential"

    def read(self) -> Imported:
        builder, root = self._builder, self._collection.root
        builder.draft.comments = first_line(root.document.get("docs"))
        for name, value in _values(coerce.table(root.document.get("request")).get("variables")).items():
            builder.define(name, value)
        self._folder(root, (), ())
        imported = builder.finish()
        add_environments(imported, (self._environment(*each) for each in self._environments.items()))
        for name in _PROCESS_VARIABLE.findall(self._source):
            imported.secrets[name] = self._collection.dotenv.get(name.removeprefix("process.env."), "")
        config = self._collection.config | coerce.table(self._collection.config.get("config"))
        if re.search(
            r'"(hostname|pfxFilePath|certFilePath|certificateFilePath)":"[^"]',
            values.dumps([config.get("proxy"), config.get("clientCertificates")]),
        ):
            imported.left_out.append(
                "Its proxy or client certificate belongs to an environment: set `proxy` or `cert`"
            )
        return imported

    def _with_parents(self, name: str, children: tuple[str, ...]) -> list[dict[str, Any]]:
        """An environment's variables, after those of the ones that it extends."""
        given = self._collection.environments.get(name, {})
        parents = map(coerce.text, coerce.items(given.get("extends")) or [given.get("extends")])
        known = (
            parent for parent in parents if parent in self._collection.environments and parent not in children
        )
        inherited = [each for parent in known for each in self._with_parents(parent, (*children, name))]
        entries = (*inherited, *coerce.tables(given.get("variables")))
        return [*{(coerce.text(each.get("name")), _is_on(each)): each for each in entries}.values()]

    def _environment(self, name: str, entries: list[dict[str, Any]]) -> Imported:
        given, variables = _values(entries), Variables()
        secrets = {coerce.text(each.get("name")) for each in entries if each.get("secret") and _is_on(each)}
        off = {coerce.text(each.get("name")): None for each in entries if not _is_on(each)}
        marked = {key: with_texts(value, variables.text) for key, value in given.items()}
        return imported_environment(name, marked, secrets, [key for key in off if key not in given])

    def _folder(self, folder: _Item, around: tuple[_Item, ...], names: tuple[str, ...]) -> None:
        around = (*around, folder)
        for item in folder.children or ():
            if item.children is not None:
                self._folder(item, around, (*names, item.name))
            else:
                self._request(item, around, names)

    def _request(self, item: _Item, around: tuple[_Item, ...], names: tuple[str, ...]) -> None:
        builder, document = self._builder, item.document
        protocol = next((key for key in ("http", "graphql", "grpc", "websocket") if key in document), "")
        request = coerce.table(document.get(protocol))
        own = coerce.table(document.get("runtime")) | {
            "headers": request.get("headers") or request.get("metadata")
        }
        levels = [*(coerce.table(folder.document.get("request")) for folder in around), own]
        outwards = levels if self._is_sequential else levels[::-1]
        auth = request.get("auth")
        if auth == "inherit":
            auth = next((each["auth"] for each in levels[::-1] if isinstance(each.get("auth"), dict)), None)
        inherited = Inherited(
            names,
            tuple(header for each in levels for header in coerce.tables(each.get("headers"))),
            auth,
            {name: value for each in levels[1:] for name, value in _values(each.get("variables")).items()},
            tuple(_script(each, "before-request") for each in levels),
            (*map(_captures, levels), *(_script(each, "after-response") for each in outwards)),
        )
        method = coerce.text(request.get("method")) or ("POST" if protocol == "graphql" else "GET")
        sketch = RequestSketch("", method, item.name, comments=first_line(document.get("docs")))
        sketch.text = data if isinstance(data := coerce.table(request.get("body")).get("data"), str) else None
        if tags := coerce.items(coerce.table(document.get("info")).get("tags")):
            sketch.comments.append(f"Tags: {', '.join(map(coerce.text, tags))}")
        for folder in (each for each in around if each.why_unread):
            sketch.hold(f"it inherits from a folder whose {folder.why_unread}")

        def filled() -> str | None:
            if not protocol:
                return item.why_unread or "its file holds no request"
            if protocol == "websocket":
                fill_socket(sketch, request, auth, builder)
                return None
            if protocol == "grpc":
                return fill_call(sketch, request, auth, builder)
            fill(sketch, request, coerce.table(document.get("settings")), auth, builder)
            return None

        def assertions() -> list[str]:
            def variable(name: str) -> tuple[str, list[Any]]:
                return builder.renamed(name), builder.known_values(name)

            lines = (
                as_javascript(each, variable) for each in coerce.tables(own.get("assertions")) if _is_on(each)
            )
            return [*lines, *(_script(each, "tests") for each in outwards)]

        builder.add(sketch, inherited, filled, assertions)


def _captures(runtime: dict[str, Any]) -> str:
    """`vars:post-response`, as a script."""
    lines = []
    for each in filter(_is_on, coerce.tables(runtime.get("actions"))):
        name = coerce.text(coerce.table(each.get("variable")).get("name")).removeprefix("@")
        expression = coerce.text(coerce.table(each.get("selector")).get("expression"))
        lines.append(f"bru.setVar({values.dumps(name)}, {expression.rstrip('; ') or 'undefined'});")
    return "\n".join(lines)


def _documents(item: _Item) -> list[dict[str, Any]]:
    return [item.document, *(each for child in item.children or () for each in _documents(child))]
