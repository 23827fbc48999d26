"""What calling an operation may do to the data that is there."""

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


# Of those, the words that are seldom nouns.
_DELETES = re.compile(r"(delete|remove|destroy|purge|wipe|flush|truncate)s?")


def changes_what_is_there(operation: Operation) -> bool:
    """By its method, its path or its names. A plain POST only adds."""
    segments = [snake(each.partition("{")[0]) for each in operation.path.rstrip("/").split("/")]
    names = (snake(operation.operation_id), snake(operation.summary))
    last = segments[-1]
    if operation.method in READS:  # GET /jobs/stop and GET /delete/{id} act; GET /update-history does not
        starts = (each.partition("_")[0] for each in (*segments, *names))
        return bool(_DESTROYS.fullmatch(last.rpartition("_")[2]) or _DESTROYS.fullmatch(last)) or any(
            map(_DELETES.fullmatch, starts)
        )
    verb = names[1].partition("_")[0].removesuffix("s")
    is_named_so = any(map(_DESTROYS.search, (last, names[0], verb))) or any(
        map(_DESTROYS.fullmatch, segments)
    )
    return is_named_so or operation.method != "POST"
