"""Laying the panes out for the terminal's size, and filling them from the state."""

from collections.abc import Callable, Sequence

from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical

from wasptui.keymap import Keymap
from wasptui.screens.details import PARTS, Details
from wasptui.screens.state.open_collection import OpenCollection
from wasptui.screens.state.workbench_state import WorkbenchState
from wasptui.screens.views.header import header_line
from wasptui.screens.views.steps import step_rows
from wasptui.screens.views.tree import Tree
from wasptui.screens.views.variables import inspector_rows
from wasptui.widgets.bar import Bar
from wasptui.widgets.outline import Outline
from wasptui.widgets.rows import Node, Piece, width_of

TABS = (*PARTS, "vars")
SIDEBAR_FROM, WIDE_FROM = 120, 160
_TALL_FROM = 34  # rows; below this, a narrow editor needs the steps' room too
_DETAIL_ROWS = 14
_MARGINS = 2  # the cursor's gutter, and the column that says there is more
_TREE_EXTRAS = 13  # beside a name: its marks, its progress, the margins and the border

STYLES = """
Workbench { background: $pane; color: $ink; overflow: hidden hidden; layers: default above; }
Bar { height: 1; }
Outline { height: 1fr; }
#tree { border-right: solid $rule; }
#right.beside { border-left: solid $rule; }
#inspector { border-left: solid $rule; }
#prompt { height: 1; background: $bar; }
Field, Field:focus { height: auto; padding: 0; background: $pane; color: $ink; scrollbar-size: 0 0; }
#prompt Field, #form Field:focus { background: $bar; }
#prompt Field { height: 1; }
#prompt.in-place { layer: above; }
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
        self.focus = "steps"  # or tree, or detail, which is the pane that `tab` names
        self.tab = "request"
        self.is_zoomed = False
        self.header, self.footer, self.prompt_label = Bar("header"), Bar("footer"), Bar()
        self._tabs, self._overlay_title = title_bar(), title_bar()
        self._titles = {part: title_bar() for part in PARTS}
        self.tree, self.steps = Outline("tree", marks_cursor=True), Outline("steps", marks_cursor=True)
        self.details = Details(state, keymap, wake)
        self._vars, self._inspector = Outline("vars"), Outline("inspector")  # as a tab, and as a column
        self.overlay = Outline("overlay", marks_cursor=True)
        self.editor = Vertical()
        self.prompt = Horizontal(self.prompt_label, id="prompt")
        request, checks, response = ((self._titles[part], self.details.outlines[part]) for part in PARTS)
        self._left = Vertical(*request, *checks, self.editor)
        self._right = Vertical(*response, self._vars, id="right")
        self._lower = Horizontal(self._left, self._right)
        self._middle = Vertical(self.steps, self._tabs, self._lower)
        self._all = Horizontal(self.tree, self._middle, self._inspector)
        self._cover = Vertical(self._overlay_title, self.overlay)
        self._tree: Tree | None = None
        self._opened_in_tree: OpenCollection | None = None

    def compose(self) -> ComposeResult:
        yield from (self.header, self._all, self._cover, self.prompt, self.footer)

    @property
    def width(self) -> int:
        return self._app.size.width

    @property
    def is_wide(self) -> bool:
        """The request, the checks, the response and the variables are all on show."""
        return self.width >= WIDE_FROM

    @property
    def is_tall(self) -> bool:
        return self._app.size.height >= _TALL_FROM

    @property
    def cover_width(self) -> int:
        """The room for the rows of a dialog that covers the panes."""
        return self.width - _MARGINS - 1

    @property
    def editor_width(self) -> int:
        if not self.is_wide:
            return self.cover_width
        return self._left_width(self.width - self._tree_width - self._inspector_width, True) - _MARGINS

    @property
    def _outlines(self) -> dict[str, Outline]:
        inspector = self._inspector if self.is_wide else self._vars
        return {"tree": self.tree, "steps": self.steps, **self.details.outlines, "vars": inspector}

    @property
    def context(self) -> str:
        """The pane that has the keys, as the keymap names it."""
        return self.tab if self.focus == "detail" else self.focus

    @property
    def outline(self) -> Outline:
        has_steps = self._state.opened.step_state is not None
        return self._outlines[self.context if has_steps or self.context in ("tree", "vars") else "request"]

    @property
    def response(self) -> Outline:
        return self.details.outlines["response"]

    def show_tab(self, tab: str) -> None:
        self.tab, self.focus = tab, "detail"

    def go_to(self, pane: str) -> None:
        if pane in TABS:
            self.show_tab(pane)
        else:
            self.focus = pane

    def cycle(self, step: int) -> None:
        order = ["tree", "steps"] if self.width >= SIDEBAR_FROM else ["steps"]
        order += TABS if self.is_wide else [self.tab]
        self.go_to(
            order[(order.index(self.context) + step) % len(order)] if self.context in order else "steps"
        )

    def move(self, how: str) -> None:
        outline = self.outline
        outline.move(how)
        self.touched(outline)

    def touched(self, outline: Outline) -> None:
        if self._state.opened.step_state or outline in (self.tree, self._inspector):
            self.go_to(next((name for name, each in self._outlines.items() if each is outline), self.context))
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
        self._all.display, self._cover.display = cover != "overlay", cover == "overlay"
        self.editor.display, self.prompt.display = cover == "editor", has_prompt
        self.header.ground = self.footer.ground = (
            "alarm" if self._state.target.environment.production else "bar"
        )
        self.header.show(*header_line(self._state))
        if cover != "overlay":
            self._draw_panes(is_editing=cover == "editor")

    def _shown(self, is_editing: bool) -> set[str]:
        has_steps = self._state.opened.step_state is not None
        if is_editing:
            shown = (
                {"tree", "steps", "response", "vars"}
                if self.is_wide
                else {"steps"}
                if self.is_tall
                else set()
            )
        elif self.is_zoomed or (self.focus == "tree" and self.width < SIDEBAR_FROM):
            shown = {self.context}
        else:
            shown = {"steps", *(TABS if self.is_wide else [self.tab])}
            shown |= {"tree"} if self.width >= SIDEBAR_FROM else set()
        if has_steps or shown == {"tree"}:
            return shown
        # The request's pane then says how to begin, or what is wrong with the file.
        return shown & ({"tree", "vars"} if self.is_wide else {"tree"}) | (
            set() if is_editing else {"request"}
        )

    @property
    def _tree_width(self) -> int:
        return max(18, min(self._current_tree().widest + _TREE_EXTRAS, self.width // 5))

    @property
    def _inspector_width(self) -> int:
        return self.width * 2 // 9

    def _left_width(self, width: int, is_editing: bool) -> int:
        return width * 3 // 5 if is_editing else width // 2

    def _draw_panes(self, is_editing: bool) -> None:
        shown, width = self._shown(is_editing), self.width
        self._vars.display = self._inspector.display = False
        for name, outline in self._outlines.items():
            outline.display, outline.is_active = name in shown, name == self.context and not is_editing
        is_alone = len(shown) == 1 and not is_editing
        if self.tree.display:
            self.tree.styles.width = tree_width = width if is_alone else self._tree_width
            self._draw_tree(tree_width - _MARGINS - 1)
            width -= tree_width
        if self._inspector.display:
            self._inspector.styles.width = inspector_width = width if is_alone else self._inspector_width
            self._draw_variables(self._inspector, inspector_width - _MARGINS - 1)
            width -= inspector_width
        height = self._app.size.height - 2
        if self.steps.display:
            height -= self._draw_steps(width - _MARGINS, is_alone)
        self._left.display = is_editing or bool(shown & {"request", "checks"})
        self._right.display = "response" in shown or self._vars.display
        self._lower.display = self._left.display or self._right.display
        self._middle.display = self.steps.display or self._lower.display
        self._draw_details(shown, width, height, is_editing)

    def _draw_details(self, shown: set[str], width: int, height: int, is_editing: bool) -> None:
        has_steps, is_split = (
            self._state.opened.step_state is not None,
            self._left.display and self._right.display,
        )
        left_width = self._left_width(width, is_editing) if is_split else width
        self._left.styles.width = left_width
        self._right.set_class(is_split, "beside")
        self._tabs.display = has_steps and self._lower.display and not (is_split or is_editing)
        outlines = self.details.outlines
        outlines["checks"].marks_cursor = outlines["checks"].is_active
        for part in PARTS:
            self._titles[part].display = is_split and part in shown
            room = width - left_width - 1 if is_split and part == "response" else left_width
            if part in shown and has_steps:
                self.details.draw(part, room - _MARGINS, is_alone=not is_split)
                self._draw_title(
                    self._titles[part] if is_split else self._tabs, (part,) if is_split else TABS, room
                )
            elif part in shown:
                self.details.draw_in_place_of_steps(room - _MARGINS)
        if self._vars.display:
            self._draw_variables(self._vars, width - _MARGINS)
            self._draw_title(self._tabs, TABS, width)
        if shown >= {"request", "checks"}:
            rows = height - 2
            most = max(rows // 2, rows - outlines["checks"].count_rows(rows) - 1)
            outlines["request"].styles.height = min(
                most, max(rows // 3, outlines["request"].count_rows(rows) + 1)
            )
        else:
            outlines["request"].styles.height = "1fr"

    def _current_tree(self) -> Tree:
        index = self._state.index
        if self._tree is None or self._tree.by_path is not index.ordered:
            self._tree, self._opened_in_tree = Tree(index), None
        return self._tree

    def _draw_tree(self, width: int) -> None:
        tree, opened = self._current_tree(), self._state.opened
        cursor = tree.positions.get(opened) if opened is not self._opened_in_tree else None
        self._opened_in_tree = opened
        self.tree.show(tree.rows(width) or [Node([("no collections", "dim")])], cursor=cursor)

    def _draw_steps(self, width: int, is_alone: bool) -> int:
        """Gives their height."""
        state, opened = self._state, self._state.opened
        assert opened.collection
        free = self._app.size.height - 3
        most = max(3, min(free - _DETAIL_ROWS, max(7, free * 2 // 5)))
        usage = state.analysis(opened.collection).usage
        picked = opened.step_state.picked if opened.step_state else None
        cursor = (opened.cursor,) if picked is None else (opened.cursor, picked)
        self.steps.show(step_rows(opened, usage, width, state.masker), opened, cursor)
        self.steps.styles.height = height = free + 1 if is_alone else self.steps.count_rows(most)
        return height

    def _draw_variables(self, outline: Outline, width: int) -> None:
        state, opened = self._state, self._state.opened
        collection = opened.collection or state.blank.without_scratch
        users, jar = state.analysis(collection).usage.users, opened.scope.cookies
        outline.show(
            inspector_rows(collection, state.variables(opened), users, jar, width, state.masker), opened
        )
        if outline.is_active and outline.cursor == (0,):  # the heading
            outline.move("down")

    def _draw_title(self, bar: Bar, tabs: Sequence[str], width: int) -> None:
        left: list[Piece] = []
        commands = {}
        for tab in tabs:
            left.append(("─", "rule"))
            commands[len(left)] = f"show_{tab}"
            is_on_show = tab == self.tab or len(tabs) == 1
            role = "chosen" if self._outlines[tab].is_active else "accent" if is_on_show else "dim"
            left.append((f" {self._keymap.label(f'show_{tab}')} {tab.capitalize()} ", role))
        aside = self.details.aside() if "response" in tabs and self.response.display else ""
        room = width - width_of(left) - 4
        aside = aside if len(aside) <= room else "…" + aside[len(aside) - room + 1 :]
        bar.show(left, [(f" {aside} ", "name"), ("─", "rule")] if aside and room > 4 else (), commands)


def title_bar() -> Bar:
    return Bar(ground="pane", filler=("─", "rule"))
