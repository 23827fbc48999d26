"""Preparing a request some of whose headers, parameters or auth are computed from the rest of it."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from wasptui.core.engine.context import StepContext
from wasptui.core.engine.preparing import Prepared, prepare
from wasptui.core.expressions import template
from wasptui.core.model.messages import Request
from wasptui.core.model.steps import Pairs, Step
from wasptui.core.model.variables import REQUEST, RequestNotBuilt, Variables
from wasptui.core.policy import confinement
from wasptui.core.policy.inheritance import inherit
from wasptui.core.protocols.http import auth
from wasptui.core.protocols.network import urls


def with_request(variables: Variables, request: Request) -> Variables:
    parts = urlsplit(request.url)
    fields = {
        "method": request.method,
        "url": request.url,
        "path": parts.path or "/",
        "query": parts.query,
        "body": request.exact_body,
    }
    return variables.within({REQUEST: fields}, "the request")


def prepare_signed(step: Step, context: StepContext) -> Prepared:
    """Build it once without what uses `$request`, and add that to the very bytes that it has seen."""
    home, collection, variables, masker = (
        context.home,
        context.collection,
        context.variables,
        context.target.masker,
    )

    def is_late(value: Any) -> bool:
        try:
            template.render_value(value, variables)
        except RequestNotBuilt:
            return True
        return False

    def split(pairs: Pairs) -> tuple[Pairs, Pairs]:
        late = tuple(pair for pair in pairs if is_late([*pair]))
        return tuple(pair for pair in pairs if pair not in late), late

    start, parameters = urls.split_query(step.url)
    late_parameters = [*filter(is_late, parameters)]
    url = urls.with_query(start, [each for each in parameters if each not in late_parameters])
    query, late_query = split(step.query)
    headers, chosen, withheld = inherit(
        home, collection, step, urls.build(url, home.base_url, (), variables), variables, masker
    )
    headers, late_headers = split(headers)
    late_auth = chosen if is_late(chosen) else None
    settings = step.settings._replace(auth={"type": "none"} if late_auth or not chosen else dict(chosen))
    early = replace(step, url=url, query=query, headers=headers, settings=settings)
    request, filled, _ = prepare(
        home, replace(collection, headers=()), early, variables, context.attachments, masker
    )

    bound = with_request(variables, request)
    if collection.confined:
        confinement.admit_step(collection, step, bound, masker)
    added = [urls.escape_rest(urls.render(f"?{each}", bound)[1:]) for each in late_parameters]
    added += (urls.encode_pairs((pair,), bound) for pair in late_query)
    request = replace(request, url=urls.with_query(request.url, added))
    for name, value in late_headers:
        request = auth.with_header(request, template.render(name, bound), template.render(value, bound))
    if late_auth:
        filled = auth.fill(late_auth, bound, masker)
        request = auth.apply(filled, request)
    if collection.confined:
        confinement.admit_request(request)
    return Prepared(request, filled, withheld)
