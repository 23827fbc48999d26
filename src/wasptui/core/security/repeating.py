"""A finding's repeating steps: kept free of credentials, shown as TOML, and added to their collection."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wasptui.core.editing.changes import change_step, insert_step, step_with
from wasptui.core.editing.toml_writer import spell, spell_table
from wasptui.core.errors import WasptuiError
from wasptui.core.expressions import template
from wasptui.core.model.shapes import dates_as_text
from wasptui.core.model.steps import Collection, Step
from wasptui.core.secrets.masker import MASK, Masker
from wasptui.core.security.findings import Finding, Repeat


def _typed(collection: Collection) -> dict[str, str]:
    """The credentials that are typed into it, each with a variable to stand for it."""
    names: dict[str, str] = {}
    for literal in collection.literals:
        name = f"typed_{literal.name}"
        names.setdefault(literal.value, f"{name}_{len(names) + 1}" if name in names.values() else name)
    return names


def without_credentials(repeat: Repeat, collection: Collection, masker: Masker) -> Repeat:
    typed, needs = _typed(collection), dict(repeat.needs)
    others: dict[str, str] = {}

    def hidden(text: str, key: str) -> str:
        markers = [(each.start, each.end) for each in template.markers(text)]
        for start, end in reversed(masker.spans(text, key)):
            if not any(first < end and start < last for first, last in markers):
                secret = text[start:end]
                name = typed.get(secret) or others.setdefault(secret, f"secret_{len(others) + 1}")
                needs[name] = "the credential that is typed in its place"
                text = f"{text[:start]}<<{name}>>{text[end:]}"
        return text

    steps = tuple(_with_texts(dates_as_text(each), "", hidden) for each in repeat.steps)
    return replace(repeat, steps=steps, needs=needs)


def _with_texts(value: Any, key: str, change: Callable[[str, str], str]) -> Any:
    if isinstance(value, dict):  # what `extract` has under a credential's name is a path
        return {
            name: item if name == "extract" else _with_texts(item, name, change)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_with_texts(item, key, change) for item in value]
    return change(value, key) if isinstance(value, str) else value


def as_toml(repeat: Repeat) -> str:
    if repeat.check:
        return f"# Add this to the step's own checks.\ncheck = {spell(repeat.check)}\n"
    needs = "".join(f"# `{name}` must hold {what}.\n" for name, what in repeat.needs.items())
    return needs + "\n".join(f"[[step]]\n{spell_table(each, 'step.')}" for each in repeat.steps)


def step_of(collection: Collection, finding: Finding) -> Step:
    """The collection may have changed since the run. Raises WasptuiError."""
    name = re.compile(".+".join(map(re.escape, finding.step.split(MASK))))
    namesakes = [each for each in collection.steps if name.fullmatch(each.name)]
    if not namesakes:
        raise WasptuiError(f"{finding.path} has no step `{finding.step}` any more")
    return min(namesakes, key=lambda each: abs(each.index - finding.repeat.index))


def add_repeat(collection: Collection, finding: Finding) -> tuple[Collection, int, dict[str, str]]:
    """The changed collection, the index of the step that will fail, and the variables that are still to be defined.

    The collection may have changed since the run. Raises WasptuiError.
    """
    repeat, step = finding.repeat, step_of(collection, finding)
    if repeat.check:
        if repeat.check in step.check:
            raise WasptuiError("the step has that check already")
        table = step_with(step.written, {"check": [*step.check, repeat.check]})
        return change_step(collection, step.index, table), step.index, {}
    typed = {name: value for value, name in _typed(collection).items() if name in repeat.needs}

    def restored(text: str, _: str) -> str:
        return template.substitute(text, lambda marker: typed.get(marker.name or "", marker.text))

    tables = [_with_texts(each, "", restored) for each in repeat.steps]
    failing = next(at for at, each in reversed([*enumerate(tables)]) if "retries" in each)
    if any(each.written == tables[failing] for each in collection.steps):
        raise WasptuiError("the collection has that step already")
    for at, table in enumerate(tables, step.index):
        collection = insert_step(collection, at, table)
    needs = {name: what for name, what in repeat.needs.items() if name not in typed}
    return collection, step.index + failing, needs
