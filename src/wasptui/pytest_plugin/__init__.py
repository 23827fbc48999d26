"""The pytest plugin's options and fixtures. Every pytest run loads this, so the rest waits for `--wasptui`."""

from collections.abc import Mapping
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("wasptui").addoption
    add(
        "--wasptui",
        action="append",
        default=[],
        metavar="PATH",
        help="run each collection in this file or folder as a test; it can be repeated",
    )
    add("--wasptui-env", metavar="NAME", help="an environment of wasptui.toml")
    add("--wasptui-allow-production", action="store_true", help="let requests reach production")
    add("--wasptui-strict", action="store_true", help="a mock, a skip or a retry fails the test")
    add("--wasptui-retries", type=int, metavar="N", help="retry a request at most N times; 0 retries none")
    add("--wasptui-repeat", type=int, default=1, metavar="N", help="run each collection N times")
    add("--wasptui-own-origins-only", action="store_true", help="refuse requests to other origins")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("wasptui"):
        # A lazy import would not do: pytest reads every name in a plugin.
        config.pluginmanager.import_plugin("wasptui.pytest_plugin.collecting")


@pytest.fixture
def wasptui_vars() -> Mapping[str, Any]:
    """Override it to give variables to the collections."""
    return {}


@pytest.fixture
def wasptui_base_url() -> str | None:
    """Override it to replace the base URL of every collection."""
    return None


@pytest.fixture
def wasptui_transport() -> object:
    """Override it to test an app in this process: give httpx.ASGITransport(app)."""
    return None
