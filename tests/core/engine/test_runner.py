"""Events, deadlines, cancelling, and running side by side."""

import asyncio

import pytest
from support import Drip, Hang, Reply
from support.server import PATIENCE

from wasptui.core import api
from wasptui.core.api import Job
from wasptui.core.collection.loading import load_collection
from wasptui.core.engine.events import RunFinished
from wasptui.core.engine.target import Scope
from wasptui.core.reports.records import steps_of


def run_of(project, jobs, *sinks, **policy):
    return api.Run(api.Selection(project.target(), jobs), api.Policy(**policy), sinks, source=None)


async def test_events_tell_the_run_in_order(project, server):
    server.on("/flaky", Reply(status=503), Reply())
    ran = await project.run({"url": "/flaky"}, {"assert": "it looks right"})
    assert [getattr(event, "phase", type(event).__name__) for event in ran.events] == [
        "RunStarted",
        "PassStarted",
        *("running", "retrying", "StepFinished"),
        *("running", "judging", "StepFinished"),
        "RunFinished",
    ]


@pytest.mark.parametrize("endless", [Hang, Drip])
async def test_one_deadline_covers_a_whole_attempt(project, server, endless):
    server.on("/", endless())
    async with asyncio.timeout(PATIENCE):
        ran = await project.run({"timeout": 0.15, "retries": 1})
    (step,) = ran.results
    assert step.outcome == "failed"
    assert ["timed out" in each.summary and "0.15 s" in each.summary for each in step.attempts] == [
        True,
        True,
    ]


@pytest.mark.parametrize("endless", [Hang, Drip])
async def test_cancel_closes_the_socket_and_ends_the_events(project, server, endless):
    server.on("/slow", reply := endless())
    events = []
    run = run_of(project, [Job(load_collection(project.collection({}, {"url": "/slow"}, {})))], events.append)
    task = asyncio.create_task(run.execute())
    await asyncio.to_thread(server.wait_for_requests, 2)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(reply.client_left.wait, PATIENCE)
    assert [step["outcome"] for step in steps_of(run.record())] == ["passed", "skipped", "skipped"]
    assert (run.result.exit_code, server.targets) == (130, ["/", "/slow"])
    assert isinstance(events[-1], RunFinished)


async def test_collections_run_side_by_side(project, server):
    server.on("/", held := Hang())
    paths = [project.collection({}, file=f"{number}.toml") for number in range(3)]
    running = asyncio.create_task(project.run_files(*paths))
    await asyncio.to_thread(server.wait_for_requests, 3)
    held.release()
    assert (await running).outcomes == ["passed"] * 3


async def test_one_at_a_time_keeps_their_order(project, server):
    paths = [
        project.collection({"url": f"/{name}1"}, {"url": f"/{name}2"}, file=f"{name}.toml") for name in "ab"
    ]
    await run_of(project, [Job(load_collection(path)) for path in paths], at_once=1).execute()
    assert server.targets == ["/a1", "/a2", "/b1", "/b2"]


async def test_chosen_steps_go_on_from_an_earlier_run(project, server):
    server.on("/", Reply({"id": 7}, headers={"Set-Cookie": "s=1"}))
    collection, scope = (
        load_collection(project.collection({"extract": {"id": "id"}}, {"url": "/<<id>>"})),
        Scope(),
    )
    for step in collection.steps:
        await run_of(project, [Job(collection, (step,), scope)]).execute()
    assert (server.targets, server.last.header("Cookie")) == (["/", "/7"], "s=1")
