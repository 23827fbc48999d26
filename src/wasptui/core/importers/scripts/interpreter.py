"""Going through a script's statements. One that cannot be translated is given up whole, and the others go on."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from wasptui.core.importers.scripts import hosts, loops, members, operators
from wasptui.core.importers.scripts.conditions import Test, either, outcomes
from wasptui.core.importers.scripts.effects import Effects
from wasptui.core.importers.scripts.evaluator import Evaluator
from wasptui.core.importers.scripts.neighbours import Pairs
from wasptui.core.importers.scripts.scopes import Cell, Closure, Scope
from wasptui.core.importers.scripts.state import Split, Thrown, TooLong
from wasptui.core.importers.scripts.syntax import (
    FUNCTIONS,
    LOOPS,
    Node,
    descendants,
    field,
    parse,
    parts,
    source_of,
    text_of,
)
from wasptui.core.importers.scripts.terms import UNDEFINED, Host, Placeholder, Unknown, Unreadable, constant

_DEEPEST_CALL = 20
_TO_THE_END = re.compile(r"(\w+)<[^<=&|]+\.length(-1)?")


class GivenUp(NamedTuple):
    """A statement that was not translated."""

    node: Node
    causes: tuple[str, ...]  # earlier such lines, whose values it needs
    effects: Effects


class Interpreter(Evaluator):
    """Collects what a script requires and does."""

    _depth = 0

    def read(self, source: str) -> None:
        scope = Scope(self.variables.globals, is_function=True)
        self._whole(parse(source), scope, partial(self.include, source, scope))

    def read_callback(self, node: Node, function: Any, arguments: list[Any]) -> None:
        self.is_callback = True
        scope = function.scope if isinstance(function, Closure) else self.variables.globals
        self._whole(node, scope, partial(self.call, function, arguments))

    def _whole(self, node: Node, scope: Scope, run: Callable[[], object]) -> None:
        start = self.mark()
        try:
            self._attempt(node, scope, run)
        except TooLong, RecursionError, Unreadable:
            self.undo(start)
            self._steps = -math.inf
            self._give_up(node, scope, ())

    def include(self, source: str, scope: Scope) -> Any:
        if (program := parse(source)).has_error:
            raise Unreadable
        statements = parts(program)
        if [each.type for each in statements] == ["expression_statement"] and self.node != program:
            return self.evaluate(parts(statements[0])[0], scope)
        self._block(statements, scope)
        return Unknown()

    def call(self, function: Any, arguments: list[Any]) -> Any:
        if isinstance(function, Host):
            return hosts.apply(self, function, arguments)
        if not isinstance(function, Closure) or self._depth > _DEEPEST_CALL:
            raise Unreadable
        node, scope = function.node, Scope(function.scope, is_function=True)
        alone = node.child_by_field_name("parameter")
        for at, parameter in enumerate([alone] if alone else parts(field(node, "parameters"))):
            self.assign(parameter, arguments[at] if at < len(arguments) else UNDEFINED, scope, scope)
        body, exits = field(node, "body"), self.new_exits(self.exits.thrown)
        self._depth += 1
        try:
            with self.leaving_by(exits):
                if body.type == "statement_block":
                    self._block(parts(body), scope)
                else:
                    self._attempt(body, scope, lambda: self.write(exits.result, self.evaluate(body, scope)))
        finally:
            self._depth -= 1
        return exits.result.value

    def _attempt(self, node: Node, scope: Scope, run: Callable[[], object]) -> None:
        start, outer, readings = self.mark(), (self.node, self._statement_depth), [self._readings]

        def again() -> None:
            self._readings = readings[0]  # the condition may be on one of the statement's own
            self._attempt(node, scope, run)
            readings.append(self._readings)

        self.node, self._statement_depth = node, len(self.path)
        try:
            run()
        except Split as split:
            self.undo(start)
            self.branch(split.args[0], again, again)
            self._readings = max(readings)
        except Thrown:
            self.undo(start)
            assert self.exits.thrown
            self.write(self.exits.thrown, True)
        except Unreadable as error:
            self.undo(start)
            self._give_up(node, scope, error.args)
        finally:
            self.node, self._statement_depth = outer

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
        self._in_turn(iter([partial(self._statement, node, scope) for node in nodes]), nodes, scope)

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

    def _execute(self, node: Node, scope: Scope) -> None:
        self.count_steps()
        match node.type:
            case "expression_statement":
                self.evaluate(parts(node)[0], scope)
            case "lexical_declaration" | "variable_declaration":
                self._declaration(node, scope)
            case "statement_block" | "else_clause":
                self._block(parts(node), Scope(scope))
            case "if_statement":
                sides = (node.child_by_field_name(side) for side in ("consequence", "alternative"))
                then, otherwise = (partial(self._block, [side] if side else [], scope) for side in sides)
                self.branch(self.condition(field(node, "condition"), scope), then, otherwise)
            case "return_statement":
                self.write(
                    self.exits.result, self.evaluate(parts(node)[0], scope) if parts(node) else UNDEFINED
                )
                self.write(self.exits.returned, True)
            case "break_statement" | "continue_statement" if not parts(node):
                self.write(self.exits.broke if node.type == "break_statement" else self.exits.continued, True)
            case "throw_statement":
                self.sites.append(node)
                self.require(False, is_stated=True)
            case "try_statement":
                self._try(node, scope)
            case "switch_statement":
                with self.leaving_by(self.exits._replace(broke=Cell(False))):
                    self._switch(
                        self.value(field(node, "value"), scope), parts(field(node, "body")), 0, Scope(scope)
                    )
            case "for_in_statement":
                self._for_in(node, Scope(scope))
            case "for_statement" | "while_statement":
                self._for(node, Scope(scope))
            case kind if kind not in ("empty_statement", "function_declaration", "hash_bang_line"):
                raise Unreadable

    def _declaration(self, node: Node, scope: Scope) -> None:
        home = scope if node.type == "lexical_declaration" else scope.function()
        for declarator in parts(node):
            name, given = field(declarator, "name"), declarator.child_by_field_name("value")
            if given:
                self.assign(name, self.evaluate(given, scope), scope, home)
            else:
                self.declare(home, text_of(name))

    def _try(self, node: Node, scope: Scope) -> None:
        handler, finalizer = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
        thrown = Cell(False)
        with self.leaving_by(self.exits._replace(thrown=thrown) if handler else self.exits):
            self._statement(field(node, "body"), scope)
        if handler:
            inner = Scope(scope)
            if parameter := handler.child_by_field_name("parameter"):
                self.assign(parameter, Unknown(), inner, inner)
            catch = partial(self._statement, field(handler, "body"), inner)
            if isinstance(thrown.value, bool | Test):
                self.branch(thrown.value, catch, lambda: None)
            else:
                self._give_up(handler, inner, ())
        if finalizer:
            with self.leaving_by(self.new_exits(self.exits.thrown)):
                self._statement(field(finalizer, "body"), scope)

    def _switch(self, value: Any, cases: list[Node], at: int, scope: Scope) -> None:
        def enter(start: int) -> None:
            self._block(
                [each for case in cases[start:] for each in case.children_by_field_name("body")], scope
            )

        if at == len(cases):
            enter(next((at for at, case in enumerate(cases) if case.type == "switch_default"), at))
            return
        wanted = cases[at].child_by_field_name("value")
        is_this = wanted is not None and operators.identical(value, self.value(wanted, scope))
        self.branch(is_this, partial(enter, at), partial(self._switch, value, cases, at + 1, scope))

    def _turn(self, body: Node, scope: Scope) -> None:
        self._statement(body, scope)
        self.write(self.exits.continued, False)

    def _repeat(self, turns: Iterator[Callable[[], object]], scope: Scope) -> None:
        with self.leaving_by(self.exits._replace(broke=Cell(False), continued=Cell(False))):
            self._in_turn(turns, [], scope)

    def _for_in(self, node: Node, scope: Scope) -> None:
        whole, by_key = self.value(field(node, "right"), scope), text_of(field(node, "operator")) == "in"

        def turn(value: Any) -> None:
            inner = Scope(scope)
            self.assign(field(node, "left"), value, inner, inner)
            self._turn(field(node, "body"), inner)

        if isinstance(whole, list | dict):
            keys = list(whole) if isinstance(whole, dict) else list(range(len(whole)))
            self._repeat((partial(turn, each) for each in (keys if by_key else constant(whole, list))), scope)
        else:
            listed = members.values_of(self, whole) if by_key else whole
            items = members.items_of(self, listed)
            loops.for_each(
                self, items, partial(turn, Placeholder(whole, items.item) if by_key else items.element)
            )

    def _for(self, node: Node, scope: Scope) -> None:
        first, increment = node.child_by_field_name("initializer"), node.child_by_field_name("increment")
        test, body = field(node, "condition"), field(node, "body")
        if first:
            (self._execute if first.type.endswith(("declaration", "statement")) else self.evaluate)(
                first, scope
            )
        if (whole := self._list_counted_through(node, scope)) is not None:
            items = members.items_of(self, whole.whole if isinstance(whole, Pairs) else whole)
            counter = self.cell_for(text_of(field(test, "left")), scope)
            self.write(counter, Placeholder(whole, items.item))
            loops.for_each(self, items, partial(self._turn, body, scope))
            self.write(counter, Unknown())
            return

        def turn() -> None:
            self._turn(body, scope)
            if increment:
                self.evaluate(increment, scope)

        def turns() -> Iterator[Callable[[], None]]:
            while constant(self.condition(test, scope), bool):
                yield turn

        self._repeat(turns(), scope)

    def _list_counted_through(self, loop: Node, scope: Scope) -> Any:
        """For `for (let i = 0; i < list.length; i++)`, where the list is not known yet."""
        test, increment = field(loop, "condition"), loop.child_by_field_name("increment")
        if not (increment and (found := _TO_THE_END.fullmatch(_unspaced(test)))):
            return None
        name, leaves_last = found[1], bool(found[2])
        if _unspaced(increment) not in (f"{name}++", f"++{name}", f"{name}+=1"):
            return None
        length = field(field(test, "right"), "left") if leaves_last else field(test, "right")
        whole, start = self.value(field(length, "object"), scope), self.value(field(test, "left"), scope)
        side = {(0, False): "", (0, True): "+", (1, False): "-"}.get((constant(start, int), leaves_last))
        if (
            isinstance(whole, str | list)
            or side is None
            or (side and f"[{name}{side}1]" not in _unspaced(loop))
        ):
            return None
        return Pairs(whole, side) if side else whole


def _unspaced(node: Node) -> str:
    return "".join(text_of(node).split())
