"""Real loopback servers and a scratch workspace. conftest.py offers each as a fixture."""

from support.claude import Claude, message, verdict
from support.commands import Finished, cli, cli_process, run_report, start_cli
from support.project import Project, Ran
from support.server import Drip, Hang, Raw, Reply, Seen, Server, refusing_url

__all__ = [
    "Claude",
    "Drip",
    "Finished",
    "Hang",
    "Project",
    "Ran",
    "Raw",
    "Reply",
    "Seen",
    "Server",
    "cli",
    "cli_process",
    "message",
    "refusing_url",
    "run_report",
    "start_cli",
    "verdict",
]
