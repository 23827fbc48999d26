"""Which of a workspace's commands its user has agreed to run.

That is kept outside the workspace, so that a clone cannot bring an approval along.
"""

import os
from collections.abc import Iterable
from pathlib import Path
lazy import hashlib
lazy import json

from wasptui.core.collection.workspace import Environment, SecretCommand, Workspace
from wasptui.core.errors import KeptFromRunning, LoadError, Problem
from wasptui.core.files import user_state_folder, write_atomically
from wasptui.core.policy.rules import Policy


class Unapproved(KeptFromRunning):
    """A request needs a command that the user has not agreed to run."""

    def __init__(self, message: str, commands: tuple[SecretCommand, ...]) -> None:
        super().__init__(message)
        self.commands = commands  # all of the environment's that lack approval


def admit_command(name: str, environment: Environment, policy: Policy) -> None:
    """Every command passes here, by its secret's name. Raises Unapproved."""
    command, approved = environment.commands[name], policy.approved_commands
    if approved is not None and command not in approved:
        lacking = dict.fromkeys(each for each in environment.commands.values() if each not in approved)
        raise Unapproved(f"not sent: `{name}` comes from `{command}`, which needs your approval", (*lacking,))


def approved_commands(workspace: Workspace) -> frozenset[SecretCommand]:
    """Of those that its environments have now."""
    commands = (
        each for environment in workspace.environments.values() for each in environment.commands.values()
    )
    return frozenset(each for each in commands if os.path.isfile(_record(workspace, each)[0]))


def approve(workspace: Workspace, commands: Iterable[SecretCommand]) -> None:
    """For good. Raises LoadError."""
    for command in commands:
        file, content = _record(workspace, command)
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, content, mode=0o600)
        except OSError as error:
            raise LoadError(
                Problem(f"the approval cannot be stored: {error.strerror}", file.parent)
            ) from None


def _record(workspace: Workspace, command: SecretCommand) -> tuple[Path, bytes]:
    """The file whose presence is the approval, and its content, which tells a reader what was approved."""
    content = json.dumps({"workspace": str(workspace.root.resolve()), "command": command}).encode()
    return user_state_folder() / "approved" / f"{hashlib.sha256(content).hexdigest()}.json", content
