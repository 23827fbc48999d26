"""Functions on text."""

from typing import Any

from wasptui.core import limits, values
from wasptui.core.expressions.functions.table import (
    NotFound,
    Unsuitable,
    function,
    require_list,
    require_size,
    require_text,
    within_size,
)
lazy from wasptui.core.expressions import patterns


@function("Text", maps=True)
def upper(text: Any) -> str:
    """In upper case."""
    return require_text(text).upper()


@function("Text", maps=True)
def lower(text: Any) -> str:
    """In lower case."""
    return require_text(text).lower()


@function("Text", maps=True)
def trim(text: Any) -> str:
    """Without the white space at its ends."""
    return require_text(text).strip()


@function("Text", maps=True)
def replace(text: Any, old: Any, new: Any, count: Any = -1) -> str:
    """With `new` in place of every `old`, or of the first `count` of them."""
    if type(count) is not int:
        raise Unsuitable("takes a whole number as its count")
    text, old, new = map(require_text, (text, old, new))
    require_size(len(text) + text.count(old) * (len(new) - len(old)))
    return str(text.replace(old, new, min(count, len(text) + 1)))


@function("Text")
def split(text: Any, separator: Any) -> list[str]:
    """The parts between the separators."""
    if not (separator := require_text(separator)):
        raise Unsuitable("takes a separator that is not empty")
    return [*map(values.UntypedText, require_text(text).split(separator))]


@function("Text")
def join(list: Any, separator: Any) -> str:
    """The items as one text."""
    items, separator = within_size(map(values.as_text, require_list(list))), require_text(separator)
    require_size(sum(map(len, items)) + len(separator) * len(items))
    return str(separator.join(items))


@function("Text")
def regex(text: Any, pattern: Any) -> str:
    """The first match, or its first group. No match is missing."""
    match = patterns.search(require_text(pattern), require_text(text))
    if match is None or (found := match[min(1, match.re.groups)]) is None:
        raise NotFound
    return values.UntypedText(found)


@function("Text")
def regex_all(text: Any, pattern: Any) -> list[str]:
    """Every match, or its first group."""
    with patterns.matching(require_text(pattern)) as compiled:
        found = compiled.findall(require_text(text), timeout=limits.PATTERN_SECONDS)
    return [values.UntypedText(each if isinstance(each, str) else each[0]) for each in found]


@function("Text")
def js_text(value: Any) -> str:
    """As JavaScript's `String`: a list's items with commas between them, and '[object Object]' for an object."""
    if isinstance(value, list):
        return ",".join("" if item is None else js_text(item) for item in value)
    return "[object Object]" if isinstance(value, dict) else values.as_text(value)


@function("Lists")
def js_sort(list: Any) -> Any:
    """As JavaScript's `sort()`: in the order of their texts, so 10 comes before 9."""
    return sorted(require_list(list), key=js_text)
