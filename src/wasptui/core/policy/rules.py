"""What one run may do, and what fails it."""

from dataclasses import dataclass

JUDGE_MODES = ("auto", "always", "never")
GATES = ("failure", "regression")


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Chosen by whoever starts a run, and fixed from then on."""

    allowed_production: frozenset[str] = frozenset()  # names of environments
    how_to_allow: str = "pass --allow-production"
    secret_paths: frozenset[str] = frozenset()  # where a confined collection's responses hold secrets
    at_once: int = 8
    bail: bool = False
    judge: str = "auto"
    gate: str = "failure"
    accepts: bool = False  # the run becomes the baseline, whatever has changed
