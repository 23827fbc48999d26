"""The bottom line: a message, a question, or the keys that matter here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wasptui.screens.dialog import Dialog, Hint
from wasptui.screens.views.common import paragraph
from wasptui.widgets.rows import Piece, Row, width_of

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench

_MOST_LINES = 5
_RUNNING = "cancel_run:cancel next_failure:next_failure"
_HINTS = {
    "steps": "run_collection:run send_step:send edit_step:edit add_step:add scratch:scratch open_tree:open "
    "find:find toggle_mock:mock run_everything:run_all copy:copy zoom:zoom",
    "scratch": "keep_scratch:keep_as_step show_response:response edit_step:edit send_step:send "
    "delete:drop scratch:another",
    "empty": "scratch:send_a_request add_step:add_a_step open_tree:open",
    "broken": "open_in_editor:open_in_$EDITOR open_tree:open undo:undo",
    "tree": "activate:open run_collection:run run_everything:run_all new_collection:new "
    "move_collection:rename delete:delete",
    "request": "back:steps edit_step:edit send_step:send copy:copy zoom:zoom",
    "checks": "back:steps edit_step:edit send_step:send next_failure:next_failure zoom:zoom",
    "response": "back:back add_check:check extract_value:extract filter:filter search:search "
    "copy:copy zoom:zoom save_body:write",
    "vars": "back:steps override:override reveal:reveal copy:copy choose_environment:environment",
}


def _hints(ui: Workbench) -> list[Hint]:
    opened, context = ui.opened, ui.panes.context
    step_state = opened.step_state
    is_scratch = step_state is not None and opened.is_scratch(step_state)
    if context != "tree" and step_state is None:
        context = "empty" if opened.collection else "broken"
    listed = _HINTS["scratch" if is_scratch and context == "steps" else context]
    if is_scratch and context == "response":
        listed = f"keep_scratch:keep {listed}"
    elif ui.state.run:
        listed = f"{_RUNNING} {listed}"
    elif opened.document.is_unsaved and opened is not ui.state.blank and context == "steps":
        listed = f"save:save {listed}"
    pairs = dict(entry.split(":") for entry in f"{listed} help:help quit:quit".split())
    hints = (Hint(ui.keymap.label(action), does.replace("_", " "), action) for action, does in pairs.items())
    return [hint for hint in hints if hint.key]


def _width(hints: Sequence[Hint]) -> int:
    return sum(len(hint.key) + len(hint.does) + 3 for hint in hints)


def draw_footer(ui: Workbench, dialog: Dialog | None) -> None:
    width, mask = ui.panes.width, ui.state.masker.mask
    words, hints = dialog.footer() if dialog else ((), _hints(ui))
    if ui.message:
        words, hints = (
            [ui.message],
            () if not dialog or dialog.covers == "editor" or dialog.has_prompt else hints,
        )
    hints = list(hints)
    while not dialog and len(hints) > 2 and _width(hints) > width + 1:
        del hints[-3]  # help and quit stay
    if dialog and _width(hints) > width + 1:
        hints = [hint._replace(does=hint.does.split()[0].rstrip(",")) for hint in hints]
    above: list[Row] = []
    row: list[Piece] = [(" ", "plain"), *((mask(text), role) for text, role in words)]
    if len(words) == 1 and width_of(row) + _width(hints) > width:
        above = [node.row for node in paragraph(row[1][0], width - 1, row[1][1], row[:1])][:_MOST_LINES]
        row = [(" ", "plain")] if hints else list(above.pop())
    elif width_of(row) > 1:
        row.append(("  ", "plain"))
    commands = {}
    for hint in hints:
        if hint.command:
            commands[len(row)] = commands[len(row) + 1] = hint.command
        row += ((hint.key, "accent"), (f" {hint.does}" + "  " * (hint is not hints[-1]), "plain"))
    ui.panes.footer.show(row, (), commands, above)
