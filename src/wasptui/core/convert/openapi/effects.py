"""What calling an operation may do to the data that is there."""

from __future__ import annotations

import re

from wasptui.core.convert.openapi.naming import (
    snake,
)
from wasptui.core.openapi.model import Operation

READS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
_DESTROYS = re.compile(
    r"(?:^|_)(delete|remove|destroy|drop|purge|clear|wipe|flush|reset|truncate|shutdown|restart|reboot|stop"
    r"|kill|revoke|disable|deactivate|cancel|refund|update|rotate|restore|log_?out|sign_?out)(?:_|$)"
)


def changes_what_is_there(operation: Operation) -> bool:
    """By its method or its name. A plain POST only adds."""
    last = snake(operation.path.rstrip("/").rpartition("/")[2].partition("{")[0])
    if operation.method in READS:  # GET /jobs/stop acts, and GET /update-history does not
        return any(_DESTROYS.fullmatch(each) for each in (last, last.rpartition("_")[2]))
    is_named_so = any(_DESTROYS.search(each) for each in (last, snake(operation.operation_id)))
    return is_named_so or operation.method != "POST"
