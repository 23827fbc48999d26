"""Putting a step's URL together, with each value escaped for the part it lands in."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, urlsplit

lazy import httpx

from wasptui.core import values
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.steps import Pairs

_ABSOLUTE = lazy_regex(r"https?://", re.IGNORECASE)
_OTHER_SCHEME = lazy_regex(r"(ws|grpc)(s?)://", re.IGNORECASE)
_IN_AUTHORITY = lazy_regex(r"https?://[^/?#]*", re.IGNORECASE)
_HOST_TEXT = lazy_regex(r"[\w.:\[\]-]*")
_PARAMETER = lazy_regex(r"[^&]+")
_UNRESERVED = lazy_regex(r"[A-Za-z0-9_.~-]*")
_LONE_PERCENT = lazy_regex(r"%(?![0-9A-Fa-f]{2})")
_LOOKS_LIKE_HOST = lazy_regex(r"(?:localhost|\d+\.\d+\.\d+\.\d+|[\w.-]+:\d+)(?:[/?:]|$)|\w+://")


Origin = tuple[str, str, int]


def is_absolute(url: str) -> bool:
    return url.startswith(("http://", "https://")) or _ABSOLUTE.match(url) is not None


def names_a_server(written: str) -> bool:
    """Whether a URL, as a step writes it, needs no base URL."""
    return is_absolute(_as_http(written))


def key_for_scheme(written: str) -> str | None:
    """The key that a step with such a URL needs."""
    match = _OTHER_SCHEME.match(written.strip())
    return match and ("websocket" if match[1].lower() == "ws" else "grpc")


def _as_http(url: str) -> str:
    """WebSocket and gRPC travel over HTTP, so they share its origins, cookies and guards."""
    match = _OTHER_SCHEME.match(url)
    return f"http{match[2].lower()}://{url[match.end() :]}" if match else url


def encode(text: str, charset: str | None = None) -> str:
    """Raises UnicodeError for text that a given charset lacks."""
    if not charset and _UNRESERVED.fullmatch(text):
        return text
    return quote(text, safe="", encoding=charset, errors="strict" if charset else "replace")


def encode_pairs(pairs: Pairs, lookup: Lookup, charset: str | None = None) -> str:
    return "&".join(
        "=".join(encode(template.render(text, lookup), charset) for text in pair) for pair in pairs
    )


@lru_cache(maxsize=256)  # each request asks several times
def origin(url: str) -> Origin:
    start = _IN_AUTHORITY.match(url)
    return _origin(start[0] if start else url)


@lru_cache(maxsize=256)  # a run has few origins
def _origin(url: str) -> Origin:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme,
            (parts.hostname or "").rstrip("."),
            parts.port or (443 if parts.scheme == "https" else 80),
        )
    except ValueError as error:
        raise StepError(f"`{url}` is not a URL: {error}") from None


def is_among(origin: Origin, trusted: Container[Origin]) -> bool:
    """What is trusted over http is trusted over https."""
    return origin in trusted or (origin[::2] == ("https", 443) and ("http", origin[1], 80) in trusted)


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def is_host(text: str) -> bool:
    """A name or an address, with no port."""
    return re.fullmatch(r"[\w.-]+|[\da-fA-F]*(?::[\da-fA-F.]*){2,}", text) is not None


def ascii_host(host: str) -> str:
    """As it is looked up. One that cannot be is left as it is."""
    host = host.lower().rstrip(".")
    if not host.isascii():
        with suppress(httpx.InvalidURL):
            return httpx.URL(host=host).raw_host.decode()
    return host


def origin_text(origin: Origin) -> str:
    scheme, host, port = origin
    host = bracketed(host)
    return (
        f"{scheme}://{host}"
        if (scheme, port) in (("http", 80), ("https", 443))
        else f"{scheme}://{host}:{port}"
    )


def render(text: str, lookup: Lookup) -> str:
    return _render_parts(template.parse(text), lookup)


def _render_parts(
    parts: tuple[str | template.Marker, ...],
    lookup: Lookup,
    later: tuple[str | template.Marker, ...] = (),
) -> str:
    url = ""
    for position, part in enumerate(parts):
        if isinstance(part, str):
            url += part
            continue
        url = _as_http(url)
        value = values.as_text(template.value_of(part, lookup))
        if position == 0 or part.raw:
            url += value.strip() if position == 0 else value
        elif _IN_AUTHORITY.fullmatch(url) and "@" not in _typed_authority((*parts[position + 1 :], *later)):
            if position > 0 and value.startswith("/") and isinstance(parts[position - 1], template.Marker):
                raise StepError(
                    f"`{part.expression.text}` holds a path; write <<{part.expression.text} | raw>> to keep its slashes"
                )
            if not _HOST_TEXT.fullmatch(value):
                raise StepError(
                    f"`{part.expression.text}` stands for a host or port, but its value is `{value}`"
                )
            url += value
        else:
            url += value.replace(".", "%2E") if value in (".", "..") else encode(value)
    return _as_http(url)


def render_start(text: str, lookup: Lookup) -> str:
    """As far as its origin, so that a variable in its path need have no value."""
    parts = template.parse(text)
    for count in range(1, len(parts)):
        start = _render_parts(parts[:count], lookup, parts[count:])
        if (authority := _IN_AUTHORITY.match(start)) and authority.end() < len(start):
            return start
    return render(text, lookup)


def _typed_authority(parts: tuple[str | template.Marker, ...]) -> str:
    return re.split("[/?#]", "".join(part for part in parts if isinstance(part, str)))[0]


def build(url: str, base_url: str | None, query: Pairs, lookup: Lookup) -> str:
    """Stays relative when there is no base URL, which only a mock can live with."""
    written = f"{url}{base_url}"
    if query or "<<" in written or "{{" in written:
        return _build(url, base_url, query, lookup)
    return _build_fixed(url, base_url)


@lru_cache(maxsize=256)  # a load run or a data file sends the same ones again and again
def _build_fixed(url: str, base_url: str | None) -> str:
    return _build(url, base_url, (), str)


def _build(url: str, base_url: str | None, query: Pairs, lookup: Lookup) -> str:
    target = render(url, lookup).partition("#")[0]
    queries = []
    if not is_absolute(target):
        if _LOOKS_LIKE_HOST.match(target):
            raise StepError(f"`{target}` names a host, so it must start with http:// or https://")
        if base_url:
            base, _, base_query = render(base_url.strip(), lookup).partition("?")
            if not is_absolute(base):
                raise StepError(f"the base URL `{base}` must start with http:// or https://")
            has_path = target and not target.startswith("?")
            target = f"{base.rstrip('/')}/{target.removeprefix('/')}" if has_path else base + target
            queries.append(base_query)
    target, _, own_query = target.partition("?")
    query_text = "&".join(filter(None, [*queries, own_query, encode_pairs(query, lookup) if query else ""]))
    authority = _IN_AUTHORITY.match(target)
    start = authority.end() if authority else 0
    return target[:start] + escape_rest(target[start:] + (f"?{query_text}" if query_text else ""))


def escape_rest(text: str) -> str:
    """Escape what a path or a query cannot hold, and leave what is escaped already."""
    if _UNRESERVED.fullmatch(text.replace("/", "")):
        return text
    return quote(_LONE_PERCENT.sub("%25", text), safe="%/?:@!$&'()*+,;=[]|^", errors="replace")


def split_query(url: str) -> tuple[str, list[str]]:
    """A URL that still holds its variables, as what is before its query, and its parameters."""
    bare = template.substitute(url, lambda marker: "x" * len(marker.text)).partition("#")[0]
    start = bare.find("?")
    if start < 0:
        return url, []
    return url[:start], [url[each.start() : each.end()] for each in _PARAMETER.finditer(bare, start + 1)]


def with_query(start: str, parameters: Sequence[str]) -> str:
    return f"{start}{'&' if '?' in start else '?'}{'&'.join(parameters)}" if parameters else start


def is_loopback(host: str) -> bool:
    return (
        host == "::1"
        or f".{host}".endswith(".localhost")
        or re.fullmatch(r"127\.\d+\.\d+\.\d+", host) is not None
    )
