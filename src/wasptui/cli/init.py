"""`wasptui init`."""

import argparse
import os
import sys

from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core.collection.discovery import toml_files
from wasptui.core.collection.workspace import COLLECTIONS_FOLDER, STARTER, WORKSPACE_FILE, find_workspace
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import ignore_in_git, write_atomically
from wasptui.core.text import display_path

FIRST_COLLECTION = """\
name = "First test"

[[step]]
name = "The API answers"
url = "/"
check = ["status == 200", "duration < 2000"]
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", type=arguments.absolute, help="where (this folder)")


def execute(options: argparse.Namespace) -> int:
    output = Output(sys.stdout)
    collections = options.folder / COLLECTIONS_FOLDER
    files = {options.folder / WORKSPACE_FILE: STARTER}
    if not any(toml_files(collections)):
        files[collections / "first.toml"] = FIRST_COLLECTION
    is_first_time = not os.path.exists(options.folder / WORKSPACE_FILE)
    try:
        collections.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            is_new = not path.exists()
            if is_new:
                write_atomically(path, content.encode())
            output.line("created " if is_new else "kept    ", display_path(path))
        if ignore_in_git(options.folder / ".env"):
            output.line("added   .env to .gitignore")
    except OSError as error:
        raise LoadError(Problem(f"cannot be written: {error.strerror}", options.folder)) from None
    if is_first_time:
        find_workspace(options.folder)  # which moves the state of earlier runs here
    output.line(f"Set base_url in {WORKSPACE_FILE}, then open the workbench with: wasptui")
    return 0
