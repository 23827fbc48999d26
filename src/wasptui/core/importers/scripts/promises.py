"""Promises and timers. What waits for a request goes on in that request's step.

A promise is never rejected here: the step fails where it would have been.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from wasptui.core.importers.scripts.conditions import outcomes
from wasptui.core.importers.scripts.scopes import Cell, Closure
from wasptui.core.importers.scripts.state import Job, State, Waiter
from wasptui.core.importers.scripts.syntax import field, parts
from wasptui.core.importers.scripts.terms import UNDEFINED, Choice, Host, Unreadable

PENDING = sentinel("PENDING")  # also the result of a function that has stopped at an `await`


@dataclass(eq=False)
class Promise:
    """Its state is in cells, since it may depend on a condition."""

    value: Cell  # PENDING, or a list that holds the value
    waiters: Cell


def new_promise(run: State) -> Promise:
    promise = Promise(Cell(PENDING), Cell([]))
    run.cells += (promise.value, promise.waiters)
    return promise


def each_way(run: State, value: Any, action: Callable[[Any], object]) -> None:
    if isinstance(value, Choice):
        run.branch(value.condition, *(partial(each_way, run, side, action) for side in value[1:]))
    else:
        action(value)


def resolve(run: State, promise: Promise, value: Any) -> None:
    def fulfil(state: Any) -> None:
        if run.settled(state) is PENDING:
            run.write(promise.value, [value])
            for waiter in run.settled(promise.waiters.value):
                _wake(run, waiter, value)

    if isinstance(value, Promise):
        wait_for(run, value, Waiter(lambda later, found: resolve(later, promise, found)))
    elif not any(each is PENDING or isinstance(each, Promise) for _, each in outcomes(value)):
        each_way(run, promise.value.value, fulfil)
    elif value is not PENDING:
        each_way(run, value, partial(resolve, run, promise))


def wait_for(run: State, promise: Promise, waiter: Waiter) -> None:
    run.waiting.append(waiter)
    if (state := run.settled(promise.value.value)) is PENDING:
        run.write(promise.waiters, [*run.settled(promise.waiters.value), waiter])
    else:
        _wake(run, waiter, state[0])


def _wake(run: State, waiter: Waiter, value: Any) -> None:
    def go_on() -> None:
        run.woken.append(waiter)
        waiter.go_on(run, value)

    _queue(run, go_on)


def _queue(run: State, action: Callable[[], object], delay: float | None = None) -> None:
    assert run.node
    due = run.elapsed + (delay or 0)
    run.jobs.append(Job(due, delay is not None, run.reached(), action, run.node, run.scope))


def _resolved(run: State, value: Any) -> Promise:
    if isinstance(value, Promise):
        return value
    resolve(run, promise := new_promise(run), value)
    return promise


def _all(run: State, given: list[Promise], whole: Promise) -> None:
    states = [run.settled(each.value.value) for each in given]
    if pending := [each for each, state in zip(given, states, strict=True) if state is PENDING]:
        wait_for(run, pending[0], Waiter(lambda later, _: _all(later, given, whole)))
    else:
        resolve(run, whole, [run.settled(state[0]) for state in states])


def method(run: State, promise: Promise, name: str, arguments: list[Any]) -> Promise:
    if name not in ("then", "catch", "finally") or not arguments:
        raise Unreadable
    for handler in arguments[name != "catch" :]:
        if isinstance(handler, Closure):
            run.pass_over_handler(handler.node, handler.scope)
    if name == "catch":
        return promise
    function, following = arguments[0], new_promise(run)

    def go_on(later: State, value: Any) -> None:
        result = later.call(function, [value] if name == "then" else [])
        resolve(later, following, result if name == "then" else value)

    assert run.node
    code = (function.node, function.scope) if isinstance(function, Closure) else (run.node, run.scope)
    wait_for(run, promise, Waiter(go_on, (code,)))
    return following


def _is_empty(function: Any) -> bool:
    if not isinstance(function, Closure):
        return False
    body = field(function.node, "body")
    return body.type == "statement_block" and not parts(body)


def _wait(run: State, seconds: float) -> None:
    run.write(run.slot("wait"), max(run.longest_wait(), run.elapsed + seconds))


def apply(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name, arguments:
        case "Promise", [executor]:
            promise = new_promise(run)
            with run.leaving_by(run.new_exits()):
                run.call(executor, [Host("promise.resolve", (promise,)), Host("promise.reject")])
            return promise
        case "Promise.resolve", _:
            return _resolved(run, [*arguments, UNDEFINED][0])
        case "Promise.all", [list(given)]:
            _all(run, [_resolved(run, each) for each in given], whole := new_promise(run))
            return whole
        case "promise.resolve", _:
            resolve(run, function.bound[0], [*arguments, UNDEFINED][0])
        case "promise.answer", [_, response]:  # the callback of a request that gave a promise
            for callback in function.bound[1:]:
                run.call(callback, arguments)
            resolve(run, function.bound[0], response)
        case "setTimeout", [callback] | [callback, int() | float()]:
            _wait(run, seconds := [*arguments, 0][1] / 1000)
            if not _is_empty(callback):
                _queue(run, partial(run.call, callback, []), seconds)
            return Host("timeout")
        case "bru.sleep", [int() | float() as milliseconds]:
            _wait(run, milliseconds / 1000)
            run.elapsed += milliseconds / 1000
        case "setInterval", [callback, *_] if _is_empty(callback):  # it only keeps the script from ending
            return Host("interval")
        case "clearInterval", [Host("interval")]:
            pass
        case _:
            return NotImplemented
    return UNDEFINED
