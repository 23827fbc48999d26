"""Copying steps into another collection, with their comments and the [vars] that they use."""

from collections.abc import KeysView, Sequence
from contextlib import suppress
from typing import NamedTuple

from wasptui.core.collection import format
from wasptui.core.collection.needs import Needs
from wasptui.core.editing import changes
from wasptui.core.engine.target import Target
from wasptui.core.engine.validation import files_of
from wasptui.core.errors import LoadError
from wasptui.core.model.steps import Collection, Step

_SHARED_KEYS = ("base_url", "origins", "headers", *format.SETTINGS)


class Transfer(NamedTuple):
    """Both collections afterwards, and what will then not be as it was."""

    source: Collection  # without the steps
    destination: Collection
    warnings: list[str]  # for a copy or a move
    left_lacking: list[str]  # variables that the source would lack after a move


def transfer(target: Target, source: Collection, steps: Sequence[Step], destination: Collection) -> Transfer:
    """An empty destination takes the source's base URL, headers and settings. Raises WasptuiError."""
    usage = target.usage(source, target.expected_scope(source))
    used = {name for step in steps for name in usage.used_by(step)}
    head = {
        key: source.written[key] for key in _SHARED_KEYS if key in source.written and not destination.steps
    }
    head = {key: value for key, value in head.items() if key not in destination.written}
    if taken := {
        name: value
        for name, value in source.written.get("vars", {}).items()
        if name in used and name not in destination.vars
    }:
        head["vars"] = destination.written.get("vars", {}) | taken
    if source.confined and not destination.confined:  # its limits must not be shed by a move
        head["confined"] = True
    lacked = _unknown(target, destination)
    if head:
        destination = changes.change_head(
            destination, changes.with_keys(destination.written, head, format.COLLECTION.keys or ())
        )
    indexes = [step.index for step in steps]
    destination = changes.append_steps(destination, source, indexes)
    remaining = changes.delete_steps(source, indexes)
    warnings = [
        f"<<{name}>> has no value there" for name in _unknown(target, destination) if name not in lacked
    ]
    warnings += (
        f"<<{name}>> has another value there"
        for name in used & source.vars.keys()
        if destination.vars[name] != source.vars[name]
    )
    warnings += (
        f"`{key}` differs there"
        for key in _SHARED_KEYS
        if source.written.get(key) != destination.written.get(key)
    )
    if source.path.parent != destination.path.parent:
        warnings += (
            f"{name} is looked for beside the new file" for step in steps for _, name in files_of(step)
        )
    lacked = _unknown(target, source)
    return Transfer(
        remaining, destination, warnings, [name for name in _unknown(target, remaining) if name not in lacked]
    )


def dependants_left_lacking(target: Target, moved: Transfer, others: Sequence[Collection]) -> list[str]:
    """Warnings about the collections that need the source for what a move takes from it."""
    before, after = target.needs(), target.needs()
    after.know(moved.source)
    after.know(moved.destination)
    warnings = []
    for other in others:
        with suppress(LoadError):
            lacked = _unknown(target, other, before)
            if names := [name for name in _unknown(target, other, after) if name not in lacked]:
                warnings.append(f"a move leaves <<{names[0]}>> with no value in {other.path.name}")
    return warnings


def _unknown(target: Target, collection: Collection, needs: Needs | None = None) -> KeysView[str]:
    usage = target.usage(collection, target.expected_scope(collection, needs))
    return dict.fromkeys(name for _, name in usage.unknown()).keys()
