"""Bringing requests in, from a file, a folder, a URL or a pasted curl command."""

import os
from typing import Any

from wasptui.core import text
from wasptui.core.collection.loading import method_of
from wasptui.core.editing import changes
from wasptui.core.errors import ParseError, WasptuiError
from wasptui.core.importers.curl_start import starts_with_curl
from wasptui.core.protocols.network import urls
from wasptui.screens.actions import action
from wasptui.screens.context import Context, Flow, Work
from wasptui.screens.dialogs import Choice, Prompt, page
from wasptui.screens.views.common import paragraph
lazy from wasptui.core.drafts.extract_secrets import SecretKeeper
lazy from wasptui.core.drafts.model import Imported
lazy from wasptui.core.importers.curl import import_curl
lazy from wasptui.core.importers.fetching import shown_url
lazy from wasptui.core.importers.pipeline import import_source, joined
lazy from wasptui.core.importers.splitting import can_be_split
lazy from wasptui.core.importers.uploads import hold_files
lazy from wasptui.core.importers.writer import Written, drop_unsound, write_imported

type _Line = tuple[str, str, str]  # its text, its role, and what leads it


class _SourcePrompt(Prompt):
    """Asks what to import, or takes a pasted curl command."""

    async def paste(self, text: str) -> None:
        """A command goes on as it is, because one line cannot hold its line breaks."""
        await (self.ui.finish(text) if starts_with_curl(text) else super().paste(text))


@action
def import_requests(ui: Context) -> Flow[None]:
    hint = "a file, a folder or a URL, or paste a curl command"
    source: str = yield _SourcePrompt("Import", "", hint, accept=_accept, verb="import")
    if starts_with_curl(source):
        yield from paste_curl(ui, source)
        return
    state, folder = ui.state, ui.state.index.folder
    environment = state.target.environment.name or None
    imported: Imported = yield Work(lambda: joined([import_source(source, folder, environment)]))
    is_split = False
    if can_be_split(imported):
        options = {"enter": "keep them together", "s": "a file for each"}
        is_split = (yield Choice("It has folders.", options)) == "s"
    opened_paths = list(state.index.by_path)  # one that is not saved yet has its name too
    written: Written = yield Work(
        lambda: write_imported(imported, folder, environment, opened_paths, state.workspace.root, is_split)
    )
    state.reload_workspace()
    yield from ui.look_now()
    if first := next(
        (state.index.by_path[path] for path in written.files if path in state.index.by_path), None
    ):
        state.opened, ui.panes.focus = first, "steps"
    lines = [(line, "plain", "") for line in written.lines()]
    lines += ((f"Not read: {problem}", "failed", "") for problem in imported.problems)
    if written.account.todos:
        lines.append((f"{ui.keymap.label('next_failure')} goes from todo to todo", "strong", ""))
    lines += _listed(written.left_out)
    lines += ((line, role, "") for line, role in written.account.lines())
    name = shown_url(source) if urls.is_absolute(source) else os.path.basename(source)
    yield from _show(f"Imported {name}", lines)


def _accept(typed: str) -> str:
    if starts_with_curl(typed):
        return typed
    name = typed.strip().strip("'\"")  # a file dropped on a terminal arrives in quotes
    if not name:
        raise ParseError("Give a file, a folder or a URL, or paste a curl command")
    if urls.is_absolute(name):
        return name
    if not os.path.exists(path := os.path.abspath(os.path.expanduser(name))):
        raise ParseError(f"There is no file {name}")
    return path


def _listed(left_out: list[str]) -> list[_Line]:
    heading = [("Not converted, or to look at:", "skipped", "")] if left_out else []
    return [*heading, *((line, "plain", "- ") for line in left_out)]


def _show(title: str, lines: list[_Line]) -> Flow[None]:
    yield page(
        title,
        lambda width: [
            node for line, role, lead in lines for node in paragraph(line, width, role, [(lead, "dim")])
        ],
    )


def paste_curl(ui: Context, pasted: str) -> Flow[None]:
    """Nothing is sent or saved. Saving offers to move its credentials to .env."""
    state = ui.state
    imported: Imported = yield Work(lambda: _read_curl(ui, pasted))
    tables = [step.table for step in imported.collections[0].steps]
    notes = [state.target.masker.mask(note) for note in imported.left_out]
    if ui.opened.collection is None or ui.opened is state.blank:
        if state.run:
            raise WasptuiError(f"A run is under way; wait, or {ui.keymap.label('cancel_run')} cancels it")
        if len(tables) > 1:
            raise WasptuiError(
                f"{len(tables)} commands need a collection; {ui.keymap.label('new_collection')} creates one"
            )
        opened = state.opened = state.blank
        opened.set_scratch(tables[0])
        opened.cursor = len(opened.step_states) - 1
        done = f"A scratch request; {ui.keymap.label('send_step')} sends it, {ui.keymap.label('keep_scratch')} keeps it"
    else:
        opened, collection = ui.opened, ui.opened.without_scratch
        at = min(opened.cursor + 1, len(collection.steps))
        for offset, table in enumerate(tables):
            collection = changes.insert_step(collection, at + offset, _fitted(ui, table))
        opened.change(collection)
        opened.cursor = at
        added = f"step {at + 1}" if len(tables) == 1 else text.count(len(tables), "step")
        done = f"Added {added}; {ui.keymap.label('send_step')} sends, {ui.keymap.label('save')} saves"
    ui.panes.show_tab("request")
    ui.state.follows_run, ui.panes.focus = False, "steps"
    ui.say(done, "passed")
    if notes:
        yield from _show("Pasted", [(done, "plain", ""), *_listed(notes)])


def _read_curl(ui: Context, pasted: str) -> Imported:
    try:
        imported = import_curl(pasted)
    except ParseError as error:
        raise ParseError(f"Not pasted: {error}") from None
    draft, keeper = imported.collections[0], SecretKeeper()
    drop_unsound(draft, imported.left_out)
    if not draft.steps:
        raise ParseError(imported.left_out[-1])
    for step in draft.steps:
        imported.left_out += hold_files(step)
        keeper.hide(step.table)
        if step.table["name"].startswith(f"{method_of(step.table)} /"):  # the row says as much
            del step.table["name"]
    ui.state.target.masker.add(list(keeper.secrets.values()))
    return imported


def _fitted(ui: Context, table: dict[str, Any]) -> dict[str, Any]:
    collection = ui.opened.without_scratch
    base_url = (ui.state.target.base_url(collection) or "").rstrip("/")
    if base_url and table["url"].startswith(f"{base_url}/") and not table["url"].startswith(f"{base_url}//"):
        return {**table, "url": table["url"].removeprefix(base_url)}
    if collection.settings.auth and "auth" not in table:  # they are for the collection's own server
        return changes.step_with(table, {"auth": {"type": "none"}})
    return table
