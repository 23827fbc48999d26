"""A loopback API that hands out ids and counts how they come back. One event loop keeps it out of the way."""

import asyncio
import json
import multiprocessing
import secrets
import socket
from typing import NamedTuple

FIRST_ID, STATE = "first", "ready"
FAULTS = ("status", "field")


class Count(NamedTuple):
    requests: int
    chained: int  # those that brought an id which the server had given out, and which was still unused
    most_at_once: int


class ChainServer:
    """`/items/ID` answers with a new, random id."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("fork")
        self._count = context.RawArray("q", len(Count._fields))
        self._delay = context.RawValue("d", 0)
        self._fault = context.RawValue("i", -1)
        with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self._process = context.Process(target=lambda: asyncio.run(self._serve(listener)), daemon=True)
            self._process.start()

    def reset(self, delay: float = 0, fault: str | None = None) -> None:
        """With a fault, the second request gets a wrong answer."""
        self._count[:] = Count(0, 0, 0)
        self._delay.value = delay
        self._fault.value = FAULTS.index(fault) if fault else -1

    @property
    def count(self) -> Count:
        return Count(*self._count)

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    async def _serve(self, listener: socket.socket) -> None:
        unused: set[str] = set()
        waiting = 0

        async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            nonlocal waiting
            try:
                while True:
                    head = await reader.readuntil(b"\r\n\r\n")
                    given, new = head.split()[1].decode().removeprefix("/items/"), f"id{secrets.token_hex(6)}"
                    requests, chained, most_at_once = self._count
                    waiting += 1
                    self._count[:] = requests + 1, chained + (given in unused), max(most_at_once, waiting)
                    unused.discard(given)
                    unused.add(new)
                    if self._delay.value:
                        await asyncio.sleep(self._delay.value)
                    waiting -= 1
                    is_wrong = requests == 1 and self._fault.value >= 0
                    writer.write(_response(new, FAULTS[self._fault.value] if is_wrong else None))
            except asyncio.IncompleteReadError, ConnectionError:
                writer.close()

        await (await asyncio.start_server(converse, sock=listener, backlog=256)).serve_forever()


def _response(identifier: str, fault: str | None) -> bytes:
    state = "wrong" if fault == "field" else STATE
    body = json.dumps({"id": identifier, "state": state, "name": "Honey", "price": 4.5, "tags": ["a", "b"]})
    # A wrong status that is no error, so that only the step's own check can catch it.
    status = "202 Accepted" if fault == "status" else "200 OK"
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()
