"""From a step to the request that stands for it, with the credentials that it inherits."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from wasptui.core.engine.target import Session
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.steps import Collection, Pairs, Step
from wasptui.core.policy import confinement
from wasptui.core.protocols.http import auth, urls
from wasptui.core.protocols.http.auth import Auth
from wasptui.core.protocols.http.building import build_request
from wasptui.core.protocols.http.messages import Request, header
from wasptui.core.secrets import places, scanning
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.names import is_credential_header

_PROBE = "zq0probe0qz"


class Prepared(NamedTuple):
    request: Request  # bearer, basic and API key credentials are already in it
    auth: Auth | None  # with its variables filled in
    withheld: str | None = None  # which inherited credentials it lacks, and why


def prepare(session: Session, collection: Collection, step: Step, lookup: Lookup) -> Prepared:
    masker = session.masker
    if collection.confined:
        confinement.admit_step(collection, step, lookup, masker)
    url = urls.build(step.url, session.base_url(collection), step.query, lookup)
    headers, (chosen, owner) = collection.headers_for(step), _nearest_auth(session, collection, step)
    withheld = []
    if urls.is_absolute(url) and (collection.headers or owner != "step"):
        origin = urls.origin(url)
        if chosen and owner != "step" and not _trusts(session, collection, owner, origin, lookup):
            withheld += [] if chosen["type"] == "none" else [f"the {owner}'s auth"]
            chosen = None
        if collection.headers and not _trusts(session, collection, "collection", origin, lookup):
            private = [
                each for each in headers if each not in step.headers and _is_credential(each, lookup, masker)
            ]
            headers = tuple(each for each in headers if each not in private)
            withheld += (f"the collection's {name} header" for name in dict(private))
    request = build_request(step, url, headers, lookup, session.attachments(collection))
    if masker.has_words:
        _learn_places(session, collection, step, headers, lookup)
    filled = auth.fill(chosen, lookup, masker) if chosen else None
    request = auth.apply(filled, request) if filled else request
    if collection.confined:
        confinement.admit_request(request)
    if not withheld or step.mock:
        return Prepared(request, filled)
    place = urls.origin_text(urls.origin(url))
    why = f'{place} is not one of this API\'s origins; if it is, add origins = ["{place}"] to the {"environment" if owner == "environment" and not chosen else "collection"}'
    return Prepared(request, filled, f"Sent without {' and '.join(withheld)}: {why}")


def _nearest_auth(session: Session, collection: Collection, step: Step) -> tuple[Auth | None, str]:
    """With whose it is. A header typed nearer the step wins too."""
    if step.settings.auth:
        return step.settings.auth, "step"
    chosen, owner, nearer = collection.settings.auth, "collection", step.headers
    if not chosen:
        chosen, owner, nearer = session.environment.settings.auth, "environment", collection.headers_for(step)
    if not chosen or header(nearer, auth.header_name(chosen) or "") is not None:
        return None, "step"
    return chosen, owner


def _trusts(
    session: Session, collection: Collection, owner: str, origin: urls.Origin, lookup: Lookup
) -> bool:
    """Whether the credentials of the collection, or of the environment, may go to this origin."""
    first_url = collection.steps[0].url if collection.steps else None
    home = _origins([session.base_url(collection) or first_url], lookup)
    if owner == "environment" and session.home_origins:
        # With no base URL, the URLs in its variables are all that it has named, vendors among them.
        home = set(session.home_origins) if session.home_base_url else home & session.home_origins
    return urls.is_among(origin, home | session.further_origins | _origins(collection.origins, lookup))


def _origins(texts: Iterable[str | None], lookup: Lookup) -> set[urls.Origin]:
    found = set()
    for text in filter(None, texts):
        with suppress(StepError):
            if urls.is_absolute(url := urls.render_start(text.strip(), lookup)):
                found.add(urls.origin(url))
    return found


def _is_credential(pair: tuple[str, str], lookup: Lookup, masker: Masker) -> bool:
    name, text = pair
    if is_credential_header(name):
        return True
    value = template.render(text, lookup)
    return any(scanning.in_headers([(name, value)])) or masker.holds_secret(value, *template.variables(text))


def _learn_places(
    session: Session, collection: Collection, step: Step, headers: Pairs, lookup: Lookup
) -> None:
    """A secret that is a plain word is masked only where it stands, so find out where this step puts it."""
    masker, base_url = session.masker, session.base_url(collection)
    for name in set(template.variables((step.url, base_url, step.query, headers, step.body))):
        if not masker.holds_secret_word(value := lookup(name), name):
            continue

        def probing(wanted: str, name: str = name) -> Any:
            return _PROBE if wanted == name else lookup(wanted)

        try:
            url = urls.build(step.url, base_url, step.query, probing)
            request = build_request(step, url, headers, probing, session.attachments(collection))
        except StepError:
            masker.add(value)
            continue
        for text in (request.url, request.text, *map(": ".join, request.headers)):
            for place in places.of_word(text, _PROBE):
                masker.add(value, place)
