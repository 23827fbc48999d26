"""libcurl's connections and transfers, driven by the asyncio loop.

pycurl's AsyncCurlMulti does the same, but takes four turns of the loop for a request where this takes one or two.
"""

import asyncio
import select
import selectors
from collections import OrderedDict
from time import perf_counter
from typing import Protocol

import pycurl

from wasptui.core.model.messages import Certificate
lazy from wasptui.core.protocols.network.certificates import certificate_from

_KEPT_CONNECTIONS = 10_000
_QUICK_MILLISECONDS = 1
_IN, _OUT = selectors.EVENT_READ, selectors.EVENT_WRITE
_AS_SELECTOR_EVENTS = {pycurl.POLL_IN: _IN, pycurl.POLL_OUT: _OUT, pycurl.POLL_INOUT: _IN | _OUT}
_AS_CURL_EVENTS = {
    0: 0,
    _IN: pycurl.CSELECT_IN,
    _OUT: pycurl.CSELECT_OUT,
    _IN | _OUT: pycurl.CSELECT_IN | pycurl.CSELECT_OUT,
}


class CurlError(Exception):
    """A transfer failed. `code` is libcurl's, and `errno` the system's or 0."""

    def __init__(self, code: int, detail: str, errno: int = 0) -> None:
        super().__init__(detail or pycurl.easy_strerror(code))
        self.code = code
        self.errno = errno


class Owner(Protocol):
    """Of a transfer."""

    started: float  # by perf_counter; the pool sets it

    def on_end(self, error: CurlError | None) -> None: ...


class Pool:
    """Open connections, and the transfers that are using them."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _KEPT_CONNECTIONS)
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._on_socket)
        self._queued: dict[pycurl.Curl, Owner] = {}
        self._under_way: dict[pycurl.Curl, Owner] = {}
        self._held = 0  # transfers that have been started, and not released
        # The loop watches only this selector, which takes and drops a socket in a fraction of the loop's time.
        self._selector = selectors.DefaultSelector()
        self._loop.add_reader(self._selector.fileno(), self._on_ready)
        self._watched: set[int] = set()
        self._to_watch: dict[int, int] = {}  # once libcurl returns, for it may change its mind before that
        self._timer: asyncio.TimerHandle | None = None
        self._certificates: OrderedDict[int, Certificate | None] = OrderedDict()  # by connection
        self._was_quick = False  # the last transfer

    def start(self, handle: pycurl.Curl, owner: Owner) -> None:
        """It must be released, whether or not it has ended."""
        self._held += 1
        if self._held == 1:
            self._send(handle, owner)
            self._read_quick_answers(_QUICK_MILLISECONDS if self._was_quick else 0)
            return
        # Sending between one task's work and the next's empties the processor's caches each time.
        if not self._queued:
            self._loop.call_soon(self._send_queued)
        self._queued[handle] = owner

    def _send_queued(self) -> None:
        queued, self._queued = self._queued, {}
        for handle, owner in queued.items():
            self._send(handle, owner)
        if queued:
            self._read_quick_answers(0)

    def _send(self, handle: pycurl.Curl, owner: Owner) -> None:
        self._under_way[handle] = owner
        owner.started = perf_counter()
        self._multi.add_handle(handle)
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)

    def _read_quick_answers(self, milliseconds: int) -> None:
        """Going round the loop costs about as much as a nearby server's answer."""
        # Beside the connections' sockets, there may be one by which libcurl wakes itself.
        poller = select.poll()
        for socket, events in self._to_watch.items():
            if events == pycurl.POLL_IN:
                poller.register(socket, select.POLLIN)
            else:
                milliseconds = 0
        for socket, _ in poller.poll(milliseconds if self._to_watch else 0):
            self._multi.socket_action(socket, pycurl.CSELECT_IN)
        self._end_finished()
        self._wait()

    def release(self, handle: pycurl.Curl) -> None:
        self._held -= 1
        self._queued.pop(handle, None)
        if self._under_way.pop(handle, None):
            self._multi.remove_handle(handle)
            self._wait()

    def _on_ready(self) -> None:
        for key, events in self._selector.select(0):
            self._multi.socket_action(key.fd, _AS_CURL_EVENTS[events])
        self._end_finished()
        self._wait()

    def _end_finished(self) -> None:
        _, ended, failed = self._multi.info_read()
        for handle in ended:
            self._end(handle, None)
        for handle, code, detail in failed:
            self._end(handle, CurlError(code, detail, handle.getinfo(pycurl.OS_ERRNO)))

    def _end(self, handle: pycurl.Curl, error: CurlError | None) -> None:
        self._multi.remove_handle(handle)
        owner = self._under_way.pop(handle)
        self._was_quick = (perf_counter() - owner.started) * 1000 < _QUICK_MILLISECONDS
        owner.on_end(error)

    def _on_socket(self, events: int, socket: int, *_: object) -> None:
        # libcurl may be about to close it, and to open another with the same number.
        if socket in self._watched:
            self._watched.remove(socket)
            self._selector.unregister(socket)
        if events & pycurl.POLL_INOUT:
            self._to_watch[socket] = events
        else:
            self._to_watch.pop(socket, None)

    def _wait(self) -> None:
        """For the sockets and the moment that libcurl wants."""
        while self._to_watch:
            socket, events = self._to_watch.popitem()
            self._watched.add(socket)
            self._selector.register(socket, _AS_SELECTOR_EVENTS[events])
        if (milliseconds := self._multi.timeout()) >= 0:
            due = self._loop.time() + milliseconds / 1000
            if self._timer is None or due < self._timer.when():  # one that comes too early does no harm
                self._cancel_timer()
                self._timer = self._loop.call_at(due, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._end_finished()
        self._wait()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def certificate(self, handle: pycurl.Curl) -> Certificate | None:
        """Of its connection. libcurl tells only the transfer that made that, which may still be under way."""
        connection = handle.getinfo(pycurl.CONN_ID)
        if connection not in self._certificates:
            for each in (handle, *self._under_way):
                is_on_it = each.getinfo(pycurl.CONN_ID) == connection
                if is_on_it and (chain := each.getinfo_raw(pycurl.INFO_CERTINFO)):
                    self._certificates[connection] = certificate_from(chain[0])
                    break
        if connection not in self._certificates:
            return None
        self._certificates.move_to_end(connection)
        if len(self._certificates) > _KEPT_CONNECTIONS + len(self._under_way):  # a load run may open millions
            self._certificates.popitem(last=False)
        return self._certificates[connection]

    def close(self) -> None:
        error = CurlError(pycurl.E_GOT_NOTHING, "the connections were closed")
        while self._queued:
            self._queued.popitem()[1].on_end(error)
        for handle in [*self._under_way]:
            self._end(handle, error)
        self._cancel_timer()
        self._multi.close()
        self._loop.remove_reader(self._selector.fileno())
        self._selector.close()
