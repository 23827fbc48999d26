"""How far a run has come, and the file in which `wasptui run` tells `wasptui serve` so.

The run holds a lock for as long as it lasts. The system frees it however the process ends.
"""

import asyncio
import fcntl
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from wasptui.core.collection.workspace import Workspace
from wasptui.core.engine.planning import Plan
from wasptui.core.files import write_atomically
from wasptui.core.reports.records import Record

_VERSION = 1
_FOLDER = "running"


def progress_record(
    run_id: str,
    started: datetime,
    plan: Plan,
    repeat: int,
    broken: Mapping[Path, object],
    finished: Mapping[tuple[str, str, bool], int],
) -> Record:
    """Paths and counts only. `finished` counts results by path, outcome, and whether each was its step's last."""
    relative = plan.target.workspace.relative
    counts = {relative(file): Counter[str]() for file in broken if file.is_absolute()}
    needs = {}
    for file, passes in plan.by_file.items():
        counts[passes[0].path] = Counter(total=repeat * len(passes) * len(passes[0].steps))
        needs[passes[0].path] = [plan.by_file[other][0].path for other in plan.needs.get(file, ())]
    for (path, outcome, is_last), number in finished.items():
        counts[path][outcome] += number
        counts[path]["total"] += 0 if is_last else number  # a loop's pages and items are not known beforehand
    return {
        "version": _VERSION,
        "run_id": run_id,
        "environment": plan.target.environment.name,
        "started": started.isoformat(timespec="seconds"),
        "collections": [
            {"path": path, "needs": needs.get(path, [])}
            | {name: each[name] for name in ("total", "passed", "failed", "skipped")}
            for path, each in counts.items()
        ],
    }


async def publish(workspace: Workspace, progress: Callable[[], Record]) -> None:
    """Until it is cancelled. A file that cannot be written is no reason to fail the run."""
    file, written = workspace.state_folder / _FOLDER / f"{progress()['run_id']}.json", None
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with file.with_suffix(".lock").open("wb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                runs_in_progress(workspace)  # which clears away what killed runs have left
                while True:
                    if (now := progress()) != written:
                        write_atomically(file, json.dumps(written := now).encode(), durable=False)
                    await asyncio.sleep(1)
            finally:
                _remove(file)


def runs_in_progress(workspace: Workspace) -> list[Record]:
    """Those that other processes publish, oldest first."""
    return sorted(_read_all(workspace.state_folder / _FOLDER), key=lambda each: str(each["started"]))


def is_in_progress(workspace: Workspace, run_id: str) -> bool:
    return _is_locked(workspace.state_folder / _FOLDER / f"{run_id}.lock")


def _read_all(folder: Path) -> Iterator[Record]:
    for file in list(folder.glob("*.json")):
        with suppress(OSError, ValueError, TypeError):  # as when its run has just ended
            if not _is_locked(file.with_suffix(".lock")):
                _remove(file)
            elif (record := dict(json.loads(file.read_bytes()))).get("version") == _VERSION:
                yield record


def _is_locked(file: Path) -> bool:
    try:
        with file.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False


def _remove(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(".lock").unlink(missing_ok=True)
