"""A line of the screen whose parts can be clicked. A long message may give it more lines."""

from collections.abc import Mapping, Sequence

from textual import events
from textual.message import Message

from wasptui.widgets.canvas import Canvas
from wasptui.widgets.rows import Piece, Row, spread, width_of


class Bar(Canvas):
    """A line with text at both ends, such as the status bar."""

    class Clicked(Message):
        """A part with a command was clicked."""

        def __init__(self, command: str) -> None:
            super().__init__()
            self.command = command

    def __init__(self, id: str | None = None, ground: str = "bar", filler: Piece = (" ", "plain")) -> None:
        super().__init__(id)
        self.ground = ground
        self._filler = filler
        self._left: Row = ()
        self._right: Row = ()
        self._commands: Mapping[int, str] = {}
        self._above: Sequence[Row] = ()

    def show(
        self, left: Row, right: Row = (), commands: Mapping[int, str] | None = None, above: Sequence[Row] = ()
    ) -> None:
        """`commands` gives, by the index of a piece on the left, what a click on it asks for."""
        self._left, self._right, self._commands = left, right, commands or {}
        if len(above) != len(self._above):
            self.styles.height = len(above) + 1
        self._above = above
        self.redraw()

    def lines(self, width: int, height: int) -> list[tuple[Row, str]]:
        rows = [*self._above, spread(self._left, self._right, width, self._filler)]
        return [(row, self.ground) for row in rows[len(rows) - height :]]

    def on_click(self, event: events.Click) -> None:
        for at, command in self._commands.items():
            if width_of(self._left[:at]) <= event.x < width_of(self._left[: at + 1]):
                self.post_message(self.Clicked(command))
