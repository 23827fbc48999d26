import os

import pytest
from support import Claude, Project, Server, apps, programs

_CLEARED = ("CI", "NO_COLOR", "FORCE_COLOR", "NETRC", "SSL_CERT_FILE", "SSL_CERT_DIR", "TMUX")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the developer's keys, proxies or configuration."""
    for name in list(os.environ):
        if (
            name.startswith(("ANTHROPIC_", "GITHUB_", "XDG_"))
            or name.lower().endswith("_proxy")
            or name in _CLEARED
        ):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    return folder


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def other_server():
    with Server() as running:
        yield running


@pytest.fixture
def claude(monkeypatch):
    with Claude() as running:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", running.KEY)
        yield running


@pytest.fixture
def project(tmp_path, server, monkeypatch):
    """The working directory: a workspace whose one environment, `local`, points at `server`."""
    monkeypatch.chdir(tmp_path)
    created = Project(tmp_path, server.url)
    created.configure()
    return created


@pytest.fixture(scope="session")
def httpbin():
    from httpbin import app

    with apps.serving(app) as url:
        yield url


@pytest.fixture(scope="session")
def nginx():
    with programs.nginx() as running:
        yield running


@pytest.fixture
def oauth():
    with apps.oauth_server() as running:
        yield running
