"""Which of its environment's and its collection's credentials a step takes along."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from wasptui.core.collection.usage import awaited
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.messages import header
from wasptui.core.model.steps import Collection, Pairs, Step
from wasptui.core.model.variables import RequestNotBuilt, Variables
from wasptui.core.protocols.http.auth import Auth, header_name
from wasptui.core.protocols.network import urls
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.names import is_credential_header


class Home(NamedTuple):
    """What the environment gives a collection's requests."""

    base_url: str | None  # the one in force for this collection
    auth: Auth | None
    origins: frozenset[
        urls.Origin
    ]  # of the environment's base URL or, with none, of the URLs in its variables
    has_base_url: bool
    further_origins: frozenset[urls.Origin]


class Inherited(NamedTuple):
    """A step's headers and auth, its own included."""

    headers: Pairs
    auth: Auth | None
    withheld: str | None = None  # what was left off, and why


def inherit(
    home: Home, collection: Collection, step: Step, url: str, lookup: Lookup, masker: Masker
) -> Inherited:
    """Inherited credentials go only to the API's own origins, and not with the step that fetches them."""
    if not (collection.headers or collection.settings.auth or home.auth):
        return Inherited(step.headers, step.settings.auth)
    headers, (auth, owner) = collection.headers_for(step), _nearest_auth(home, collection, step)
    inherited = collection.headers, owner and auth
    # The step that extracts what those wait for is the login.
    if step.extract and isinstance(lookup, Variables) and awaited(inherited, step, lookup.binding):
        headers = tuple(
            each for each in headers if each in step.headers or not awaited(each, step, lookup.binding)
        )
        if owner and awaited(auth, step, lookup.binding):
            auth = owner = None
    if not urls.is_absolute(url) or not (collection.headers or owner):
        return Inherited(headers, auth)
    origin, withheld = urls.origin(url), []
    if origin in home.origins and origin == _fixed_origin(home.base_url):  # as nearly always
        return Inherited(headers, auth)
    if owner and not _trusts(home, collection, owner, origin, lookup):
        withheld.append(f"the {owner}'s auth")
        auth = None
    if collection.headers and not _trusts(home, collection, "collection", origin, lookup):
        private = [
            each for each in headers if each not in step.headers and _is_credential(each, lookup, masker)
        ]
        headers = tuple(each for each in headers if each not in private)
        withheld += (f"the collection's {name} header" for name in dict(private))
    if not withheld or step.mock:
        return Inherited(headers, auth)
    place = urls.origin_text(origin)
    advice = f'if it is, add origins = ["{place}"] to the {owner or "collection"}'
    why = f"Sent without {' and '.join(withheld)}: {place} is not one of this API's origins; {advice}"
    return Inherited(headers, auth, why)


def _nearest_auth(home: Home, collection: Collection, step: Step) -> tuple[Auth | None, str | None]:
    """With whom it is inherited from. A header typed nearer the step wins too."""
    if step.settings.auth:
        return step.settings.auth, None
    auth: Auth | None = collection.settings.auth
    owner, nearer = "collection", step.headers
    if not auth:
        auth, owner, nearer = home.auth, "environment", collection.headers_for(step)
    if not auth or auth["type"] == "none" or header(nearer, header_name(auth) or "") is not None:
        return None, None
    return auth, owner


def is_own_origin(home: Home, collection: Collection, origin: urls.Origin, lookup: Lookup) -> bool:
    """Whether the environment or the collection lists it in `origins`."""
    return urls.is_among(origin, home.further_origins | _origins(collection.origins, lookup))


def _trusts(home: Home, collection: Collection, owner: str, origin: urls.Origin, lookup: Lookup) -> bool:
    """Whether the credentials of the collection, or of the environment, may go to this origin."""
    first_url = next((step.url for step in collection.steps if step.url), None)
    own = _origins([home.base_url or first_url], lookup)
    if owner == "environment" and home.origins:
        # With no base URL, the URLs in its variables are all that it has named, vendors among them.
        own = set(home.origins) if home.has_base_url else own & home.origins
    return urls.is_among(origin, own) or is_own_origin(home, collection, origin, lookup)


@lru_cache(maxsize=64)
def _fixed_origin(base_url: str | None) -> urls.Origin | None:
    """Of one that holds no variable."""
    return None if any(template.markers_in(base_url)) else next(iter(_origins([base_url], str)), None)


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
    try:
        value = template.render(text, lookup)
    except RequestNotBuilt:
        return True  # a signature
    return any(scanning.in_headers([(name, value)])) or masker.holds_secret(value, *template.variables(text))
