"""Time limits that share one timer."""

import asyncio

import pytest

from wasptui.core.protocols.network.deadlines import Deadline, Deadlines


async def wait(deadlines, seconds, for_what=None):
    with Deadline(deadlines, seconds):
        await (for_what or asyncio.Event()).wait()


async def test_a_shorter_limit_that_starts_later_passes_first_and_alone():
    deadlines, event = Deadlines(), asyncio.Event()
    patient = [asyncio.create_task(wait(deadlines, seconds, event)) for seconds in (3600, None)]
    await asyncio.sleep(0)
    hasty = await asyncio.gather(*(wait(deadlines, n / 100) for n in (3, 1, 2)), return_exceptions=True)
    assert [type(each) for each in hasty] == [TimeoutError] * 3
    event.set()
    assert await asyncio.gather(*patient) == [None, None] and not deadlines.ends


async def test_a_limit_that_was_met_cancels_nothing_later():
    deadlines = Deadlines()
    with Deadline(deadlines, 0.001):
        pass
    with pytest.raises(TimeoutError):
        await wait(deadlines, 0.02)
    assert not asyncio.current_task().cancelling()


async def test_a_cancel_at_the_same_moment_stays_a_cancel():
    task = asyncio.create_task(wait(deadlines := Deadlines(), 3600))
    await asyncio.sleep(0)
    next(iter(deadlines.ends)).expire()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_the_clock_stands_still_in_a_pause():
    deadline, has_resumed = Deadline(Deadlines(), 0.01), False
    with pytest.raises(TimeoutError), deadline:
        deadline.pause()
        await asyncio.sleep(0.03)
        deadline.resume()
        has_resumed = True
        await asyncio.Event().wait()
    assert has_resumed
