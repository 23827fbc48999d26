"""The Textual app: start-up, themes, signals, and a crash report that shows no values."""

import asyncio
import gc
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual._compositor import CompositorUpdate
from textual.app import App
from textual.screen import Screen

from wasptui.core.collection.workspace import Environment, Workspace
from wasptui.core.text import visible
from wasptui.keymap import Preferences, load_preferences
from wasptui.screens.state.workbench_state import WorkbenchState
from wasptui.screens.workbench import Workbench
from wasptui.widgets.diff_renderer import DiffUpdate
from wasptui.widgets.palette import THEMES, textual_theme


class WasptuiApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = Workbench.STYLES

    def __init__(self, state: WorkbenchState, preferences: Preferences) -> None:
        super().__init__(ansi_color=True)
        self.animation_level = "none"
        self.state = state
        self._diff_update = DiffUpdate()
        self.workbench = Workbench(self, state, preferences.keymap)
        for name in THEMES:
            self.register_theme(textual_theme(name))
        self.theme = "terminal" if self.no_color else preferences.theme

    def get_default_screen(self) -> Workbench:
        return self.workbench

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return textual_theme(THEMES[0]).variables

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, one at a time, so a burst of them acts just as slow typing does."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if isinstance(event, events.Key) and event.key == "ctrl+l":
                self._repaint()
            await self.workbench.handle(event)
        else:
            if isinstance(event, events.Resize):
                self._repaint()
            await super().on_event(event)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, CompositorUpdate) and not self.is_headless:
            self._diff_update.frame = screen._compositor.render_strips()
            renderable = self._diff_update
        super()._display(screen, renderable)

    def _repaint(self, _: object = None) -> None:
        self._diff_update.forget()
        self.workbench.refresh()

    def on_ready(self) -> None:
        self.app_resume_signal.subscribe(self, self._repaint, immediate=True)
        if not self.is_headless:
            gc.freeze()
            gc.set_threshold(20_000, 2, 2000)  # a full collection over a huge parsed body would hold up keys
            gc.enable()
            sys.setswitchinterval(0.001)
            for number in (signal.SIGHUP, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self._leave_at_once, number)
        self.call_later(self.workbench.begin)

    def _leave_at_once(self, number: int) -> None:
        self.workbench.watcher.store_drafts()
        if number == signal.SIGHUP:  # there is no terminal left to restore, and writing to it may block
            self.state.close()
            os._exit(128 + number)
        self.exit(return_code=128 + number)

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, secrets among them."""
        report = self.state.target.masker.mask("".join(traceback.format_exception(self._exception)))
        self.workbench.watcher.store_drafts()
        lines = [
            *report.splitlines(),
            "This is a bug in wasptui. Unsaved edits are offered at the next start.",
        ]
        self.panic(Text("\n".join(map(visible, lines))))


def open_workbench(path: Path, workspace: Workspace, environment: Environment) -> int:
    preferences = load_preferences()
    app = WasptuiApp(WorkbenchState(path, workspace, environment), preferences)
    try:
        app.run()
    finally:
        app.state.close()
    return app.return_code or 0
