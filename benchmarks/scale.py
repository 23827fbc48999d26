"""Measure wasptui's commands at a size and at ten times that size, and print a Markdown table.

    python benchmarks/scale.py [--runs 5] [--only steps body bodies rows history spec loops lists scripts nested]

Each figure is the median wall time or peak RSS of a whole process, with the defaults on and with output going
to a file. Growth is the large figure over the small one: up to 10x keeps pace with the job. Both include
start-up, so the first row gives that. A command that does not exit with 0 is shown as failed, and this script
then exits with 1.

steps    One collection of 1,000 and of 10,000 steps, the chain of commands.py, against a loopback server.
         A report's row is a whole run that also writes that report.
body     One step that checks the last field of 5 MB and of 50 MB of JSON, and extracts an id from it.
bodies   40 and 400 steps that each check the status of 1 MB of JSON, with all three reports.
rows     One step, for each of 5,000 and of 50,000 rows of data. A `first run` has no history to compare with.
history  A collection of 10 steps that has already run 100 and 1,000 times.
spec     An OpenAPI spec of 100 and of 1,000 operations, a fifth of which a collection already tests.
loops    `for_each` over 500 and 5,000 items, each with a check, and `collect`.
lists    One step that holds a list of 1 MB and of 10 MB against another, with `each … in`, `includes`,
         `is unique`, `is ascending` and a filter.
scripts  A Postman collection of 100 and 1,000 requests in folders of five. Each has a script that checks its
         response and sets a variable for the next.
nested   A spec of 40 and 400 operations, on resources that are nested four deep.
"""

import argparse
import json
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

import runners
from chain_server import ChainServer
from processes import measure
from runners import WASPTUI, Job, Workload
from server import LAST_VALUE, Server

OUT = "out"  # removed before every run
FIRST = "first "  # before a command, it has the history removed too


class Servers(NamedTuple):
    chain: ChainServer
    bodies: Server


class Figures(NamedTuple):
    seconds: float
    megabytes: float


def write_steps(folder: Path, count: int, servers: Servers) -> None:
    runners.wasptui(Job(Workload(1, count), servers.chain.url, folder))


def write_body(folder: Path, megabytes: int, servers: Servers) -> None:
    (folder / "collections" / "big.toml").write_text(
        f'[[step]]\nname = "Big"\nurl = "{servers.bodies.url}/big/{megabytes}"\n'
        f"""check = ["status == 200", "$.last == '{LAST_VALUE}'"]\nextract = {{ id = "items.4321.id" }}\n"""
    )
    measure([[WASPTUI, "run"]], folder)  # the server makes a body when it is first asked for


def write_bodies(folder: Path, count: int, servers: Servers) -> None:
    step = f'[[step]]\nurl = "{servers.bodies.url}/big/1"\ncheck = "status == 200"\n'
    (folder / "collections" / "bodies.toml").write_text(step * count)


def write_rows(folder: Path, count: int, servers: Servers) -> None:
    rows = (f"{number},Product {number}\n" for number in range(count))
    (folder / "collections" / "rows.csv").write_text("".join(["id,name\n", *rows]))
    (folder / "collections" / "rows.toml").write_text(
        f'data = "rows.csv"\n[[step]]\nurl = "{servers.bodies.url}/items/<<id>>"\n'
        """check = ["status == 200", "$.items[0].name == '<<name>>'"]\n"""
    )


def write_history(folder: Path, runs: int, servers: Servers) -> None:
    write_steps(folder, 10, servers)
    script = f"from wasptui.cli import main\nfor _ in range({runs}): assert main(['run']) == 0"
    if (result := measure([[sys.executable, "-c", script]], folder)).exit_code:
        raise SystemExit(f"The history could not be filled:\n{result.output}")


