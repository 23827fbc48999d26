"""Checks and extractions on one response. For a confined collection, they tell nothing of a secret in it."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from wasptui.core import values
from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.extraction import extract
from wasptui.core.checking.results import CheckResult, Extraction
from wasptui.core.expressions.checks import Check
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Response
from wasptui.core.model.variables import Variables
from wasptui.core.secrets.masker import MASK, Masker


class Examiner:
    """A confined collection looks at the response with its secrets hidden, and at the real one only to confirm."""

    def __init__(
        self, response: Response, variables: Variables, attachments: Attachments, masker: Masker
    ) -> None:
        self._real = response
        self.seen = _without_secrets(response, masker) if variables.is_confined else response
        self._variables = variables
        self._attachments = attachments

    def check(self, check: Check) -> CheckResult:
        result = evaluate(check, self.seen, self._variables, self._attachments)
        if self.seen is self._real or result.failed:
            return result
        real = evaluate(check, self._real, self._variables, self._attachments)
        return result._replace(passed=False) if real.failed else result

    def extract(self, name: str, path: str, may_be_empty: bool = False) -> Extraction:
        """A confined one may fetch a secret by its name, to send it on, but may not choose by comparing with one."""
        found = extract(name, path, self.seen, self._variables, may_be_empty)
        if self.seen is self._real or found.error or MASK not in values.as_text(found.value):
            return found
        return extract(name, path, self._real, self._variables, may_be_empty)


@dataclass(frozen=True, eq=False, kw_only=True)
class _HiddenResponse(Response):
    """A response whose secrets are HiddenText."""

    real: Response
    masker: Masker

    @cached_property
    def text(self) -> str:
        return self.masker.mask(self.real.text)

    @property
    def exact_body(self) -> str:
        return _hidden(self.text, self.real.text) if self.text != self.real.text else self.real.exact_body

    @cached_property
    def json(self) -> Any:
        return _marked(self.masker.mask_value(self.real.json), self.real.json)

    def subject(self, kind: str, name: str) -> Any:
        return _marked(super().subject(kind, name), self.real.subject(kind, name))


def _hidden(masked: str, real: Any) -> values.HiddenText:
    text = values.HiddenText(masked)
    text.real = real
    return text


def _marked(masked: Any, real: Any) -> Any:
    if isinstance(masked, dict):
        return {_marked(key, key): _marked(item, real.get(key, item)) for key, item in masked.items()}
    if isinstance(masked, list):
        return [_marked(*pair) for pair in zip(masked, real, strict=True)]
    return _hidden(masked, real) if isinstance(masked, str) and MASK in masked else masked


def _without_secrets(response: Response, masker: Masker) -> Response:
    headers, earlier = (
        tuple((name, masker.mask(value, name)) for name, value in pairs)
        for pairs in (response.headers, response.earlier_cookies)
    )
    if masker.spans(response.text):  # its length would tell the secret's
        headers = tuple(
            (name, MASK if name.lower() == "content-length" else value) for name, value in headers
        )
    given = {each.name: getattr(response, each.name) for each in fields(response)}
    given |= {"headers": headers, "earlier_cookies": earlier}
    return _HiddenResponse(**given, real=response, masker=masker)
