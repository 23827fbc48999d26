"""What a statement that cannot be translated might have done, going by its text."""

import re
from dataclasses import dataclass, field

from wasptui.core.importers.scripts import hosts, methods, syntax
from wasptui.core.importers.scripts.scopes import Class, Closure, Instance, Scope
from wasptui.core.importers.scripts.syntax import (
    FUNCTIONS,
    Node,
    descendants,
    dotted,
    parts,
    root_name,
    text_of,
)
from wasptui.core.importers.scripts.terms import UNDEFINED, Host

AGAIN = sentinel("AGAIN")  # a jump to the request itself

_RESPONSE_CHAIN = re.compile(r"(?:pm|insomnia)\.response\.to")
_ON_THE_REQUEST = re.compile(r"(?:(?:pm|insomnia)\.request|request|req)\b")
_CHANGING = re.compile(r"\.(?:set|add|upsert|remove|clear|update|delete|insert|append|prepend|authorize)\w*$")
_ASSIGNING = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
    "for_in_statement": "left",
    "variable_declarator": "name",
}
_NAMES = ("identifier", "shorthand_property_identifier_pattern")


def is_assertion(node: Node) -> bool:
    match node.type:
        case "call_expression":
            name = dotted(syntax.field(node, "function"))
            return hosts.role_of(name) in ("expect", "fail", "assert") or name.startswith("assert.")
        case "member_expression":
            return text_of(syntax.field(node, "property")) == "to" and bool(
                _RESPONSE_CHAIN.fullmatch(dotted(node))
            )
        case "assignment_expression":
            target = syntax.field(node, "left")
            return target.type != "identifier" and root_name(target) == "tests"
    return node.type == "throw_statement"


def always_fails(assertion: Node) -> bool:
    if assertion.type == "call_expression":
        return hosts.role_of(dotted(syntax.field(assertion, "function"))) == "fail"
    return assertion.type == "throw_statement"


@dataclass
class Effects:
    """They include those of the script's own functions that it names."""

    assertions: set[Node] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)  # that it sets
    jumps: list[object] = field(default_factory=list)  # to a name, None for the end, AGAIN, or UNDEFINED
    changes_request: bool = False  # or skips it
    sends: bool = False
    is_opaque: bool = False  # it calls something that is not known
    may_assert: bool = False  # and that is no function of the tool's
    assigned: list[tuple[str, Scope]] = field(default_factory=list)
    changed: list[tuple[str, Scope]] = field(default_factory=list)  # names of objects that it changes
    _scanned: set[Node] = field(default_factory=set)

    @property
    def matter(self) -> bool:
        return any(
            (self.assertions, self.variables, self.jumps, self.changes_request, self.sends, self.is_opaque)
        )

    @property
    def shape_request(self) -> bool:
        """Whether a request that comes after them may depend on them."""
        return self.changes_request or self.sends or self.is_opaque or "" in self.variables

    def scan(self, start: Node, scope: Scope) -> Effects:
        self._scanned.add(start)
        for node in descendants(start):
            if is_assertion(node):
                self.assertions.add(node)
            if node.type in ("identifier", "this") and (cell := scope.find(text_of(node))):
                held = [*cell.value.values()] if isinstance(cell.value, dict) else [cell.value]
                for each in [*held, cell.value.kind] if isinstance(cell.value, Instance) else held:
                    if isinstance(each, Closure | Class) and each.node not in self._scanned:
                        self.scan(each.node, each.scope)
            elif node.type == "call_expression":
                self._call(node, scope)
            elif node.type in _ASSIGNING:
                self._assignment(syntax.field(node, _ASSIGNING[node.type]), node, start, scope)
            elif node.type == "unary_expression" and text_of(node).startswith("delete"):
                self._assignment(syntax.field(node, "argument"), node, start, scope)
        return self

    def _assignment(self, target: Node, node: Node, start: Node, scope: Scope) -> None:
        if target.type in ("member_expression", "subscript_expression"):
            self.changes_request |= bool(_ON_THE_REQUEST.match(_resolved(target, scope)))
            self.changed.append((root_name(target), scope))
        elif node.type != "variable_declarator" or _outlives(node, start):
            self.assigned += ((text_of(each), scope) for each in descendants(target) if each.type in _NAMES)

    def _call(self, node: Node, scope: Scope) -> None:
        callee = syntax.field(node, "function")
        name, root = _resolved(callee, scope), root_name(callee)
        first = next(iter(parts(syntax.field(node, "arguments"))), node)
        word = (
            text_of(first)[1:-1]
            if first.type in ("string", "template_string") and len(parts(first)) < 2
            else ""
        )
        word = "" if "${" in word or "\\" in word else word
        if name == "eval" or (name in ("pm.require", "require") and _is_own_package(name, word)):
            self.jumps.append(UNDEFINED)  # code that is not in the source can do anything
            self.is_opaque = self.may_assert = True
        method = name.rpartition(".")[2]
        match hosts.role_of(name):
            case "set":
                self.variables.add(word)
            case "jump":
                is_own = text_of(first) in ("pm.info.requestName", "request.name")
                self.jumps.append(None if first.type == "null" else AGAIN if is_own else word or UNDEFINED)
            case "skip" | "header":
                self.changes_request = True
            case "send":
                self.sends = True
            case "" if method == "sendRequest":  # of a `pm` that was handed on
                self.sends = True
            case "reject":
                self.is_opaque = True
            case "test" if _has_unknown_body(node, scope):
                self.is_opaque = self.may_assert = True
            case "" if _ON_THE_REQUEST.match(name) and _CHANGING.search(name):
                self.changes_request = True
            case "" if method in methods.MUTATING or (method.startswith("set") and root not in hosts.GLOBALS):
                self.changed.append((root, scope))
            case "" if name == "Object.assign":
                self.changed.append((root_name(first), scope))
            case "" if method not in (*methods.LOOPING, "addSchema") and _is_opaque(node, callee, scope):
                self.is_opaque = True
                self.may_assert |= name.partition(".")[0] not in hosts.GLOBALS


