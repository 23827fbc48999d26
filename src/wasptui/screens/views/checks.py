"""The Checks tab: why a step passed or failed."""

from collections.abc import Callable, Iterable
from itertools import islice

from wasptui.core import text
from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.extraction import extract
from wasptui.core.checking.results import CheckResult, Extraction, describe
from wasptui.core.engine.results import StepResult
from wasptui.core.errors import WasptuiError
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Response
from wasptui.core.model.steps import Collection, Step
from wasptui.core.secrets.masker import Masker
from wasptui.screens.views.common import paragraph
from wasptui.widgets.rows import Node, Piece, line, spread, width_of

_PASSED, _FAILED, _PENDING = ("✓ ", "passed"), ("✗ ", "failed"), ("· ", "dim")
_MOST_ATTEMPTS = 200
_MOST_VALUES = 20
_INDENT = ("    ", "plain")


class ChecksView:
    """Makes the rows of checks and extractions."""

    def __init__(self, width: int, masker: Masker, attachments: Attachments | None = None) -> None:
        self._attachments = attachments
        self._width = width
        self._masker = masker

    def _say(self, words: str, role: str, *lead: Piece) -> list[Node]:
        return paragraph(self._masker.mask(words), self._width, role, lead)

    def of_result(self, collection: Collection, result: StepResult, is_finished: bool) -> list[Node]:
        step = result.step
        nodes = (
            self._say(f"Skipped: {result.skipped}", "skipped", ("– ", "skipped")) if result.skipped else []
        )
        nodes += self._say(result.iteration, "strong") if result.iteration else []
        nodes += self._say(result.notice, "accent") if result.notice else []
        for regression in result.regressions:
            nodes += self._say(regression, "plain", ("REGRESSED ", "badge"))
        for error in result.errors:
            nodes += self._say(error, "failed", _FAILED)
        if result.withheld and result.outcome == "failed":
            nodes += self._say(result.withheld, "skipped", _INDENT)
        for placed, outcome in zip(step.checks, result.checks, strict=False):
            place = (
                f"{collection.path.name}:{collection.line_of(step, *placed.key)}" if outcome.failed else ""
            )
            nodes += self._check(outcome, place or ("pinned" if placed.key[0] == "pin" else ""))
        nodes += self._sentence(step, result, is_finished)
        for extraction in result.extractions:
            nodes += self._extraction(extraction)
        if is_finished and not nodes:
            nodes += self._say(
                "Nothing is checked yet. In the Response tab, c turns a value into a check.", "dim"
            )
        if result.mocked:
            nodes += [line(), *self._say(result.note or "nothing was sent", "plain", ("MOCK ", "badge"))]
        if len(result.attempts) > 1 or (result.attempts and not is_finished):
            nodes.append(line())
            for number, attempt in list(enumerate(result.attempts, 1))[-_MOST_ATTEMPTS:]:
                lead = f"Attempt {number}  {text.duration(attempt.duration_ms):>7}  "
                nodes += self._say(attempt.summary, "plain", (lead, "dim"))
        return nodes if nodes and nodes[0] != line() else nodes[1:]

    def of_draft(self, step: Step, response: Response | None, lookup: Lookup) -> list[Node]:
        """The step's checks as they are written now, tried on a response that is already here."""
        nodes = self.tried(
            [placed.check.text for placed in step.checks], step.extract.items(), response, lookup
        )
        return nodes + self._sentence(step, None, False)

    def tried(
        self,
        checks: Iterable[str],
        extractions: Iterable[tuple[str, str]],
        response: Response | None,
        lookup: Lookup,
    ) -> list[Node]:
        nodes: list[Node] = []

        def attempt(label: str, rows: Callable[[], list[Node]]) -> list[Node]:
            try:
                return rows() or self._say(label, "plain", _PENDING)
            except WasptuiError as error:
                return self._say(label, "plain", ("? ", "skipped")) + self._say(
                    str(error), "skipped", _INDENT
                )

        def check(written: str) -> list[Node]:
            def rows() -> list[Node]:
                parsed = parse_check(written)
                return (
                    self._check(evaluate(parsed, response, lookup, self._attachments), "")
                    if response or not parsed.looks_at_response
                    else []
                )

            return attempt(written, rows)

        def extraction(name: str, path: str) -> list[Node]:
            return attempt(
                f"{name} ← {path}",
                lambda: self._extraction(extract(name, path, response, lookup)) if response else [],
            )

        for written in checks:
            nodes += check(written)
        for name, path in extractions:
            nodes += extraction(name, path)
        return nodes

    def values_of(self, texts: Iterable[str], lookup: Lookup) -> list[Node]:
        """What each computed `<<…>>` in these texts comes to now."""
        nodes: list[Node] = []
        markers = {
            each.text: each for written in texts for each in template.markers(written) if not each.name
        }
        for marker in islice(markers.values(), _MOST_VALUES):
            try:
                value = describe(template.value_of(marker, lookup), self._masker, tuple(marker.variables))
                nodes += self._say(f"{marker.text} is {value}", "plain", ("= ", "variable"))
            except WasptuiError as error:
                nodes += self._say(f"{marker.text}: {error}", "skipped", ("? ", "skipped"))
        return nodes

    def _check(self, outcome: CheckResult, place: str) -> list[Node]:
        if outcome.passed is None:
            why = outcome.describe_actual(self._masker)
            return self._say(outcome.check.text, "plain", ("– ", "skipped")) + self._say(why, "dim", _INDENT)
        nodes = self._say(outcome.check.text, "plain", _PASSED if outcome.passed else _FAILED)
        actual = outcome.describe_actual(self._masker)
        aside = text.shorten(actual, 36) + (f"  {place}" if place else "") if outcome.passed else place
        needed = width_of(nodes[-1].row) + len(aside) + 2
        if needed <= self._width:
            nodes[-1] = Node(spread(nodes[-1].row, [(aside, "dim")], max(needed, min(self._width, 78))))
        elif not outcome.passed:
            nodes += self._say(place, "dim", _INDENT) if place else []
        for violation in (violations := outcome.describe_violations(self._masker)):
            nodes += self._say(violation, "plain", _INDENT)
        if not (outcome.passed or violations):
            nodes += self._say(actual, "plain", ("    actual    ", "dim"))
            nodes += self._say(outcome.describe_expected(self._masker), "plain", ("    expected  ", "dim"))
        return nodes

    def _extraction(self, extraction: Extraction) -> list[Node]:
        label = f"{extraction.name} ← {extraction.path}"
        if extraction.error:
            return self._say(label, "plain", _FAILED) + self._say(extraction.error, "failed", _INDENT)
        value = describe(extraction.value, self._masker, extraction.names)
        return [
            Node(
                [
                    ("→ ", "variable"),
                    (extraction.name, "variable"),
                    (f" = {value}", "plain"),
                    (f"  {self._masker.mask(extraction.path, extraction.name)}", "dim"),
                ]
            )
        ]

    def _sentence(self, step: Step, result: StepResult | None, is_finished: bool) -> list[Node]:
        if not step.sentence:
            return []
        verdict = result.verdict if result else None
        mark, reason = _PENDING, "not judged" if is_finished else ""
        if verdict:
            mark = {"pass": _PASSED, "fail": _FAILED}.get(verdict.outcome, ("? ", "failed"))
            reason = ("could not be judged: " if verdict.outcome == "unjudged" else "") + verdict.reason
        elif step.is_pinned:
            reason = "PINNED: exact checks stand in for it, and no model is asked"
            if result and result.checks:
                pinned = (
                    outcome
                    for placed, outcome in zip(step.checks, result.checks, strict=True)
                    if placed.key[0] == "pin"
                )
                mark = _FAILED if any(outcome.failed for outcome in pinned) else _PASSED
        sentence = self._masker.mask((result and result.sentence) or step.sentence, *step.judging_variables)
        nodes = self._say(f"“{sentence}”", "plain", mark)
        nodes += self._say(reason, "dim" if mark[1] != "failed" else "plain", _INDENT) if reason else []
        if step.pin and not step.is_pinned:
            nodes += self._say(
                "STALE PIN: it was made for another sentence, and is not used", "skipped", _INDENT
            )
        return nodes
