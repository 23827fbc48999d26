"""Measure `wasptui load` beside k6 and a hand-written Locust FastHttpUser, and print a Markdown table.

    python benchmarks/load.py [--runs 3] [--seconds 15] [--users 50] [--peers k6 Locust] [--scratch DIR]
    python benchmarks/load.py --memory 600

Each runs the same flow with no pause: log in, which gives a new token every time, read the user, list products,
place an order, and read it. Every step checks the status and one field of a small JSON body. The server is one nginx
process on loopback, and shares the cores with the runner. Before any timing, each runner must pass, and must fail
when one field is wrong.

Requests a second are counted in nginx's own log, without the first and the last second. CPU is the runner's user and
system time, its start included, over all its requests. Memory is the peak of its processes' summed PSS, in a run
that is not timed. wasptui and Locust have a worker on each core. The runners take turns.

--memory runs wasptui alone for that many seconds, at 500 requests a second, and prints its memory each minute.
It needs nginx, and micromamba for k6.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import runners
from processes import Command, Measurement, kilobytes_below, measure

NGINX = """
daemon off; master_process off; pid %(folder)s/pid; error_log stderr;
events { worker_connections 4096; }
http {
  log_format moment $msec; access_log %(folder)s/access.log moment buffer=256k;
  client_body_temp_path %(folder)s; proxy_temp_path %(folder)s; fastcgi_temp_path %(folder)s;
  uwsgi_temp_path %(folder)s; scgi_temp_path %(folder)s;
  keepalive_requests 100000000; default_type application/json;
  server {
    listen 127.0.0.1:%(port)d;
    location = /login { return 200 '{"token": "t$request_id", "user": "ada"}'; }
    location = /products { return 200 '{"items": [{"id": 1, "price": 4.5}, {"id": 2, "price": 9}]}'; }
    location / {
      if ($http_authorization !~ "^Bearer t.{32}$") { return 401; }
      if ($uri = /me) { return 200 '{"name": "ada", "admin": false}'; }
      if ($uri = /orders) { return 201 '{"id": $connection_requests, "status": "placed"}'; }
      return 200 '{"status": "placed", "total": %(total)d}';
    }
  }
}
"""
COLLECTION = """
[[step]]
name = "Log in"
method = "POST"
url = "/login"
json = { user = "ada", password = "correct-horse-7" }
check = ["status == 200", "$.user == 'ada'"]
extract = { token = "$.token" }

[[step]]
name = "Read the user"
url = "/me"
headers = { Authorization = "Bearer <<token>>" }
check = ["status == 200", "$.name == 'ada'"]

[[step]]
name = "List products"
url = "/products"
check = ["status == 200", "$.items[0].price == 4.5"]
extract = { product = "$.items[0].id" }

[[step]]
name = "Place an order"
method = "POST"
url = "/orders"
headers = { Authorization = "Bearer <<token>>" }
json = { product = "<<product>>", quantity = 2 }
check = ["status == 201", "$.status == 'placed'"]
extract = { order = "$.id" }

[[step]]
name = "Read the order"
url = "/orders/<<order>>"
headers = { Authorization = "Bearer <<token>>" }
check = ["status == 200", "$.total == 9"]
"""
K6_SCRIPT = """
import http from "k6/http";
import { check } from "k6";

export const options = { thresholds: { checks: ["rate==1"] } };

function send(method, path, name, token, json, status, holds) {
  const headers = {};
  if (token) headers.Authorization = "Bearer " + token;
  if (json) headers["Content-Type"] = "application/json";
  const response = http.request(method, __ENV.URL + path, json && JSON.stringify(json), { headers, tags: { name } });
  const body = response.json();
  check(response, { status: () => response.status === status, field: () => holds(body) });
  return body;
}

export default function () {
  const login = { user: "ada", password: "correct-horse-7" };
  const { token } = send("POST", "/login", "login", null, login, 200, (body) => body.user === "ada");
  send("GET", "/me", "me", token, null, 200, (body) => body.name === "ada");
  const { items } = send("GET", "/products", "products", null, null, 200, (body) => body.items[0].price === 4.5);
  const order = { product: items[0].id, quantity: 2 };
  const { id } = send("POST", "/orders", "place", token, order, 201, (body) => body.status === "placed");
  send("GET", "/orders/" + id, "order", token, null, 200, (body) => body.total === 9);
}
"""
LOCUST_FILE = """
from locust import FastHttpUser, task

class Shopper(FastHttpUser):
    def send(self, method, path, name, token, json, status, holds):
        headers = {"Authorization": f"Bearer {token}"} if token else None
        with self.client.request(method, path, name=name, headers=headers, json=json, catch_response=True) as response:
            body = response.json()
            if response.status_code != status or not holds(body):
                response.failure("a check failed")
        return body

    @task
    def shop(self):
        login = {"user": "ada", "password": "correct-horse-7"}
        token = self.send("POST", "/login", "login", None, login, 200, lambda body: body["user"] == "ada")["token"]
        self.send("GET", "/me", "me", token, None, 200, lambda body: body["name"] == "ada")
        body = self.send("GET", "/products", "products", None, None, 200, lambda body: body["items"][0]["price"] == 4.5)
        order = {"product": body["items"][0]["id"], "quantity": 2}
        body = self.send("POST", "/orders", "place", token, order, 201, lambda body: body["status"] == "placed")
        self.send("GET", f"/orders/{body['id']}", "order", token, None, 200, lambda body: body["total"] == 9)
