"""Serving the shop on a free loopback port."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from wasptui.demo.shop import Shop


class _Server(ThreadingHTTPServer):
    """An HTTP server that holds the shop."""

    request_queue_size = 128
    shop: Shop

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up must not print over the workbench."""


class _Handler(BaseHTTPRequestHandler):
    """Passes each request to the shop."""

    protocol_version = "HTTP/1.1"
    server_version = "demo-shop"
    sys_version = ""
    disable_nagle_algorithm = True
    server: _Server

    def answer(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        status, document = self.server.shop.handle(self.command, self.path, self.headers, content)
        body = b"" if document is None else json.dumps(document).encode()
        self.send_response(status)
        if document is not None:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, format: str, *args: Any) -> None:
        """The access log must not print over the workbench."""


@contextmanager
def serving(shop: Shop | None = None) -> Iterator[str]:
    """Gives the base URL."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.shop = shop or Shop()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
