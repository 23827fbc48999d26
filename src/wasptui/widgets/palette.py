"""The colours of each role. They come from the 256-colour table, which costs the fewest bytes on a slow link."""

from functools import lru_cache
from typing import Any

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.theme import Theme

from wasptui.widgets.rows import Row, fit

THEMES = ("dark", "light", "terminal")

# role: (dark, light, the terminal's own colours)
_ROLES = {
    "plain": ("color(252)", "color(235)", "none"),
    "dim": ("color(246)", "color(242)", "dim"),
    "rule": ("color(240)", "color(248)", "dim"),
    "strong": ("bold color(255)", "bold color(232)", "bold"),
    "accent": ("bold color(220)", "bold color(130)", "bold yellow"),
    "passed": ("color(114)", "color(28)", "green"),
    "failed": ("color(210)", "color(160)", "red"),
    "skipped": ("color(179)", "color(94)", "yellow"),
    "badge": ("bold color(177)", "bold color(91)", "bold magenta"),
    "name": ("color(117)", "color(25)", "cyan"),
    "string": ("color(150)", "color(22)", "green"),
    "number": ("color(215)", "color(130)", "yellow"),
    "keyword": ("color(183)", "color(91)", "magenta"),
    "variable": ("color(80)", "color(30)", "cyan"),
    "unknown": ("underline color(210)", "underline color(160)", "underline red"),
    "chosen": ("bold color(233) on color(220)", "bold color(232) on color(221)", "bold reverse"),
    "danger": ("bold color(231) on color(160)", "bold color(231) on color(160)", "bold reverse red"),
}
_GROUNDS = {
    "pane": ("on color(234)", "on color(231)", "none"),
    "bar": ("on color(236)", "on color(254)", "none"),
    "cursor": ("on color(238)", "on color(253)", "reverse"),
    "resting": ("on color(235)", "on color(255)", "none"),
    "alarm": ("on color(52)", "on color(224)", "none"),
}


@lru_cache(maxsize=1024)
def style(theme: str, role: str, ground: str | None = None) -> Style:
    column = THEMES.index(theme)
    own = Style.parse(_ROLES[role][column])
    if ground == "cursor" and theme == "terminal":  # reversed colours would make a patchwork
        own = own.without_color + Style(dim=False)
    return Style.parse(_GROUNDS[ground][column]) + own if ground else own


def paint(row: Row, width: int, theme: str, ground: str) -> Strip:
    return Strip([Segment(text, style(theme, role, ground)) for text, role in fit(row, width) if text], width)


def textual_theme(name: str) -> Theme:
    """For the parts that Textual draws itself: text fields and the space between widgets."""

    def colour(found: Color | None) -> str:
        return found.get_truecolor().hex if found else "ansi_default"

    plain = style(name, "plain", "pane")
    ground, ink = colour(plain.bgcolor), colour(plain.color)
    variables: dict[str, Any] = {
        "pane": ground,
        "ink": ink,
        "bar": colour(style(name, "plain", "bar").bgcolor),
        "rule": colour(style(name, "rule").color),
        "hint": "#808080" if plain.color else ink,
        "hint-style": "dim italic" if name == "terminal" else "italic",
        "ansi-background": "ansi_default",
        "ansi-foreground": "ansi_default",
    }
    return Theme(
        name,
        ink,
        background=ground,
        foreground=ink,
        dark=name != "light",
        ansi=name == "terminal",
        variables=variables,
    )
