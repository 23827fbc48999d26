"""A scriptable HTTP server on loopback that records what it is sent."""

import json
import select
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import NamedTuple

PATIENCE = 10  # seconds; only a failing test waits this long


class Seen(NamedTuple):
    method: str
    target: str
    headers: list[tuple[str, str]]
    body: bytes

    def all(self, name):
        return [value for key, value in self.headers if key.lower() == name.lower()]

    def header(self, name):
        return ", ".join(self.all(name)) or None

    @property
    def json(self):
        return json.loads(self.body)


class Reply:
    """`body` is bytes, text, or anything else as JSON. `headers` is a dict or a list of pairs."""

    def __init__(self, body=b"", status=200, headers=()):
        self.status = status
        self.headers = list(headers.items() if isinstance(headers, dict) else headers)
        if not isinstance(body, str | bytes):
            body = json.dumps(body)
            self.headers.append(("Content-Type", "application/json"))
        self.body = body.encode() if isinstance(body, str) else body

    def send(self, handler):
        handler.send_response_only(self.status)
        for name, value in (*self.headers, ("Content-Length", len(self.body))):
            handler.send_header(name, value)
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(self.body)


class Raw:
    """These very bytes, and then the connection closes."""

    def __init__(self, content=b""):
        self.content = content

    def send(self, handler):
        handler.wfile.write(self.content)
        handler.close_connection = True


class Hang:
    """Sends `start`, then nothing until the client leaves or `release` is called."""

    def __init__(self, start=b""):
        self.start = start
        self.client_left = threading.Event()
        self._reply = None

    def release(self, reply=None):
        self._reply = reply or Reply({})

    def send(self, handler):
        handler.wfile.write(self.start)
        while not self._reply:
            if handler.client_leaves_within(0.01):
                self.client_left.set()
                return
        self._reply.send(handler)


class Drip:
    """A 200 whose body never ends."""

    def __init__(self, every=0.02):
        self.every = every
        self.client_left = threading.Event()

    def send(self, handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        try:
            while not handler.client_leaves_within(self.every):
                handler.wfile.write(b"1\r\nx\r\n")
        finally:
            self.client_left.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):  # any method
            return self.answer
        raise AttributeError(name)

    def answer(self):
        headers = [
            (name, value.encode("latin-1").decode(errors="replace"))
            for name, value in self.headers.raw_items()
        ]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.requestline.split()[1]  # self.path has lost a doubled first slash
        self.server.reply_to(Seen(self.command, target, headers, body)).send(self)

    def client_leaves_within(self, seconds):
        self.close_connection = bool(select.select([self.connection], [], [], seconds)[0])
        return self.close_connection

    def handle(self):
        with suppress(OSError):  # clients hang up on purpose here
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingTCPServer):
    """Answers `200 {}` until told otherwise. `tls` is a server-side SSLContext."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.requests = []
        self._scripts = {"*": [Reply({})]}
        self._arrival = threading.Condition()
        self._is_open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def on(self, path, *replies):
        """Answer `path` ("*" is any other) with each reply in turn; the last repeats.

        A reply is a Reply, Raw, Hang or Drip, or a function from the Seen request to one of them.
        """
        self._scripts[path] = list(replies)

    def reply_to(self, seen):
        with self._arrival:
            self.requests.append(seen)
            script = self._scripts.get(seen.target.partition("?")[0], self._scripts["*"])
            reply = script.pop(0) if len(script) > 1 else script[0]
            self._arrival.notify_all()
        return reply(seen) if callable(reply) else reply

    @property
    def last(self):
        return self.requests[-1]

    @property
    def targets(self):
        return [seen.target for seen in self.requests]

    def wait_for_requests(self, count=1):
        """Blocks, so an async test calls it through asyncio.to_thread."""
        with self._arrival:
            assert self._arrival.wait_for(lambda: len(self.requests) >= count, PATIENCE), self.targets

    def _serve(self):
        while self._is_open:
            self.handle_request()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        # One last connection wakes the loop at once, where shutdown() would wait for its next poll.
        self._is_open = False
        socket.create_connection(self.server_address).close()
        self._thread.join()
        self.server_close()


@contextmanager
def refusing_url():
    """A loopback port that is held, so nobody else gets it, but not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
