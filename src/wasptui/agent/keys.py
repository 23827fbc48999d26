"""Keys, of which only the hash is kept, and what a caller may do."""

import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from wasptui.agent.ledger import ledger
from wasptui.core.collection.workspace import Workspace
from wasptui.core.env_flags import is_forbidding
from wasptui.core.errors import WasptuiError

SCOPES = ("run", "write")  # for working on the tests
ALL_SCOPES = (*SCOPES, "security")
KEY_VARIABLE = "WASPTUI_AGENT_KEY"
_COLUMNS = "name, hash, scopes, created, expires, revoked"


class Key(NamedTuple):
    """An agent's key, as it is stored."""

    name: str
    hash: str
    scopes: str  # separated by spaces
    created: float
    expires: float | None
    revoked: float | None

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires is not None and self.expires <= time.time() else "active"


class Caller(NamedTuple):
    """Who is calling, and what they may do."""

    name: str
    scopes: frozenset[str] = frozenset()
    why_not: str = ""  # what to tell it when it lacks a scope
    bucket: str = ""  # whose calls it is counted with


def _hash(secret: str) -> str:
    """The key is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def all_keys(workspace: Workspace) -> list[Key]:
    return [Key(*row) for row in ledger(workspace).query(f"SELECT {_COLUMNS} FROM keys ORDER BY created")]


def create_key(workspace: Workspace, name: str, scopes: Iterable[str], lifetime: float | None) -> str:
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
        raise WasptuiError("a key's name is up to 64 letters, digits, `_`, `-`, `.` and `@`")
    secret, now = f"wasp_{secrets.token_urlsafe(32)}", time.time()
    with ledger(workspace).writing() as database:
        namesakes = database.execute(f"SELECT {_COLUMNS} FROM keys WHERE name = ?", (name,))
        if any(Key(*row).state == "active" for row in namesakes):
            raise WasptuiError(f"there is already a key named `{name}`; revoke it first")
        key = Key(name, _hash(secret), " ".join(sorted(set(scopes))), now, lifetime and now + lifetime, None)
        database.execute("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)", key)
    return secret


def revoke_key(workspace: Workspace, name: str) -> None:
    if not any(key.name == name and not key.revoked for key in all_keys(workspace)):
        raise WasptuiError(f"there is no key named `{name}` to revoke; `wasptui keys list` shows them")
    with ledger(workspace).writing() as database:
        sql = "UPDATE keys SET revoked = ? WHERE name = ? AND revoked IS NULL"
        database.execute(sql, (time.time(), name))


def identify(workspace: Workspace, granted: frozenset[str] = frozenset()) -> Caller:
    """Asked afresh for each call. `granted` are scopes that a person at the keyboard gave for one conversation."""
    why_not = "it was not allowed for this conversation"
    caller = Caller("ask", granted, why_not, "ask") if granted else _by_key(workspace)
    if is_forbidding("WASPTUI_READ_ONLY"):
        return caller._replace(scopes=frozenset(), why_not="WASPTUI_READ_ONLY is set, which outranks any key")
    return caller


def _by_key(workspace: Workspace) -> Caller:
    secret = os.environ.get(KEY_VARIABLE, "").strip()
    if not secret:
        advice = f"a person can make one with `wasptui keys create` and set {KEY_VARIABLE}"
        return Caller("no key", why_not=f"with no key the tools are read-only; {advice}")
    found = ledger(workspace).query(f"SELECT {_COLUMNS} FROM keys WHERE hash = ?", _hash(secret))
    if not found:
        advice = "start the server with the arguments that `wasptui keys create` printed"
        return Caller("unknown key", why_not=f"{KEY_VARIABLE} is not a key of this workspace; {advice}")
    key = Key(*found[0])
    if key.state != "active":
        return Caller(key.name, why_not=f"the key `{key.name}` is {key.state}", bucket=key.hash)
    return Caller(key.name, frozenset(key.scopes.split()), f"the key `{key.name}` does not have it", key.hash)
