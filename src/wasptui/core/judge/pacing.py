"""Calls to a model's service, which wait and slow down together when it pushes back."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from wasptui.core.judge.provider import ModelError, ModelUnavailable

FIRST_CALL_ALONE = 0.5  # seconds, in which a wrong key is refused before other calls go out
SHORTEST_PAUSE, LONGEST_PAUSE = 0.5, 8.0
MOST_SILENCES = 3  # in a row, after which the calls that are waiting do not each wait as long
UNREACHABLE_SECONDS = 3.0  # a wrong address is the likeliest cause, and no wait mends that


class Busy(ModelError):
    """The service turned a call away for now."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait  # the seconds that it asks for


class Unreachable(Busy):
    """The connection to the service failed."""


class Pacer:
    """Lets calls go in turn. Each refusal lowers the number at once by one, and each answer raises it."""

    def __init__(self, at_once: int, timeout: float) -> None:
        self._most = self._at_once = at_once
        self._timeout = timeout
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._call_ended = asyncio.Event()
        self._has_answered = False
        self._alone_until = self._paused_until = 0.0
        self.start_afresh()

    def start_afresh(self) -> None:
        self._unavailable: str | None = None
        self._refused_since: dict[type[Busy], float] = {}  # with no answer in between
        self._silences = 0  # likewise
        self._given_up_until, self._why_given_up = 0.0, ""

    async def call[T](self, attempt: Callable[[], Awaitable[T]], timeout: float | None = None) -> T:
        """Tries again after Busy, until no call at all has been answered for the timeout. Raises ModelError."""
        timeout = timeout or self._timeout
        while True:
            await self._wait_for_turn()
            try:
                async with asyncio.timeout(timeout):
                    answer = await attempt()
            except TimeoutError:
                raise self._silence(timeout) from None
            except ModelUnavailable as error:
                self._unavailable = self._unavailable or str(error)
                raise ModelUnavailable(self._unavailable) from None
            except Busy as refusal:
                self._slow_down(refusal)
            else:
                self._speed_up()
                return answer
            finally:
                self._in_flight -= 1
                self._call_ended.set()

    async def _wait_for_turn(self) -> None:
        async with self._queue:
            while True:
                now = _now()
                if self._unavailable:
                    raise ModelUnavailable(self._unavailable)
                if now < self._given_up_until:
                    raise ModelError(self._why_given_up)
                wait = max(self._paused_until, self._alone_until if self._in_flight else 0) - now
                if wait <= 0 and self._in_flight < self._at_once:
                    break
                self._call_ended.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._call_ended.wait(), wait if wait > 0 else None)
            if not (self._has_answered or self._in_flight):
                self._alone_until = now + FIRST_CALL_ALONE
            self._in_flight += 1

    def _speed_up(self) -> None:
        self._at_once = min(self._most, self._at_once + 1)
        self._has_answered = True
        self._alone_until = self._given_up_until = self._silences = 0
        self._refused_since.clear()

    def _silence(self, timeout: float) -> ModelError:
        why = f"the model did not answer within {timeout:g} s"
        self._silences += 1
        if self._silences >= MOST_SILENCES:
            self._given_up_until, self._why_given_up = _now() + LONGEST_PAUSE, why
        return ModelError(why)

    def _slow_down(self, refusal: Busy) -> None:
        now = _now()
        self._at_once = max(1, self._at_once - 1)
        if now < self._given_up_until:
            return
        if self._given_up_until and now > self._given_up_until + self._timeout:  # that was another outage
            self._given_up_until = 0
            self._refused_since.clear()
        waited = now - self._refused_since.setdefault(type(refusal), now)
        patience = self._timeout
        if isinstance(refusal, Unreachable):
            patience = min(patience, UNREACHABLE_SECONDS)
        if waited < patience and refusal.wait <= patience - int(waited):
            # Waiting as long again as it has lasted doubles the pause each time.
            pause = refusal.wait or min(max(SHORTEST_PAUSE, waited), LONGEST_PAUSE, patience - waited)
            self._paused_until = max(self._paused_until, now + pause)
            return
        self._given_up_until = now + max(refusal.wait, LONGEST_PAUSE)
        limit = f"the {self._timeout:g} s of [judge] `timeout`"
        if isinstance(refusal, Unreachable):
            self._why_given_up = str(refusal)
        elif waited < patience:
            self._why_given_up = f"a wait of {refusal.wait:.0f} s does not fit in {limit}: {refusal}"
        else:
            self._why_given_up = f"every call was turned away for {limit}: {refusal}"


def _now() -> float:
    return asyncio.get_running_loop().time()
