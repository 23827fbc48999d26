"""Recognising a credential by the name it travels under."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote_plus

_ENDINGS = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|passcode|pwd|credentials?|authorization|jwt|cookie|bearer"
    r"|(?:api|access|secret|private|signing|session|auth|subscription|license)key|sess(?:ion)?id"
    r"|password(?:confirm|confirmation|hash))\d*$"
)
_LAST_WORDS = frozenset({"auth", "sid", "session", "otp", "pass"})
_SIGNED_URL_NAMES = re.compile(r"(?:^key|^sig|signature)$")

# Every credential-like name holds one of these. bytes.find skips through megabytes far faster than a pattern.
_STEMS = b"token secret pass pwd credential auth jwt cookie bearer key sess sid otp sig".split()
_NAME_BEFORE = re.compile(rb"[\w.-]*$")
_NAME_AND_VALUE = re.compile(
    rb"""(?P<rest>[\w.-]{0,40})(?:
        ["']?\s{0,8}[:=]\s{0,8}(?: "(?P<double>(?:[^"\\\n]|\\.)++) | '(?P<single>[^'\n]++) )
      | "\s{0,8}:\s{0,8}(?P<number>\d{4,}+)
      | =(?P<parameter>[^&\s"'<>\#\\]++)
      | >(?P<element>[^<\n]++)</
    )""",
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def is_credential_name(name: str) -> bool:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    return bool(words) and (words[-1] in _LAST_WORDS or bool(_ENDINGS.search("".join(words))))


def named_credentials(text: str) -> Iterator[str]:
    """The values under credential-like names in JSON, TOML, XML, a form or a URL, whole or cut short."""
    content = text.encode(errors="replace")
    lowered = content.lower()
    for stem in _STEMS:
        position = lowered.find(stem)
        while position >= 0:
            match = _NAME_AND_VALUE.match(content, position)
            if match and (value := _credential_at(content, match)):
                yield value
            position = lowered.find(stem, position + len(stem))


def _credential_at(content: bytes, match: re.Match[bytes]) -> str | None:
    before = _NAME_BEFORE.search(content, max(0, match.start() - 40), match.start())
    assert before and match.lastgroup
    name = (before[0] + match["rest"]).decode()
    value = match[match.lastgroup].decode(errors="replace")
    lead = content[max(0, before.start() - 1) : before.start()]
    if match.lastgroup == "parameter":
        is_signature = len(value) >= 16 and _SIGNED_URL_NAMES.search(name.lower())
        return unquote_plus(value) if lead in b"?&#" and (is_signature or is_credential_name(name)) else None
    if not is_credential_name(name) or (match.lastgroup == "element" and lead not in b"<:"):
        return None
    if match.lastgroup == "double" and "\\" in value:
        try:
            return str(json.loads(f'"{value}"', strict=False))
        except ValueError:
            return value
    return value
