"""Sending something, looking at the answer, and turning what is there into a test."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wasptui import clipboard
from wasptui.core import text, values
from wasptui.core.collection import format
from wasptui.core.collection.loading import listed
from wasptui.core.collection.variables import Binding
from wasptui.core.convert.curl_start import starts_with_curl
from wasptui.core.editing import changes, lines, proposing
from wasptui.core.errors import ParseError, WasptuiError
from wasptui.core.files import write_atomically
from wasptui.core.http import urls
from wasptui.core.http.messages import Response
from wasptui.core.masking import MASK
from wasptui.core.verdict.subjects import extract
from wasptui.screens.actions.converting import copy_step_as_curl, paste_curl
from wasptui.screens.actions.files import new_collection
from wasptui.screens.actions.running import send_step
from wasptui.screens.dialog import Flow, Work
from wasptui.screens.dialogs import Choice, Prompt
from wasptui.views.json_tree import Located, exact_path
from wasptui.views.response import Named
from wasptui.views.variables import Inspected

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench


def scratch(ui: Workbench, pasted: str = "") -> Flow[None]:
    if starts_with_curl(pasted):
        yield from paste_curl(ui, pasted)
        return
    bench = ui.bench
    hint = 'GET /users, a URL, or POST /users {"name": "Ada"}'

    def accept(typed: str) -> dict[str, Any] | str:
        if starts_with_curl(typed):
            return typed
        if bench.run:  # the row of a scratch request in flight would show its result under the new one's name
            raise WasptuiError(
                f"A run is under way; wait, or esc and {ui.keymap.label('cancel_run')} cancels it"
            )
        return proposing.step_from_line(typed)

    table = yield Prompt(
        "Send",
        " ".join(pasted.split("\n")).strip(),
        hint,
        accept=accept,
        completes_as="Request",
        earlier=bench.scratch_lines,
        verb="send",
    )
    if isinstance(table, str):
        yield from paste_curl(ui, table)
        return
    if ui.sheet.collection is None:
        bench.sheet = bench.blank
    sheet = ui.sheet
    if table["url"].startswith("/") and not bench.session.base_url(sheet.saved_form):
        base_url = yield Prompt("Base URL", "", "http://localhost:8000", accept=proposing.whole_url)
        _set_head(ui, base_url=base_url)
    if sheet.has_worked_on_scratch:
        ui.say(
            f"This replaces the scratch request that you had edited; {ui.keymap.label('undo')} brings it back"
        )
    sheet.set_scratch(table)
    sheet.cursor = len(sheet.slots) - 1
    ui.panes.show_tab("response")
    yield from send_step(ui)


def _set_head(ui: Workbench, **keys: Any) -> None:
    collection = ui.sheet.saved_form
    ui.sheet.change(
        changes.change_head(
            collection, changes.with_keys(collection.written, keys, format.COLLECTION.keys or ())
        )
    )


def keep_scratch(ui: Workbench) -> Flow[None]:
    sheet = ui.sheet
    if sheet.scratch is None:
        raise WasptuiError(f"There is no scratch request; {ui.keymap.label('scratch')} sends one")
    if sheet is ui.bench.blank:
        yield from new_collection(ui)
    slot, table = sheet.slots[-1], sheet.scratch
    was_fresh = not sheet.is_stale(slot)
    base_url = ui.bench.session.base_url(sheet.saved_form)
    if (
        not base_url
        and urls.is_absolute(table["url"])
        and (origin := re.match(r"\w+://[^/?#@]+(?=/)", table["url"]))
    ):
        _set_head(ui, base_url=(base_url := origin[0]))
    if base_url and table["url"].startswith(base_url.rstrip("/") + "/"):
        table = {**table, "url": table["url"].removeprefix(base_url.rstrip("/"))}
    grown = changes.insert_step(sheet.saved_form, slot.step.index, table)
    sheet.scratch = None
    sheet.change(grown)
    if was_fresh:
        sheet.vouch_for(slot)
    sheet.cursor, ui.panes.focus = slot.step.index, "steps"
    ui.say(f"Kept as step {slot.step.index + 1}; {ui.keymap.label('save')} saves it")


def _response(ui: Workbench) -> Response:
    if not (ui.slot.result and ui.slot.result.response):
        raise WasptuiError(f"There is no response yet; {ui.keymap.label('send_step')} sends the step")
    return ui.slot.result.response


def _under_cursor(ui: Workbench) -> Flow[tuple[str, Any, bool]]:
    """A check's subject, its value, and whether that subject yields a list of such values."""
    response, subject = _response(ui), ui.panes.detail.node.subject
    if isinstance(subject, Named):
        return subject.path, subject.value, False
    if isinstance(subject, Located):
        path = yield Work(lambda: exact_path(subject, lambda: response.json))
        return path or subject.root, subject.value, path is None
    if isinstance(subject, str) and not response.is_binary:
        return "body", subject, False
    raise WasptuiError("Move to the status, a header or a value first")


def _amend(ui: Workbench, **keys: Any) -> None:
    slot = ui.slot
    table = changes.step_with(slot.step.written, keys)
    changes.require(table, format.STEP)
    ui.sheet.set_step(slot, table)


def add_check(ui: Workbench) -> Flow[None]:
    subject, value, is_among = yield from _under_cursor(ui)
    known = {
        name: each.value for name, each in ui.sheet.scope.captured.items() if name not in ui.slot.step.extract
    }
    check = proposing.check_for(subject, value, is_among, known, ui.bench.session.masker)
    existing = listed(ui.slot.step.written.get("check"))
    if check not in existing:
        _amend(ui, check=[*existing, check])
    ui.say(f"{'Already checked' if check in existing else 'Added'}: {check}", "passed")


