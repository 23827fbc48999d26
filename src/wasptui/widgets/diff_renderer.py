"""Sending the terminal only the cells that differ from what it shows, with only the colours that change.

Textual sends whole spans, each with its full style and a reset. Over a slow link that is most of the bytes.
This is the one file that uses private names of Textual, and the reason why pyproject.toml pins its release.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from rich.cells import get_character_cell_size
from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS, Console, RenderableType
from rich.style import Style
from textual._compositor import CompositorUpdate
from textual.app import App
from textual.screen import Screen
from textual.strip import Strip

_ATTRIBUTES = {"bold": "1", "dim": "2", "italic": "3", "underline": "4", "reverse": "7"}
_SEEN_ON_A_SPACE = frozenset("47")
_LONGEST_REPEAT = 5  # cells that are cheaper to send again than to jump over


class Pen(NamedTuple):
    """The colours and attributes of a cell, as ANSI codes."""

    ink: str | None = "39"  # None on a plain space, where any will do
    ground: str = "49"
    attributes: frozenset[str] = frozenset()


Cell = tuple[str, Pen]


@lru_cache(maxsize=512)
def _pens(style: Style | None, system: ColorSystem | None) -> tuple[Pen, Pen]:
    """For letters, and for spaces."""
    style = style or Style()
    ink, ground = (
        ";".join(colour.downgrade(system).get_ansi_codes(is_ink)) if colour and system else default
        for colour, is_ink, default in ((style.color, True, "39"), (style.bgcolor, False, "49"))
    )
    pen = Pen(ink, ground, frozenset(code for name, code in _ATTRIBUTES.items() if getattr(style, name)))
    return pen, pen if pen.attributes & _SEEN_ON_A_SPACE else Pen(None, ground)


class DiffUpdate(CompositorUpdate):
    """Writes the difference between a frame and the one before it."""

    def __init__(self) -> None:
        self.frame: list[Strip] = []
        self._shown: dict[int, tuple[Strip, list[Cell] | None]] = {}
        self._pen = Pen()

    def forget(self) -> None:
        """After anything else has drawn on the terminal."""
        self._shown.clear()

    def render_segments(self, console: Console) -> str:
        system = COLOR_SYSTEMS.get(console.color_system or "")
        output: list[str] = []
        for y, strip in enumerate(self.frame):
            old_strip, old = self._shown.get(y, (None, None))
            if old_strip is not None and old_strip == strip:
                continue
            cells = [
                (letter, pens[letter == " "])
                for text, style, _ in strip
                for pens in (_pens(style, system),)
                for letter in text
            ]
            # Terminals disagree about wide and combining characters, so a row with any is always sent whole.
            is_even = strip.text.isascii() or {*map(get_character_cell_size, set(strip.text))} == {1}
            self._shown[y] = strip, cells if is_even else None
            if not (is_even and old and len(old) == len(cells)):
                output += (f"\x1b[{y + 1}H", *map(self._write, cells))
                continue
            at = -_LONGEST_REPEAT - 1
            for x in (x for x, cell in enumerate(cells) if cell != old[x]):
                if x - at > _LONGEST_REPEAT:
                    output.append(f"\x1b[{y + 1};{x + 1}H")
                    at = x
                output += map(self._write, cells[at : x + 1])
                at = x + 1
        if self._pen != Pen():
            output.append("\x1b[m")
            self._pen = Pen()
        return "".join(output)

    def _write(self, cell: Cell) -> str:
        letter, pen = cell
        held = self._pen
        if pen.ink is None:
            pen = Pen(held.ink, pen.ground, held.attributes - _SEEN_ON_A_SPACE)
        if pen == held:
            return letter
        codes = []
        if held.attributes - pen.attributes:
            codes, held = ["0"], Pen()
        codes += sorted(pen.attributes - held.attributes)
        codes += (str(new) for new, old in ((pen.ink, held.ink), (pen.ground, held.ground)) if new != old)
        self._pen = pen
        return f"\x1b[{';'.join(codes)}m{letter}"


class DiffRenderingApp(App[None], inherit_bindings=False):
    """An app that draws through `diff_update`."""

    def __init__(self) -> None:
        super().__init__(ansi_color=True)
        self.diff_update = DiffUpdate()

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, CompositorUpdate) and not self.is_headless:
            self.diff_update.frame = screen._compositor.render_strips()
            renderable = self.diff_update
        super()._display(screen, renderable)
