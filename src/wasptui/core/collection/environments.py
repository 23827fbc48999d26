"""The variables and URLs that each environment has by itself, with no collection."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from wasptui.core import values
from wasptui.core.collection.workspace import Environment, Workspace
from wasptui.core.errors import KeptFromRunning, StepError
from wasptui.core.expressions import template
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.variables import Binding, Variables
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.collection.secret_commands import CommandRunner

_BARE_HOST = lazy_regex(r"(?:[\w.-]+:\d{1,5}|(?:[\w-]+\.)+[A-Za-z]{2,}|\d+(?:\.\d+){3})(?:/\S*)?")


class Environments:
    """Works out each environment's own variables and servers."""

    def __init__(
        self, workspace: Workspace, selected: Environment, given: Mapping[str, Binding], masker: Masker
    ) -> None:
        self._workspace = workspace
        self._selected = selected
        self._given = given
        self._masker = masker
        self._addresses: dict[tuple[str, str], str] = {}
        self._of_selected = self._declared(selected)

    def bindings(self, environment: Environment) -> Mapping[str, Binding]:
        """Those of the selected one gain each secret that is fetched."""
        return self._of_selected if environment is self._selected else self._declared(environment)

    def _declared(self, environment: Environment) -> dict[str, Binding]:
        bindings = {
            name: Binding(value, f"env {environment.name}", True) for name, value in environment.vars.items()
        }
        for name, key in environment.secret_keys.items():
            value = self._workspace.secret(key)
            unset = None if value else f"set {key} in the process environment or in .env"
            bindings[name] = Binding(value, f"secret {key}", unset=unset, is_from_outside=True)
        for name, command in environment.commands.items():
            bindings[name] = Binding(None, f"command {command}", unset="not fetched yet", awaits_command=True)
        return bindings

    @cached_property
    def _runner(self) -> CommandRunner:
        return CommandRunner(self._workspace.root)

    async def fetch(self, name: str) -> None:
        """Give a secret of the selected environment the output of its command. Raises StepError."""
        command = self._selected.commands[name]
        try:
            value = await self._runner.output_of(command)
        except StepError as error:
            raise KeptFromRunning(f"`{name}` has no value: `{command}` {error}") from None
        self._masker.add(value, name)
        self._of_selected[name] = Binding(value, self._of_selected[name].origin)

    def forget_failures(self) -> None:
        if self._selected.commands:
            self._runner.failures.clear()

    def variables(self, environment: Environment) -> Variables:
        """--var may fill a gap in another environment, but cannot move it."""
        own = self.bindings(environment)
        layers = (self._given, own) if environment is self._selected else (own, self._given)
        return Variables(layers, {}, self._masker, frozenset(environment.secrets))

    def address_of(self, environment: Environment, host: str) -> str:
        """The one that its `resolve` gives the host, or else the host. Raises StepError.

        It is worked out once, so that the lock and the transport cannot differ.
        """
        key = environment.name, urls.ascii_host(host)
        for name, text in environment.network.resolve:
            if key not in self._addresses and urls.ascii_host(name) == key[1]:
                address = template.render(text, self.variables(environment)).strip(" []")
                if not urls.is_host(address):
                    raise StepError(
                        f"`resolve` gives `{address}` for {name}; it takes an address or a name, with no port"
                    )
                self._addresses[key] = urls.ascii_host(address)
        return self._addresses.get(key, host)

    def whole_urls(self, environment: Environment, *texts: str | None) -> list[str]:
        """Those of the texts that are whole URLs, once their variables are filled in."""
        found = []
        for text in filter(None, texts):
            with suppress(StepError):
                url = urls.render(text.strip(), self.variables(environment))
                if urls.is_absolute(url) and urls.origin(url)[1]:
                    found.append(url)
        return found

    def urls_in_vars(self, environment: Environment) -> list[str]:
        return self.whole_urls(environment, *(f"<<{name}>>" for name in environment.vars))

    def named_urls(self, environment: Environment) -> list[str]:
        """The servers that it names in its own variables and secrets, as URLs or bare hosts. --var names none."""
        variables = Variables([self.bindings(environment)], {}, self._masker, frozenset(environment.secrets))
        found = []
        for name in (*environment.vars, *environment.secrets):
            with suppress(StepError):
                for value in map(str, values.leaves(variables(name))):
                    url = f"https://{value}" if _BARE_HOST.fullmatch(value) else value.strip()
                    if urls.is_absolute(url) and urls.origin(url)[1]:
                        found.append(url)
        return found

    def home_urls(self, environment: Environment, forced: str | None = None) -> list[str]:
        """Its base URL or, if it has none, the URLs in its variables."""
        base_url = forced or environment.base_url
        return self.whole_urls(environment, base_url) if base_url else self.urls_in_vars(environment)

    @cached_property
    def advice(self) -> dict[str, str]:
        """For each name that some environment defines, what to say if the selected one does not."""
        here = self._selected.name
        return {
            name: f"; `{other.name}` has it, so "
            + (f"add it to `{kind}` in [env.{here}]" if here else "choose an environment")
            for other in self._workspace.environments.values()
            for kind, names in (("vars", other.vars), ("secrets", other.secrets))
            for name in names
        }
