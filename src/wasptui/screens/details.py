"""What the detail pane shows for the selected step, with its filter and search."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from wasptui.core.engine.results import MARKS
from wasptui.screens.state.background import Background
from wasptui.screens.state.open_collection import StepState
from wasptui.screens.views.checks import ChecksView
from wasptui.screens.views.common import paragraph, problem_rows
from wasptui.screens.views.request import learn_literals, sent_page, written_page
from wasptui.screens.views.response import Page, body_of, response_page
from wasptui.screens.views.welcome import welcome_rows
from wasptui.widgets.rows import Position, line

if TYPE_CHECKING:
    from wasptui.screens.workbench import Workbench

MOST_MATCHES = 10_000


class Details:
    def __init__(self, ui: Workbench) -> None:
        self._ui = ui
        self.path_filter = ""
        self._search, self._searches_begun = "", 0
        self.matches: list[Position] | None = None  # None while they are being looked for
        self._pages: dict[str, Background[Page]] = {}
        self._searches: Background[list[Position]] = Background(ui.wake)
        self._shown: tuple[object, Page] = None, Page([])
        self._searched: object = None
        self._step_state: StepState | None = None

    @property
    def is_busy(self) -> bool:
        return self._searches.is_busy or any(each.is_busy for each in self._pages.values())

    def draw(self, tab: str, width: int) -> None:
        ui, opened = self._ui, self._ui.opened
        outline, step_state = ui.panes.detail, opened.step_state
        if step_state is not self._step_state:
            self._step_state, self.path_filter, self.search = step_state, "", ""
        outline.highlight = self.search if tab == "response" else ""
        if step_state is None:
            problems = opened.document.version.problems
            is_first = opened is ui.state.blank
            outline.show(
                problem_rows(problems, width, ui.state.masker) or welcome_rows(ui.keymap.label, is_first),
                opened,
            )
            return
        content = step_state, tab, self.path_filter
        key, build = self._recipe(step_state, tab, width)
        page = self._pages.setdefault(tab, Background(ui.wake)).get(key, build)
        if page is None:
            page = (
                self._shown[1]
                if self._shown[0] == (content, step_state.result)
                else Page([line("Reading…", "dim")])
            )
        self._shown = (content, step_state.result), page
        self._searched = self._searched if outline.highlight else None
        outline.show(page.nodes, content, self._new_match(page) if outline.highlight else None)

    def aside(self) -> str:
        """For the end of the tab line: how a search stands, and the path under the cursor."""
        outline, parts = self._ui.panes.detail, []
        if self.search and self.matches is not None:
            total = f"{len(self.matches)}{'+' * (len(self.matches) == MOST_MATCHES)}"
            parts.append(
                f"{bisect_right(self.matches, outline.cursor)}/{total}" if self.matches else "no match"
            )
        path = getattr(outline.node.subject, "path", "") if outline.is_active else ""
        return self._ui.state.masker.mask("  ".join(filter(None, [path or self.path_filter, *parts])))

    @property
    def search(self) -> str:
        return self._search

    @search.setter
    def search(self, text: str) -> None:
        self._search = text
        self._searches_begun += 1  # one that was given up half way must not answer for the same text later

    def _new_match(self, page: Page) -> Position | None:
        wanted = self.search
        key = wanted, id(page), self._searches_begun
        self.matches = self._searches.get(
            key, lambda: list(islice(page.search(wanted, lambda: self.search == wanted), MOST_MATCHES))
        )
        if self.matches is None or self._searched == wanted:
            return None
        self._searched = wanted
        return self.matches[0] if self.matches else None

    def _recipe(self, step_state: StepState, tab: str, width: int) -> tuple[object, Callable[[], Page]]:
        state, opened = self._ui.state, self._ui.opened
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
        send = self._ui.keymap.label("send_step")
        learn_literals(collection, step, state.session.masker)

        def build() -> Page:
            notice = (
                paragraph(
                    f"Edited since it ran, and tried on its last response; {send} sends it again.",
                    width,
                    "skipped",
                )
                * is_stale
            )
            if tab == "request":
                if result and result.request and not sends_otherwise:
                    return sent_page(result, width, masker)
                return written_page(collection, step, unknown, width, masker)
            if tab == "checks":
                view = ChecksView(width, masker, state.session.attachments(collection))
                if result and not is_stale:
                    rows = view.of_result(collection, result, status in MARKS)
                    body = body_of(result.response, width, masker) if result.response else None
                    return Page([*rows, line()] if rows else [], body)
                rows = view.of_draft(step, result.response if result else None, variables)
                return Page(
                    notice + rows or [line("Cancelled" if status == "cancelled" else "No checks yet.", "dim")]
                )
            if result is None:
                return Page(
                    [line(f"Not sent yet; {send} sends it." if not status else status.capitalize(), "dim")]
                )
            return response_page(result, sends_otherwise, path_filter, variables, width, masker)

        attempts = result and (len(result.attempts), len(result.events), len(result.regressions))
        return (
            step,
            result,
            status,
            attempts,
            is_stale,
            path_filter,
            unknown,
            width,
            masker,
            len(masker),
        ), build
