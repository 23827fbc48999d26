"""What an agent meets in an ordinary workspace."""

import json
import signal
import subprocess

import pytest
from support import Hang, Reply, cli, start_cli

from wasptui.agent.gate import Gate

STEP = '[[step]]\nurl = "/"\n'


@pytest.mark.parametrize(
    "extract", ['extract = { token = "data.token" }', '[step.extract]\ntoken = "data.token"']
)
async def test_an_extractions_path_is_not_taken_for_a_token(agent, extract):
    await agent.ok("create_collection", name="login", content=f"{STEP}{extract}\n")
    assert extract in (await agent.ok("get_collection", collection="login"))["content"]


@pytest.mark.parametrize(
    "text",
    [
        STEP + 'typo = 1\nauth = { type = "api_key", name = "X-K", value = "44556677" }',
        '[[step]]\nurl = "http://ada:44556677@shop.test/"\n[',
        'vars = { k = "44556677" }\n' + STEP + 'auth = { type = "bearer", token = "<<k>>" }',
        "vars = { password = 44556677 }\n" + STEP,
    ],
)
async def test_a_credential_typed_into_a_collection_is_masked(agent, project, text):
    project.write("collections/test.toml", text)
    assert "44556677" not in (await agent.call("get_collection", collection="test")).text


async def test_names_stay_usable_when_a_password_is_a_common_word(agent, project, server):
    project.write(".env", "SHOP_PASSWORD=local\n")
    server.on("/", Reply({"id": "wrong", "password": "wrong"}))
    project.collection({"json": {"password": "wrong"}}, file="auth/wrong-password.toml")
    assert (await agent.ok("list_environments"))["environments"][0]["env"] == "local"
    assert (await agent.ok("run_tests", collections=["auth"]))["steps"][0][
        "collection"
    ] == "auth/wrong-password"
    called = await agent.ok("call_api", collection="auth/wrong-password", step=1)
    assert called["data"] == {"id": "wrong", "password": "••••••"}


async def test_a_proposal_cannot_hide_a_change_behind_a_mask(agent, project):
    project.write("collections/test.toml", STEP)
    content = '# token = "/elsewhere"\n[[step]]\nurl = "/elsewhere"\n'
    await agent.ok("propose_change", collection="test", content=content, reason="r")
    assert '+url = "/elsewhere"' in cli("proposals").out


async def test_a_draft_is_checked_against_the_chosen_environment(agent, project):
    project.write(
        "wasptui.toml", {"env": {"dev": {"base_url": project.base_url, "vars": {"a": 1}}, "qa": {}}}
    )
    draft = {"name": "new", "content": '[[step]]\nurl = "/<<a>>"\n'}
    assert "line 2: unknown variable `a`" in (await agent.call("create_collection", **draft)).text
    await agent.ok("create_collection", **draft, env="dev")


async def test_a_workspace_with_no_collections_yet(agent, project):
    printed = cli("keys", "create", "other").out
    folder = json.loads(printed[printed.index("{") :])["mcpServers"]["wasptui"]["args"][-1]
    assert folder == str(project.root)
    agent.gate = Gate(agent.workspace, project.root, "test")
    await agent.ok("create_collection", name="first", content=STEP)
    assert (project.root / "collections/first.toml").exists()


async def test_an_edit_is_seen_by_the_next_call(agent, project, server):
    for url in ("/a", "/b"):
        project.collection({"url": url})
        await agent.ok("run_tests")
    assert server.targets == ["/a", "/b"]


@pytest.mark.parametrize("how", ["leaves", signal.SIGINT, signal.SIGTERM])
def test_an_older_client_that_ends_mid_run(agent, project, server, how):
    project.collection({})
    server.on("/", hang := Hang())
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    with start_cli("mcp", stdin=subprocess.PIPE) as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert json.loads(process.stdout.readline())["result"]["protocolVersion"] == "2024-11-05"
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "run_tests"})
        server.wait_for_requests()
        if how == "leaves":
            process.stdout.close()
            process.stdin.close()
        else:
            process.send_signal(how)
        assert (process.wait(20), process.stderr.read()) == (0 if how == "leaves" else 130, "")
    assert hang.client_left.wait(5) and "run_tests cancelled" in cli("audit").out
