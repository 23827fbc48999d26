"""The request, the checks and the response of the selected step, with the response's filter and search."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import islice

from wasptui.core.checking.places import Where
from wasptui.core.engine.results import MARKS
from wasptui.core.model.steps import Step
from wasptui.keymap import Keymap
from wasptui.screens.state.background import Background
from wasptui.screens.state.open_collection import StepState
from wasptui.screens.state.workbench_state import WorkbenchState
from wasptui.screens.views.checks import ChecksView, Entry
from wasptui.screens.views.common import paragraph, problem_rows
from wasptui.screens.views.request import sent_page, written_page
from wasptui.screens.views.response import Page, body_of, response_page
from wasptui.screens.views.welcome import welcome_rows
from wasptui.widgets.outline import Outline
from wasptui.widgets.rows import Node, Position, line
lazy from wasptui.screens.views.marks import Marks
lazy from wasptui.screens.views.trial import Trial

MOST_MATCHES = 10_000
PARTS = ("request", "checks", "response")


class Details:
    """Builds each part's page off the screen's thread, and searches the response's."""

    def __init__(self, state: WorkbenchState, keymap: Keymap, wake: Callable[[], None]) -> None:
        self._state = state
        self._keymap = keymap
        self._wake = wake
        self.outlines = {part: Outline(part, is_text=part == "request") for part in PARTS}
        self.path_filter = ""
        self.typed: Step | None = None  # the selected step, as it is being edited
        self.wanted: Where | None = None  # where the response's cursor goes, once its page is there
        self._search, self._searches_begun = "", 0
        self.matches: list[Position] | None = None  # None while they are being looked for
        self._pages: dict[str, Background[Page]] = {part: Background(wake) for part in PARTS}
        self._searches: Background[list[Position]] = Background(wake)
        self._shown: dict[str, tuple[object, Page]] = {}
        self._searched: object = None
        self._checks_of: object = None  # the result for which the cursor of the checks has been placed
        self._step_state: StepState | None = None

    @property
    def is_busy(self) -> bool:
        return self._searches.is_busy or self.is_building

    @property
    def is_building(self) -> bool:
        return any(each.is_busy for each in self._pages.values())

    def wait(self) -> None:
        """Until the pages are built. Not for the screen's thread."""
        for each in self._pages.values():
            each.wait()

    def draw_in_place_of_steps(self, width: int) -> None:
        """A file's problems, or how to begin."""
        state, opened = self._state, self._state.opened
        rows = problem_rows(opened.document.version.problems, width, state.masker)
        self.outlines["request"].show(rows or welcome_rows(self._keymap.label, opened is state.blank), opened)

    def draw(self, part: str, width: int, is_alone: bool) -> None:
        """Checks that are on show alone have the response's body below them."""
        outline, step_state = self.outlines[part], self._state.opened.step_state
        assert step_state
        if step_state is not self._step_state:
            self._step_state, self.path_filter, self.search = step_state, "", ""
        content = step_state, part == "response" and self.path_filter
        shown = content, step_state.run_id, step_state.result and step_state.result.id
        page, cursor = self._pages[part].get(*self._recipe(step_state, part, width, is_alone)), None
        if page is None:
            last = self._shown.get(part)
            page = last[1] if last and last[0] == shown else Page([line("Reading…", "dim")])
        elif part == "checks" and self._checks_of != (shown, step_state.status):
            self._checks_of = shown, step_state.status
            cursor = next(iter(self.entries(page, only_wrong=True) or self.entries(page)), None)
        elif part == "checks" and page is not self._shown[part][1]:
            cursor = self._same_entry(page, outline)
        elif part == "response" and self.wanted is not None:
            cursor, self.wanted = page.position_of(self.wanted), None
        self._shown[part] = shown, page
        if part == "response":
            outline.highlight = self.search
            if not self.search and self._searched is not None:
                self._searched, self._searches = None, Background(self._wake)  # which lets go of its page
            cursor = (self._new_match(page) if self.search else None) or cursor
        outline.show(page.nodes, content, cursor)

    def entries(self, page: Page | None = None, only_wrong: bool = False) -> list[Position]:
        """Where the cursor of the checks can stand."""
        rows = enumerate((page or self._shown.get("checks", (None, Page([])))[1]).above)
        starts = (
            (at, node.subject) for at, node in rows if isinstance(node.subject, Entry) and not node.continues
        )
        return [(at,) for at, entry in starts if entry.is_wrong or not only_wrong]

    def _same_entry(self, page: Page, outline: Outline) -> Position | None:
        """An edit moves the rows. After a deletion it is the nearest entry."""
        if not isinstance(entry := outline.node.subject, Entry):
            return None
        places = {page.above[position[0]].subject.key: position for position in self.entries(page)}
        nearest = min(
            places.values(), key=lambda position: abs(position[0] - outline.cursor[0]), default=None
        )
        return places.get(entry.key, nearest)

    def aside(self) -> str:
        """For the end of the response's title: how a search stands, and the path under the cursor."""
        outline, parts = self.outlines["response"], []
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

    def _recipe(
        self, step_state: StepState, part: str, width: int, is_alone: bool
    ) -> tuple[object, Callable[[], Page]]:
        state, opened, masker = self._state, self._state.opened, self._state.masker
        collection, step = opened.collection, self.typed or step_state.step
        assert collection
        result, status, baseline = step_state.result, step_state.status, step_state.baseline
        is_stale, sends_otherwise = opened.is_stale(step_state), opened.would_send_otherwise(step_state)
        is_draft = is_stale or self.typed is not None
        path_filter, variables = self.path_filter if part == "response" else "", state.variables(opened)
        unknown = [] if opened.is_scratch(step_state) else state.analysis(collection).usage.unknown_in(step)
        send = self._keymap.label("send_step")

        def build() -> Page:
            if part == "request":
                if result and result.request and not sends_otherwise:
                    return sent_page(result, width, masker)
                return written_page(collection, step, unknown, width, masker, with_checks=is_alone)
            trial = Trial(step.written, result, variables, state.target.attachments(collection))
            response, marks = trial.response, None
            if response and (is_alone or part == "response") and status in MARKS:
                marks = Marks(trial.outcomes(step), response, trial.lookup, baseline, masker)
            if part == "checks":
                body = body_of(response, width, masker) if response and is_alone else None
                return Page([*check_rows(trial), line()], body, marks) if body else Page(check_rows(trial))
            if result is None:
                return Page([line(status.capitalize() or f"Not sent yet; {send} sends it.", "dim")])
            page = response_page(result, sends_otherwise, path_filter, variables, width, masker)
            return page._replace(marks=marks)

        def check_rows(trial: Trial) -> list[Node]:
            view = ChecksView(width, masker)
            if result and not is_draft:
                return view.of_result(collection, result, status in MARKS, trial)
            rows = view.of_draft(step, trial) or [
                line("Cancelled" if status == "cancelled" else "No checks yet.", "dim")
            ]
            notice = f"Edited since it ran, and tried on its last response; {send} sends it again."
            return [*rows, line(), *paragraph(notice, width, "skipped")] if is_stale else rows

        return (
            step,
            result,
            status,
            is_draft,
            path_filter,
            unknown,
            width,
            is_alone,
            masker,
            len(masker),
        ), build
