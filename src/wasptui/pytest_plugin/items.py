"""A collection's file and its test, as pytest sees them."""

import re
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from wasptui.core.errors import LoadError
from wasptui.core.model.steps import Collection
from wasptui.core.text import visible
from wasptui.pytest_plugin.suite import Suite, describe
from wasptui.python_api import Result, Transport

SUITE = pytest.StashKey[Suite]()

_MARK_NAME = re.compile(r"[A-Za-z][\w-]*")
# As marks, these tags would change what the test does.
_PYTESTS_MARKS = ("filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail")


def marks_of(collection: Collection) -> list[str]:
    tags = [tag for tag in collection.tags if _MARK_NAME.fullmatch(tag) and tag not in _PYTESTS_MARKS]
    return ["wasptui", *tags]


class CollectionFile(pytest.File):
    """Holds one test. A broken file is a collection error, which no `-k` or `-m` can deselect."""

    def collect(self) -> Iterator[pytest.Item]:
        suite = self.config.stash[SUITE]
        if problems := suite.broken.get(self.path):
            raise self.CollectError(describe(problems, suite.masker))
        collection = suite.collections[self.path]
        name = visible(suite.masker.mask(collection.name))
        test = CollectionTest.from_parent(self, name=name, collection=collection)
        for mark in marks_of(collection):
            test.add_marker(mark)
        yield test


class CollectionTest(pytest.Function):
    """A collection with those that it needs. It is a Function because only those get fixtures."""

    def __init__(self, *, collection: Collection, **options: Any) -> None:
        def test(
            wasptui_base_url: str | None, wasptui_vars: Mapping[str, Any], wasptui_transport: Transport | None
        ) -> None:
            # With no traceback, --showlocals has no variables to show.
            if failure := self._run(wasptui_base_url, wasptui_vars, wasptui_transport):
                pytest.fail(failure, pytrace=False)

        super().__init__(callobj=test, **options)
        self.collection = collection
        self.masker = self.config.stash[SUITE].masker

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _run(
        self, base_url: str | None, variables: Mapping[str, Any], transport: Transport | None
    ) -> str | None:
        """Gives the failure, masked."""
        suite = self.config.stash[SUITE]
        try:
            target = suite.target(base_url, variables, transport)
            self.masker = target.masker
            result = suite.run(self.collection, target, transport)
        except LoadError as error:
            return describe(error.problems, self.masker)
        except (Exception, BaseExceptionGroup) as error:  # the group holds a mock's pytest.fail
            return self.masker.mask("".join(traceback.format_exception(error)))
        if result.problems or result.report["steps_failed"]:
            return f"{_headline(result)}\n\n{result}"
        own_file = result.steps[-1].file  # it comes after those that it needs
        if all(step.outcome == "skipped" for step in result.steps if step.file == own_file):
            reason = result.report["collections"][-1]["steps"][0]["skipped"]
            pytest.skip(visible(f"every step is skipped: {reason}"))
        return None if result.passed else str(result)


def _headline(result: Result) -> str:
    """pytest's summary shows only the first line."""
    errors = (f"{step.name}: {error}" for step in result.steps for error in step.errors)
    return visible(next(iter(result.problems), None) or next(errors, "failed"))
