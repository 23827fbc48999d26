"""What each kind of statement does, and calls of a script's own functions."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from wasptui.core.importers.scripts import hosts, loops, members, operators
from wasptui.core.importers.scripts.blocks import Blocks, Rest
from wasptui.core.importers.scripts.conditions import Test, either, outcomes
from wasptui.core.importers.scripts.neighbours import Pairs
from wasptui.core.importers.scripts.promises import PENDING, Promise
from wasptui.core.importers.scripts.scopes import Cell, Closure, Scope
from wasptui.core.importers.scripts.syntax import (
    Node,
    awaits,
    field,
    is_async,
    parse,
    parts,
    text_of,
)
from wasptui.core.importers.scripts.terms import UNDEFINED, Host, Placeholder, Unknown, Unreadable, constant

type _Turns = Callable[[Interpreter, int], Callable[[], None] | None]  # None once the loop has ended

_DEEPEST_CALL = 20
_TO_THE_END = re.compile(r"(\w+)<[^<=&|]+\.length(-1)?")


class Interpreter(Blocks):
    """Collects what a script requires and does."""

    _depth = 0

    @abstractmethod
    def asynchronously(self, body: Callable[[], object]) -> Promise:
        """Goes through the body of an async function."""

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
            if parameter.type == "rest_pattern":
                self.assign(parts(parameter)[0], arguments[at:], scope, scope)
            else:
                self.assign(parameter, arguments[at] if at < len(arguments) else UNDEFINED, scope, scope)
        body, exits = field(node, "body"), self.new_exits(self.exits.thrown)
        is_block = body.type == "statement_block"
        enter = partial(self._block, parts(body), scope) if is_block else partial(self.run_body, body, scope)
        self._depth += 1
        try:
            if is_async(node):
                return self.asynchronously(enter)
            with self.leaving_by(exits):
                enter()
        finally:
            self._depth -= 1
        return exits.result.value

    def run_body(self, node: Node, scope: Scope) -> None:
        """A statement, or the expression that an arrow function gives."""
        if node.type.endswith(("statement", "declaration")):
            self._statement(node, scope)
        else:
            self._attempt(node, scope, lambda: self.write(self.exits.result, self.evaluate(node, scope)))

    def _execute(self, node: Node, scope: Scope) -> None:
        self.count_steps()
        match node.type:
            case "expression_statement":
                self.evaluate(parts(node)[0], scope)
            case "lexical_declaration" | "variable_declaration":
                self._declaration(node, scope)
            case "class_declaration":
                self.assign(field(node, "name"), self.evaluate(node, scope), scope, scope)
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
                with self.leaving_by(self.exits._replace(broke=Cell(False))), self.followed_by(None):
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
        if handler and awaits(field(node, "body")):
            self.pass_over_handler(handler, scope)
            handler = None
        thrown, rest = Cell(False), self.rest
        if finalizer and rest:
            last = field(finalizer, "body")

            def go_on(later: Interpreter, first: Callable[[], None]) -> None:
                first()
                later._finally(last, scope)

            rest = Rest(rest.promise, rest, [last], 0, scope, go_on)
        with (
            self.leaving_by(self.exits._replace(thrown=thrown) if handler else self.exits),
            self.followed_by(rest),
        ):
            self._statement(field(node, "body"), scope)
        if handler:
            inner = Scope(scope)
            if parameter := handler.child_by_field_name("parameter"):
                self.assign(parameter, Unknown(), inner, inner)
            catch = partial(self._statement, field(handler, "body"), inner)
            if isinstance(thrown.value, bool | Test):
                with self.followed_by(rest):
                    self.branch(thrown.value, catch, lambda: None)
            else:
                self._give_up(handler, inner, ())
        if finalizer:
            self._finally(field(finalizer, "body"), scope)

    def _finally(self, body: Node, scope: Scope) -> None:
        is_paused = either(*(when for when, each in outcomes(self.exits.result.value) if each is PENDING))
        with self.leaving_by(self.new_exits(self.exits.thrown)), self.followed_by(None):
            self.branch(is_paused, lambda: None, partial(self._statement, body, scope))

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

    def _repeat(
        self,
        loop: Node,
        scope: Scope,
        turn_at: _Turns,
        start: int = 0,
        first: Callable[[], None] | None = None,
    ) -> None:
        """`first` is what is left of the turn before `start`, which has stopped at an `await`."""
        outer = self.rest

        def take(turn: Callable[[], None], following: int) -> None:
            def go_on(later: Interpreter, first: Callable[[], None]) -> None:
                with later.followed_by(outer):
                    later._repeat(loop, scope, turn_at, following, first)

            with self.followed_by(outer and Rest(outer.promise, outer, [loop], 0, scope, go_on)):
                turn()
            self.write(self.exits.continued, False)

        def turns() -> Iterator[Callable[[], None]]:
            if first:
                yield partial(take, first, start)
            for at in count(start):
                with self.followed_by(None):
                    turn = turn_at(self, at)
                if turn is None:
                    return
                yield partial(take, turn, at + 1)

        with self.leaving_by(self.exits._replace(broke=Cell(False), continued=Cell(False))):
            self._in_turn(turns(), [], scope)

    def _for_in(self, node: Node, scope: Scope) -> None:
        whole, by_key = self.value(field(node, "right"), scope), text_of(field(node, "operator")) == "in"

        def turn(run: Interpreter, value: Any) -> None:
            inner = Scope(scope)
            run.assign(field(node, "left"), value, inner, inner)
            run._turn(field(node, "body"), inner)

        if isinstance(whole, list | dict):
            keys = list(whole) if isinstance(whole, dict) else list(range(len(whole)))
            self.write(held := self.declare(scope, "its items"), keys if by_key else constant(whole, list))

            def turn_at(run: Interpreter, at: int) -> Callable[[], None] | None:
                items = run.settled(held.value)
                return partial(turn, run, items[at]) if at < len(items) else None

            self._repeat(node, scope, turn_at)
        else:
            listed = members.values_of(self, whole) if by_key else whole
            items = members.items_of(self, listed)
            loops.for_each(
                self, items, partial(turn, self, Placeholder(whole, items.item) if by_key else items.element)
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

        def turn_at(run: Interpreter, at: int) -> Callable[[], None] | None:
            if at and increment:
                run.evaluate(increment, scope)
            return partial(run._turn, body, scope) if constant(run.condition(test, scope), bool) else None

        self._repeat(node, scope, turn_at)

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
