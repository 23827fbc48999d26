"""The difference between two texts, masked, for a person to approve."""

from difflib import unified_diff

from wasptui.core.masking import Masker

_ROLES = {"+": "passed", "-": "failed", "@": "dim"}


def diff_lines(before: str, after: str, masker: Masker) -> list[tuple[str, str]]:
    """Each line with the role in which to show it."""
    for text in (before, after):
        masker.learn_text(text)
    old, new = (
        masker.mask(text).replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
        for text in (before, after)
    )
    lines = list(unified_diff(old, new, n=2, lineterm=""))[2:]
    return [(line.expandtabs(4), _ROLES.get(line[:1], "plain")) for line in lines]
