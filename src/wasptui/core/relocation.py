"""Carrying local state from before there was a wasptui.toml into the workspace that the file makes.

Each part moves whole or not at all, so the next command finishes what a kill has cut short. Where both
folders have an entry for the same thing, the workspace's own is in use, and stays.
"""

import fcntl
import json
import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import write_atomically
from wasptui.core.text import display_path

_Rename = Callable[[str], str]  # from a path within the old root to one within the new

_VERSION = 1  # of every format that is moved; a later schema needs its own statements here
# What leads to each later version, in the database that {} names. Both sides get it before rows move.
_UPGRADES = {
    "history.sqlite": [
        [f"ALTER TABLE {{}}.steps ADD COLUMN {name} INT" for name in ("times", "failures", "recoveries")]
    ]
}
_NEWER = "it was written by a newer wasptui"

# Ids give the order in time, so the old rows get ids below those that are there.
_HISTORY = (
    """CREATE TEMP TABLE shift AS SELECT
        coalesce((SELECT min(id) FROM main.runs) - (SELECT max(id) FROM old.runs) - 1, 0) AS amount""",
    # A folder that was put back from a backup holds runs that have moved already.
    """CREATE TEMP TABLE moving AS SELECT id AS run, id + amount AS new_run FROM old.runs, shift
        WHERE run_id NOT IN (SELECT run_id FROM main.runs)""",
    """INSERT INTO main.runs SELECT new_run, run_id, started, environment, source, status,
        CASE WHEN title IN (SELECT path FROM old.steps) THEN renamed(title) ELSE title END,
        passed, failed, skipped, broken, regressions, duration_ms, bytes FROM old.runs JOIN moving ON id = run""",
    "INSERT INTO main.reports SELECT new_run, renamed_report(report) FROM old.reports JOIN moving USING (run)",
    """INSERT INTO main.steps SELECT new_run, renamed(path), name, row, outcome, status, duration_ms, regressed,
        times, failures, recoveries FROM old.steps JOIN moving USING (run)""",
    """INSERT OR IGNORE INTO main.baselines
        SELECT renamed(path), environment, key, snapshot, run + amount FROM old.baselines, shift""",
    "INSERT OR IGNORE INTO main.latest SELECT renamed(path), environment, failed FROM old.latest",
)
_AGENTS = (
    # A key whose name was given out again has been replaced, and must not come back to life.
    """INSERT OR IGNORE INTO main.keys SELECT name, hash, scopes, created, expires,
        coalesce(revoked, (SELECT min(created) FROM main.keys AS newer WHERE newer.name = older.name))
        FROM old.keys AS older""",
    """INSERT INTO main.calls
        SELECT id + coalesce((SELECT min(id) FROM main.calls) - (SELECT max(id) FROM old.calls) - 1, 0),
        time, front, caller, bucket, tool, arguments, outcome, detail, repeats FROM old.calls""",
    # People type these ids, so they stay positive.
    """INSERT INTO main.proposals SELECT id + (SELECT coalesce(max(id), 0) FROM main.proposals),
        time, caller, renamed(path), reason, before, after, state FROM old.proposals""",
)
_LOADS = ("INSERT OR IGNORE INTO main.loads SELECT * FROM old.loads",)
_SECURITY = (
    """INSERT OR IGNORE INTO main.runs
        SELECT id + coalesce((SELECT min(id) FROM main.runs) - (SELECT max(id) FROM old.runs) - 1, 0),
        run_id, started, environment, source, verdict, high, medium, probes, report, renamed(folder) FROM old.runs""",
)


