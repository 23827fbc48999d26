"""A loopback API, in its own process so that it never waits for the terminal emulator."""

import json
import multiprocessing
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIRST_VALUE, LAST_VALUE = "aardvark", "zebra"  # each is in a body once


@cache
def body(megabytes: int, start: int) -> bytes:
    def item(number: int) -> dict[str, object]:
        return {
            "id": number,
            "name": f"Product {number}",
            "price": number % 1000 + 0.5,
            "in_stock": number % 3 > 0,
            "tags": ["honey", "gift"],
            "maker": {"city": "Lyon", "email": f"maker{number}@example.com"},
        }

    count = megabytes * 2**20 // len(json.dumps(item(megabytes * 3000)) + ", ") or 3
    items = [item(start + number) for number in range(count)]
    return json.dumps({"first": f"{FIRST_VALUE} {start}", "items": items, "last": LAST_VALUE}).encode()


class Server:
    """`/big/N` is N MB of JSON, `/items/N` is three items from N, and `/slow/N` is those after 100 ms."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("fork")
        self._last_byte = last_byte = context.Value("d", 0.0)

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                _, kind, number = self.path.split("/")
                content = body(int(number), 0) if kind == "big" else body(0, int(number))
                if kind == "slow":
                    time.sleep(0.1)
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)
                last_byte.value = time.monotonic()

            def handle(self) -> None:
                with suppress(ConnectionError):  # clients are killed, not asked to leave
                    super().handle()

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            self._process = context.Process(target=server.serve_forever, daemon=True)
            self._process.start()

    @property
    def last_byte(self) -> float:
        """When the latest response was all handed to the kernel, on the machine-wide monotonic clock."""
        return self._last_byte.value

    def close(self) -> None:
        self._process.kill()
        self._process.join()
