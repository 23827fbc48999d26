"""Reading and changing a script's names, and the fields of its objects."""

from abc import abstractmethod
from contextlib import suppress
from functools import partial
from typing import Any

from wasptui.core.importers.scripts import (
    chai,
    hosts,
    members,
    operators,
    request_changes,
)
from wasptui.core.importers.scripts.chai import Expectation
from wasptui.core.importers.scripts.conditions import lineage, outcomes
from wasptui.core.importers.scripts.scopes import Cell, Class, Closure, Instance, Scope
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.syntax import Node, field, parts, root_name, text_of
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Field,
    Host,
    Item,
    Subject,
    Term,
    Unknown,
    Unreadable,
    constant,
    refilled,
)


class Places(State):
    """Its methods raise Unreadable for what they cannot translate."""

    @abstractmethod
    def evaluate(self, node: Node, scope: Scope) -> Any:
        """The result may be a Choice."""

    def value(self, node: Node, scope: Scope) -> Any:
        return self.settled(self.evaluate(node, scope))

    def _key(self, node: Node, scope: Scope) -> str:
        if node.type == "property_identifier":
            return text_of(node)
        inner = parts(node)[0] if node.type == "computed_property_name" else node
        return constant(operators.to_text(self.value(inner, scope)), str)

    def _accessed_key(self, node: Node, scope: Scope) -> Any:
        is_named = node.type == "member_expression"
        return text_of(field(node, "property")) if is_named else self.value(field(node, "index"), scope)

    def member(self, owner: Any, key: Any) -> Any:
        if key == "to" and hosts.response_of(owner):
            return Expectation(owner)
        if isinstance(owner, Expectation):
            return chai.after_word(self, owner, constant(key, str))
        if isinstance(owner, Class):
            return owner.statics.get(constant(key, str), UNDEFINED)
        if isinstance(owner, Instance) and key not in owner and key in owner.kind.methods:
            return owner.kind.methods[key]
        return hosts.member(self, owner, key) if isinstance(owner, Host) else members.member(self, owner, key)

    def assign(self, target: Node, value: Any, scope: Scope, home: Scope | None = None) -> None:
        """A declaration gives the `home` of its names."""
        match target.type:
            case "identifier" | "shorthand_property_identifier_pattern" | "this":
                name = text_of(target)
                self.write(self.cell_for(name, scope, home), self.hidden(name, value))
            case "assignment_pattern" | "object_assignment_pattern":
                given = self.settled(value)
                fallback = partial(self.evaluate, field(target, "right"), scope)
                is_given = isinstance(given, Closure | Host) or operators.is_defined(given)
                self.assign(
                    field(target, "left"), self.branch(is_given, lambda: given, fallback), scope, home
                )
            case "object_pattern" | "array_pattern":
                self._take_apart(target, self.settled(value), scope, home)
            case "member_expression" | "subscript_expression":
                self._assign_member(target, value, scope)
            case _:
                raise Unreadable

    def cell_for(self, name: str, scope: Scope, home: Scope | None = None) -> Cell:
        found = None if home else scope.find(name)
        return found or self.declare(home or self.variables.globals, name)

    def _take_apart(self, pattern: Node, whole: Any, scope: Scope, home: Scope | None) -> None:
        for part in parts(pattern):
            key: Any = sum(
                each.type == "," and each.start_byte < part.start_byte for each in pattern.children
            )
            if part.type == "pair_pattern":
                key, part = self._key(field(part, "key"), scope), field(part, "value")
            elif pattern.type == "object_pattern":
                key = text_of(part.child_by_field_name("left") or part)
            self.assign(part, self.member(whole, key), scope, home)

    def _assign_member(self, target: Node, value: Any, scope: Scope) -> None:
        holder = field(target, "object")
        owner = self.value(holder, scope)
        if owner == Host("tests"):
            with self.leaving_by(self.new_exits()):  # it fails with no exception
                self.require(operators.truthy(value), is_stated=True)
            with suppress(Unreadable):  # its title need not be understood
                self.write(self.slot("test", constant(self._accessed_key(target, scope), str)), value)
            return
        key, value = self._accessed_key(target, scope), self.settled(value)
        if (owner, key) == (Host("pm.request.body"), "raw") and self.request.body:
            request_changes.note(self, "raw", value=value)
        elif isinstance(owner, list) and type(key) is int and 0 <= key <= len(owner):
            self._change(holder, owner, [*owner[:key], value, *owner[key + 1 :]], scope)
        else:
            self._change(
                holder, owner, refilled(owner, {**constant(owner, dict), constant(key, str): value}), scope
            )

    def _change(self, target: Node, old: Any, new: Any, scope: Scope) -> None:
        """Values are never changed in place, so each name for the object gets the new one."""
        if not scope.find(root_name(target)):
            raise Unreadable
        aliases = [cell for cell in self.cells if cell.value is old]
        is_named = target.type in ("identifier", "this")
        if not is_named:
            self._assign_member(target, new, scope)
        self.forget_holders(old)
        for cell in aliases:
            self.write(cell, new)
        if is_named:
            self.assign(target, new, scope)

    def forget_holders(self, changed: Any) -> None:
        """Of an object that has changed."""
        if isinstance(changed, Field | Subject | Item):
            self.write(self.slot("body"), Unknown())
        for cell in self.cells:
            if any(_overlap(value, changed) for _, value in outcomes(cell.value)):
                self.write(cell, Unknown())


def _overlap(value: Any, changed: Any) -> bool:
    if value is changed:
        return isinstance(value, list | dict | Term)
    if isinstance(value, list | dict):
        return any(_overlap(each, changed) for each in (value.values() if isinstance(value, dict) else value))
    if not (isinstance(changed, Field | Subject | Item) and isinstance(value, Field | Subject | Item)):
        return False
    is_item = isinstance(changed, Item) or isinstance(value, Item)
    return is_item or value in lineage(changed) or changed in lineage(value)
