"""`wasptui run` on a pseudo-terminal, where it can ask for a login."""

import os
import re
import select
import termios
from contextlib import contextmanager

import httpx

from support.commands import start_cli


class Terminal:
    def __init__(self):
        self.keys, self.device = os.openpty()
        self.shown = ""

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.shown)):
            assert select.select([self.keys], [], [], 30)[0], self.shown
            self.shown += os.read(self.keys, 4096).decode(errors="replace")
        return found

    def type(self, text):
        os.write(self.keys, text.encode())

    def browse(self):
        """Open the address that is shown. Gives the one that the provider sends the browser to."""
        address = self.wait_for(r"(?s)(http\S+/authorize\S+)\s.*Waiting for you")[1]
        return httpx.get(address).headers["Location"]


@contextmanager
def running():
    terminal = Terminal()
    mode = termios.tcgetattr(terminal.device)
    with start_cli("run", **dict.fromkeys(("stdin", "stdout", "stderr"), terminal.device)) as process:
        try:
            yield terminal, process
            assert termios.tcgetattr(terminal.device) == mode
        finally:
            process.kill()
            os.close(terminal.keys)
            os.close(terminal.device)
