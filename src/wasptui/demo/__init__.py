"""A small shop API, and a workspace of the example collections to try on it."""

import shutil
from pathlib import Path

from wasptui.core.collection.workspace import COLLECTIONS_FOLDER, WORKSPACE_FILE

_IN_WHEEL = Path(__file__).with_name(COLLECTIONS_FOLDER)
EXAMPLES = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / COLLECTIONS_FOLDER
SPEC = Path(__file__).with_name("openapi.json")


def create_workspace(folder: Path, url: str) -> None:
    shutil.copytree(EXAMPLES, folder / COLLECTIONS_FOLDER, copy_function=shutil.copyfile)
    shutil.copyfile(SPEC, folder / SPEC.name)
    (folder / ".env").write_text("SHOP_PASSWORD=correct-horse-battery\n")
    (folder / WORKSPACE_FILE).write_text(
        f'default_env = "dev"\nopenapi = "{SPEC.name}"\n\n'
        f'[env.dev]\nbase_url = "{url}"\nsecrets = {{ password = "SHOP_PASSWORD" }}\n'
    )
