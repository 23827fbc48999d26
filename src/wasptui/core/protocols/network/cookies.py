"""One collection's cookies."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from typing import Any
lazy from http import cookiejar
lazy from urllib.request import Request

from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.messages import header
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.network import urls

# By domain, path and name. None is one that a server has ended.
type _Cookies = dict[tuple[str, str, str], cookiejar.Cookie | None]

# Where http.cookiejar departs from browsers: it drops a cookie for these, and cannot read such a date.
_IGNORED = lazy_regex(r"(?i);\s*(?:domain\s*=?\s*|(?:version|port)\s*(?:=[^;]*)?)(?=;|$)")
_BEFORE_1970 = lazy_regex(r"(?i);\s*expires\s*=[^;]*[ -](?:(?:0\d|1[0-8])\d\d|19[0-6]\d) [^;]*")
_HOST = lazy_regex(r"^(?:[^/?#]*@)?([^/?#:]*)")
_EXPIRED = "; Expires=Thu, 01 Jan 1970 00:00:01 GMT"


class _SetCookies:
    """As much of a response as http.cookiejar reads."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def info(self) -> _SetCookies:
        return self

    def get_all(self, name: str, default: list[str]) -> list[str]:
        return self._lines if name == "Set-Cookie" else default


def _request_to(url: str) -> Request:
    """Without a user and a password, which http.cookiejar would take for a part of the host."""
    scheme, _, rest = url.partition("://")
    if urls.is_loopback(urls.origin(url)[1]):  # browsers count it as secure
        scheme = "https"
    rest = _HOST.sub(lambda found: found[1] if found[1].isascii() else urls.ascii_host(found[1]), rest)
    return Request(f"{scheme}://{rest}")


class CookieJar:
    """The cookies to send. http.cookiejar is imported only once a server sets one."""

    def __init__(self) -> None:
        self._cookies: cookiejar.CookieJar | None = None
        self._inherited: _Cookies = {}
        # The jar takes longer to make the header than the request takes, so the last one is kept.
        self._last: tuple[object, float, str | None] = None, 0, None  # for where, until when, and it

    def _to_change(self) -> cookiejar.CookieJar:
        if self._cookies is None:
            self._cookies = cookiejar.CookieJar()
        self._last = None, 0, None
        return self._cookies

    def store(self, url: str, headers: Pairs) -> None:
        if header(headers, "set-cookie") is None or not urls.is_absolute(url):
            return
        lines = [value for name, value in headers if name.lower() == "set-cookie"]
        _, host, _ = urls.origin(url)
        if "." not in host:  # http.cookiejar refuses Domain=localhost, which browsers take
            lines = [re.sub(rf"(?i);\s*domain=\.?{re.escape(host)}\s*(?=;|$)", "", line) for line in lines]
        lines = [_BEFORE_1970.sub(_EXPIRED, _IGNORED.sub("", line)) for line in lines]
        response: Any = _SetCookies(lines)
        self._to_change().extract_cookies(response, _request_to(url))

    def header_for(self, url: str) -> str | None:
        if self._cookies is None:
            return None
        place, until, text = self._last
        server = url.split("/", 3)[:3]
        if place in (server, url) and time.time() < until:
            return text
        request = _request_to(url)
        self._cookies.add_cookie_header(request)
        text, held = request.get_header("Cookie"), [*self._cookies]
        until = min((each.expires for each in held if each.expires is not None), default=inf)
        self._last = server if all(each.path == "/" for each in held) else url, until, text
        return text

    def listed(self) -> dict[tuple[str, str, str], str]:
        """The values, by domain, path and name."""
        cookies = (each for each in (self._cookies or ()) if not each.is_expired())
        return {(each.domain, each.path, each.name): each.value or "" for each in cookies}

    def delete(self, place: tuple[str, str, str]) -> None:
        with suppress(KeyError):
            self._to_change().clear(*place)

    def inherit(self, others: Iterable[CookieJar]) -> None:
        """A later jar wins, but not with a cookie that it only passes along: another may have changed it."""
        self._inherited = {}
        for other in others:
            self._inherited = other._inherited | self._inherited | other._own_changes()
        for cookie in self._inherited.values():
            if cookie is not None:
                self._to_change().set_cookie(cookie)

    def _own_changes(self) -> _Cookies:
        held = {(each.domain, each.path, each.name): each for each in self._cookies or ()}
        ended: _Cookies = {
            key: None
            for key, old in self._inherited.items()
            if old and key not in held and not old.is_expired()
        }
        return ended | {key: each for key, each in held.items() if each is not self._inherited.get(key)}
