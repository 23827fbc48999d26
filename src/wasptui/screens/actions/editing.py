"""Changing steps."""

from typing import TYPE_CHECKING

from wasptui.core import values
from wasptui.core.collection.format import MOCK
from wasptui.core.editing import changes, lines
from wasptui.core.errors import WasptuiError
from wasptui.core.secrets.masker import MASK
from wasptui.screens.actions.files import delete_collection, new_collection
from wasptui.screens.dialog import Flow
from wasptui.screens.editor import Editor
from wasptui.state.sheet import Slot
lazy from wasptui.core.language.template import quote

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench

_MOCK_SECRET = "mock-secret"
_LARGEST_RECORDED_MOCK = 20_000


def _slot_in_file(ui: Workbench) -> Slot:
    if ui.sheet.is_scratch(ui.slot):
        raise WasptuiError(f"Keep the scratch request first, with {ui.keymap.label('keep_scratch')}")
    return ui.slot


def edit_step(ui: Workbench) -> Flow[None]:
    ui.follows_run = False
    yield Editor(
        ui.slot.step.index, label="Checks" if ui.panes.context in ("checks", "response") else "Request"
    )


def add_step(ui: Workbench) -> Flow[None]:
    if ui.sheet is ui.bench.blank:
        yield from new_collection(ui)
    ui.follows_run, ui.panes.focus = False, "steps"
    yield Editor(min(ui.sheet.cursor + 1, len(ui.sheet.without_scratch.steps)), is_new=True)


def edit_collection(ui: Workbench) -> Flow[None]:
    ui.sheet.refuse_if_broken()
    yield Editor(None)


def duplicate_step(ui: Workbench) -> None:
    index = _slot_in_file(ui).step.index
    ui.sheet.change(changes.duplicate_step(ui.sheet.without_scratch, index))
    ui.sheet.cursor = index + 1


def delete(ui: Workbench) -> Flow[None]:
    if ui.panes.context == "tree":
        if ui.panes.tree.node.subject:
            yield from delete_collection(ui)
        return
    sheet, step = ui.sheet, ui.slot.step
    if sheet.is_scratch(ui.slot):
        sheet.set_scratch(None)
    else:
        sheet.change(changes.delete_step(sheet.without_scratch, step.index))
        ui.say(f"Deleted “{step.name}”; {ui.keymap.label('undo')} brings it back")
    ui.panes.focus = "steps"


def _move_step(ui: Workbench, by: int) -> None:
    index, collection = _slot_in_file(ui).step.index, ui.sheet.without_scratch
    if 0 <= index + by < len(collection.steps):
        ui.sheet.change(changes.swap_steps(collection, min(index, index + by)))
        ui.sheet.cursor = index + by


def move_step_down(ui: Workbench) -> None:
    _move_step(ui, 1)


def move_step_up(ui: Workbench) -> None:
    _move_step(ui, -1)


def toggle_mock(ui: Workbench) -> None:
    slot = ui.slot
    mock, response = slot.step.written.get("mock"), slot.result.response if slot.result else None
    if mock is not None:
        mock = changes.with_keys(mock, {"enabled": False if slot.step.mock else None}, MOCK.keys or ())
        ui.say("Mock off: this step is sent for real" if slot.step.mock else "Mock on: this step is not sent")
    elif response and not response.is_binary and 0 < len(response.text) < _LARGEST_RECORDED_MOCK:
        try:  # masked by value, so that a number that is a secret leaves the JSON whole
            recorded = values.dumps(ui.bench.session.masker.mask_value(values.loads(response.text)), indent=2)
        except ValueError:
            recorded = ui.bench.session.masker.mask(response.text)
        mock = {"status": response.status, **lines.body_keys(quote(recorded.replace(MASK, _MOCK_SECRET)))}
        swapped = f"; each secret in it is now “{_MOCK_SECRET}”, which later steps will use" * (
            MASK in recorded
        )
        ui.say(f"Mock on: it answers with the last response{swapped}")
    else:
        mock = {"status": 200}
        ui.say(f"Mock on: it answers 200; {ui.keymap.label('edit_step')} gives it a body")
    ui.sheet.set_step(slot, changes.step_with(slot.step.written, {"mock": mock}))


def _travel(ui: Workbench, forwards: bool) -> None:
    before = [slot.step.fingerprint for slot in ui.sheet.slots]
    if not ui.sheet.travel(forwards):
        raise WasptuiError(f"Nothing to {'redo' if forwards else 'undo'}")
    after = [slot.step.fingerprint for slot in ui.sheet.slots]
    ui.sheet.cursor = next(
        (at for at, each in enumerate(after) if before[at : at + 1] != [each]), ui.sheet.cursor
    )
    ui.say("Redone" if forwards else "Undone")


def undo(ui: Workbench) -> None:
    _travel(ui, forwards=False)


def redo(ui: Workbench) -> None:
    _travel(ui, forwards=True)
