"""The probes of a step that writes. Each kind has its own way to touch only the run's things, and to clean up."""

from typing import Any

from wasptui.core.editing.changes import step_with
from wasptui.core.engine.results import StepResult
from wasptui.core.model.messages import Response
from wasptui.core.security import effects, malformed
from wasptui.core.security.answers import is_gone, is_refusal, is_same_data, is_success
from wasptui.core.security.marks import Mark, mark_for
from wasptui.core.security.other_user import Stranger
from wasptui.core.security.probe import Caller, Effect, Probes
from wasptui.core.security.subject import Address, at, plain
from wasptui.core.security.things import Thing, Things, is_distinctive


async def _is_taken(answer: Response) -> bool:
    return not is_refusal(answer)


def _may_have_acted(result: StepResult) -> bool:
    if result.response is None:
        return bool(result.attempts) and not (result.is_unreachable or result.is_kept_from_running)
    status = result.response.status
    return (is_success(result.response) and not is_refusal(result.response)) or status in (500, 502, 504)


class Writes(Probes):
    """For a write that is not known to be about a thing of the run's. What the server takes is named."""

    _was_taken = False

    async def send(self, caller: Caller, what: str) -> StepResult:
        subject, key = self.subject, object()
        request = f"{subject.step.method} {subject.url.partition('?')[0]} with {what}"
        self.notes.leave(subject, f"{request} was under way when the run stopped", key)
        result = await super().send(caller._replace(table=at(caller.table, self.aim())), what)
        # A server that breaks while it reads bad credentials has not come to the request itself.
        is_turned_away = caller.is_unknown and not is_success(result.response)
        left = await self.undo(caller, result) if _may_have_acted(result) and not is_turned_away else None
        del self.notes.leftovers[key]
        if left:
            self.notes.leave(subject, f"{request} {left}", (subject, left))
        return result

    def aim(self) -> Address:
        return self.subject.address

    async def undo(self, caller: Caller, result: StepResult) -> str | None:
        """What is left, in words."""
        if is_success(result.response):
            self._was_taken = True
            return "was taken, and may have made or changed something"
        return None if effects.logs_in(self.subject) else "broke off, and may have made or changed something"

    async def try_all(self) -> None:
        subject = self.subject
        if self.credentials:
            await self.try_no_credentials(_is_taken)
            await self.try_bad_credentials(_is_taken, subject.request)
            await self.try_as_the_other_user()
        await self.try_bad_input((*malformed.unreadable_bodies(subject), *malformed.wrong_fields(subject)))
        await self.try_foreign_origin(is_read=False)
        await self.put_back()

    async def put_back(self) -> None:
        if self._was_taken and self.subject.step.method in ("PUT", "PATCH"):
            self.notes.probes += 1
            await self.subject.send(at(self.subject.table, self.aim()))

    async def try_as_the_other_user(self) -> None:
        self.notes.skip(self.subject, ["other-user"], "it is not about a thing that this run has made")


