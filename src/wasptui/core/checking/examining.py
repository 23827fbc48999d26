"""Checks and extractions on one response. For a confined collection, they tell nothing of a secret in it."""

from wasptui.core import values
from wasptui.core.checking import plain
from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.extraction import extract
from wasptui.core.checking.results import CheckResult, Extraction
from wasptui.core.expressions.checks import Check
from wasptui.core.expressions.evaluation import ABSENT
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Response
from wasptui.core.model.variables import Variables
from wasptui.core.secrets.masker import MASK, Masker
lazy from wasptui.core.checking.hidden_response import without_secrets


class Examiner:
    """A confined collection looks at the response with its secrets hidden, and at the real one only to confirm."""

    def __init__(
        self, response: Response, variables: Variables, attachments: Attachments, masker: Masker
    ) -> None:
        self._real = response
        self.seen = without_secrets(response, masker) if variables.is_confined else response
        self._variables = variables
        self._attachments = attachments

    def check(self, check: Check) -> CheckResult:
        if self.seen is self._real and (passed := plain.passing(check, self._real)):
            return passed
        result = evaluate(check, self.seen, self._variables, self._attachments)
        if self.seen is self._real or result.failed:
            return result
        real = evaluate(check, self._real, self._variables, self._attachments)
        return result._replace(passed=False) if real.failed else result

    def extract(self, name: str, path: str, may_be_empty: bool = False) -> Extraction:
        """A confined one may fetch a secret by its name, to send it on, but may not choose by comparing with one."""
        if self.seen is self._real and (value := plain.extracted(path, self._real)) is not ABSENT:
            return Extraction(name, path, value)
        found = extract(name, path, self.seen, self._variables, may_be_empty)
        if self.seen is self._real or found.error or MASK not in values.as_text(found.value):
            return found
        return extract(name, path, self._real, self._variables, may_be_empty)
