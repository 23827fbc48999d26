"""libcurl's connections and transfers, driven by the asyncio loop.

pycurl's AsyncCurlMulti does the same, but takes four turns of the loop for a request where this takes one or two.
"""

import asyncio
import select
import selectors
from collections import OrderedDict
from collections.abc import Callable
from time import perf_counter

import httpx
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


class CurlError(httpx.TransportError):
    """A transfer failed. `code` is libcurl's, and `errno` the system's or 0."""

    def __init__(self, code: int, detail: str, errno: int = 0) -> None:
        super().__init__(detail or pycurl.easy_strerror(code))
        self.code = code
        self.errno = errno


class Pool:
    """Open connections, and the transfers that are using them."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _KEPT_CONNECTIONS)
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._on_socket)
        self._under_way: dict[pycurl.Curl, Callable[[CurlError | None], object]] = {}
        # The loop watches only this selector, which takes and drops a socket in a fraction of the loop's time.
        self._selector = selectors.DefaultSelector()
        self._loop.add_reader(self._selector.fileno(), self._on_ready)
        self._watched: set[int] = set()
        self._to_watch: dict[int, int] = {}  # once libcurl returns, for it may change its mind before that
        self._timer: asyncio.TimerHandle | None = None
        self._certificates: OrderedDict[int, Certificate | None] = OrderedDict()  # by connection
        self._last_started = 0.0
        self._was_quick = False  # the last transfer

    def start(self, handle: pycurl.Curl, on_end: Callable[[CurlError | None], object]) -> None:
        self._under_way[handle] = on_end
        self._multi.add_handle(handle)
        self._last_started = perf_counter()
        self._drive(pycurl.SOCKET_TIMEOUT, 0)
        if self._was_quick and len(self._under_way) == 1:
            self._await_quick_answer()
        self._wait()

    def _await_quick_answer(self) -> None:
        """Going round the loop costs about as much as a nearby server's answer."""
        # Beside the connection's socket, there may be one by which libcurl wakes itself.
        if set(self._to_watch.values()) == {pycurl.POLL_IN}:
            poller = select.poll()
            for socket in self._to_watch:
                poller.register(socket, select.POLLIN)
            for socket, _ in poller.poll(_QUICK_MILLISECONDS):
                self._drive(socket, pycurl.CSELECT_IN)

    def stop(self, handle: pycurl.Curl) -> None:
        if self._under_way.pop(handle, None):
            self._multi.remove_handle(handle)
            self._wait()

    def _on_ready(self) -> None:
        for key, events in self._selector.select(0):
            self._multi.socket_action(key.fd, _AS_CURL_EVENTS[events])
        self._end_finished()
        self._wait()

    def _drive(self, socket: int, event: int) -> None:
        self._multi.socket_action(socket, event)
        self._end_finished()

    def _end_finished(self) -> None:
        _, ended, failed = self._multi.info_read()
        for handle in ended:
            self._end(handle, None)
        for handle, code, detail in failed:
            self._end(handle, CurlError(code, detail, handle.getinfo(pycurl.OS_ERRNO)))

    def _end(self, handle: pycurl.Curl, error: CurlError | None) -> None:
        self._multi.remove_handle(handle)
        self._was_quick = (perf_counter() - self._last_started) * 1000 < _QUICK_MILLISECONDS
        self._under_way.pop(handle)(error)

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
        self._drive(pycurl.SOCKET_TIMEOUT, 0)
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
        for handle in [*self._under_way]:
            self._end(handle, CurlError(pycurl.E_GOT_NOTHING, "the connections were closed"))
        self._cancel_timer()
        self._multi.close()
        self._loop.remove_reader(self._selector.fileno())
        self._selector.close()
