"""The suite's own way of logging in, taken again in the other environment."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from wasptui.core.collection.format import BODY_KEYS
from wasptui.core.editing.changes import Table, step_with
from wasptui.core.engine.connections import Connections
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.planning import Pass, Plan, inherit
from wasptui.core.engine.results import StepResult
from wasptui.core.engine.step import execute_step
from wasptui.core.engine.target import Scope, Target
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.model.messages import Request, header
from wasptui.core.policy.rules import Policy
from wasptui.core.reports.records import other_failures
from wasptui.core.security import effects
from wasptui.core.security.answers import is_success
from wasptui.core.security.credentials import Credentials
from wasptui.core.security.logins import before, login_of
from wasptui.core.security.notes import Notes
from wasptui.core.security.subject import NO_AUTH, Subject, at, names_in

_READS_TO_TRY = 5


class NoOtherUser(StepError):
    """The other user cannot send this step."""


class Done(NamedTuple):
    """A step of the login, as the other user."""

    own: Subject
    theirs: Subject
    scope: Scope  # after it


class Stranger(NamedTuple):
    """The other user, ready to send one step."""

    context: StepContext  # with the owner's ids in it
    credentials: Credentials  # the owner's
    login: list[Done]
    unaimed: StepContext  # with only the other user's own variables

    @property
    def is_new(self) -> bool:
        """Whether this run has signed them up, so that they have nothing of their own."""
        sent = (each.theirs for each in self.login if each.own.step.kind)
        return any(effects.makes_account(each) and each.response.status == 201 for each in sent)


class OtherUser:
    """Sends each step of a login once, however many probes rest on it."""

    def __init__(self, target: Target, plan: Plan, policy: Policy, notes: Notes) -> None:
        self.target = target
        self.connections = Connections(target)
        self.statuses_for_unknown = {401}  # what the API answers to made-up credentials
        self._plain_reads: list[tuple[Subject, Credentials]] = []
        self._is_known = False
        self._plan = plan
        self._policy = policy
        self._notes = notes
        self._evaluated: defaultdict[Pass, dict[str, Any]] = defaultdict(dict)
        self._done: dict[Subject, Done | NoOtherUser] = {}

    @property
    def writes(self) -> list[Done]:
        """Those of its steps that have made something."""
        done = (each for each in self._done.values() if isinstance(each, Done) and each.own.step.kind)
        return [
            each
            for each in done
            if each.theirs.response.status == 201
            or (each.theirs.response.status < 300 and effects.makes_account(each.theirs))
            if not effects.logs_in(each.theirs)
        ]

    async def stranger(self, subject: Subject, credentials: Credentials) -> Stranger:
        """Raises StepError."""
        own = subject.context.variables
        secret = names_in(credentials.written, own)
        login = await self._login(subject, credentials)
        context = self._context(subject, login)
        context = replace(context, policy=replace(context.policy, retries=0))
        auth = subject.inherited(context).auth
        logins = [each for each in login if each.own.step.kind and not effects.is_read(each.own)]
        if logins and _identity(logins[-1].own.request) == _identity(logins[-1].theirs.request):
            raise self.is_the_same()
        if auth and auth["type"] == "oauth2" and credentials.auth:
            is_same = False
            with suppress(StepError):  # a secret whose command has not run
                mine = template.render_value(dict(credentials.auth), own)
                is_same = template.render_value(dict(auth), context.variables) == mine
            if is_same:
                raise self.is_the_same()
        plain = [each for each in subject.own.headers if each[0] not in credentials.headers]
        aimed = subject.values_in((plain, [subject.table.get(key) for key in ("url", "query", *BODY_KEYS)]))
        variables = context.variables.within({n: v for n, v in aimed.items() if n not in secret}, "the owner")
        return Stranger(replace(context, variables=variables), credentials, login, context)

    def note_plain_read(self, subject: Subject, credentials: Credentials) -> None:
        """One that needs credentials, and is not about a thing of the run's."""
        if not self._is_known and len(self._plain_reads) < _READS_TO_TRY:
            self._plain_reads.append((subject, credentials))

    async def is_known(self) -> bool:
        """Whether the API takes the other user's credentials anywhere."""
        while self._plain_reads and not self._is_known:
            subject, credentials = self._plain_reads.pop(0)
            with suppress(StepError):
                stranger = await self.stranger(subject, credentials)
                self._notes.probes += 1
                self._is_known = is_success(
                    (await subject.send(their_table(subject), stranger.context)).response
                )
        return self._is_known

    def is_the_same(self) -> NoOtherUser:
        return NoOtherUser(f"`{self.target.environment.name}` gives it the same user")

    async def _login(self, subject: Subject, credentials: Credentials) -> list[Done]:
        for step in login_of(subject, credentials):
            if step not in self._done:
                self._done[step] = await self._repeat(step, self._results(before(step)))
        return self._results(login_of(subject, credentials))

    def _results(self, steps: list[Subject]) -> list[Done]:
        done = [self._done[step] for step in steps]
        for failure in (each for each in done if isinstance(each, NoOtherUser)):
            raise NoOtherUser(*failure.args)
        return [each for each in done if isinstance(each, Done)]

    async def _repeat(self, own: Subject, earlier: list[Done]) -> Done | NoOtherUser:
        step, name = own.step, self.target.environment.name
        if step.is_looped or not effects.gives_access(own):
            return NoOtherUser(f"its credentials come from `{step.name}`, which is not known to be a login")
        context = self._context(own, earlier)
        theirs = Subject(own.of, step, context, {})
        # Its checks may name the first user.
        unchecked = replace(step, check=(), assertion=None, pin=None)
        if step.kind and not step.mock:
            self._notes.probes += 1
        result = theirs.result = await execute_step(StepResult(own.of.id_of(step), unchecked), context)
        status = result.response.status if result.response else 0
        exists = status in (400, 409, 422) and effects.makes_account(own)
        is_in = 300 <= status < 400 and not any(each.error for each in result.extractions)
        if result.outcome != "passed" and not (exists or is_in):
            why = result.skipped or next(iter(other_failures(result)), "")
            return NoOtherUser(f"`{step.name}` fails in `{name}`: {why.partition('; if that')[0]}")
        return Done(own, theirs, context.scope)

    def _context(self, subject: Subject, login: list[Done]) -> StepContext:
        def fresh(of: Pass) -> Scope:
            return Scope(row=of.cells, evaluated=self._evaluated[of])

        scope = fresh(subject.of)
        needed = (
            self._plan.by_file[path][0] for path in self._plan.needs.get(subject.of.collection.path, ())
        )
        inherit(self.target, scope, [(each.collection, fresh(each)) for each in needed])
        for each in login:
            scope.captured |= each.scope.captured
        scope.cookies.inherit(each.scope.cookies for each in login)
        return StepContext.of(self.target, self._policy, self.connections, subject.of.collection, scope)


def their_table(subject: Subject) -> Table:
    """The step as the other user sends it, with what it inherits left to the other environment."""
    return at(step_with(subject.table, {"auth": subject.step.written.get("auth")}), subject.address)


def _identity(request: Request) -> object:
    """Who a login is for. A token that is asked for by name may have a new name each time."""
    return header(request.headers, "authorization") or request.content


def has_same_credentials(own: Request, theirs: Request, credentials: Credentials) -> bool:
    names = (
        "authorization",
        "cookie",
        *credentials.headers,
        (credentials.auth or {}).get("name", "x-api-key"),
    )
    is_query_equal = own.url.partition("?")[2] == theirs.url.partition("?")[2]
    return is_query_equal and all(header(own.headers, name) == header(theirs.headers, name) for name in names)


def explicit(subject: Subject, context: StepContext, here: Subject) -> Table:
    """The step with all that it inherits in this context written out, so that it can stand in `here`'s collection."""
    headers, auth, _ = subject.inherited(context)
    shared = here.of.collection.headers
    names = {name.lower() for name, _ in headers}
    table: Table = {name: [] for name, _ in shared if name.lower() not in names} | dict(headers)
    return step_with(subject.table, {"headers": table or None, "auth": dict(auth or NO_AUTH)})
