"""Choosing how to reach an origin: directly, by proxy, socket or ssh, and with which TLS context."""

import ipaddress
import ssl
from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from wasptui.core.errors import StepError
from wasptui.core.model.network import Network
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.failures import raised_in_process
from wasptui.core.protocols.network.tls import tls_context
from wasptui.core.protocols.network.urls import Origin
lazy from wasptui.core.protocols.network.tunnel import Tunnel

_NO_LIMIT = httpx.Limits(max_connections=None, max_keepalive_connections=None)


class _InProcess(httpx.AsyncBaseTransport):
    """Keeps an app's own OSError or TimeoutError from being explained, and retried, as the network's."""

    def __init__(self, inner: httpx.AsyncBaseTransport) -> None:
        self._inner = inner

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self._inner.handle_async_request(request)
        except OSError as error:
            raise raised_in_process(error) from error


class Transports:
    """Connection pools, one an origin, made on first use."""

    def __init__(
        self,
        network: Network,
        socket_origins: Container[Origin] | None = None,
        custom: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        """A unix socket serves only `socket_origins`, if given. `custom` takes the network's place."""
        self._custom = None if custom is None else _InProcess(custom)
        self.is_custom = custom is not None
        self._network = network
        self._socket_origins = socket_origins
        self._pools: dict[Origin, httpx.AsyncHTTPTransport] = {}
        self._tunnels: dict[Origin, Tunnel] = {}

    async def for_origin(self, origin: Origin) -> httpx.AsyncBaseTransport:
        if self._custom is not None:
            return self._custom
        if origin in self._tunnels and self._tunnels[origin].should_reopen:
            self._tunnels.pop(origin).close()
            if stale := self._pools.pop(origin, None):
                await stale.aclose()
        if origin not in self._pools:
            self._pools[origin] = self._new_pool(origin)
        pool = self._pools[origin]
        if origin in self._tunnels:
            await self._tunnels[origin].wait_until_open()
        return pool

    def _new_pool(self, origin: Origin) -> httpx.AsyncHTTPTransport:
        # Loading the trust store takes tens of milliseconds, which plain http need not pay.
        context = self._tls if origin[0] == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        socket = self._socket(origin)
        if self._network.ssh:
            self._tunnels[origin] = Tunnel(
                self._network.ssh, httpx.URL(host=origin[1]).raw_host.decode(), origin[2]
            )
            socket = str(self._tunnels[origin].socket)
        try:
            return httpx.AsyncHTTPTransport(
                verify=context,
                proxy=self._proxy(origin),
                uds=socket,
                http2=self._network.http2,
                limits=_NO_LIMIT,
            )
        except (ValueError, httpx.InvalidURL) as error:
            raise StepError(f"the proxy cannot be used: {error}") from None

    def _socket(self, origin: Origin) -> str | None:
        serves = self._socket_origins is None or origin in self._socket_origins
        return str(self._network.unix_socket) if self._network.unix_socket and serves else None

    def _proxy(self, origin: Origin) -> str | None:
        if self._network.ssh or self._socket(origin):
            return None
        proxy = _proxy_from_process(*origin) if self._network.proxy is None else self._network.proxy
        if not proxy:
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def first_hop(self, origin: Origin) -> str | None:
        """What we connect to, in words, where that is not the origin itself."""
        if self._network.ssh:
            return f"the ssh tunnel to {self._network.ssh}"
        if proxy := self._proxy(origin):
            return f"the proxy {proxy.rpartition('@')[2]}"
        return self._socket(origin) and f"the socket {self._socket(origin)}"

    def tunnel_refusal(self, origin: Origin) -> str | None:
        return self._tunnels[origin].refusal() if origin in self._tunnels else None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._network)

    async def close(self) -> None:
        try:
            while self._pools:
                await self._pools.popitem()[1].aclose()
        finally:
            while self._tunnels:
                self._tunnels.popitem()[1].close()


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
    return proxy