"""


class Job(NamedTuple):
    url: str
    users: int
    seconds: int
    folder: Path


class Outcome(NamedTuple):
    process: Measurement
    requests: int
    rate: float


type Runner = Callable[[Job], Command]


def wasptui(job: Job) -> Command:
    (job.folder / "flow.toml").write_text(COLLECTION)
    load = "--users", str(job.users), "--duration", f"{job.seconds}s"
    return [runners.WASPTUI, "load", "flow.toml", "--base-url", job.url, *load]


def k6(scratch: Path, job: Job) -> Command:
    (job.folder / "flow.js").write_text(K6_SCRIPT)
    flags = "--quiet", "--no-usage-report", "--address=", "--env", f"URL={job.url}"
    return [runners.installed_k6(scratch), "run", *flags, f"-u={job.users}", f"-d={job.seconds}s", "flow.js"]


def locust(job: Job) -> Command:
    (job.folder / "locustfile.py").write_text(LOCUST_FILE)
    port, users = str(free_port()), str(job.users)
    link = "--master-bind-host", "127.0.0.1", "--master-bind-port", port, "--master-port", port
    load = "--users", users, "--spawn-rate", users, "--run-time", f"{job.seconds}s", "--host", job.url
    flags = "--headless", "--only-summary", "--processes", str(os.process_cpu_count())
    return [sys.executable, "-m", "locust", *flags, *link, *load]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def nginx(folder: Path, is_wrong: bool = False) -> Iterator[str]:
    port, command = free_port(), shutil.which("nginx") or "/usr/sbin/nginx"
    (folder / "conf").write_text(NGINX % {"folder": folder, "port": port, "total": 8 if is_wrong else 9})
    with subprocess.Popen([command, "-e", "stderr", "-c", folder / "conf"]) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def run(
    title: str, runner: Runner, users: int, seconds: int, is_wrong: bool = False, watch: bool = False
) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        with nginx(folder := Path(name), is_wrong) as url:
            process = measure([runner(Job(url, users, seconds, folder))], folder, watch)
        moments = [*map(float, (folder / "access.log").read_text().split())]
    if not moments or bool(process.exit_code) != is_wrong:
        raise SystemExit(f"{title}: exit code {process.exit_code}, {len(moments)} requests\n{process.output}")
    start, end = moments[0] + 1, moments[0] + seconds - 1
    return Outcome(process, len(moments), sum(start <= each < end for each in moments) / (end - start))


def compare(entrants: dict[str, Runner], users: int, seconds: int, runs: int) -> None:
    megabytes = {}
    for title, runner in entrants.items():
        run(title, runner, 2, 3, is_wrong=True)
        megabytes[title] = run(title, runner, users, seconds, watch=True).process.tree_megabytes
        print(f"{title} passes, and fails on a wrong field", file=sys.stderr)
    rounds = [
        {title: run(title, each, users, seconds) for title, each in entrants.items()} for _ in range(runs)
    ]
    rates = {title: median(each[title].rate for each in rounds) for title in entrants}
    print(
        f"| {users} users, {seconds} s, median of {runs} | Requests a second | Ratio | CPU a request | Memory |"
    )
    print("| --- |" + " ---: |" * 4)
    for title, rate in rates.items():
        cost = median(each[title].process.cpu_seconds / each[title].requests for each in rounds)
        print(
            f"| {title} | {rate:,.0f} | {rate / rates['wasptui']:.2f}x | {cost * 1e6:,.0f} µs "
            f"| {megabytes[title]:,.0f} MB |"
        )


def watch_memory(users: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as name, nginx(folder := Path(name)) as url:
        command = [*wasptui(Job(url, users, seconds, folder)), "--rate", "500"]
        print("| Minute | Memory |\n| ---: | ---: |")
        with subprocess.Popen(command, cwd=folder, stdout=sys.stderr) as process:
            try:
                for minute in range(1, seconds // 60 + 1):
                    time.sleep(60)
                    print(f"| {minute} | {kilobytes_below(os.getpid()) / 1024:,.1f} MB |", flush=True)
                process.wait()
            finally:
                process.terminate()
    if process.returncode:
        raise SystemExit(f"wasptui: exit code {process.returncode}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=15)
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--peers", nargs="*", choices=("k6", "Locust"), default=("k6", "Locust"))
    parser.add_argument("--memory", type=int, metavar="SECONDS")
    runners.add_scratch(parser)
    options = parser.parse_args()
    if options.runs < 1 or options.seconds < 3:
        parser.error("it takes a run or more, of 3 seconds or more")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinding stops the programs that were started
    if options.memory:
        watch_memory(options.users, options.memory)
    else:
        peers: dict[str, Runner] = {"k6": partial(k6, options.scratch), "Locust": locust}
        entrants = {"wasptui": wasptui} | {title: peers[title] for title in options.peers}
        compare(entrants, options.users, options.seconds, options.runs)


if __name__ == "__main__":
    main()
