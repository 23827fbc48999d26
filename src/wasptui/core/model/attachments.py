"""The other files that a collection names: uploads, schemas, data. They are all read through here."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wasptui.core import limits
from wasptui.core.errors import LoadError, StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.files import read_bytes


class Attachments(NamedTuple):
    """Reads the files that a collection names, from the collection's folder."""

    folder: Path
    admit: Callable[[Path], object] = lambda _: None  # raises StepError for a file that may not be read

    def path(self, name: str) -> Path:
        if "\0" in name:
            raise StepError("a file name cannot hold a zero byte")
        # A backslash is how Windows users type a folder.
        path = Path(os.path.normpath(self.folder / name.replace("\\", "/")))
        self.admit(path)
        return path

    def named_by(self, text: str, lookup: Lookup) -> str:
        return template.render(text, lookup, _stays_below)

    def read(self, name: str) -> bytes:
        try:
            return read_bytes(self.path(name), limits.BODY_BYTES)
        except LoadError as error:
            raise StepError(str(error)) from None


def _stays_below(value: str) -> str:
    """A value may have come from a server, which must not choose any file on this machine."""
    parts = value.replace("\\", "/").split("/")
    if not parts[0] or any(part.startswith(".") for part in parts):
        raise StepError(f"a variable in a file name holds `{value}`; write <<name | raw>> if that is meant")
    return value
