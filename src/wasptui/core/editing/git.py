"""What git knows about files. Without git, or outside a repository, it knows nothing."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
    except OSError, subprocess.TimeoutExpired:
        return ""
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""


def marks(folder: Path) -> dict[Path, str]:
    """`M` for each modified TOML file below the folder, `?` for each untracked one."""
    status = _git(folder, "status", "--porcelain", "-z", "--no-renames", "-uall", "--", "*.toml")
    prefix = _git(folder, "rev-parse", "--show-prefix").rstrip("\n") if status else ""
    return {
        folder / entry[3:].removeprefix(prefix): "?" if entry[0] == "?" else "M"
        for entry in status.split("\0")
        if entry
    }


def is_tracked(path: Path) -> bool:
    return bool(_git(path.parent, "ls-files", "--", path.name))


def merge(mine: str | None, base: str | None, theirs: str | None) -> str | None:
    """Both sets of changes, unless they touch the same lines."""
    if mine is None or base is None or theirs is None:
        return None
    with suppress(OSError), tempfile.TemporaryDirectory(prefix="wasptui-") as folder:
        for name, text in (("mine", mine), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(text.encode())
        return os.fsencode(_git(Path(folder), "merge-file", "-p", "mine", "base", "theirs")).decode() or None
    return None
