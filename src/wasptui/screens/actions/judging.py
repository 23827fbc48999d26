"""What the model does in the workbench, beyond verdicts: pins, suggestions and explanations."""

from typing import TYPE_CHECKING

from wasptui.core.collection.loading import listed
from wasptui.core.editing import changes
from wasptui.core.editing.diffs import diff_lines
from wasptui.core.editing.pins import pinned_table
from wasptui.core.errors import WasptuiError
from wasptui.core.reports.records import step_record
from wasptui.core.run.results import MARKS, StepResult
from wasptui.core.verdict import advice, judge
from wasptui.core.verdict.pinning import NotPinned, Sample
from wasptui.screens.dialog import Flow, Work
from wasptui.screens.dialogs import Choice, Option, Picker, Wait, page
from wasptui.views.common import paragraph
from wasptui.views.text_lines import continued
from wasptui.widgets.rows import Node, line

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


def _result(ui: Workbench) -> StepResult:
    if not (ui.slot.result and ui.slot.state in MARKS):
        raise WasptuiError(f"There is no result yet; {ui.keymap.label('send_step')} sends the step")
    ui.follows_run = False
    ui.bench.session.model.start_afresh()
    return ui.slot.result


def pin(ui: Workbench) -> Flow[None]:
    sheet, slot, session = ui.sheet, ui.slot, ui.bench.session
    if not slot.step.sentence:
        raise WasptuiError(
            f"This step has no English assertion to pin; {ui.keymap.label('suggest')} suggests some"
        )
    if slot.step.is_pinned:
        yield Choice("This step is pinned.", {"y": "remove the pin, so that the model judges it"})
        sheet.set_step(slot, changes.step_with(slot.step.written, {"pin": None}))
        return
    result = _result(ui)
    if sheet.is_stale(slot) or sheet.is_scratch(slot):
        raise WasptuiError(
            "A pin is made from a kept step's latest response; keep it, or send it again, first"
        )
    try:
        table = yield Wait(
            "Asking the model for exact checks", pinned_table(session, slot.step, slot.rows or [result])
        )
    except NotPinned as refusal:
        raise WasptuiError(f"It stays judged: {refusal}") from None
    before, after = sheet.without_scratch, changes.change_step(sheet.without_scratch, slot.step.index, table)

    lines = diff_lines(before.source.text, after.source.text, ui.bench.masker.mask_source)

    def diff(width: int) -> list[Node]:  # wrapped, because no check may be accepted unseen
        return [node for text, role in lines for node in paragraph(text[1:], width, role, [(text[:1], role)])]

    yield Choice(
        "", {"y": "accept"}, "These checks pass on the response, and fail on a spoiled copy", diff, "reject"
    )
    sheet.change(after)
    ui.say(f"Pinned; {ui.keymap.label('save')} saves it", "passed")


def suggest(ui: Workbench) -> Flow[None]:
    sheet, slot, session, result = ui.sheet, ui.slot, ui.bench.session, _result(ui)
    if not (result.request and result.response):
        raise WasptuiError("There is no response to assert anything about")
    known = ui.bench.variables(sheet).snapshot(())
    earlier = {
        name for step in sheet.without_scratch.steps[: slot.step.index] for name in step.extract
    } - slot.step.extract.keys()
    sample = Sample(result.request, result.response, {name: known[name] for name in earlier & known.keys()})
    checks, sentences = yield Wait("Asking the model", advice.suggest(session.model, sample, session.masker))
    while True:
        options = [
            Option(each, (each, True), [("check", "dim")]) for each in checks if each not in slot.step.check
        ]
        options += (
            Option(each, (each, False), [("assert", "dim")]) for each in sentences if not slot.step.assertion
        )
        if not options:
            ui.say("There is no further suggestion that holds on this response")
            return
        chosen, is_check = yield Picker("Suggestions; each check has passed on this response", options, "add")
        added = (
            {"check": [*listed(slot.step.written.get("check")), chosen]} if is_check else {"assert": chosen}
        )
        sheet.set_step(slot, changes.step_with(slot.step.written, added))
        ui.say(f"Added: {chosen}", "passed")


def explain(ui: Workbench) -> Flow[None]:
    result, session, collection = _result(ui), ui.bench.session, ui.sheet.without_scratch
    if result.outcome != "failed" and not result.regressions:
        raise WasptuiError("This step has not failed")
    record = yield Work(lambda: step_record(collection, result, session.masker))
    failures = [
        *record["errors"],
        *record["regressions"],
        *(f"the assertion is: {each}" for each in listed(record["assert"])),
    ]
    said = yield Wait(
        "Asking the model",
        advice.explain(session.model, result.request, result.response, failures, session.masker),
    )

    def rows(width: int) -> list[Node]:
        facts = [
            node for each in record["errors"] for node in paragraph(each, width, "dim", [("✗ ", "failed")])
        ]
        return [*paragraph(session.masker.mask(said), width), line(), *facts]

    yield page("Why it failed, in the model's view", rows)


def show_prompt(ui: Workbench) -> Flow[None]:
    verdict = _result(ui).verdict
    if not (verdict and verdict.prompt):
        raise WasptuiError("Nothing about this step was prepared for a model")

    def rows(width: int) -> list[Node]:
        return [
            line("System", "strong"),
            *(node for each in judge.SYSTEM.split("\n") for node in paragraph(each, width, "dim")),
            line(),
            line("User", "strong"),
            *(continued([], each, "plain", width) for each in verdict.prompt.split("\n")),
        ]

    answered = f"{verdict.model}, {verdict.input_tokens:,} tokens in, {verdict.output_tokens:,} out"
    yield page(
        f"Sent to {answered}" if verdict.model else "Prepared for the model, which gave no verdict", rows
    )
