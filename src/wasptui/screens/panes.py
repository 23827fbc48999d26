"""Laying the panes out for the terminal's size, and filling them from the state."""

from collections.abc import Callable, Sequence

from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical

from wasptui.keymap import Keymap
from wasptui.screens.details import Details
from wasptui.screens.state.open_collection import OpenCollection
from wasptui.screens.state.workbench_state import WorkbenchState
from wasptui.screens.views.header import header_line
from wasptui.screens.views.steps import step_rows
from wasptui.screens.views.tree import Tree
from wasptui.screens.views.variables import variable_rows
from wasptui.widgets.bar import Bar
from wasptui.widgets.outline import Outline
from wasptui.widgets.rows import Node, Piece, width_of

TABS = ("request", "checks", "response", "vars")
SIDEBAR_FROM, INSPECTOR_FROM = 120, 160
_TREE_WIDTH, _INSPECTOR_WIDTH = 28, 42
_DETAIL_ROWS = 14
_MARGINS = 2  # the cursor's gutter, and the column that says there is more

STYLES = """
Workbench { background: $pane; color: $ink; overflow: hidden hidden; }
Bar { height: 1; }
Outline { height: 1fr; }
#tree { border-right: solid $rule; }
#inspector { border-left: solid $rule; }
#prompt { height: 1; background: $bar; }
Field, Field:focus { height: auto; padding: 0; background: $pane; color: $ink; scrollbar-size: 0 0; }
#prompt Field, #form Field:focus { background: $bar; }
#prompt Field { height: 1; }
Workbench Field.-textual-compact .text-area--cursor { background: $bar; color: $ink; text-style: reverse; }
Workbench Field .text-area--selection { text-style: reverse; }
Workbench Field .text-area--placeholder { color: $hint; text-style: $hint-style; }
#form { height: auto; max-height: 70%; scrollbar-size: 0 0; }
#form Horizontal { height: auto; }
#form Bar { width: 14; }
"""


