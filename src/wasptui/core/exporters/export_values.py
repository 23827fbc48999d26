"""The variables of an export: plain values are filled in, and the rest are left to the shell."""

import re
from operator import methodcaller
from typing import Any

from wasptui.core import values
from wasptui.core.collection.format import SENT_STEP_KEYS
from wasptui.core.drafts.extract_secrets import SecretKeeper, is_secret_variable
from wasptui.core.drafts.model import with_texts
from wasptui.core.engine.target import Scope, Target
from wasptui.core.errors import StepError
from wasptui.core.exporters.shell_text import Hole, ShellText
from wasptui.core.expressions import template
from wasptui.core.model.steps import Collection, Step

_SENT = {*SENT_STEP_KEYS, "base_url", "proxy"}
_DISTINCTIVE = 10  # a shorter secret may be in other text by chance


class ExportValues:
    """A Lookup. No secret's value ever leaves it."""

    def __init__(self, target: Target, collection: Collection, scope: Scope, shell: ShellText) -> None:
        self._target = target
        self._shell = shell
        self._variables = target.variables(collection, scope)
        self._evaluated: dict[str, Any] = {}
        self._evaluating: list[str] = []
        self._extracted: dict[str, str] = {}
        for needed in target.needs().all(collection):
            for step in needed.steps:
                self.note_extractions(step, f" of {needed.path.name}")
        extracted = (name for step in collection.steps for name in step.extract)
        self.keeper = SecretKeeper([*self._variables.bindings(), *extracted])
        self.url_starts: set[str] = set()
        self.unprobed: set[str] = set()

    def hide(self, table: dict[str, Any]) -> dict[str, Any]:
        """A declared secret may also have been typed out, under any name."""
        workspace, declared = self._target.workspace, self._target.environment.secrets
        for name, key in declared.items():
            if len(value := workspace.secret(key) or "") >= _DISTINCTIVE:
                sent = {key: item for key, item in table.items() if key in _SENT}
                table = table | with_texts(sent, methodcaller("replace", value, f"<<{name}>>"))
        return self.keeper.hide(table)

    def note_extractions(self, step: Step, place: str = "") -> None:
        for name, path in step.extract.items():
            self._extracted[name] = f"{path} in the response to step {step.index + 1}{place}"

    def __call__(self, name: str) -> Any:
        if hole := self._hole(name):
            return self._shell.stand_in(
                name, hole, is_probed=name not in self.unprobed, is_url=name in self.url_starts
            )
        binding = self._variables.binding(name)
        if not (binding and binding.is_template):
            return self._variables(name)
        if name not in self._evaluated:
            if name in self._evaluating or len(self._evaluating) > 50:
                raise StepError(
                    f"variables are defined by each other: {' → '.join([*self._evaluating, name])}"
                )
            self._evaluating.append(name)
            try:
                definition = self.keeper.hide({"vars": {"": binding.value}})["vars"][""]
                is_plain = all(inner.startswith("$") for inner in template.variables(definition))
                # The workbench's last run may have chosen a $uuid already.
                self._evaluated[name] = (
                    self._variables(name) if is_plain else template.render_value(definition, self)
                )
            finally:
                self._evaluating.pop()
        return self._evaluated[name]

    def as_json(self, name: str) -> str | None:
        """A stand-in for a whole JSON value, where that may not be a string."""
        hole, binding = self._hole(name), self._variables.binding(name)
        if hole and name in self.keeper.numbers:
            return self._shell.stand_in(name, hole, is_probed=False)
        if not hole or (
            name not in self._extracted and not (binding and not isinstance(binding.value, str | None))
        ):
            return None
        if binding and binding.was_extraction and isinstance(binding.value, str):
            return None
        if name in self._extracted and not (binding and binding.was_extraction) and self._is_text(name):
            return None
        typed = Hole(f"{hole.name}_JSON", f"{hole.about}, as JSON (text in double quotes)")
        return self._shell.stand_in(f"{name} as JSON", typed, is_probed=False)

    def _is_text(self, name: str) -> bool:
        return bool(
            re.match(r"@(header|cookie|body)", self._extracted[name]) or re.search("(?i)token$", name)
        )

    def _hole(self, name: str) -> Hole | None:
        wanted = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()
        binding = self._variables.binding(name)
        is_at_hand = (
            binding and not binding.unset and (binding.was_extraction or name in self._target.overrides)
        )
        if name in self._extracted and not (
            is_at_hand and binding and not self._is_secret(name, binding.value)
        ):
            return Hole(wanted, self._extracted[name])
        if name in self.keeper.secrets:
            return Hole(wanted, "a credential that is typed in the file")
        if binding is None:
            return None
        if binding.origin.startswith("secret "):
            return Hole(self._target.environment.secrets[name], f"the secret <<{name}>>", is_given=True)
        if (
            binding.is_template
            and any(template.variables(binding.value))
            and not self._variables.is_secret(name)
        ):
            return None
        if binding.unset or self._is_secret(name, binding.value):
            return Hole(wanted, f"<<{name}>>, from {binding.origin}")
        return None

    def _is_secret(self, name: str, value: Any) -> bool:
        text = values.as_text(value)
        if text and (self._variables.is_secret(name) or is_secret_variable(name, template.quote(text))):
            return True
        return self._target.masker.holds_secret(text, name)
