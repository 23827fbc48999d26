"""The form in which a step, or a collection's head, is edited."""

from collections.abc import Sequence
from typing import Any

from textual import events
from textual.containers import Horizontal, VerticalScroll

from wasptui.core.editing import changes
from wasptui.core.editing.forms import HEAD_FORM, STEP_FORM
from wasptui.core.errors import WasptuiError
from wasptui.screens.context import Dialog, DialogHost, Flow
from wasptui.screens.dialogs import Choice
from wasptui.screens.footer import Hint
from wasptui.screens.state.background import Background
from wasptui.screens.state.open_collection import StepState
from wasptui.screens.typing_aid import TypingAid
from wasptui.screens.views.preview import Preview, preview
from wasptui.widgets.bar import Bar
from wasptui.widgets.field import Field
from wasptui.widgets.outline import Outline
from wasptui.widgets.rows import Piece

_WHILE_EDITING = ("send_step", "save")


class Editor(Dialog):
    """`index` is a step's place, or None for the head. A new step joins the file once it has a request."""

    covers = "editor"

    def __init__(
        self, index: int | None, is_new: bool = False, label: str = "", typed: dict[str, str] | None = None
    ) -> None:
        self._index = index
        self._is_new = is_new
        self._form = HEAD_FORM if index is None else STEP_FORM
        self._first_label = label or "Name"
        self._typed = typed or {}
        self._is_discarded = False

    @property
    def _step_state(self) -> StepState | None:
        return None if self._index is None or self._is_new else self.ui.opened.step_states[self._index]

    @property
    def _table(self) -> dict[str, Any]:
        if self._index is None:
            return self.ui.opened.without_scratch.written
        return self._step_state.step.written if self._step_state else {"url": ""}

    @property
    def _texts(self) -> dict[str, str]:
        return {label: field.text for label, field in self._fields.items()}

    @property
    def _label(self) -> str:
        return next(
            (label for label, field in self._fields.items() if field is self.ui.focused),
            self._first_label,
        )

    async def open(self, ui: DialogHost) -> None:
        await super().open(ui)
        is_scratch = self._step_state is not None and ui.opened.is_scratch(self._step_state)
        self._aid = TypingAid(ui, None if is_scratch or self._index is None else self._index)
        self._previews: Background[Preview] = Background(ui.wake)
        self._errors: dict[str, str] = {}
        self._shown = self._form.show(self._table)
        texts = self._shown | self._typed
        self._fields = {
            each.label: Field(texts[each.label], each.hint, is_one_line=each.is_one_line)
            for each in self._form.fields
        }
        self._labels = {label: Bar(ground="pane") for label in self._fields}
        self._rows = {label: Horizontal(self._labels[label], field) for label, field in self._fields.items()}
        self._title, self._rule = (Bar(ground="pane", filler=("─", "rule")) for _ in range(2))
        self._preview = Outline("preview", is_text=True)
        self._scroller = VerticalScroll(*self._rows.values(), id="form", can_focus=False)
        await ui.panes.editor.mount(self._title, self._scroller, self._rule, self._preview)
        for field in self._fields.values():
            field.known_variables = self._aid.variables
            field.move_cursor(field.document.end if field.document.line_count < 8 else (0, 0))
        self.draw()
        ui.panes.editor.display = True
        self._go_to(self._first_label)

    async def close(self) -> None:
        self.ui.set_focus(None)
        await self.ui.panes.editor.remove_children()

    async def resume(self) -> None:
        """A save may have rewritten the step, or put the file on disk in its place."""
        opened = self.ui.opened
        is_gone = self._index is not None and self._index >= len(opened.step_states) + self._is_new
        if self._is_discarded or is_gone or opened.collection is None:
            await self.ui.abandon()
            return
        fresh = self._form.show(self._table)
        for label, field in self._fields.items():
            if fresh[label] != self._shown[label]:
                field.fill(fresh[label])
        self._shown = fresh
        self._go_to(self._label)

    def _go_to(self, label: str) -> None:
        self._first_label = label
        self._aid.withdraw()
        self.ui.set_focus(self._fields[label], scroll_visible=False)

    def _go_by(self, step: int) -> None:
        labels = [label for label, row in self._rows.items() if row.display]
        self._go_to(labels[(labels.index(self._label) + step) % len(labels)])

    async def press(self, event: events.Key) -> None:
        label, key = self._label, event.key
        field = self._fields[label]
        before = field.text
        action = None if event.is_printable else self.ui.keymap.action(key)
        if self._aid.takes(event, field):
            pass
        elif key in ("escape", "ctrl+c", "ctrl+q"):
            await self._leave()
        elif action in _WHILE_EDITING:
            if not self._apply():
                await self.ui.perform(action)
                if self.ui.dialog is self:
                    await self.resume()
        elif (
            key == "tab" or (key == "enter" and field.is_one_line) or (key == "down" and field.is_on_last_row)
        ):
            self._go_by(1)
        elif key == "shift+tab" or (key == "up" and field.is_on_first_row):
            self._go_by(-1)
        else:
            await field.press(event)
        if field.text != before and self.ui.dialog is self and action not in _WHILE_EDITING:
            self._aid.offer(label, field)

    async def paste(self, text: str) -> None:
        self._aid.withdraw()
        self._fields[self._label].type(text)

    def _apply(self) -> dict[str, str]:
        """Put every sound field into the document. Gives the errors of the others."""
        opened, texts = self.ui.opened, self._texts
        table, errors = self._form.read(self._table, texts)
        if self._is_new and table.get("url") == "":
            errors = {"Request": "a step needs a path or a URL, such as GET /users"} | errors
        elif repr(table) != repr(self._table):
            try:
                if self._index is None:
                    opened.change(changes.change_head(opened.without_scratch, table))
                elif self._step_state:
                    opened.set_step(self._step_state, table)
                else:
                    opened.change(changes.insert_step(opened.without_scratch, self._index, table))
                    opened.cursor, self._is_new = self._index, False
            except WasptuiError as error:
                errors = {self._label: str(error)} | errors
            self._shown = self._form.show(self._table)
        if errors:
            label = next(iter(errors))
            self._go_to(label)
            self.ui.say(f"{label}: {errors[label]}", "failed")
        return errors

    async def _leave(self) -> None:
        if self._texts == self._shown or not (errors := self._apply()):
            await self.ui.finish()
        else:
            self.ui.message = None
            await self.ui.drive(self._ask_to_discard(errors))

    def _ask_to_discard(self, errors: dict[str, str]) -> Flow[None]:
        what = "this step" if self._is_new else f"the change to {', '.join(errors)}"
        yield Choice(
            f"{next(iter(errors))} is not right yet.", {"ctrl+d": f"discard {what}"}, way_out="keep editing"
        )
        self._is_discarded = True

    def draft(self) -> dict[str, Any] | None:
        typed = {label: text for label, text in self._texts.items() if text != self._shown[label]}
        return (
            {"index": self._index, "is_new": self._is_new, "label": self._label, "typed": typed}
            if typed
            else None
        )

    def draw(self) -> None:
        ui, texts, current, step_state = self.ui, self._texts, self._label, self._step_state
        is_mocking = any(text for label, text in texts.items() if label.startswith("Mock"))
        for label, row in self._rows.items():
            row.display = not label.startswith("Mock ") or is_mocking or label == current
        table, width, masker = self._table, ui.panes.cover_width, ui.state.masker
        result, variables = step_state.result if step_state else None, ui.state.variables(ui.opened)
        status = step_state.status if step_state else ""
        attachments = ui.state.target.attachments(ui.opened.without_scratch)
        shown = self._previews.get(
            (texts, result, status, width, len(masker)),
            lambda: preview(self._form, table, texts, result, status, variables, width, masker, attachments),
        )
        if shown:
            self._errors = shown.errors
            self._rule.show(
                [("─ " if shown.title else "─", "rule"), (f"{shown.title} " if shown.title else "", "dim")]
            )
            self._preview.show(shown.page.nodes)
        for label, bar in self._labels.items():
            role = "accent" if label == current else "failed" if label in self._errors else "dim"
            bar.show([("▸" if label == current else " ", "accent"), (label, role)])
        self._title.show([("─ ", "rule"), (f"{self._name()} ", "strong")])
        ui.call_after_refresh(self._keep_cursor_in_view)

    def _keep_cursor_in_view(self) -> None:
        if self.ui.dialog is self:
            field, row = self._fields[self._label], self._rows[self._label]
            y = row.virtual_region.y + field.wrapped_document.location_to_offset(field.cursor_location).y
            top, height = self._scroller.scroll_y, self._scroller.size.height
            self._scroller.scroll_to(y=min(y, max(top, y - height + 1)), animate=False, immediate=True)

    def _name(self) -> str:
        if self._index is None:
            return "Collection"
        if self._step_state and self.ui.opened.is_scratch(self._step_state):
            return "Scratch request"
        return f"{'New step' if self._is_new else 'Step'} {self._index + 1}"

    def footer(self) -> tuple[Sequence[Piece], Sequence[Hint]]:
        keys = {action: self.ui.keymap.label(action, while_typing=True) for action in _WHILE_EDITING}
        hints = [Hint("tab", "next field", "tab")]
        if self._index is not None:
            hints.append(Hint(keys["send_step"], "send", keys["send_step"]))
        hints += [Hint(keys["save"], "save", keys["save"]), Hint("esc", "done", "escape")]
        return self._aid.footer() or ((), hints)
