"""Writes whose probes could spoil the suite's later steps, and so wait until the suite is done with their things."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wasptui.core.security.subject import Subject
from wasptui.core.security.things import Thing


@dataclass(frozen=True, eq=False)
class Write:
    """A step that has passed, and is not known to only read."""

    subject: Subject
    thing: Thing | None  # that it makes or changes
    is_creation: bool
    parent: Thing | None

    @property
    def is_still_to_be_deleted(self) -> bool:
        """As far as the steps of its own collection show."""
        if not (self.is_creation and self.thing and not self.thing.remover):
            return False
        names = {self.thing.variable(key) for key in self.thing.ids}
        later = self.subject.of.steps[self.subject.step.index :]
        return any(each.method == "DELETE" and names.intersection(each.variables) for each in later)


class Waiting:
    """Keeps each under all that it rests on, so that no DELETE has to look through the rest."""

    def __init__(self) -> None:
        self._places: dict[Write, int] = {}
        self._count = 0
        self._resting_on: defaultdict[object, list[Write]] = defaultdict(list)
        self._naming: defaultdict[str, list[Write]] = defaultdict(list)

    def __iter__(self) -> Iterator[Write]:
        return iter(self._places)

    def add(self, write: Write, login: Iterable[Subject]) -> None:
        self._places[write] = self._count = self._count + 1
        subject = write.subject
        starts = (subject.address[:end] for end in range(2, len(subject.address) + 1))
        for each in (*starts, *login, *(() if write.is_creation else [write.thing])):
            self._resting_on[each].append(write)
        for text in subject.texts_in(subject.step.body) if write.is_creation else ():
            self._naming[text].append(write)

    def remove(self, write: Write) -> None:
        del self._places[write]

    def needing(self, thing: Thing) -> list[Write]:
        """Those that cannot be probed once the thing is gone."""
        found = {
            each for key in (thing, thing.address, thing.maker) for each in self._resting_on.pop(key, ())
        }
        named = (each for text in thing.ids.values() for each in self._naming.get(text, ()))
        found.update(each for each in named if each.thing and each.thing.remover)
        return sorted(found & self._places.keys(), key=self._places.__getitem__)
