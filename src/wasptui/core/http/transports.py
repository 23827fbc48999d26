"""Choosing how to reach an origin: directly or by proxy, and with which TLS context."""

from __future__ import annotations

import ipaddress
import ssl
from contextlib import suppress
from functools import cached_property
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from wasptui.core.errors import StepError
from wasptui.core.http import urls
from wasptui.core.http.library import httpx

_NO_LIMIT = httpx.Limits(max_connections=None, max_keepalive_connections=None)


class Transports:
    """Connection pools, one an origin, made on first use."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str, str, int], httpx.AsyncHTTPTransport] = {}

    async def for_origin(self, origin: tuple[str, str, int]) -> httpx.AsyncHTTPTransport:
        if origin not in self._pools:
            # Loading the trust store takes tens of milliseconds, which plain http need not pay.
            context = self._tls if origin[0] == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            try:
                self._pools[origin] = httpx.AsyncHTTPTransport(
                    verify=context, proxy=_proxy_from_process(*origin), limits=_NO_LIMIT
                )
            except (ValueError, httpx.InvalidURL) as error:
                raise StepError(f"the proxy cannot be used: {error}") from None
        return self._pools[origin]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()


def _proxy_from_process(scheme: str, host: str, port: int) -> str | None:
    """HTTP_PROXY and its kin. Loopback never goes through one: the proxy's loopback is another machine."""
    proxies = getproxies_environment()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or urls.is_loopback(host) or proxy_bypass_environment(f"{host}:{port}", proxies):
        return None
    for entry in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"
