"""Which probes each step gets, and when."""

from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial
from pathlib import Path

from wasptui.core.checking.checks import evaluate_condition
from wasptui.core.errors import StepError
from wasptui.core.expressions.checks import parse_check
from wasptui.core.openapi.matching import Matcher, api_urls
from wasptui.core.openapi.model import Operation, Spec
from wasptui.core.security import effects, exposure, malformed
from wasptui.core.security.answers import is_gone, is_success
from wasptui.core.security.credentials import Credentials
from wasptui.core.security.findings import HOW_TO_REPEAT, Repeat
from wasptui.core.security.logins import login_of
from wasptui.core.security.notes import Notes
from wasptui.core.security.other_user import OtherUser
from wasptui.core.security.probe import ACCESS_RULES, Openness, Probes
from wasptui.core.security.reads import probe_read
from wasptui.core.security.subject import Subject, at, bare
from wasptui.core.security.things import Thing, Things
from wasptui.core.security.waiting import Waiting, Write
from wasptui.core.security.writes import Changes, Creations, OnOwnThing, Removal, Writes

_NOT_OWN = f"sent again, it could act twice, or on data that the run has not made; {HOW_TO_REPEAT}"
_OUTWARD = f"sent again, it could pay, write to or call someone twice; {HOW_TO_REPEAT}"
_NOT_DELETED = f"no step deletes what it makes, so a copy could stay; add one or, {HOW_TO_REPEAT}"
_GONE_AFTER_PROBES = (
    "its thing is gone after probes that were refused. If `wasptui run` passes it, the server deletes before it "
    "checks who is asking"
)


