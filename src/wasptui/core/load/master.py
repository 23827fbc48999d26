"""The process of Locust's master, which passes messages between the workers and the command that started it."""

import logging
from contextlib import suppress
from typing import Any

import gevent.socket
from locust.env import Environment
from locust.exception import RPCError

from wasptui.core.load.processes import MESSAGE, own_pipe


def main() -> None:
    logging.disable()
    pipe = own_pipe()
    host, port = pipe.recv()
    try:
        runner = Environment().create_master_runner(host, port)
    except SystemExit:
        raise SystemExit("the port is in use") from None
    except RPCError as error:
        raise SystemExit(str(error)) from None

    def pass_on(msg: Any, **_: object) -> None:
        pipe.send((msg.node_id, msg.data))

    runner.register_message(MESSAGE, pass_on)
    pipe.send((None, runner.server.port))
    with suppress(EOFError, OSError):
        while True:
            gevent.socket.wait_read(pipe.fileno())
            worker, data = pipe.recv()
            runner.send_message(MESSAGE, data, worker)
    for worker in runner.clients:  # if the command was killed, workers on other machines must stop too
        runner.send_message(MESSAGE, {"dismissed": "the run has ended"}, worker)
    runner.server.socket.close(linger=500)
    runner.server.socket.context.term()


if __name__ == "__main__":
    main()
