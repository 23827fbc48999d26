"""The built-in functions. To add one, write it in the module of its group, with `@function`."""

from wasptui.core.expressions.functions import arithmetic, data, encoding, lists, markup, schemas, text, time
from wasptui.core.expressions.functions.table import FUNCTIONS, Function, apply_built_in

__all__ = [
    "FUNCTIONS",
    "Function",
    "apply_built_in",
    "arithmetic",
    "data",
    "encoding",
    "lists",
    "markup",
    "schemas",
    "text",
    "time",
]
