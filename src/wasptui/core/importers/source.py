"""The text to import, in the form that every format is given it."""

import json
import re
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from wasptui.core import values
from wasptui.core.errors import ParseError
from wasptui.core.files import BOM
from wasptui.core.openapi.documents import refusal_at

FLOW_STYLE_SPEC = re.compile(r"\s*\{\s*(openapi|swagger)\s*:")  # YAML that starts as JSON does


class BadLine(ParseError):
    """Text that cannot be parsed, with its line."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class ImportSource(NamedTuple):
    """A file or pasted text, with its JSON parsed once for all formats."""

    text: str
    path: Path | None  # None for text that was pasted, piped or fetched
    document: Any  # None if the text is not JSON
    url: str = ""  # where it was fetched from, with no login or query

    @property
    def file_name(self) -> str:
        return (
            name_as_text(self.path.name) if self.path else unquote(urlsplit(self.url).path).rpartition("/")[2]
        )

    @property
    def suffix(self) -> str:
        return PurePath(self.file_name).suffix.lower()

    def name(self, default: str = "Imported") -> str:
        return re.sub(r"\.postman_\w+$", "", PurePath(self.file_name).stem) or default


def name_as_text(name: str) -> str:
    """A file's name, also where the locale cannot decode it."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix(BOM))


def read_source(text: str, path: Path | None) -> ImportSource:
    """Raises ParseError for empty text, and LoadError for broken JSON."""
    text = with_plain_line_ends(text)
    if not text.strip():
        raise ParseError("it is empty")
    if not re.match(r"\s*(\[|\{(?!\{))", text) or FLOW_STYLE_SPEC.match(text):
        return ImportSource(text, path, None)
    try:
        return ImportSource(text, path, _unwrap(values.loads(text)))
    except json.JSONDecodeError as error:
        raise refusal_at(f"not valid JSON: {error.msg}", path, error.lineno) from None
    except ValueError as error:
        raise refusal_at(f"not valid JSON: {error}", path) from None


def is_wrapped_json(text: str) -> bool:
    """Whether a comment or a code fence comes before what looks like JSON."""
    return re.match(r"\s*(```|//|/\*)[^\n]*\n\s*[{\[]", text) is not None


def _unwrap(document: Any) -> Any:
    for wrapper in ("collection", "environment"):  # as Postman's API hands them out
        if isinstance(document, dict) and isinstance(document.get(wrapper), dict):
            return _unwrap(document[wrapper])
    return document
