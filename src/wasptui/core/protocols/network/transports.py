"""Choosing how to reach an origin: directly, by proxy, socket or ssh, and with which TLS settings."""

import os
from collections import defaultdict
from collections.abc import Container
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import pycurl
lazy import httpx

from wasptui.core.errors import StepError
from wasptui.core.model.network import Network
from wasptui.core.protocols.network import proxies, urls
from wasptui.core.protocols.network.curl import CurlTransport, Options, Transfer
from wasptui.core.protocols.network.deadlines import Deadlines
from wasptui.core.protocols.network.pool import Pool
from wasptui.core.protocols.network.transport import Transport
from wasptui.core.protocols.network.urls import Origin
lazy from wasptui.core.protocols.network import negotiation
lazy from wasptui.core.protocols.network.custom import CustomTransport
lazy from wasptui.core.protocols.network.tls import tls_options
lazy from wasptui.core.protocols.network.tunnel import Tunnel

# A resumed session shows no certificate.
_WITH_CERTIFICATE: Options = {pycurl.OPT_CERTINFO: True, pycurl.SSL_SESSIONID_CACHE: False}
_MULTIPLEXED: Options = {pycurl.PIPEWAIT: True, pycurl.VERBOSE: True}
_ONLY_HTTP2: Options = {
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE,
    pycurl.HTTPPROXYTUNNEL: True,
    **_MULTIPLEXED,
}


class Transports:
    """A transport for each origin, made on first use."""

    def __init__(
        self,
        network: Network,
        socket_origins: Container[Origin] | None = None,
        custom: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        """A unix socket serves only `socket_origins`, if given. `custom` takes the network's place."""
        self._custom = None if custom is None else CustomTransport(custom)
        self.deadlines = Deadlines()
        self.is_custom = custom is not None
        self._network = network
        self._socket_origins = socket_origins
        self._addresses = dict(network.resolve)
        # A server may tie a Kerberos login to its connection, and gRPC's speak only HTTP/2, so those are kept apart.
        self._pools: defaultdict[tuple[bool, bool], Pool] = defaultdict(Pool)
        self._transports: defaultdict[Origin, dict[tuple[type[Transfer], bool], CurlTransport]] = defaultdict(
            dict
        )
        self._tunnels: dict[Origin, Tunnel] = {}
        self._first_hops: dict[Origin, str | None] = {}
        self._cleanup = ExitStack()

    async def for_origin(
        self, origin: Origin, negotiates: bool = False, is_grpc: bool = False, kind: type[Transfer] = Transfer
    ) -> Transport:
        if self._custom is not None:
            if negotiates or is_grpc:
                raise StepError(f"{'gRPC' if is_grpc else 'negotiate auth'} needs wasptui's own transport")
            return self._custom
        if self._tunnels:
            self._drop_failed_tunnel(origin)
        transports, kind = self._transports[origin], negotiation.Negotiation if negotiates else kind
        if not (transport := transports.get((kind, is_grpc))):
            options = {
                **self._options(origin),
                **(_ONLY_HTTP2 if is_grpc else {}),
                **(negotiation.OPTIONS if negotiates else {}),
            }
            transport = transports[kind, is_grpc] = CurlTransport(
                self._pools[negotiates, is_grpc], options, kind
            )
        if self._tunnels and origin in self._tunnels:
            await self._tunnels[origin].wait_until_open()
        return transport

    async def connection_options(self, origin: Origin) -> Options:
        """For a connection that is not in a pool."""
        if self.is_custom:
            raise StepError("this step needs a connection of its own, which the given transport cannot make")
        self._drop_failed_tunnel(origin)
        options = self._options(origin)
        if origin in self._tunnels:
            await self._tunnels[origin].wait_until_open()
        return options

    def _drop_failed_tunnel(self, origin: Origin) -> None:
        if origin in self._tunnels and self._tunnels[origin].should_reopen:
            self._tunnels.pop(origin).close()
            self._transports.pop(origin, None)

    def _options(self, origin: Origin) -> Options:
        scheme, _, port = origin
        network, address = self._network, self._address(origin)
        options: dict[int, Any] = {}
        if proxy := self._proxy(origin):
            options[pycurl.PROXY] = (proxy := proxies.for_libcurl(proxy)).encode()
            if proxy.startswith("http"):
                options[pycurl.HTTPPROXYTUNNEL] = scheme == "https" or address is not None
        if scheme == "https" or (proxy or "").startswith("https:"):
            options |= self._tls
        if scheme == "https":
            options |= _WITH_CERTIFICATE
            if network.http2 or network.http3:
                is_quic = network.http3 and not self.first_hop(origin)  # none of those carries UDP
                version = pycurl.CURL_HTTP_VERSION_3 if is_quic else pycurl.CURL_HTTP_VERSION_2TLS
                options |= {pycurl.HTTP_VERSION: version, **_MULTIPLEXED}
        if network.ssh:
            if origin not in self._tunnels:
                self._tunnels[origin] = Tunnel(network.ssh, address or urls.ascii_host(origin[1]), port)
            options[pycurl.UNIX_SOCKET_PATH] = bytes(self._tunnels[origin].socket)
        elif socket := self._socket(origin):
            options[pycurl.UNIX_SOCKET_PATH] = os.fsencode(socket)
        elif address:
            options[pycurl.CONNECT_TO] = [f"::{urls.bracketed(address)}:"]
        return options

    def _address(self, origin: Origin) -> str | None:
        """The one that `resolve` gives its host."""
        return self._addresses.get(urls.ascii_host(origin[1]))

    def _socket(self, origin: Origin) -> str | None:
        serves = self._socket_origins is None or origin in self._socket_origins
        return str(self._network.unix_socket) if self._network.unix_socket and serves else None

    def _proxy(self, origin: Origin) -> str | None:
        if self._network.ssh or self._socket(origin):
            return None
        if self._network.proxy is not None:
            return self._network.proxy
        return None if urls.is_loopback(self._address(origin) or "") else proxies.from_process(*origin)

    def first_hop(self, origin: Origin) -> str | None:
        """What we connect to, in words, where that is not the origin itself."""
        if self._network.ssh:
            return f"the ssh tunnel to {self._network.ssh}"
        if proxy := self._proxy(origin):
            kind = "https proxy" if proxy.lower().startswith("https:") else "proxy"
            return f"the {kind} {proxy.rpartition('@')[2]}"
        return self._socket(origin) and f"the socket {self._socket(origin)}"

    def peer(self, origin: Origin, address: str) -> str:
        """What a connection to `address` reached, in words."""
        if origin not in self._first_hops:
            self._first_hops[origin] = self.first_hop(origin)
        return self._first_hops[origin] or address

    def tunnel_refusal(self, origin: Origin) -> str | None:
        return self._tunnels[origin].refusal() if origin in self._tunnels else None

    @cached_property
    def _tls(self) -> Options:
        return tls_options(self._network, self._cleanup)

    async def close(self) -> None:
        self.deadlines.close()
        with self._cleanup:
            while self._tunnels:
                self._cleanup.callback(self._tunnels.popitem()[1].close)
            while self._pools:
                self._pools.popitem()[1].close()
            while self._transports:
                for transport in self._transports.popitem()[1].values():
                    transport.close()
