"""One collection's cookies."""

import re
from collections.abc import Iterable
from contextlib import suppress
lazy from http.cookiejar import Cookie
lazy from urllib.request import Request

lazy import httpx

from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.messages import header
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.network import urls

# By domain, path and name. None is one that a server has ended.
type _Cookies = dict[tuple[str, str, str], Cookie | None]

# Where http.cookiejar departs from browsers: it drops a cookie for these, and cannot read such a date.
_IGNORED = lazy_regex(r"(?i);\s*(?:domain\s*=?\s*|(?:version|port)\s*(?:=[^;]*)?)(?=;|$)")
_BEFORE_1970 = lazy_regex(r"(?i);\s*expires\s*=[^;]*[ -](?:(?:0\d|1[0-8])\d\d|19[0-6]\d) [^;]*")
_EXPIRED = "; Expires=Thu, 01 Jan 1970 00:00:01 GMT"


class CookieJar:
    """The cookies to send. http.cookiejar is imported only once a server sets one."""

    def __init__(self) -> None:
        self._cookies: httpx.Cookies | None = None
        self._inherited: _Cookies = {}

    def _jar(self) -> httpx.Cookies:
        if self._cookies is None:
            self._cookies = httpx.Cookies()
        return self._cookies

    def store(self, url: str, headers: Pairs) -> None:
        if header(headers, "set-cookie") is None or not urls.is_absolute(url):
            return
        lines = [value for name, value in headers if name.lower() == "set-cookie"]
        _, host, _ = urls.origin(url)
        if "." not in host:  # http.cookiejar refuses Domain=localhost, which browsers take
            lines = [re.sub(rf"(?i);\s*domain=\.?{re.escape(host)}\s*(?=;|$)", "", line) for line in lines]
        lines = [_BEFORE_1970.sub(_EXPIRED, _IGNORED.sub("", line)) for line in lines]
        set_cookies = [(b"set-cookie", line.encode()) for line in lines]
        self._jar().extract_cookies(
            httpx.Response(200, headers=set_cookies, request=httpx.Request("GET", url))
        )

    def header_for(self, url: str) -> str | None:
        if self._cookies is None:
            return None
        if urls.is_loopback(urls.origin(url)[1]):  # browsers count it as secure
            url = re.sub("(?i)^http:", "https:", url)
        request = Request(url)
        self._cookies.jar.add_cookie_header(request)
        return request.get_header("Cookie")

    def listed(self) -> dict[tuple[str, str, str], str]:
        """The values, by domain, path and name."""
        cookies = (each for each in (self._cookies.jar if self._cookies else ()) if not each.is_expired())
        return {(each.domain, each.path, each.name): each.value or "" for each in cookies}

    def delete(self, place: tuple[str, str, str]) -> None:
        with suppress(KeyError):
            self._jar().jar.clear(*place)

    def inherit(self, others: Iterable[CookieJar]) -> None:
        """A later jar wins, but not with a cookie that it only passes along: another may have changed it."""
        self._inherited = {}
        for other in others:
            self._inherited = other._inherited | self._inherited | other._own_changes()
        for cookie in self._inherited.values():
            if cookie is not None:
                self._jar().jar.set_cookie(cookie)

    def _own_changes(self) -> _Cookies:
        held = (
            {(each.domain, each.path, each.name): each for each in self._cookies.jar} if self._cookies else {}
        )
        ended: _Cookies = {
            key: None
            for key, old in self._inherited.items()
            if old and key not in held and not old.is_expired()
        }
        return ended | {key: each for key, each in held.items() if each is not self._inherited.get(key)}
