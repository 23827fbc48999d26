"""Finding the credentials in a text: JSON, TOML, YAML, XML, HTML, CSV, a form, a URL or a multipart body."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus
lazy import base64
lazy import csv
lazy import html

from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.secrets import names
from wasptui.core.secrets.places import CELL

# Every name of interest holds one of these. str.find skips through megabytes far faster than a pattern.
_STEMS = [
    "token",
    "secret",
    "pass",
    "pwd",
    "credential",
    "auth",
    "jwt",
    "cookie",
    "bearer",
    "key",
    "sess",
    "sid",
    "otp",
    "sig",
    "refresh",
    "access",
]
_NAME_BEFORE = lazy_regex(r"(?<![\w.-])[\w.-]*+\Z")
_NAME_AND_VALUE = lazy_regex(
    r"""(?P<rest>[\w.-]{0,40}+)(?:\]|%5[Dd])?(?:
        ["']?\s{0,8}[:=]\s{0,8}(?: "(?P<double>(?:[^"\\\n]|\\.)++) | '(?P<single>[^'\n]++) )
      | (?:\\")?\s{0,8}:\s{0,8}\\"(?P<escaped>(?:[^"\\\n]|\\\\\\?.|\\[^"])++)
      | "?\s{0,8}:\s{0,8}(?P<number>\d{4,}+)(?![.\w-])
      | "\s{0,8}:\s{0,8}(?P<nested>[{\[])
      | :\s?\$(?P<graphql_variable>\w++)
      | =(?P<parameter>[^&\s"'<>\#\\]++)
      | "(?:\r\n[^\r\n]++){0,3}\r\n\r\n(?P<part>[^\r\n]++)
      | "(?:,\s*+"value"\s*+:\s*+|\s[^<>]{0,200}?\b(?:value|content)=|\s(?:value|content)=)"(?P<paired>[^"\n]++)
      | (?:\s[^<>]{0,400}+)?>\s*+(?:<(?:\w+:)?[Vv]alue>)?
        (?:<!\[CDATA\[(?P<cdata>.+?)\]\]> | (?P<element>[^<\n]++)(?=\s*+</))
      | :[ ](?P<line>(?:\w+[ ])?[^\s"'<{\[]++)(?=\r?\n|$)
      | [ ](?P<bearer>[\w.~+/=-]{16,}+)
    )""",
    re.VERBOSE,
)
_SIGNED_URL_NAMES = lazy_regex(r"(?:^key|^sig|signature)$")
_BEARER_HEADER = lazy_regex(r"(?i)bearer +[\w.~+/-]{8,}=*")
_MESSAGE = lazy_regex(r"[^\W\d]+(?:[ ,'’-]{1,2}(?:[^\W\d]+|\d{1,3}))* [^\W\d]+[.!]?")
_S3_DOCUMENT = lazy_regex(
    r"\s*(?:<\?xml[^>]*>\s*)?<(?:List(?:Bucket|Versions|Parts)Result|\w+MultipartUploads?Result|Delete|Error>)"
)
_GITEA_TOKEN = lazy_regex(r'"sha1":\s*"(\w{40})",\s*"token_last_eight"')  # elsewhere, sha1 is a plain hash
_NOT_VALUES = frozenset({"true", "false", "null", "none"})
_WINDOW, _OVERLAP = 256 * 1024, 16  # characters; no stem or prefix is longer than the overlap
_SHORTEST_COOKIE = 12  # under a name that is not a credential's


class Found(NamedTuple):
    """A credential, and the name that it stands under."""

    place: str
    value: str


def in_text(text: str) -> Iterator[Found]:
    """The text may be cut short."""
    yield from named_in(text)
    yield from _shaped(text)


def in_body(text: str) -> Iterator[Found]:
    yield from in_text(text)
    if text.startswith("--"):  # multipart: an upload may be a table
        for part in text.split(text[:200].partition("\r\n")[0] or "--"):
            yield from _in_table(part.partition("\r\n\r\n")[2])
    elif text[:1] not in "{[<":
        yield from _in_table(text)


def in_url(url: str) -> Iterator[Found]:
    if "=" in url or "eyJ" in url:
        yield from in_text(url)
    if "@" in url and (userinfo := names.USERINFO.search(url)):
        yield Found("password", unquote(userinfo[1]))


def in_headers(headers: Iterable[tuple[str, str]]) -> Iterator[Found]:
    return chain.from_iterable(map(_remembered_in_header, headers))


@lru_cache(maxsize=128)  # step after step sends, and gets, mostly the same headers
def _remembered_in_header(pair: tuple[str, str]) -> tuple[Found, ...]:
    return tuple(_in_header(*pair))


def _in_header(name: str, value: str) -> Iterator[Found]:
    lowered = name.lower()
    if lowered in ("cookie", "set-cookie"):
        for pair in value.split(";")[: 1 if lowered == "set-cookie" else None]:
            cookie, _, content = pair.strip().partition("=")
            if len(content) >= _SHORTEST_COOKIE or names.is_credential_name(cookie):
                yield Found(cookie, content.strip('"'))
    elif names.is_credential_header(name) or _BEARER_HEADER.fullmatch(value):
        yield Found(name, value)
        if value[:6].lower() == "basic ":
            with suppress(ValueError):
                yield Found("password", base64.b64decode(value[6:]).decode().partition(":")[2])
    elif "=" in value and "/" in value:
        yield from in_text(value)
    elif any(map(value.__contains__, names.SHAPE_PREFIXES)) and (shaped := names.KNOWN_SHAPES.match(value)):
        yield Found(name, shaped[0])


def named_in(text: str) -> Iterator[Found]:
    """Those that a name gives away."""
    looked: dict[str, int] = {}  # how far, for each stem
    for start, window in _windows(text):
        lowered = window.encode("ascii", "replace").decode().lower()  # as ASCII, so that positions hold
        for stem in filter(lowered.__contains__, _STEMS):
            while (at := lowered.find(stem, max(0, looked.get(stem, 0) - start))) >= 0:
                looked[stem] = start + at + len(stem)
                if match := _NAME_AND_VALUE.match(text, start + at):
                    found, looked[stem] = _at(text, match)
                    yield from (each for each in found if each.value.lower() not in _NOT_VALUES)


def _windows(text: str) -> Iterable[tuple[int, str]]:
    """Overlapping parts, each with its start. One search through a huge text would hold up every other thread."""
    if len(text) <= _WINDOW:
        return ((0, text),)
    return ((start, text[start : start + _WINDOW + _OVERLAP]) for start in range(0, len(text), _WINDOW))


def _at(text: str, match: re.Match[str]) -> tuple[Iterable[Found], int]:
    """What stands under the name that the match begins in, and where to look on."""
    start, kind, end = match.start(), match.lastgroup or "", match.end("rest")
    before = _NAME_BEFORE.search(text[max(0, start - 40) : start])
    assert before
    name, value = before[0] + match["rest"], match[kind]
    lead = text[max(0, start - len(before[0]) - 1) : start - len(before[0])]
    if kind == "nested":
        if not (_is_telling(name) or names.may_name_a_key(name)):
            return (), end
        try:
            inner, end = json.JSONDecoder().raw_decode(text, match.start(kind))
        except ValueError, RecursionError:
            return (), end
        return _in_value(name, inner), end
    if name == "Key" and _S3_DOCUMENT.match(text):  # an object's name, however random it looks
        return (), end
    if name == "token_last_eight":
        beside = _GITEA_TOKEN.search(text, max(0, start - 100), end + 1)
        return [Found("sha1", beside[1])] if beside else (), end
    if kind == "bearer":
        return [Found("token", value)] if name.lower() == "bearer" and re.search(r"\d", value) else (), end
    if kind == "graphql_variable":
        given = names.is_credential_name(name) and re.search(rf'"{value}"\s*:\s*"((?:[^"\\]|\\.)+)', text)
        return [Found(value, _unescaped(given[1]))] if given else (), end
    leads = {"parameter": "?&#[%;\n", "element": "<:", "cdata": "<:", "line": " \n"}
    if lead not in leads.get(kind, lead):
        return (), end
    if kind == "parameter":
        value = unquote_plus(value)
        if len(value) >= 16 and _SIGNED_URL_NAMES.search(name.lower()):
            return [Found(name, value)], end
    elif kind in ("double", "escaped"):
        value = _unescaped(_unescaped(value) if kind == "escaped" else value)
    elif kind == "element" and "&" in value:
        value = html.unescape(value)
    if not _is_credential(name, value):
        return (), end
    is_in_value = kind == "paired" or "alue>" in match[0]
    return [Found(name, value), Found("value", value)] if is_in_value else [Found(name, value)], end


def _is_telling(name: str) -> bool:
    return names.is_credential_name(name) or names.is_plural_credential_name(name)


def _is_credential(name: str, value: str) -> bool:
    if names.is_ambiguous_name(name) and "://" in value:
        return False
    if names.is_credential_name(name):
        return not (value.endswith(".") and _MESSAGE.fullmatch(value))
    if names.is_plural_credential_name(name):
        return not value.isdigit()
    return names.may_name_a_key(name) and names.looks_random(value)


def _in_value(name: str, value: Any) -> Iterator[Found]:
    """In a JSON object or list. Each entry is (its own name, the telling name above it, it, is it an item)."""
    pending = [(name, name, value, False)]
    while pending:
        name, above, value, is_item = pending.pop()
        if isinstance(value, list):
            pending += ((name, above, item, True) for item in value)
        elif isinstance(value, dict):
            for key, item in value.items():
                if _is_telling(key):
                    pending.append((key, key, item, False))
                else:
                    pending.append((key, "" if names.is_descriptive_name(key) else above, item, False))
        elif _is_credential_below(name, above, value) and not (is_item and _MESSAGE.fullmatch(str(value))):
            yield Found(name, str(value))  # a list of phrases is how APIs say what is wrong with a field
            if is_item:
                yield Found(CELL, str(value))


def _is_credential_below(name: str, above: str, value: Any) -> bool:
    is_itself = name == above or names.is_holder_name(name)
    if type(value) is int:
        return is_itself and value > 999 and names.is_credential_name(above)
    if not isinstance(value, str):
        return False
    if not _is_telling(above):
        return (is_itself or not above) and _is_credential(above or name, value)
    if is_itself:
        return _is_credential(above, value)
    return names.looks_random(value) or not (names.is_ambiguous_name(above) or _MESSAGE.fullmatch(value))


def _in_table(text: str) -> Iterator[Found]:
    heading = text[:2000].partition("\n")[0]
    delimiter = max(",;\t", key=heading.count)
    columns = {
        at: name
        for at, cell in enumerate(heading.split(delimiter))
        if re.fullmatch(r"[\w -]{1,30}", name := cell.strip('"\r \ufeff')) and names.is_credential_name(name)
    }
    if not columns:
        return
    with suppress(csv.Error):
        for cells in csv.reader(text.splitlines()[1:], delimiter=delimiter, skipinitialspace=True):
            yield from (Found(CELL, cells[at]) for at in columns if at < len(cells))


def _shaped(text: str) -> Iterator[Found]:
    looked: dict[str, int] = {}
    for start, window in _windows(text):
        for prefix in filter(window.__contains__, names.SHAPE_PREFIXES):
            while (at := window.find(prefix, max(0, looked.get(prefix, 0) - start))) >= 0:
                position = start + at
                match = names.KNOWN_SHAPES.match(
                    text, max(0, position - 1) if prefix.startswith("k_") else position
                )
                looked[prefix] = match.end() if match else position + 1
                if match:
                    yield Found("token", _unescaped(match[0]))


def _unescaped(text: str) -> str:
    if "\\" in text:
        with suppress(ValueError):
            return str(json.loads(f'"{text}"', strict=False))
    return text
