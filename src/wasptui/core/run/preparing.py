"""From a step to the request that stands for it, with the credentials that it inherits."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from wasptui.core.collection.model import Collection, Step
from wasptui.core.errors import StepError
from wasptui.core.http import auth, urls
from wasptui.core.http.auth import Auth
from wasptui.core.http.building import build_request
from wasptui.core.http.messages import Request, header
from wasptui.core.language.template import Lookup
from wasptui.core.run.session import Session


class Prepared(NamedTuple):
    request: Request  # bearer, basic and API key credentials are already in it
    auth: Auth | None  # with its variables filled in


def prepare(session: Session, collection: Collection, step: Step, lookup: Lookup) -> Prepared:
    request = build_request(
        collection, step, session.base_url(collection), lookup, session.attachments(collection)
    )
    chosen = _nearest_auth(session, collection, step, request.url, lookup)
    if chosen is None:
        return Prepared(request, None)
    filled = auth.fill(chosen, lookup, session.masker)
    return Prepared(auth.apply(filled, request), filled)


def _nearest_auth(
    session: Session, collection: Collection, step: Step, url: str, lookup: Lookup
) -> Auth | None:
    """A header typed nearer the step wins too."""
    if step.settings.auth:
        return step.settings.auth
    chosen, nearer = collection.settings.auth, step.headers
    if not chosen:
        chosen, nearer = session.environment.settings.auth, collection.headers_for(step)
        if chosen and not _is_ours(session, collection, url, lookup):
            return None
    return None if not chosen or header(nearer, auth.header_name(chosen) or "") is not None else chosen


def _is_ours(session: Session, collection: Collection, url: str, lookup: Lookup) -> bool:
    """An environment's credentials do not follow a step to somebody else's server."""
    origins = set(session.own_origins)
    with suppress(StepError):
        if urls.is_absolute(base_url := urls.render((session.base_url(collection) or "").strip(), lookup)):
            origins.add(urls.origin(base_url))
    return not origins or not urls.is_absolute(url) or urls.origin(url) in origins
