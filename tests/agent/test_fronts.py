"""One request, from first call to summary, through each front: MCP over stdio, `ask`, and the workbench."""

import asyncio
import json
import signal

import pytest
from mcp import Client, StdioServerParameters
from support import Hang, cli, message, start_cli
from support.workbench import workbench

from wasptui.agent import audit
from wasptui.demo import create_workspace
from wasptui.demo.server import serving

GOAL = "What is untested on orders? Fill the gaps, run them on dev, and summarise the failures."


@pytest.fixture
def demo(tmp_path, monkeypatch):
    with serving() as url:
        create_workspace(tmp_path, url)
        monkeypatch.chdir(tmp_path)
        yield tmp_path


def calls(name, stop_reason="tool_use", **arguments):
    return message(
        {"type": "tool_use", "id": f"call_{name}", "name": name, "input": arguments}, stop_reason=stop_reason
    )


async def test_the_sdks_client_with_the_printed_configuration(demo):
    printed = cli("keys", "create", "editor", "--scope", "run", "--scope", "write", "--expires", "30d").out
    configuration = json.loads(printed[printed.index("{") :])["mcpServers"]["wasptui"]
    async with Client(StdioServerParameters(**configuration, cwd="/")) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        def gaps(coverage):
            return sum(len(each["untested"]) for each in coverage["operations"])

        assert len((await client.list_tools()).tools) == 19
        endpoints = (await call("list_endpoints", filter="orders"))["endpoints"]
        assert len(endpoints) == 5
        assert "quantity" in endpoints[1]["example_body"] and endpoints[2]["parameters"] == [
            "id (path, required)"
        ]
        assert gaps(await call("explain_coverage", filter="orders")) > 0
        created = (await call("generate_tests", filter="orders"))["created"]
        assert gaps(await call("explain_coverage", filter="orders")) == 0
        run = await call("run_tests", collections=created, env="dev")
        assert (run["passed"], run["steps_failed"]) == (True, 0), run
        assert (await call("list_runs"))["runs"][0]["run_id"] == run["run_id"]
        assert (await call("call_api", collection="checkout", step="Log in"))["data"]["data"][
            "token"
        ] == "••••••"
        assert (await call("list_environments"))["environments"][0]["secrets"] == ["password"]
        assert (await call("import_spec"))["steps"] > 5
        assert (await call("validate", collections=created))["valid"]

        resources = [each.uri for each in (await client.list_resources()).resources]
        for uri, holds in zip(
            [*resources, "wasptui://collections/shop/products"],
            ("[[step]]", "checkout", "run_id", "Smoker"),
            strict=True,
        ):
            assert holds in (await client.read_resource(uri)).contents[0].text
        assert len((await client.list_prompts()).prompts) == 3
        assert (
            "/me" in (await client.get_prompt("cover_endpoint", {"endpoint": "/me"})).messages[0].content.text
        )

        assert cli("keys", "revoke", "editor").code == 0
        refused = await client.call_tool("run_tests", {})
        assert refused.is_error and "revoked" in refused.content[0].text
    assert "run_tests refused" in cli("audit").out.splitlines()[-1]


def test_ask_does_the_same_and_shows_each_call(demo, claude):
    def run_what_was_created(seen):
        created = json.loads(seen.json["messages"][-1]["content"][0]["content"])["created"]
        return calls("run_tests", collections=created)

    claude.answers(
        calls("explain_coverage", filter="orders"),
        calls("generate_tests", filter="orders"),
        run_what_was_created,
        message("Nothing fails. \x1b[2J"),
    )
    done = cli("ask", GOAL, "--scope", "run", "--scope", "write")
    assert done.code == 0, done.err
    assert [line.split()[1] for line in done.out.splitlines() if line[0] == "→"] == [
        "explain_coverage",
        "generate_tests",
        "run_tests",
    ]
    assert " passed, 0 failed" in done.out and "Nothing fails. \\x1b[2J" in done.out
    assert not any(b"correct-horse" in seen.body for seen in claude.requests)


def test_ask_is_read_only_unless_allowed_and_stops_at_its_cap(project, server, claude):
    project.collection({})
    claude.answers(calls("run_tests"))
    done = cli("ask", GOAL, "--max-turns", 3)
    assert (done.code, len(claude.requests), server.requests) == (2, 3, [])
    assert "cap of 3 turns" in done.err and "read-only" in done.out


def test_a_call_that_was_cut_short_is_not_made(project, server, claude):
    project.collection({})
    claude.answers(calls("run_tests", stop_reason="max_tokens"))
    assert (cli("ask", GOAL, "--scope", "run").code, server.requests) == (2, [])


def test_local_only_refuses_claude_everywhere(project, claude, monkeypatch):
    monkeypatch.setenv("WASPTUI_REQUIRE_LOCAL_AI", "true")
    project.collection({"assert": "it is fine"})
    assert (cli("ask", GOAL).code, cli("run").code, claude.requests) == (2, 1, [])


def test_ctrl_c_cancels_a_run_in_flight(project, server, claude):
    project.collection({})
    server.on("/", hang := Hang())
    claude.answers(calls("run_tests"))
    with start_cli("ask", GOAL, "--scope", "run") as process:
        server.wait_for_requests()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=20)
    assert (process.returncode, errors, hang.client_left.wait(5)) == (130, "", True)
    assert "run_tests cancelled" in cli("audit").out


async def test_in_the_workbench(agent, project, claude):
    path = project.collection({"check": "status == 201"})
    content = path.read_text().replace("201", "200") + f"# {'x' * 200} the-far-end\n"
    claude.answers(
        calls("propose_change", collection="test", content=content, reason="[bold]it is 200"),
        message("I proposed a change."),
    )
    async with workbench(project) as ui:
        await ui.press("!")
        await ui.answer("Mend it")
        await ui.press("a")
        await ui.sees("→ propose_change", "proposal 1", "I proposed a change.", "close")
        await ui.press("escape", "V")
        await ui.sees("[bold]it is 200", "status == 200", "the-far-end")
        await ui.press("y")
        await ui.sees("Applied")
        assert path.read_text() == content
        await ui.press("Z")
        await ui.sees_row("ask", "propose_change", "ok")


async def test_escape_cancels_in_the_workbench(agent, project, server, claude):
    project.collection({})
    server.on("/", hang := Hang())
    claude.answers(calls("run_tests"))
    async with workbench(project) as ui:
        await ui.press("!")
        await ui.answer("Run them")
        await ui.press("a")
        await asyncio.to_thread(server.wait_for_requests)
        await ui.press("escape")
        await ui.until(
            lambda: hang.client_left.is_set() and audit.entries(agent.workspace, 1)[0].outcome == "cancelled"
        )
