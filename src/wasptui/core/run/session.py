"""What lasts across steps: a Session for one environment, and a Scope for one collection."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wasptui.core.collection.attachments import Attachments
from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.model import DEFAULT_SETTINGS, Collection, Settings, Step
from wasptui.core.collection.needs import Needs
from wasptui.core.collection.usage import Usage
from wasptui.core.collection.variables import Binding, Variables
from wasptui.core.collection.workspace import Environment, Workspace
from wasptui.core.errors import LoadError, StepError
from wasptui.core.http import urls
from wasptui.core.http.cookies import CookieJar
from wasptui.core.language import template
from wasptui.core.masking import Masker
from wasptui.core.run import confinement
from wasptui.core.run.production import ProductionLock
from wasptui.core.verdict.model import KEY_NAME, Model

if TYPE_CHECKING:
    from wasptui.core.http.oauth import Login
    from wasptui.core.http.transports import Transports


@dataclass
class Scope:
    captured: dict[str, Binding] = field(default_factory=dict)
    row: dict[str, Binding] = field(default_factory=dict)
    inherited: dict[str, Binding] | None = None  # the [vars] of needed collections; None until they have run
    evaluated: dict[str, Any] = field(default_factory=dict)
    cookies: CookieJar = field(default_factory=CookieJar)


class Session:
    def __init__(
        self,
        workspace: Workspace,
        environment: Environment,
        *,
        given: Mapping[str, str] | None = None,
        base_url: str | None = None,
        masker: Masker | None = None,
        load: Callable[[Path], Collection] = load_collection,
    ) -> None:
        self.workspace = workspace
        self.environment = environment
        self.masker = Masker() if masker is None else masker
        self.model = Model(workspace)
        self._load = load
        self.overrides: dict[str, Binding] = {}  # set by hand in the workbench; they beat everything
        self.logins: dict[object, Login] = {}
        self.forced_base_url = base_url
        self._transports: Transports | None = None
        self._given = {name: Binding(value, "--var") for name, value in (given or {}).items()}
        self._from_environment = self._bindings_of(environment)
        # Other environments' secrets too: a server may echo one, and a file may quote one.
        for other in (environment, *workspace.environments.values()):
            self.masker.add([workspace.secret(key) for key in other.secrets.values()])
        self.masker.add([workspace.secret(key) for key in (KEY_NAME, workspace.judge.api_key_env) if key])
        self.lock = ProductionLock(environment, workspace.environments.values(), self._home_urls)

    def _bindings_of(self, environment: Environment) -> dict[str, Binding]:
        bindings = {
            name: Binding(value, f"env {environment.name}", True) for name, value in environment.vars.items()
        }
        for name, key in environment.secrets.items():
            value = self.workspace.secret(key)
            unset = None if value else f"set {key} in the process environment or in .env"
            bindings[name] = Binding(value, f"secret {key}", unset=unset)
        return bindings

    def _variables_of(self, environment: Environment) -> Variables:
        """With no collection. --var may fill a gap in another environment, but cannot move it."""
        layers = [self._given, self._bindings_of(environment)]
        return Variables(
            layers[:: 1 if environment is self.environment else -1],
            {},
            self.masker,
            frozenset(environment.secrets),
        )

    def _base_url_of(self, environment: Environment, text: str | None = None) -> str | None:
        with suppress(StepError):
            url = urls.render((text or environment.base_url or "").strip(), self._variables_of(environment))
            return url if urls.is_absolute(url) and urls.origin(url)[1] else None
        return None

    def _urls_of(self, environment: Environment, *texts: str | None) -> list[str]:
        return [url for text in texts if text and (url := self._base_url_of(environment, text))]

    def _urls_in_vars(self, environment: Environment) -> list[str]:
        return self._urls_of(environment, *(f"<<{name}>>" for name in environment.vars))

    def _home_urls(self, environment: Environment, forced: str | None = None) -> list[str]:
        """Its base URL or, if it has none, the URLs in its variables."""
        base_url = forced or environment.base_url
        return self._urls_of(environment, base_url) if base_url else self._urls_in_vars(environment)

    @cached_property
    def home_origins(self) -> frozenset[urls.Origin]:
        return frozenset(map(urls.origin, self._home_urls(self.environment, self.forced_base_url)))

    @cached_property
    def own_origins(self) -> frozenset[urls.Origin]:
        """Those that the environment names, as its base URL or in a variable."""
        return self.home_origins.union(map(urls.origin, self._urls_in_vars(self.environment)))

    def admit_url(self, collection: Collection, url: str, is_environments_login: bool = False) -> None:
        """Every request passes here. Raises StepError."""
        self.lock.admit(url)
        if collection.confined:
            auth = (self.environment.settings.auth if is_environments_login else None) or {}
            logins = self._urls_of(self.environment, auth.get("token_url"), auth.get("device_url"))
            confinement.admit_url(url, self.home_origins.union(map(urls.origin, logins)))

    def admit_file(self, collection: Collection, path: Path) -> None:
        """Every file that a collection names passes here. Raises StepError."""
        if collection.confined:
            confinement.admit_file(self.workspace, path)

    def needs(self) -> Needs:
        return Needs(self._load, self.admit_file)

    @property
    def transports(self) -> Transports:
        if self._transports is None:
            from wasptui.core.http.transports import Transports

            network = self.environment.network
            if network.proxy:
                network = network._replace(
                    proxy=urls.render(network.proxy, self._variables_of(self.environment))
                )
                self.masker.learn_url("://" + str(network.proxy).rpartition("://")[2])
            if network.ssh:
                network = network._replace(
                    ssh=template.render(network.ssh, self._variables_of(self.environment))
                )
            base_url = self._base_url_of(self.environment, self.forced_base_url)
            self._transports = Transports(network, [urls.origin(base_url)] if base_url else None)
        return self._transports

    @cached_property
    def advice(self) -> dict[str, str]:
        """For each name that some environment defines, what to say if this one does not."""
        here = self.environment.name
        return {
            name: f"; `{other.name}` has it, so "
            + (f"add it to `{kind}` in [env.{here}]" if here else "choose an environment")
            for other in self.workspace.environments.values()
            for kind, names in (("vars", other.vars), ("secrets", other.secrets))
            for name in names
        }

    def variables(self, collection: Collection, scope: Scope) -> Variables:
        own = {name: Binding(value, collection.path.name, True) for name, value in collection.vars.items()}
        layers = (
            self.overrides,
            scope.captured,
            self._given,
            scope.row,
            self._from_environment,
            own,
            scope.inherited or {},
        )
        return Variables(
            layers,
            scope.evaluated,
            self.masker,
            collection.secret_names.union(self.environment.secrets),
            self.advice,
        )

    def attachments(self, collection: Collection) -> Attachments:
        return Attachments(collection.path.parent, partial(self.admit_file, collection))

    def rows(self, collection: Collection) -> list[dict[str, Binding]]:
        """One empty row for a collection with no `data`. Raises LoadError."""
        if not collection.data:
            return [{}]
        from wasptui.core.collection.rows import load_rows

        try:
            path = self.attachments(collection).path(collection.data)
        except StepError as error:
            raise LoadError(collection.source.problem(("data",), str(error))) from None
        return [
            {name: Binding(value, f"{path.name} row {number}") for name, value in row.items()}
            for number, row in enumerate(load_rows(path), 1)
        ]

    def expected_scope(self, collection: Collection, needs: Needs | None = None) -> Scope:
        """The names that `needs` and `data` will have given by the first step. Raises LoadError."""
        inherited = {
            name: Binding(None, needed.path.name, unset=f"{needed.path.name} has not run yet")
            for needed in (needs or self.needs()).all(collection)
            for name in (*needed.vars, *(name for step in needed.steps for name in step.extract))
        }
        return Scope(row=self.rows(collection)[0], inherited=inherited)

    def usage(self, collection: Collection, scope: Scope) -> Usage:
        auth = collection.settings.over(self.environment.settings).auth
        return Usage(
            collection, self.base_url(collection), auth, self.variables(collection, scope).bindings()
        )

    def base_url(self, collection: Collection) -> str | None:
        return self.forced_base_url or collection.base_url or self.environment.base_url

    def settings(self, collection: Collection, step: Step) -> Settings:
        return step.settings.over(collection.settings).over(self.environment.settings).over(DEFAULT_SETTINGS)

    async def close(self) -> None:
        if self._transports:
            await self._transports.close()
        await self.model.close()
