"""Whether a request may be sent again, and after how long."""

import re
import time
from contextlib import suppress
from itertools import pairwise
lazy from email.utils import parsedate_to_datetime

from wasptui.core.model.steps import Settings, Step
from wasptui.core.protocols.http.messages import Request, Response, header

FIRST_BACK_OFF = 0.15
LONGEST_BACK_OFF = 2.0

_GRAPHQL_TOKEN = re.compile(r'"""(?s:.*?)"""|"(?:[^"\\]|\\.)*+"|#.*|[{}()]|[$@]?\w+')


def is_repeatable(step: Step, settings: Settings, request: Request) -> bool:
    """Whether it may go again although the server may have acted on it."""
    if request.method not in ("POST", "PATCH") or step.settings.retries is not None or settings.retry_writes:
        return True
    if header(request.headers, "idempotency-key"):
        return True
    return step.body is not None and step.body.kind == "graphql" and _is_graphql_query(request.json)


def _is_graphql_query(document: dict[str, str]) -> bool:
    """The operation that is chosen or, with no choice, every one, is not a mutation."""
    outside: list[str] = []
    depth = 0
    for token in _GRAPHQL_TOKEN.findall(document["query"]):
        if token in "{(":
            depth += 1
        elif token in "})":
            depth -= 1
        elif depth == 0:
            outside.append(token)
    chosen = document.get("operationName", "")
    return "mutation" not in outside or ("query", chosen) in pairwise(outside)


def back_off(retry: int) -> float:
    return float(min(FIRST_BACK_OFF * 2 ** (retry - 1), LONGEST_BACK_OFF))


def retry_after(response: Response | None) -> float:
    """The seconds that the server asks us to wait."""
    asked = (header(response.headers, "retry-after") or "").strip() if response else ""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(asked).timestamp() - time.time()) if asked else 0
    return 0
