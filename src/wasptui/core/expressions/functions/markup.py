"""Functions on XML and HTML. No entity is expanded, and no file or address is read."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

lazy import cssselect
lazy from lxml import etree

from wasptui.core import limits, values
from wasptui.core.errors import OutOfTime
from wasptui.core.expressions.functions.table import NotFound, Unsuitable, function, require_text, within_size

_LOOKS_LIKE_HTML = re.compile(
    r"(?i)<(?:!doctype\s+html|html|head|body|div|form|p|a|input|ul|table|span|h[1-6])[\s>]"
)
_XPATH_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|[\d.]+|(?P<name>\$?[^\W\d][\w.-]*(?::(?:[^\W\d][\w.-]*|\*))?)(?P<call>\s*(?:\(|::))?|\S"""
)
_IN_TIME = "[in-time()]"  # libxml2 can be stopped only by a function that it calls
_ABSOLUTE_PATH = re.compile(r"/[\w/*.@]")
_PREFIX = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']([^"']+)""")


@lru_cache(maxsize=1)  # a step's checks all look at one body
def parse_markup(text: str, content: bytes | None) -> Any:
    """Given the bytes, lxml reads the charset that the document declares."""
    source = (content or text.encode(errors="replace")).lstrip()
    encoding = None if content else "utf-8"
    try:
        if not re.match(rb"(?i)<!doctype\s+html\s*>", source):
            parser = etree.XMLParser(
                encoding=encoding, resolve_entities=False, no_network=True, load_dtd=False
            )
            return etree.fromstring(source, parser)
    except etree.XMLSyntaxError as error:
        _refuse_if_cut_short(parser)
        if not _LOOKS_LIKE_HTML.search(text, 0, 5000):
            raise Unsuitable(
                f"takes XML or HTML, and this is not well formed at line {error.lineno}"
            ) from None
    if content and not re.search(rb"(?i)<meta[^>]+charset", source[:2000]):
        encoding = "utf-8"
    html_parser = etree.HTMLParser(encoding=encoding, no_network=True)
    root = None
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(source, html_parser)
    _refuse_if_cut_short(html_parser)
    if root is None:
        raise Unsuitable("takes XML or HTML")
    return root


def _refuse_if_cut_short(parser: Any) -> None:
    """At one of libxml2's limits the HTML parser just stops, and a check for absence would pass on the start."""
    errors = {each.type_name for each in parser.error_log}
    if "ERR_NO_MEMORY" in errors:
        raise MemoryError
    if "ERR_RESOURCE_LIMIT" in errors:
        raise Unsuitable(
            f"takes a document within the limits of {limits.MARKUP_NESTING} levels, "
            f"and {limits.MARKUP_TEXT_BYTES:,} bytes in one text or attribute"
        )


def _rewritten(xpath: str) -> str:
    """A name with no prefix then matches by its local part.

    The clock is looked at where work multiplies: at each path in a predicate, and outside them at each axis.
    """
    follows_a_value, depth, previous = False, 0, ""

    def rewritten(token: re.Match[str]) -> str:
        nonlocal follows_a_value, depth, previous
        text, name, was_after_a_value = token[0], token["name"], follows_a_value
        is_operator = was_after_a_value and (text == "*" or name in ("and", "or", "div", "mod"))
        follows_a_value = not (is_operator or token["call"] or text in "@([,/|+-=!<>")
        depth += (text == "[") - (text == "]")
        is_test = bool(name or text == "*") and not (token["call"] or is_operator or text[0] == "$")
        is_step = is_test or text in (".", "..", "@") or text.endswith("::")
        follows_an_axis = previous.endswith("::")
        starts_a_path = depth and not (was_after_a_value or follows_an_axis or previous in ("/", "@"))
        previous = text
        if is_test and name and ":" not in name:
            text = f"*[local-name()='{name}']"
        if starts_a_path and is_step:
            return f"(.){_IN_TIME}/{text}"
        if starts_a_path and _ABSOLUTE_PATH.match(xpath, token.start()):
            return f"(/){_IN_TIME}/"
        is_open_ended = is_test and follows_an_axis and not xpath.startswith("[1]", token.end())
        return text + _IN_TIME if is_open_ended and not depth else text

    return _XPATH_TOKEN.sub(rewritten, xpath)


def _select(document: Any, xpath: str) -> list[Any]:
    text = require_text(document)
    # A body whose header gave no charset may have been decoded wrongly.
    is_garbled = isinstance(document, values.BinaryText) and ("\ufffd" in text or "\0" in text)
    root = parse_markup(str(text), document.content if is_garbled else None)
    deadline = time.monotonic() + limits.MARKUP_SECONDS

    def in_time(context: object) -> bool:
        if time.monotonic() > deadline:
            raise OutOfTime(f"the search in XML or HTML ran past the limit of {limits.MARKUP_SECONDS:g} s")
        return True

    try:
        found = root.xpath(
            _rewritten(xpath), namespaces=dict(_PREFIX.findall(text)), extensions={(None, "in-time"): in_time}
        )
    except (etree.XPathError, ValueError) as error:
        raise Unsuitable(f"was given an XPath that cannot be used: {str(error).lower()}") from None
    return found if isinstance(found, list) else [found]


def _value_of(found: Any) -> Any:
    if isinstance(found, bool):
        return found
    if isinstance(found, float):
        if not values.NUMBER.fullmatch(repr(found)):
            raise NotFound
        return values.from_exact(values.exact(found))
    return values.UntypedText(found if isinstance(found, str | tuple) else found.xpath("string()").strip())


def _first(found: Iterable[Any]) -> Any:
    for each in found:
        return each
    raise NotFound


@function("Markup")
def xpath(document: Any, path: Any) -> Any:
    """The text of the first match. A name with no prefix matches in any namespace. No match is missing."""
    return _value_of(_first(_select(document, require_text(path))))


@function("Markup")
def xpath_all(document: Any, path: Any) -> list[Any]:
    """The text of every match."""
    return within_size(map(_value_of, _select(document, require_text(path))))


@function("Markup")
def css(document: Any, selector: Any, attribute: Any = None) -> Any:
    """The text of the first element that the selector matches, or that attribute of it. No match is missing."""
    return _first(_selected_by_css(document, selector, attribute))


@function("Markup")
def css_all(document: Any, selector: Any, attribute: Any = None) -> list[Any]:
    """The same for every match."""
    return within_size(_selected_by_css(document, selector, attribute))


@cache
def _translator() -> Any:
    class Translator(cssselect.HTMLTranslator):
        def xpath_direct_adjacent_combinator(self, left: Any, right: Any) -> Any:
            """For `a + b`. The library's own goes through all the later siblings of each."""
            return left.join("/following-sibling::*[1]/self::", right)

    return Translator(xhtml=True)  # which keeps the letter case of names


def _selected_by_css(document: Any, selector: Any, attribute: Any) -> Iterator[Any]:
    try:
        elements = _select(document, _translator().css_to_xpath(require_text(selector)))
    except cssselect.SelectorError as error:
        raise Unsuitable(f"was given a selector that cannot be used: {error}") from None
    if attribute is None:
        return map(_value_of, elements)
    name = require_text(attribute)
    return (values.UntypedText(each.attrib[name]) for each in elements if name in each.attrib)
