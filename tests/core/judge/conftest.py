import pytest
from support.self_hosted import SelfHosted, configure

from wasptui.core.judge import pacing


@pytest.fixture
def endpoint(project):
    with SelfHosted() as running:
        configure(project, running.url)
        yield running


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(pacing, "SHORTEST_PAUSE", 0.01)
    monkeypatch.setattr(pacing, "UNREACHABLE_SECONDS", 0.05)