def write_spec(folder: Path, operations: int, servers: Servers) -> None:
    paths, schemas, steps = {}, {}, []
    for number in range(operations // 5):
        name, path = f"Thing{number}", f"/things{number}"
        fields = {"id": {"type": "integer"}, "name": {"type": "string"}, "price": {"type": "number"}}
        schemas[name] = {"type": "object", "required": ["name"], "properties": fields}
        one = {"$ref": f"#/components/schemas/{name}"}
        parameter = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}
        paths[path] = {
            "get": operation(f"list{name}", "200", {"type": "array", "items": one}),
            "post": operation(f"create{name}", "201", one, body=one),
        }
        paths[path + "/{id}"] = {
            "parameters": [parameter],
            "get": operation(f"read{name}", "200", one),
            "put": operation(f"replace{name}", "200", one, body=one),
            "delete": operation(f"delete{name}", "200", one),
        }
        steps.append(f'[[step]]\nname = "List {name}"\nurl = "{path}"\ncheck = "status == 200"\n')
    spec = {"openapi": "3.0.3", "info": {"title": "Things", "version": "1"}, "paths": paths}
    more = {"servers": [{"url": servers.chain.url}], "components": {"schemas": schemas}}
    (folder / "spec.json").write_text(json.dumps(spec | more, indent=2))
    (folder / "collections" / "lists.toml").write_text(
        "\n".join([f'base_url = "{servers.chain.url}"', *steps])
    )


def write_loop(folder: Path, count: int, servers: Servers) -> None:
    (folder / "collections" / "loop.toml").write_text(
        f'[[step]]\nfor_each = {{ id = {[*range(count)]} }}\nurl = "{servers.bodies.url}/items/<<id>>"\n'
        'check = "$.items[0].id == <<id>>"\ncollect = { ids = "$.items[*].id" }\n'
    )


def write_lists(folder: Path, megabytes: int, servers: Servers) -> None:
    checks = [
        "each $.items[*].id in $.items[*].id",
        "$.items[*].name includes $.items[::-1].name",
        "$.items is unique",
        "$.items[*].id is ascending",
        "$.items[?@.id >= count($.items[*])] not exists",
    ]
    (folder / "collections" / "lists.toml").write_text(
        f'[[step]]\nurl = "{servers.bodies.url}/big/{megabytes}"\ncheck = {json.dumps(checks)}\n'
    )
    measure([[WASPTUI, "run"]], folder)  # the server makes a body when it is first asked for


def write_postman(folder: Path, count: int, servers: Servers) -> None:
    def request(number: int) -> dict[str, object]:
        script = [
            'pm.test("It is there", () => pm.response.to.have.status(200));',
            f'pm.test("Its name", () => pm.expect(pm.response.json().name).to.eql("Thing {number}"));',
            f'pm.environment.set("id{number + 1}", pm.response.json().next);',
        ]
        return {
            "name": f"Thing {number}",
            "request": {"method": "GET", "url": f"{servers.chain.url}/things/{{{{id{number}}}}}"},
            "event": [{"listen": "test", "script": {"exec": script}}],
        }

    folders = [
        {"name": f"From {at}", "item": [*map(request, range(at, at + 5))]} for at in range(0, count, 5)
    ]
    info = {
        "name": "Things",
        "schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json",
    }
    collection = {"info": info, "item": folders, "variable": [{"key": "id0", "value": "1"}]}
    (folder / "postman.json").write_text(json.dumps(collection))


