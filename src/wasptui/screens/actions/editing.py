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
from wasptui.screens.state.open_collection import StepState
lazy from wasptui.core.expressions.template import quote

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench

_MOCK_SECRET = "mock-secret"
_LARGEST_RECORDED_MOCK = 20_000


def _step_in_file(ui: Workbench) -> StepState:
    if ui.opened.is_scratch(ui.step_state):
        raise WasptuiError(f"Keep the scratch request first, with {ui.keymap.label('keep_scratch')}")
    return ui.step_state


def edit_step(ui: Workbench) -> Flow[None]:
    ui.follows_run = False
    yield Editor(
        ui.step_state.step.index, label="Checks" if ui.panes.context in ("checks", "response") else "Request"
    )


def add_step(ui: Workbench) -> Flow[None]:
    if ui.opened is ui.state.blank:
        yield from new_collection(ui)
    ui.follows_run, ui.panes.focus = False, "steps"
    yield Editor(min(ui.opened.cursor + 1, len(ui.opened.without_scratch.steps)), is_new=True)


def edit_collection(ui: Workbench) -> Flow[None]:
    ui.opened.refuse_if_broken()
    yield Editor(None)


def duplicate_step(ui: Workbench) -> None:
    index = _step_in_file(ui).step.index
    ui.opened.change(changes.duplicate_step(ui.opened.without_scratch, index))
    ui.opened.cursor = index + 1


def delete(ui: Workbench) -> Flow[None]:
    if ui.panes.context == "tree":
        if ui.panes.tree.node.subject:
            yield from delete_collection(ui)
        return
    opened, step = ui.opened, ui.step_state.step
    if opened.is_scratch(ui.step_state):
        opened.set_scratch(None)
    else:
        opened.change(changes.delete_step(opened.without_scratch, step.index))
        ui.say(f"Deleted “{step.name}”; {ui.keymap.label('undo')} brings it back")
    ui.panes.focus = "steps"


def _move_step(ui: Workbench, by: int) -> None:
    index, collection = _step_in_file(ui).step.index, ui.opened.without_scratch
    if 0 <= index + by < len(collection.steps):
        ui.opened.change(changes.swap_steps(collection, min(index, index + by)))
        ui.opened.cursor = index + by


def move_step_down(ui: Workbench) -> None:
    _move_step(ui, 1)


def move_step_up(ui: Workbench) -> None:
    _move_step(ui, -1)


def toggle_mock(ui: Workbench) -> None:
    step_state = ui.step_state
    mock, response = (
        step_state.step.written.get("mock"),
        step_state.result.response if step_state.result else None,
    )
    if mock is not None:
        mock = changes.with_keys(mock, {"enabled": False if step_state.step.mock else None}, MOCK.keys or ())
        ui.say(
            "Mock off: this step is sent for real"
            if step_state.step.mock
            else "Mock on: this step is not sent"
        )
    elif response and not response.is_binary and 0 < len(response.text) < _LARGEST_RECORDED_MOCK:
        try:  # masked by value, so that a number that is a secret leaves the JSON whole
            recorded = values.dumps(ui.state.session.masker.mask_value(values.loads(response.text)), indent=2)
        except ValueError:
            recorded = ui.state.session.masker.mask(response.text)
        mock = {"status": response.status, **lines.body_keys(quote(recorded.replace(MASK, _MOCK_SECRET)))}
        swapped = f"; each secret in it is now “{_MOCK_SECRET}”, which later steps will use" * (
            MASK in recorded
        )
        ui.say(f"Mock on: it answers with the last response{swapped}")
    else:
        mock = {"status": 200}
        ui.say(f"Mock on: it answers 200; {ui.keymap.label('edit_step')} gives it a body")
    ui.opened.set_step(step_state, changes.step_with(step_state.step.written, {"mock": mock}))


def _travel(ui: Workbench, forwards: bool) -> None:
    before = [step_state.step.fingerprint for step_state in ui.opened.step_states]
    if not ui.opened.travel(forwards):
        raise WasptuiError(f"Nothing to {'redo' if forwards else 'undo'}")
    after = [step_state.step.fingerprint for step_state in ui.opened.step_states]
    ui.opened.cursor = next(
        (at for at, each in enumerate(after) if before[at : at + 1] != [each]), ui.opened.cursor
    )
    ui.say("Redone" if forwards else "Undone")


def undo(ui: Workbench) -> None:
    _travel(ui, forwards=False)


def redo(ui: Workbench) -> None:
    _travel(ui, forwards=True)
