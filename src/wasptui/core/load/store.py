"""The history of load runs."""

import json
import zlib
from collections import defaultdict
from dataclasses import fields
from typing import NamedTuple

from wasptui.core import limits
from wasptui.core.collection.workspace import Workspace
from wasptui.core.database import Database, storable
from wasptui.core.load.snapshot import Earlier, Figures, Snapshot, from_record, to_record

_MIGRATIONS = (
    (
        """CREATE TABLE loads (run_id TEXT PRIMARY KEY, started TEXT NOT NULL, environment TEXT NOT NULL,
            title TEXT NOT NULL, load TEXT NOT NULL, exit_code INTEGER NOT NULL, requests INTEGER NOT NULL,
            failures INTEGER NOT NULL, rps REAL NOT NULL, p95 REAL, collections TEXT NOT NULL,
            report BLOB NOT NULL)""",
    ),
)


class LoadSummary(NamedTuple):
    """A line of the history."""

    run_id: str
    started: str
    environment: str
    title: str
    load: str
    exit_code: int
    requests: int
    failures: int
    rps: float
    p95: float | None


class LoadHistory:
    """Every method raises DatabaseError."""

    def __init__(self, workspace: Workspace) -> None:
        self._database = Database(workspace, "loads.sqlite", _MIGRATIONS)

    def add(self, run: Snapshot) -> None:
        summary = (storable(getattr(run, name)) for name in LoadSummary._fields)
        row = (*summary, _collections(run), zlib.compress(json.dumps(to_record(run)).encode()))
        with self._database.writing() as database:
            database.execute(f"INSERT INTO loads VALUES ({', '.join('?' * len(row))})", row)
            database.execute(
                "DELETE FROM loads WHERE run_id IN (SELECT run_id FROM loads ORDER BY started DESC LIMIT -1 OFFSET ?)",
                (limits.HISTORY_RUNS,),
            )

    def runs(self, limit: int = 20, environment: str | None = None) -> list[LoadSummary]:
        """The newest first."""
        sql = f"""SELECT {", ".join(LoadSummary._fields)} FROM loads
            WHERE environment = coalesce(?, environment) ORDER BY started DESC LIMIT ?"""
        return [*map(LoadSummary._make, self._database.query(sql, environment, limit))]

    def run(self, run_id: str = "") -> Snapshot | None:
        """The newest one whose id starts so."""
        return self._newest("substr(run_id, 1, ?) = ?", len(run_id), run_id)

    def earlier(self, run: Snapshot) -> Earlier | None:
        alike = "environment = ? AND collections = ? AND exit_code IN (0, 1)"
        found = self._newest(alike, run.environment, _collections(run))
        if not found:
            return None
        p95: defaultdict[tuple[str, str], list[float | None]] = defaultdict(list)  # steps may share a name
        for step in reversed(found.steps):
            p95[step.collection, step.name].append(step.p95)
        return Earlier(
            **{each.name: getattr(found, each.name) for each in fields(Figures)},
            run_id=found.run_id,
            started=found.started,
            load=found.load,
            step_p95=tuple((p95[step.collection, step.name] or [None]).pop() for step in run.steps),
        )

    def _newest(self, condition: str, *parameters: object) -> Snapshot | None:
        sql = f"SELECT report FROM loads WHERE {condition} ORDER BY started DESC LIMIT 1"
        with self._database.refusing("read"):
            for (report,) in self._database.query(sql, *parameters):
                return from_record(json.loads(zlib.decompress(report)))
        return None


def _collections(run: Snapshot) -> str:
    """By name, which stays when the workspace's root moves."""
    return json.dumps(sorted({step.collection for step in run.steps}))
