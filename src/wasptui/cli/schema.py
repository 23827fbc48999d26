"""`wasptui schema`."""

import argparse
import json

from wasptui.core.collection.json_schema import FILES, schema_for


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="collection", choices=[*FILES], help="workspace is wasptui.toml"
    )


def execute(options: argparse.Namespace) -> int:
    print(json.dumps(schema_for(options.file), indent=2))
    return 0
