"""A widget that repaints only the lines that changed."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from wasptui.widgets.palette import paint
from wasptui.widgets.rows import Row


class Canvas(Widget):
    """The base of widgets that draw rows; a subclass gives `lines`."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._strips: list[Strip] | None = None
        self._painted_size = self.size

    def lines(self, width: int, height: int) -> list[tuple[Row, str]]:
        """Each row with its ground."""
        raise NotImplementedError

    def _paint(self) -> list[Strip]:
        self._painted_size = width, height = self.size
        rows = self.lines(width, height)
        rows += [((), "pane")] * (height - len(rows))
        return [paint(row, width, self.app.theme, ground) for row, ground in rows]

    def redraw(self) -> None:
        if self._strips is None or self._painted_size != self.size:
            self._strips = None
            self.refresh()
            return
        before, self._strips = self._strips, self._paint()
        for y, (old, new) in enumerate(zip(before, self._strips, strict=True)):
            if old != new:
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        if self._strips is None or self._painted_size != self.size:
            self._strips = self._paint()
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width)
