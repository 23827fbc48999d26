"""Between keys: following the disk, and keeping drafts."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from wasptui.core.errors import LoadError
from wasptui.screens.dialog import Flow, Work
from wasptui.state.shelf import Sighting
lazy from wasptui.core.editing import git

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench

POLL_SECONDS = 0.5  # stat works on network and container mounts too, where change events do not
_GIT_EVERY = 6  # polls; a commit changes the marks without touching a file
_DRAFT_DELAY_SECONDS = 0.2


class Watcher:
    def __init__(self, ui: Workbench) -> None:
        self._ui = ui
        self._is_looking = False
        self._polls = 0
        self._has_draft_timer = False
        self._draft_failure = ""
        self.keeps_drafts = True

    def start(self) -> None:
        self.poll()
        self._ui.set_interval(POLL_SECONDS, self.poll)

    def poll(self) -> None:
        if not self._is_looking:
            self._is_looking = True
            threading.Thread(target=self._look, daemon=True).start()

    def _look(self) -> None:
        shelf = self._ui.bench.shelf
        sightings = shelf.look()
        marks = git.marks(shelf.folder) if sightings or self._polls % _GIT_EVERY == 0 else shelf.git_marks
        self._polls += 1
        self._ui.from_any_thread(lambda: self._report(sightings, marks))

    async def _report(self, sightings: list[Sighting], marks: dict[Path, str]) -> None:
        ui, bench = self._ui, self._ui.bench
        self._is_looking = False
        if (
            ui.dialog and bench.shelf.is_whole
        ):  # what it shows must not change under it; the next look catches up
            return
        has_changed = marks != bench.shelf.git_marks
        bench.shelf.git_marks = marks
        if self.absorb(sightings) or has_changed:
            ui.panes.draw()

    def look_now(self) -> Flow[None]:
        """For an action that cannot wait for the next poll."""
        self.absorb((yield Work(self._ui.bench.shelf.look)))

    def absorb(self, sightings: list[Sighting]) -> bool:
        ui, bench = self._ui, self._ui.bench
        document = bench.sheet.document
        before = document.version.text, document.conflict
        bench.shelf.absorb(sightings)
        bench.shelf.is_whole = True
        name = bench.sheet.path.name
        if bench.sheet is bench.blank:
            bench.sheet = bench.blank if bench.blank.slots or ui.dialog else bench.first_sheet()
        elif bench.sheet.path not in bench.shelf.sheets:
            bench.sheet = bench.first_sheet()
            ui.say(f"{name} is gone from disk")
        elif document.conflict and document.conflict != before[1]:
            ui.say(
                f"{name} changed on disk, and you have edits; {ui.keymap.label('show_changes')} compares them",
                "skipped",
            )
        elif document.version.text != before[0]:
            ui.say(f"{name} changed on disk, and was reloaded")
        try:
            return bench.reload_workspace() or bool(sightings)
        except LoadError as error:
            ui.complain(error)
            return True

    def store_drafts_soon(self) -> None:
        if not self._has_draft_timer:
            self._has_draft_timer = True
            self._ui.set_timer(_DRAFT_DELAY_SECONDS, lambda: self._ui.app_call(self.store_drafts))

    def store_drafts(self) -> None:
        ui = self._ui
        self._has_draft_timer = False
        drafts = (frame.dialog.draft() for frame in ui.frames if frame.dialog.is_open)
        try:
            if self.keeps_drafts:
                ui.bench.store_drafts(next(filter(None, drafts), None))
        except OSError as error:
            if self._draft_failure != str(error.strerror):
                self._draft_failure = str(error.strerror)
                ui.say(
                    f"Drafts cannot be kept ({error.strerror}), so a dropped connection would lose edits",
                    "failed",
                )
                ui.panes.draw()
