"""The one place that reads and writes users' text files."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from wasptui.core import limits
from wasptui.core.errors import LoadError, Problem

type Content = bytes | Callable[[], Iterable[bytes]]  # a function gives what is too large to hold, in pieces

type Stamp = tuple[int, int, int] | None  # it changes when the file does

BOM = "\ufeff"
_NEVER_OURS = frozenset({"node_modules", "__pycache__", "site-packages"})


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


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat(follow_symlinks=path.exists())  # a link that leads nowhere is shown too
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def is_searched(name: str) -> bool:
    """Whether a file or folder of this name may be the user's own work."""
    return name[0] != "." and name not in _NEVER_OURS


def user_state_folder() -> Path:
    """For what must not come along with a workspace."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local/state") / "wasptui"


def pieces_of(content: Content) -> Iterable[bytes]:
    return content() if callable(content) else [content]


def write_atomically(path: Path, content: Content, *, mode: int = 0o666, durable: bool = True) -> None:
    """Readers see the old content or the new, never a part. A link and its target's mode survive."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if target.exists():
                os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
            file.writelines(pieces_of(content))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor such as /dev/stdout, which must not be replaced by a file."""
    if not os.path.isfile(path):
        return os.path.exists(path)
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def write_output(path: Path, content: Content, *, mode: int = 0o666) -> None:
    """To wherever the user has said. If that is a file, a full disk leaves it as it was."""
    if is_stream(path):
        with path.open("wb") as file:
            file.writelines(pieces_of(content))
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    try:
        write_atomically(path, content, mode=mode)
    except OSError as error:
        # A file that is mounted by itself, or is in a read-only folder, can be written but not replaced.
        if error.errno not in (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS) or not path.exists():
            raise
        _overwrite(path, b"".join(pieces_of(content)))


def _overwrite(path: Path, content: bytes) -> None:
    """The part that needs more room goes first, while it can still be taken back."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()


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
