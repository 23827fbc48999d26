"""Calls to a service that pushes back. The clock is the event loop's own, and skips every wait."""

import asyncio
import math
import selectors

import pytest

from wasptui.core.judge.pacing import Busy, Pacer, Unreachable
from wasptui.core.judge.provider import ModelError, ModelUnavailable


def now():
    return asyncio.get_running_loop().time()


@pytest.fixture
def short_pauses():
    """Not here."""


class _SkippingSelector(selectors.SelectSelector):
    seconds = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "every call waits for another"
        self.seconds += timeout
        return []


def judge_all(count, service, at_once=20, apart=0):
    """Each call's answer or error, the times of all attempts, and how long it took."""
    clock, attempts = _SkippingSelector(), []

    async def call(pacer, number):
        async def attempt():
            attempts.append(now() - 1000)
            await asyncio.sleep(0.1)
            await service(number, now() - 1000)
            await asyncio.sleep(1)
            return "judged"

        await asyncio.sleep(number * apart)
        try:
            return await pacer.call(attempt)
        except ModelError as error:
            return str(error)

    async def main():
        pacer = Pacer(at_once, 60)
        return await asyncio.gather(*(call(pacer, number) for number in range(count)))

    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(clock)) as runner:
        runner.get_loop().time = lambda: clock.seconds
        return runner.run(main()), attempts, clock.seconds - 1000


def limited(every, says_how_long=True):
    free_at = 0

    async def service(_, time):
        nonlocal free_at
        if time < free_at:
            raise Busy("over the limit", math.ceil(free_at - time) * says_how_long)
        free_at = time + every

    return service


def refusing(error, until=float("inf"), only=None):
    async def service(number, time):
        if time < until and only in (None, number):
            raise error

    return service


@pytest.mark.parametrize("says_how_long", [True, False])
@pytest.mark.parametrize(("count", "every"), [(30, 1), (300, 1), (30, 12)])
def test_under_a_rate_limit_all_are_judged_near_that_rate(count, every, says_how_long):
    answers, attempts, took = judge_all(count, limited(every, says_how_long))
    assert answers == ["judged"] * count
    assert took < 1.6 * count * every
    assert len(attempts) < (3 if every == 1 or says_how_long else 8) * count


def test_an_outage_is_waited_out_and_then_the_calls_speed_up_again():
    answers, attempts, took = judge_all(200, refusing(Busy("overloaded"), until=3))
    assert answers == ["judged"] * 200
    assert (len(attempts) < 210, took < 25) == (True, True)


def test_past_the_deadline_all_end_together_and_name_the_limit():
    answers, attempts, took = judge_all(1000, refusing(Busy("50 requests a minute", 5)))
    (said,) = set(answers)
    assert "60 s of [judge] `timeout`: 50 requests a minute" in said
    assert (55 < took < 62, len(attempts) < 40) == (True, True)


def test_a_wait_that_does_not_fit_is_not_begun():
    answers, attempts, took = judge_all(30, refusing(Busy("daily limit", 3600)))
    assert set(answers) == {"a wait of 3600 s does not fit in the 60 s of [judge] `timeout`: daily limit"}
    assert (len(attempts), took < 1) == (1, True)


def test_a_service_that_comes_back_late_in_a_run_is_used():
    answers, _, _ = judge_all(3, refusing(Busy("overloaded"), until=102), apart=100)
    assert ["turned away" in each or each for each in answers] == [True, True, "judged"]
    answers, _, _ = judge_all(2, refusing(Busy("overloaded"), until=502), apart=500)
    assert answers[1] == "judged"


def test_one_call_that_is_always_refused_costs_no_other_its_verdict():
    answers, _, _ = judge_all(100, refusing(Busy("internal error"), only=0))
    assert ("internal error" in answers[0], answers[1:]) == (True, ["judged"] * 99)


def test_a_refused_login_costs_one_call():
    answers, attempts, _ = judge_all(30, refusing(ModelUnavailable("no credit")))
    assert (set(answers), len(attempts)) == ({"no credit"}, 1)


def test_a_connection_is_tried_again_but_not_for_long():
    assert judge_all(30, refusing(Unreachable("refused"), until=1))[0] == ["judged"] * 30
    answers, _, took = judge_all(30, refusing(Unreachable("refused")))
    assert (set(answers), took < 4) == ({"refused"}, True)


def test_a_silent_service_is_not_waited_for_call_by_call():
    answers, _, took = judge_all(100, lambda *_: asyncio.sleep(1e6), at_once=2)
    assert (set(answers), took < 125) == ({"the model did not answer within 60 s"}, True)