class OnOwnThing(Writes):
    """For a write that makes, changes or deletes a thing of the run's."""

    def __init__(self, thing: Thing, parent: Thing | None, things: Things, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.thing, self.parent, self.things = thing, parent, things

    async def other_users_view(self, stranger: Stranger, address: Address) -> Response | None:
        """None, with the reason noted, if the address may stand for a thing of the other user's own.

        It does where each user's things are numbered from 1, and a probe would then change that.
        """
        mine = await self.ask(self.owner, "GET", address)
        if not is_success(mine.response) and self.parent and self.parent.address:
            address = self.parent.address
            mine = await self.ask(self.owner, "GET", address)
        theirs = await self.ask(self.as_stranger(stranger), "GET", address)
        if not (mine.request and mine.response and theirs.response):
            self.notes.skip(self.subject, ["other-user"], "a GET of its thing gets no answer")
            return None
        if not await self.is_another_user(mine.request, theirs, stranger):
            return None
        if is_success(mine.response):
            is_clear = is_refusal(theirs.response) or is_same_data(mine.response, theirs.response)
        else:
            is_clear = stranger.is_new or any(map(is_distinctive, plain(address)[1:]))
        if not is_clear:
            reason = "for the other user, its address may stand for another thing"
            self.notes.skip(self.subject, ["other-user"], reason)
        return theirs.response if is_clear else None


class Changes(OnOwnThing):
    """A PUT or PATCH on the run's own thing. It is probed once the suite has no more use for that."""

    _mark: Mark | None = None
    _has_shown_mark = False

    def aim(self) -> Address:
        return self.thing.address or self.subject.address

    async def undo(self, caller: Caller, result: StepResult) -> str | None:
        if caller.is_other_user and result.response and result.response.status == 201:
            is_deleted = is_success((await self.ask(caller, "DELETE", self.aim())).response)
            return None if is_deleted else "made a thing for the other user, which could not be deleted"
        self.thing.is_changed = True
        if result.response and is_success(result.response):
            await self._follow(result.response)
        return None

    async def _follow(self, answer: Response) -> None:
        """An answer may name a new address that the server has not stored."""
        was_at = self.aim()
        self.things.changed(self.thing, answer)
        if self.aim() != was_at and is_gone((await self.ask(self.owner, "GET", self.aim())).response):
            there = (await self.ask(self.owner, "GET", was_at)).response
            if there and is_success(there):
                self.things.changed(self.thing, there)

    async def effect_of_refused(self, caller: Caller, what: str, result: StepResult) -> Effect | None:
        # The step's own values are there already, so only another one can show a change.
        if caller.is_unknown or self._has_shown_mark:
            return None
        if not (mark := self._mark):
            reason = "it is refused, but no field of its own can be read back to see that nothing was saved"
            self.notes.skip(self.subject, ["other-user" if caller.is_other_user else "no-auth"], reason)
            return None
        marked = await self.send(caller._replace(table=step_with(caller.table, mark.body)), what)
        after = (await self.ask(self.owner, "GET", self.aim())).response
        if not (after and (is_gone(after) or mark.shows_in(after))):
            return None
        self.thing.is_changed = self._has_shown_mark = True
        return Effect(marked, "the thing is changed", mark.check, mark.repeated_body)

    async def try_all(self) -> None:
        seen = (await self.ask(self.owner, "GET", self.aim())).response
        if seen and (seen.status in (401, 410) or (seen.status in (403, 404) and self.thing.is_readable)):
            self.notes.skip(
                self.subject, (), f"by the time of its probes, a GET of its thing answers {seen.summary}"
            )
            return
        self._mark = mark_for(self.subject, seen) if seen and is_success(seen) else None
        await super().try_all()

    async def put_back(self) -> None:
        if self.thing.is_changed:  # by this step's probes, or by the sending again of an earlier step
            self.notes.probes += 1
            answer = (await self.subject.send(at(self.subject.table, self.aim()))).response
            if answer and is_success(answer):
                await self._follow(answer)
            else:
                left = f"a probe may have changed {'/'.join(self.aim())}, and the step could not put it back"
                self.notes.leave(self.subject, left, self.thing)

    async def try_as_the_other_user(self) -> None:
        async def has_changed_it(answer: Response) -> bool:
            return answer.status != 201 and not is_refusal(answer)

        if (stranger := await self.stranger()) and await self.other_users_view(stranger, self.aim()):
            await self.try_other_user(stranger, has_changed_it, self.subject.request)


class Removal(OnOwnThing):
    """A DELETE of the run's own thing. It is probed just before the suite sends it."""

    has_deleted = False  # or may have
    is_unread = False  # no GET of its thing can show whether a refused probe has deleted that
    _was_there = False

    async def undo(self, caller: Caller, result: StepResult) -> str | None:
        return None

    async def effect_of_refused(self, caller: Caller, what: str, result: StepResult) -> Effect | None:
        if not self._was_there or self.has_deleted:
            return None
        self.has_deleted = is_gone((await self.ask(self.owner, "GET", self.subject.address)).response)
        return Effect(result, "the thing is gone", "status < 300", {}) if self.has_deleted else None

    async def try_all(self) -> None:
        address = self.subject.address
        before = await self.ask(self.owner, "GET", address)
        if self.thing.is_readable and is_gone(before.response):  # every probe would seem to be refused
            self.notes.skip(self.subject, (), "by the time of its probes, its thing is gone")
            return
        self._was_there = is_success(before.response)
        self.is_unread = bool(self.credentials) and not self._was_there

        async def has_deleted_it(answer: Response) -> bool:
            if is_refusal(answer):
                return False
            # A server may answer 204 and delete only what is the caller's own.
            after = (await self.ask(self.owner, "GET", address)).response
            is_intact = (
                before.response and after and is_success(after) and after.content == before.response.content
            )
            self.has_deleted = not is_intact or answer.status == 202
            return self.has_deleted

        async def is_let_in(answer: Response) -> bool:
            await has_deleted_it(answer)
            return not is_refusal(answer)

        await self.try_foreign_origin(is_read=False)
        if not self.credentials:
            return
        await self.try_no_credentials(is_let_in)
        # Only one probe can delete it. Bad credentials go last, since other steps show that hole as well.
        if (
            (stranger := await self.stranger())
            and before.request
            and await self.other_users_view(stranger, address)
        ):
            await self.try_other_user(stranger, has_deleted_it, before.request)
        if not self.has_deleted:
            await self.try_bad_credentials(is_let_in, before.request)
        elif not self.is_open:
            self.notes.skip(self.subject, ["bad-token"], "an earlier probe has deleted the thing")


class Creations(OnOwnThing):
    """A POST that has made a thing. It is probed after the suite has deleted that, so that its name is free."""

    async def undo(self, caller: Caller, result: StepResult) -> str | None:
        response, thing = result.response, self.thing
        if not (response and is_success(response)):
            return "broke off, and may have made something"
        is_new = response.status == self.subject.response.status
        if not (is_new and (address := thing.address_of_copy(response))):
            return "was taken, and what it made could not be found"
        if self.things.is_alive_at(address):
            return None  # the suite's own, as with an idempotency key
        # Only its maker may know it by this address.
        deleter = Caller(thing.remover.table, thing.remover.context) if thing.remover else self.owner
        if not caller.is_other_user and await self._is_there(deleter, address, response):
            deleted = await self._delete(deleter, address)
        else:
            deleted = await self.ask(caller, "DELETE", address)
        is_deleted = deleted.response and is_success(deleted.response) and not is_refusal(deleted.response)
        return None if is_deleted else f"made {'/'.join(address)}, which could not be deleted"

    async def _is_there(self, caller: Caller, address: Address, made: Response) -> bool:
        """False if the caller sees another thing at that address."""
        seen = (await self.ask(caller, "GET", address)).response
        return not (seen and is_success(seen)) or self.thing.is_copy(made, seen)

    async def _delete(self, caller: Caller, address: Address) -> StepResult:
        if not self.thing.remover:
            return await self.ask(caller, "DELETE", address)
        self.notes.probes += 1
        return await self.thing.remover.send(at(caller.table, address))

    async def try_as_the_other_user(self) -> None:
        if not (self.parent and self.parent.address):
            self.notes.skip(self.subject, ["other-user"], "it makes a thing of the caller's own")
        elif (stranger := await self.stranger()) and (
            seen := await self.other_users_view(stranger, self.parent.address)
        ):
            if is_success(seen):
                reason = "the other user may read the thing that it adds to, and so may be meant to add to it"
                self.notes.skip(self.subject, ["other-user"], reason)
            else:
                await self.try_other_user(stranger, _is_taken, self.subject.request)
