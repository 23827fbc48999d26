"""`wasptui links`."""

import argparse
import re
import sys
from pathlib import Path

from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core import selection
from wasptui.core.collection.discovery import Found
from wasptui.core.collection.workspace import Workspace, default_collections_folder
from wasptui.core.errors import LoadError
from wasptui.core.reports import json_report
from wasptui.server.links import Kind, Links, Urls

_ROTATIONS: dict[str, tuple[list[Kind], str]] = {
    "--rotate": (["token", "slug"], "replace these links; the old ones stop working at once"),
    "--rotate-trigger": (["token"], "replace only the trigger URLs"),
    "--rotate-report": (["slug"], "replace only the report and status URLs"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_shared_options(parser)
    for flag, (kinds, job) in _ROTATIONS.items():
        parser.add_argument(flag, action="append_const", const=kinds, dest="rotate", default=[], help=job)
    parser.add_argument("--json", action="store_true", help="write JSON")


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=arguments.absolute, metavar="PATH", help="a file or a folder (collections/)"
    )
    parser.add_argument(
        "--public-url",
        type=_public_url,
        metavar="URL",
        help="where callers reach the server, as behind a proxy",
    )


def _public_url(text: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", text, re.ASCII):
        raise argparse.ArgumentTypeError("must look like https://tests.example.com, with no query")
    return text.rstrip("/")


def collection_files(path: Path | None) -> tuple[Workspace, Found, list[Path]]:
    """A broken file has links too: they must not change while it is being mended."""
    workspace, found = selection.find([path] if path else [])
    files = sorted({*(each.path for each in found.collections), *filter(Path.is_file, found.broken)})
    if not files:
        raise LoadError(*found.problems)
    return workspace, found, files


def folders_of(files: list[Path], path: Path | None) -> list[Path]:
    """The folder that was asked for, and those below it that hold a collection."""
    top = path or default_collections_folder()
    return sorted({folder for file in files for folder in file.parents if folder.is_relative_to(top)})


def execute(options: argparse.Namespace) -> int:
    workspace, _, files = collection_files(options.path)
    store = Links(workspace)
    rotated = [kind for kinds in options.rotate for kind in kinds]
    if rotated:  # or the old link of a file that comes back would work again
        store.forget_missing()
    links = store.ensure([*files, *folders_of(files, options.path)], rotated)
    urls = Urls(options.public_url or store.base_url)
    entries = [
        {
            "path": link.path,
            "trigger_url": urls.trigger(link.token),
            "report_url": urls.report(link.slug),
            "status_url": urls.status(link.slug),
        }
        for link in links
    ]
    if options.json:
        listed = {"collections": entries[: len(files)], "folders": entries[len(files) :]}
        sys.stdout.buffer.write(json_report.render(listed))
        return 0
    output = Output(sys.stdout)
    for at, entry in enumerate(entries):
        folder = "" if at < len(files) else "  every collection in the folder"
        output.line((entry["path"], "strong"), (folder, "dim"))
        for name in ("trigger", "report", "status"):
            output.line((f"  {name:9}", "dim"), entry[f"{name}_url"])
    output.line(("A trigger URL is a secret: whoever POSTs to it starts a run.", "dim"))
    return 0
