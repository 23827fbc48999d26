"""A request that jumps to itself until its response changes is a step with `poll`."""

from typing import Any

from wasptui.core.importers.scripts.check_text import CheckWriter
from wasptui.core.importers.scripts.conditions import Claim, Condition
from wasptui.core.importers.scripts.spelling import Speller
from wasptui.core.importers.scripts.terms import Literal, Unreadable, reads_response, walk

_USUAL_SECONDS = 60
_SHORTEST_PAUSE = 0.1


def polling_for(repeats: Condition, wait: float, speller: Speller) -> dict[str, Any]:
    """The script's own limit on the tries is part of `while`. Raises Unreadable."""
    if not reads_response(repeats):
        raise Unreadable
    bounds = (each.operand for each in walk(repeats) if isinstance(each, Claim) and not reads_response(each))
    tries = max(
        (each.value for each in bounds if isinstance(each, Literal) and each.kind == "number"), default=0
    )
    every = wait or _SHORTEST_PAUSE
    timeout = _USUAL_SECONDS + every * tries
    return {"while": CheckWriter(speller).when(repeats), "every": every, "timeout": timeout}
