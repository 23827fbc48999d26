"""How an action talks to the user.

An action is a function. One that needs an answer is a generator: it yields a Dialog and is sent the answer,
or is closed if the user backs out. It yields Work for something that must not run on the screen's thread.
"""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from textual import events

from wasptui.widgets.outline import Outline
from wasptui.widgets.rows import Piece

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


class Hint(NamedTuple):
    key: str
    does: str
    command: str = ""  # for a click: an action or, in a dialog, a key


class Dialog:
    covers: str | None = None  # the part of the screen that it shows in place of the panes
    has_prompt = False
    double_click_enters = False
    is_open = False
    ui: Workbench

    async def open(self, ui: Workbench) -> None:
        self.ui = ui

    async def press(self, event: events.Key) -> None:
        if event.key in ("escape", "ctrl+c"):
            await self.ui.abandon()

    async def paste(self, text: str) -> None:
        pass

    async def touched(self, event: Outline.Touched) -> None:
        if self.double_click_enters and event.is_double_click:
            await self.press(events.Key("enter", None))

    async def resume(self) -> None:
        """A dialog that stood over this one has closed."""

    async def close(self) -> None:
        pass

    def draw(self) -> None:
        pass

    def footer(self) -> tuple[Sequence[Piece], Sequence[Hint]]:
        return (), [Hint("esc", "cancel", "escape")]

    def draft(self) -> dict[str, Any] | None:
        """What has been typed here and would be lost with the connection."""
        return None


class Work(NamedTuple):
    job: Callable[[], Any]


type Flow[T] = Generator[Dialog | Work, Any, T]
