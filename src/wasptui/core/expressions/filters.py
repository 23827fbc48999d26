"""JSONPath filters, on jsonpath-ng.

Its lexer sees only placeholders for strings, numbers and variables. They are bound after parsing, so an
escape is decoded properly and a variable is always a value, never syntax.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from jsonpath_ng import jsonpath
from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext import filter as nodes
from jsonpath_ng.ext.parser import parse

from wasptui.core import limits, values
from wasptui.core.errors import ParseError
from wasptui.core.expressions import comparing, template
from wasptui.core.expressions.quoting import QUOTED, VARIABLE, unquote
from wasptui.core.expressions.template import Lookup

_SYMBOLS = ("==", "!=", *comparing.ORDERINGS)
_TOKEN = re.compile(
    rf"(?P<string>{QUOTED})|(?P<variable>{VARIABLE})|\.(?P<name>[^\W\d][\w-]*|\d+[^\W\d][\w-]*)"
    rf"|\[-?\d{{1,18}}\]|(?P<number>{values.NUMBER.pattern})|true\b|false\b|null\b"
    r"|&&|\|\||[=!<>]=|[<>!@$?()\[\]*.\s]|(?P<unknown>\w+|.)",
    re.DOTALL,
)


def compile_filter(text: str) -> Callable[[Any, Any, Lookup], Iterable[Any]]:
    operands: list[Callable[[Lookup], Any]] = []

    def set_aside(token: re.Match[str]) -> str:
        kind = token.lastgroup
        if kind is None:
            return token[0]
        if kind == "unknown":
            raise ParseError(
                f"`{token[0]}` is not supported in the filter [{text}]; a filter compares @.fields with "
                "quoted text, numbers and variables, joined by && and ||"
            )
        if kind == "variable":
            operands.append(lambda lookup: template.render_value(token[0], lookup))
        elif kind == "number":
            number = values.loads(token[0][:100])
            operands.append(lambda _: number)
        else:
            content = unquote(token[0]) if kind == "string" else token["name"]
            operands.append(lambda lookup: template.render(content, lookup))
        return f'["{len(operands) - 1}"]' if kind == "name" else f'"{len(operands) - 1}"'

    def bind(node: Any, lookup: Lookup) -> Any:
        if isinstance(node, str):
            return operands[int(node)](lookup)
        if isinstance(node, nodes.Filter):
            return nodes.Filter([bind(child, lookup) for child in node.expressions])
        if isinstance(node, nodes.And | nodes.Or):
            return type(node)(bind(child, lookup) for child in node.operands)
        if isinstance(node, nodes.Expression):
            if not re.match(r"[(`]*[@$t]", str(node.target)):
                raise ParseError(f"in the filter [{text}], start each comparison with @ or $")
            kind = _Comparison if node.op in _SYMBOLS else nodes.Expression
            bound = kind(bind(node.target, lookup), node.op, bind(node.value, lookup))
            if isinstance(bound, _Comparison):
                bound.is_wary = isinstance(lookup, comparing.Wary)
            return bound
        if isinstance(node, jsonpath.Child | jsonpath.Descendants):
            return type(node)(bind(node.left, lookup), bind(node.right, lookup))
        if isinstance(node, jsonpath.Fields):
            return _Member(values.as_text(bind(node.fields[0], lookup)))
        if isinstance(node, jsonpath.This | jsonpath.Root | jsonpath.Index | jsonpath.Wildcard | bool | None):
            return node
        raise ParseError(f"the filter [{text}] uses syntax that is not supported")

    syntax = _TOKEN.sub(set_aside, text)
    if syntax.count("?") > limits.FILTERS_IN_A_FILTER:  # each one multiplies the work of those around it
        raise ParseError(f"a filter may hold at most {limits.FILTERS_IN_A_FILTER} filters, itself included")
    try:
        tree = parse(f"$[{syntax}]")
        assert isinstance(tree, jsonpath.Child)
        bind(tree.right, lambda _: "")
    except JSONPathError, RecursionError, ValueError, DeprecationWarning:
        raise ParseError(f"[{text}] is not a filter; write one like [?@.price > 5]") from None

    def select(value: Any, document: Any, lookup: Lookup) -> Iterable[Any]:
        if not isinstance(value, dict | list):
            return ()
        datum = jsonpath.DatumInContext(value, context=jsonpath.DatumInContext(document))
        return [match.value for match in bind(tree.right, lookup).find(datum)]

    return select


class _Comparison(nodes.Expression):
    is_wary = False

    def find(self, datum: Any) -> Any:
        left = self.target.find(datum)
        right = (
            [each.value for each in self.value.find(datum)]
            if isinstance(self.value, jsonpath.JSONPath)
            else [self.value]
        )
        if not (left and right):
            return (
                [datum] if (not left and not right) == (self.op != "!=") and self.op not in ("<", ">") else []
            )
        return [
            each for each in left if comparing.in_filter(str(self.op), each.value, right[0], self.is_wary)
        ]


class _Member(jsonpath.JSONPath):
    """One named member. The library's own would read the name "*" as a wildcard."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, datum: Any) -> list[jsonpath.DatumInContext]:
        datum = jsonpath.DatumInContext.wrap(datum)
        if isinstance(datum.value, dict) and self.name in datum.value:
            return [jsonpath.DatumInContext(datum.value[self.name], context=datum)]
        return []
