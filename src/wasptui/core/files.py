"""The one place that reads and writes users' text files."""

import os
import stat
from pathlib import Path

from wasptui.core import limits
from wasptui.core.errors import LoadError, Problem

BOM = "\ufeff"


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise LoadError(Problem("not an ordinary file", path))
        if status.st_size > limit:
            raise LoadError(Problem(f"larger than the limit of {limit // limits.MB} MB", path))
        return path.read_bytes()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and os.path.islink(path):
            raise LoadError(Problem(f"is a link to {path.readlink()}, which does not exist", path)) from None
        raise LoadError(Problem(f"cannot be read: {error.strerror}", path)) from None


def read_text(path: Path) -> str:
    """The file's text exactly, with its line endings and any byte order mark."""
    content = read_bytes(path)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LoadError(Problem("not UTF-8 text; save the file as UTF-8", path, line)) from None


def write_atomically(path: Path, content: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Readers see the old content or the new, never a part. A link and its target's mode survive."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if target.exists():
                os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def append_line(path: Path, line: str, *, mode: int = 0o666) -> None:
    """In the file's own line endings."""
    text = read_text(path) if path.exists() else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    separator = newline if text and not text.endswith("\n") else ""
    write_atomically(path, f"{text}{separator}{line}{newline}".encode(), mode=mode)


def ignore_in_git(path: Path) -> bool:
    """List the file in the .gitignore beside it. False if it was there already."""
    ignore = path.with_name(".gitignore")
    if ignore.exists() and {path.name, f"/{path.name}"} & {
        line.strip() for line in read_text(ignore).splitlines()
    }:
        return False
    append_line(ignore, path.name)
    return True
