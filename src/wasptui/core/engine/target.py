"""What a run is aimed at, and what a collection's names stand for there. Nothing here sends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from wasptui.core.collection.environments import Environments
from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.needs import Needs
from wasptui.core.collection.usage import Usage
from wasptui.core.collection.workspace import Environment, Workspace, find_workspace
from wasptui.core.errors import KeptFromRunning, LoadError, Problem, StepError
from wasptui.core.expressions import template
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.steps import DEFAULT_SETTINGS, Collection, Settings, Step
from wasptui.core.model.variables import Binding, Variables
from wasptui.core.policy.inheritance import Home
from wasptui.core.policy.production import ProductionLock
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.cookies import CookieJar
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.collection.rows import load_rows, plain_spelling
lazy from wasptui.core.policy import confinement

type Row = dict[str, Binding]


@dataclass
class Scope:
    """What lasts from one step of a collection to the next."""

    captured: dict[str, Binding] = field(default_factory=dict)
    row: Row = field(default_factory=dict)
    inherited: dict[str, Binding] | None = None  # the [vars] of needed collections; None until they have run
    evaluated: dict[str, Any] = field(default_factory=dict)
    cookies: CookieJar = field(default_factory=CookieJar)


class Target:
    """An environment of a workspace, with the variables and the base URL that the user gave."""

    def __init__(
        self,
        workspace: Workspace,
        environment: Environment,
        *,
        given: Mapping[str, Any] | None = None,
        base_url: str | None = None,
        masker: Masker | None = None,
        load: Callable[[Path], Collection] = load_collection,
    ) -> None:
        self.workspace = workspace
        self.environment = environment
        self.masker = workspace.teach_secrets(Masker() if masker is None else masker)
        self.overrides: dict[str, Binding] = {}  # set by hand in the workbench; they beat everything
        self.forced_base_url = base_url
        self.local_origins: frozenset[urls.Origin] = frozenset()  # see `selection.with_local_origins`
        self._load = load
        self._given = {name: Binding(value, "--var") for name, value in (given or {}).items()}
        self.environments = Environments(workspace, environment, self._given, self.masker)
        self._from_environment = self.environments.bindings(environment)
        self.lock = ProductionLock(workspace, environment, self.environments)

    def reloaded(self) -> Target:
        """The same choices, on wasptui.toml and .env as they are now. Raises LoadError."""
        workspace, name = find_workspace(self.workspace.root), self.environment.name
        environment = workspace.environment(name or None)
        if environment.name != name:
            raise LoadError(Problem("the default environment has changed; start again", workspace.file))
        return Target(workspace, environment, given=self.given, base_url=self.forced_base_url)

    @property
    def given(self) -> dict[str, Any]:
        return {name: binding.value for name, binding in self._given.items()}

    @property
    def home_base_url(self) -> str | None:
        """The base URL of a collection that has none of its own."""
        return self.forced_base_url or self.environment.base_url

    @cached_property
    def home_origins(self) -> frozenset[urls.Origin]:
        return frozenset(
            map(urls.origin, self.environments.home_urls(self.environment, self.forced_base_url))
        )

    @cached_property
    def further_origins(self) -> frozenset[urls.Origin]:
        return frozenset(
            map(urls.origin, self.environments.whole_urls(self.environment, *self.environment.origins))
        )

    def home(self, collection: Collection) -> Home:
        auth, has_base_url = self.environment.settings.auth, bool(self.home_base_url)
        return Home(self.base_url(collection), auth, self.home_origins, has_base_url, self.further_origins)

    def admit_confined(self, url: str, is_environments_login: bool = False) -> None:
        """Every request of a confined collection passes here. Raises StepError."""
        confinement.admit_url(url, self._own_origins(is_environments_login))

    def admit_own(self, url: str, is_environments_login: bool) -> None:
        """For a run that keeps to the environment's own origins. Raises KeptFromRunning."""
        origin = urls.origin(url)
        if origin in self.home_origins:
            return
        if origin not in self._own_origins(is_environments_login) and origin not in self.local_origins:
            if name := self.environment.name:
                advice = f"if it is yours, add it to `origins` in [env.{name}]"
            elif self.workspace.environments:
                advice = "choose an environment"
            else:
                advice = "if it is yours, add an environment with that `base_url`, or pass it as --base-url"
            raise KeptFromRunning(
                f"not sent: {urls.origin_text(origin)} is not one of the environment's own origins; {advice}"
            )

    def _own_origins(self, is_environments_login: bool) -> frozenset[urls.Origin]:
        origins = self.home_origins | self.further_origins
        if is_environments_login and (auth := self.environment.settings.auth):
            logins = self.environments.whole_urls(
                self.environment, *map(auth.get, ("token_url", "device_url", "authorize_url"))
            )
            origins = origins.union(map(urls.origin, logins))
        return origins

    def admit_file(self, collection: Collection, path: Path) -> None:
        """Every file that a collection names passes here. Raises StepError."""
        if collection.confined:
            confinement.admit_file(self.workspace, path)

    def needs(self) -> Needs:
        return Needs(self._load, self.admit_file)

    def variables(self, collection: Collection, scope: Scope, is_sending: bool = False) -> Variables:
        """The workspace's own functions run only if it `is_sending`."""
        own = {name: Binding(value, collection.path.name, True) for name, value in collection.vars.items()}
        fixed = self._given, self.columns(collection, scope.row), self._from_environment, own, scope.inherited
        return Variables(
            (self.overrides, scope.captured, *filter(None, fixed)),
            scope.evaluated,
            self.masker,
            collection.secret_names.union(self.environment.secrets),
            self.environments.advice,
            self.workspace.functions,
            collection.confined,
            is_sending,
        )

    def attachments(self, collection: Collection) -> Attachments:
        return Attachments(collection.folder, partial(self.admit_file, collection))

    def rows(self, collection: Collection) -> list[Row]:
        """One empty row for a collection with no `data`. Raises LoadError."""
        if not collection.data:
            return [{}]
        try:
            path = self.attachments(collection).path(collection.data)
        except StepError as error:
            raise LoadError(collection.source.problem(("data",), str(error))) from None
        return [
            {name: Binding(value, f"{path.name} row {number}") for name, value in row.items()}
            for number, row in enumerate(load_rows(path), 1)
        ]

    def columns(self, collection: Collection, row: Row) -> Row:
        """The row, in which a column such as `City` also gives the `city` that the collection uses."""
        if not row:
            return row
        by_spelling = {plain_spelling(name): binding for name, binding in row.items()}
        used = {
            *collection.used_names,
            *template.variables(
                (self.environment.vars, self.environment.base_url, self.environment.settings)
            ),
        }
        return {
            name: by_spelling[key] for name in used if (key := plain_spelling(name)) in by_spelling
        } | dict(row)

    def expected_scope(self, collection: Collection, needs: Needs | None = None) -> Scope:
        """The names that `needs` and `data` will have given by the first step. Raises LoadError."""
        inherited = {
            name: Binding(None, needed.path.name, unset=f"{needed.path.name} has not run yet")
            for needed in (needs or self.needs()).all(collection)
            for name in (*needed.vars, *(name for step in needed.steps for name in step.gives))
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
        return step.settings.over(self.shared_settings(collection))

    def shared_settings(self, collection: Collection) -> Settings:
        """Those of a step that has none of its own."""
        return collection.settings.over(self.environment.settings.over(DEFAULT_SETTINGS))