def extract_value(ui: Workbench) -> Flow[None]:
    subject, _, _ = yield from _under_cursor(ui)
    step, response = ui.slot.step, _response(ui)
    path = subject if subject.startswith("$") else f"@{subject}"

    def accept(typed: str) -> str:
        name = typed.strip().strip("<>{}")
        _amend(ui, extract={**step.extract, name: path})
        return name

    name = yield Prompt(
        f"Extract {text.shorten(path, 40)} as",
        proposing.variable_name(subject),
        accept=accept,
        verb="extract",
    )
    variables = ui.bench.variables(ui.sheet)
    value = extract(name, path, response, variables).value
    variables.protect(name, value)
    ui.sheet.scope.captured[name] = Binding(value, f"step {step.index + 1} {step.name}", was_extraction=True)
    ui.say(f"<<{name}>> = {ui.bench.masker.preview(value, 50)}", "passed")


def search(ui: Workbench) -> Flow[None]:
    yield from _narrow(
        ui, "search", Prompt("Search", "", on_change=partial(setattr, ui.details, "search"), verb="keep")
    )
    if ui.details.search:
        ui.say(
            f"{ui.keymap.label('next_failure')} next match, {ui.keymap.label('previous_match')} previous, esc clears"
        )


def filter(ui: Workbench) -> Flow[None]:
    def show(typed: str) -> None:
        ui.details.path_filter = "" if typed.strip() == "$" else typed.strip().removesuffix(".")

    start = ui.details.path_filter or "$."
    yield from _narrow(
        ui, "path_filter", Prompt("Filter", start, on_change=show, completes_as="Filter", verb="keep")
    )


def _narrow(ui: Workbench, setting: str, prompt: Prompt) -> Flow[None]:
    _response(ui)
    try:
        yield prompt
    except GeneratorExit:
        setattr(ui.details, setting, "")
        raise


def previous_match(ui: Workbench) -> None:
    outline, matches = ui.panes.detail, ui.details.matches
    if ui.details.search and matches:
        outline.reveal(matches[bisect_left(matches, outline.cursor) - 1])


def copy(ui: Workbench) -> Flow[None]:
    subject, masker = ui.panes.outline.node.subject, ui.bench.masker
    if isinstance(subject, Located | Named | Inspected):
        value = subject.value
        content = yield Work(
            lambda: value if isinstance(value, str) else values.dumps(masker.mask_value(value), indent=2)
        )
        yield from copy_text(ui, "the value", content)
    elif ui.panes.context == "response":
        if _response(ui).is_binary:
            raise WasptuiError(f"The body is binary; {ui.keymap.label('save_body')} writes it to a file")
        yield from copy_text(ui, "the body", _response(ui).text)
    else:
        yield from copy_step_as_curl(ui)


def copy_path(ui: Workbench) -> Flow[None]:
    path, _, _ = yield from _under_cursor(ui)
    yield from copy_text(ui, text.shorten(path, 30), path)


def copy_text(ui: Workbench, what: str, content: str) -> Flow[None]:
    content = yield Work(lambda: ui.bench.masker.mask(content))
    where = yield Work(lambda: clipboard.copy_with_a_program(content))
    if where is None:
        encoded = content.encode(errors="replace")
        if len(encoded) > clipboard.OSC52_BYTES:
            raise WasptuiError(
                f"Not copied: {text.size(len(encoded))} is more than a terminal takes; write it to a file"
            )
        ui.app.copy_to_clipboard(encoded.decode())
    done = (
        f"Copied {what} {where}"
        if where
        else f"Sent {what} to your terminal, which copies it if it allows OSC 52"
    )
    ui.say(done + f"; secrets are masked until {ui.keymap.label('reveal')} shows them" * (MASK in content))


def save_body(ui: Workbench) -> Flow[None]:
    import mimetypes

    response = _response(ui)

    def accept(typed: str) -> Path:
        if not typed.strip() or "\0" in typed:
            raise ParseError("give a file name")
        return Path(os.path.expanduser(typed.strip()))

    path = yield Prompt(
        "Write to",
        f"response{mimetypes.guess_extension(response.media_type) or '.bin'}",
        accept=accept,
        verb="write",
    )
    try:
        if path.exists():
            if not path.is_file():
                raise WasptuiError(f"Not written: {path} is not an ordinary file")
            yield Choice(f"{path} exists.", {"o": "overwrite"})
        yield Work(lambda: write_atomically(path, response.content, mode=0o600))
    except OSError as error:
        raise WasptuiError(f"Not written: {error.strerror}") from None
    ui.say(f"Wrote {text.size(len(response.content))} to {path.absolute()}", "passed")


def override(ui: Workbench) -> Flow[None]:
    subject, session = ui.panes.outline.node.subject, ui.bench.session
    if not isinstance(subject, Inspected):
        raise WasptuiError("Move to a variable first")
    shown = "" if subject.value is None else lines.show_value(subject.value)
    was_hidden = bool(session.masker.spans(shown))
    typed = yield Prompt(
        f"{subject.name} =",
        shown if ui.bench.masker.mask(shown) == shown else "",
        "empty ends the override",
        verb="override",
    )
    if typed:
        value = (
            typed if isinstance(subject.value, str) and not typed.startswith('"') else lines.read_value(typed)
        )
        session.overrides[subject.name] = Binding(value, "your override")
        if was_hidden:
            session.masker.add(value)
        ui.say(f"<<{subject.name}>> is overridden until you quit or switch environment")
    elif session.overrides.pop(subject.name, None):
        ui.say(f"<<{subject.name}>> is no longer overridden")
