"""What a name, or a value's own shape, says about whether the value is a credential."""

import re
from functools import lru_cache

from wasptui.core.lazy_regex import lazy_regex

SCHEME = lazy_regex(r"(?i)(?:bearer|basic|token|jwt|apikey|digest|aws4-hmac-sha256) +")
USERINFO = lazy_regex(r"://[^/?#:@\s]*:([^/?#\s]+)@")
SHORTEST_GUESS = 4  # a shorter value under a credential's name is more likely a flag or a count

# Each shape begins with one of the prefixes, which are far quicker to look for.
SHAPE_PREFIXES = (
    "eyJ",
    "k_live_",
    "k_test_",
    "sk-",
    "gh",
    "github_pat_",
    "glpat-",
    "xox",
    "AKIA",
    "AIza",
    "whsec_",
    "npm_",
    "hf_",
    "-----BEGIN ",
)
KNOWN_SHAPES = lazy_regex(
    r"\b(?:eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]++\.[\w-]++)?"
    r"|(?:[sr]k_(?:live|test)_|whsec_)\w{8,}+"
    r"|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-)(?=[\w-]*\d)[\w-]{16,}+"
    r"|(?:npm|hf)_[A-Za-z0-9]{30,}+|AKIA[A-Z0-9]{16}\b|AIza[\w-]{35})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]{16,20000}+-----END [A-Z ]*PRIVATE KEY-----"
)

_ENDINGS = lazy_regex(
    r"(?:(?<!continuation)token|secret|passw(?:or)?d|passphrase|passcode|pwd|credentials?|authorization|jwt|cookie|bearer"
    r"|(?:api|access|secret|private|signing|session|auth|subscription|license|functions|master)key"
    r"|sess(?:ion)?id|password(?:confirm|confirmation|hash))\d*$"
)
_AMBIGUOUS = frozenset({"auth", "authentication", "sid", "session", "otp", "pass"})
_ONLY_IF_RANDOM = frozenset({"key", "keys", "refresh", "access"})
_HOLDERS = frozenset(
    [
        "value",
        "values",
        "key",
        "raw",
        "plain",
        "plaintext",
        "text",
        "data",
        "code",
        "access",
        "refresh",
        "current",
    ]
)
_ECHOES = "input|value|received|actual|provided|given|got|submitted|rejected|supplied|instance|data"
_DESCRIPTIVE = (
    r"ids?|type|kind|names?|title|label|description|format|scopes?|roles?|permissions|status|state|messages?"
    r"|errors?|detail|reason|user(?:name)?|owner|email|login|ur[il]|href|provider|method|alg(?:orithm)?|version"
    r"|expir\w*|exp|created|updated|issued|issuer|at|in|on|date|time|ttl|count|length|domain|path|required|ref"
)
_PUBLIC_KEY_HEADERS = lazy_regex(r"idempoten|websocket|surrogate|cache|partition|routing|public|message")
_RANDOM_RUN = lazy_regex(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{16}")
_ORDINARY = lazy_regex(r"[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|[0-9]{1,8}|[A-Za-z0-9]{1,3}")


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())) or ("",)


@lru_cache(maxsize=4096)
def is_credential_name(name: str) -> bool:
    return is_ambiguous_name(name) or bool(_ENDINGS.search("".join(_words(name))))


def is_ambiguous_name(name: str) -> bool:
    """`auth` may hold a token, and it may as well hold a user and a state."""
    return _words(name)[-1] in _AMBIGUOUS


def is_plural_credential_name(name: str) -> bool:
    """`tokens` holds credentials where it holds text, and counts where it holds numbers."""
    return name[-1:] in ("s", "S") and not is_ambiguous_name(name[:-1]) and is_credential_name(name[:-1])


def may_name_a_key(name: str) -> bool:
    """Only a value that looks random is a credential under such a name."""
    return _words(name)[-1] in _ONLY_IF_RANDOM


def is_holder_name(name: str) -> bool:
    """It stands for the object around it, as in {"token": {"value": …}}."""
    return _words(name)[-1] in _HOLDERS


def is_echo_name(name: str) -> bool:
    """Errors give what was sent under such a name, as in {"loc": "password", "input": …}."""
    return re.search(rf"(?:{_ECHOES})$", name.lower()) is not None


def is_descriptive_name(name: str) -> bool:
    """It tells about a credential, as in {"token": {"expires_at": …}}."""
    return re.fullmatch(_DESCRIPTIVE, _words(name)[-1]) is not None


@lru_cache(maxsize=1024)
def is_credential_header(name: str) -> bool:
    lowered = name.lower()
    if lowered.startswith("access-control-"):
        return False
    return is_credential_name(name) or (lowered.endswith("-key") and not _PUBLIC_KEY_HEADERS.search(lowered))


def looks_random(value: str) -> bool:
    return not re.search(r"\s|://|\.\w{2,4}$", value) and _RANDOM_RUN.search(value) is not None


def is_ordinary(value: str) -> bool:
    """A word or a number, which other text may hold by chance."""
    return _ORDINARY.fullmatch(value) is not None
