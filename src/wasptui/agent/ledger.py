"""The database of keys, calls and proposals."""

from wasptui.core.collection.workspace import Workspace
from wasptui.core.database import Database

_MIGRATIONS = (
    (
        "CREATE TABLE keys (name TEXT, hash TEXT PRIMARY KEY, scopes TEXT, created REAL, expires REAL, revoked REAL)",
        """CREATE TABLE calls (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, front TEXT, caller TEXT, bucket TEXT,
            tool TEXT, arguments TEXT, outcome TEXT, detail TEXT, repeats INT DEFAULT 1)""",
        "CREATE INDEX calls_by_bucket ON calls (bucket, time)",
        "CREATE INDEX calls_by_time ON calls (time)",
        """CREATE TABLE proposals (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, caller TEXT, path TEXT,
            reason TEXT, before TEXT, after TEXT, state TEXT)""",
    ),
)


def ledger(workspace: Workspace) -> Database:
    return Database(workspace, "agents.sqlite", _MIGRATIONS)
