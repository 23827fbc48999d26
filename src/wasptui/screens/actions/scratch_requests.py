"""Sending a request that is in no file, and keeping it as a step."""

import re
from typing import Any

from wasptui.core.collection import format
from wasptui.core.collection.workspace import WORKSPACE_FILE
from wasptui.core.editing import changes, request_line
from wasptui.core.editing.environments import FIRST_ENVIRONMENT
from wasptui.core.errors import WasptuiError
from wasptui.core.importers.curl_start import starts_with_curl
from wasptui.core.model.steps import Collection
from wasptui.core.protocols.network import urls
from wasptui.screens.actions import action
from wasptui.screens.actions.environments import save_environment
from wasptui.screens.actions.files import new_collection
from wasptui.screens.actions.importing import paste_curl
from wasptui.screens.actions.running import send_step
from wasptui.screens.context import Context, Flow
from wasptui.screens.dialogs import Prompt


@action
def scratch(ui: Context, pasted: str = "") -> Flow[None]:
    if starts_with_curl(pasted):
        yield from paste_curl(ui, pasted)
        return
    state = ui.state
    hint = 'GET /users, a URL, or POST /users X-Trace: 1 {"name": "Ada"}'

    def accept(typed: str) -> dict[str, Any] | str:
        if starts_with_curl(typed):
            return typed
        if state.run:  # the row of a scratch request in flight would show its result under the new one's name
            raise WasptuiError(
                f"A run is under way; wait, or esc and {ui.keymap.label('cancel_run')} cancels it"
            )
        return request_line.step_from_line(typed)

    table = yield Prompt(
        "Send",
        " ".join(pasted.split("\n")).strip(),
        hint,
        accept=accept,
        completes_as="Request",
        earlier=state.scratch_lines,
        verb="send",
    )
    if isinstance(table, str):
        yield from paste_curl(ui, table)
        return
    if ui.opened.collection is None:
        state.opened = state.blank
    opened = ui.opened
    if table["url"].startswith("/") and not state.target.base_url(opened.without_scratch):
        base_url = yield Prompt("Base URL", "", "http://localhost:8000", accept=request_line.whole_url)
        opened.change(_with_base_url(opened.without_scratch, base_url))
    if opened.has_worked_on_scratch:
        ui.say(
            f"This replaces the scratch request that you had edited; {ui.keymap.label('undo')} brings it back"
        )
    opened.set_scratch(table)
    opened.cursor = len(opened.step_states) - 1
    ui.panes.show_tab("response")
    yield from ui.flow_of("transcript", True) if "websocket" in table else send_step(ui)


def _with_base_url(collection: Collection, base_url: str | None) -> Collection:
    head = changes.with_keys(collection.written, {"base_url": base_url}, format.COLLECTION.keys or ())
    return changes.change_head(collection, head)


@action
def keep_scratch(ui: Context) -> Flow[None]:
    opened = ui.opened
    if opened.scratch is None:
        raise WasptuiError(f"There is no scratch request; {ui.keymap.label('scratch')} sends one")
    was_fresh = not opened.is_stale(opened.step_states[-1])
    is_first = not (ui.state.index.by_path or ui.state.workspace.environments)
    if opened is ui.state.blank:
        yield from new_collection(ui)
    step_state, table = opened.step_states[-1], opened.scratch
    collection = opened.without_scratch
    base_url = ui.state.target.base_url(collection)
    if (
        not base_url
        and urls.is_absolute(table.get("url", ""))
        and (origin := re.match(r"\w+://[^/?#@]+(?=/)", table["url"]))
    ):
        base_url = origin[0]
        collection = _with_base_url(collection, base_url)
    if base_url and table.get("url", "").startswith(base_url.rstrip("/") + "/"):
        table = {**table, "url": table["url"].removeprefix(base_url.rstrip("/"))}
    opened.keep_scratch(changes.insert_step(collection, step_state.step.index, table))
    is_moved = is_first and base_url and (yield from _move_to_an_environment(ui, base_url))
    if was_fresh:
        opened.mark_result_current(step_state)
    opened.cursor, ui.panes.focus = step_state.step.index, "steps"
    aside = f". The base URL is in {WORKSPACE_FILE}" if is_moved else ""
    ui.say(f"Kept as step {step_state.step.index + 1}; {ui.keymap.label('save')} saves it{aside}")


def _move_to_an_environment(ui: Context, base_url: str) -> Flow[bool]:
    """A collection's base URL beats every environment's, so a later `--env staging` would test this server."""
    is_saved = yield from save_environment(ui, FIRST_ENVIRONMENT, {}, {"base_url": base_url})
    if is_saved:
        ui.opened.change(_with_base_url(ui.opened.without_scratch, None))
    return is_saved