class Prober:
    """Is told of each step before and after the suite runs it."""

    def __init__(
        self, notes: Notes, other: OtherUser | None, spec: Spec | None, on_step: Callable[[Subject], object]
    ) -> None:
        self._notes = notes
        self._other = other
        self._matcher = spec and Matcher(spec)
        self._spec_guards_some = bool(spec and any(each.needs_credentials for each in spec.operations))
        self._on_step = on_step
        self._things = Things()
        self._made: dict[Subject, Thing] = {}
        self._waiting = Waiting()
        schemes = spec.schemes.values() if spec else ()
        # The spec's keys, and the cookies that a login sets.
        self._credential_names = {str(each["name"]).lower() for each in schemes if "name" in each}
        # Probed, with no GET to show what came of it.
        self._unread_removals: dict[tuple[str, int], Thing] = {}
        self._handled: set[tuple[str, int]] = set()  # a step is probed on one row, item or page

    async def before(self, subject: Subject) -> bool:
        """Whether a probe has deleted what the step is about to."""
        step = subject.step
        if step.kind != "http" or step.mock:
            return False
        try:
            if step.when and not evaluate_condition(parse_check(step.when), subject.context.variables).passed:
                return False
            thing = self._things.at(subject) if step.method == "DELETE" else None
            if not ((thing or effects.ends_access(subject)) and effects.expects_success(subject)):
                return False
            if not thing:
                await self._work_off(
                    [each for each in self._waiting if not each.is_still_to_be_deleted], None
                )
                return False
        except StepError:  # the step itself will say so
            return False
        was_at = thing.address
        await self._work_off(self._waiting.needing(thing), thing)
        has_moved = thing.address != was_at  # a probe has given it a name that the suite does not know
        if has_moved and thing.address:
            subject.address = thing.address
        probes = None
        if subject.setting("repeat") is not False and self._is_first(subject):
            probes = self._writes(Removal, subject, thing, self._things.above(subject))
            await probes.try_all()
            if probes.is_unread:
                self._unread_removals[subject.of.path, step.index] = thing
        if has_moved and not (probes and probes.has_deleted):
            self._notes.probes += 1
            if not is_success((await subject.send(at(subject.table, subject.address))).response):
                # The step's own failure is excused below, so this one must count.
                moved = f"a probe has moved its thing to {'/'.join(subject.address)}"
                self._notes.leave(subject, moved)
                self._notes.fail(subject, f"{moved}, where it could not be deleted")
        if has_moved or (probes and probes.has_deleted):
            self._removed(thing, subject)
            return True
        return False

    def _removed(self, thing: Thing, remover: Subject) -> None:
        thing.remover = remover
        self._notes.leftovers.pop(thing, None)

    async def after(self, subject: Subject, has_passed: bool) -> None:
        """For each result that the server has answered."""
        step, notes = subject.step, self._notes
        assert step.kind
        is_sendable = step.kind in ("http", "graphql", "jsonrpc") and not (step.stream or step.listen)
        if effects.logs_in(subject) and subject.response.status < 400:
            self._credential_names.update(name.lower() for name, _ in exposure.cookies_set(subject.response))
        is_good = has_passed and is_success(subject.response)
        waiting = self._learn(subject) if is_good and is_sendable else None
        notes.add_original(subject)
        self._read_answer(subject, is_sendable)
        probed = self._unread_removals.pop((subject.of.path, step.index), None)
        if not has_passed:
            if probed and is_gone(subject.response):
                self._removed(probed, subject)
                notes.fail(subject, _GONE_AFTER_PROBES)
            return
        if not self._is_first(subject):
            assert subject.result
            if max(subject.of.row or 1, subject.result.id.iteration or 1) > 1:
                notes.skip(subject, (), "only one of its rows, items or pages is probed")
            return
        if subject.setting("repeat") is False:
            notes.skip(subject, (), "the step says not to repeat it")
        elif not is_sendable:
            notes.skip(subject, (), "sockets, streams, gRPC and MCP are not repeated")
        elif not is_good:
            notes.skip(subject, (), "its own answer is a refusal or a redirect")
        elif waiting:
            self._waiting.add(waiting, login_of(subject, Credentials(subject, self._credential_names)))
        else:
            await probe_read(self._probes(Probes, subject), self._things)

    def _is_first(self, subject: Subject) -> bool:
        key = subject.of.path, subject.step.index
        is_first = key not in self._handled
        self._handled.add(key)
        return is_first

    def _learn(self, subject: Subject) -> Write | None:
        """None for a read."""
        things, method = self._things, subject.step.method
        if effects.is_read(subject):
            if thing := things.at(subject):
                thing.is_readable = True
            things.above(subject)
            return None
        known = things.at(subject)
        if known and method == "DELETE":
            self._removed(known, subject)
        elif known and method in ("PUT", "PATCH"):
            things.changed(known, subject.response)
            return Write(subject, known, False, things.above(subject))
        parent = known or things.above(subject)
        if made := things.made_by(subject):
            self._made[subject] = made
            things.at(subject)
        return Write(subject, made, method == "POST" and subject.step.kind == "http", parent)

    def _read_answer(self, subject: Subject, is_sendable: bool) -> None:
        request, response = subject.request, subject.response
        is_read = is_sendable and effects.is_read(subject)
        for each in (
            *exposure.given_away(request, response, request.method == "POST" and not is_read),
            *exposure.unsafe_cookies(request, response, self._credential_names),
        ):
            subject.live.target.masker.add(each.value)
            if is_read and each.rule != "cookie-flags":
                checks = [f"status == {response.status}", each.check]
                step = subject.as_step(subject.table, f"no {each.rule.replace('-', ' ')}", checks)
                repeat = Repeat(index=subject.step.index, steps=(step,), needs={})
            else:
                repeat = Repeat(index=subject.step.index, steps=(), needs={}, check=each.check)
            self._notes.find(subject, each.rule, each.severity, each.evidence, None, repeat, each.group)

    async def catch_up(self) -> None:
        await self._work_off([*self._waiting], None)

    async def catch_up_on_collections(self, but: Container[Path]) -> None:
        """A collection that others need keeps its things for them."""

        def is_shared(subject: Subject) -> bool:
            return subject.of.collection.path in but

        due = (each for each in self._waiting if not is_shared(each.subject))
        await self._work_off([each for each in due if not (each.thing and is_shared(each.thing.maker))], None)

    async def _work_off(self, due: list[Write], ending: Thing | None) -> None:
        # The innermost first, since a probe may give a thing another address.
        for each in sorted(due, key=lambda each: -len(each.subject.address)):
            self._on_step(each.subject)
            await self._probe_write(each, ending)
            self._waiting.remove(each)

    def give_up(self) -> None:
        for each in self._waiting:
            self._notes.skip(each.subject, (), "the run was interrupted")

    async def _probe_write(self, waiting: Write, ending: Thing | None) -> None:
        subject, thing, is_creation, parent = (
            waiting.subject,
            waiting.thing,
            waiting.is_creation,
            waiting.parent,
        )
        is_allowed, is_outward = subject.setting("repeat"), effects.reaches_outside(subject)
        is_own = thing and (thing.is_surely_new or thing is ending) and subject.step.kind == "http"
        if thing and is_own and not is_creation and not thing.remover and (is_allowed or not is_outward):
            await self._writes(Changes, subject, thing, parent).try_all()
            return
        if thing and is_own and is_creation:
            probes: Writes = self._writes(Creations, subject, thing, parent)
            can_delete = thing.remover or self._spec_deletes(thing)
            is_allowed = is_allowed or (can_delete and not (is_outward or effects.signs_up_or_in(subject)))
        else:
            probes = self._probes(Writes, subject)
        if is_allowed:
            await probes.try_all()
        elif effects.signs_up_or_in(subject):
            await probes.try_bad_input(malformed.unreadable_bodies(subject))
            reason = "so that no account is mailed or locked, it gets only malformed bodies that name no user"
            self._notes.skip(subject, ["server-error", "cors"], reason)
        elif is_outward or not (is_own and is_creation):
            self._notes.skip(subject, (), _OUTWARD if is_outward else _NOT_OWN)
        else:
            self._notes.skip(subject, (*ACCESS_RULES, "server-error", "cors"), _NOT_DELETED)
            if thing and effects.is_echoed(subject) and effects.names_a_list(subject):
                further = malformed.all_wrong(subject) if thing.address else ()
                await probes.try_bad_input((*malformed.unreadable_bodies(subject), *further))

    def _writes[W: OnOwnThing](
        self, kind: type[W], subject: Subject, thing: Thing, parent: Thing | None
    ) -> W:
        return self._probes(partial(kind, thing, parent, self._things), subject)

    def _probes[P: Probes](self, kind: Callable[..., P], subject: Subject) -> P:
        credentials, openness = Credentials(subject, self._credential_names), self._openness(subject)
        probes = kind(subject, self._notes, credentials, openness, self._other)
        if openness.why_public:
            self._notes.skip(subject, ACCESS_RULES, openness.why_public)
        elif not credentials and (credentials.elsewhere() or subject.live.target.environment.network.cert):
            self._notes.skip(subject, ACCESS_RULES, "its credentials cannot be taken out of it")
        elif not credentials and openness.is_guarded_in_spec and subject.result:
            evidence = f"the spec asks for credentials, and with none it answers {subject.response.summary}"
            repeat = probes.repeat(subject.table, "no credentials")
            self._notes.find(subject, "no-auth", "high", evidence, None, repeat)
        elif not credentials:
            self._notes.skip(subject, ACCESS_RULES, "it sends no credentials")
        return probes

    def _openness(self, subject: Subject) -> Openness:
        if reason := subject.setting("public"):
            return Openness(f"the step is public: {reason}")
        if subject.result and effects.signs_up_or_in(subject):
            return Openness("signing up and logging in are public")
        operation = self._operation(subject, subject.step.method, subject.url)
        if operation is None or subject.step.kind != "http":
            return Openness()
        if operation.is_declared_public:
            return Openness("the spec says that it is public")
        return Openness(None, self._spec_guards_some and not operation.security, operation.needs_credentials)

    def _operation(self, subject: Subject, method: str, url: str) -> Operation | None:
        live = subject.live
        bases = api_urls(live.target.home_base_url, live.home.base_url, live.variables)
        if self._matcher and self._matcher.is_for_the_api(url, bases[0]):
            return self._matcher.find(method, url, bases)
        return None

    def _spec_deletes(self, thing: Thing) -> bool:
        address = thing.address or (thing.link if "@location" in thing.ids else None)
        return bool(address and self._operation(thing.maker, "DELETE", "/".join(address)))

    async def clean_up_the_other_user(self) -> None:
        """What its login has made goes the way of the first user's, if the suite has deleted that."""
        for own, theirs, _ in reversed(self._other.writes if self._other else ()):
            thing, key = self._made.get(own), object()
            self._notes.leave(
                own,
                f"{theirs.step.method} {theirs.url} made something for the other user, which no step deletes",
                key,
            )
            if not (thing and thing.remover and (address := thing.address_of_copy(theirs.response))):
                continue
            assert self._other
            with suppress(StepError):
                stranger = await self._other.stranger(
                    thing.remover, Credentials(thing.remover, self._credential_names)
                )
                self._notes.probes += 1
                table = bare(thing.remover.table, "DELETE", address)
                if is_success((await thing.remover.send(table, stranger.context)).response):
                    del self._notes.leftovers[key]
