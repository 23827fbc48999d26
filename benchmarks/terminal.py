"""A program in a real pseudo-terminal, with its screen and the time at which each byte arrived."""

import os
import pty
import queue
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pyte

Size = tuple[int, int]  # columns, rows
Condition = Callable[[], bool]


class Terminal:
    def __init__(self, command: Sequence[str], folder: Path, size: Size, environment: Mapping[str, str]):
        self.screen = pyte.Screen(*size)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._chunks: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        self.started = self.drawn = time.monotonic()
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        os.close(slave)
        # Bytes are stamped on their own thread, so that the time pyte takes is not charged to the program.
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._reader.join()
        os.close(self._master)

    def _read(self) -> None:
        with suppress(OSError):
            while chunk := os.read(self._master, 1 << 16):
                self._chunks.put((time.monotonic(), chunk))
        self._chunks.put((time.monotonic(), b""))

    def line(self, y: int) -> str:
        row = self.screen.buffer[y % self.screen.lines]
        return "".join([row[x].data for x in range(self.screen.columns)])

    @property
    def text(self) -> str:
        return "\n".join(map(self.line, range(self.screen.lines)))

    def shows(self, *texts: str) -> Condition:
        return lambda: all(map(self.text.__contains__, texts))

    def press(self, keys: str) -> float:
        now = time.monotonic()
        os.write(self._master, keys.encode())
        return now

    def take(self, seconds: float) -> bool:
        """Draw the next chunk, if one comes in time."""
        try:
            self.drawn, chunk = self._chunks.get(timeout=max(0, seconds))
        except queue.Empty:
            return False
        if not chunk:
            raise RuntimeError(f"The program has ended:\n{self.text}")
        self.output += chunk
        self._stream.feed(chunk)
        return True

    def until(self, condition: Condition, seconds: float = 30) -> float:
        """When the bytes that made it true arrived."""
        deadline = time.monotonic() + seconds
        while not condition():
            if self.drawn > deadline or not self.take(deadline - time.monotonic()):
                raise TimeoutError(f"Gave up after {seconds:g} s on this screen:\n{self.text}")
        return self.drawn

    def answer(self, keys: str, condition: Condition, seconds: float = 30) -> float:
        """The seconds from the keys to their effect."""
        pressed = self.press(keys)
        return self.until(condition, seconds) - pressed

    def watch(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.take(deadline - time.monotonic()) and self.drawn < deadline:
            pass

    def settle(self, quiet: float = 0.4, seconds: float = 10) -> None:
        deadline = time.monotonic() + seconds
        while self.take(quiet) and self.drawn < deadline:
            pass