class Panes:
    """The widgets of the screen, and which of them has the keys."""

    def __init__(
        self, app: App[None], state: WorkbenchState, keymap: Keymap, wake: Callable[[], None]
    ) -> None:
        self._app = app
        self._state = state
        self._keymap = keymap
        self.focus = "steps"  # or tree, detail, inspector
        self.tab = "request"
        self.is_zoomed = False
        self.header, self.footer, self.prompt_label = Bar("header"), Bar("footer"), Bar()
        self.tabs, self._overlay_title = (Bar(ground="pane", filler=("─", "rule")) for _ in range(2))
        self.tree, self.steps = Outline("tree", marks_cursor=True), Outline("steps", marks_cursor=True)
        self.detail, self.inspector = Outline("detail"), Outline("inspector")
        self.details = Details(state, keymap, self.detail, wake)
        self.overlay = Outline("overlay", marks_cursor=True)
        self.editor = Vertical()
        self.prompt = Horizontal(self.prompt_label, id="prompt")
        self._middle = Vertical(self.steps, self.tabs, self.detail)
        self._covers = {
            None: Horizontal(self.tree, self._middle, self.inspector),
            "overlay": Vertical(self._overlay_title, self.overlay),
            "editor": self.editor,
        }
        self._outlines = {
            "tree": self.tree,
            "steps": self.steps,
            "detail": self.detail,
            "inspector": self.inspector,
        }
        self._tree: Tree | None = None
        self._opened_in_tree: OpenCollection | None = None

    def compose(self) -> ComposeResult:
        yield from (self.header, *self._covers.values(), self.prompt, self.footer)

    @property
    def width(self) -> int:
        return self._app.size.width

    @property
    def cover_width(self) -> int:
        """The room for the rows of a dialog that covers the panes."""
        return self.width - _MARGINS - 1

    @property
    def outline(self) -> Outline:
        return self._outlines[self.focus]

    @property
    def context(self) -> str:
        """The pane, as the keymap names it."""
        return {"detail": self.tab, "inspector": "vars"}.get(self.focus, self.focus)

    @property
    def _has_inspector(self) -> bool:
        return self.width >= INSPECTOR_FROM

    def show_tab(self, tab: str) -> None:
        if tab == "vars" and self._has_inspector:
            self.focus = "inspector"
        else:
            self.tab, self.focus = tab, "detail"

    def cycle(self, step: int) -> None:
        order = ["tree", "steps", "detail"] if self.width >= SIDEBAR_FROM else ["steps", "detail"]
        if self._has_inspector:
            order.append("inspector")
        self.focus = order[(order.index(self.focus) + step) % len(order)] if self.focus in order else "steps"

    def move(self, how: str) -> None:
        self.outline.move(how)
        self.touched(self.outline)

    def touched(self, outline: Outline) -> None:
        self.focus = outline.id if outline.id in self._outlines else self.focus
        if outline is self.steps:
            self._state.opened.cursor, self._state.follows_run = outline.cursor[0], False
            if step_state := self._state.opened.step_state:
                step_state.pick(outline.cursor[1] if len(outline.cursor) > 1 else None)
        elif outline is self.tree and outline.node.subject:
            self._state.opened = self._opened_in_tree = outline.node.subject

    def show_overlay(self, title: str, nodes: Sequence[Node], content: object, is_text: bool = False) -> None:
        self._overlay_title.show([("─ ", "rule"), (f"{title} ", "strong")])
        self.overlay.is_text, self.overlay.is_active = is_text, True
        self.overlay.show(nodes, content)

    def draw(self, cover: str | None, has_prompt: bool) -> None:
        """All but the footer, and whatever a dialog covers the panes with."""
        for name, container in self._covers.items():
            container.display = name == cover
        self.prompt.display = has_prompt
        self.header.ground = self.footer.ground = (
            "alarm" if self._state.target.environment.production else "bar"
        )
        self.header.show(*header_line(self._state))
        if not cover:
            self._draw_panes()

    def _draw_panes(self) -> None:
        opened, width = self._state.opened, self.width
        if self._has_inspector and self.tab == "vars":
            self.tab, self.focus = "checks", "inspector" if self.focus == "detail" else self.focus
        elif not self._has_inspector and self.focus == "inspector":
            self.show_tab("vars")
        alone = self.focus if self.is_zoomed or (self.focus == "tree" and width < SIDEBAR_FROM) else None
        shown = {
            "tree": width >= SIDEBAR_FROM,
            "steps": True,
            "detail": True,
            "inspector": self._has_inspector,
        }
        for name, outline in self._outlines.items():
            outline.display = name == alone if alone else shown[name]
            outline.is_active = name == self.focus
        has_steps = opened.step_state is not None
        if not has_steps and self.steps.display:
            self.steps.display, self.detail.display = False, True
        self.tabs.display = self.detail.display and has_steps
        self._middle.display = self.steps.display or self.detail.display
        tree_width, inspector_width = (width, width) if alone else (_TREE_WIDTH, _INSPECTOR_WIDTH)
        if self.tree.display:
            self.tree.styles.width = tree_width
            self._draw_tree(tree_width - _MARGINS - 1)
            width -= tree_width
        if self.inspector.display:
            self.inspector.styles.width = inspector_width
            self._draw_variables(self.inspector, inspector_width - _MARGINS - 1)
            width -= inspector_width
        if self.steps.display:
            self._draw_steps(width - _MARGINS, alone is not None)
        if self.detail.display:
            self.detail.is_text = not has_steps or self.tab in ("request", "checks")
            if self.tab == "vars" and has_steps:
                self._draw_variables(self.detail, width - _MARGINS)
            else:
                self.details.draw(self.tab, width - _MARGINS)
            self._draw_tabs(width)

    def _draw_tree(self, width: int) -> None:
        index, opened = self._state.index, self._state.opened
        if self._tree is None or self._tree.by_path is not index.ordered:
            self._tree, self._opened_in_tree = Tree(index), None
        cursor = self._tree.positions.get(opened) if opened is not self._opened_in_tree else None
        self._opened_in_tree = opened
        self.tree.show(self._tree.rows(width) or [Node([("no collections", "dim")])], cursor=cursor)

    def _draw_steps(self, width: int, is_alone: bool) -> None:
        state, opened = self._state, self._state.opened
        assert opened.collection
        free = self._app.size.height - 3
        most = max(3, min(free - _DETAIL_ROWS, max(7, free * 2 // 5)))
        unknown = state.analysis(opened.collection).unknown
        picked = opened.step_state.picked if opened.step_state else None
        cursor = (opened.cursor,) if picked is None else (opened.cursor, picked)
        self.steps.show(step_rows(opened, unknown, width, state.masker), opened, cursor)
        self.steps.styles.height = free + 1 if is_alone else self.steps.count_rows(most)

    def _draw_variables(self, outline: Outline, width: int) -> None:
        state, opened = self._state, self._state.opened
        collection = opened.collection or state.blank.without_scratch
        users = state.analysis(collection).users
        outline.highlight = ""
        outline.show(
            variable_rows(collection, state.variables(opened), users, width, state.masker), (opened, "vars")
        )
        if outline.is_active and outline.cursor == (0,):  # the heading
            outline.move("down")

    def _draw_tabs(self, width: int) -> None:
        left: list[Piece] = []
        commands = {}
        for tab in TABS[: 3 if self._has_inspector else 4]:
            left.append(("─", "rule"))
            commands[len(left)] = f"show_{tab}"
            role = "dim" if tab != self.tab else "chosen" if self.focus == "detail" else "accent"
            left.append((f" {self._keymap.label(f'show_{tab}')} {tab.capitalize()} ", role))
        aside = self.details.aside() if self.tab == "response" else ""
        room = width - width_of(left) - 4
        aside = aside if len(aside) <= room else "…" + aside[len(aside) - room + 1 :]
        self.tabs.show(left, [(f" {aside} ", "name"), ("─", "rule")] if aside and room > 4 else (), commands)
