"""Getting around, and finding out what there is."""

from itertools import groupby

from wasptui.core.errors import WasptuiError
from wasptui.keymap import ACTIONS
from wasptui.screens.actions import action
from wasptui.screens.context import Context, Flow
from wasptui.screens.dialogs import Option, Picker, page
from wasptui.screens.views.common import paragraph
from wasptui.widgets.canvas import Canvas
from wasptui.widgets.outline import MOVES
from wasptui.widgets.palette import THEMES
from wasptui.widgets.rows import Node, line

_WHILE_TYPING = (
    ("tab shift+tab", "Next or previous field; tab takes a completion first"),
    ("up down", "Choose among completions"),
    ("ctrl+z ctrl+y", "Undo or redo typing"),
    ("ctrl+u ctrl+k", "Delete to the start or the end of the line"),
    ("esc", "Done: keep the changes, unsaved"),
)


_FILE_MARKS = (
    ("*", "Unsaved edits"),
    ("!", "Changed on disk under your edits"),
    ("M ?", "Modified, or untracked, in git"),
)


@action
def show_request(ui: Context) -> None:
    ui.panes.show_tab("request")


@action
def show_checks(ui: Context) -> None:
    ui.panes.show_tab("checks")


@action
def show_response(ui: Context) -> None:
    ui.panes.show_tab("response")


@action
def show_vars(ui: Context) -> None:
    ui.panes.show_tab("vars")


@action
def next_pane(ui: Context) -> None:
    ui.panes.cycle(1)


@action
def previous_pane(ui: Context) -> None:
    ui.panes.cycle(-1)


def _go_by(ui: Context, by: int) -> None:
    ui.opened.cursor = max(0, min(ui.step_state.step.index + by, len(ui.opened.step_states) - 1))
    ui.state.follows_run = False


@action
def next_step(ui: Context) -> None:
    _go_by(ui, 1)


@action
def previous_step(ui: Context) -> None:
    _go_by(ui, -1)


@action
def open_tree(ui: Context) -> None:
    ui.panes.focus = "steps" if ui.panes.focus == "tree" else "tree"


@action
def zoom(ui: Context) -> None:
    ui.panes.is_zoomed = not ui.panes.is_zoomed


@action
def back(ui: Context) -> None:
    details, panes = ui.panes.details, ui.panes
    if panes.context == "response" and details.search:
        details.search = ""
    elif panes.context == "response" and details.path_filter:
        details.path_filter = ""
    elif panes.is_zoomed:
        panes.is_zoomed = False
    else:
        panes.focus = "steps"


@action
def activate(ui: Context) -> Flow[None]:
    panes = ui.panes
    if panes.context in ("steps", "request", "checks", "vars"):
        yield from ui.flow_of("override" if panes.context == "vars" else "edit_step")
    elif panes.context == "tree" and panes.tree.node.folded is None:
        panes.focus = "steps"
    else:
        panes.outline.move("toggle_fold")


def read_everything(ui: Context) -> Flow[None]:
    """For an action on all collections that comes before the first look at the disk has ended."""
    if not ui.state.index.is_whole:
        yield from ui.look_now()


@action
def find(ui: Context) -> Flow[None]:
    yield from read_everything(ui)
    index, mask = ui.state.index, ui.state.masker.mask
    options = []
    for opened in index.ordered:
        file = index.name_of(opened.path).removesuffix(".toml")
        options.append(
            Option(
                mask(f"{file}  {opened.collection.written.get('name', '') if opened.collection else ''}"),
                (opened, None),
            )
        )
        for step in opened.collection.steps if opened.collection else ():
            text = mask(f"{file} › {step.method} {step.url}  {step.written.get('name', '')}")
            options.append(Option(text, (opened, step.index), [(f"step {step.index + 1}", "dim")]))
    ui.state.opened, cursor = yield Picker("Find a collection or a step", options, "go")
    ui.panes.focus, ui.state.follows_run = "steps", False
    if cursor is not None:
        ui.opened.cursor = cursor


@action
def palette(ui: Context) -> Flow[None]:
    options = [
        Option(
            f"{each.does} {name.replace('_', ' ')}",
            name,
            [(name, "dim"), (f"{ui.keymap.label(name):>10}", "accent")],
            [(each.does, "plain")],
        )
        for name, each in ACTIONS.items()
        if name != "palette"
    ]
    name = yield Picker("Actions", options, "do it")
    if name in MOVES:
        ui.panes.move(name)
    else:
        yield from ui.flow_of(name)


@action
def help(ui: Context) -> Flow[None]:
    def rows(width: int) -> list[Node]:
        here = ui.panes.context
        groups = [(title, list(group)) for title, group in groupby(ACTIONS.values(), lambda each: each.group)]
        nodes = []
        for title, group in sorted(groups, key=lambda pair: pair[1][0].pane != here):
            nodes.append(line(title, "strong"))
            for each in group:
                keys = " ".join(ui.keymap.keys[each.name]) or "(palette)"
                nodes += paragraph(each.does, width, lead=[(f"  {keys:17} ", "accent")])
            nodes.append(line())
        for title, entries in (("In the editor", _WHILE_TYPING), ("Beside a file's name", _FILE_MARKS)):
            nodes.append(line(title, "strong"))
            nodes += [
                *(Node([(f"  {keys:17} ", "accent"), (does, "plain")]) for keys, does in entries),
                line(),
            ]
        return nodes

    yield page("Keys", rows)


@action
def reveal(ui: Context) -> None:
    ui.state.is_revealing = not ui.state.is_revealing


@action
def next_theme(ui: Context) -> None:
    if ui.app.no_color:
        raise WasptuiError("NO_COLOR is set, so there are no colours to switch")
    ui.app.theme = THEMES[(THEMES.index(ui.app.theme) + 1) % len(THEMES)]
    for canvas in ui.app.screen.query(Canvas):
        canvas.redraw()
    ui.say(
        f'Theme: {ui.app.theme}. To keep it, put theme = "{ui.app.theme}" in ~/.config/wasptui/config.toml'
    )
