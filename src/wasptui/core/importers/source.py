"""The text to import, in the form that every format is given it."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.errors import ParseError
from wasptui.core.files import BOM
from wasptui.core.openapi.documents import refusal_at

FLOW_STYLE_SPEC = re.compile(r"\s*\{\s*(openapi|swagger)\s*:")  # YAML that starts as JSON does


class ImportSource(NamedTuple):
    """A file or pasted text, with its JSON parsed once for all formats."""

    text: str
    path: Path | None  # None for text that was pasted or piped
    document: Any  # None if the text is not JSON

    def name(self, default: str = "Imported") -> str:
        stem = self.path.stem if self.path else ""
        return re.sub(r"\.postman_\w+$", "", stem) or default


def read_source(text: str, path: Path | None) -> ImportSource:
    """Raises ParseError for empty text, and LoadError for broken JSON."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix(BOM))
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
