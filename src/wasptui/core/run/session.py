"""What lasts across steps: a Session for one environment, and a Scope for one collection."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wasptui.core.collection.model import DEFAULT_SETTINGS, Collection, Settings, Step
from wasptui.core.collection.usage import Usage
from wasptui.core.collection.variables import Binding, Variables
from wasptui.core.collection.workspace import Environment, Workspace
from wasptui.core.http.cookies import CookieJar
from wasptui.core.masking import Masker
from wasptui.core.verdict.model import KEY_NAME, Model

if TYPE_CHECKING:
    from wasptui.core.http.transports import Transports


@dataclass
class Scope:
    captured: dict[str, Binding] = field(default_factory=dict)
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
    ) -> None:
        self.workspace = workspace
        self.environment = environment
        self.masker = Masker() if masker is None else masker
        self.model = Model(workspace)
        self.overrides: dict[str, Binding] = {}  # set by hand in the workbench; they beat everything
        self._base_url = base_url
        self._transports: Transports | None = None
        self._given = {name: Binding(value, "--var") for name, value in (given or {}).items()}
        origin = f"env {environment.name}"
        self._from_environment = {
            name: Binding(value, origin, True) for name, value in environment.vars.items()
        }
        for name, key in environment.secrets.items():
            value = workspace.secret(key)
            unset = None if value else f"set {key} in the process environment or in .env"
            self._from_environment[name] = Binding(value, f"secret {key}", unset=unset)
        # Other environments' secrets too: a server may echo one, and a file may quote one.
        for other in (environment, *workspace.environments.values()):
            self.masker.add([workspace.secret(key) for key in other.secrets.values()])
        self.masker.add(workspace.secret(KEY_NAME))

    @property
    def transports(self) -> Transports:
        if self._transports is None:
            from wasptui.core.http.transports import Transports

            self._transports = Transports()
        return self._transports

    def variables(self, collection: Collection, scope: Scope) -> Variables:
        own = {name: Binding(value, collection.path.name, True) for name, value in collection.vars.items()}
        layers = (self.overrides, scope.captured, self._given, self._from_environment, own)
        return Variables(
            layers, scope.evaluated, self.masker, collection.secret_names.union(self.environment.secrets)
        )

    def usage(self, collection: Collection, scope: Scope) -> Usage:
        return Usage(collection, self.base_url(collection), self.variables(collection, scope).bindings())

    def base_url(self, collection: Collection) -> str | None:
        return self._base_url or collection.base_url or self.environment.base_url

    def settings(self, collection: Collection, step: Step) -> Settings:
        return step.settings.over(collection.settings).over(self.environment.settings).over(DEFAULT_SETTINGS)

    async def close(self) -> None:
        if self._transports:
            await self._transports.close()
        await self.model.close()
