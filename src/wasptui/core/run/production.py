"""The lock on production. Every request passes it, redirects and logins included."""

import ipaddress
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from wasptui.core.collection.workspace import Environment, Network
from wasptui.core.errors import StepError
from wasptui.core.http import urls


class Locked(StepError):
    def __init__(self, environment: str, message: str) -> None:
        super().__init__(message)
        self.environment = environment


class ProductionLock:
    def __init__(
        self,
        selected: Environment,
        environments: Iterable[Environment],
        urls_of: Callable[[Environment], list[str]],
    ) -> None:
        self.opened: set[str] = set()  # the names of the environments that the user has allowed
        self.how_to_open = "pass --allow-production"
        self._selected = selected
        own = urls_of(selected) if selected.network.unix_socket and selected.base_url else []
        self._socket_origin = urls.origin(own[0]) if own else None
        self._by_place = {
            _place(base_url, environment.network): environment.name
            for environment in environments
            if environment.production
            for base_url in urls_of(environment)
        }

    def environment_of(self, url: str) -> str | None:
        """The production environment that a request to this URL would touch."""
        if not (self._by_place or self._selected.production):
            return None
        network = self._selected.network
        owner = self._by_place.get(_place(url, network))
        if owner is None and network.unix_socket and urls.origin(url) != self._socket_origin:
            owner = self._by_place.get(_place(url, Network()))  # the socket serves only the base URL
        if self._selected.production and (owner is None or self._selected.name not in self.opened):
            return self._selected.name
        return owner

    @property
    def refusal_of_everything(self) -> str | None:
        selected = self._selected
        if selected.production and selected.name not in self.opened:
            return f"`{selected.name}` is a production environment, so nothing was sent; {self.how_to_open}"
        return None

    def admit(self, url: str) -> None:
        if (name := self.environment_of(url)) and name not in self.opened:
            host = urls.origin(url)[1]
            raise Locked(name, f"not sent: {host} is the production environment `{name}`; {self.how_to_open}")


def _place(url: str, network: Network) -> object:
    """Equal for every spelling of one server, over http and https alike."""
    _, host, port = urls.origin(url)
    port = 443 if port == 80 else port
    is_here = host == "localhost" or host.endswith(".localhost")
    with suppress(OSError, ValueError):
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
        address = getattr(address, "ipv4_mapped", None) or address
        host, is_here = str(address), address.is_loopback or address.is_unspecified
    if is_here:  # which machine that is depends on the way there
        return network.ssh and network.ssh.rpartition("@")[2], network.unix_socket, port
    try:
        return host.encode("idna").lower().rstrip(b"."), port
    except UnicodeError:
        return host, port
