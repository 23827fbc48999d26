"""Telling which values will be different on the next run, and so must not be written into a check."""

from __future__ import annotations

import re
from typing import Any

from wasptui.core import values

_NAME = re.compile(
    r"(?:^|[._\"'-])(?i:ids?|uuid|date|etag|time|timestamp|nonce|created|updated)\W*$|(?:[a-z](?:Ids?|At)|_at)\W*$"
)
_VALUE = re.compile(
    r"(?i)[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?=[a-f]*\d)[0-9a-f]{16}|(?<![\d.])1\d{9}(?:\d{3})?(?!\d)"
)


def name_changes_each_run(subject: str) -> bool:
    return _NAME.search(subject) is not None


def value_changes_each_run(value: Any) -> bool:
    """It holds a UUID, a date, a time, a hash or a Unix timestamp."""
    return _VALUE.search(values.as_text(value)[:10_000]) is not None
