"""`wasptui serve`."""

import argparse
import ipaddress
import socket
import sys
from contextlib import suppress

from wasptui.cli import arguments
from wasptui.cli.links import add_shared_options, collection_files, folders_of
from wasptui.cli.output import Output, Piece
from wasptui.core import text
from wasptui.core.collection.workspace import default_collections_folder
from wasptui.core.engine.results import MARKS
from wasptui.core.history.summaries import local_time
from wasptui.core.policy.rules import Policy
from wasptui.core.reports.records import Record, problem_text
from wasptui.server.links import DEFAULT_PORT, Links
from wasptui.server.runs import Runs
lazy from wasptui.server.listening import listen, serve
lazy from wasptui.server.routes import Routes


def configure(parser: argparse.ArgumentParser) -> None:
    add_shared_options(parser)
    parser.add_argument(
        "--host", type=_host, default="127.0.0.1", help="the address to listen on (127.0.0.1)"
    )
    parser.add_argument(
        "--port", type=_port, default=DEFAULT_PORT, metavar="N", help=f"0 takes any free one ({DEFAULT_PORT})"
    )
    arguments.add_environment(parser)
    arguments.add_production(parser)


def _host(given: str) -> str:
    if not given.strip("[] "):  # an unset variable must not open the server to every network
        raise argparse.ArgumentTypeError("is empty")
    return given.strip("[] ")


def _port(given: str) -> int:
    if not given.isdecimal() or int(given) > 65535:
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(given)


def execute(options: argparse.Namespace) -> int:
    workspace, found, files = collection_files(options.path)
    target = arguments.open_target(workspace, options, found)
    environment = target.environment.name
    allowed = arguments.allowed_production(workspace, options)
    policy = Policy(allowed_production=allowed, how_to_allow="start `wasptui serve` with --allow-production")
    links = Links(workspace)
    links.ensure([*files, *folders_of(files, options.path)])
    with listen(options.host, options.port) as listener:
        address, port = listener.getsockname()[:2]
        url = _url(address, port)
        links.remember(options.public_url or url)
        runs = Runs(target, policy, _log_run)
        served = options.path or default_collections_folder()
        application = Routes(links, runs, workspace.root, served, options.public_url).application()
        where = f" on {environment}" if environment else ""
        _log(f"Serving {text.count(len(files), 'collection')}{where} at ", (url, "strong"))
        _log(("`wasptui links` prints their URLs. Ctrl+C stops the server.", "dim"))
        if refusal := target.lock.refusal_of_everything(policy):
            _warn(f"every trigger will be refused: {refusal}")
        if not ipaddress.ip_address(address).is_loopback:
            _warn("other machines can connect, and tokens travel unencrypted; put an HTTPS proxy in front")
        serve(application, runs, listener)
    return 0


def _url(address: str, port: int) -> str:
    host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else address
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _log_run(path: str, run: Record) -> None:
    outcome = "passed" if run["passed"] and not run["regressions_found"] else "failed"
    counts = (
        f"{run['steps_passed']} passed, {run['steps_failed']} failed, {run['regressions_found']} regressed"
    )
    said = problem_text(run["problems"][0]) if run["problems"] else counts
    _log(
        (f"{local_time(run['started'])} {run['run_id'][:8]} ", "dim"),
        (MARKS[outcome], outcome),
        f" {path}  {'interrupted' if run['status'] == 'interrupted' else said}",
    )
    for warning in run["warnings"]:
        _warn(warning)


def _warn(warning: str) -> None:
    _log((f"warning: {warning}", "skipped"))


def _log(*pieces: Piece) -> None:
    with suppress(OSError):  # the server outlives whatever read its log
        Output(sys.stdout).line(*pieces)
        sys.stdout.flush()
