"""XML and HTML as foldable rows, each of which knows its XPath."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wasptui.core.expressions.checks import spell_value
from wasptui.core.secrets.masker import MASK, Masker
from wasptui.screens.views.text_lines import continued
from wasptui.widgets.rows import Lazy, Node, Piece, Position

_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*+>|[^<]++|<",
    re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(r"<(/?)([^\s/>!?]+)")
_TAG_PARTS = re.compile(r"""(</?[^\s>]*|/?>)|("[^"]*"|'[^']*')|[^<>"']+|.""")
_ATTRIBUTE = re.compile(r"""\s([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_NEVER_CLOSED = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_DEEPEST = 40


class _Element(NamedTuple):
    """One row, and those that fold under it."""

    text: str
    inside: list[_Element]
    name: str = ""  # "" for text, a comment or a closing tag
    number: int = 0  # among its siblings of that name, from 1


class InMarkup(NamedTuple):
    """The element, or its telling attribute, under the cursor."""

    xpath: str
    has_children: bool

    @property
    def path(self) -> str:
        is_plain = "'" not in self.xpath
        return f"body | xpath('{self.xpath}')" if is_plain else f"body | xpath({spell_value(self.xpath)})"


class Markup:
    """Indented by its tags. It is not parsed as a document, so a broken one shows too, and nothing is fetched."""

    def __init__(self, text: str, width: int, masker: Masker, is_html: bool) -> None:
        root = _Element("", [])
        opened: list[tuple[_Element, dict[str, int]]] = [
            (root, {})
        ]  # each with the counts of its children's names
        for match in _MARKUP.finditer(masker.mask(text)):
            token, (parent, counts) = match[0].strip(), opened[-1]
            tag = None if match[1] else _TAG.match(token)
            if not tag:
                parent.inside.extend(_Element(each.strip(), []) for each in token.split("\n") if each.strip())
                continue
            name = tag[2].lower() if is_html else tag[2].rpartition(":")[2]
            if tag[1]:
                _close(opened, name, token)
                continue
            counts[name] = counts.get(name, 0) + 1
            parent.inside.append(_Element(" ".join(token.split()), [], name, counts[name]))
            if not (token.endswith("/>") or (is_html and name in _NEVER_CLOSED)) and len(opened) <= _DEEPEST:
                opened.append((parent.inside[-1], {}))
        self._roots = root.inside
        self.nodes: Sequence[Node] = _nodes(self._roots, 0, "", width, is_html)

    def search(self, wanted: str, goes_on: Callable[[], bool]) -> Iterator[Position]:
        return _search(self._roots, wanted.lower(), ())


def _close(opened: list[tuple[_Element, dict[str, int]]], name: str, token: str) -> None:
    if any(name == element.name for element, _ in opened):
        while opened[-1][0].name != name:
            opened.pop()
        element = opened.pop()[0]
        if len(element.inside) < 2 and not any(each.text.startswith("<") for each in element.inside):
            whole = element.text + "".join(each.text for each in element.inside) + token
            opened[-1][0].inside[-1] = element._replace(text=whole, inside=[])
        else:
            element.inside.append(_Element(token, []))
    else:
        opened[-1][0].inside.append(_Element(token, []))


def _nodes(elements: list[_Element], depth: int, parent: str, width: int, is_html: bool) -> Lazy:
    def make(at: int) -> Node:
        element = elements[at]
        text, inside = element.text, element.inside
        xpath, attribute = _xpath(element, parent, is_html) if element.name else (parent, "")
        subject = InMarkup(xpath + attribute, bool(inside) and not attribute) if element.name else text
        is_closer = depth > 0 and at == len(elements) - 1 and text.startswith("</")
        indent = ("  " * (depth - 1 if is_closer else depth), "plain")
        if len(text) + len(indent[0]) > width and not inside:
            return continued([indent], text, "plain", width, subject)
        row = [indent, *_coloured(text[:1000])]
        folded = [*row, (" …", "dim")] if inside else None
        return Node(row, _nodes(inside, depth + 1, xpath, width, is_html), folded, subject=subject)

    return Lazy(len(elements), make)


def _xpath(element: _Element, parent: str, is_html: bool) -> tuple[str, str]:
    """Also the step to the attribute that holds its value, if it has no text."""
    start, _, rest = element.text.partition(">")
    attributes = {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(start)}
    key = next(
        (key for key in ("name", "id") if re.fullmatch(r"[\w.:\[\]-]+", attributes.get(key, MASK))), None
    )
    if is_html and key:  # which outlasts a change of the page's layout
        xpath = f'//{element.name}[@{key}="{attributes[key]}"]'
    else:
        index = f"[{element.number}]" if element.number > 1 else ""
        xpath = f"{parent or ('/' if is_html else '')}/{element.name}{index}"
    is_empty = not element.inside and (not rest or rest.startswith("</"))
    telling = next(
        (name for name in ("value", "content", "href", "src", *attributes) if name in attributes), None
    )
    return xpath, f"/@{telling}" if is_empty and telling and telling != "xmlns" else ""


def _search(elements: list[_Element], wanted: str, parent: Position) -> Iterator[Position]:
    for at, element in enumerate(elements):
        if wanted in element.text.lower():
            yield (*parent, at)
        yield from _search(element.inside, wanted, (*parent, at))


def _coloured(text: str) -> Iterator[Piece]:
    for part in re.split(r"(<[^<>]*>)", text):
        if part.startswith("<") and not part.startswith("<!"):
            yield from (
                (each[0], "name" if each[1] else "string" if each[2] else "dim")
                for each in _TAG_PARTS.finditer(part)
            )
        else:
            yield part, "dim" if part.startswith("<!") else "plain"
