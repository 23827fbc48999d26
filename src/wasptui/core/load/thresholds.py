"""Limits on a load run's figures, such as `p95 < 200`."""

import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wasptui.core.errors import ParseError, suggest
from wasptui.core.load.snapshot import Figures, StepFigures, Verdict, milliseconds

EVERY_STEP = "*"

_TIMES = ("p50", "p90", "p95", "p99", "max")
_UNITS = {**dict.fromkeys(_TIMES, ("", "ms", "s")), "errors": ("", "%"), "rps": ("",), "requests": ("",)}
_OPERATORS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}
_FORM = re.compile(r"\s*(\w+)\s*([<>]=?|==)\s*([0-9]{1,12}(?:\.[0-9]{1,9})?)\s*(\S*)\s*")


class Threshold(NamedTuple):
    """On the whole run or, with `step`, on each step of that name."""

    text: str
    step: str | None
    figure: str
    operator: str
    limit: float
    unit: str

    def covers(self, step: StepFigures) -> bool:
        return self.step in (EVERY_STEP, step.name, f"{step.collection}/{step.name}")

    def judge(self, figures: Figures, text: str) -> Verdict:
        """A time that was never measured fails."""
        if self.unit == "%":
            actual, shown = figures.error_percent, f"{figures.error_percent:.3g}%"
        elif self.figure in _TIMES:
            actual = getattr(figures, self.figure)
            shown = "not measured" if actual is None else f"{milliseconds(actual)} ms"
        else:
            actual = getattr(figures, "failures" if self.figure == "errors" else self.figure)
            shown = f"{actual:,}"
        limit = self.limit * 1000 if self.unit == "s" else self.limit
        return Verdict(text, actual is not None and _OPERATORS[self.operator](actual, limit), shown)


def parse_threshold(text: str) -> Threshold:
    """Raises ParseError."""
    step, colon, claim = text.rpartition(":")
    match = _FORM.fullmatch(claim.lower())
    if not match:
        raise ParseError("a threshold looks like `p95 < 200`, `errors < 1%` or `Log in: p99 < 1s`")
    figure, compared, limit, unit = match.groups()
    if figure not in _UNITS:
        raise ParseError(f"there is no figure `{figure}`; there are {', '.join(_UNITS)}")
    if unit not in _UNITS[figure]:
        units = " or ".join(_UNITS[figure][1:])
        raise ParseError(f"`{figure}` takes {f'{units}, or ' if units else ''}no unit, and not `{unit}`")
    if figure == "errors" and not unit and not float(limit).is_integer():
        raise ParseError(f"`errors` with no unit is a count; for a share, write {float(limit) * 100:g}%")
    if figure == "errors" and compared.startswith(">"):  # it would let any number of failures through
        raise ParseError("`errors` takes an upper limit, such as `errors < 1%`")
    return Threshold(text.strip(), step.strip() if colon else None, figure, compared, float(limit), unit)


def refuse_unknown_steps(thresholds: Iterable[Threshold], steps: Sequence[StepFigures]) -> None:
    """Raises ParseError."""
    for threshold in thresholds:
        if threshold.step is not None and not any(map(threshold.covers, steps)):
            hint = suggest(threshold.step, (each.name for each in steps))
            raise ParseError(f"the threshold `{threshold.text}` names no step that sends a request{hint}")


def verdicts(
    thresholds: Iterable[Threshold], whole: Figures, steps: Sequence[StepFigures]
) -> Iterator[Verdict]:
    """For one on several steps: those that fail it, or else one verdict for all."""
    for threshold in thresholds:
        if threshold.step is None:
            yield threshold.judge(whole, threshold.text)
            continue
        claim = threshold.text.rpartition(":")[2].strip()
        covered = [each for each in steps if threshold.covers(each)]
        if threshold.step == EVERY_STEP:  # `when` may have skipped some
            covered = [each for each in covered if each.runs] or covered
        judged = [threshold.judge(each, f"{each.name}: {claim}") for each in covered]
        failed = [each for each in judged if not each.passed]
        yield from failed or (
            judged if len(judged) == 1 else [Verdict(threshold.text, True, "kept by every step")]
        )


def allows_failures(thresholds: Iterable[Threshold], step: StepFigures) -> bool:
    return any(each.figure == "errors" and (each.step is None or each.covers(step)) for each in thresholds)
