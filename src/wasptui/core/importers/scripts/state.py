"""What is known while a script is gone through: its names, the conditions that a line stands in, and what it has done.

Nothing is run. Both sides of a condition on the response are gone through, and their values are merged.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from wasptui.core import limits
from wasptui.core.drafts.extract_secrets import is_secret
from wasptui.core.importers.placeholders import BRACES
from wasptui.core.importers.scripts.check_text import CheckWriter
from wasptui.core.importers.scripts.conditions import (
    Claim,
    Condition,
    Test,
    both,
    choice,
    either,
    negate,
    outcomes,
    some,
)
from wasptui.core.importers.scripts.facts import Path, Requirement, simplified
from wasptui.core.importers.scripts.neighbours import without_neighbours
from wasptui.core.importers.scripts.scopes import Cell, Scope
from wasptui.core.importers.scripts.spelling import Speller
from wasptui.core.importers.scripts.syntax import Node
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Choice,
    Field,
    Fresh,
    Item,
    Literal,
    Term,
    Unknown,
    Unreadable,
    Variable,
    rewritten,
    term,
    walk,
)
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.secrets.names import KNOWN_SHAPES

UNKNOWN_BODY = "\0"  # of a request whose body a script has replaced


class Exits(NamedTuple):
    """Whether the lines that follow are left out, and why. Each but `result` holds a condition."""

    returned: Cell
    result: Cell
    broke: Cell
    continued: Cell
    thrown: Cell | None = None  # within a `try`


class Split(Exception):
    """The statement must be gone through twice: where this condition holds, and where it does not."""


class TooLong(Exception):
    """The script is past the limit on steps, and is given up whole."""


class Thrown(Exception):
    """The statement throws, and a `catch` is waiting."""


class Failed(Exception):
    """The statement throws, and so its step fails."""


class Request(NamedTuple):
    """The request that a script belongs to, as its source has it."""

    name: str = ""
    method: str = ""
    body: str = ""
    is_changeable: bool = False  # its importer applies what scripts do to its body and its query


class Send(NamedTuple):
    """A request that a script makes itself."""

    condition: Condition
    options: Any
    callback: Any
    tool: str
    node: Node
    scope: Scope
    delay: float


@dataclass(eq=False)
class Job:
    """What runs once the script's own lines have: a timer's function, or one that waited for a promise."""

    due: float
    is_timer: bool
    condition: Condition
    action: Callable[[], object]
    node: Node
    scope: Scope


@dataclass(eq=False)
class Waiter:
    """What waits for a promise. It is given the run in which that is fulfilled, and the value."""

    go_on: Callable[[Any, Any], object]
    code: tuple[tuple[Node, Scope], ...] = ()  # what is lost if it never is


class State(ABC):
    """One script, part of the way through."""

    def __init__(
        self, variables: Variables, request: Request, response: object, captured: dict[str, Any]
    ) -> None:
        """There is no `response` before the request. `captured` is what earlier scripts have set after it."""
        self.variables = variables
        self.request = request
        self.response = response
        self.own_response = response  # in a callback, still that of the script's own request
        self.path: Path = ()
        self.exits = self.new_exits()
        self.node: Node | None = None  # the statement at hand
        self.scope = variables.globals  # and its names
        self.elapsed = 0.0  # seconds, by the script's timers
        self.slots: dict[tuple[str, str], Cell] = {}  # what it does to the tool: variables, headers, jumps
        self.cells = [*variables.globals.cells.values()]
        self.requirements: list[Requirement] = []
        self.sites: list[Node] = []  # the assertions that were met
        self.sends: list[Send] = []
        self.jobs: list[Job] = []
        self.waiting: list[Waiter] = []
        self.woken: list[Waiter] = []
        self.left: list[Any] = []  # the statements that were given up
        self._captured = captured
        self._readings = 0
        self._journal: list[tuple[Cell, Any]] = []
        self._steps = 0.0
        self._statement_depth = 0  # how much of the path was there when the statement began
        self._spelled: set[tuple[Path, Condition]] = set()

    @abstractmethod
    def call(self, function: Any, arguments: list[Any]) -> Any:
        """The result, which may be a Choice."""

    @abstractmethod
    def include(self, source: str, scope: Scope) -> Any:
        """As `eval` does."""

    @abstractmethod
    def pass_over_handler(self, node: Node, scope: Scope) -> None:
        """For one that would catch an error after an `await`. The step fails there."""

    @property
    def is_before(self) -> bool:
        """The script's own request is not sent yet."""
        return self.own_response is None

    @property
    def is_callback(self) -> bool:
        return self.response is not self.own_response

    def reached(self) -> Condition:
        """When the line at hand runs. Raises Unreadable in a loop."""
        if any(isinstance(entry, Item) for entry in self.path):
            raise Unreadable
        return both(*(entry for entry in self.path if isinstance(entry, Test)))

    def new_exits(self, thrown: Cell | None = None) -> Exits:
        return Exits(Cell(False), Cell(), Cell(False), Cell(False), thrown)

    def count_steps(self, count: float = 1) -> None:
        self._steps += count
        if self._steps > limits.SCRIPT_STEPS:
            raise TooLong

    def write(self, cell: Cell, value: Any) -> None:
        pending, choices = [value], 0
        while pending:  # a value can double on each line, and later work goes through all of it
            self.count_steps(0.1)
            if isinstance(part := pending.pop(), list | dict | Choice):
                choices += isinstance(part, Choice)
                pending += part.values() if isinstance(part, dict) else part
        value = value if choices < limits.SCRIPT_ALTERNATIVES else Unknown()
        self._journal.append((cell, cell.value))
        cell.value, cell.writer = value, self.node or cell.writer

    def declare(self, scope: Scope, name: str) -> Cell:
        if name not in scope.cells:
            self.cells.append(scope.cells.setdefault(name, Cell()))
        return scope.cells[name]

    def slot(self, kind: str, name: str = "") -> Cell:
        if (kind, name) not in self.slots:
            first = self.first_value(name) if kind == "variable" else UNDEFINED
            self.slots[kind, name] = Cell(first, age=0)
        return self.slots[kind, name]

    def first_value(self, name: str) -> Any:
        if name in self._captured:
            return self._captured[name]
        return Unknown((self.variables.lost[name],)) if name in self.variables.lost else Variable(name)

    def hidden(self, name: str, value: Any) -> Any:
        """A credential that is typed into a script becomes a variable, which the import makes a secret."""
        if (
            isinstance(value, str)
            and not BRACES.search(value)
            and (is_secret(name, value) or KNOWN_SHAPES.search(value))
        ):
            return Variable(self.variables.own_name(name, value))
        return value

    def seconds_waited(self) -> float:
        """But for those before a request that it sends."""
        return round(self.longest_wait() - max((send.delay for send in self.sends), default=0), 3)

    def longest_wait(self) -> float:
        return max(
            (each for _, each in outcomes(self.slot("wait").value) if isinstance(each, float)), default=0
        )

    def fresh(self, reading: Term) -> Fresh:
        if any(isinstance(entry, Item) for entry in self.path):
            raise Unreadable
        self._readings += 1
        return Fresh(self._readings, reading)

    def _logs(self) -> tuple[list[Any], ...]:
        later = (self.sends, self.jobs, self.waiting, self.woken)
        return (self.requirements, self.sites, *later, self.left, self._journal)

    def mark(self) -> list[int]:
        return [*map(len, self._logs())]

    def take_back_writes(self, mark: list[int]) -> dict[Cell, Any]:
        """Gives the values that the cells had come to."""
        written: dict[Cell, Any] = {}
        while len(self._journal) > mark[-1]:
            cell, before = self._journal.pop()
            written.setdefault(cell, cell.value)
            cell.value = before
        return dict(reversed(written.items()))

    def undo(self, mark: list[int]) -> None:
        self.take_back_writes(mark)
        for log, length in zip(self._logs(), mark, strict=True):
            del log[length:]

    def certain_errors(self, mark: list[int]) -> list[Requirement]:
        """Of the requirements since the mark, those on which JavaScript is sure to throw."""

        def is_on_a_value(claim: Claim) -> bool:
            return claim.operator == "exists" or (
                claim.operator == "is" and claim.negated == (claim.operand == "null")
            )

        return [
            each
            for each in self.requirements[mark[0] :]
            if not any(isinstance(entry, Item) for entry in each.path[len(self.path) :])
            and all(is_on_a_value(part) for part in walk(each.condition) if isinstance(part, Claim))
        ]

    @contextmanager
    def within(self, *entries: Condition | Item) -> Iterator[None]:
        outer = self.path
        self.path += tuple(entry for entry in entries if not isinstance(entry, bool))
        try:
            yield
        finally:
            self.path = outer

    @contextmanager
    def leaving_by(self, exits: Exits) -> Iterator[None]:
        outer, self.exits = self.exits, exits
        try:
            yield
        finally:
            self.exits = outer

    def decided(self, condition: Condition) -> Condition:
        """Given the conditions that the line stands in."""
        self.count_steps(len(self.path))
        if condition in self.path or negate(condition) in self.path:
            return condition in self.path
        return simplified(condition, lambda _: self.path)

    def settled(self, value: Any) -> Any:
        """Not a Choice, and not unknown."""
        while isinstance(value, Choice):
            if not isinstance(holds := self.decided(value.condition), bool):
                raise Split(value.condition)
            value = value.then if holds else value.otherwise
        if isinstance(value, Unknown):
            raise Unreadable(*value.sources)
        return value

    def branch(self, condition: Condition, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        if isinstance(holds := self.decided(condition), bool):
            return then() if holds else otherwise()
        results, writes = [], []
        for side, run in ((condition, then), (negate(condition), otherwise)):
            mark = self.mark()
            with self.within(side):
                results.append(run())
            writes.append(self.take_back_writes(mark))
        for cell in writes[0] | writes[1]:
            self.write(cell, choice(condition, *(each.get(cell, cell.value) for each in writes)))
        return choice(condition, *results)

    def require(self, condition: Condition, is_stated: bool = False) -> None:
        """The script throws unless it holds. It is stated if an assertion asks for it."""
        if self.decided(condition) is True:
            return
        if self.exits.thrown:
            inner = self.path[self._statement_depth :]
            passes = either(negate(both(*(each for each in inner if isinstance(each, Test)))), condition)
            if self.settled(Choice(passes, False, True)):
                raise Thrown
        elif is_stated or self.response:
            for path, part in without_neighbours(self.path, self.decided(condition) and condition):
                self._record(path, part, is_stated)

    def leave_statement(self) -> None:
        """Before a statement is left half done. In `a || await b` it must first be split."""
        if inner := self.path[self._statement_depth :]:
            raise Split(inner[0]) if isinstance(inner[0], Test) else Unreadable()

    def _without_credential(self, test: Term) -> Term | None:
        match test:
            case Claim(Field(_, str(name)), "==" | "contains", Literal() as typed):
                return replace(test, operand=term(self.hidden(name, typed.value)))
        return None

    def _record(self, path: Path, condition: Condition, is_stated: bool) -> None:
        path, condition = rewritten((path, condition), self._without_credential)
        while condition is False:
            if not path:  # it could only ever fail, so it was not understood
                raise Unreadable
            path, last, is_stated = path[:-1], path[-1], False
            condition = negate(some(last, True) if isinstance(last, Item) else last)
        if condition is not True and (path, condition) not in self._spelled:
            CheckWriter(Speller(self.response or self)).checks(path, condition)
            self._spelled.add((path, condition))
        self.requirements.append(Requirement(path, condition, is_stated, self.node))
