"""A run that outlasts an MCP call, through the SDK's client. The server's waits are shortened."""

import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from support import Hang, Reply
from support.server import PATIENCE

from wasptui.agent.waiting import Wait
from wasptui.core.history.store import History

PROGRAM = """
import sys
from wasptui.agent import mcp_server
from wasptui.cli import main
from wasptui.core import limits

limits.AGENT_WAIT_SECONDS, mcp_server.PROGRESS_SECONDS = float(sys.argv.pop()), 0.02
sys.argv[1:] = ["mcp"]
main()
"""


@pytest.fixture
def slow(project, server):
    project.collection({}, {"url": "/slow", "method": "POST"}, {"url": "/last"})
    server.on("/slow", hang := Hang())
    return hang


def client(wait):
    arguments = ["-c", PROGRAM, str(wait)]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ}))


async def test_progress_keeps_coming_during_one_slow_step(agent, slow):
    heard = []

    async def listen(progress, _, message):
        heard.append((progress, message))
        if sum("1 of 3 steps, 0 failed" in message for _, message in heard) == 3:
            slow.release()

    async with client(wait=PATIENCE) as mcp:
        run = (await mcp.call_tool("run_tests", {}, progress_callback=listen)).structured_content
    assert (run["passed"], run["run_id"] in heard[-1][1]) == (True, True)
    assert [progress for progress, _ in heard] == sorted({progress for progress, _ in heard})


async def test_a_run_that_is_left_going_ends_with_the_server_and_is_stored(agent, server, slow):
    async with client(wait=0.01) as mcp:
        run = (await mcp.call_tool("run_tests", {})).structured_content
        await asyncio.to_thread(server.wait_for_requests, 2)
    assert (run["status"], run["passed"], slow.client_left.wait(PATIENCE)) == ("running", False, True)
    assert History(agent.workspace).report(run["run_id"])["status"] == "interrupted"


async def test_the_run_id_leads_to_the_result_and_nothing_is_sent_twice(agent, server, slow):
    async def call(tool, seconds=0.01, **arguments):
        return await agent.gate.call(tool, arguments, Wait(seconds))

    run_id = (await call("run_tests")).data["run_id"]
    for asked in (run_id, ""):
        so_far = (await call("get_run", run_id=asked)).data
        assert (so_far["run_id"], so_far["status"], so_far["passed"]) == (run_id, "running", False)
    again = await call("run_tests")
    assert (again.outcome, f"call get_run with run_id={run_id}" in again.text) == ("failed", True)

    impatient = asyncio.create_task(call("get_run", None, run_id=run_id))
    await asyncio.to_thread(server.wait_for_requests, 2)
    impatient.cancel()
    slow.release(Reply({}, 404))
    run = (await call("get_run", None, run_id=run_id)).data
    assert (run["status"], run["steps_passed"], run["steps"][0]["status"]) == ("completed", 2, 404)
    assert server.targets == ["/", "/slow", "/last"]
    assert (await call("run_tests", None)).data["status"] == "completed"
