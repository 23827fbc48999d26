"""`async` and `await`. A function stops at an `await`, and goes on from that statement once the value is there."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from wasptui.core.importers.scripts import promises
from wasptui.core.importers.scripts.blocks import GivenUp, Paused, Rest
from wasptui.core.importers.scripts.conditions import Test
from wasptui.core.importers.scripts.effects import Effects, always_fails
from wasptui.core.importers.scripts.facts import Facts
from wasptui.core.importers.scripts.interpreter import Interpreter
from wasptui.core.importers.scripts.promises import PENDING, Promise
from wasptui.core.importers.scripts.scopes import Cell, Scope
from wasptui.core.importers.scripts.state import Job, Send, Waiter
from wasptui.core.importers.scripts.syntax import Node, parse, parts
from wasptui.core.importers.scripts.terms import Unreadable


class Run(Interpreter):
    """A whole script, or the callback of a request that it sends, with the timers and promises that follow."""

    _answered: Mapping[Node, Cell] = frozendict()  # the awaits of a statement that is gone through again
    _answered_in: tuple[Node, Scope] | None = None

    def read(self, source: str) -> None:
        scope = Scope(self.variables.globals, is_function=True)
        self._to_the_end(
            parse(source), scope, partial(self.asynchronously, partial(self.include, source, scope))
        )

    def read_callback(self, send: Send, arguments: list[Any]) -> None:
        self._to_the_end(send.node, send.scope, partial(self.call, send.callback, arguments))

    def _to_the_end(self, node: Node, scope: Scope, start: Callable[[], object]) -> None:
        def run() -> None:
            self._attempt(node, scope, start)
            while self.jobs:
                self.count_steps()
                self.jobs.remove(job := min(self.jobs, key=lambda job: (job.due, job.is_timer)))
                with self.leaving_by(self.new_exits()):
                    self._attempt(job.node, job.scope, partial(self._do, job))

        self._whole(node, scope, run)

    def _do(self, job: Job) -> None:
        if job.is_timer and any(
            send.delay < job.due for send in self.sends
        ):  # which comes first is not known
            raise Unreadable
        self.elapsed, condition = max(self.elapsed, job.due), job.condition
        if isinstance(condition, Test):  # where the step has failed, nothing need go on
            condition = Facts(each for each in self.requirements if not each.path).given(condition)
        self.branch(condition, job.action, lambda: None)

    def asynchronously(self, body: Callable[[], object], promise: Promise | None = None) -> Promise:
        promise, exits = promise or promises.new_promise(self), self.new_exits()
        with self.leaving_by(exits), self.followed_by(Rest(promise)):
            body()
        promises.resolve(self, promise, exits.result.value)
        return promise

    def awaited(self, node: Node, scope: Scope) -> Any:
        answered = self._answered if self._answered_in == (self.node, self.scope) else {}
        if node in answered:
            return answered[node].value
        can_be_repeated = self.has_changed_nothing()
        promise = self.value(parts(node)[0], scope)
        if not isinstance(promise, Promise):
            return promise
        if (state := self.settled(promise.value.value)) is not PENDING:
            return state[0]
        self.leave_statement()
        rest, statement, home = self.rest, self.node, self.scope
        if not (rest and statement and can_be_repeated):
            raise Unreadable

        def go_on(later: Run, value: Any) -> None:
            later.cells.append(cell := Cell(value))
            again = partial(later._again, statement, home, {**answered, node: cell})
            later.asynchronously(partial(later.go_on, rest, again), rest.promise)

        promises.wait_for(self, promise, Waiter(go_on, ((statement, home), *_statements(rest))))
        raise Paused

    def _again(self, statement: Node, scope: Scope, answered: Mapping[Node, Cell]) -> None:
        self._answered, self._answered_in = answered, (statement, scope)
        try:
            self.run_body(statement, scope)
        finally:
            self._answered_in = None

    def go_on(self, rest: Rest, first: Callable[[], object]) -> None:
        """From the innermost block outwards."""

        def inner() -> None:
            with self.followed_by(rest):
                first()

        def block() -> None:
            if rest.go_on:
                self._attempt(rest.statements[0], rest.scope, partial(rest.go_on, self, inner))
            else:
                inner()
                self._statements(rest.statements, rest.scope, rest.start)

        if rest.outer is None:
            first()
        else:
            self.go_on(rest.outer, block)

    def pass_over_handler(self, node: Node, scope: Scope) -> None:
        effects = Effects().scan(node, scope)
        if effects.jumps or effects.sends or not all(map(always_fails, effects.assertions)):
            self.left.append(GivenUp(node, (), effects))
        else:
            self.sites += effects.assertions


def _statements(rest: Rest | None) -> Iterator[tuple[Node, Scope]]:
    while rest:
        yield from ((node, rest.scope) for node in rest.statements[rest.start :])
        rest = rest.outer
