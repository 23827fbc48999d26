"""The Checks tab: why a step passed or failed."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from wasptui.core import text
from wasptui.core.checking.results import CheckResult, Extraction, describe
from wasptui.core.engine.results import StepResult
from wasptui.core.errors import WasptuiError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.source import KeyPath
from wasptui.core.model.steps import VARIABLE_KEYS, Collection, Step
from wasptui.core.secrets.masker import Masker
from wasptui.screens.views.common import paragraph
from wasptui.widgets.rows import Node, Piece, line, spread, width_of
lazy from wasptui.screens.views.trial import Trial

_PASSED, _FAILED, _PENDING = ("✓ ", "passed"), ("✗ ", "failed"), ("· ", "dim")
_MOST_ATTEMPTS = 200
_MOST_VALUES = 20
_INDENT = ("    ", "plain")


class Entry(NamedTuple):
    """What the cursor can be on: a check, a sentence, a variable, a todo, or why the step failed."""

    key: KeyPath  # in the step, or REGRESSION or ERROR
    is_wrong: bool


REGRESSION, ERROR = ("regression",), ("error",)


def _as_entry(key: KeyPath, nodes: list[Node], is_wrong: bool = False) -> list[Node]:
    entry = Entry(key, is_wrong)
    return [node._replace(subject=entry, continues=at > 0) for at, node in enumerate(nodes)]


class ChecksView:
    """Makes the rows of checks and extractions."""

    def __init__(self, width: int, masker: Masker) -> None:
        self._width = width
        self._masker = masker

    def _say(self, words: str, role: str, *lead: Piece) -> list[Node]:
        return paragraph(self._masker.mask(words), self._width, role, lead)

    def of_result(
        self, collection: Collection, result: StepResult, is_finished: bool, trial: Trial
    ) -> list[Node]:
        step = result.step
        nodes = (
            self._say(f"Skipped: {result.skipped}", "skipped", ("– ", "skipped")) if result.skipped else []
        )
        nodes += self._say(result.iteration, "strong") if result.iteration else []
        nodes += self._say(result.notice, "accent") if result.notice else []
        for regression in result.regressions:
            nodes += _as_entry(REGRESSION, self._say(regression, "plain", ("REGRESSED ", "badge")))
        for error in result.errors:
            if error not in step.todo_titles:
                nodes += _as_entry(ERROR, self._say(error, "failed", _FAILED), is_wrong=True)
        if result.withheld and result.outcome == "failed":
            nodes += self._say(result.withheld, "skipped", _INDENT)
        nodes += self.todos(step.todo)
        for placed, outcome in zip(step.checks, result.checks, strict=False):
            place = (
                f"{collection.path.name}:{collection.line_of(step, *placed.key)}" if outcome.failed else ""
            )
            rows = self._check(outcome, place or ("pinned" if placed.key[0] == "pin" else ""))
            nodes += _as_entry(placed.key, rows, outcome.failed)
        if not (result.response or result.checks):
            nodes += self.tried(_keyed_checks(step), step.written, trial)
        nodes += self._sentence(step, result, is_finished)
        for each in result.extractions:
            kind = next(kind for kind in reversed(VARIABLE_KEYS) if each.name in step.written.get(kind, {}))
            nodes += _as_entry((kind, each.name), self._extraction(each), bool(each.error))
        if is_finished and not nodes:
            nodes += self._say(
                "Nothing is checked yet. In the response, c turns a value into a check.", "dim"
            )
        if result.mocked:
            nodes += [line(), *self._say(result.note or "nothing was sent", "plain", ("MOCK ", "badge"))]
        if len(result.attempts) > 1 or (result.attempts and not is_finished):
            nodes.append(line())
            for number, attempt in list(enumerate(result.attempts, 1))[-_MOST_ATTEMPTS:]:
                lead = f"Attempt {number}  {text.duration(attempt.duration_ms):>7}  "
                nodes += self._say(attempt.summary, "plain", (lead, "dim"))
        return nodes if nodes and nodes[0] != line() else nodes[1:]

    def of_draft(self, step: Step, trial: Trial) -> list[Node]:
        """The step's checks as they are written now, tried on a response that is already here."""
        tried = self.tried(_keyed_checks(step), step.written, trial)
        return self.todos(step.todo) + tried + self._sentence(step, None, False)

    def todos(self, todos: Iterable[str]) -> list[Node]:
        """Each with its source."""
        nodes = []
        for at, todo in enumerate(todos):
            title, *source = self._masker.mask(todo.strip()).expandtabs(2).split("\n")
            rows = self._say(title, "plain", _FAILED, ("TODO ", "badge"))
            for each in source:
                indent = " " * min(len(each) - len(each.lstrip()), self._width // 2)
                rows += paragraph(each.lstrip(), self._width, "string", [(f"  │ {indent}", "dim")])
            nodes += _as_entry(("todo", at), rows, is_wrong=True)
        return nodes

    def tried(self, checks: Iterable[tuple[KeyPath, str]], table: dict[str, Any], trial: Trial) -> list[Node]:
        """These checks, and the extractions of the step's table."""
        nodes: list[Node] = []
        for key, written in checks:
            try:
                outcome = trial.check(written)
                rows = self._check(outcome, "") if outcome else self._say(written, "plain", _PENDING)
                nodes += _as_entry(key, rows, bool(outcome and outcome.failed))
            except WasptuiError as error:
                rows = self._say(written, "plain", ("? ", "skipped")) + self._say(
                    str(error), "skipped", _INDENT
                )
                nodes += _as_entry(key, rows, is_wrong=True)
        for kind in ("extract", "collect"):
            for name, path in table.get(kind, {}).items():
                found = trial.extraction(name, path, may_be_empty=kind == "collect")
                rows = self._extraction(found) if found else self._say(f"{name} ← {path}", "plain", _PENDING)
                nodes += _as_entry((kind, name), rows, bool(found and found.error))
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
        return _as_entry(("assert",), nodes, mark[1] == "failed")


def _keyed_checks(step: Step) -> list[tuple[KeyPath, str]]:
    return [(placed.key, placed.check.text) for placed in step.checks]
