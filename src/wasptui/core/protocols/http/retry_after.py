"""The Retry-After header."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from wasptui.core.model.messages import header
from wasptui.core.model.steps import Pairs


def seconds_to_wait(headers: Pairs) -> float:
    """Those that the server asks for, or 0."""
    asked = (header(headers, "retry-after") or "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(asked).timestamp() - time.time()) if asked else 0
    return 0
