"""A step with `when`, `for_each`, `pages` or `collect`: whether it runs, and how often."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any

from wasptui.core import limits, values
from wasptui.core.checking.checks import evaluate_condition
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.paging import Pager
from wasptui.core.engine.progress import OnProgress
from wasptui.core.engine.results import BAILED, StepId, StepResult
from wasptui.core.engine.step import capture, execute_step, skip_step, stopped_by, withhold
from wasptui.core.errors import KeptFromRunning, StepError
from wasptui.core.expressions import comparing, template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.steps import Step
from wasptui.core.model.variables import MissingVariable, computed
from wasptui.core.policy.confinement import admit_step


def items_of(step: Step, lookup: Lookup) -> list[dict[str, Any]]:
    """The variables of each turn of `for_each`. With none, there is one turn. Raises StepError."""
    if not step.for_each:
        return [{}]
    lists = {name: comparing.typed([], computed(each, lookup))[1] for name, each in step.for_each.items()}
    for name, items in lists.items():
        if not isinstance(items, list):
            raise StepError(f"`for_each` takes a list for `{name}`, not {values.type_name(items)}")
        if len(items) > limits.LOOP_ITEMS:
            raise StepError(f"`for_each` has {len(items):,} items, and the limit is {limits.LOOP_ITEMS:,}")
    if len({len(items) for items in lists.values()}) > 1:
        lengths = ", ".join(f"`{name}` has {len(items):,}" for name, items in lists.items())
        raise StepError(
            f"the lists of `for_each` go side by side, so they need as many items each: {lengths}"
        )
    return [dict(zip(lists, items, strict=True)) for items in zip(*lists.values(), strict=True)]


class Loop:
    """One step's results, each with whether it is the last."""

    def __init__(
        self,
        id: StepId,
        step: Step,
        context: StepContext,
        on_progress: OnProgress | None,
        has_bailed: Callable[[], bool],
    ) -> None:
        self._id = id
        self._step = step
        self._context = context
        self._on_progress = on_progress
        self._has_bailed = has_bailed
        self._count = 0
        self._collected: dict[str, list[Any]] = {name: [] for name in step.collect}
        self._sources = {name: {*template.variables(items)} for name, items in step.for_each.items()}
        names = parse_check(step.when).variables if step.when else ()
        self._decides_each_item = any(
            template.root_of(name, step.for_each) in step.for_each for name in names
        )

    async def results(self) -> AsyncIterator[tuple[StepResult, bool]]:
        step, context = self._step, self._context
        try:
            if context.collection.confined:
                admit_step(context.collection, step, context.variables, context.target.masker)
            if reason := None if self._decides_each_item else self._why_skipped(context):
                yield skip_step(self._id, step, context, reason), True
                return
            items = items_of(step, context.variables)
        except StepError as error:
            for name in step.gives:
                withhold(context, step, name, "did not run")
            yield stopped_by(error, StepResult(self._id, step)), True
            return
        if not items:
            yield self._with_collected(skip_step(self._id, step, context, "`for_each` has no items")), True
        for number, item in enumerate(items, 1):
            async for result, is_last_page in self._pages(number, item):
                is_last = is_last_page and number == len(items)
                yield self._with_collected(result) if is_last else result, is_last
                if not is_last and self._has_bailed():
                    self._collected = {}
                    yield self._with_collected(skip_step(self._id, step, context, BAILED)), True
                    return

    def _why_skipped(self, context: StepContext) -> str | None:
        """Raises StepError for a condition that cannot be evaluated."""
        if not self._step.when:
            return None
        check, masker = parse_check(self._step.when), context.target.masker
        decided = evaluate_condition(check, context.variables)
        if decided.failed:
            for name in check.variables:
                try:
                    context.variables(name)
                except MissingVariable as missing:
                    if missing.skips or isinstance(missing, KeptFromRunning):
                        raise
            raise StepError(f"`when` cannot be evaluated: {check.text}: {decided.describe_claims(masker)}")
        return None if decided.passed else f"`{check.text}` is false: {decided.describe_claims(masker)}"

    async def _pages(self, number: int, item: dict[str, Any]) -> AsyncIterator[tuple[StepResult, bool]]:
        step, context, masker = self._step, self._context, self._context.target.masker
        words = []
        if item:
            for name, value in item.items():
                context.variables.protect(name, value, *self._sources[name])
            context = replace(context, variables=context.variables.within(item, "for_each"))
            shown = ", ".join(
                f"{name} = {masker.preview(value, 30, (name,))}" for name, value in item.items()
            )
            words.append(f"item {number}: {shown}")
        try:
            if reason := self._why_skipped(context) if self._decides_each_item else None:
                skipped = skip_step(self._id, step, context, reason).skipped
                yield replace(self._begin(words), skipped=skipped), True
                return
        except StepError as error:
            self._collected = {}
            yield stopped_by(error, self._begin(words)), True
            return
        if not step.pages:
            yield self._collect(await execute_step(self._begin(words), context, self._on_progress)), True
            return
        pager, has_more = Pager(step, context), True
        while has_more:
            begun = self._begin([*words, f"page {pager.number}"])
            result = self._collect(await execute_step(begun, pager.context, self._on_progress, pager.aimed))
            try:
                has_more = pager.turn(result)
            except StepError as error:
                result, has_more = stopped_by(error, result), False
            if not (has_more or pager.is_complete):
                self._collected = {}
            yield result, not has_more

    def _begin(self, words: list[str]) -> StepResult:
        self._count += 1
        id = self._id._replace(iteration=self._count) if words else self._id
        return StepResult(id, self._step, iteration=", ".join(words) or None)

    def _collect(self, result: StepResult) -> StepResult:
        """A list with a gap in it is given up, or a later check would pass on a part."""
        found = {each.name: each.value for each in result.extractions if not each.error}
        for name in [*self._collected]:
            if name not in found:
                del self._collected[name]
            else:
                self._collected[name] += found[name] if isinstance(found[name], list) else [found[name]]
        return result

    def _with_collected(self, result: StepResult) -> StepResult:
        for name in self._step.collect:
            if name in self._collected:
                capture(self._context, self._step, name, self._collected[name])
            else:
                withhold(self._context, self._step, name, "did not collect all of it")
        whole = (
            each._replace(value=self._collected.get(each.name, each.value)) for each in result.extractions
        )
        return replace(result, extractions=tuple(whole))
