"""How each command-line runner is installed, given the same flows, and started."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from chain_server import FIRST_ID, STATE
from processes import Command

HTTPYAC, NEWMAN, BRUNO = "httpyac@6.16.7", "newman@6.2.2", "@usebruno/cli@4.3.0"
TAVERN = "tavern==3.7.1", "pytest==9.0.3", "pytest-xdist==3.9.0"
K6 = "k6=1.2.3"
MOST_PROCESSES = 16  # for a peer that needs one for each flow under way
SCRATCH = Path(tempfile.gettempdir(), f"wasptui-bench-{os.getuid()}")
WASPTUI = str(Path(sys.executable).with_name("wasptui"))


class Workload(NamedTuple):
    flows: int
    steps: int
    delay: float = 0
    at_once: int = 1
    is_tls: bool = False
    megabytes: int = 0  # of further JSON in each response


class Job(NamedTuple):
    workload: Workload
    url: str
    folder: Path

    def steps(self, variable: str) -> Iterator[tuple[str, str]]:
        """Each step's name and URL. `variable` is how the runner spells the id from the step before."""
        for number in range(self.workload.steps):
            yield f"step{number:05}", f"{self.url}/items/{variable if number else FIRST_ID}"

    def write(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def write_flows(self, pattern: str, text: str) -> list[str]:
        return [self.write(pattern.format(flow), text) for flow in range(self.workload.flows)]


Runner = Callable[[Job], list[Command]]  # writes its files, and gives the commands to start at once


def add_scratch(parser: argparse.ArgumentParser) -> None:
    def own_folder(text: str) -> Path:
        (folder := Path(text).resolve()).mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_uid != os.getuid():  # programs are run from it
            raise argparse.ArgumentTypeError(f"{folder} belongs to another user")
        return folder

    parser.add_argument(
        "--scratch", type=own_folder, default=str(SCRATCH), metavar="DIR", help="where the peers are kept"
    )


def _installed(folder: Path, *commands: Command) -> Path:
    if not (folder / "installed").exists():
        print(f"Installing {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for command in commands:
            if not shutil.which(command[0]) or subprocess.call(command, cwd=folder, stdout=sys.stderr):
                raise SystemExit(f"`{' '.join(command)}` failed; is {command[0]} installed?")
        (folder / "installed").touch()
    return folder


def _from_npm(scratch: Path, package: str, executable: str) -> str:
    folder = scratch / package.replace("/", "-")
    flags = "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"
    _installed(folder, ["npm", "install", "--prefix", str(folder), *flags, package])
    return str(folder / "node_modules" / ".bin" / executable)


def wasptui(job: Job) -> list[Command]:
    steps = (
        f'[[step]]\nname = "{name}"\nurl = "{url}"\n'
        f"""check = ["status == 200", "$.state == '{STATE}'"]\nextract = {{ id = "id" }}\n"""
        for name, url in job.steps("<<id>>")
    )
    job.write_flows("collections/flow{:02}.toml", "\n".join(steps))
    return [[WASPTUI, "run", *(["-j", str(job.workload.at_once)] if job.workload.at_once > 1 else [])]]


def installed_k6(scratch: Path) -> str:
    folder = scratch / K6.replace("=", "-")
    _installed(folder, ["micromamba", "create", "-qy", "-p", str(folder / "env"), "-c", "conda-forge", K6])
    return str(folder / "env" / "bin" / "k6")


def k6(scratch: Path, job: Job) -> list[Command]:
    script = f"""
import http from "k6/http";
import {{ check }} from "k6";

export const options = {{
  vus: {job.workload.at_once}, iterations: {job.workload.flows}, thresholds: {{ checks: ["rate==1"] }},
}};
export default function () {{
  let id = "{FIRST_ID}";
  for (let step = 0; step < {job.workload.steps}; step++) {{
    const response = http.get("{job.url}/items/" + id, {{ tags: {{ name: "step" }} }});
    const body = response.json();
    check(response, {{ status: () => response.status === 200, field: () => body.state === "{STATE}" }});
    id = body.id;
  }}
}}
"""
    flags = "--quiet", "--no-usage-report", "--no-summary", "--address="
    return [[installed_k6(scratch), "run", *flags, job.write("flow.js", script)]]


def httpyac(scratch: Path, job: Job) -> list[Command]:
    steps = (
        f"###\nGET {url}\n\n?? status == 200\n?? body state == {STATE}\n\n"
        "{{\n  exports.id = response.parsedBody.id;\n}}\n"
        for _, url in job.steps("{{id}}")
    )
    files = job.write_flows("flow{:02}.http", "\n".join(steps))
    flags = "--all", "--output", "none", "--parallel", str(job.workload.at_once)
    return [[_from_npm(scratch, HTTPYAC, "httpyac"), "send", *files, *flags]]


def newman(scratch: Path, job: Job) -> list[Command]:
    script = [
        "const body = pm.response.json();",
        'pm.test("status", () => pm.response.to.have.status(200));',
        f'pm.test("field", () => pm.expect(body.state).to.equal("{STATE}"));',
        'pm.variables.set("id", body.id);',
    ]
    event = [{"listen": "test", "script": {"exec": script}}]
    steps = [
        {"name": name, "request": {"method": "GET", "url": url}, "event": event}
        for name, url in job.steps("{{id}}")
    ]
    info = {"name": "flows", "schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"}
    file = job.write("flow.json", json.dumps({"info": info, "item": steps}))
    command = _from_npm(scratch, NEWMAN, "newman"), "run", file, "--silent", "--iteration-count"
    flows, at_once = job.workload.flows, min(job.workload.at_once, MOST_PROCESSES)
    return [[*command, str(len(range(first, flows, at_once)))] for first in range(at_once)]


def bruno(scratch: Path, job: Job) -> list[Command]:
    job.write("bruno.json", json.dumps({"version": "1", "name": "flows", "type": "collection"}))
    for number, (name, url) in enumerate(job.steps("{{id}}"), 1):
        job.write(
            f"flow/{name}.bru",
            f"meta {{\n  name: {name}\n  type: http\n  seq: {number}\n}}\n\nget {{\n  url: {url}\n}}\n\n"
            "vars:post-response {\n  id: res.body.id\n}\n\n"
            f"assert {{\n  res.status: eq 200\n  res.body.state: eq {STATE}\n}}\n",
        )
    command = _from_npm(scratch, BRUNO, "bru"), "run", "flow", "--sandbox", "developer"
    flows = job.workload.flows
    return [[*command, *(["--parallel", "--iteration-count", str(flows)] if flows > 1 else [])]]


def tavern(scratch: Path, job: Job, in_one_process: bool = False) -> list[Command]:
    folder = scratch / TAVERN[0].replace("==", "-")
    install = str(folder / "bin" / "pip"), "install", "--quiet", "--disable-pip-version-check", *TAVERN
    _installed(folder, [sys.executable, "-m", "venv", str(folder)], install)
    stages = (
        f"  - name: {name}\n    request:\n      url: '{url}'\n    response:\n      status_code: 200\n"
        f"      strict: ['json:off']\n      json:\n        state: {STATE}\n"
        "      save:\n        json:\n          id: id\n"
        for name, url in job.steps("{id}")
    )
    job.write_flows("test_flow{:02}.tavern.yaml", f"test_name: flow\nstages:\n{''.join(stages)}")
    is_parallel = job.workload.at_once > 1 and not in_one_process
    workers = ["-n", str(min(job.workload.at_once, MOST_PROCESSES))] if is_parallel else ["-p", "no:xdist"]
    unused = "-p", "no:cacheprovider", "-p", "no:logging", "--assert=plain"
    return [[str(folder / "bin" / "pytest"), "-q", *unused, *workers]]


def peers(scratch: Path) -> dict[str, Runner]:
    every = {"httpYac": httpyac, "Newman": newman, "Bruno": bruno, "Tavern": tavern, "k6": k6}
    return {title: partial(runner, scratch) for title, runner in every.items()}
