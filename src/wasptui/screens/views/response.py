"""The Response tab."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from wasptui.core import text
from wasptui.core.checking.places import Where
from wasptui.core.engine.results import StepResult
from wasptui.core.errors import Missing, WasptuiError
from wasptui.core.expressions import paths
from wasptui.core.expressions.evaluation import Evaluation
from wasptui.core.expressions.nodes import Path
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.messages import (
    SOON_DAYS,
    Certificate,
    Message,
    Response,
    Timing,
    UnreadableBody,
    header,
)
from wasptui.core.secrets.masker import Masker
from wasptui.screens.views.common import Named, header_rows, paragraph
from wasptui.screens.views.json_tree import JsonTree
from wasptui.screens.views.marks import Marks, shown_as, where_of
from wasptui.screens.views.text_lines import HexDump, TextLines
from wasptui.widgets.rows import Lazy, Node, Piece, Position, line, width_of
lazy from wasptui.screens.views.markup_tree import Markup


class Body(Protocol):
    """A body's rows."""

    nodes: Sequence[Node]

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]: ...


class Page(NamedTuple):
    """Some rows, and then a body."""

    above: list[Node]
    body: Body | None = None
    marks: Marks | None = None

    @property
    def nodes(self) -> Sequence[Node]:
        above, below = self.above, self.body.nodes if self.body else ()
        marks = self.marks

        def node(at: int) -> Node:
            plain = above[at] if at < len(above) else below[at - len(above)]
            return marks.on(plain) if marks else plain

        return Lazy(len(above) + len(below), node)

    def position_of(self, where: Where) -> Position:
        """The row of a value. Where the body has no row for it, the body's first."""
        for position, node in self._rows_above():
            if where_of(node) == shown_as(where):
                return position
        if isinstance(self.body, JsonTree) and isinstance(where, tuple):
            return len(self.above), *self.body.indexes_of(where)
        return (len(self.above),)

    def _rows_above(self) -> Iterator[tuple[Position, Node]]:
        for at, node in enumerate(self.above):
            yield (at,), node
            yield from (((at, number), child) for number, child in enumerate(node.children))

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]:
        """A long search gives up once `goes_on` is false."""
        for position, node in self._rows_above():
            if wanted.lower() in "".join(part for part, _ in node.row).lower():
                yield position
        for first, *rest in self.body.search(wanted, goes_on) if self.body else ():
            yield (first + len(self.above), *rest)


def body_of(message: Message, width: int, masker: Masker) -> Body | None:
    if not message.content:
        return None
    if message.is_binary:
        return HexDump(message.content, width, masker)
    try:
        return JsonTree(message.json, width, masker)
    except UnreadableBody:
        if message.text[:200].lstrip().startswith("<"):
            return Markup(message.text, width, masker, "html" in message.media_type)
        return TextLines(message.text, width, masker)


def status_role(status: int) -> str:
    return "passed" if status < 300 else "skipped" if status < 500 else "failed"


