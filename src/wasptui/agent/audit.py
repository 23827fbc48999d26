"""The log of every call, which is also what the rate limit counts."""

import time
from typing import NamedTuple

from wasptui.agent.keys import Caller
from wasptui.agent.ledger import ledger
from wasptui.core import limits
from wasptui.core.collection.workspace import Workspace
from wasptui.core.database import storable
from wasptui.core.errors import WasptuiError

_KEPT_SECONDS = 90 * 86400  # by age and not by number, so that a flood of calls cannot push one out
_LIMITED = "rate limited"
_ROLES = {"ok": "passed", "started": "skipped"}


class TooManyCalls(WasptuiError):
    """The caller is over its rate limit."""


class Entry(NamedTuple):
    """One call in the audit log."""

    time: float
    front: str
    caller: str
    tool: str
    arguments: str
    outcome: str  # ok, refused, failed, cancelled, rate limited; or started, if the process ended first
    detail: str
    repeats: int

    def row(self) -> list[tuple[str, str]]:
        outcome = f"{self.outcome} ×{self.repeats}" if self.repeats > 1 else self.outcome
        return [
            (time.strftime("%m-%d %H:%M:%S ", time.localtime(self.time)), "dim"),
            (f"{self.caller} ", "plain"),
            (f"{self.tool} ", "strong"),
            (outcome, _ROLES.get(self.outcome, "failed")),
            (f" {self.arguments}" if self.arguments != "{}" else "", "dim"),
            (f" {self.detail}" if self.detail else "", "plain"),
        ]


def begin(workspace: Workspace, front: str, caller: Caller, tool: str, arguments: str) -> int:
    """Log the call before it happens. One that cannot be logged does not happen."""
    now = time.time()
    with ledger(workspace).writing() as database:
        database.execute("DELETE FROM calls WHERE time < ?", (now - _KEPT_SECONDS,))
        count, oldest = database.execute(
            "SELECT count(*), min(time) FROM calls WHERE bucket = ? AND time > ? AND outcome != ?",
            (caller.bucket, now - limits.AGENT_WINDOW_SECONDS, _LIMITED),
        ).fetchone()
        is_limited = count >= limits.AGENT_CALLS
        entry = (now, front, caller.name, caller.bucket, storable(tool), storable(arguments))
        repeated = "UPDATE calls SET repeats = repeats + 1 WHERE bucket = ? AND time > ? AND outcome = ? AND tool = ?"
        if not (
            is_limited and database.execute(repeated, (caller.bucket, now - 10, _LIMITED, entry[4])).rowcount
        ):
            number = database.execute(
                "INSERT INTO calls (time, front, caller, bucket, tool, arguments, outcome, detail)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, '')",
                (*entry, _LIMITED if is_limited else "started"),
            ).lastrowid
    if is_limited:
        wait = int(oldest + limits.AGENT_WINDOW_SECONDS - now) + 1
        window = limits.AGENT_WINDOW_SECONDS // 60
        raise TooManyCalls(
            f"the limit is {limits.AGENT_CALLS} calls in {window} minutes; try again in {wait} s"
        )
    return int(number or 0)


def end(workspace: Workspace, number: int, outcome: str, detail: str) -> None:
    with ledger(workspace).writing() as database:
        database.execute(
            "UPDATE calls SET outcome = ?, detail = ? WHERE id = ?", (outcome, storable(detail), number)
        )


def entries(workspace: Workspace, limit: int) -> list[Entry]:
    """Newest first."""
    sql = f"SELECT {', '.join(Entry._fields)} FROM calls ORDER BY id DESC LIMIT ?"
    return [Entry(*row) for row in ledger(workspace).query(sql, min(limit, 10**9))]
