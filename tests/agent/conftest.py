import pytest

from wasptui.agent.gate import Gate
from wasptui.agent.keys import create_key
from wasptui.core.collection.workspace import find_workspace

PASSWORD = "hunter2-the-secret"


@pytest.fixture(autouse=True)
def no_inherited_switches(monkeypatch):
    for name in ("AGENT_KEY", "READ_ONLY", "ALLOW_PRODUCTION_RUNS", "REQUIRE_LOCAL_AI"):
        monkeypatch.delenv(f"WASPTUI_{name}", raising=False)


class Agent:
    """Calls through the gate, as either front does."""

    password = PASSWORD

    def __init__(self, project, monkeypatch):
        self._monkeypatch = monkeypatch
        self.workspace = find_workspace(project.root)
        self.restart()

    def restart(self):
        self.gate = Gate(self.workspace, self.workspace.root / "collections", "test")

    def hold_key(self, name, *scopes, lifetime=None):
        key = create_key(self.workspace, name, scopes, lifetime)
        self._monkeypatch.setenv("WASPTUI_AGENT_KEY", key)
        return key

    async def call(self, tool, **arguments):
        reply = await self.gate.call(tool, arguments)
        assert PASSWORD not in reply.text
        return reply

    async def ok(self, tool, **arguments):
        reply = await self.call(tool, **arguments)
        assert reply.outcome == "ok", reply.text
        return reply.data


@pytest.fixture
def agent(project, monkeypatch):
    project.configure(secrets={"password": "SHOP_PASSWORD"}, retries=0)
    project.write(".env", f"SHOP_PASSWORD={PASSWORD}\n")
    created = Agent(project, monkeypatch)
    created.hold_key("editor", "run", "write")
    return created
