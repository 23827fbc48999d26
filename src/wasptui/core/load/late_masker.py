"""A masker for one pass through a collection, which does its work only if some text has to be masked."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from wasptui.core.protocols.logins import Logins
from wasptui.core.secrets.index import Span
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.places import EVERYWHERE
from wasptui.core.secrets.scanning import Found

# What it has not looked through yet keeps its response alive.
_MOST_WAITING = 500
_MOST_WAITING_BYTES = 500_000


class LateMasker(Masker):
    """It notes what it is told, and is dropped with its pass, so a token for every iteration costs no memory."""

    def __init__(self, shared: Masker, logins: Logins, before: LateMasker | None = None) -> None:
        """`shared` has the workspace's secrets, and `before` those of the collections that this one needs."""
        super().__init__()
        # Following a secret that is a plain word from place to place means catching up at every step.
        self.follows_words = False
        self._learnt = 1  # or `mask` would not look
        self._shared = shared
        self._logins = logins
        self._added: list[tuple[Any, str]] = [*before._added] if before else []
        self._guesses: list[Iterable[Found]] = [*before._guesses] if before else []
        self._waiting_bytes = 0
        self._real: Masker | None = None
        self._knows = (-1, 0, 0)  # how much of `shared`, `_added` and `_guesses` the real one has

    def add(self, secret: Any, place: str = EVERYWHERE) -> None:
        self._added.append((secret, place))

    def learn(self, credentials: Iterable[Found]) -> None:
        self._guesses.append(credentials)
        if len(self._guesses) > _MOST_WAITING:
            self.settle()

    def learn_echoes(self, sent: str, answer: str) -> None:
        self._caught_up().learn_echoes(sent, answer)

    def note_body(self, size: int) -> None:
        self._waiting_bytes += size
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            self.settle()

    def settle(self) -> None:
        """Let go of the responses, and keep the credentials in them. Only then can it be another's `before`."""
        self._guesses = [[*dict.fromkeys(each for guesses in self._guesses for each in guesses)]]
        self._knows, self._waiting_bytes = (*self._knows[:2], 0), 0

    def spans(self, text: str, *under: str) -> list[Span]:
        return self._caught_up().spans(text, *under)

    @property
    def has_words(self) -> bool:
        return self.follows_words and self._caught_up().has_words

    def holds_secret_word(self, value: Any, *under: str) -> bool:
        return self.follows_words and self._caught_up().holds_secret_word(value, *under)

    def _caught_up(self) -> Masker:
        shared, added, guessed = self._knows
        if self._real is None or shared != len(self._shared):
            self._real, added, guessed = deepcopy(self._shared), 0, 0
        for secret, place in self._added[added:]:
            self._real.add(secret, place)
        for at in range(guessed, len(self._guesses)):
            self._guesses[at] = [*self._guesses[at]]
            self._real.learn(self._guesses[at])
        for login in self._logins.by_auth.values():  # another user may have made it
            self._real.learn(Found(*each) for each in login.tokens.items())
        self._knows = len(self._shared), len(self._added), len(self._guesses)
        return self._real
