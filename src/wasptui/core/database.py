"""A private SQLite file in the workspace's state folder, safe for several processes and after a kill."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from json import JSONDecodeError
from typing import Any

from wasptui.core.collection.workspace import Workspace
from wasptui.core.errors import WasptuiError
from wasptui.core.text import display_path


class DatabaseError(WasptuiError):
    """A database cannot be read or written."""


class Database:
    """Each use is one transaction on a connection of its own, so any thread may make it."""

    def __init__(self, workspace: Workspace, name: str, migrations: Sequence[Sequence[str]]) -> None:
        """Each migration is the statements that lead to the next schema version."""
        self._workspace = workspace
        self._migrations = migrations
        self.file = workspace.state_folder / name

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.refusing("written"):
            if not self.file.exists():
                self._workspace.make_state_folder()
                os.close(os.open(self.file, os.O_CREAT | os.O_WRONLY, 0o600))
            with self._transaction("BEGIN IMMEDIATE") as (connection, version):
                for number, statements in enumerate(self._migrations[version:], version + 1):
                    for statement in (*statements, f"PRAGMA user_version = {number}"):
                        connection.execute(statement)
                yield connection

    def query(self, sql: str, *parameters: Any) -> list[Any]:
        """No rows, if nothing has been written yet."""
        with self.refusing("read"):
            if not self.file.is_file():
                return []
            with self._transaction("BEGIN") as (connection, version):
                if version == len(self._migrations):
                    return connection.execute(sql, [*map(storable, parameters)]).fetchall()
        if not version:
            return []
        with self.writing() as connection:
            return connection.execute(sql, [*map(storable, parameters)]).fetchall()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        with closing(sqlite3.connect(self.file, timeout=15, isolation_level=None)) as connection:
            connection.executescript(f"PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; {begin}")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(self._migrations):
                raise sqlite3.DatabaseError("it was written by a newer wasptui")
            yield connection, version
            connection.execute("COMMIT")

    @contextmanager
    def refusing(self, verb: str) -> Iterator[None]:
        """Damage to the file, or to a value packed in it, becomes a DatabaseError."""
        try:
            yield
        except (sqlite3.Error, OSError, zlib.error, JSONDecodeError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                reason += "; delete it to start afresh"
            raise DatabaseError(f"{display_path(self.file)} cannot be {verb}: {reason}") from None


def storable(value: Any) -> Any:
    """A file name or a JSON escape can hold a lone surrogate, which SQLite cannot."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
