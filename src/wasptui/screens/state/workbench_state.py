"""Everything that one workbench has open."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.collection.loading import load_collection
from wasptui.core.collection.usage import Usage
from wasptui.core.collection.workspace import WORKSPACE_FILE, Environment, Workspace, find_workspace
from wasptui.core.editing.document import Document, Version
from wasptui.core.editing.drafts import Draft, Drafts
from wasptui.core.engine.connections import Connections
from wasptui.core.engine.target import Scope, Target
from wasptui.core.errors import LoadError
from wasptui.core.files import Stamp, stamp
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Binding, Variables
from wasptui.core.secrets.masker import Masker
from wasptui.screens.state.collection_index import CollectionIndex
from wasptui.screens.state.engine_thread import EngineThread
from wasptui.screens.state.live_run import LiveRun
from wasptui.screens.state.open_collection import OpenCollection
lazy from wasptui.core.editing.toml_writer import spell_members
lazy from wasptui.core.load.run import LoadRun
lazy from wasptui.core.protocols.catalogue import Catalogue
lazy from wasptui.core.protocols.channels.channel import Channel
lazy from wasptui.screens.state.repeated_run import RepeatedRun

_NO_MASK = Masker()


class Analysis(NamedTuple):
    """Which steps of a collection use which variables."""

    usage: Usage  # from a fresh start
    expected: dict[str, Binding]  # what `needs` and `data` will give


class WorkbenchState:
    """The open collections, the target, and the run under way."""

    def __init__(self, path: Path, workspace: Workspace, environment: Environment) -> None:
        self.index = CollectionIndex(path, masker := Masker())
        self._aim_at(workspace, environment, masker)
        self.follows_run = False  # the cursor moves with the run
        self.engine = EngineThread()
        self.drafts = Drafts(workspace)
        self._keeps_drafts = True
        self.run: LiveRun | None = None
        self.last_run: list[OpenCollection] = []  # the collections that it was asked to run
        self.load: LoadRun | None = None  # while it is on show
        self.load_form: dict[str, str] = {}  # as it was last filled in
        self.watch: RepeatedRun | None = None
        self.scratch_lines: list[str] = []
        self.watched_lines: list[str] = []
        self.is_revealing = False
        self.declined_literals: set[str] = set()
        self._workspace_stamps = self._stamps()
        self._analysis: tuple[object, Analysis] | None = None
        self.index.apply_changes(self.index.look(stops_at_first=True))
        self.blank = self.new_blank()
        self.opened = self.first_collection()

    def _aim_at(self, workspace: Workspace, environment: Environment, masker: Masker) -> None:
        self.target = Target(workspace, environment, masker=masker, load=self._load)
        self.connections = Connections(self.target)
        self.catalogues: dict[tuple[str | None, str], Catalogue] = {}  # by kind of step and URL
        self.declined_secrets: set[str] = set()  # missing ones that the user has chosen not to give
        self.trusted: set[str] = set()  # production environments about which the user wants no more questions

    def _load(self, path: Path) -> Collection:
        """A needed collection runs as it stands in the workbench, saved or not."""
        version = self.index.by_path[path].document.version if path in self.index.by_path else Version()
        return version.collection or load_collection(path)

    def new_blank(self) -> OpenCollection:
        """A collection with no file, which hosts a scratch request when nothing else can."""
        path = self.index.folder / ".scratch.toml"
        return self.index.open(Document(path, Version.of(path, "")))

    def first_collection(self) -> OpenCollection:
        return self.index.ordered[0] if self.index.by_path else self.blank

    @property
    def workspace(self) -> Workspace:
        return self.target.workspace

    @property
    def masker(self) -> Masker:
        """The one for the screen."""
        return _NO_MASK if self.is_revealing else self.target.masker

    @property
    def unsaved(self) -> list[OpenCollection]:
        return [opened for opened in self.index.ordered if opened.document.is_unsaved]

    @property
    def counted(self) -> list[OpenCollection]:
        """Those of the last run, while one of them is open."""
        return self.last_run if self.opened in self.last_run else [self.opened]

    def totals(self) -> Counter[str]:
        """Of steps, by outcome. A step with several rows, pages or items counts once."""
        if self.run:
            totals = Counter(step_state.status for step_state in self.run.step_states)
        else:
            totals = sum((opened.totals() for opened in self.counted), Counter[str]())
        totals["regressed"] = sum(opened.count_regressed() for opened in self.counted)
        return totals

    def variables(self, opened: OpenCollection) -> Variables:
        """For looking: before a run, it has the names that `needs` and `data` will give."""
        collection, scope = opened.collection or self.blank.without_scratch, opened.scope
        if (collection.needs or collection.data) and scope.inherited is None and not scope.row:
            scope = replace(scope, inherited=self.analysis(collection).expected)
        return self.target.variables(collection, scope)

    def analysis(self, collection: Collection) -> Analysis:
        needed = [opened.collection for opened in self.index.ordered] if collection.needs else None
        key = collection, self.target, tuple(self.target.overrides), needed
        if self._analysis is None or self._analysis[0] != key:
            try:
                scope = self.target.expected_scope(collection)
            except LoadError:  # running it says why
                scope = Scope()
            usage = self.target.usage(collection, scope)
            self._analysis = key, Analysis(usage, {**(scope.inherited or {}), **scope.row})
        return self._analysis[1]

    def catalogue_for(self, step: Step) -> Catalogue | None:
        return self.catalogues.get(catalogue_key(step))

    def channel_of(self, opened: OpenCollection, step: Step) -> Channel | None:
        """The socket or stream that the step names, if a run has opened it."""
        channels = self.connections.channels.get(opened.path)
        return channels.named.get(step.listen.name or "") if channels and step.listen else None

    def cancel_run(self) -> None:
        if self.run:
            self.run.cancel()
            self.run = None

    def use(self, workspace: Workspace, environment: Environment) -> None:
        """What was captured from one server is never sent to another."""
        old, connections = self.target, self.connections
        self._aim_at(workspace, environment, old.masker)
        self.cancel_run()
        if environment.production or environment.name != old.environment.name:
            self.watch = None
        self.engine.submit(connections.close())
        if _destination(environment) == _destination(old.environment):
            self.target.overrides = old.overrides
        else:
            first_url = None if old.workspace.environments else environment.base_url
            for opened in (self.blank, *self.index.ordered):
                if not (first_url and opened.collection and opened.collection.base_url == first_url):
                    opened.forget_runs()

    def _stamps(self) -> list[Stamp]:
        workspace = self.workspace
        files = [workspace.file, *workspace.dotenv_files]
        if not workspace.has_file:  # one may appear in any folder above
            files += (folder / WORKSPACE_FILE for folder in workspace.root.parents)
        return [stamp(file) for file in files]

    def reload_workspace(self) -> bool:
        """If its files have changed. A broken one raises LoadError once, and the last good one stays."""
        if (now := self._stamps()) == self._workspace_stamps:
            return False
        self._workspace_stamps = now
        workspace = find_workspace(self.workspace.root)
        name = self.target.environment.name if workspace.has_file else None  # an undo may have removed it
        environment = workspace.environment(name or None)
        has_moved = workspace.root in self.workspace.root.parents
        if has_moved:
            self.drafts.release()
            find_workspace(self.workspace.root)  # which can now move our drafts too
            self.drafts = Drafts(workspace, self.drafts.name)
        self.use(workspace, environment)
        if has_moved:
            self._workspace_stamps = self._stamps()
        return True

    def store_drafts(self, typing: dict[str, Any] | None) -> None:
        """`typing` is the state of an editor that is open on the current collection. Raises OSError."""
        if not self._keeps_drafts:
            return
        drafts = []
        for opened in (self.blank, *self.index.ordered):
            document, typed = opened.document, typing if opened is self.opened else None
            if typed or document.is_unsaved or opened.scratch:
                file = os.path.relpath(opened.path, self.workspace.root)
                scratch = spell_members(opened.scratch) if opened.scratch else None
                drafts.append(Draft(file, document.version.text, document.saved_text, scratch, typed))
        self.drafts.store(drafts)

    def drop_drafts(self) -> None:
        """For good: the user is quitting, and has said what becomes of each edit."""
        self._keeps_drafts = False
        self.drafts.store([])

    def close(self) -> None:
        self.cancel_run()
        if self.load:
            self.load.stop()
            self.load.stop()  # the second cuts off what is under way
            self.load.wait()
        self.engine.stop(self.connections.close())
        self.drafts.release()


def catalogue_key(step: Step) -> tuple[str | None, str]:
    return "graphql" if "graphql" in step.written else step.kind, step.url


def _destination(environment: Environment) -> object:
    return environment.name or "local", environment.base_url, environment.vars, environment.network
