"""Recognising what a source is, and turning it into drafts."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wasptui.core import values
from wasptui.core.drafts.extract_secrets import hide_credentials, hide_in_environments
from wasptui.core.drafts.model import Imported
from wasptui.core.drafts.names import unused
from wasptui.core.errors import ParseError
from wasptui.core.files import BOM
from wasptui.core.importers import call_configs, curl, har, http_files, postman
from wasptui.core.importers.curl_start import holds_curl
from wasptui.core.importers.merge_workspace import rename
from wasptui.core.importers.shared_settings import tidy
from wasptui.core.importers.shell import BadCommand
from wasptui.core.importers.uploads import hold_files
from wasptui.core.importers.writer import drop_unsound
from wasptui.core.openapi.documents import refusal_at
lazy from wasptui.core.openapi.generation.spec_import import import_spec

_UNKNOWN = (
    "this is not a curl command, a Postman collection or environment, an OpenAPI spec, a HAR recording, "
    "a .http file or a JSON API-call config"
)


_SPEC_VERSION = re.compile(
    r"""(?:^\ufeff?(?:\{[ \t]*)?["']?(?:openapi|swagger)["']?|"(?:openapi|swagger)")"""
    r"""[ \t]*:\s*["']?\d+(?:\.\d|["']?\s*$)""",
    re.MULTILINE,
)
_REQUEST_LINE = re.compile(r"^(?:curl\b|[A-Z]{3,7} +(?:https?://|\{\{|/))", re.MULTILINE)


def import_text(text: str, path: Path | None, out: Path) -> Imported:
    """`path` is None for text that was pasted or piped. Raises LoadError."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix(BOM))
    try:
        imported = _convert(text, path)
        if imported is None:
            return _import_spec(text, path)
        for draft in imported.collections:
            drop_unsound(draft, imported.left_out)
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
        raise refusal_at(str(error), path, error.line if isinstance(error, BadCommand) else None) from None
    except RecursionError:
        raise refusal_at("it is nested too deeply", path) from None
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
    hide_in_environments(whole)
    return whole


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
            raise refusal_at(f"not valid JSON: {reason}", path, line) from None
        return _from_json(document, text, name or "Imported")
    if re.search(r"""(?m)^["']?(openapi|swagger)["']?[ \t]*:""", text):
        return None
    is_named_http = path is not None and path.suffix.lower() in (".http", ".rest")
    if holds_curl(text) and not (is_named_http and http_files.looks_like_http_file(text)):
        return curl.import_curl(text, name)
    if is_named_http or http_files.looks_like_http_file(text):
        return http_files.import_http_file(text, name or "Imported")
    if re.match(r"\s*(```|//|/\*)[^\n]*\n\s*[{\[]", text):
        raise refusal_at("not valid JSON: it starts with a comment or a code fence", path, 1)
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


def looks_like_spec(text: str) -> bool:
    """Also a broken one, so that importing it names the mistake. A request may have a spec as its body."""
    version = _SPEC_VERSION.search(text)
    return version is not None and not _REQUEST_LINE.search(text[: version.start()].lstrip("\ufeff \t"))


def _import_spec(text: str, path: Path | None) -> Imported:
    if not looks_like_spec(text):
        raise ParseError(_UNKNOWN)
    return import_spec(text, path)
