"""A step as it stood when the suite ran it, so that it can be sent again later."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from wasptui.core import values
from wasptui.core.collection.format import BODY_KEYS, SENT_STEP_KEYS
from wasptui.core.collection.loading import build_step
from wasptui.core.editing.changes import Table, step_with
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.paging import Pager
from wasptui.core.engine.planning import Pass
from wasptui.core.engine.results import StepResult
from wasptui.core.engine.step import capture, execute_step
from wasptui.core.engine.target import Scope
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.model.messages import Request, Response
from wasptui.core.model.steps import Step
from wasptui.core.model.variables import Variables, computed
from wasptui.core.policy import inheritance
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.cookies import CookieJar

type Address = tuple[str, ...]  # an origin, and the segments of a path as they were sent

NO_AUTH = {"type": "none"}
_KEPT_KEYS = SENT_STEP_KEYS | {"cookies", "timeout"}
_FLOW_KEYS = ("when", "for_each", "set")


def address_of(url: str) -> Address:
    path = url.partition("://")[2].partition("?")[0].split("/")[1:]
    return (urls.origin_text(urls.origin(url)), *filter(None, path))


class Subject:
    """Make it before the step runs: it keeps the variables and the cookies of that moment."""

    behind: list[Subject] | None = None  # the steps that it needs, once `logins.before` has found them

    def __init__(self, of: Pass, step: Step, live: StepContext, givers: Mapping[str, Subject]) -> None:
        """`givers` are the earlier steps that a login may rest on, as `logins.note_gifts` keeps them."""
        self.of, self.step, self.live = of, step, live
        self.result: StepResult | None = None
        self._item: dict[str, Any] | None = None  # of `for_each`
        collection, home = of.collection, live.home
        first_url = None if home.base_url else next((each.url for each in collection.steps if each.url), None)
        inherited = (
            collection.headers,
            collection.settings.auth,
            collection.origins,
            home.auth,
            home.base_url,
        )
        used = [f"<<{name}>>" for name in step.variables if not name.startswith("$")]
        names = names_in((used, inherited, first_url), live.variables)
        self._bindings = {name: binding for name in names if (binding := live.variables.binding(name))}
        self._cookies = _copy(live.scope.cookies)
        cookies = (f"cookie {name}" for *_, name in self._cookies.listed())
        keys = (*names, *(f"account {name}" for name in names), *cookies)
        self.givers = {key: givers[key] for key in keys if key in givers}

    def turn(self, item: dict[str, Any] | None, result: StepResult | None = None) -> Subject:
        """Another for one page or item. Call it on one that has not been used."""
        other = copy(self)
        other.result, other._item = result, item
        return other

    @property
    def request(self) -> Request:
        assert self.result and self.result.request
        return self.result.request

    @property
    def response(self) -> Response:
        assert self.result and self.result.response
        return self.result.response

    def setting(self, key: str) -> Any:
        """A key of its `security`. What an agent may have written can only make the run more careful."""
        value = self.step.written.get("security", {}).get(key)
        return None if self.of.collection.confined and value is not False else value

    @cached_property
    def context(self) -> StepContext:
        """With the step's own `set`, and its loop's item. Raises StepError."""
        live, step, result = self.live, self.step, self.result
        # A secret's command may have run since.
        awaited = (name for name, each in self._bindings.items() if each.awaits_command)
        fetched = {name: now for name in awaited if (now := live.variables.binding(name))}
        scope = Scope(captured=self._bindings | fetched, cookies=self._cookies)
        context = replace(
            live,
            policy=replace(live.policy, retries=0),
            scope=scope,
            variables=live.variables.only(scope.captured),
        )
        if self._item:
            context = replace(context, variables=context.variables.within(self._item, "for_each"))
        assigned = {each.name: each.value for each in result.extractions[: len(step.set)]} if result else {}
        for name, definition in step.set.items():
            value = assigned[name] if name in assigned else computed(definition, context.variables)
            context.variables.protect(name, value, *template.variables(definition))
            capture(context, step, name, value)
        return Pager(step, context).context if step.pages else context

    @cached_property
    def url(self) -> str:
        """Raises StepError for one that has not been sent, and cannot be."""
        if self.result and self.result.request:
            return self.result.request.url
        context = self.context
        return urls.build(
            self.step.url, context.home.base_url, self.step.query, context.variables.with_stand_ins()
        )

    @cached_property
    def address(self) -> Address:
        return address_of(self.url)

    def inherited(self, context: StepContext) -> inheritance.Inherited:
        """Its headers and its auth, as they are written."""
        variables = context.variables.with_stand_ins() if context.target.environment.commands else None
        return inheritance.inherit(
            context.home,
            context.collection,
            self.step,
            self.url,
            variables or context.variables,
            context.target.masker,
        )

    @cached_property
    def own(self) -> inheritance.Inherited:
        return self.inherited(self.context)

    @cached_property
    def table(self) -> Table:
        """The keys that make its request."""
        table = {key: value for key, value in self.step.written.items() if key in _KEPT_KEYS}
        # A login does not inherit the token that it extracts, and this table extracts nothing.
        left_off: Table = {
            name: [] for name, _ in set(self.of.collection.headers_for(self.step)) - {*self.own.headers}
        }
        has_outer_auth = self.of.collection.settings.auth or self.live.home.auth
        follows = self.live.target.settings(self.of.collection, self.step).follow_redirects
        is_redirected = bool(self.result and self.result.response and self.result.response.hops)
        changes = {
            "headers": table.get("headers", {}) | left_off or None,
            "auth": NO_AUTH if has_outer_auth and not self.own.auth else table.get("auth"),
            "follow_redirects": is_redirected if follows else None,
        }
        return step_with(table, changes)

    def as_step(self, table: Table, what: str, checks: Iterable[str]) -> Table:
        """A changed table, as a step that can stand just before this one."""
        flow = {key: self.step.written.get(key) for key in _FLOW_KEYS}
        if self.step.pages and (
            undefined := [n for n in self.step.pages.vars if n not in self.live.variables]
        ):
            flow["set"] = dict.fromkeys(undefined, "<<$null>>") | self.step.set
        first, *others = checks
        return step_with(
            table,
            {
                **flow,
                "name": f"{template.without_markers(self.step.name)}: {what}",
                "check": [first, *others] if others else first,
                "retries": 0,
                "security": {"repeat": False},
            },
        )

    def values_in(self, written: Any) -> dict[str, Any]:
        """The variables that a part of it uses, with their values."""
        variables, found = self.context.variables, {}
        for name in names_in(written, variables):
            with suppress(StepError):
                found[name] = variables(name)
        return found

    def texts_in(self, written: Any) -> set[str]:
        return {values.as_text(leaf) for leaf in values.leaves([*self.values_in(written).values()])}

    async def send(self, table: Table, context: StepContext | None = None) -> StepResult:
        """Once, through the step executor. Only with the live scope does its answer reach the suite's cookies."""
        step, context = build_step(self.step.index, table), context or self.context
        scope = (
            context.scope if context.scope is self.live.scope else Scope(cookies=_copy(context.scope.cookies))
        )
        return await execute_step(StepResult(self.of.id_of(step), step), replace(context, scope=scope))


