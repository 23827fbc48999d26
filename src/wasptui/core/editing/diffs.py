"""The difference between two texts, masked, for a person to approve."""

from collections.abc import Callable
from difflib import unified_diff

_ROLES = {"+": "passed", "-": "failed", "@": "dim"}


def diff_lines(before: str, after: str, hide: Callable[[str], str]) -> list[tuple[str, str]]:
    """Each line with the role in which to show it."""
    old, new = (
        hide(text).replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
        for text in (before, after)
    )
    lines = list(unified_diff(old, new, n=2, lineterm=""))[2:]
    return [(line.expandtabs(4), _ROLES.get(line[:1], "plain")) for line in lines]
