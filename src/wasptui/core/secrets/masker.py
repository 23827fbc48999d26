"""Hiding secrets. Whatever shows, stores or forwards text passes it through a Masker."""

from collections.abc import Iterable, Iterator
from typing import Any

lazy import tomli

from wasptui.core import values
from wasptui.core.errors import Problem
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.secrets import scanning
from wasptui.core.secrets.encodings import base64_forms
from wasptui.core.secrets.index import FEW, SecretIndex, Span
from wasptui.core.secrets.literals import Literal
from wasptui.core.secrets.names import SCHEME, SHORTEST_GUESS, is_credential_name, is_echo_name, is_ordinary
from wasptui.core.secrets.places import EVERYWHERE, in_sentence, place_at
from wasptui.core.text import shorten

MASK = "••••••"
LONGEST_SECRET = 100_000

_WORD = lazy_regex(r"[A-Za-z0-9]+")
_PATH = lazy_regex(r"[\w$.\[\]-]+")
_DEEPEST = 100
_LOOKED_AT_FOR_ECHOES = 100_000  # characters


class Masker:
    """Knows secrets, and hides them. It only grows, so one thread may add to it while another masks.

    A distinctive secret is hidden wherever it occurs, in any encoding. One that could be an ordinary word or
    number is hidden only under a credential's name, or a name that it has stood under: hiding `admin` in
    /admin/login would give the password away. Where a text is shown apart from its name, pass that as `under`.
    """

    def __init__(self) -> None:
        self._distinctive: set[str] = set()
        self._index = SecretIndex()
        self._words: dict[str, frozenset[str]] = {}  # each with its places
        self._learnt = 0

    def __len__(self) -> int:
        """It grows whenever some text would be masked differently."""
        return self._learnt

    def add(self, secret: Any, place: str = EVERYWHERE) -> None:
        """Every scalar in the value is a secret that stands under this name."""
        for leaf in values.leaves(secret):
            if leaf is not None and not isinstance(leaf, bool) and (text := values.as_text(leaf).strip()):
                self._add(text, place.lower())

    def add_literals(self, literals: Iterable[Literal]) -> None:
        for literal in literals:
            self._add(literal.value, literal.place.lower())

    def _add(self, text: str, place: str) -> None:
        if text in self._distinctive:
            return
        if place == EVERYWHERE or not is_ordinary(text):
            forms = {text, *base64_forms(text)}
        elif place in (places := self._words.get(text, frozenset())):
            return
        else:
            self._words[text] = places | {place}
            forms = base64_forms(text)
        for form in forms - self._distinctive:
            self._distinctive.add(form)
            self._index.add(form)
        self._learnt += 1

    def learn(self, credentials: Iterable[scanning.Found]) -> None:
        """These are guesses, so a template, or a scrap that would hide noise, is passed over."""
        for place, value in credentials:
            scheme = SCHEME.match(value)
            value = value[scheme.end() if scheme else 0 :].strip()
            if (
                (len(value) >= SHORTEST_GUESS or is_ordinary(value))
                and "<<" not in value
                and "{{" not in value
            ):
                self._add(value, place.lower())

    def learn_echoes(self, sent: str, answer: str) -> None:
        """Where an answer hands back a word that its request held only as a credential."""
        sent, answer = sent[:_LOOKED_AT_FOR_ECHOES], answer[:_LOOKED_AT_FOR_ECHOES]
        if not (found := [*self._words_in(answer)]):
            return
        hidden = set(self._word_spans(sent, ()))
        only_secret = {sent[start:end] for start, end in hidden} - {
            sent[start:end]
            for start, end in self._words_in(sent)
            if (start, end) not in hidden and not sent[start - 1 : start].isalnum()
        }
        for start, end in found:
            if (word := answer[start:end]) in only_secret:
                name = place_at(answer, start, end)
                for place in [name] if name and is_echo_name(name) else in_sentence(answer, start, end):
                    self._add(word, place)

    def spans(self, text: str, *under: str) -> list[Span]:
        """Where the secrets are, in order, with overlapping ones joined."""
        if not (self._words or self._index.may_be_in(text)):
            return []
        found = [*self._index.find(text)]
        if self._words:
            found += self._word_spans(text, under)
        joined: list[Span] = []
        for start, end in _without_chance_overlaps(sorted(found), text) if found else found:
            if joined and start < joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined

    def _word_spans(self, text: str, under: tuple[str, ...]) -> Iterator[Span]:
        for start, end in self._words_in(text):
            word = text[start:end]
            is_whole = not text[start - 1 : start].isalnum()
            if (
                (is_whole and any(self._is_secret_under(word, name) for name in under))
                or ((place := place_at(text, start, end)) and self._is_secret_under(word, place))
                or self._words[word] & in_sentence(text, start, end)
            ):
                yield start, end

    def _words_in(self, text: str) -> Iterator[Span]:
        if len(self._words) > FEW:
            yield from (match.span() for match in _WORD.finditer(text) if match[0] in self._words)
            return
        for word in list(self._words):
            start = text.find(word)
            while start >= 0:
                end = start + len(word)
                if not text[end : end + 1].isalnum():
                    yield start, end
                start = text.find(word, end)

    def _is_secret_under(self, word: str, name: str) -> bool:
        return name.lower() in self._words[word] or is_credential_name(name)

    @property
    def has_words(self) -> bool:
        return bool(self._words)

    def holds_secret(self, value: Any, *under: str) -> bool:
        return bool(self._learnt and self.spans(values.as_text(value), *under))

    def holds_secret_word(self, value: Any, *under: str) -> bool:
        """Such a secret has to be followed to its next place, where it would not be recognised."""
        return bool(self._words) and any(self._word_spans(values.as_text(value), under))

    def mask(self, text: str, *under: str) -> str:
        spans = self.spans(text, *under) if self._learnt else None
        return MASK.join(_between(spans, text)) if spans else text

    def between_secrets(self, text: str, *under: str) -> list[str]:
        return _between(self.spans(text, *under), text)

    def excerpt(self, text: str, limit: int) -> str:
        """The start of a text, masked. A secret that the cut would halve is masked whole."""
        if len(text) <= limit:
            return self.mask(text)
        spans = self.spans(text[: limit + LONGEST_SECRET])
        return self.mask(text[: next((end for start, end in spans if start < limit < end), limit)])

    def mask_value(self, value: Any, *under: str) -> Any:
        return self._hidden(value, "", under, 0)

    def _hidden(self, value: Any, name: str, under: tuple[str, ...], depth: int) -> Any:
        if isinstance(value, str):
            return self.mask(value, name, *under)
        if isinstance(value, dict | list) and depth > _DEEPEST:
            return self.mask(values.dumps(value), *under)
        if isinstance(value, dict):
            return {self.mask(key): self._hidden(item, key, under, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._hidden(item, name, under, depth + 1) for item in value]
        return MASK if values.is_number(value) and self.spans(repr(value), name, *under) else value

    def mask_source(self, text: str) -> str:
        """For a file's text, whose credentials may not have been learnt: it has not loaded, or is a draft."""
        return _masker_for(text).mask(self.mask(text))

    def mask_problem(self, problem: Problem) -> Problem:
        source = problem.source or ""
        own = _masker_for(source)  # the message may quote the line
        return problem._replace(
            message=shorten(own.mask(self.mask(problem.message)), 1000),
            source=shorten(own.mask(self.mask(source)), 300) or None,
        )

    def preview(self, value: Any, limit: int = 200, under: tuple[str, ...] = ()) -> str:
        """The start of a value as JSON. It is masked before it is cut, so no half of a secret shows."""
        if not isinstance(value, dict | list):
            return shorten(self.mask(values.dumps(value), *under), limit)
        parts, length = [], 0
        for piece in values.pieces(value, spaced=True):
            parts.append(self.mask(piece, *under))
            length += len(parts[-1])
            if length > limit:
                break
        return shorten(self.mask("".join(parts)), limit)


def _between(spans: list[Span], text: str) -> list[str]:
    parts, done = [], 0
    for start, end in spans:
        parts.append(text[done:start])
        done = end
    return [*parts, text[done:]]


def _masker_for(source: str) -> Masker:
    masker, paths = Masker(), _extracted_paths(source)
    found = (*scanning.in_text(source), *scanning.in_url(source))
    masker.learn(each for each in found if each.value not in paths)
    return masker


def _extracted_paths(source: str) -> set[str]:
    """`extract = { token = "data.token" }` says where a credential is, and holds none."""
    try:
        steps = tomli.loads(source).get("step", ()) if "extract" in source else ()
        return {path for step in steps for path in step.get("extract", {}).values() if _PATH.fullmatch(path)}
    except ValueError, TypeError, AttributeError, RecursionError:  # not a sound collection
        return set()


def _without_chance_overlaps(spans: list[Span], text: str) -> list[Span]:
    """Drop a match that reaches into the middle of a word of another secret.

    Otherwise whoever can plant a "secret" could spell a real one out, from whether the text beside it vanishes.
    """

    def splits_a_word(at: int) -> bool:
        return text[at - 1].isalnum() and text[at].isalnum()

    dropped = set()
    for at, first in enumerate(spans):
        while (at := at + 1) < len(spans) and (second := spans[at])[0] < first[1]:
            if (
                first[0] < second[0]
                and first[1] < second[1]
                and splits_a_word(first[1]) != splits_a_word(second[0])
            ):
                dropped.add(first if splits_a_word(first[1]) else second)
    return [span for span in spans if span not in dropped]
