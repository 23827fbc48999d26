"""Posting's collections: a .posting.yaml file for each request, and .env files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from wasptui.core import coerce
from wasptui.core.drafts.model import DraftCollection, DraftStep, Imported
from wasptui.core.drafts.names import slug, variable_name
from wasptui.core.importers.environments import add_environments, imported_environment, parse_dotenv
from wasptui.core.importers.folders import Folder, parse_table
from wasptui.core.importers.placeholders import mark
from wasptui.core.importers.requests import Pairs, RequestSketch, form_text, grouped, with_raw_variables
from wasptui.core.importers.saved_fields import enabled, first_line, place_in_folders, set_auth
from wasptui.core.importers.source import ImportSource, name_as_text
from wasptui.core.model.shapes import listed
from wasptui.core.protocols.http.bodies import FORM_TYPE

SUFFIX = ".posting.yaml"
_VARIABLE = re.compile(r"\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)
_METHOD_ORDER = {"GET": 0, "POST": 1, "PUT": 2, "PATCH": 3, "DELETE": 4}
_AUTHS = {"basic": "basic", "digest": "digest", "bearer_token": "bearer"}


def recognises(source: ImportSource) -> bool:
    return source.file_name.endswith(SUFFIX) or re.search(r"(?m)^posting_version:", source.text) is not None


def read(source: ImportSource) -> Imported:
    imported = _empty(source.name().removesuffix(".posting"))
    imported.collections[0].steps.append(_step(parse_table(source.text, source.path), imported.left_out))
    return imported


def root_of(path: Path) -> Path | None:
    """A folder that has requests, or whose folders all have some."""
    if not path.is_dir():
        return None
    if any(path.glob(f"*{SUFFIX}")):
        return path
    folders = [each for each in path.glob("[!.]*/") if each.name != "scripts"]
    return path if folders and all(any(each.glob(f"*{SUFFIX}")) for each in folders) else None


def read_folder(folder: Folder) -> Imported:
    imported = _empty(name_as_text(folder.root.name))
    steps = imported.collections[0].steps
    for path, request in _requests(folder, folder.root):
        if request is None:
            step = RequestSketch("", "", path.name.removesuffix(SUFFIX)).todo(f"{path.name} cannot be read")
        else:
            step = _step(request, imported.left_out)
        place_in_folders(step, path.parent.relative_to(folder.root).parts, steps[-1].folders if steps else ())
        steps.append(step)
    for path in (each for each in folder.entries(folder.root) if each.suffix == ".env"):
        given = folder.parsed(path, parse_dotenv) or {}
        variables = {
            name: value for name, value in given.items() if not name.startswith("POSTING_")
        }  # its settings
        add_environments(
            imported, [imported_environment(name_as_text(path.stem), variables)] if variables else []
        )
    return imported


def _empty(name: str) -> Imported:
    return Imported([DraftCollection(slug(name), {"name": name, "follow_redirects": True})])


def _requests(folder: Folder, place: Path) -> Iterator[tuple[Path, dict[str, Any] | None]]:
    """In the order in which Posting lists them."""

    def rank(found: tuple[Path, dict[str, Any] | None]) -> tuple[int, str]:
        request = found[1] or {}
        return _METHOD_ORDER.get(coerce.text(request.get("method") or "GET"), 5), coerce.text(
            request.get("name")
        )

    entries = folder.entries(place)
    yield from sorted(
        ((path, folder.table(path)) for path in entries if path.name.endswith(SUFFIX)), key=rank
    )
    for path in filter(Path.is_dir, entries):
        yield from _requests(folder, path)


def _text(value: Any) -> str:
    def marked(match: re.Match[str]) -> str:
        return "$" if match[0] == "$$" else mark(variable_name(match[1] or match[2]))

    return _VARIABLE.sub(marked, coerce.text(value))


def _pairs(entries: Any, sketch: RequestSketch, what: str) -> Pairs:
    given = [each | {"disabled": each.get("enabled") is False} for each in coerce.tables(entries)]
    return [(_text(each["name"]), _text(each.get("value"))) for each in enabled(given, sketch, what)]


def _encoded(pairs: Pairs) -> str:
    """As httpx does, which puts the values of one name together."""
    return form_text(
        ((name, item) for name, value in grouped(pairs).items() for item in listed(value)), quote_plus
    )


def _step(request: dict[str, Any], notes: list[str]) -> DraftStep:
    sketch = RequestSketch("", coerce.text(request.get("method")) or "GET", coerce.text(request.get("name")))
    sketch.comments = first_line(request.get("description"))
    in_path = dict(_pairs(request.get("path_params"), sketch, "path"))
    url = re.sub(
        r"(?<=/):(:?)(\w+)",
        lambda m: f":{m[2]}" if m[1] else in_path.get(m[2], m[0]),
        _text(request.get("url")),
    )
    sketch.url = with_raw_variables(url)
    sketch.add_query(_encoded(_pairs(request.get("params"), sketch, "query")))
    sketch.headers = _pairs(request.get("headers"), sketch, "header")
    body, auth, options, scripts = (
        coerce.table(request.get(key)) for key in ("body", "auth", "options", "scripts")
    )
    sketch.text = _text(body.get("content")) or _encoded(_pairs(body.get("form_data"), sketch, "field"))
    if sketch.text and (content_type := body.get("content_type") if body.get("content") else FORM_TYPE):
        sketch.default_header("Content-Type", coerce.text(content_type))
    if (kind := coerce.text(auth.get("type"))) in _AUTHS:
        keys = ("token",) if kind == "bearer_token" else ("username", "password")
        given = coerce.table(auth.get(kind))
        fields = {
            key: given.get(key) or ("" if (kind, key) == ("basic", "password") else f"${key}") for key in keys
        }
        set_auth(sketch, _AUTHS[kind], fields, _text)
    for theirs, ours in (("follow_redirects", "follow_redirects"), ("attach_cookies", "cookies")):
        if options.get(theirs) is False:
            sketch.keys[ours] = False
    if isinstance(timeout := options.get("timeout"), int | float) and 0 < timeout <= 86400:
        sketch.keys["timeout"] = timeout
    for moment in ("setup", "on_request"):
        if scripts.get(moment):
            sketch.hold(f"its Python script for `{moment}` is not converted", coerce.text(scripts[moment]))
    step = sketch.step_or_todo()
    if scripts.get("on_response"):
        step.add_todo(
            "its Python script for `on_response` is not converted", coerce.text(scripts["on_response"])
        )
    for key, is_set in (
        ("insecure", options.get("verify_ssl") is False),
        ("proxy", options.get("proxy_url")),
    ):
        if is_set:
            notes.append(
                f"{step.table['name']}: an option belongs to an environment: set `{key}` in wasptui.toml"
            )
    return step
