"""Recognising what a source is, and turning it into drafts."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wasptui.core import values
from wasptui.core.collection.loading import listed
from wasptui.core.convert import call_configs, curl, har, http_files, postman
from wasptui.core.convert.curl_start import holds_curl
from wasptui.core.convert.drafts import DraftStep, Imported, in_order, unused
from wasptui.core.convert.hiding import hide_credentials
from wasptui.core.convert.settling import rename
from wasptui.core.convert.shell import BadCommand
from wasptui.core.convert.tidying import tidy
from wasptui.core.convert.writing import is_sound
from wasptui.core.errors import LoadError, ParseError, Problem
from wasptui.core.files import BOM
from wasptui.core.language import template

_UNKNOWN = (
    "this is not a curl command, a Postman collection or environment, an OpenAPI spec, a HAR recording, "
    "a .http file or a JSON API-call config"
)


def import_text(text: str, path: Path | None, out: Path) -> Imported:
    """`path` is None for text that was pasted or piped. Raises LoadError."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix(BOM))
    try:
        imported = _convert(text, path)
        if imported is None:
            return _import_spec(text, path)
        for draft in imported.collections:
            draft.steps = [step for step in draft.steps if is_sound(step, imported.left_out)]
            # A command can name any file, so its author does not get to choose one.
            folder = path.parent if path and not holds_curl(text) else None
            for step in draft.steps:
                imported.left_out += hold_files(step, folder, out)
        hide_credentials(imported)
        for draft in imported.collections:
            tidy(draft)
        if not imported.environments and not any(draft.steps for draft in imported.collections):
            raise ParseError("; ".join(["there is no request to import", *imported.left_out[:5]]))
    except ParseError as error:
        raise _refusal(str(error), path, error.line if isinstance(error, BadCommand) else None) from None
    except RecursionError:
        raise _refusal("it is nested too deeply", path) from None
    return imported


def joined(parts: Iterable[Imported]) -> Imported:
    """Sources that belong together, such as a collection and its environments."""
    whole = Imported()
    for part in parts:
        clashes = (name for name, value in part.secrets.items() if whole.secrets.get(name, value) != value)
        names = {name: unused(name, {*whole.secrets, *part.secrets}) for name in clashes}
        for draft in part.collections if names else ():
            rename(draft, names)
        whole.secrets |= {names.get(name, name): value for name, value in part.secrets.items()}
        whole.defaults |= part.defaults - names.keys()
        whole.collections += part.collections
        whole.environments |= {
            unused(name, whole.environments, "-"): table for name, table in part.environments.items()
        }
        whole.left_out += part.left_out
    return whole


def _refusal(message: str, path: Path | None, line: int | None = None) -> LoadError:
    return LoadError(Problem(message if path or not line else f"line {line}: {message}", path, line))


def _convert(text: str, path: Path | None) -> Imported | None:
    """None for what can only be a spec."""
    name = re.sub(r"\.postman_\w+$", "", path.stem) if path else ""
    if not text.strip():
        raise ParseError("it is empty")
    if re.match(r"\s*(\[|\{(?!\{))", text):
        try:
            document = values.loads(text)
        except ValueError as error:
            if re.match(r"\s*\{\s*(openapi|swagger)\s*:", text):
                return None
            line, reason = (
                (error.lineno, error.msg) if isinstance(error, json.JSONDecodeError) else (None, error)
            )
            raise _refusal(f"not valid JSON: {reason}", path, line) from None
        return _from_json(document, text, name or "Imported")
    if re.search(r"""(?m)^["']?(openapi|swagger)["']?[ \t]*:""", text):
        return None
    is_named_http = path is not None and path.suffix.lower() in (".http", ".rest")
    if holds_curl(text) and not (is_named_http and http_files.looks_like_http_file(text)):
        return curl.import_curl(text, name)
    if is_named_http or http_files.looks_like_http_file(text):
        return http_files.import_http_file(text, name or "Imported")
    if re.match(r"\s*(```|//|/\*)[^\n]*\n\s*[{\[]", text):
        raise _refusal("not valid JSON: it starts with a comment or a code fence", path, 1)
    return None


def _from_json(document: Any, text: str, name: str) -> Imported | None:
    if isinstance(document, dict):
        for wrapper in ("collection", "environment"):  # as Postman's API hands them out
            if isinstance(document.get(wrapper), dict):
                return _from_json(document[wrapper], text, name)
        if document.keys() & {"openapi", "swagger"}:
            return None
        if "item" in document:
            return postman.import_collection(document, text, name)
        if "log" in document:
            return har.import_har(document, name)
        if isinstance(document.get("values"), list):
            return postman.import_environment(document, name)
        if "requests" in document and document.keys() & {"order", "folders"}:
            raise ParseError("this is Postman's format 1; export the collection again as 2.1")
    if configs := call_configs.configs_in(document):
        return call_configs.import_configs(configs, name)
    raise ParseError(_UNKNOWN)


def _import_spec(text: str, path: Path | None) -> Imported:
    from wasptui.core.convert.openapi.importing import import_spec
    from wasptui.core.convert.openapi.spec import looks_like_spec

    if not looks_like_spec(text):
        raise ParseError(_UNKNOWN)
    return import_spec(text, path)


def hold_files(step: DraftStep, folder: Path | None = None, out: Path | None = None) -> list[str]:
    """A step that uploads a file is skipped until a person has looked, unless the file came with the source."""
    parts = (part for value in step.table.get("multipart", {}).values() for part in listed(value))
    held = []
    for owner in (step.table, *parts):
        if isinstance(owner, dict) and "file" in owner:
            if folder and out and (file := _beside(owner["file"], folder)):
                owner["file"] = template.quote(Path(os.path.relpath(file, out)).as_posix())
            else:
                held.append(owner["file"])
    if not held:
        return []
    reason = f"it sends the file {', '.join(held)}; check the path, which starts at this collection"
    step.table = in_order({**step.table, "skip": f"{reason}, and remove `skip`"})
    return [f"{step.table['name']}: skipped for now, because it sends the file {', '.join(held)}"]


def _beside(name: str, folder: Path) -> Path | None:
    """Only a file right beside the source, or below it, and never a hidden one."""
    try:
        file = (folder / name.replace("\\", "/")).resolve()
        parts = file.relative_to(folder.resolve()).parts
        return file if file.is_file() and not any(part.startswith(".") for part in parts) else None
    except (OSError, ValueError, RuntimeError):
        return None