def response_page(
    result: StepResult, sends_otherwise: bool, path_filter: str, lookup: Lookup, width: int, masker: Masker
) -> Page:
    response = result.response
    if response is None and result.event_count:
        above = [line(f"{text.count(result.event_count, 'event')} so far, the newest first", "accent")]
        above += (node for error in result.errors for node in paragraph(masker.mask(error), width, "failed"))
        return Page(above + [line(masker.preview(event, width)) for event in reversed(result.latest_events)])
    if response is None and result.notice:
        return Page(paragraph(masker.mask(result.notice), width, "accent"))
    if not result.step.kind:
        return Page([line("This step sends nothing; its checks have what it found.", "dim")])
    if response is None:
        why = result.skipped or "; ".join(result.errors) or "waiting for the server"
        return Page(paragraph(masker.mask(f"No response: {why}"), width, "dim"))
    above = [_status_line(result, response, sends_otherwise, masker)]
    above += [_timing_bar(response.timing, width)] if response.timing else []
    for hop in response.hops:
        hop_text = masker.mask(f"{hop.method} {hop.url} → {hop.location}")
        above += paragraph(hop_text, width, "dim", [(f"↪ {hop.status} ", "skipped")])
    if 300 <= response.status < 400 and (location := header(response.headers, "location")):
        advice = masker.mask(f"{location}  (follow_redirects = true, in Options, goes there)")
        above += paragraph(
            advice, width, lead=[("→ ", "skipped")], subject=Named("header.Location", location)
        )
    headers = [
        node._replace(subject=Named(f"header.{name}", value))
        for name, value in response.headers
        for node in header_rows(((name, value),), width, masker, "  ")
    ]
    title = text.count(len(response.headers), "header") + (
        f", from {masker.mask(response.peer)}" if response.peer else ""
    )
    above.append(
        Node(
            [(f"▾ {title}", "dim")],
            headers,
            [(f"▸ {title}", "dim")],
            bool(response.content),
            "headers" if response.content else None,
        )
    )
    if response.certificate:
        above.append(_certificate_row(response.certificate, width, masker))
    if response.content_error:
        above += paragraph(response.content_error, width, "failed")
    if not path_filter:
        return Page(above, body_of(response, width, masker))
    try:
        node, root = paths.parse_extraction(path_filter), paths.as_subject(path_filter)
        found = Evaluation(lookup, response).value(node)
    except Missing as missing:
        nothing = masker.mask(f"Nothing matches {path_filter}{str(missing).removeprefix('missing')}")
        return Page(above + paragraph(nothing, width, "skipped"))
    except (WasptuiError, UnreadableBody) as error:
        return Page(above + paragraph(masker.mask(str(error)), width, "failed"))
    if found == [] and isinstance(node, Path) and node.plural:
        return Page([*above, line(f"Nothing matches {path_filter}", "skipped")])
    return Page(above, JsonTree(found, width, masker, root))


def _certificate_row(certificate: Certificate, width: int, masker: Masker) -> Node:
    days, subject = certificate.days_left, Named("certificate.days_left", certificate.days_left)
    facts = {
        "Subject": certificate.subject,
        "Issuer": certificate.issuer,
        "Names": ", ".join(certificate.names),
        "Expires": f"{certificate.expires:%Y-%m-%d %H:%M} UTC",
    }
    rows = [node._replace(subject=subject) for node in header_rows(tuple(facts.items()), width, masker, "  ")]
    left = (
        f"{text.count(days, 'day')} left" if days >= 0 else "expired",
        "dim" if days >= SOON_DAYS else "skipped",
    )
    return Node(
        [("▾ certificate, ", "dim"), left],
        rows,
        [("▸ certificate, ", "dim"), left],
        True,
        "certificate",
        subject,
    )


def _timing_bar(timing: Timing, width: int) -> Node:
    """Each phase has a glyph as well as a colour, so that it reads with no colour."""
    looks = (
        ("connect", "┅", "name"),
        ("TLS", "═", "keyword"),
        ("wait", "━", "number"),
        ("download", "─", "string"),
    )
    phases = [
        (took, *look)
        for took, look in zip(timing, looks, strict=True)
        if took >= 0.05 or look[0] in ("wait", "download")
    ]
    legend = [
        piece
        for took, name, glyph, role in phases
        for piece in (
            (f" {glyph}", role),
            (f" {name} {took:.1f}" if took < 10 else f" {name} {took:.0f}", "dim"),
        )
    ]
    cells, total = max(4, min(30, width - width_of(legend) - 6)), sum(timing) or 1
    ends = [round(cells * end / total) for end in accumulate(phase[0] for phase in phases)]
    bar = [
        (glyph * (end - start), role)
        for (_, _, glyph, role), (start, end) in zip(phases, pairwise([0, *ends]), strict=True)
    ]
    return Node([*bar, (" ", "plain"), *legend, (" ms", "dim")], subject=Named("duration", sum(timing)))


def _status_line(result: StepResult, response: Response, sends_otherwise: bool, masker: Masker) -> Node:
    status = masker.mask(f"{response.status} {response.reason}".strip())
    facts = [text.size(len(response.content)), masker.mask(response.media_type)]
    row: list[Piece] = [(status, status_role(response.status))]
    if sends_otherwise:
        row.append(("  from before your edit", "skipped"))
    if result.mocked:
        row.append(("  MOCK", "badge"))
    else:
        facts = [text.duration(response.duration_ms), *facts, response.version]
    return Node(
        [*row, ("  " + "  ".join(filter(None, facts)), "dim")], subject=Named("status", response.status)
    )
