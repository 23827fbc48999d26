"""Whatever is left unsent, a terminal ends up showing the frame."""

import random

import pyte
import pytest
from rich.console import Console

from wasptui.widgets.diff_renderer import DiffUpdate
from wasptui.widgets.palette import THEMES, paint

CONSOLE = Console(force_terminal=True, color_system="256", no_color=False)
WIDTH, HEIGHT = 30, 4


def looks(output):
    screen = pyte.Screen(WIDTH, HEIGHT)
    pyte.Stream(screen).feed(output)
    cells = (screen.buffer[y][x] for y in range(HEIGHT) for x in range(WIDTH))
    return [
        (" ", cell.bg) if cell.data == " " and not (cell.reverse or cell.underscore) else cell
        for cell in cells
    ]


def sent(update, frame):
    update.frame = frame
    return update.render_segments(CONSOLE)


@pytest.mark.parametrize("theme", THEMES)
def test_changes_add_up_to_the_frame(theme):
    chance = random.Random(1)

    def row():
        words = chance.choices(["ok ", "okay", "   ", "名前", "✓", "é"], [5, 5, 5, 1, 1, 1], k=6)
        roles = chance.choices(["plain", "strong", "unknown", "chosen", "failed"], k=6)
        return paint(list(zip(words, roles, strict=True)), WIDTH, theme, chance.choice(["pane", "cursor"]))

    update, output, frame = DiffUpdate(), "", [row() for _ in range(HEIGHT)]
    for _ in range(40):
        frame = [row() if chance.random() < 0.5 else each for each in frame]
        output += sent(update, frame)
        plainly = "".join(f"\x1b[{y}H{strip.render(CONSOLE)}" for y, strip in enumerate(frame, 1))
        assert looks(output) == looks(plainly)


def test_only_the_changed_cell_is_sent_until_the_screen_is_forgotten():
    update = DiffUpdate()
    before, after = ([paint([(text, "plain")], WIDTH, "terminal", "pane")] for text in ("step 1", "step 2"))
    sent(update, before)
    assert (sent(update, before), sent(update, after)) == ("", "\x1b[1;6H2")
    update.forget()
    assert "step 2" in sent(update, after)
