"""What each expression of a script stands for."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from wasptui.core import values
from wasptui.core.importers.scripts import (
    chai,
    classes,
    hosts,
    library,
    members,
    methods,
    operators,
    promises,
)
from wasptui.core.importers.scripts.chai import Expectation
from wasptui.core.importers.scripts.conditions import Condition, lineage, negate, outcomes
from wasptui.core.importers.scripts.dates import Changed
from wasptui.core.importers.scripts.effects import Effects, is_assertion
from wasptui.core.importers.scripts.places import Places
from wasptui.core.importers.scripts.scopes import Class, Closure, Instance, Scope
from wasptui.core.importers.scripts.syntax import FUNCTIONS, Node, field, parts, root_name, text_of, unescaped
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Field,
    Host,
    Item,
    Regex,
    Subject,
    Unknown,
    Unreadable,
    call,
    constant,
    kind_of,
    refilled,
    within_limit,
)

_WORDS = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
_CONVERTING = ("==", "!=", "<", "<=", ">", ">=")
_ACCESSES = ("member_expression", "subscript_expression", "call_expression")


class Evaluator(Places):
    """Its methods raise Unreadable for what they cannot translate."""

    @abstractmethod
    def awaited(self, node: Node, scope: Scope) -> Any:
        """The value of an `await`."""

    def condition(self, node: Node, scope: Scope) -> Condition:
        return operators.truthy(self.evaluate(node, scope))

    def evaluate(self, node: Node, scope: Scope) -> Any:
        self.count_steps()
        if is_assertion(node):
            self.sites.append(node)
        match node.type:
            case word if word in _WORDS:
                return _WORDS[word]
            case "number":
                return _number(text_of(node))
            case "string":
                return self.hidden("typed", unescaped(text_of(node)[1:-1]))
            case "template_string":
                return operators.concatenated(*(self._in_template(part, scope) for part in parts(node)))
            case "regex":
                flags = node.child_by_field_name("flags")
                return Regex(text_of(field(node, "pattern")), text_of(flags) if flags else "")
            case "identifier" | "shorthand_property_identifier" | "this":
                return self._named(text_of(node), scope)
            case "array":
                return self._array(parts(node), scope)
            case "object":
                return {
                    key: value for part in parts(node) for key, value in self._members(part, scope).items()
                }
            case kind if kind in FUNCTIONS:
                return Closure(node, scope)
            case "class" | "class_declaration":
                return classes.defined(node, scope, self.value)
            case "await_expression":
                return self.awaited(node, scope)
            case "parenthesized_expression" | "sequence_expression":
                return [self.evaluate(part, scope) for part in parts(node)][-1]
            case kind if kind in _ACCESSES:
                return self._access(node, scope, lambda found: found)
            case "new_expression":
                if isinstance(maker := self.value(field(node, "constructor"), scope), Class | Closure):
                    return classes.constructed(self, maker, self._arguments(node, scope), self.value)
                return self._called(maker, node, scope)
            case "ternary_expression":
                sides = (
                    partial(self.evaluate, field(node, side), scope)
                    for side in ("consequence", "alternative")
                )
                return self.branch(self.condition(field(node, "condition"), scope), *sides)
            case "unary_expression":
                return self._unary(text_of(field(node, "operator")), field(node, "argument"), scope)
            case "binary_expression":
                return self._binary(
                    field(node, "left"), text_of(field(node, "operator")), field(node, "right"), scope
                )
            case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
                return self._assignment(node, scope)
        raise Unreadable

    def _in_template(self, part: Node, scope: Scope) -> Any:
        is_expression = part.type == "template_substitution"
        return self.value(parts(part)[0], scope) if is_expression else unescaped(text_of(part))

    def _named(self, name: str, scope: Scope) -> Any:
        if cell := scope.find(name):
            return self.settled(cell.value) if isinstance(cell.value, Unknown) else cell.value
        if name not in hosts.GLOBALS:
            raise Unreadable
        return hosts.value_of(self, Host(name))

    def _array(self, nodes: list[Node], scope: Scope) -> Any:
        items: list[Any] = []
        for node in nodes:
            if node.type != "spread_element":
                items.append(self.value(node, scope))
            elif isinstance(spread := self.value(parts(node)[0], scope), list) or len(nodes) > 1:
                items += constant(spread, list)
            else:
                return methods.copied(self, spread)
        return within_limit(items)

    def _members(self, node: Node, scope: Scope) -> dict[str, Any]:
        match node.type:
            case "spread_element":
                return constant(self.value(parts(node)[0], scope), dict)
            case "pair":
                key, value = self._key(field(node, "key"), scope), self.value(field(node, "value"), scope)
                return {key: value if self.response else self.hidden(key, value)}
            case "method_definition":
                return {self._key(field(node, "name"), scope): Closure(node, scope)}
        return {text_of(node): self.value(node, scope)}

    def _unary(self, symbol: str, argument: Node, scope: Scope) -> Any:
        if symbol == "!":
            return negate(self.condition(argument, scope))
        if symbol == "delete" and argument.type in _ACCESSES[:2]:
            owner, key = self.value(field(argument, "object"), scope), self._accessed_key(argument, scope)
            rest = {
                name: value for name, value in constant(owner, dict).items() if name != constant(key, str)
            }
            self._change(field(argument, "object"), owner, refilled(owner, rest), scope)
            return True
        value = self.value(argument, scope)
        if symbol == "typeof":
            return "function" if isinstance(value, Closure) else operators.type_of(value)
        if symbol not in "+-":
            raise Unreadable
        return operators.to_number(value) if symbol == "+" else operators.arithmetic(0, "-", value)

    def _binary(self, left: Node, symbol: str, right: Node, scope: Scope) -> Any:
        if symbol in ("&&", "||", "??"):
            first = self.value(left, scope) if symbol == "??" else self.evaluate(left, scope)
            if symbol == "||" and right.type == "number" and (counter := operators.counter(first)):
                return call("default", call("truthy", counter), self.value(right, scope), gives=counter.kind)
            keep, go_on = (lambda: first), partial(self.evaluate, right, scope)
            holds = operators.has_value(first) if symbol == "??" else operators.truthy(first)
            return self.branch(holds, go_on, keep) if symbol == "&&" else self.branch(holds, keep, go_on)
        first, second = self.value(left, scope), self.value(right, scope)
        if isinstance(first, Expectation) and symbol in ("==", "===", "!=", "!=="):  # a common slip
            return symbol[0] == "!"
        for side, other in ((first, second), (second, first)) if symbol in _CONVERTING else ():
            if isinstance(side, Field | Item) and type(other) in (str, int, float) and other != "":
                members.require_no_list(self, side)
        return (
            members.has_key(self, second, first)
            if symbol == "in"
            else operators.binary(first, symbol, second)
        )

    def _access(self, node: Node, scope: Scope, then: Callable[[Any], Any]) -> Any:
        """`then` is the rest of the chain, which `?.` leaves out where there is no value."""
        if node.type not in _ACCESSES:
            return then(self.evaluate(node, scope))
        callee = field(node, "function") if node.type == "call_expression" else None
        if callee and callee.type not in _ACCESSES[:2]:
            return self._inner(callee, scope, lambda function: then(self._called(function, node, scope)))
        link = callee or node

        def onward(owner: Any) -> Any:
            key = self._accessed_key(link, scope)
            return then(self._method(owner, key, node, scope) if callee else self.member(owner, key))

        def if_there(owner: Any) -> Any:
            if not link.child_by_field_name("optional_chain"):
                return onward(owner)
            return self.branch(operators.has_value(owner), partial(onward, owner), lambda: UNDEFINED)

        return _as_path(self._inner(field(link, "object"), scope, if_there))

    def _inner(self, node: Node, scope: Scope, then: Callable[[Any], Any]) -> Any:
        if node.type in _ACCESSES and is_assertion(node):
            self.sites.append(node)
        return self._access(node, scope, lambda found: then(self.settled(found)))

    def _arguments(self, node: Node, scope: Scope, count: int | None = None) -> list[Any]:
        listed = node.child_by_field_name("arguments")
        if listed and listed.type != "arguments":  # a tagged template
            raise Unreadable
        return constant(self._array(parts(listed)[:count] if listed else [], scope), list)

    def _method(self, owner: Any, key: Any, node: Node, scope: Scope) -> Any:
        name = constant(key, str)
        if isinstance(owner, Expectation):
            return chai.after_call(
                self, owner, name, self._arguments(node, scope, chai.arguments_taken(name))
            )
        if isinstance(owner, Host):
            return self._called(Host(f"{owner.name}.{name}", owner.bound), node, scope)
        if isinstance(owner, promises.Promise):
            return promises.method(self, owner, name, self._arguments(node, scope))
        is_of_its_class = isinstance(owner, Class) or (
            isinstance(owner, Instance) and name in owner.kind.methods
        )
        if is_of_its_class or (isinstance(owner, dict) and name in owner):
            return self._called(self.member(owner, name), node, scope, owner)
        result = methods.apply(self, owner, name, self._arguments(node, scope))
        if not isinstance(result, Changed):
            return result
        if isinstance(owner, Field | Subject | Item):  # a part of the response, which others may hold
            raise Unreadable
        if root_name(target := field(field(node, "function"), "object")):
            self._change(target, owner, result.value, scope)
        elif kind_of(owner) == "date":  # one more link of `m.add(…).add(…)`
            self.forget_holders(owner)
        if name == "push" or result.result:
            return result.result or Unknown()
        return operators.to_number(result.value) if name.startswith("set") else result.value

    def _called(self, function: Any, node: Node, scope: Scope, owner: Any = None) -> Any:
        role = hosts.role_of(function.name) if isinstance(function, Host) else ""
        if role == "log":
            for argument in parts(field(node, "arguments")) if function.name != "pm.test.skip" else ():
                self._logged(argument, scope)
            return UNDEFINED
        if role == "test":  # its title need not be understood
            for second in parts(field(node, "arguments"))[1:2]:
                if isinstance(body := self.value(second, scope), Closure):
                    with self.leaving_by(self.new_exits()):
                        self.call(body, [Host("test.done")])
                elif isinstance(body, Host | Unknown):  # a function from elsewhere, which may assert
                    self.call(body, [])
            return Host("pm")
        if role == "expect":
            return Expectation([*self._arguments(node, scope, 1), UNDEFINED][0])
        if role in ("reject", "done"):  # neither throws, and the error need not be understood
            first = parts(field(node, "arguments"))[:1]
            is_error = role == "reject" or any(each.type == "new_expression" for each in first)
            with self.leaving_by(self.new_exits()):
                self.require(
                    not is_error and negate(bool(first) and self.condition(first[0], scope)), is_stated=True
                )
            return UNDEFINED
        if role in ("fail", "assert"):
            given = parts(field(node, "arguments"))
            self.require(role == "assert" and bool(given) and self.condition(given[0], scope), is_stated=True)
            return UNDEFINED
        arguments = self._arguments(node, scope)
        if function == Host("eval") and arguments:
            return self.include(constant(library.usual_value(self, arguments[0]), str), scope)
        return self.call(function if owner is None else classes.bound(self, function, owner), arguments)

    def _logged(self, node: Node, scope: Scope) -> None:
        """Its value need not be understood, but it may throw, or do something."""
        start = self.mark()
        try:
            self.evaluate(node, scope)
            errors = self.certain_errors(start)
            self.requirements[start[0] :] = [
                each for each in self.requirements[start[0] :] if each.is_stated or each in errors
            ]
        except Unreadable:
            if Effects().scan(node, scope).matter:
                raise
            errors = self.certain_errors(start)
            self.undo(start)
            self.requirements += errors

    def _assignment(self, node: Node, scope: Scope) -> Any:
        if node.type == "assignment_expression":
            target, value = field(node, "left"), self.evaluate(field(node, "right"), scope)
            self.assign(target, value, scope)
            return value
        symbol = text_of(field(node, "operator"))
        if node.type == "update_expression":
            target = field(node, "argument")
            before = self.value(target, scope)
            value = operators.arithmetic(before, symbol[0], 1)
        else:
            target = field(node, "left")
            before = value = self._binary(target, symbol[:-1], field(node, "right"), scope)
        self.assign(target, value, scope)
        return before if text_of(node).endswith(symbol) else value


def _as_path(result: Any) -> Any:
    """`a?.b` is missing just where the path `a.b` is."""
    found = [value for _, value in outcomes(result)]
    is_path = len(found) == 2 and found[1] is UNDEFINED and isinstance(found[0], Field)
    return found[0] if is_path and result.condition in map(operators.has_value, lineage(found[0])) else result


def _number(text: str) -> Any:
    try:
        number = float(int(text, 0) if text[:2].lower() in ("0x", "0b", "0o") else text)
    except ValueError, OverflowError:
        raise Unreadable from None
    return int(number) if number.is_integer() else values.parse_float(repr(number))