def _is_own_package(loader: str, name: str) -> bool:
    """One of the team's, which is handed `pm` or `bru`. Those from a registry are not."""
    return not name.startswith(("npm:", "jsr:")) if loader == "pm.require" else not name or name[0] in "./"


def _outlives(declarator: Node, start: Node) -> bool:
    """Whether the name is still there after the statement that was scanned."""
    declaration = declarator.parent
    if declaration is None or declaration == start:
        return True
    inner: Node | None = declaration
    while inner and inner != start and inner.type not in FUNCTIONS:
        inner = inner.parent
    return declaration.type == "variable_declaration" and inner == start and start.type not in FUNCTIONS


def _resolved(node: Node, scope: Scope) -> str:
    """Its dotted name, also where the script has a name of its own for a part of that."""
    root, dot, rest = dotted(node).partition(".")
    if (cell := scope.find(root)) is None:
        return root + dot + rest
    return (cell.value.name if isinstance(cell.value, Host) else "?") + dot + rest


def _has_unknown_body(test: Node, scope: Scope) -> bool:
    """Whether a test is handed a function that the script does not define."""
    for body in parts(syntax.field(test, "arguments"))[1:2]:
        cell = scope.find(text_of(body))
        is_own = body.type in FUNCTIONS or (cell is not None and isinstance(cell.value, Closure))
        return not (is_own or any(map(is_assertion, descendants(body))))
    return False


def _is_opaque(node: Node, callee: Node, scope: Scope) -> bool:
    """A call that is made for its effects, of something other than the script's own functions and assertions."""
    outer = node.parent
    while outer and outer.type in ("await_expression", "parenthesized_expression", "member_expression"):
        outer = outer.parent
    if not (outer and outer.type == "expression_statement") or any(map(is_assertion, descendants(node))):
        return False
    cell = scope.find(root_name(callee))
    return not (cell and isinstance(cell.value, Closure | dict)) and callee.type != "parenthesized_expression"
