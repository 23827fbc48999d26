"""The socket, and uvicorn on it."""

import socket

import uvicorn
from starlette.applications import Starlette

from wasptui.core.errors import WasptuiError
from wasptui.core.signals import on_stop_signal
from wasptui.server.runs import Runs


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise WasptuiError(f"cannot listen on {host} port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    """A uvicorn server that stops the runs before it shuts down."""

    runs: Runs

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self.runs.stop()  # first, so that those who wait are answered
        await super().shutdown(sockets)


def serve(application: Starlette, runs: Runs, listener: socket.socket) -> None:
    """Until SIGINT, SIGTERM or SIGHUP."""
    config = uvicorn.Config(
        application,
        access_log=False,  # a path holds a token or a slug
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    server.runs = runs
    # uvicorn takes over SIGINT and SIGTERM, and raises them again once it has stopped.
    with on_stop_signal(lambda: setattr(server, "should_exit", True)):
        server.run([listener])
