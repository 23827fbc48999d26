"""What a spec's paths and names say that an operation does. A word that is not known here is no evidence."""

import re
from collections.abc import Container, Iterable

from wasptui.core.coerce import word_set
from wasptui.core.generation.naming import singular, split_words
from wasptui.core.openapi.model import PLACEHOLDER, Operation

_READING = word_set(
    """get list read find search show fetch retrieve return view query count check download describe look
    lookup browse"""
)
_MAKING = word_set("create add new make place post register registration sign signup submit upload book")
_USUAL_NOUNS = word_set(
    """api rest admin public auth me my self current all user account profile health healthz ping status version
    info index root home"""
)


def words_of(text: str) -> list[str]:
    """Without parameters, and without numbers such as the `v2` of a path."""
    text = PLACEHOLDER.sub(" ", text)
    words = split_words(text)
    return [word for word in words if not re.fullmatch(r"v?\d+", word)]


def is_plural(word: str) -> bool:
    return singular(word) != word


def _is_one_of(word: str, verbs: Container[str]) -> bool:
    return word in verbs or singular(word) in verbs


class Wording:
    """Judges from an operation's names whether it reads or creates."""

    def __init__(self, collections: Iterable[str]) -> None:
        """`collections` are the paths that have a POST and items, so that their words name things."""
        self._nouns = {singular(word) for path in collections for word in words_of(path)} | {*_USUAL_NOUNS}

    def names_things(self, path: str, also: Iterable[str] = ()) -> bool:
        """/orders/{id}/lines does. /orders/{id}/approve has a word that may be a verb."""
        known = {*self._nouns, *_READING, *also}
        return all(is_plural(word) or word in known for word in words_of(path))

    def allows_reading(self, operation: Operation) -> bool:
        """Whether each of its names starts with a thing or with a verb of reading."""
        nouns = self._nouns_of(operation)
        starts = (word for name in _names(operation) for word in words_of(name)[:1])
        return all(singular(word) in nouns or _is_one_of(word, _READING) for word in starts)

    def says_it_reads(self, operation: Operation) -> bool:
        """Tools make `getLogout` and "Get logout" from the method and the path, so those say nothing."""
        by_id, by_summary = (self._verb(operation, name) for name in _names(operation))
        if by_id != "get" and _is_one_of(by_id, _READING):
            return True
        said, in_path = words_of(operation.summary), words_of(operation.path)
        if set(said) <= {"get", *in_path}:
            return False
        # An action returns something too, so what is returned must be the path's thing.
        if singular(by_summary) == "return":
            return all(singular(word) in map(singular, said) for word in in_path[-1:])
        return _is_one_of(by_summary, _READING)

    def allows_making(self, operation: Operation) -> bool:
        return all(_is_one_of(verb, _MAKING) for verb in self._verbs(operation))

    def says_it_makes(self, operation: Operation) -> bool:
        return any(verb != "post" and _is_one_of(verb, _MAKING) for verb in self._verbs(operation))

    def _verbs(self, operation: Operation) -> list[str]:
        return [verb for name in _names(operation) if (verb := self._verb(operation, name))]

    def _verb(self, operation: Operation, name: str) -> str:
        """The first word that names no thing, as the `create` of `orders_create`."""
        nouns = self._nouns_of(operation)
        return next((word for word in words_of(name) if singular(word) not in nouns), "")

    def _nouns_of(self, operation: Operation) -> set[str]:
        plurals = filter(is_plural, words_of(operation.path))
        return self._nouns | {singular(word) for word in (*plurals, *words_of(" ".join(operation.tags)))}


def _names(operation: Operation) -> tuple[str, str]:
    return operation.operation_id, operation.summary
