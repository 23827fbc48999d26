"""Reaching one host and port through the system's ssh.

The near end is a socket in a private folder, not a port, so other users of the machine cannot use it.
"""

from __future__ import annotations

import asyncio
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from wasptui.core.http.failures import SendError

# The subshell waits on a pipe from us. However we end, the pipe closes, and it ends ssh and itself.
_WATCHDOG = 'exec 3<&0; (read _ <&3; rm -rf "$0"; kill 0) & exec ssh "$@" </dev/null 3<&-'
_ADVICE = (
    ("Host key verification failed", "run `ssh {0}` once, to check and accept its host key"),
    ("Permission denied", "no prompt can be answered here, so load your key with ssh-add, and try `ssh {0}`"),
)


class Tunnel:
    def __init__(self, destination: str, host: str, port: int) -> None:
        if not shutil.which("ssh"):
            raise SendError("the environment uses `ssh`, which is not installed", retryable=False)
        if not re.fullmatch(r"[\w.:-]+", host):
            raise SendError(f"`{host}` is not a host that ssh can reach", retryable=False)
        self._destination = destination
        self._folder = Path(tempfile.mkdtemp(prefix="wasptui-"))
        self._log = self._folder / "log"
        self.socket = self._folder / "s"
        has_port = re.fullmatch(r"[^:/]+:\d+", destination)
        arguments = [
            *("-N", "-o", "BatchMode=yes", "-o", "ControlMaster=no", "-o", "ServerAliveInterval=15"),
            *("-o", "LogLevel=INFO"),
            *(
                "-L",
                f"{self.socket}:[{host}]:{port}",
                "--",
                f"ssh://{destination}" if has_port else destination,
            ),
        ]
        with self._log.open("ab") as log:
            # With no terminal of its own, nothing that ssh starts can prompt over the screen.
            self._process = subprocess.Popen(
                ["sh", "-c", _WATCHDOG, str(self._folder), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )

    @property
    def has_failed(self) -> bool:
        """ssh ends with 0 when it has handed the forwarding to a master connection."""
        code = self._process.poll()
        return code is not None and (code != 0 or not self.socket.exists())

    async def wait_until_open(self) -> None:
        while self.has_failed or not self.socket.exists():
            if self.has_failed:
                said = self._said()
                advice = next((advice for sign, advice in _ADVICE if sign in said), "try `ssh {0}` by hand")
                message = f"ssh to {self._destination} failed: {said.rstrip('.')}; {advice.format(self._destination)}"
                raise SendError(message, retryable=False)
            await asyncio.sleep(0.01)

    def refusal(self) -> str | None:
        """Why the far side could not connect, if that is ssh's latest word."""
        found = re.search(r"open failed: (.*)", self._said())
        if found:
            self._log.write_bytes(b"")
        return found and f"{self._destination} could not reach it ({found[1]})"

    def _said(self) -> str:
        lines = self._log.read_text(errors="replace").strip().splitlines() if self._log.exists() else []
        return lines[-1] if lines else "it ended without a word"

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
