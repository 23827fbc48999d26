"""What the detail pane shows for the selected step, with its filter and search."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from wasptui.core.run.results import MARKS
from wasptui.state.background import Background
from wasptui.state.sheet import Slot
from wasptui.views.checks import ChecksView
from wasptui.views.common import paragraph, problem_rows
from wasptui.views.request import learn_literals, sent_page, written_page
from wasptui.views.response import Page, body_of, response_page
from wasptui.views.welcome import welcome_rows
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
        self._slot: Slot | None = None

    @property
    def is_busy(self) -> bool:
        return self._searches.is_busy or any(each.is_busy for each in self._pages.values())

    def draw(self, tab: str, width: int) -> None:
        ui, sheet = self._ui, self._ui.sheet
        outline, slot = ui.panes.detail, sheet.slot
        if slot is not self._slot:
            self._slot, self.path_filter, self.search = slot, "", ""
        outline.highlight = self.search if tab == "response" else ""
        if slot is None:
            problems = sheet.document.version.problems
            is_first = sheet is ui.bench.blank
            outline.show(
                problem_rows(problems, width, ui.bench.masker) or welcome_rows(ui.keymap.label, is_first),
                sheet,
            )
            return
        content = slot, tab, self.path_filter
        key, build = self._recipe(slot, tab, width)
        page = self._pages.setdefault(tab, Background(ui.wake)).get(key, build)
        if page is None:
            page = (
                self._shown[1]
                if self._shown[0] == (content, slot.result)
                else Page([line("Reading…", "dim")])
            )
        self._shown = (content, slot.result), page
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
        return self._ui.bench.masker.mask("  ".join(filter(None, [path or self.path_filter, *parts])))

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

    def _recipe(self, slot: Slot, tab: str, width: int) -> tuple[object, Callable[[], Page]]:
        bench, sheet = self._ui.bench, self._ui.sheet
        collection, step, result, state, masker = (
            sheet.collection,
            slot.step,
            slot.result,
            slot.state,
            bench.masker,
        )
        assert collection
        is_stale, path_filter, variables = sheet.is_stale(slot), self.path_filter, bench.variables(sheet)
        unknown = [] if sheet.is_scratch(slot) else bench.analysis(collection).unknown.get(step.index, [])
        sends_otherwise = sheet.would_send_otherwise(slot)
        send = self._ui.keymap.label("send_step")
        learn_literals(collection, step, bench.session.masker)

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
                view = ChecksView(width, masker, bench.session.attachments(collection))
                if result and not is_stale:
                    rows = view.of_result(collection, result, state in MARKS)
                    body = body_of(result.response, width, masker) if result.response else None
                    return Page([*rows, line()] if rows else [], body)
                rows = view.of_draft(step, result.response if result else None, variables)
                return Page(
                    notice + rows or [line("Cancelled" if state == "cancelled" else "No checks yet.", "dim")]
                )
            if result is None:
                return Page(
                    [line(f"Not sent yet; {send} sends it." if not state else state.capitalize(), "dim")]
                )
            return response_page(result, sends_otherwise, path_filter, variables, width, masker)

        attempts = result and (len(result.attempts), len(result.events), len(result.regressions))
        return (
            step,
            result,
            state,
            attempts,
            is_stale,
            path_filter,
            unknown,
            width,
            masker,
            len(masker),
        ), build
