"""The variables that a script sets, as a step's `set` and `extract`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wasptui.core.expressions import template
from wasptui.core.importers.scripts.conditions import is_same, outcomes
from wasptui.core.importers.scripts.scopes import Cell
from wasptui.core.importers.scripts.spelling import Speller, as_term
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Fresh,
    Literal,
    Term,
    Unreadable,
    Variable,
    variables_in,
)
from wasptui.core.importers.scripts.variables import Variables


def changed_variables(run: State) -> Iterator[tuple[str, Cell]]:
    for (kind, name), cell in run.slots.items():
        if kind == "variable" and not is_same(cell.value, run.first_value(name)):
            yield name, cell


def is_clean_up(name: str, value: Any) -> bool:
    return all(each is UNDEFINED or each == Variable(name) for _, each in outcomes(value))


def uses_request(value: Any) -> bool:
    return any(name.startswith("$request") for name in variables_in(value))


def is_clock(reading: Fresh) -> bool:
    return reading.kind == "date"


class Assignments:
    """A step's `set`, as it grows. Its values are worked out in order."""

    def __init__(self, variables: Variables) -> None:
        self.table: dict[str, Any] = {}
        self._variables = variables

    def add(self, name: str, value: Any) -> None:
        if name in self.table:  # an earlier script's value, which those after it may have read
            earlier, names = self._variables.extract(self._variables.new_name(name)), list(self.table)
            at, entries = names.index(name), [*self.table.items(), (name, value)]
            later = [(key, _renamed(each, name, earlier)) for key, each in entries[at + 1 :]]
            is_read = later != entries[at + 1 :]
            self.table = dict([*entries[:at], *[(earlier, self.table[name])] * is_read, *later])
        else:
            self.table[name] = value

    def write(self, speller: Speller, name: str, value: Any) -> None:
        """Raises Unreadable."""
        self.add(name, speller.template(value))
        speller.known = {term: held for term, held in speller.known.items() if held != name}
        speller.overwritten.add(name)
        if not isinstance(found := as_term(value), Literal | Variable):
            speller.known[found] = name

    def name_shared_readings(self, speller: Speller, wanted: dict[str, Any]) -> None:
        """A time or a random value that several of these use must be drawn once."""
        trial = Speller(speller.response)
        for name, value in wanted.items():
            with suppress(Unreadable):
                trial.expression(found := as_term(value))
                if not speller.response and not uses_request(found):
                    trial.known[found] = name
        for reading in (each for each, times in trial.readings.items() if times > 1):
            self.name_reading(speller, reading)

    def name_reading(self, speller: Speller, reading: Fresh) -> None:
        with suppress(Unreadable):
            text = Speller().template(reading)
            speller.known[reading] = self._variables.spare_name("now" if is_clock(reading) else "random")
            self.add(speller.known[reading], text)


def _renamed(value: Any, old: str, new: str) -> Any:
    return template.rename(value, {old: new}) if isinstance(value, str) else value


def in_variables(value: Any, speller: Speller) -> Term | None:
    """For `rewritten`: a term as later steps must spell it. Raises Unreadable if they cannot."""
    if value in speller.known:
        return Variable(speller.known[value])
    is_gone = isinstance(value, Variable) and value.name in speller.overwritten
    if is_gone or isinstance(value, Fresh):
        raise Unreadable
    return None
