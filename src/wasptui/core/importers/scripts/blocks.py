"""Going through a script's statements. One that cannot be translated is given up whole, and the others go on."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from wasptui.core.importers.scripts.conditions import Test, either, outcomes
from wasptui.core.importers.scripts.effects import Effects
from wasptui.core.importers.scripts.evaluator import Evaluator
from wasptui.core.importers.scripts.promises import PENDING, Promise
from wasptui.core.importers.scripts.scopes import Cell, Closure, Scope
from wasptui.core.importers.scripts.state import Failed, Split, Thrown, TooLong
from wasptui.core.importers.scripts.syntax import (
    FUNCTIONS,
    LOOPS,
    Node,
    descendants,
    field,
    source_of,
    text_of,
)
from wasptui.core.importers.scripts.terms import Unknown, Unreadable


class GivenUp(NamedTuple):
    """A statement that was not translated."""

    node: Node
    causes: tuple[str, ...]  # earlier such lines, whose values it needs
    effects: Effects


class Rest(NamedTuple):
    """The statements of an async function that follow the one at hand, block by block."""

    promise: Promise  # the function's
    outer: Rest | None = None
    statements: Sequence[Node] = ()
    start: int = 0
    scope: Scope = Scope()
    go_on: Callable[[Any, Callable[[], None]], None] | None = (
        None  # for a loop or a `finally`; it takes the run
    )


class Paused(Exception):
    """The statement waits for a promise."""


class Blocks(Evaluator):
    """Takes statements in turn, as far as they are reached."""

    rest: Rest | None = None  # None where the script cannot stop and go on
    _statement_start: Sequence[int] = ()

    @abstractmethod
    def _execute(self, node: Node, scope: Scope) -> None:
        """One statement. Raises Unreadable."""

    @contextmanager
    def followed_by(self, rest: Rest | None) -> Iterator[None]:
        outer, self.rest = self.rest, rest
        try:
            yield
        finally:
            self.rest = outer

    def has_changed_nothing(self) -> bool:
        """Of the statement at hand, so far."""
        return len(self._journal) == self._statement_start[-1]

    def _whole(self, node: Node, scope: Scope, run: Callable[[], object]) -> None:
        start = self.mark()
        try:
            run()
        except TooLong, RecursionError, Unreadable:
            self.undo(start)
            self._steps = -math.inf
            self._give_up(node, scope, ())

    def _attempt(self, node: Node, scope: Scope, run: Callable[[], object]) -> None:
        start, readings = self.mark(), [self._readings]
        outer = (self.node, self.scope, self._statement_depth, self._statement_start)

        def again() -> None:
            self._readings = readings[0]  # the condition may be on one of the statement's own
            self._attempt(node, scope, run)
            readings.append(self._readings)

        self.node, self.scope, self._statement_depth, self._statement_start = (
            node,
            scope,
            len(self.path),
            start,
        )
        try:
            run()
        except Split as split:
            self.undo(start)
            self.branch(split.args[0], again, again)
            self._readings = max(readings)
        except Paused:
            self.write(self.exits.result, PENDING)
            self.write(self.exits.returned, True)
        except Failed:
            self.write(self.exits.returned, True)
        except Thrown:
            self.undo(start)
            assert self.exits.thrown
            self.write(self.exits.thrown, True)
        except Unreadable as error:
            errors = self.certain_errors(start)
            self.undo(start)
            self._give_up(node, scope, error.args)
            if not self.left[-1].effects.matter:  # it becomes a comment, but could still throw
                self.requirements += errors
        finally:
            self.node, self.scope, self._statement_depth, self._statement_start = outer

    def _give_up(self, node: Node, scope: Scope, causes: tuple[str, ...]) -> None:
        self.count_steps(node.descendant_count)
        effects = Effects().scan(node, scope)
        self.left.append(GivenUp(node, causes, effects))
        unknown = Unknown(tuple(dict.fromkeys((*causes, source_of(node))))[-3:])
        for name, its_scope in effects.changed:
            if cell := its_scope.find(name):
                for _, value in outcomes(cell.value):
                    self.forget_holders(value)
                self.write(cell, unknown)
            elif name in ("res", "response"):
                self.write(self.slot("body"), unknown)
        home = scope if node.type == "lexical_declaration" else None
        for name, its_scope in effects.assigned:
            self.write(self.cell_for(name, its_scope, home if its_scope is scope else None), unknown)
        for name in filter(None, effects.variables):
            self.write(self.slot("variable", self.variables.current_name(name)), unknown)
        for cell in self._exits_in(node):
            self.write(cell, unknown)

    def _exits_in(self, node: Node) -> Iterator[Cell]:
        exits = self.exits
        if not node.type.endswith(("statement", "declaration")) or any(
            each.type == "return_statement" for each in descendants(node, FUNCTIONS)
        ):
            yield exits.result
            if node.type == "return_statement":
                self.write(exits.returned, True)
            else:
                yield exits.returned
        if "skipRequest" in text_of(node):  # it also ends the script
            yield exits.returned
        found = {each.type for each in descendants(node, (*FUNCTIONS, *LOOPS, "switch_statement"))}
        yield from [exits.broke] if found & {"break_statement", "continue_statement"} else []
        yield from [exits.thrown] if exits.thrown else []

    def _block(self, nodes: list[Node], scope: Scope) -> None:
        for node in nodes:
            if node.type == "function_declaration":
                self.assign(field(node, "name"), Closure(node, scope), scope, scope)
        self._statements(nodes, scope)

    def _statements(self, nodes: Sequence[Node], scope: Scope, start: int = 0) -> None:
        outer = self.rest

        def run(at: int) -> None:
            with self.followed_by(outer and Rest(outer.promise, outer, nodes, at + 1, scope)):
                self._statement(nodes[at], scope)

        self._in_turn((partial(run, at) for at in range(start, len(nodes))), [*nodes[start:]], scope)

    def _in_turn(self, steps: Iterator[Callable[[], object]], nodes: list[Node], scope: Scope) -> None:
        """Each runs only where nothing before it has left the function or the loop."""
        reasons = [cell for cell in (self.exits.returned, *self.exits[2:]) if cell]
        for at in count():
            if not all(isinstance(cell.value, bool | Test) for cell in reasons):
                causes = tuple(text for cell in reasons for text in getattr(cell.value, "sources", ()))
                if not nodes:
                    raise Unreadable(*causes)
                for node in nodes[at:]:
                    self._give_up(node, scope, causes)
                return
            if (has_left := either(*(cell.value for cell in reasons))) is not False:

                def rest(nodes: list[Node] = nodes[at:]) -> None:
                    for cell in reasons:
                        self.write(cell, False)
                    self._in_turn(steps, nodes, scope)

                self.branch(has_left, lambda: None, rest)
                return
            if (step := next(steps, None)) is None:
                return
            step()

    def _statement(self, node: Node, scope: Scope) -> None:
        self._attempt(node, scope, partial(self._execute, node, scope))
