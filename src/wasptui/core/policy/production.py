"""The lock on production. Every request passes it, redirects and logins included."""

import socket
from collections.abc import Iterable
from contextlib import suppress
lazy import ipaddress

from wasptui.core.collection.environments import Environments
from wasptui.core.collection.workspace import Environment, Workspace
from wasptui.core.errors import KeptFromRunning, Problem, StepError
from wasptui.core.model.network import Network
from wasptui.core.policy.rules import Policy
from wasptui.core.protocols.network import urls


class Locked(KeptFromRunning):
    """A request would reach production, and nobody has allowed that."""

    def __init__(self, environment: str, message: str) -> None:
        super().__init__(message)
        self.environment = environment


class ProductionLock:
    """Knows which servers are production's, as seen from the selected environment."""

    def __init__(self, workspace: Workspace, selected: Environment, environments: Environments) -> None:
        self.problems: list[Problem] = []  # why some production cannot be recognised
        self._selected = selected
        self._environments = environments
        own = environments.home_urls(selected) if selected.network.unix_socket and selected.base_url else []
        self._socket_origin = urls.origin(own[0]) if own else None
        self._by_place: dict[object, str] = {}
        for environment in workspace.environments.values():
            if environment.production:
                self._add(environment, environments, workspace)

    def _add(self, environment: Environment, environments: Environments, workspace: Workspace) -> None:
        def places(owner: Environment, found: Iterable[str]) -> set[object]:
            return {_place(url, owner.network) for url in found}

        selected, home = self._selected, environments.home_urls(environment)
        further = environments.whole_urls(environment, *environment.origins)
        named = places(environment, environments.named_urls(environment))
        if not selected.production:  # a vendor that both use is not production's own
            named -= places(selected, environments.named_urls(selected))
            named -= places(selected, environments.whole_urls(selected, selected.base_url, *selected.origins))
        own = named | places(environment, (*home, *further))
        for url in (*home, *further, *environments.named_urls(environment)):
            if _place(url, environment.network) in own:
                own.add(_place(self._resolved(url, environment), environment.network))
        self._by_place |= dict.fromkeys(own, environment.name)
        if len(further) < len(environment.origins) or (environment.base_url and not (home or further)):
            assert workspace.source
            key = "origins" if environment.origins else "base_url"
            message = (
                f"`{environment.name}` is a production environment, and its `{key}` has no value here, so it cannot "
                'be locked; write its address out: origins = ["https://api.example.com"]'
            )
            self.problems.append(workspace.source.problem(("env", environment.name, key), message))

    def _resolved(self, url: str, environment: Environment) -> str:
        """Its origin, with the address that the environment's `resolve` gives its host."""
        scheme, host, port = urls.origin(url)
        with suppress(StepError):  # then that environment can send nothing
            host = self._environments.address_of(environment, host)
        return urls.origin_text((scheme, host, port))

    def environment_of(self, url: str, policy: Policy) -> str | None:
        """The production environment that a request to this URL would touch."""
        if not (self._by_place or self._selected.production):
            return None
        network = self._selected.network
        owner = self._by_place.get(_place(url, network))
        if owner is None and network.resolve:
            owner = self._by_place.get(_place(self._resolved(url, self._selected), network))
        if owner is None and network.unix_socket and urls.origin(url) != self._socket_origin:
            owner = self._by_place.get(_place(url, Network()))  # the socket serves only the base URL
        if self._selected.production and (
            owner is None or self._selected.name not in policy.allowed_production
        ):
            return self._selected.name
        return owner

    def refusal_of_everything(self, policy: Policy) -> str | None:
        selected = self._selected
        if self.problems:
            return str(self.problems[0])
        if selected.production and selected.name not in policy.allowed_production:
            return (
                f"`{selected.name}` is a production environment, so nothing was sent; {policy.how_to_allow}"
            )
        return None

    def admit(self, url: str, policy: Policy) -> bool:
        """Raises Locked. True if it is production's, and allowed."""
        name = self.environment_of(url, policy)
        if name and name not in policy.allowed_production:
            host = urls.origin(url)[1]
            raise Locked(
                name, f"not sent: {host} is the production environment `{name}`; {policy.how_to_allow}"
            )
        return name is not None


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
