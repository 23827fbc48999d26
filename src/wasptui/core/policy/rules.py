"""What one run may do, and what fails it."""

from collections.abc import Callable
from dataclasses import dataclass

from wasptui.core.collection.workspace import SecretCommand
lazy from wasptui.core.protocols.logins import PendingLogin

# It is called on the run's event loop, and must not wait there.
type OnLogin = Callable[[PendingLogin], object]

JUDGE_MODES = ("auto", "always", "never")
GATES = ("failure", "regression")


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Chosen by whoever starts a run, and fixed from then on."""

    allowed_production: frozenset[str] = frozenset()  # names of environments
    how_to_allow: str = "pass --allow-production"
    secret_paths: frozenset[str] = frozenset()  # where a confined collection's responses hold secrets
    approved_commands: frozenset[SecretCommand] | None = None  # with None, all of the environment's may run
    on_login: OnLogin | None = None  # with None, nobody can be asked to log in with a browser
    keeps_channels: bool = False  # named sockets and streams stay open after the run, unless it is cancelled
    shows_responses: bool = False  # so each will be parsed whole
    own_origins_only: bool = False  # a request to any but the environment's origins is refused
    retries: int | None = None  # in place of every setting but a step's own, and with 0 of that too
    at_once: int = 8
    bail: bool = False
    is_strict: bool = False  # a mock, a skip or a retry fails its step
    repeat: int = 1
    judge: str = "auto"
    gate: str = "failure"
    accepts: bool = False  # the run becomes the baseline, whatever has changed
