"""The form that starts a load run, and the live view of one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from textual import events

from wasptui.core.editing import lines
from wasptui.core.editing.forms import Form, keyed_field, text_field
from wasptui.core.errors import ParseError
from wasptui.core.load import view
from wasptui.core.load.judging import in_words
from wasptui.core.load.options import DEFAULT_USERS, LoadOptions, parse_seconds
from wasptui.core.load.run import LoadRun
from wasptui.core.load.snapshot import Snapshot
from wasptui.core.load.thresholds import parse_threshold
from wasptui.core.model.shapes import TEXT, Shape
from wasptui.keymap import key_name
from wasptui.screens.context import Dialog, DialogHost
from wasptui.screens.footer import Hint
from wasptui.screens.form_dialog import FormDialog
from wasptui.screens.views.common import paragraph
from wasptui.widgets.outline import MOVES
from wasptui.widgets.rows import Node, Piece

_ROWS_AROUND = 3  # the header, the title and the footer


def _number[T](kind: Callable[[str], T], says: str) -> Callable[[str], T]:
    def parse(typed: str) -> T:
        try:
            return kind(typed)
        except ValueError:
            raise ParseError(f"give {says}") from None

    return parse


_PARSERS: dict[str, Callable[[str], Any]] = {
    "users": _number(int, "a whole number"),
    "duration": parse_seconds,
    "rate": _number(float, "a number"),
    "ramp": parse_seconds,
    "thresholds": lambda typed: tuple(map(parse_threshold, lines.filled_lines(typed))),
}


def options_in(table: dict[str, str]) -> LoadOptions:
    """Raises ParseError."""
    return LoadOptions(**{key: _PARSERS[key](typed) for key, typed in table.items()})


_FORM = Form(
    Shape((dict,), "a table", dict.fromkeys(_PARSERS, TEXT), rule=options_in),
    (
        text_field("Users", "users", f"{DEFAULT_USERS}; with a rate, as many as that needs"),
        text_field("Duration", "duration", "30s"),
        text_field("Rate", "rate", "requests a second; as many as they can"),
        text_field("Ramp", "ramp", "rise evenly over this long, such as 10s"),
        keyed_field("Thresholds", "thresholds", "p95 < 200, one a line", str, lambda typed, _: typed.strip()),
    ),
)


class LoadForm(FormDialog):
    """The answer is the table of what was typed."""

    def __init__(self, what: str, table: dict[str, str]) -> None:
        super().__init__(_FORM, "", None)
        self._what = what
        self._last = table

    @property
    def _table(self) -> dict[str, Any]:
        return self._last

    @property
    def _title(self) -> str:
        return f"Load run of {self._what}"

    async def _perform(self, action: str | None) -> bool:
        if action == "send_step" and not self._apply():
            await self.ui.finish(self._form.read(self._table, self._texts)[0])
        return action == "send_step"

    async def _leave(self) -> None:
        await self.ui.abandon()

    def _draw_preview(self) -> None:
        table, self._errors = self._form.read(self._table, self._texts)
        width, options = self.ui.panes.editor_width, options_in(table)
        rows: list[Node] = []
        for label, error in self._errors.items():
            rows += paragraph(error, width, "skipped", [(f"? {label}: ", "skipped")])
        rows = rows or paragraph(
            f"{in_words(options)}. Every user sends every step again and again, writes too.", width
        )
        self._show_preview("", rows)

    def _last_hints(self) -> list[Hint]:
        key = self.ui.keymap.label("send_step", while_typing=True)
        return [Hint(key, "start", key), Hint("esc", "cancel", "escape")]


def load_rows(snapshot: Snapshot, width: int, height: int | None = None) -> list[Node]:
    return [Node(line) for line in view.draw(snapshot, width, height)]


class LoadView(Dialog):
    """It starts the run, and cannot be left before that has ended."""

    covers = "overlay"

    def __init__(self, run: LoadRun) -> None:
        self._run = run
        self._is_stopping = False

    async def open(self, ui: DialogHost) -> None:
        await super().open(ui)
        ui.state.load = self._run
        self._run.start()

    async def close(self) -> None:
        self.ui.state.load = None

    async def press(self, event: events.Key) -> None:
        action = self.ui.keymap.action(key_name(event))
        if self._run.snapshot.has_ended:
            if action in MOVES:
                self.ui.panes.overlay.move(action)
            elif action in ("quit", "back") or event.key == "ctrl+c":
                await self.ui.abandon()
        elif action in ("cancel_run", "quit", "back") or event.key == "ctrl+c":
            self._is_stopping = True
            self._run.stop()

    def draw(self) -> None:
        snapshot, width = self._run.snapshot, self.ui.panes.cover_width
        height = self.ui.app.size.height - _ROWS_AROUND
        # The plots may give way, but of a run that has ended no step or cause is left out.
        scrolls = snapshot.has_ended and len(view.draw(replace(snapshot, series=()), width)) > height
        rows = load_rows(snapshot, width, None if scrolls else height)
        self.ui.panes.show_overlay("Load", rows, self, is_text=True)

    def footer(self) -> tuple[Sequence[Piece], Sequence[Hint]]:
        if self._run.snapshot.has_ended:
            return (), [Hint("↑↓", "scroll"), Hint("esc", "close", "escape")]
        if self._is_stopping:
            return [("Waiting for the last answers…", "accent")], [Hint("esc", "cut them off", "escape")]
        return (), [Hint("esc", "stop", "escape")]
