"""Text, XML, HTML and binary bodies as rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil

from rich.cells import chop_cells

from wasptui.core.secrets.masker import Masker
from wasptui.core.text import visible
from wasptui.widgets.rows import Lazy, Node, Piece, Position, Row, width_of

_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*+>|[^<]++|<",
    re.DOTALL | re.IGNORECASE,
)
_TAG_PARTS = re.compile(r"""(</?[^\s>]*|/?>)|("[^"]*"|'[^']*')|[^<>"']+|.""")
_NEVER_CLOSED = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_DEEPEST = 40


def continued(
    lead: Row, text: str, role: str, width: int, subject: object = None, tail: Piece | None = None
) -> Node:
    """One value, going on in further rows where it is long. A very long one starts folded."""
    first = max(8, width - width_of(lead))
    if len(text) <= 40 or (len(text) <= first and width_of([(text, role)]) <= first):
        row = [*lead, (text, role)]
        if tail and len(text) <= 40:
            row.append(tail)
        return Node(row, subject=subject)
    text = visible(text)
    indent = " " * (len(lead[0][0]) + 2 if lead else 0)
    room = max(8, width - len(indent))
    head = chop_cells(text[: 2 * first], first)[0]
    rest = text[len(head) :]
    parts = chop_cells(rest, room) if len(rest) < 20_000 and not rest.isascii() else None
    step = room if rest.isascii() else room // 2  # any character fits in two cells

    def part(at: int) -> Node:
        return Node(
            [(indent + (parts[at] if parts else rest[at * step : (at + 1) * step]), role)], subject=subject
        )

    more = Lazy(len(parts) if parts else ceil(len(rest) / step), part)
    return Node(
        [*lead, (head, role)],
        more,
        [*lead, (text[: 2 * width], role)],
        bool(lead) and len(more) > 3,
        None,
        subject,
    )


class TextLines:
    """A plain text body, line by line."""

    def __init__(self, text: str, width: int, masker: Masker) -> None:
        self._lines = lines = masker.mask(text).replace("\r\n", "\n").split("\n")
        self._width = width
        self.nodes: Sequence[Node] = Lazy(
            len(lines), lambda at: continued([], lines[at].expandtabs(4), "plain", width, lines[at])
        )

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]:
        pattern = re.compile(re.escape(wanted), re.IGNORECASE)
        for number, text in enumerate(self._lines):
            step = self._width if text.isascii() or len(text) < 20_000 else self._width // 2
            for row in dict.fromkeys(match.start() // step for match in pattern.finditer(text)):
                yield (number, row - 1) if row else (number,)


Element = tuple[str, list["Element"]]


class Markup:
    """XML or HTML, indented by its tags. It is never parsed as a document, so nothing is fetched or expanded."""

    def __init__(self, text: str, width: int, masker: Masker, is_html: bool) -> None:
        self._roots: list[Element] = []
        opened: list[tuple[str, Element]] = []
        for match in _MARKUP.finditer(masker.mask(text)):
            token = match[0].strip()
            siblings = opened[-1][1][1] if opened else self._roots
            tag = None if match[1] else re.match(r"<(/?)([^\s/>!?]+)", token)
            if not tag:
                siblings += ((each.strip(), []) for each in token.split("\n") if each.strip())
            elif not tag[1]:
                siblings.append((" ".join(token.split()), []))
                stands_alone = token.endswith("/>") or (is_html and tag[2].lower() in _NEVER_CLOSED)
                if not stands_alone and len(opened) < _DEEPEST:
                    opened.append((tag[2].lower(), siblings[-1]))
            else:
                self._close(opened, tag[2].lower(), token)
        self.nodes: Sequence[Node] = _element_nodes(self._roots, 0, width)

    def _close(self, opened: list[tuple[str, Element]], name: str, token: str) -> None:
        if any(name == other for other, _ in opened):
            while opened[-1][0] != name:
                opened.pop()
            start, inside = opened.pop()[1]
            if len(inside) < 2 and not any(text.startswith("<") for text, _ in inside):
                siblings = opened[-1][1][1] if opened else self._roots
                siblings[-1] = (start + "".join(text for text, _ in inside) + token, [])
                return
            inside.append((token, []))
        else:
            (opened[-1][1][1] if opened else self._roots).append((token, []))

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]:
        return _search_elements(self._roots, wanted.lower(), ())


def _element_nodes(elements: list[Element], depth: int, width: int) -> Lazy:
    def make(at: int) -> Node:
        text, inside = elements[at]
        is_closer = depth > 0 and at == len(elements) - 1 and text.startswith("</")
        indent = ("  " * (depth - 1 if is_closer else depth), "plain")
        if len(text) + len(indent[0]) > width and not inside:
            return continued([indent], text, "plain", width, text)
        row = [indent, *_coloured(text[:1000])]
        folded = [*row, (" …", "dim")] if inside else None
        return Node(row, _element_nodes(inside, depth + 1, width), folded, subject=text)

    return Lazy(len(elements), make)


def _search_elements(elements: list[Element], wanted: str, parent: Position) -> Iterator[Position]:
    for at, (text, inside) in enumerate(elements):
        if wanted in text.lower():
            yield (*parent, at)
        yield from _search_elements(inside, wanted, (*parent, at))


def _coloured(text: str) -> Iterator[Piece]:
    for part in re.split(r"(<[^<>]*>)", text):
        if part.startswith("<") and not part.startswith("<!"):
            yield from (
                (each[0], "name" if each[1] else "string" if each[2] else "dim")
                for each in _TAG_PARTS.finditer(part)
            )
        else:
            yield part, "dim" if part.startswith("<!") else "plain"


class HexDump:
    """A binary body, as hexadecimal digits beside their letters."""

    def __init__(self, content: bytes, width: int, masker: Masker) -> None:
        shown = bytearray(content)
        for start, end in masker.spans(content.decode("latin-1")):
            shown[start:end] = b"*" * (end - start)
        self._content = shown
        self._per_row = per_row = 16 if width >= 76 else 8
        self.nodes: Sequence[Node] = Lazy(ceil(len(shown) / per_row), partial(_hex_row, shown, per_row))

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]:
        matches = re.finditer(re.escape(wanted.encode(errors="replace")), self._content, re.IGNORECASE)
        return ((match.start() // self._per_row,) for match in matches)


def _hex_row(content: bytearray, per_row: int, at: int) -> Node:
    chunk = content[at * per_row : (at + 1) * per_row]
    letters = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in chunk)
    digits = f"{chunk.hex(' '):{3 * per_row}} "
    return Node(
        [(f"{at * per_row:08x}  ", "dim"), (digits, "plain"), (letters, "string")], subject=chunk.hex()
    )
