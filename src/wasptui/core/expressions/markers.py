"""Finding the `<<…>>` and `{{…}}` in a text."""

from collections.abc import Iterator
from functools import lru_cache

from wasptui.core import limits
from wasptui.core.errors import ParseError
from wasptui.core.expressions.nodes import Call, Literal, Marker, Name, walk
from wasptui.core.expressions.parser import NAME, ExpressionParser
from wasptui.core.lazy_regex import lazy_regex

OPENER = lazy_regex(r"(?=<<|\{\{)")

_PLAIN = rf"[ \t]*(\$?{NAME})[ \t]*(\|[ \t]*raw[ \t]*)?"
_SIMPLE = lazy_regex(rf"<<{_PLAIN}>>|\{{\{{{_PLAIN}\}}\}}|<< *'([^'\n]{{0,2000}})' *>>")
_SURELY_AN_EXPRESSION = lazy_regex(rf"<<[ \t]*(?:(\$[^\W\d])|{NAME}(?:[ \t]*[|(]|\[| [-+*/%] ))")
_MAYBE_AN_EXPRESSION = lazy_regex(r"""<<[ \t]*[-\d'"(\[{]""")


def marker_at(text: str, start: int) -> Marker | None:
    """None for text that is left alone, such as `<<EOF`. Raises ParseError for a broken expression."""
    if simple := _SIMPLE.match(text, start):
        if simple[5] is not None:
            return Marker(simple[0], Literal(simple[0], simple[5]), True, *simple.span())
        group = 1 if simple[1] else 3
        name = Name(simple[group], simple.start(group) - start)
        return Marker(simple[0], name, bool(simple[group + 1]), *simple.span())
    sure = _SURELY_AN_EXPRESSION.match(text, start)
    if not (sure or _MAYBE_AN_EXPRESSION.match(text, start)):
        return None
    line = text[start : start + limits.EXPRESSION_CHARACTERS + 4].partition("\n")[0]
    is_cut = len(line) == limits.EXPRESSION_CHARACTERS + 4
    is_shell_text = not (sure and sure[1]) or text[start - 1 : start] == "<"  # cat <<EOF | sort, or <<<$x
    if ">>" not in line and is_shell_text and not (sure and is_cut):
        return None
    try:
        marker = _expression(line, start)
    except ParseError as error:
        if not sure:
            return None
        if is_cut and ">>" not in line:
            raise ParseError(
                f"an expression is longer than the limit of {limits.EXPRESSION_CHARACTERS:,} characters"
            ) from None
        written = "".join(line.partition(">>")[:2])[:200]
        raise ParseError(
            f"in `{written}`, {error}. To send it as text, start it with <<'<<'>>", error.mark
        ) from None
    return marker if any(isinstance(each, Call | Name) for each in walk(marker.expression)) else None


def _expression(line: str, start: int) -> Marker:
    parser = ExpressionParser(line, 2)
    node = parser.expression()
    parser.expect(">>")
    if isinstance(node, Call) and node.name == "raw":
        return Marker(line[: parser.at], node.arguments[0], True, start, start + parser.at)
    return Marker(line[: parser.at], node, False, start, start + parser.at)


def find(text: str, is_forgiving: bool = False) -> Iterator[Marker]:
    """A forgiving search passes over what is broken, so it suits text that is still being typed."""
    at = 0
    while opener := OPENER.search(text, at):
        try:
            marker = marker_at(text, opener.start())
        except ParseError:
            if not is_forgiving:
                raise
            marker = None
        if marker:
            yield marker
        at = marker.end if marker else opener.start() + 1


@lru_cache(maxsize=4096)
def split(text: str) -> tuple[str | Marker, ...]:
    """The text's literal parts and its markers, in order. A quoting marker is part of the literal text."""
    parts: list[str | Marker] = []
    literal, done = "", 0
    for marker in find(text):
        literal += text[done : marker.start]
        done = marker.end
        if isinstance(marker.expression, Literal) and marker.expression.text == marker.text:
            literal += marker.expression.value
        else:
            parts += (literal, marker)
            literal = ""
    return tuple(part for part in (*parts, literal + text[done:]) if part != "")
