"""What stays open between steps, and between the workbench's runs."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from pathlib import Path

lazy import httpx

from wasptui.core.engine.target import Target
from wasptui.core.expressions import template
from wasptui.core.judge.model import Model
from wasptui.core.policy.rules import Policy
from wasptui.core.protocols.logins import Logins
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.open_channels import Channels
from wasptui.core.secrets import scanning
lazy from wasptui.core.protocols.network.transports import Transports


def load_for_requests() -> None:
    """What only some requests need. Loading it while others are under way would be in their times."""
    for name in ("httpx", "http.cookiejar"):
        import_module(name)


class Connections:
    """A target's connection pools, OAuth tokens and model client. Each is opened on first use."""

    def __init__(self, target: Target, transport: httpx.AsyncBaseTransport | None = None) -> None:
        """`transport` takes the network's place."""
        self.model = Model(target.workspace)
        self.logins = Logins()
        self.descriptions: dict[object, object] = {}
        self.channels: defaultdict[Path, Channels] = defaultdict(Channels)  # by collection
        self.on_sent: Callable[[], object] | None = None  # for counting requests as a server would
        self._target = target
        self._transport = transport

    def start_afresh(self, policy: Policy) -> None:
        """For a new run, which tries again what has failed."""
        self.model.start_afresh()
        self.descriptions.clear()
        self.logins.start_afresh(policy.on_login)
        self._target.environments.forget_failures()

    @cached_property
    def transports(self) -> Transports:
        target, network = self._target, self._target.environment.network
        variables = target.environments.variables(target.environment)
        if network.proxy:
            network = network._replace(proxy=urls.render(network.proxy, variables))
            target.masker.learn(scanning.in_url("://" + str(network.proxy).rpartition("://")[2]))
        if network.ssh:
            network = network._replace(ssh=template.render(network.ssh, variables))
        if network.key_password:
            network = network._replace(key_password=template.render(network.key_password, variables))
            target.masker.add(network.key_password, "key_password")
        hosts = [urls.ascii_host(host) for host, _ in network.resolve]
        addresses = [target.environments.address_of(target.environment, host) for host in hosts]
        network = network._replace(resolve=tuple(zip(hosts, addresses, strict=True)))
        home = target.environments.whole_urls(target.environment, target.home_base_url)
        return Transports(network, [urls.origin(home[0])] if home else None, self._transport)

    async def close_channels(self, collection: Path) -> None:
        if channels := self.channels.pop(collection, None):
            await channels.close()

    async def close(self) -> None:
        for path in [*self.channels]:
            await self.close_channels(path)
        if "transports" in vars(self):
            await self.transports.close()
        await self.model.close()
