"""Creating, moving and deleting collections, and handing one to $EDITOR."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING
lazy import shutil

from textual.app import SuspendNotSupported

from wasptui.core.collection.workspace import STARTER
from wasptui.core.editing.document import Document, Version
from wasptui.core.editing.spelling import spell_members
from wasptui.core.errors import WasptuiError
from wasptui.core.files import write_atomically
from wasptui.screens.actions.saving import save_sheet
from wasptui.screens.dialog import Flow
from wasptui.screens.dialogs import Choice, Prompt
from wasptui.state.sheet import Sheet

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


def _with_file(ui: Workbench) -> Sheet:
    if ui.sheet is ui.bench.blank:
        raise WasptuiError(f"No collection is open; {ui.keymap.label('new_collection')} creates one")
    return ui.sheet


def new_collection(ui: Workbench) -> Flow[None]:
    """A scratch request that had no collection moves into the new one, with all that it captured."""
    bench = ui.bench
    path = yield Prompt(
        "New collection",
        "",
        "a file name, such as orders or shop/orders",
        accept=bench.shelf.path_for,
        verb="create",
    )
    name = spell_members({"name": path.stem.replace("_", " ").replace("-", " ").capitalize()})
    sheet = bench.blank
    if ui.sheet is sheet:
        document = Document(path, Version.of(path, name + sheet.without_scratch.source.text))
        document.scratch, sheet.document = sheet.scratch, document
        bench.blank = bench.new_blank()
    else:
        sheet = Sheet(Document(path, Version.of(path, name)))
    sheet.document.saved_text = None
    sheet.sync()
    bench.sheet, ui.panes.focus = bench.shelf.add(sheet), "steps"


def move_collection(ui: Workbench) -> Flow[None]:
    sheet, shelf = _with_file(ui), ui.bench.shelf
    target = yield Prompt(
        "Move to", shelf.name_of(sheet.path).removesuffix(".toml"), accept=shelf.path_for, verb="move"
    )
    shelf.remove(sheet)
    try:
        sheet.document.move(target)
    finally:
        shelf.add(sheet).sync()
    ui.say(f"Moved to {shelf.name_of(target)}")


def delete_collection(ui: Workbench) -> Flow[None]:
    sheet, bench = _with_file(ui), ui.bench
    name = bench.shelf.name_of(sheet.path)
    yield Choice(f"Delete {name}?", {"y": "delete"})
    try:
        trash = bench.workspace.make_state_folder() / "trash" / os.urandom(3).hex()
        trash.mkdir(parents=True)
        if sheet.document.is_unsaved:
            unsaved = (sheet.document.version.text or "").encode()
            write_atomically(trash / f"unsaved-{sheet.path.name}", unsaved)
        if sheet.path.exists(follow_symlinks=False):
            shutil.move(sheet.path, trash)
    except OSError as error:
        raise WasptuiError(f"Not deleted: {error.strerror}") from None
    bench.shelf.remove(sheet)
    bench.sheet = bench.first_sheet()
    ui.say(f"Deleted {name}; a copy is in {trash.relative_to(bench.workspace.root)}")


def revert(ui: Workbench) -> None:
    sheet = _with_file(ui)
    if not sheet.path.exists():
        raise WasptuiError("This collection is not on disk")
    sheet.document.take(Version.on_disk(sheet.path))
    sheet.sync()
    ui.say(f"Back to the file on disk; {ui.keymap.label('undo')} restores your edits")


def open_in_editor(ui: Workbench) -> Flow[None]:
    sheet = _with_file(ui)
    if sheet.document.is_unsaved:
        yield Choice("Your editor opens the file on disk.", {"s": "save first"})
        yield from save_sheet(ui, sheet)
    problems, slot = sheet.document.version.problems, sheet.slot
    number = sheet.without_scratch.line_of(slot.step) if slot and not sheet.is_scratch(slot) else 1
    yield from _edit_outside(ui, sheet.path, (problems[0].line or 1) if problems else number)


def edit_workspace(ui: Workbench) -> Flow[None]:
    workspace = ui.bench.workspace
    try:
        if not workspace.file.exists():
            workspace.root.mkdir(parents=True, exist_ok=True)
            write_atomically(workspace.file, STARTER.encode())
    except OSError as error:
        raise WasptuiError(f"{workspace.file.name} cannot be written: {error.strerror}") from None
    yield from _edit_outside(ui, workspace.file, 1)


def _edit_outside(ui: Workbench, path: Path, line: int) -> Flow[None]:
    failure = ""
    try:
        command = _editor_command(path, line)
        with ui.app.suspend():
            try:
                subprocess.call(command)
            except OSError as error:  # raised through suspend(), it would leave the screen suspended
                failure = f"{command[0]}: {error.strerror}"
            except KeyboardInterrupt:
                pass
    except (SuspendNotSupported, ValueError) as error:
        failure = str(error)
    if failure:
        raise WasptuiError(f"Your editor did not start ({failure}); set $EDITOR")
    yield from ui.watcher.look_now()


def _editor_command(path: Path, line: int) -> list[str]:
    command = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "") or ["vi"]
    program = Path(command[0]).name
    if program in ("code", "codium", "cursor"):
        return [*command, "--goto", f"{path}:{line}"]
    return (
        [*command, f"{path}:{line}"]
        if program in ("hx", "subl", "zed")
        else [*command, f"+{line}", str(path)]
    )
