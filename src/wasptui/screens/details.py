"""What the detail pane shows for the selected step, with its filter and search."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import islice

from wasptui.core.engine.results import MARKS
from wasptui.keymap import Keymap
from wasptui.screens.state.background import Background
from wasptui.screens.state.open_collection import StepState
from wasptui.screens.state.workbench_state import WorkbenchState
from wasptui.screens.views.checks import ChecksView
from wasptui.screens.views.common import paragraph, problem_rows
from wasptui.screens.views.request import sent_page, written_page
from wasptui.screens.views.response import Page, body_of, response_page
from wasptui.screens.views.welcome import welcome_rows
from wasptui.widgets.outline import Outline
from wasptui.widgets.rows import Position, line

MOST_MATCHES = 10_000


class Details:
    """Builds the detail pane's page off the screen's thread, and searches it."""

    def __init__(
        self, state: WorkbenchState, keymap: Keymap, outline: Outline, wake: Callable[[], None]
    ) -> None:
        self._state = state
        self._keymap = keymap
        self._outline = outline
        self._wake = wake
        self.path_filter = ""
        self._search, self._searches_begun = "", 0
        self.matches: list[Position] | None = None  # None while they are being looked for
        self._pages: dict[str, Background[Page]] = {}
        self._searches: Background[list[Position]] = Background(self._wake)
        self._shown: tuple[object, Page] = None, Page([])
        self._searched: object = None
        self._step_state: StepState | None = None

    @property
    def is_busy(self) -> bool:
        return self._searches.is_busy or any(each.is_busy for each in self._pages.values())

    def draw(self, tab: str, width: int) -> None:
        opened = self._state.opened
        outline, step_state = self._outline, opened.step_state
        if step_state is not self._step_state:
            self._step_state, self.path_filter, self.search = step_state, "", ""
        outline.highlight = self.search if tab == "response" else ""
        if step_state is None:
            problems = opened.document.version.problems
            is_first = opened is self._state.blank
            outline.show(
                problem_rows(problems, width, self._state.masker)
                or welcome_rows(self._keymap.label, is_first),
                opened,
            )
            return
        content = step_state, tab, self.path_filter
        shown = content, step_state.run_id, step_state.result and step_state.result.id
        key, build = self._recipe(step_state, tab, width)
        page = self._pages.setdefault(tab, Background(self._wake)).get(key, build)
        if page is None:
            page = self._shown[1] if self._shown[0] == shown else Page([line("Reading…", "dim")])
        self._shown = shown, page
        self._searched = self._searched if outline.highlight else None
        outline.show(page.nodes, content, self._new_match(page) if outline.highlight else None)

    def aside(self) -> str:
        """For the end of the tab line: how a search stands, and the path under the cursor."""
        outline, parts = self._outline, []
        if self.search and self.matches is not None:
            total = f"{len(self.matches)}{'+' if len(self.matches) == MOST_MATCHES else ''}"
            parts.append(
                f"{bisect_right(self.matches, outline.cursor)}/{total}" if self.matches else "no match"
            )
        path = getattr(outline.node.subject, "path", "") if outline.is_active else ""
        return self._state.masker.mask("  ".join(filter(None, [path or self.path_filter, *parts])))

    @property
    def search(self) -> str:
        return self._search

    @search.setter
    def search(self, text: str) -> None:
        self._search = text
        self._searches_begun += 1  # one that was given up half way must not answer for the same text later

    def _new_match(self, page: Page) -> Position | None:
        wanted = self.search
        key = wanted, page, self._searches_begun
        self.matches = self._searches.get(
            key, lambda: list(islice(page.search(wanted, lambda: self.search == wanted), MOST_MATCHES))
        )
        if self.matches is None or self._searched == wanted:
            return None
        self._searched = wanted
        return self.matches[0] if self.matches else None

    def _recipe(self, step_state: StepState, tab: str, width: int) -> tuple[object, Callable[[], Page]]:
        state, opened = self._state, self._state.opened
        collection, step, result, status, masker = (
            opened.collection,
            step_state.step,
            step_state.result,
            step_state.status,
            state.masker,
        )
        assert collection
        is_stale, path_filter, variables = (
            opened.is_stale(step_state),
            self.path_filter,
            state.variables(opened),
        )
        unknown = (
            [] if opened.is_scratch(step_state) else state.analysis(collection).unknown.get(step.index, [])
        )
        sends_otherwise = opened.would_send_otherwise(step_state)
        send = self._keymap.label("send_step")

        def build() -> Page:
            if tab == "request":
                if result and result.request and not sends_otherwise:
                    return sent_page(result, width, masker)
                return written_page(collection, step, unknown, width, masker)
            if tab == "checks":
                view = ChecksView(width, masker, state.target.attachments(collection))
                if result and not is_stale:
                    rows = view.of_result(collection, result, status in MARKS)
                    body = body_of(result.response, width, masker) if result.response else None
                    return Page([*rows, line()] if rows else [], body)
                rows = view.of_draft(step, result.response if result else None, variables)
                if is_stale:
                    notice = f"Edited since it ran, and tried on its last response; {send} sends it again."
                    rows = paragraph(notice, width, "skipped") + rows
                return Page(rows or [line("Cancelled" if status == "cancelled" else "No checks yet.", "dim")])
            if result is None:
                return Page(
                    [line(f"Not sent yet; {send} sends it." if not status else status.capitalize(), "dim")]
                )
            return response_page(result, sends_otherwise, path_filter, variables, width, masker)

        return (
            step,
            result,
            status,
            is_stale,
            path_filter,
            unknown,
            width,
            masker,
            len(masker),
        ), build
