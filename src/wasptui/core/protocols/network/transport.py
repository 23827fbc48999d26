"""What every way of carrying a request takes and gives."""

import re
from collections.abc import AsyncIterator, Callable
from functools import lru_cache
from typing import NamedTuple, Protocol

lazy import httpx

from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.messages import Certificate, Request, Timing
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.network import urls

_PLAIN_URL = lazy_regex(r"(https?://[^/?#]+)(/[\w%/?:@!$&'()*+,;=\[\]|^.~-]*)", re.ASCII)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PLAIN_START = lazy_regex(
    rf"(https?)://((?:[a-z][a-z\d.-]*|{_OCTET}(?:\.{_OCTET}){{3}})(?::[1-9]\d{{3,4}})?)", re.ASCII
)

type OnSent = Callable[[], object]


class Server(NamedTuple):
    """The start of a URL, as httpx spells it."""

    scheme: str
    place: str  # the host and the port
    origin: urls.Origin
    login: tuple[str, str] | None = None  # the user and the password


class Head(NamedTuple):
    """A response without its body."""

    status: int
    reason: str
    version: str
    headers: Pairs


class Incoming:
    """The answer to one request: first its head, then the chunks of its body. It must be closed."""

    timing: Timing | None = None  # once it is closed
    certificate: Certificate | None = None
    address = ""  # the one that was connected to
    authorization = ""  # the header, if the transport made one itself

    async def head(self) -> Head:
        """Sends the request."""
        raise NotImplementedError

    def whole_body(self) -> bytes | None:
        """If all of it came with the head."""
        return None

    def __aiter__(self) -> AsyncIterator[bytes]:
        raise NotImplementedError

    async def aclose(self) -> None:
        raise NotImplementedError


class Transport(Protocol):
    """Sends each request once, with no header but its own, and follows no redirect."""

    def begin(self, request: Request, server: Server, target: str, on_sent: OnSent) -> Incoming:
        """`target` is the path and the query. `on_sent` is called as the request starts to leave."""


@lru_cache(maxsize=256)
def split(url: str) -> tuple[Server, str, str]:
    """Its server, its target, and the whole of it as httpx spells it. Raises httpx.InvalidURL."""
    # httpx is slow to load and to parse, so it is not given what it would leave as it is.
    if "/." not in url and (plain := _PLAIN_URL.fullmatch(url)):
        start, target = plain.groups()
        server, _, spelled = _split_start(start)
        return server, target, spelled + target
    return _split_by_httpx(url)


@lru_cache(maxsize=64)
def _split_start(start: str) -> tuple[Server, str, str]:
    if plain := _PLAIN_START.fullmatch(start):
        return Server(plain[1], plain[2], urls.origin(start)), "/", start
    return _split_by_httpx(start)


def _split_by_httpx(text: str) -> tuple[Server, str, str]:
    url = httpx.URL(text)
    login = (url.username, url.password) if url.userinfo else None
    return Server(url.scheme, url.netloc.decode(), urls.origin(text), login), url.raw_path.decode(), str(url)


def encoded(headers: Pairs) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode(errors="replace")) for name, value in headers]


def decoded(header: tuple[bytes, bytes]) -> tuple[str, str]:
    return header[0].decode("latin-1"), header[1].decode(errors="backslashreplace")
