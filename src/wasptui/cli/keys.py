"""`wasptui keys`."""

import argparse
import json
import re
import sys
import time
from pathlib import Path

from wasptui.agent import keys
from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core.errors import WasptuiError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=("list", "create", "revoke"))
    parser.add_argument("name", nargs="?", metavar="NAME")
    arguments.add_folder(parser, "--path")
    parser.add_argument(
        "--scope", action="append", default=[], choices=keys.ALL_SCOPES, help="what it may do besides read"
    )
    parser.add_argument("--expires", type=_lifetime, metavar="30d", help="after this long: s, m, h, d or w")


def _lifetime(text: str) -> float:
    match = re.fullmatch(r"([1-9][0-9]{0,5})([smhdw])", text)
    if not match:
        raise argparse.ArgumentTypeError("must look like 30d, 12h or 90m")
    return int(match[1]) * _SECONDS[match[2]]


def execute(options: argparse.Namespace) -> int:
    (workspace, folder), output = arguments.locate(options.path), Output(sys.stdout)
    if options.action == "list":
        found = keys.all_keys(workspace)
        for key in found:
            until = time.strftime(" until %Y-%m-%d %H:%M", time.localtime(key.expires)) if key.expires else ""
            state = (key.state + until, "passed") if key.state == "active" else (key.state, "dim")
            output.line((f"{key.name:20} ", "strong"), f"{'read ' + key.scopes:16}", state)
        if not found:
            output.line(
                "No keys yet, so agents can only read. Make one: wasptui keys create NAME --scope run"
            )
    elif not options.name:
        raise WasptuiError(f"give the key's name: wasptui keys {options.action} NAME")
    elif options.action == "revoke":
        keys.revoke_key(workspace, options.name)
        output.line(f"Revoked {options.name}. It can do no more than read from its next call on.")
    else:
        secret = keys.create_key(workspace, options.name, options.scope, options.expires)
        _show_new(secret, folder if folder.exists() else workspace.root, output)
    return 0


def _show_new(secret: str, folder: Path, output: Output) -> None:
    server = {
        "command": sys.executable,
        "args": ["-P", "-m", "wasptui", "mcp", str(folder)],
        "env": {keys.KEY_VARIABLE: secret},
    }
    output.line((secret, "strong"))
    output.line()
    output.line(
        "This is the only time that it is shown. For your MCP client, in a file that stays out of git:"
    )
    output.line()
    for line in json.dumps({"mcpServers": {"wasptui": server}}, indent=2).split("\n"):
        output.line(line)
