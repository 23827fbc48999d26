"""A script's own classes, and `this`."""

from collections.abc import Callable
from typing import Any

from wasptui.core.importers.scripts.scopes import Class, Closure, Instance, Scope
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.syntax import Node, field, parts, text_of
from wasptui.core.importers.scripts.terms import UNDEFINED, Unreadable

type _Evaluate = Callable[[Node, Scope], Any]

_CALLED_UNASKED = ("toJSON", "toString", "valueOf", "then")


def defined(node: Node, scope: Scope, value_of: _Evaluate) -> Class:
    """One with no parent and no accessors. Raises Unreadable."""
    if any(part.type == "class_heritage" for part in parts(node)):
        raise Unreadable
    made = Class(node, scope)
    for member in parts(field(node, "body")):
        is_method = member.type == "method_definition"
        name, words = (
            field(member, "name" if is_method else "property"),
            {each.type for each in member.children},
        )
        is_accessor = bool(words & {"get", "set", "static get", "*"})
        if is_accessor or text_of(name) in _CALLED_UNASKED or not name.type.endswith("property_identifier"):
            raise Unreadable
        given = member.child_by_field_name("value")
        if is_method:
            (made.statics if "static" in words else made.methods)[text_of(name)] = Closure(member, scope)
        elif "static" in words:
            made.statics[text_of(name)] = value_of(given, scope) if given else UNDEFINED
        else:
            made.fields[text_of(name)] = given
    return made


def bound(run: State, function: Any, owner: Any) -> Any:
    """The function as a method of its owner."""
    if not isinstance(function, Closure) or function.node.type == "arrow_function":
        return function
    scope = Scope(function.scope)
    run.write(run.declare(scope, "this"), owner)
    return Closure(function.node, scope)


def constructed(run: State, maker: Class | Closure, arguments: list[Any], value_of: _Evaluate) -> Any:
    kind = maker if isinstance(maker, Class) else Class(maker.node, maker.scope, {"constructor": maker})
    scope = Scope(kind.scope)
    run.write(this := run.declare(scope, "this"), Instance(kind))
    for name, given in kind.fields.items():
        value = value_of(given, scope) if given else UNDEFINED
        run.write(this, Instance(kind, {**run.settled(this.value), name: value}))
    constructor = kind.methods.get("constructor")
    if constructor and run.call(Closure(constructor.node, scope), arguments) is not UNDEFINED:
        raise Unreadable
    return this.value
