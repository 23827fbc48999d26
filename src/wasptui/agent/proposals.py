"""Changes that an agent would like to make. Only a person applies one."""

import time
from typing import NamedTuple

from wasptui.agent.catalogue import learn_credentials
from wasptui.agent.ledger import ledger
from wasptui.core import limits
from wasptui.core.collection.workspace import Workspace
from wasptui.core.database import storable
from wasptui.core.editing.document import ChangedOnDisk, Document, Version
from wasptui.core.errors import WasptuiError
from wasptui.core.model.source import Source
from wasptui.core.secrets.masker import Masker


class Proposal(NamedTuple):
    """An agent's change to a file, waiting for a person to decide."""

    id: int
    time: float
    caller: str
    path: str  # within the workspace
    reason: str
    before: str
    after: str

    @property
    def title(self) -> str:
        return f"{self.id}  {self.path}  by {self.caller}, {time.strftime('%m-%d %H:%M', time.localtime(self.time))}"


def masker_for(workspace: Workspace, proposal: Proposal) -> Masker:
    """It hides the person's secrets, and nothing that the agent wrote: a mask would hide a change from review."""
    masker = workspace.teach_secrets(Masker())
    learn_credentials(Source(workspace.root / proposal.path, proposal.before), masker)
    return masker


def propose(workspace: Workspace, caller: str, path: str, reason: str, before: str, after: str) -> int:
    with ledger(workspace).writing() as database:
        waiting = database.execute("SELECT count(*) FROM proposals WHERE state = 'pending'").fetchone()[0]
        if waiting >= limits.PENDING_PROPOSALS:
            raise WasptuiError(f"{waiting} proposals are already waiting for a person")
        row = (time.time(), caller, *map(storable, (path, reason, before, after)))
        sql = "INSERT INTO proposals VALUES (NULL, ?, ?, ?, ?, ?, ?, 'pending')"
        return database.execute(sql, row).lastrowid or 0


def pending(workspace: Workspace) -> list[Proposal]:
    sql = f"SELECT {', '.join(Proposal._fields)} FROM proposals WHERE state = 'pending' ORDER BY id"
    return [Proposal(*row) for row in ledger(workspace).query(sql)]


def apply(workspace: Workspace, proposal: Proposal) -> None:
    """Exactly the diff that was shown, or nothing."""
    document = Document(workspace.root / proposal.path, Version(proposal.before))
    document.change(Version(proposal.after))
    try:
        document.save()
    except ChangedOnDisk:
        message = f"{proposal.path} has changed since this was proposed; reject it, and ask again"
        raise WasptuiError(message) from None
    settle(workspace, proposal, "applied")


def settle(workspace: Workspace, proposal: Proposal, state: str) -> None:
    with ledger(workspace).writing() as database:
        sql = "UPDATE proposals SET state = ?, before = '', after = '' WHERE id = ?"
        database.execute(sql, (state, proposal.id))
