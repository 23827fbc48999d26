"""The hooks that are added by `--wasptui`."""

import fcntl
import os
from collections.abc import Generator
from fnmatch import fnmatch
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import pytest

from wasptui.core import api
from wasptui.core.errors import LoadError
from wasptui.core.secrets.masker import Masker
from wasptui.pytest_plugin.items import SUITE, CollectionFile, CollectionTest, marks_of
from wasptui.pytest_plugin.suite import Suite, describe
from wasptui.python_api import check_counts

_LOCK_FILE = pytest.StashKey[str]()


def pytest_configure(config: pytest.Config) -> None:
    suite = config.stash[SUITE] = _read_suite(config)
    for mark in sorted({mark for each in suite.collections.values() for mark in marks_of(each)}):
        config.addinivalue_line("markers", f"{mark}: wasptui collections")
    # A file or a test that is named on the command line narrows the choice, as it does for any other test.
    named = [Path(os.path.abspath(each.partition("::")[0])) for each in config.args]
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        named = []
    config.args += [str(path) for path in suite.paths if not any(each.is_relative_to(path) for each in named)]


def _read_suite(config: pytest.Config) -> Suite:
    paths = [config.invocation_params.dir / each for each in config.getoption("wasptui")]
    option = config.option
    policy = api.Policy(
        how_to_allow="pass --wasptui-allow-production",
        is_strict=option.wasptui_strict,
        retries=option.wasptui_retries,
        repeat=option.wasptui_repeat,
        own_origins_only=option.wasptui_own_origins_only,
    )
    try:
        check_counts(policy.retries, policy.repeat)
    except ValueError as error:
        raise pytest.UsageError(f"wasptui: {error}") from None
    try:
        suite = Suite(paths, option.wasptui_env, option.wasptui_allow_production, policy)
    except LoadError as error:
        raise pytest.UsageError(describe(error.problems, Masker())) from None
    for path, problems in suite.broken.items():
        if not path.is_file():  # pytest would never come to it
            raise pytest.UsageError(describe(problems, suite.masker))
    return suite


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Collections in a folder such as `build`, which pytest passes over, must not be dropped in silence."""
    if not any(fnmatch(collection_path.name, pattern) for pattern in config.getini("norecursedirs")):
        return None
    suite = config.stash[SUITE]
    holds_some = any(path.is_relative_to(collection_path) for path in (*suite.collections, *suite.broken))
    return False if holds_some and collection_path.is_dir() else None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> CollectionFile | None:
    suite = parent.config.stash[SUITE]
    if file_path in suite.collections or file_path in suite.broken:
        return CollectionFile.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """An app in this process may print or log a secret, and a fixture's traceback may show one."""
    report = yield
    if isinstance(item, CollectionTest):
        report.sections = [(title, item.masker.mask(text)) for title, text in report.sections]
        if report.failed and item.masker.holds_secret(report.longreprtext):
            report.longrepr = item.masker.mask(report.longreprtext)
        elif report.skipped and isinstance(report.longrepr, tuple):
            report.longrepr = (str(item.path), 1, report.longrepr[2])  # not the plugin's own line
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """xdist's hook: give a worker the file whose lock lets an `exclusive` collection run alone."""
    config = node.config
    if not any(map(config.stash[SUITE].is_exclusive, config.stash[SUITE].collections.values())):
        return
    if not node.gateway.spec.popen:
        raise pytest.UsageError("an `exclusive` collection cannot run alone among workers on other machines")
    if _LOCK_FILE not in config.stash:
        file = NamedTemporaryFile(prefix="wasptui-")  # noqa: SIM115
        config.add_cleanup(file.close)
        config.stash[_LOCK_FILE] = file.name
    node.workerinput["wasptui_lock_file"] = config.stash[_LOCK_FILE]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    """The lock is held around the fixtures too, since they may reset what an exclusive collection counts."""
    name = getattr(item.config, "workerinput", {}).get("wasptui_lock_file")
    if name is None:
        return (yield)
    is_exclusive = isinstance(item, CollectionTest) and item.config.stash[SUITE].is_exclusive(item.collection)
    with open(name) as file:
        fcntl.flock(file, fcntl.LOCK_EX if is_exclusive else fcntl.LOCK_SH)
        try:
            return (yield)
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough if a fixture has forked
