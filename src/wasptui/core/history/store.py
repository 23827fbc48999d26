"""The SQLite file of past runs and baselines. It is given only masked records."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from wasptui.core import limits
from wasptui.core.collection.workspace import Workspace
from wasptui.core.database import Database, storable
from wasptui.core.history.keys import Baseline
from wasptui.core.reports.records import Record, StepSummary, compact
lazy from wasptui.core.relocation import name_environment

_FIRST_SCHEMA = (
    """CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, run_id TEXT UNIQUE, started TEXT, environment TEXT,
        source TEXT, status TEXT, title TEXT, passed INT, failed INT, skipped INT, broken INT, regressions INT,
        duration_ms REAL, bytes INT)""",
    "CREATE TABLE reports (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, report BLOB)",
    """CREATE TABLE steps (run INT REFERENCES runs ON DELETE CASCADE, path TEXT, name TEXT, row INT, outcome TEXT,
        status INT, duration_ms REAL, regressed INT)""",
    "CREATE INDEX steps_by_run ON steps (run, path)",
    "CREATE INDEX steps_by_name ON steps (path, name, run)",
    """CREATE TABLE baselines (path TEXT, environment TEXT, key TEXT, snapshot TEXT, run INT,
        PRIMARY KEY (path, environment, key)) WITHOUT ROWID""",
    "CREATE TABLE latest (path TEXT, environment TEXT, failed INT, PRIMARY KEY (path, environment)) WITHOUT ROWID",
)
_SHARED = "source IN ('run', 'serve')"
_FLAKY_COUNTS = tuple(
    f"ALTER TABLE steps ADD COLUMN {name} INT" for name in ("times", "failures", "recoveries")
)
_MIGRATIONS = (_FIRST_SCHEMA, _FLAKY_COUNTS)
_BYTES_A_STEP_ROW = 160
_SPARE_BASELINES = 2000
_MOST_POINTS = 200
_MOST_TREND_POINTS = 100_000


class RunSummary(NamedTuple):
    """A past run, as lists show it."""

    run_id: str
    started: str
    environment: str
    source: str
    status: str
    title: str
    passed: int
    failed: int
    skipped: int
    broken: int
    regressions: int
    duration_ms: float


_SUMMARY = ", ".join(RunSummary._fields)
_POINT = "run_id, started, environment, row, outcome, steps.status, steps.duration_ms, regressed"


class Point(NamedTuple):
    """One step in one past run."""

    run_id: str
    started: str
    environment: str
    row: int | None
    outcome: str
    status: int | None
    duration_ms: float | None
    regressed: bool


class History:
    """The stored runs and baselines of a workspace. Its methods raise DatabaseError."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.file = workspace.state_folder / "history.sqlite"
        self._read: dict[tuple[str, str], Baseline] = {}  # by path and environment

    @cached_property
    def _database(self) -> Database:
        """Once a workspace has a default environment, what ran with none belongs to it."""
        database = Database(self._workspace, self.file.name, _MIGRATIONS)
        unnamed = (
            "SELECT 1 FROM runs WHERE environment = '' UNION ALL SELECT 1 FROM latest WHERE environment = ''"
        )
        if (name := self._workspace.environment().name) and database.query(f"{unnamed} LIMIT 1"):
            with database.writing() as connection:
                name_environment(connection, name)
        return database

    def add(
        self,
        report: Record,
        collections: Iterable[tuple[Record, list[tuple[StepSummary, bytes]]]],
        source: str,
        baselines: Mapping[str, Baseline],
        has_failed: Mapping[str, bool],
    ) -> None:
        """`collections` are the report's, encoded. `has_failed` says, for each that ran whole, whether it failed."""
        environment = report["environment"] or ""
        paths: dict[str, str] = {}
        steps: list[tuple[Any, ...]] = []
        packer = zlib.compressobj(1)  # a collection at a time, since a run may have very many
        head = {key: value for key, value in report.items() if key != "collections"}
        parts = [packer.compress(compact(head)[:-1] + b',"collections":[')]
        for each, encoded in collections:
            listed = b",".join([content for _, content in encoded])
            parts.append(
                packer.compress(b'%s%s,"steps":[%s]}' % (b"," if paths else b"", compact(each)[:-1], listed))
            )
            path = paths.setdefault(each["path"], storable(each["path"]))
            steps += ((path, storable(label), each["row"], *rest) for (label, *rest), _ in encoded)
        packed = b"".join((*parts, packer.compress(b"]}"), packer.flush()))
        broken = dict.fromkeys(storable(each["path"]) for each in report["problems"] if each["path"])
        # A file that could not run has one row with no name, so that this run counts as its latest.
        steps += ((path, None, None, "failed", None, None, False, 0, 0, 0) for path in broken)
        names = list(dict.fromkeys((*paths.values(), *broken)))
        title = names[0] if len(names) == 1 else f"{len(names)} collections"
        summary = (
            *(report["run_id"], report["started"], environment, source, report["status"], storable(title)),
            *(report["steps_passed"], report["steps_failed"], report["steps_skipped"]),
            *(
                report["issues_found"] - report["steps_failed"],
                report["regressions_found"],
                report["duration_ms"],
            ),
            len(packed) + len(steps) * _BYTES_A_STEP_ROW,
        )
        with self._database.writing() as database:
            run = database.execute(
                f"INSERT INTO runs ({_SUMMARY}, bytes) VALUES ({'?, ' * 12}?)", summary
            ).lastrowid
            database.execute("INSERT INTO reports VALUES (?, ?)", (run, packed))
            database.executemany(f"INSERT INTO steps VALUES ({run}{', ?' * 10})", steps)
            database.executemany(
                "REPLACE INTO latest VALUES (?, ?, ?)",
                [(storable(path), environment, failed) for path, failed in has_failed.items()],
            )
            self._write_baselines(database, environment, baselines, run)
            moved = set(map(storable, baselines))
            _prune_baselines(database, environment, Counter(row[0] for row in steps if row[0] in moved))
            _prune(database)

    def set_baselines(self, environment: str, baselines: Mapping[str, Baseline]) -> None:
        with self._database.writing() as database:
            run = database.execute("SELECT max(id) FROM runs").fetchone()[0]
            self._write_baselines(database, environment, baselines, run)

    def _write_baselines(
        self,
        database: sqlite3.Connection,
        environment: str,
        baselines: Mapping[str, Baseline],
        run: int | None,
    ) -> None:
        """One that is as it was read only gets the run's number."""
        for path, baseline in baselines.items():
            read, place = self._read.get((path, environment), {}), (storable(path), environment, run or 0)
            changed = {key: snapshot for key, snapshot in baseline.items() if snapshot != read.get(key)}
            database.executemany(
                "REPLACE INTO baselines (path, environment, run, key, snapshot) VALUES (?, ?, ?, ?, ?)",
                ((*place, key, json.dumps(snapshot)) for key, snapshot in changed.items()),
            )
            database.execute(
                """UPDATE baselines SET run = ?3
                    WHERE path = ?1 AND environment = ?2 AND key IN (SELECT value FROM json_each(?4))""",
                (*place, json.dumps([key for key in baseline if key not in changed])),
            )

    def baselines(self, paths: Iterable[str], environment: str) -> dict[str, Baseline]:
        sql = """SELECT path, key, json_remove(snapshot, '$.structure'), json_extract(snapshot, '$.structure')
            FROM baselines WHERE path IN (SELECT value FROM json_each(?)) AND environment = ?"""
        wanted = {storable(path): path for path in paths}
        found: dict[str, Baseline] = {}
        structure_from = cache(json.loads)  # steps and rows often get one structure, which is then held once
        with self._database.refusing("read"):
            rows = self._database.query(sql, json.dumps([*wanted]), environment)
            snapshots = json.loads(f"[{','.join(row[2] for row in rows)}]")
            for (path, key, _, structure), snapshot in zip(rows, snapshots, strict=True):
                snapshot["structure"] = structure and structure_from(structure)
                found.setdefault(wanted[path], {})[key] = snapshot
        self._read |= {(path, environment): baseline for path, baseline in found.items()}
        return found

    def baseline_paths(self, environment: str) -> list[str]:
        return [
            row[0]
            for row in self._database.query("SELECT path FROM latest WHERE environment = ?", environment)
        ]

    def failed_paths(self, environment: str) -> set[str]:
        return {
            row[0]
            for row in self._database.query(
                "SELECT path FROM latest WHERE environment = ? AND failed", environment
            )
        }

    def runs(self, limit: int, environment: str | None = None) -> list[RunSummary]:
        """Newest first."""
        sql = f"SELECT {_SUMMARY} FROM runs WHERE coalesce(?, environment) = environment ORDER BY id DESC LIMIT ?"
        return [
            RunSummary(*row)
            for row in self._database.query(sql, environment, min(limit, limits.HISTORY_RUNS))
        ]

    def report(self, run_id: str) -> Record | None:
        """The record with bodies. The start of an id will do, and "" is the newest run."""
        return self._newest_report("substr(run_id, 1, ?) = ?", len(run_id), run_id)

    def shared_report(self, run_id: str) -> Record | None:
        """The workbench's runs may be of a draft or of one step, so none is shared."""
        return self._newest_report(f"{_SHARED} AND run_id = ?", run_id)

    def latest_shared_report(self, paths: Iterable[str], needed: int, environment: str) -> Record | None:
        """The latest run that had `needed` of these collections, or in which one of them failed."""
        return self._newest_report(
            f"""{_SHARED} AND environment = ? AND (SELECT count(DISTINCT path) >= ? OR max(outcome = 'failed')
                FROM steps INDEXED BY steps_by_run WHERE run = id AND path IN (SELECT value FROM json_each(?)))""",
            *(environment, needed, json.dumps([*map(storable, paths)])),
        )

    def _newest_report(self, condition: str, *parameters: Any) -> Record | None:
        sql = f"SELECT report FROM reports WHERE run = (SELECT id FROM runs WHERE {condition} ORDER BY id DESC LIMIT 1)"
        with self._database.refusing("read"):
            found = self._database.query(sql, *parameters)
            return dict(json.loads(zlib.decompress(found[0][0]))) if found else None

    def points(self, path: str, name: str) -> list[Point]:
        """The past of the step with this label, newest first: up to a number for each environment."""
        sql = f"""SELECT {_POINT}, row_number() OVER (PARTITION BY environment ORDER BY run DESC, row) AS age
            FROM steps JOIN runs ON id = run WHERE path = ? AND name = ? ORDER BY run DESC, row"""
        return [Point(*row) for *row, age in self._database.query(sql, path, name) if age <= _MOST_POINTS]

    def unsteady_steps(self, run_ids: Iterable[str]) -> list[Any]:
        """The results in these runs, oldest first, of each file and row in which a step failed or was retried.

        Each has the environment, path, row, label and run, and then `times`, `failures` and `recoveries`.
        """
        sql = """WITH sent AS NOT MATERIALIZED (
                SELECT environment, path, row, name, run, coalesce(times, 1),
                    coalesce(failures, outcome = 'failed') AS failures, coalesce(recoveries, 0) AS recoveries
                FROM runs CROSS JOIN steps INDEXED BY steps_by_run ON id = run
                WHERE run_id IN (SELECT value FROM json_each(?))
                    AND coalesce(times, steps.status AND steps.duration_ms IS NOT NULL))
            SELECT * FROM sent WHERE (path, coalesce(row, 0)) IN
                (SELECT path, coalesce(row, 0) FROM sent WHERE failures OR recoveries) ORDER BY run"""
        return self._database.query(sql, json.dumps([*run_ids]))

    def trends(self, path: str, environment: str) -> dict[str, list[Point]]:
        """Each step's past, by its label, newest first."""
        sql = f"""SELECT name, {_POINT} FROM runs CROSS JOIN steps INDEXED BY steps_by_run ON id = run
            WHERE path = ? AND environment = ? ORDER BY id DESC LIMIT ?"""
        found: dict[str, list[Point]] = {}
        for name, *point in self._database.query(sql, path, environment, _MOST_TREND_POINTS):
            found.setdefault(name, []).append(Point(*point))
        return found


def _prune_baselines(database: sqlite3.Connection, environment: str, step_counts: Mapping[str, int]) -> None:
    """Those of edited steps linger, so that undoing an edit cannot launder a regression; but not for ever."""
    for path, count in step_counts.items():
        database.execute(
            """DELETE FROM baselines WHERE path = ?1 AND environment = ?2 AND key IN (SELECT key FROM baselines
                WHERE path = ?1 AND environment = ?2 ORDER BY run DESC LIMIT -1 OFFSET ?3)""",
            (path, environment, 2 * count + _SPARE_BASELINES),
        )


def _prune(database: sqlite3.Connection) -> None:
    database.execute(
        """DELETE FROM runs WHERE id IN (SELECT id FROM (
            SELECT id, row_number() OVER newest AS number, sum(bytes) OVER newest AS total
            FROM runs WINDOW newest AS (ORDER BY id DESC)) WHERE number > ? OR (total > ? AND number > 1))""",
        (limits.HISTORY_RUNS, limits.HISTORY_BYTES),
    )
