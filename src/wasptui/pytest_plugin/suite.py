"""The collections that `--wasptui` names, read once, and running one of them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wasptui import python_api
from wasptui.core import api
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, Problem
from wasptui.core.model.steps import Collection
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import visible


class Suite:
    """What the tests of one pytest run share."""

    def __init__(
        self, paths: Iterable[Path], env: str | None, allows_production: bool, policy: api.Policy
    ) -> None:
        """Raises LoadError."""
        self.paths = [Path(os.path.abspath(path)) for path in paths]
        self._env = env
        self._workspace, self._found = api.find(self.paths)
        self._plain_target = api.open_target(self._workspace, self._found, env)
        self._needs = self._plain_target.needs()
        self._checked_names: set[str] = set()
        self._policy = replace(
            policy, allowed_production=frozenset(self._workspace.environments if allows_production else ())
        )
        self.masker = self._plain_target.masker  # knows the workspace's secrets, but none that a run learns
        selection = api.select(self._plain_target, self._found)
        self.collections = {job.collection.path: job.collection for job in selection.jobs}
        self.broken = selection.broken
        for collection in self.collections.values():
            self._needs.know(collection)

    def is_exclusive(self, collection: Collection) -> bool:
        """It, or one that it needs."""
        try:
            needed = self._needs.all(collection)
        except LoadError:  # its test will say why
            needed = []
        return any(each.exclusive for each in (collection, *needed))

    def target(
        self, base_url: str | None, variables: Mapping[str, Any], transport: python_api.Transport | None
    ) -> Target:
        """Raises LoadError for a variable that nothing uses."""
        if variables.keys() - self._checked_names:  # the check may read the whole workspace
            api.open_target(self._workspace, self._found, self._env, base_url, variables)
            self._checked_names.update(variables)
        return python_api.make_target(self._workspace, self._env, base_url, variables, transport)

    def run(
        self, collection: Collection, target: Target, transport: python_api.Transport | None
    ) -> python_api.Result:
        if python_api.is_loop_running():
            raise RuntimeError("a fixture has left an event loop running, so wasptui cannot start its own")
        selection = api.Selection(target, [api.Job(collection)])
        with python_api.new_runner() as runner:
            return runner.run(python_api.execute(selection, self._policy, transport))


def describe(problems: Iterable[Problem], masker: Masker) -> str:
    lines = []
    for problem in map(masker.mask_problem, problems):
        lines.append(str(problem))
        if problem.source:
            lines.append(f"  {problem.line:>4} | {problem.source}")
    return "\n".join(map(visible, lines))
