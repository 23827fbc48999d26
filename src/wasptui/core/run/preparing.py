"""From a step to the request that stands for it, with the credentials that it inherits."""

from typing import NamedTuple

from wasptui.core.collection.model import Collection, Step
from wasptui.core.http import auth, urls
from wasptui.core.http.auth import Auth
from wasptui.core.http.building import build_request
from wasptui.core.http.messages import Request, header
from wasptui.core.language.template import Lookup
from wasptui.core.run import confinement
from wasptui.core.run.session import Session


class Prepared(NamedTuple):
    request: Request  # bearer, basic and API key credentials are already in it
    auth: Auth | None  # with its variables filled in


def prepare(session: Session, collection: Collection, step: Step, lookup: Lookup) -> Prepared:
    if collection.confined:
        confinement.admit_step(collection, step, lookup, session.masker)
    request = build_request(
        collection, step, session.base_url(collection), lookup, session.attachments(collection)
    )
    chosen = _nearest_auth(session, collection, step, request.url)
    filled = auth.fill(chosen, lookup, session.masker) if chosen else None
    request = auth.apply(filled, request) if filled else request
    if collection.confined:
        confinement.admit_request(request)
    return Prepared(request, filled)


def _nearest_auth(session: Session, collection: Collection, step: Step, url: str) -> Auth | None:
    """A header typed nearer the step wins too."""
    if step.settings.auth:
        return step.settings.auth
    chosen, nearer = collection.settings.auth, step.headers
    if not chosen:
        chosen, nearer = session.environment.settings.auth, collection.headers_for(step)
        if chosen and not _is_ours(session, url):
            return None
    return None if not chosen or header(nearer, auth.header_name(chosen) or "") is not None else chosen


def _is_ours(session: Session, url: str) -> bool:
    """An environment's credentials do not follow a step to somebody else's server."""
    origins = session.own_origins
    return not origins or not urls.is_absolute(url) or urls.origin(url) in origins
