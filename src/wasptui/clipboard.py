"""Copying to the clipboard of the machine where the user sits, and saying truthfully how far that got."""

import os
import shutil
import subprocess

OSC52_BYTES = 74_000  # past this, common terminals drop the sequence without a word


def _pipe(command: list[str], text: str) -> bool:
    try:
        done = subprocess.run(
            command,
            input=text.encode(errors="replace"),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=3,
        )
    except OSError, subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def copy_with_a_program(text: str) -> str | None:
    """Where the text went, or None if only the terminal itself is left to ask."""
    if "SSH_CONNECTION" not in os.environ:
        for needs, command in (
            ("HOME", ["pbcopy"]),
            ("WAYLAND_DISPLAY", ["wl-copy"]),
            ("DISPLAY", ["xclip", "-selection", "clipboard"]),
        ):
            if needs in os.environ and shutil.which(command[0]) and _pipe(command, text):
                return "to the clipboard"
    if "TMUX" in os.environ:  # by default tmux drops a program's OSC 52, but sends its own
        if _pipe(["tmux", "load-buffer", "-w", "-"], text):
            return "to the tmux buffer, and offered to your terminal"
        if _pipe(["tmux", "load-buffer", "-"], text):
            return "to the tmux buffer only"
    return None
