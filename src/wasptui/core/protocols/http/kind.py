"""The HTTP kind of step."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wasptui.core.errors import ParseError
from wasptui.core.expressions.nodes import source_of
from wasptui.core.expressions.response_parser import SUBJECTS
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.model.steps import Pairs, Step
from wasptui.core.protocols.http.building import build_request
from wasptui.core.protocols.http.keys import BODIES, KEYS
from wasptui.core.protocols.kind import Heeded, StepKind
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.protocols.http.sender import HttpSender
lazy from wasptui.core.protocols.sender import SendContext, Sender


class Http(StepKind):
    """One request, and its response or stream of events."""

    name = "http"
    keys = KEYS
    body_keys = tuple(BODIES)
    subjects = SUBJECTS
    default_method = "GET"

    def claims(self, table: Mapping[str, Any]) -> bool:
        return True

    def method(self, table: Mapping[str, Any]) -> str:
        return self.word or str(table.get("method", self.default_method)).strip().upper()

    def check(self, table: Mapping[str, Any]) -> None:
        if key := urls.key_for_scheme(table.get("url", "")):
            raise ParseError(f"a step with this URL needs `{key}`")

    def is_plain_http(self, step: Step) -> bool:
        return not step.stream

    def build(
        self, step: Step, url: str, headers: Pairs, lookup: Lookup, attachments: Attachments
    ) -> Request:
        return build_request(step.method, url, headers, step.body_to_send, lookup, attachments)

    def sender(self, step: Step, request: Request, context: SendContext) -> Sender:
        return HttpSender(step, request, context)

    def is_repeatable(self, request: Request) -> bool:
        return request.method not in ("POST", "PATCH") or bool(header(request.headers, "idempotency-key"))

    def objections(
        self, step: Step, response: Response, heeded: Iterable[Heeded], masker: Masker
    ) -> Iterator[str]:
        if response.status >= 300 and not looks_at_status(step, response, heeded):
            advice = f"if that is right, check `status == {response.status}`"
            if location := header(response.headers, "location"):
                advice = f"it leads to {location}; {advice}, or set follow_redirects = true"
            yield f"the status is {response.summary}; {advice}"
        if step.stream and not step.mock and response.status < 300 and response.events < step.stream:
            yield f"the response ended after {response.events} of {step.stream} server-sent events"
        if response.content_error:
            yield response.content_error


def looks_at_status(step: Step, response: Response, heeded: Iterable[Heeded]) -> bool:
    """Whether something in the step judges a status that is not a success."""
    if step.sentence and not step.is_pinned:
        return True
    for claim, is_pinned in heeded:
        is_location = source_of(claim.subject).text.lower() == "header.location"
        if claim.is_on_status or (response.status < 400 and is_location):
            return True
        if is_pinned and claim.kind in ("path", "body") and not claim.forbids:
            return True
    return False
