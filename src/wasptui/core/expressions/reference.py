"""The language in a few lines, for a model that is to write it."""

from wasptui.core.expressions.checks import SYMBOLS, TYPES, WORDS
from wasptui.core.expressions.functions import FUNCTIONS

_SIGNATURES = " ".join(each.signature for each in FUNCTIONS.values() if each.group != "Operators")

CHECKS_IN_BRIEF = f"""\
A check is `[each|any] SUBJECT [length] [not] OPERATOR [VALUE]`. Join several with `and` or `or`; `… if CHECK` makes \
one conditional.
Subjects: status, duration (ms), body (text), header.NAME, cookie.NAME, a <<variable>>, or a JSONPath such as \
$.data.id, $.items[*].name or $.items[?@.price <= 0]. A path with a wildcard or filter yields a list.
Operators: {" ".join(SYMBOLS + WORDS)}. `is` takes: {" ".join(TYPES)}.
A value is JSON, a 'quoted string', a <<variable>> or another subject. Equality is strict. Either side may use \
+ - * / % (with spaces) and functions; `x | f(a)` is f(x, a).
Functions: {_SIGNATURES}
Examples:
status == 201
$.email == <<email>>
each $.items[*].price > 0
$.items[*].name is ascending
$.total == $.items[*].price | sum
$.error matches '(?i)password'"""


def function_table() -> str:
    """In Markdown, as docs/expressions.md has it."""
    rows = (
        f"| {each.group} | `{each.signature}` | {each.help} |"
        for each in FUNCTIONS.values()
        if each.group != "Operators"
    )
    return "\n".join(
        [
            "| For | Function | Gives |",
            "| --- | --- | --- |",
            *sorted(rows, key=lambda row: row.split("|")[1]),
        ]
    )
