"""Parsing JavaScript, and reading the nodes of its tree."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache

lazy import tree_sitter
lazy import tree_sitter_javascript

from wasptui.core import limits
from wasptui.core.importers.scripts.terms import Unreadable

type Node = tree_sitter.Node

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))


@lru_cache(maxsize=64)  # a folder's script is read for each request in it
def parse(source: str) -> Node:
    return _parser().parse(re.sub(r"\r\n?", "\n", source).encode(errors="replace")).root_node


@lru_cache(maxsize=64)
def limit_passed_by(source: str) -> str | None:
    """Memory grows with a script's length, and the time to find a node's parent with its depth."""
    if len(source) > limits.SCRIPT_CHARACTERS:
        return f"{limits.SCRIPT_CHARACTERS:,} characters"
    level = [parse(source)]
    for left in range(limits.SCRIPT_NESTING, 0, -1):
        if not (
            level := [child for each in level if each.descendant_count > left for child in each.children]
        ):
            return None
    return f"{limits.SCRIPT_NESTING:,} levels"


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def source_of(node: Node) -> str:
    """Its text, moved to the left margin."""
    text = text_of(node)
    margin = " " * node.start_point.column if "\n" in text else ""  # in minified code a column is far out
    return textwrap.dedent(margin + text).strip()


def field(node: Node, name: str) -> Node:
    if (found := node.child_by_field_name(name)) is None:
        raise Unreadable
    return found


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def descendants(node: Node, but_within: tuple[str, ...] = ()) -> Iterator[Node]:
    """The node and all below it, in the order of the text."""
    pending = [node]
    while pending:
        yield (found := pending.pop())
        if found.type not in but_within:
            pending += reversed(found.named_children)


def dotted(node: Node) -> str:
    """`a.b.c` for a name and its fields, with `?` for anything else."""
    words = []
    while node.type == "member_expression":
        words.append(text_of(field(node, "property")))
        node = field(node, "object")
    return ".".join([text_of(node) if node.type == "identifier" else "?", *reversed(words)])


def root_name(node: Node) -> str:
    """The `a` of `a.b[0].c`."""
    while node.type in ("member_expression", "subscript_expression"):
        node = field(node, "object")
    return text_of(node) if node.type in ("identifier", "this") else ""


def is_async(function: Node) -> bool:
    return any(child.type == "async" for child in function.children)


def awaits(statement: Node) -> bool:
    return any(each.type == "await_expression" for each in descendants(statement, FUNCTIONS))


def unescaped(written: str) -> str:
    def letter(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        return chr(int(digits, 16)) if digits else _ESCAPED.get(match[4], match[4])

    try:  # two halves of a surrogate pair are one character
        return _ESCAPE.sub(letter, written).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise Unreadable from None