def write_nested_spec(folder: Path, operations: int, servers: Servers) -> None:
    fields = {"id": {"type": "integer"}, "name": {"type": "string", "maxLength": 20}}
    one = {"type": "object", "required": ["name"], "properties": fields}
    paths = {}
    for tree in range(operations // 20):
        path, parameters = "", []
        for name in (f"{level}{tree}" for level in ("shop", "aisle", "rack", "box")):
            path += f"/{name}s"
            paths[path] = {
                "parameters": parameters,
                "get": operation(f"list_{name}", "200", {"type": "array", "items": one}),
                "post": operation(f"create_{name}", "201", one, body=one),
            }
            path += f"/{{{name}_id}}"
            key = {"name": f"{name}_id", "in": "path", "required": True, "schema": {"type": "integer"}}
            paths[path] = {
                "parameters": (parameters := [*parameters, key]),
                "get": operation(f"read_{name}", "200", one),
                "put": operation(f"replace_{name}", "200", one, body=one),
                "delete": operation(f"delete_{name}", "200", one),
            }
    spec = {"openapi": "3.0.3", "info": {"title": "Shops", "version": "1"}, "paths": paths}
    (folder / "spec.json").write_text(json.dumps(spec | {"servers": [{"url": servers.chain.url}]}))


def operation(name: str, status: str, answer: object, body: object = None) -> dict[str, object]:
    def content(schema: object) -> dict[str, object]:
        return {"description": "A thing", "content": {"application/json": {"schema": schema}}}

    responses = {status: content(answer), "404": {"description": "No such thing"}}
    return {"operationId": name, "responses": responses} | ({"requestBody": content(body)} if body else {})


REPORTS = [f"run --report-{kind} {OUT}/report.{kind}" for kind in ("json", "junit", "html")]
ALL_REPORTS = "run" + "".join(each.removeprefix("run") for each in REPORTS)

# Each subject's writer, small size, unit and commands.
SUBJECTS: dict[str, tuple[Callable[[Path, int, Servers], None], int, str, list[str]]] = {
    "steps": (write_steps, 1000, "steps", ["run", "validate", *REPORTS, "export collections"]),
    "body": (write_body, 5, "MB body", ["run", REPORTS[-1]]),
    "bodies": (write_bodies, 40, "bodies of 1 MB", [ALL_REPORTS]),
    "rows": (write_rows, 5000, "rows", [f"{FIRST}run", "run", REPORTS[0]]),
    "history": (write_history, 100, "stored runs", ["history", "history -n 1000", "history last", "run"]),
    "spec": (
        write_spec,
        100,
        "operations",
        [f"import spec.json --out {OUT}", "coverage spec.json", f"generate spec.json --out {OUT}"],
    ),
    "loops": (write_loop, 500, "items in a loop", ["run"]),
    "lists": (write_lists, 1, "MB list", ["run"]),
    "scripts": (write_postman, 100, "requests with scripts", [f"import postman.json --split --out {OUT}"]),
    "nested": (write_nested_spec, 40, "nested operations", [f"generate spec.json --out {OUT}"]),
}


def new_workspace(parent: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=parent))
    (folder / "collections").mkdir()
    (folder / "wasptui.toml").touch()
    return folder


def figures(command: str, folder: Path, runs: int) -> Figures | None:
    results = []
    for _ in range(runs):
        shutil.rmtree(folder / OUT, ignore_errors=True)
        if command.startswith(FIRST):
            shutil.rmtree(folder / ".wasptui", ignore_errors=True)
        results.append(result := measure([[WASPTUI, *command.removeprefix(FIRST).split()]], folder))
        if result.exit_code:
            last_line = result.output.rpartition("\n")[2]
            print(f"`wasptui {command}` exited with {result.exit_code}: {last_line}", file=sys.stderr)
            return None
    return Figures(median(each.seconds for each in results), median(each.megabytes for each in results))


def print_row(label: str, command: str, small: Figures | None, large: Figures | None) -> None:
    cells = [
        f"{each.seconds:.2f} s, {each.megabytes:,.0f} MB" if each else "failed" for each in (small, large)
    ]
    growth = [f"{b / a:.1f}x" for a, b in zip(small, large, strict=True)] if small and large else ["", ""]
    print("|", " | ".join([label, f"`{command}`", *cells, *growth]), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")

    print(f"| Median of {options.runs} | Command | Small | Large | Time grows | Memory grows |")
    print("| --- | --- |" + " ---: |" * 4)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinding stops the programs that were started
    has_failed = False
    with (
        closing(ChainServer()) as chain,
        closing(Server()) as bodies,
        tempfile.TemporaryDirectory() as parent,
    ):
        servers = Servers(chain, bodies)
        # This compiles bytecode and fills the disk cache.
        modules = "import compileall, wasptui; compileall.compile_dir(wasptui.__path__[0], quiet=2)"
        measure([[sys.executable, "-c", modules]], Path(parent))
        chosen = [(write_steps, 1, "steps", ["run"]), *(SUBJECTS[key] for key in options.only)]
        for write, size, unit, commands in chosen:
            folders = {each: new_workspace(parent) for each in (size, 10 * size)}
            for each, folder in folders.items():
                write(folder, each, servers)
            for command in commands:
                small, large = (figures(command, folder, options.runs) for folder in folders.values())
                has_failed |= not (small and large)
                print_row(f"{size:,} and {10 * size:,} {unit}", command, small, large)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
