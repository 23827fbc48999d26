"""Telling a curl command from other text, without loading its parser."""

import re

_START = r"[ \t]*+(?:[$>%] +|PS[^>\n]*> *)?(?:curl(?:\.exe)?|Invoke-WebRequest|Invoke-RestMethod)\s"


def starts_with_curl(text: str) -> bool:
    """Also after the lines that a browser or our own export puts first."""
    if re.match(r"\s*(#|: \"|printf '|\w+_escape\(\)|\$session = New-Object)", text):
        return holds_curl(text)
    return re.match(rf"(?i)\s*+{_START}", text) is not None


def holds_curl(text: str) -> bool:
    return re.search(rf"(?im)(?:^|[|;\r]|&&){_START}", text) is not None
