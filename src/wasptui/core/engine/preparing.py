"""From a step to the request that stands for it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Request
from wasptui.core.model.steps import Collection, Step
from wasptui.core.policy.inheritance import Home, inherit
from wasptui.core.protocols.http import auth
from wasptui.core.protocols.http.auth import Auth
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.protocols.network import urls
from wasptui.core.secrets import places
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.policy import confinement

_PROBE = "zq0probe0qz"


class Prepared(NamedTuple):
    """A request that is ready to send."""

    request: Request  # bearer, basic and API key credentials are already in it
    auth: Auth | None  # with its variables filled in
    withheld: str | None  # which inherited credentials it lacks, and why


def prepare(
    home: Home, collection: Collection, step: Step, lookup: Lookup, attachments: Attachments, masker: Masker
) -> Prepared:
    """Raises RequestNotBuilt if some part of it uses `$request`."""
    assert step.kind
    if collection.confined:
        confinement.admit_step(collection, step, lookup, masker)
    kind, url = KINDS[step.kind], urls.build(step.url, home.base_url, step.query, lookup)
    headers, chosen, withheld = inherit(home, collection, step, url, lookup, masker)
    request = kind.build(step, url, headers, lookup, attachments)
    if masker.has_words:

        def build(lookup: Lookup) -> Request:
            return kind.build(
                step, urls.build(step.url, home.base_url, step.query, lookup), headers, lookup, attachments
            )

        for name in set(template.variables((step.url, home.base_url, step.query, headers, step.sent))):
            _learn_places(name, build, lookup, masker)
    filled = auth.fill(chosen, lookup, masker) if chosen else None
    request = auth.apply(filled, request) if filled else request
    if collection.confined:
        confinement.admit_request(request)
    return Prepared(request, filled, withheld)


def _learn_places(name: str, build: Callable[[Lookup], Request], lookup: Lookup, masker: Masker) -> None:
    """A secret that is a plain word is masked only where it stands, so find out where this step puts it."""
    try:
        value = lookup(name)
    except StepError:  # it has a default
        return
    if not masker.holds_secret_word(value, name):
        return
    try:
        request = build(partial(_with_probe, name, lookup))
    except StepError:
        masker.add(value)
        return
    for text in (request.url, request.text, *map(": ".join, request.headers)):
        for place in places.of_word(text, _PROBE):
            masker.add(value, place)


def _with_probe(probed: str, lookup: Lookup, name: str) -> Any:
    return _PROBE if name == probed else lookup(name)
