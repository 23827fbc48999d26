"""Saving, quitting and coming back, none of which may lose work."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from wasptui.core import text
from wasptui.core.collection.source import Source
from wasptui.core.editing import changes, git, literals
from wasptui.core.editing.document import ChangedOnDisk, Document, Version
from wasptui.core.editing.drafts import Draft
from wasptui.core.errors import WasptuiError
from wasptui.screens.dialog import Flow, Work
from wasptui.screens.dialogs import Choice, page
from wasptui.screens.editor import Editor
from wasptui.state.bench import Bench
from wasptui.state.sheet import Sheet
from wasptui.views.common import diff_rows
from wasptui.widgets.rows import Node, line

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


def save(ui: Workbench) -> Flow[None]:
    sheet = ui.sheet
    if sheet is ui.bench.blank or (
        sheet.slot and sheet.is_scratch(sheet.slot) and not sheet.document.is_unsaved
    ):
        raise WasptuiError(
            f"A scratch request is in no file; {ui.keymap.label('keep_scratch')} keeps it as a step"
        )
    if sheet.document.is_unsaved:
        yield from save_sheet(ui, sheet)
    else:
        ui.say("Nothing to save")


def save_all(ui: Workbench) -> Flow[None]:
    unsaved, saved = ui.bench.unsaved, 0
    for sheet in unsaved:
        saved += yield from save_sheet(ui, sheet)
    if len(unsaved) != 1:  # a single save has said more already
        ui.say(f"Saved {text.count(saved, 'collection')}", "passed")


def save_sheet(ui: Workbench, sheet: Sheet) -> Flow[bool]:
    """False if the file on disk was taken instead."""
    moved = yield from _offer_to_move_literals(ui, sheet)
    while sheet.document.is_unsaved:
        try:
            yield Work(sheet.document.save)
        except ChangedOnDisk:
            if not (yield from _settle_conflict(ui, sheet, "overwrite with mine")):
                return False
    ui.say(
        f"Saved {ui.bench.shelf.name_of(sheet.path)}{moved}",
        "skipped" if moved.endswith("still there") else "passed",
    )
    return True


def _offer_to_move_literals(ui: Workbench, sheet: Sheet) -> Flow[str]:
    """Gives the end of the message about the save."""
    bench, collection = ui.bench, sheet.document.version.collection
    found: dict[str, tuple[str, literals.Literal]] = {}
    for step in (None, *collection.steps) if collection else ():
        place = f"Step {step.index + 1}" if step else "The head"
        for literal in literals.find_literals(step.written if step else sheet.without_scratch.written):
            if literal.value not in bench.declined_literals:
                found.setdefault(literal.value, (place, literal))
    moved, answer = [], ""
    for place, literal in found.values():
        if not answer.isupper():
            options = {"m": "move it to .env", "k": "keep it"} | (
                {"M": "move all", "K": "keep all"} if len(found) > 1 else {}
            )
            answer = yield Choice(f"{place} of {sheet.path.name} holds a literal {literal.name}.", options)
        if answer in "mM":
            moved.append(_move_to_dotenv(bench, sheet, literal))
        else:
            bench.declined_literals.add(literal.value)
    if not moved:
        return ""
    names = ", ".join(f"<<{literal.name}>>" for literal in moved)
    lines = enumerate(sheet.without_scratch.source.text.split("\n"), 1)
    left = [str(number) for number, line in lines if any(literal.value in line for literal in moved)]
    done = f"; {text.display_path(bench.workspace.dotenv_file)} now holds {names}"
    if not left:
        return done
    return f"{done}. Before you commit, look at line {', '.join(left[:5])}: the same text is still there"


def _move_to_dotenv(bench: Bench, sheet: Sheet, literal: literals.Literal) -> literals.Literal:
    collection = sheet.without_scratch
    taken = {
        *bench.variables(sheet).bindings(),
        *(name for step in collection.steps for name in step.extract),
    }
    if collection.vars.get(literal.name) == literal.value:  # the secret takes that variable's place
        taken.remove(literal.name)
    literal = literals.store_secret(bench.workspace, bench.session.environment, literal, taken)
    bench.reload_workspace()
    collection = changes.change_head(collection, literals.with_reference(collection.written, literal))
    for step in collection.steps:
        if (table := literals.with_reference(step.written, literal)) != step.written:
            collection = changes.change_step(collection, step.index, table)
    sheet.change(collection)
    return literal


def _settle_conflict(ui: Workbench, sheet: Sheet, keeping: str) -> Flow[bool]:
    """True if the edits are kept."""
    document, disk = sheet.document, sheet.document.conflict
    assert disk
    is_gone = disk == Version()

    def rows(_: int) -> list[Node]:
        return diff_rows(disk.text or "", document.version.text or "", ui.bench.masker, ("on disk", "yours"))

    texts = document.version.text, document.saved_text, disk.text
    merged = yield Work(lambda: Version.of(document.path, both) if (both := git.merge(*texts)) else Version())
    options = (
        ({"m": "merge both"} if merged.collection else {})
        | {"k": keeping}
        | ({} if is_gone else {"t": "take the disk's"})
    )
    title = f"{sheet.path.name} {'was deleted' if is_gone else 'changed'} on disk while you had edits"
    if (answer := (yield Choice("", options, title, rows, "later"))) != "t":
        document.keep_mine()
        if answer == "m":
            document.change(merged)
            sheet.sync()
        return True
    document.take(disk)
    sheet.sync()
    ui.say(f"Took the file on disk; {ui.keymap.label('undo')} restores your version")
    return False


def show_changes(ui: Workbench) -> Flow[None]:
    document = ui.sheet.document
    if document.conflict:
        yield from _settle_conflict(ui, ui.sheet, "keep mine")
    elif document.is_unsaved:
        texts = document.saved_text or "", document.version.text or ""
        yield page(
            f"What a save would change in {document.path.name}",
            lambda _: diff_rows(*texts, ui.bench.masker, ("on disk", "yours")),
        )
    else:
        ui.say("A save would change nothing")


def quit(ui: Workbench) -> Flow[None]:
    bench = ui.bench
    if unsaved := bench.unsaved:
        names = text.shorten(", ".join(bench.shelf.name_of(sheet.path) for sheet in unsaved), 200)
        if (yield Choice(f"Unsaved: {names}.", {"s": "save and quit", "d": "discard and quit"})) == "s":
            yield from save_all(ui)
    elif any(sheet.has_worked_on_scratch for sheet in (bench.blank, *bench.shelf.ordered)):
        yield Choice("A scratch request that you edited is in no file.", {"d": "discard it and quit"})
    ui.watcher.keeps_drafts = False
    bench.drafts.store([])
    ui.app.exit()


def restore_drafts(ui: Workbench) -> Flow[None]:
    """One lost workbench at a start, so that two drafts of a file never meet."""
    bench = ui.bench
    orphans = bench.drafts.adopt_orphans()
    if not orphans:
        return
    file, drafts = next(iter(orphans.items()))

    def rows(_: int) -> list[Node]:
        nodes: list[Node] = []
        for draft in drafts:
            nodes.append(line("no collection" if _is_blank(draft) else draft.file, "strong"))
            if draft.text != draft.saved_text:
                nodes += diff_rows(
                    draft.saved_text or "", draft.text or "", bench.masker, ("saved", "draft")
                )[1:]
            nodes += [line("a scratch request", "dim")] * bool(draft.scratch)
            nodes += (
                [line(f"still being typed: {', '.join(draft.typing['typed'])}", "dim")]
                if draft.typing
                else []
            )
            nodes.append(line())
        return nodes

    title = "The last workbench ended with unsaved work"
    answer = yield Choice(
        "", {"enter": "restore it", "ctrl+d": "discard it"}, title, rows, "ask me next time"
    )
    restored = [(_restore(ui, draft), draft.typing) for draft in drafts] if answer == "enter" else []
    sheet, typing = max(restored, key=lambda pair: bool(pair[1]), default=(bench.sheet, None))
    bench.sheet = sheet
    try:
        bench.store_drafts(typing)
        bench.drafts.discard(file)
    except OSError:
        pass  # the old draft stays, and is offered again
    if typing and sheet.collection:
        sheet.cursor = min(typing["index"] or 0, max(0, len(sheet.slots) - 1))
        yield Editor(**typing)


def _is_blank(draft: Draft) -> bool:
    return Path(draft.file).name.startswith(".")


def _restore(ui: Workbench, draft: Draft) -> Sheet:
    bench = ui.bench
    path = Path(os.path.normpath(bench.workspace.root / draft.file))
    if _is_blank(draft):
        sheet, path = bench.blank, bench.blank.path
    else:
        sheet = bench.shelf.sheets.get(path) or bench.shelf.add(Sheet(Document(path, Version.on_disk(path))))
    document, disk = sheet.document, sheet.document.version
    document.scratch = Source(path, draft.scratch).parse() if draft.scratch else None
    if draft.text is not None and (draft.text != draft.saved_text or draft.typing):
        document.change(Version.of(path, draft.text))
        document.saved_text = draft.saved_text
        if disk.text == draft.text:
            document.saved_text = disk.text
        elif disk.text != draft.saved_text:
            document.conflict = disk
    sheet.sync()
    return sheet
