"""The JSON report."""

import re

from wasptui.core import values
from wasptui.core.reports.records import Record

_C1_CONTROL = re.compile("[\x7f-\x9f]")


def render(run: Record) -> bytes:
    # JSON lets these controls stand raw, but a terminal that shows the report would obey them.
    text = _C1_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", values.dumps(run, indent=1))
    return text.encode(errors="backslashreplace") + b"\n"
