"""`poll` and `stream`."""

import asyncio
import zlib

import pytest
from support import Hang, Raw, Reply
from support.server import PATIENCE

EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
UNTIL_DONE = {"check": "$.state == 'done'", "poll": {"every": 0.01, "timeout": PATIENCE}}


async def test_poll_sends_until_the_checks_pass(project, server):
    server.on(
        "/", Reply({}, 404), Reply({}, 503), Reply({"state": "busy"}), Reply({"state": "done", "id": 7})
    )
    ran = await project.run(UNTIL_DONE | {"extract": {"id": "id"}, "retries": 0})
    assert (ran.outcomes, len(server.requests), ran.steps[0]["extracted"]) == (["passed"], 4, {"id": 7})


async def test_poll_while_stops_at_a_response_that_fails_a_check(project, server):
    server.on("/", Reply({"state": "busy"}), Reply({"state": "busy", "error": 1}), Reply({"state": "done"}))
    poll = {"while": "$.state == 'busy'", "every": 0.01}
    ran = await project.run({"poll": poll, "check": "$.error not exists"})
    assert (ran.outcomes, len(server.requests)) == (["failed"], 2)


async def test_poll_while_fails_if_it_never_ends_or_cannot_be_evaluated(project, server):
    server.on("/", Reply({"state": "busy"}))
    ran = await project.run({"poll": {"while": "$.state == 'busy'", "every": 0.01, "timeout": 0.03}})
    assert "still held after 0.03 s" in ran.errors
    assert "`while` cannot be evaluated" in (await project.run({"poll": {"while": "$.stat == 1"}})).errors


async def test_poll_gives_up_and_shows_the_last_answer(project, server):
    server.on("/", Reply({"state": "busy"}))
    ran = await project.run(UNTIL_DONE | {"poll": {"every": 0.02, "timeout": 0.1}})
    assert "within 0.1 s of polling" in ran.errors and "busy" in ran.errors


async def test_an_event_needs_a_data_field_and_may_leave_it_empty(project, server):
    server.on("/", Hang(EVENTS + b"event: ping\r\revent: done\rdata:\r\rdata\n\n"))
    (step,) = (await project.run({"stream": {"events": 2}})).results
    assert step.response.json == [{"event": "done", "data": ""}, {"event": "message", "data": ""}]


@pytest.mark.parametrize(
    ("kind", "sent"), [("text/event-stream", b"data: 1\n\n"), ("application/x-ndjson", b'{"data": 1}\n')]
)
async def test_a_gzipped_stream_is_read_as_it_comes(project, server, kind, sent):
    packer = zlib.compressobj(wbits=31)
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Encoding: gzip\r\n\r\n".encode()
    server.on("/", Hang(head + packer.compress(sent) + packer.flush(zlib.Z_SYNC_FLUSH)))
    ran = await project.run({"stream": {"events": 1}, "check": "$[0].data == 1"})
    assert ran.outcomes == ["passed"], ran.errors


async def test_a_stream_is_read_up_to_its_count_and_closed(project, server):
    sent = '\ufeffid: 1\r\nevent: tick\r\ndata: {"n": 1}\r\n\r\n: ping\n\ndata: a\u2028b\ndata: c\n\ndata: late\n\n'
    server.on("/", stream := Hang(EVENTS + sent.encode()))
    ran = await project.run({"stream": {"events": 2}, "check": "$[0].data.n == 1"})
    assert ran.outcomes == ["passed"], ran.errors
    assert next(iter(ran.results)).response.json == [
        {"event": "tick", "data": {"n": 1}, "id": "1"},
        {"event": "message", "data": "a\u2028b\nc", "id": "1"},
    ]
    assert await asyncio.to_thread(stream.client_left.wait, PATIENCE)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Raw(EVENTS + b"data: \xff\n\n"), "ended after 1 of 2"),
        (Hang(EVENTS + b"data: 1\n\n"), "1 of 2 events had come"),
        (Reply({"plain": "json"}), "ended after 0 of 2"),
    ],
)
async def test_too_few_events_fail(project, server, reply, message):
    server.on("/", reply)
    assert message in (await project.run({"stream": {"events": 2}, "timeout": 0.5, "retries": 0})).errors
