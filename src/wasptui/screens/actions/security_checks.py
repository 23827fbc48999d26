"""Checking the API's security, and acting on the findings."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from textual import events

from wasptui.core import text
from wasptui.core.editing import changes
from wasptui.core.errors import ParseError, WasptuiError
from wasptui.keymap import key_name
from wasptui.screens.actions import action
from wasptui.screens.actions.navigation import read_everything
from wasptui.screens.actions.whole_suites import Suite, choose_suite
from wasptui.screens.context import Context, Dialog, DialogHost, Flow, Work
from wasptui.screens.dialogs import Option, Picker, Prompt
from wasptui.screens.footer import Hint
from wasptui.screens.state.open_collection import OpenCollection
from wasptui.widgets.outline import MOVES
from wasptui.widgets.rows import Piece
lazy from wasptui.core.security.findings import Finding, Progress, SecurityReport
lazy from wasptui.core.security.repeating import add_repeat, step_of
lazy from wasptui.core.security.run import SecurityRun
lazy from wasptui.screens.views.findings import finding_rows

_ADD, _PUBLIC, _ACCEPT = "a", "p", "A"


class _Probing(Dialog):
    """The answer is the report. Esc stops the run, and still waits for it: it says what was left behind."""

    def __init__(self, ui: Context, suite: Suite, other_env: str | None) -> None:
        """Raises LoadError."""
        self._wake = ui.wake
        self._progress: Progress | None = None
        self._task: asyncio.Task[object] | None = None
        self._is_stopping = False
        self._run = SecurityRun(
            suite.selection, suite.policy, source="workbench", other_env=other_env, on_progress=self._note
        )

    def _note(self, progress: Progress) -> None:
        self._progress = progress
        self._wake()

    async def open(self, ui: DialogHost) -> None:
        await super().open(ui)
        self._future = ui.state.engine.submit(self._execute())
        self._future.add_done_callback(lambda _: ui.from_any_thread(self._arrived))

    async def _execute(self) -> None:
        self._task = asyncio.current_task()
        with suppress(asyncio.CancelledError):
            await self._run.execute()

    async def _cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def _arrived(self) -> None:
        self._future.result()
        await self.ui.finish(self._run.report)

    async def press(self, event: events.Key) -> None:
        if event.key in ("escape", "ctrl+c") and not self._is_stopping:
            self._is_stopping = True
            self.ui.state.engine.submit(self._cancel())

    def footer(self) -> tuple[Sequence[Piece], Sequence[Hint]]:
        if self._is_stopping:
            return [("Stopping…", "accent")], []
        now = self._progress
        found = f" {now.done}/{now.total}, {text.count(now.findings, 'finding')}" if now else ""
        return [(f"Checking security…{found}", "accent")], [Hint("esc", "stop", "escape")]


class _Findings(Dialog):
    """The list stays open while its findings are acted on."""

    covers = "overlay"
    double_click_enters = True

    def __init__(self, report: SecurityReport) -> None:
        self._report = report
        self._rows = cache(partial(finding_rows, report))

    async def press(self, event: events.Key) -> None:
        key, outline = key_name(event), self.ui.panes.overlay
        name, finding = self.ui.keymap.action(key), outline.node.subject
        if finding and key == _ADD:
            await self.ui.drive(_add(self.ui, finding))
        elif finding and key in (_PUBLIC, _ACCEPT):
            await self.ui.drive(_excuse(self.ui, finding, is_public=key == _PUBLIC))
        elif name == "activate" or name in MOVES:
            outline.move("toggle_fold" if name == "activate" else name)
        elif name == "quit":
            await self.ui.abandon()
        else:
            await super().press(event)

    def draw(self) -> None:
        left = f"; {len(self._report.leftovers):,} left on the server" if self._report.leftovers else ""
        title = f"Security: {self._report.verdict}; {self._report.summary}{left}"
        self.ui.panes.show_overlay(title, self._rows(self.ui.panes.cover_width), self)

    def footer(self) -> tuple[Sequence[Piece], Sequence[Hint]]:
        keys = {_ADD: "add its test", _PUBLIC: "it is public", _ACCEPT: "accept"}
        hints = [Hint(key, does, key) for key, does in keys.items() if self.ui.panes.overlay.node.subject]
        return (), [Hint("enter", "details", "enter"), *hints, Hint("esc", "close", "escape")]


@action
def security_check(ui: Context) -> Flow[None]:
    suite = yield from choose_suite(ui, "security", "Send each request again, altered, to find holes in")
    selected, other_env = ui.state.target.environment.name, None
    others = [
        name
        for name, each in ui.state.workspace.environments.items()
        if name != selected and not each.production
    ]
    if others:
        options = [Option("No other user", None), *(Option(name, name) for name in others)]
        other_env = yield Picker("The environment for the same API as another user", options)
    report = yield (yield Work(lambda: _Probing(ui, suite, other_env)))
    yield from show_findings(ui, report)


def show_findings(ui: Context, report: SecurityReport) -> Flow[None]:
    yield from read_everything(ui)
    yield _Findings(report)


def _holder(ui: Context, finding: Finding) -> OpenCollection:
    opened = ui.state.index.by_path.get(ui.state.workspace.root / finding.path)
    if opened is None:
        raise WasptuiError(f"{finding.path} is outside what the workbench has open")
    return opened


def _select(ui: Context, opened: OpenCollection, index: int, done: str) -> None:
    ui.state.opened, opened.cursor, ui.state.follows_run, ui.panes.focus = opened, index, False, "steps"
    ui.say(f"{done} step {index + 1} of {opened.path.name}, unsaved", "passed")


def _add(ui: Context, finding: Finding) -> Flow[None]:
    opened = _holder(ui, finding)
    collection, index, needs = yield Work(lambda: add_repeat(opened.without_scratch, finding))
    opened.change(collection)
    _select(ui, opened, index, "The test is")
    if needs:
        wanted = "; ".join(f"<<{name}>> must hold {what}" for name, what in needs.items())
        ui.say(f"The test is step {index + 1} of {opened.path.name}. {wanted}", "skipped")


def _reason(typed: str) -> str:
    if not typed.strip():
        raise ParseError("Give the reason")
    return typed.strip()


def _excuse(ui: Context, finding: Finding, is_public: bool) -> Flow[None]:
    opened = _holder(ui, finding)
    label = "It is public, because" if is_public else f"Accept {finding.rule}, because"
    why = yield Prompt(label, accept=_reason)
    collection = opened.without_scratch
    step = step_of(collection, finding)
    marks = step.written.get("security", {})
    marks = marks | (
        {"public": why} if is_public else {"accept": marks.get("accept", {}) | {finding.rule: why}}
    )
    table = changes.step_with(step.written, {"security": marks})
    opened.change(changes.change_step(collection, step.index, table))
    _select(ui, opened, step.index, "Marked")
