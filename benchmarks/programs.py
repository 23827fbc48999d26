"""How each program is given requests, started, and seen to answer a key."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from terminal import Condition, Size, Terminal

Files = Sequence[Sequence[str]]  # the URLs of each collection


def name(number: int) -> str:
    return f"Item {number:04}"


class Program:
    title: str
    command: Sequence[str]
    send: str

    def write(self, folder: Path, files: Files) -> None:
        pass

    def prepare(self, terminal: Terminal) -> None:
        """Make the first request the one that `send` sends."""

    def probe(self, terminal: Terminal) -> tuple[str, Condition]:
        """A key that leaves the response alone, and the sign that it has been drawn."""
        raise NotImplementedError

    @contextmanager
    def start(self, size: Size, files: Files, **variables: str) -> Iterator[Terminal]:
        with tempfile.TemporaryDirectory() as home:
            folder = Path(home, "collections")
            folder.mkdir()
            self.write(folder, files)
            # Little is inherited, so no key, proxy or setting of the user's reaches the program.
            variables |= {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
            variables |= {"HOME": home, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
            with Terminal(self.command, Path(home), size, variables) as terminal:
                yield terminal

    @contextmanager
    def ready(self, size: Size, files: Files) -> Iterator[Terminal]:
        """Started and at rest, with the focus on the list of requests."""
        with self.start(size, files, POSTING_FOCUS__ON_STARTUP="collection") as terminal:
            terminal.until(terminal.shows(name(0)))
            terminal.settle(quiet=1)
            self.prepare(terminal)
            yield terminal


class Wasptui(Program):
    title = "wasptui"
    command = (sys.executable, "-m", "wasptui")
    send = "s"

    def write(self, folder: Path, files: Files) -> None:
        numbers = count()
        for at, urls in enumerate(files):
            steps = (
                f'[[step]]\nname = "{name(next(numbers))}"\nurl = "{url}"\ncheck = "status == 200"\n'
                'headers = { Accept = "application/json" }\n'
                for url in urls
            )
            (folder / f"{at:03}.toml").write_text("\n".join(steps))

    def probe(self, terminal: Terminal) -> tuple[str, Condition]:
        def is_in_detail() -> bool:
            return " esc " in terminal.line(-1)

        was_in_detail = is_in_detail()
        # A run's closing message takes the place of the hints.
        return (
            "\x1b[Z" if was_in_detail else "\t",
            lambda: is_in_detail() != was_in_detail or " passed in " in terminal.line(-1),
        )


class Posting(Program):
    title = "Posting"
    send = "\n"  # ctrl+j

    def __init__(self, executable: Path) -> None:
        self.command = str(executable.absolute()), "--collection", "collections"

    def write(self, folder: Path, files: Files) -> None:
        numbers = count()
        for at, urls in enumerate(files):
            parent = folder / f"{at:03}" if len(files) > 1 else folder
            parent.mkdir(exist_ok=True)
            for url in urls:
                number = next(numbers)
                (parent / f"{number:04}.posting.yaml").write_text(
                    f"name: {name(number)}\nurl: {url}\nheaders:\n- name: Accept\n  value: application/json\n"
                )

    def prepare(self, terminal: Terminal) -> None:
        terminal.answer("\r", terminal.shows("http://"))
        terminal.settle()

    def probe(self, terminal: Terminal) -> tuple[str, Condition]:
        y = next(y for y in range(terminal.screen.lines) if name(1) in terminal.line(y))
        x = terminal.line(y).index(name(1))

        def is_on_second() -> bool:
            return terminal.screen.buffer[y][x].bg != terminal.screen.buffer[y + 1][x].bg

        was_on_second = is_on_second()
        return "k" if was_on_second else "j", lambda: is_on_second() != was_on_second


class EmptyApp(Program):
    title = "Empty Textual app"
    command = (
        sys.executable,
        "-c",
        "from textual.app import App\n"
        "from textual.widgets import Static\n"
        "class Empty(App):\n"
        f"    def compose(self): yield Static({name(0)!r})\n"
        "Empty().run()",
    )
