"""Past security runs, in a database of their own."""

import zlib
from pathlib import PurePosixPath
from typing import NamedTuple

lazy from pydantic import TypeAdapter

from wasptui.core import limits, values
from wasptui.core.collection.workspace import Workspace
from wasptui.core.database import Database, storable
from wasptui.core.security.findings import SecurityReport

# `folder` is where the paths in `report` start. It changes when a wasptui.toml appears above the collections.
_MIGRATIONS = (
    (
        """CREATE TABLE runs (id INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE, started TEXT NOT NULL,
            environment TEXT NOT NULL, source TEXT NOT NULL, verdict TEXT NOT NULL, high INTEGER NOT NULL,
            medium INTEGER NOT NULL, probes INTEGER NOT NULL, report BLOB NOT NULL,
            folder TEXT NOT NULL)""",
    ),
)


class StoredRun(NamedTuple):
    """What a list shows of a run."""

    run_id: str
    started: str
    environment: str
    source: str
    verdict: str
    high: int
    medium: int
    probes: int


def _database(workspace: Workspace) -> Database:
    return Database(workspace, "security.sqlite", _MIGRATIONS)


def add(workspace: Workspace, report: SecurityReport, source: str) -> None:
    """Raises DatabaseError, as the others do."""
    found = report.severities
    row = StoredRun(
        report.run_id,
        report.started,
        report.environment,
        source,
        report.verdict,
        found["high"],
        found["medium"],
        report.probes,
    )
    packed = zlib.compress(values.dumps(report.record()).encode(errors="backslashreplace"))
    with _database(workspace).writing() as database:
        sql = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, '.')"
        newest = database.execute(sql, (*map(storable, row), packed)).lastrowid or 0
        database.execute("DELETE FROM runs WHERE id <= ?", (newest - limits.SECURITY_RUNS,))


def runs(workspace: Workspace, environment: str | None = None) -> list[StoredRun]:
    """The newest first."""
    columns = ", ".join(StoredRun._fields)
    sql = f"SELECT {columns} FROM runs WHERE coalesce(?, environment) = environment ORDER BY id DESC"
    return [StoredRun(*row) for row in _database(workspace).query(sql, environment)]


def report(workspace: Workspace, run_id: str = "") -> SecurityReport | None:
    """The newest whose id starts like this."""
    database = _database(workspace)
    rows = database.query(
        "SELECT report, folder FROM runs WHERE instr(run_id, ?) = 1 ORDER BY id DESC LIMIT 1", run_id
    )
    with database.refusing("read"):
        for packed, folder in rows:
            record = values.loads(zlib.decompress(packed).decode())
            for key in ("findings", "accepted", "not_tested", "leftovers"):
                for each in record[key]:
                    each["path"] = str(PurePosixPath(folder, each["path"]))
            return TypeAdapter(SecurityReport).validate_python(record)
    return None
