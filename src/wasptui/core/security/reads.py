"""The probes of a step that only reads."""

import re
from dataclasses import replace

from wasptui.core import values
from wasptui.core.model.messages import Response
from wasptui.core.security import effects, malformed
from wasptui.core.security.answers import holds_data, is_same_data, is_same_object, is_served, objects
from wasptui.core.security.findings import Severity
from wasptui.core.security.probe import Caller, Probes
from wasptui.core.security.things import Sighting, Things


async def probe_read(probes: Probes, things: Things) -> None:
    subject = probes.subject
    own = subject.response
    # A server may renew the session's cookie with each answer, and end the old one.
    probes.owner = Caller(subject.table, replace(subject.context, scope=subject.live.scope))

    async def gives_the_data(answer: Response) -> bool:
        return is_served(own, answer)

    if probes.credentials:
        severity: Severity = (
            "high" if holds_data(own) and not probes.openness.is_unguarded_in_spec else "medium"
        )
        await probes.try_no_credentials(gives_the_data, severity)
        await probes.try_bad_credentials(gives_the_data, subject.request)
        await _as_the_other_user(probes, things)
    await probes.try_bad_input(
        (
            *malformed.wrong_parameters(subject),
            *malformed.unreadable_bodies(subject),
            *malformed.wrong_fields(subject),
        )
    )
    await probes.try_foreign_origin(is_read=True)


async def _as_the_other_user(probes: Probes, things: Things) -> None:
    subject = probes.subject
    own = subject.response
    is_inside = holds_data(own) and bool(things.at(subject) or things.above(subject))
    sighting = next(
        (each for each in things.in_answer(own) if is_inside or each.thing.variable(each.key)), None
    )
    if probes.other and probes.is_guarded and not is_inside:
        probes.other.note_plain_read(subject, probes.credentials)
    if not (is_inside or sighting):
        if not (probes.openness.why_public or probes.is_open):
            probes.notes.skip(subject, ["other-user"], "it shows nothing that this run has made")
        return

    async def shows_it(answer: Response) -> bool:
        if sighting is None:
            return is_same_data(own, answer)
        key, seen = sighting.key, sighting.seen
        shown = (node for _, node in objects(effects.json_of(answer)))
        return any(values.equal(each.get(key), seen[key]) and is_same_object(seen, each) for each in shown)

    if stranger := await probes.stranger():
        await probes.try_other_user(stranger, shows_it, subject.request, sighting and _absence(sighting))


def _absence(sighting: Sighting) -> str | None:
    """A check that an answer lacks the thing."""
    variable = sighting.thing.variable(sighting.key)
    if not (variable and all(isinstance(key, int) or re.fullmatch(r"\w+", key) for key in sighting.path)):
        return None
    *start, last = ["$", *("[*]" if isinstance(key, int) else f".{key}" for key in sighting.path)]
    if last == "[*]":
        return f"{''.join(start)}[?@.{sighting.key} == <<{variable}>>] not exists"
    if "[*]" in start:
        return None
    path = f"{''.join(start)}{last}.{sighting.key}"
    return f"{path} not exists or {path} != <<{variable}>>"
