"""The formats that can be imported. A new one is a module with `recognises` and `read`, and a line here."""

from collections.abc import Callable
from typing import NamedTuple

from wasptui.core.drafts.model import Imported
from wasptui.core.importers import call_configs, curl, har, http_files, openapi, postman
from wasptui.core.importers.source import ImportSource, is_wrapped_json
from wasptui.core.openapi.documents import refusal_at


class Format(NamedTuple):
    """One kind of source: what it is called, how it is recognised, and how it is read."""

    name: str  # as it reads after "this is not"
    recognises: Callable[[ImportSource], bool]
    read: Callable[[ImportSource], Imported]  # raises ParseError or LoadError
    needs_cleanup: bool = True  # its drafts may hold credentials, uploads and invalid steps


_OPENAPI = Format("an OpenAPI spec", openapi.recognises, openapi.read, needs_cleanup=False)
# The first that recognises a source reads it.
FORMATS = (
    Format("a curl command", curl.recognises, curl.read),
    Format("a Postman collection or environment", postman.recognises, postman.read),
    _OPENAPI,
    Format("a HAR recording", har.recognises, har.read),
    Format("a .http file", http_files.recognises, http_files.read),
    Format("a JSON API-call config", call_configs.recognises, call_configs.read),
)


def format_of(source: ImportSource) -> Format:
    """Raises LoadError if there is none."""
    # A spec's descriptions often quote curl commands and requests.
    candidates = [_OPENAPI] if openapi.has_version_key(source) else FORMATS
    for candidate in candidates:
        if candidate.recognises(source):
            return candidate
    if is_wrapped_json(source.text) and not openapi.has_version_key(source):
        raise refusal_at("not valid JSON: it starts with a comment or a code fence", source.path, 1)
    *others, last = (each.name for each in FORMATS)
    raise refusal_at(f"this is not {', '.join(others)} or {last}", source.path)
