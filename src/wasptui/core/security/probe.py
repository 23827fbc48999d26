"""Sending one step with one thing changed, and judging the answer. Whether that is safe is decided elsewhere."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from wasptui.core import limits
from wasptui.core.editing.changes import Table, step_with
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.results import StepResult
from wasptui.core.errors import StepError
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.security.answers import holds_data, is_refusal, is_success
from wasptui.core.security.credentials import Credentials
from wasptui.core.security.exposure import cookies_set, stack_trace
from wasptui.core.security.findings import Repeat, Severity
from wasptui.core.security.logins import login_of
from wasptui.core.security.malformed import Malformed
from wasptui.core.security.notes import Notes
from wasptui.core.security.other_user import (
    NoOtherUser,
    OtherUser,
    Stranger,
    has_same_credentials,
    their_table,
)
from wasptui.core.security.other_user_steps import as_the_other_user, logging_in_again
from wasptui.core.security.subject import Address, Subject, bare

ACCESS_RULES = ("no-auth", "bad-token", "other-user")
FOREIGN_ORIGIN = "https://wasptui.invalid"
_BUSY = (429, 501, 503, 504)


class Caller(NamedTuple):
    """Whose credentials a request has."""

    table: Table
    context: StepContext
    is_other_user: bool = False
    is_unknown: bool = False  # its credentials are not valid


class Openness(NamedTuple):
    """What is said about who may send a step."""

    why_public: str | None = None
    is_unguarded_in_spec: bool = False  # it asks for credentials elsewhere, and says nothing here
    is_guarded_in_spec: bool = False


class Effect(NamedTuple):
    """What a write has done although its answer was a refusal."""

    result: StepResult
    what: str
    check: str  # on a GET of the thing; it fails once the write has acted
    body: Table  # the keys to change in the step, if any


# Whether an answer shows that the request got through.
type Judge = Callable[[Response], Awaitable[bool]]


class Probes:
    """Those of one step. A subclass says what a write needs before and after each."""

    def __init__(
        self,
        subject: Subject,
        notes: Notes,
        credentials: Credentials,
        openness: Openness,
        other: OtherUser | None,
    ) -> None:
        self.subject = subject
        self.notes = notes
        self.credentials = credentials
        self.openness = openness
        self.owner = Caller(subject.table, subject.context)
        self.is_open = False  # to anyone, as a probe has shown
        self.is_guarded = False  # a probe with no credentials has been turned away
        self.other = other
        self._effect: Effect | None = None  # of the latest probe

    async def send(self, caller: Caller, what: str) -> StepResult:
        self.notes.probes += 1
        return await self.subject.send(caller.table, caller.context)

    async def ask(self, caller: Caller, method: str, address: Address) -> StepResult:
        """A plain request as this caller."""
        self.notes.probes += 1
        return await self.subject.send(bare(caller.table, method, address), caller.context)

    async def effect_of_refused(self, caller: Caller, what: str, result: StepResult) -> Effect | None:
        """A server may act first, and only then look at who is asking."""
        return None

    def _refusal_checks(self) -> list[str]:
        is_rpc = {"graphql": " or $.errors exists", "jsonrpc": " or $.error exists"}
        return [f"status in [3xx, 4xx]{is_rpc.get(self.subject.step.kind or '', '')}"]

    def repeat(
        self, table: Table, what: str, checks: Iterable[str] = (), needs: dict[str, str] | None = None
    ) -> Repeat:
        step = self.subject.as_step(table, what, [*checks] or self._refusal_checks())
        return Repeat(index=self.subject.step.index, steps=(step,), needs=needs or {})

    async def try_no_credentials(self, judge: Judge, severity: Severity = "high") -> None:
        subject = self.subject
        if self.openness.why_public:
            return
        if self.credentials.elsewhere():
            reason = "it has a credential in its URL or its body, which cannot be taken out"
            self.notes.skip(subject, ACCESS_RULES[:2], reason)
            return
        table, what = self.credentials.removed(), "no credentials"
        result = await self.send(caller := Caller(table, subject.context), what)
        if await self._got_through("no-auth", caller, what, result, judge, table):
            self.is_open = True
            remark = "; the spec asks for none" if self.openness.is_unguarded_in_spec else ""
            self._find("no-auth", severity, what, result, self.repeat(table, what), remark)
            self.notes.skip(subject, ACCESS_RULES[1:], "it works with no credentials at all")
        elif result.response and not is_success(result.response):
            self.is_guarded = True

    async def try_bad_credentials(self, judge: Judge, sent: Request | None) -> None:
        """`sent` went out with the real ones."""
        subject, credentials = self.subject, self.credentials
        if self.openness.why_public or self.is_open or credentials.elsewhere():
            return
        for each in credentials.broken(sent):
            context = replace(
                subject.context, variables=subject.context.variables.within(each.variables, "a probe")
            )
            result = await self.send(caller := Caller(each.sent, context, is_unknown=True), each.what)
            if self.other and result.response and not is_success(result.response):
                self.other.statuses_for_unknown.add(result.response.status)
            if await self._got_through("bad-token", caller, each.what, result, judge, each.written):
                self._find(
                    "bad-token",
                    "high",
                    each.what,
                    result,
                    self.repeat(each.written, each.what, needs=each.needs),
                )
                return

    async def stranger(self) -> Stranger | None:
        """None, with the reason noted, if the other user is not to be tried here."""
        if self.openness.why_public or self.is_open:
            return None
        if not self.other:
            self.notes.skip(
                self.subject, ["other-user"], "it takes a second user's environment (--other-env)"
            )
            return None
        try:
            return await self.other.stranger(self.subject, self.credentials)
        except StepError as error:
            self.lacks_other_user(error)
            return None

    def lacks_other_user(self, error: StepError) -> None:
        self.notes.lacks_other_user = self.notes.lacks_other_user or str(error)
        self.notes.skip(self.subject, ["other-user"], f"there is no other user for it: {error}")

    def as_stranger(self, stranger: Stranger) -> Caller:
        return Caller(their_table(self.subject), stranger.context, True)

    async def is_another_user(self, own: Request, result: StepResult, stranger: Stranger) -> bool:
        """With the reason noted if not. Their being turned away proves nothing if the API does not know them."""
        other = self.other
        assert other
        if not (result.request and result.response):
            return True
        if has_same_credentials(own, result.request, self.credentials):
            self.lacks_other_user(other.is_the_same())
            return False
        status = result.response.status
        if stranger.login or status not in other.statuses_for_unknown or await other.is_known():
            return True
        name = other.target.environment.name
        self.lacks_other_user(NoOtherUser(f"the credentials of `{name}` get a {status}, as made-up ones do"))
        return False

    async def try_other_user(
        self, stranger: Stranger, judge: Judge, own: Request, or_else: str | None = None
    ) -> None:
        """`or_else` is a check for an answer that is fine although it is no refusal."""
        what, caller = "the other user's credentials", self.as_stranger(stranger)
        result = await self.send(caller, what)
        if await self.is_another_user(own, result, stranger) and await self._got_through(
            "other-user", caller, what, result, judge, None
        ):
            checks = [" or ".join((*self._refusal_checks(), *filter(None, [or_else])))]
            steps, needs = as_the_other_user(self.subject, stranger, checks)
            repeat = Repeat(index=self.subject.step.index, steps=tuple(steps), needs=needs)
            self._find("other-user", "high", what, result, repeat)

    async def _got_through(
        self, rule: str, caller: Caller, what: str, result: StepResult, judge: Judge, table: Table | None
    ) -> bool:
        response = result.response
        is_refused = response and (not is_success(response) or is_refusal(response))
        self._effect = await self.effect_of_refused(caller, what, result) if is_refused else None
        if self._effect:
            self.notes.tested[rule] += 1
            return True
        if table and self._find_crash(what, result, table, rule) and not is_success(response):
            self.notes.tested[rule] += 1
            return False
        if response and is_success(response):
            self.notes.tested[rule] += 1
            return await judge(response)
        if response and (is_refusal(response) or (rule != "other-user" and _names_credentials(response))):
            self.notes.tested[rule] += 1
        else:
            self.notes.skip(self.subject, [rule], f"with {what} {_outcome(result)}, which is no refusal")
        return False

    def _find(
        self, rule: str, severity: Severity, what: str, result: StepResult, repeat: Repeat, remark: str = ""
    ) -> None:
        assert result.response
        if rule != "other-user" and any(
            name in self.credentials.cookies for name, _ in cookies_set(result.response)
        ):
            again = logging_in_again(login_of(self.subject, self.credentials), self.subject)
            repeat = replace(repeat, steps=(*repeat.steps, *again))
        if effect := self._effect:
            evidence = f"with {what} {_outcome(effect.result)}, and yet {effect.what}"
            self.notes.find(
                self.subject, rule, severity, evidence, effect.result, self._shown(repeat, effect)
            )
            return
        data = " with the data" if holds_data(result.response) and self.subject.step.method == "GET" else ""
        evidence = f"with {what} {_outcome(result)}{data}{remark}"
        self.notes.find(self.subject, rule, severity, evidence, result, repeat)

    def _shown(self, repeat: Repeat, effect: Effect) -> Repeat:
        """With the body that had the effect, and then a GET that shows it."""
        subject = self.subject
        read = bare(subject.table, "GET", subject.address) | {"url": subject.table["url"]}
        steps = (step_with(each, effect.body) if "retries" in each else each for each in repeat.steps)
        return replace(repeat, steps=(*steps, subject.as_step(read, "it is as it was", [effect.check])))

    async def try_bad_input(self, variants: Iterable[Malformed]) -> None:
        remaining = iter(variants)
        for what, table in islice(remaining, limits.BAD_INPUTS):
            result = await self.send(self.owner._replace(table=table), what)
            status = result.response.status if result.response else None
            if self._find_crash(what, result, table) or not (status is None or status in (401, 403, *_BUSY)):
                self.notes.tested["server-error"] += 1
            else:
                self.notes.skip(self.subject, ["server-error"], f"with bad input {_outcome(result)}")
                return
        if next(remaining, None):
            self.notes.skip(
                self.subject, ["server-error"], f"only {limits.BAD_INPUTS} bad inputs are tried on a step"
            )

    def _find_crash(self, what: str, result: StepResult, table: Table, group: str | None = None) -> bool:
        """A server that breaks on bad credentials does so on every step, so those findings have a `group`."""
        response, own = result.response, self.subject.result and self.subject.result.response
        if response is None:
            has_crashed = bool(result.attempts) and not (result.is_unreachable or result.is_kept_from_running)
        else:
            has_crashed = response.status >= 500 and response.status not in _BUSY
        trace = stack_trace(response) if response and not (own and stack_trace(own)) else None
        if trace or has_crashed:
            evidence = (
                f"with {what} {_outcome(result)}{f', and shows a {trace[0]} stack trace' if trace else ''}"
            )
            checks = ["status < 500", *(trace[1:] if trace else ())]
            if self.subject.step.kind == "graphql":
                checks.append("status >= 400 or $.errors exists or $.data exists")

            self.notes.find(
                self.subject,
                "server-error",
                "medium",
                evidence,
                result,
                self.repeat(table, what, checks),
                group,
            )
        return bool(trace or has_crashed)

    async def try_foreign_origin(self, is_read: bool) -> None:
        """For a write, only the question that a browser asks first."""
        subject, what = self.subject, "a foreign Origin"
        if is_read:
            table = subject.table
            headers = {n: v for n, v in table.get("headers", {}).items() if n.lower() != "origin"}
        else:
            anonymous = self.credentials.removed()
            table = bare(anonymous, "OPTIONS", subject.address) | {"url": anonymous["url"]}
            headers = table.get("headers", {}) | {"Access-Control-Request-Method": subject.step.method}
        table = step_with(table, {"headers": headers | {"Origin": FOREIGN_ORIGIN}})
        self.notes.probes += 1
        result = await subject.send(table, self.owner.context)
        if not (response := result.response) or response.status >= 500 or response.status == 429:
            self.notes.skip(subject, ["cors"], f"with {what} {_outcome(result)}")
            return
        self.notes.tested["cors"] += 1
        allowed = [
            header(response.headers, f"access-control-allow-{name}") for name in ("origin", "credentials")
        ]
        if allowed == [FOREIGN_ORIGIN, "true"]:
            origin, credentials = (
                f"header.Access-Control-Allow-{name}" for name in ("Origin", "Credentials")
            )
            check = f"{origin} not exists or {origin} != '{FOREIGN_ORIGIN}' or {credentials} not exists"
            evidence = f"it lets {FOREIGN_ORIGIN} read its answers, and allows credentials"
            is_private = self.credentials and not (self.openness.why_public or self.is_open)
            repeat = self.repeat(table, what, ["status < 500", check])
            self.notes.find(
                subject, "cors", "high" if is_private else "medium", evidence, result, repeat, evidence
            )


def _names_credentials(response: Response) -> bool:
    """Some servers answer 400 or 422 for a header that is missing or malformed."""
    text = response.text[:2000].lower()
    return response.status in (400, 422) and any(
        word in text for word in ("auth", "token", "key", "credential")
    )


def _outcome(result: StepResult) -> str:
    if result.response:
        return f"it answers {result.response.summary}"
    return f"it gets no answer ({result.skipped or next(iter(result.errors), '').partition('; ')[0]})"
