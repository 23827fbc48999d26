"""The JSON report."""

import re
from collections.abc import Iterator

from wasptui.core import values
from wasptui.core.reports.records import Record

_C1_CONTROL = re.compile("[\x7f-\x9f]")


def render(run: Record) -> bytes:
    return b"".join(encoded_pieces(run))


def encoded_pieces(run: Record) -> Iterator[bytes]:
    for piece in _pieces(run):
        # JSON lets these controls stand raw, but a terminal that shows the report would obey them.
        text = _C1_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", piece)
        yield text.encode(errors="backslashreplace")


def _pieces(run: Record) -> Iterator[str]:
    """A collection at a time, since a run may have very many."""
    whole = values.dumps(run | {"collections": []} if "collections" in run else run, indent=1)
    head, opening, tail = whole.partition('\n "collections": [')
    yield head + opening
    separator = ""
    for collection in run.get("collections", ()):
        yield separator + ("\n" + values.dumps(collection, indent=1)).replace("\n", "\n  ")
        separator = ","
    yield f"\n {tail}\n" if separator else f"{tail}\n"