def names_in(written: Any, variables: Variables) -> list[str]:
    """The variables that it uses, and those that they are defined with. Each comes before those that it needs."""
    names: list[str] = []

    def add(value: Any, above: tuple[str, ...]) -> None:
        for name in dict.fromkeys(template.root_of(each, variables) for each in template.variables(value)):
            if (binding := variables.binding(name)) and name not in above:
                names.append(name)
                if binding.is_template:
                    add(binding.value, (*above, name))

    add(written, ())
    return [*dict.fromkeys(reversed(names))][::-1]


def at(table: Table, address: Address) -> Table:
    """The same request, with the path spelled out so that it cannot lead anywhere else."""
    start, query = urls.split_query(table["url"].strip())
    path = "/".join(address) + ("/" if start.endswith("/") else "")
    return table | {"url": urls.with_query(template.quote(path), query)}


def bare(table: Table, method: str, address: Address) -> Table:
    """Another request as the same user: no body, and no condition."""
    headers = {
        name: value
        for name, value in table.get("headers", {}).items()
        if not name.lower().startswith(("if-", "content-", "idempotency-"))
    }
    return step_with(
        at(table, address), dict.fromkeys(BODY_KEYS) | {"method": method, "headers": headers or None}
    )


def plain(address: Address) -> Address:
    return tuple(map(unquote, address))


def _copy(cookies: CookieJar) -> CookieJar:
    jar = CookieJar()
    jar.inherit([cookies])
    return jar