def move_state(old: Path, new: Path) -> None:
    """From one state folder into another, which exists. Raises LoadError."""
    prefix = old.parent.relative_to(new.parent)

    def rename(path: str) -> str:
        return os.path.normpath(prefix / path)

    folder = os.open(new, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # which those who change the links take too
        for name, statements in (
            ("history.sqlite", _HISTORY),
            ("agents.sqlite", _AGENTS),
            ("loads.sqlite", _LOADS),
            ("security.sqlite", _SECURITY),
        ):
            with _refusing(old / name, new):
                _move_database(old / name, new / name, statements, rename)
        with _refusing(old / "links.json", new):
            _move_links(old / "links.json", new / "links.json", rename)
        for draft in list(old.glob("drafts/*.json")):
            with _refusing(draft, new):
                _move_draft(draft, new / "drafts" / draft.name, rename)
        for deleted in list(old.glob("trash/*")):
            with _refusing(deleted, new):
                (new / "trash").mkdir(exist_ok=True)
                shutil.move(deleted, new / "trash" / deleted.name)
        _remove_if_empty(old)
    finally:
        os.close(folder)


def name_environment(history: sqlite3.Connection, name: str) -> None:
    """Give the runs that had no environment to this one."""
    history.create_function("named_report", 1, lambda packed: _with_environment(packed, name))
    history.execute(
        "UPDATE reports SET report = named_report(report) WHERE run IN (SELECT id FROM runs WHERE environment = '')"
    )
    for table in ("runs", "baselines", "latest"):
        history.execute(f"UPDATE OR IGNORE {table} SET environment = ? WHERE environment = ''", (name,))
        history.execute(f"DELETE FROM {table} WHERE environment = ''")


@contextmanager
def _refusing(path: Path, new: Path) -> Iterator[None]:
    """Going on without the old baselines could let a regression through."""
    try:
        yield
    except (OSError, sqlite3.Error, ValueError, LookupError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        message = f"cannot be moved to {display_path(new)}: {reason}; mend that, or delete it to do without"
        raise LoadError(Problem(message, path)) from None


def _move_database(old: Path, new: Path, statements: tuple[str, ...], rename: _Rename) -> None:
    """One transaction over both files fills the new and empties the old, so no row is copied twice."""
    if not old.exists():
        return
    if not new.exists():
        new.touch(0o600)
    with closing(sqlite3.connect(new, timeout=15, isolation_level=None)) as database:
        database.create_function("renamed", 1, rename)
        database.create_function("renamed_report", 1, lambda packed: _with_paths(packed, rename))
        database.execute("ATTACH ? AS old", (os.fsencode(old),))
        database.execute("BEGIN IMMEDIATE")
        old_version, new_version = (
            database.execute(f"PRAGMA {name}.user_version").fetchone()[0] for name in ("old", "main")
        )
        upgrades = _UPGRADES.get(old.name, [])
        if max(old_version, new_version) > _VERSION + len(upgrades):
            raise ValueError(_NEWER)
        if old_version:
            sql = "SELECT type, name, sql FROM old.sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
            schema = database.execute(sql).fetchall()
            if not new_version:
                for _, _, creation in schema:
                    database.execute(creation)
            for side, version in (("old", old_version), ("main", new_version or old_version)):
                for statement in chain.from_iterable(upgrades[version - _VERSION :]):
                    database.execute(statement.format(side))
                database.execute(f"PRAGMA {side}.user_version = {_VERSION + len(upgrades)}")
            emptying = (f'DELETE FROM old."{name}"' for kind, name, _ in schema if kind == "table")
            for statement in (*statements, *emptying):
                database.execute(statement)
        database.execute("COMMIT")
    old.unlink()


def _with_paths(packed: bytes, rename: _Rename) -> bytes:
    report = json.loads(zlib.decompress(packed))
    for each in report["collections"]:
        each["needs"] = [rename(path) for path in each["needs"]]
    for each in (*report["collections"], *report["problems"]):
        each["path"] = each["path"] and rename(each["path"])
    return zlib.compress(json.dumps(report).encode(), 1)


def _with_environment(packed: bytes, name: str) -> bytes:
    report = json.loads(zlib.decompress(packed)) | {"environment": name}
    return zlib.compress(json.dumps(report).encode(), 1)


def _move_links(old: Path, new: Path, rename: _Rename) -> None:
    if not old.exists():
        return
    older = json.loads(old.read_bytes())
    newer = json.loads(new.read_bytes()) if new.exists() else older | {"collections": {}}
    if max(older["version"], newer["version"]) > _VERSION:
        raise ValueError(_NEWER)
    moved = {rename(path): entry for path, entry in dict(older["collections"]).items()}
    merged = older | newer | {"collections": moved | newer["collections"]}
    write_atomically(new, f"{json.dumps(merged, indent=1)}\n".encode(), mode=0o600)
    old.unlink()


def _move_draft(old: Path, new: Path, rename: _Rename) -> None:
    with old.with_suffix(".lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            content = json.loads(old.read_bytes())
            for draft in content["drafts"]:
                draft["file"] = rename(draft["file"])
        except BlockingIOError, FileNotFoundError:  # its workbench is still open
            return
        except ValueError, LookupError, TypeError:  # a person may still make something of it
            return
        new.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(new, json.dumps(content).encode(), mode=0o600)
        shutil.copystat(old, new)  # drafts are offered newest first
        old.with_suffix(".lock").unlink()
        old.unlink()


def _remove_if_empty(old: Path) -> None:
    for name in ("drafts", "trash"):
        with suppress(OSError):
            (old / name).rmdir()
    with suppress(OSError):
        if set(os.listdir(old)) <= {".gitignore"}:
            (old / ".gitignore").unlink(missing_ok=True)
            old.rmdir()
