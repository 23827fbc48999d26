"""What a variable's name stands for at a moment in a run."""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple
lazy import random
lazy import uuid

from wasptui.core.errors import StepError, suggest
from wasptui.core.expressions import template
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.names import is_credential_name

BUILT_IN: dict[str, Callable[[], Any]] = {
    "$uuid": lambda: str(uuid.uuid4()),
    "$timestamp": lambda: int(time.time()),
    "$now": lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    "$random_int": lambda: random.randrange(1_000_000),
}


class Binding(NamedTuple):
    value: Any
    origin: str
    is_template: bool = False  # the value holds variables of its own
    unset: str | None = None  # why there is no value
    was_extraction: bool = False


class MissingVariable(StepError):
    def __init__(self, message: str, *, skips: bool = False) -> None:
        super().__init__(message)
        self.skips = skips  # an earlier step has already failed for it


class Variables:
    """Layers of bindings, strongest first. A template is evaluated on first use and kept in `evaluated`."""

    def __init__(
        self,
        layers: Iterable[Mapping[str, Binding]],
        evaluated: dict[str, Any],
        masker: Masker,
        secret_names: frozenset[str],
        advice: Mapping[str, str] | None = None,
    ) -> None:
        """`advice` ends the message about a name that is unknown here, but known elsewhere."""
        self._advice = advice or {}
        self._layers = tuple(layers)
        self._evaluated = evaluated
        self._masker = masker
        self._secret_names = secret_names
        self._evaluating: list[str] = []
        for name, binding in self.bindings().items():
            if not (binding.is_template and any(template.variables(binding.value))):
                self.protect(name, binding.value)

    def bindings(self) -> dict[str, Binding]:
        return {name: binding for layer in reversed(self._layers) for name, binding in list(layer.items())}

    def binding(self, name: str) -> Binding | None:
        for layer in self._layers:
            if name in layer:
                return layer[name]
        return None

    def is_secret(self, name: str) -> bool:
        return name in self._secret_names or is_credential_name(name)

    def protect(self, name: str, value: Any, source: str = "") -> None:
        """`source` is the name that an extracted value stood under."""
        if self.is_secret(name) or (source and self._masker.holds_secret_word(value, source)):
            self._masker.add(value, name)

    def holds_secret_word(self, name: str) -> bool:
        return self.binding(name) is not None and self._masker.holds_secret_word(self.peek(name), name)

    def __call__(self, name: str) -> Any:
        binding = self.binding(name)
        if binding is None:
            if name in BUILT_IN:
                return BUILT_IN[name]()
            hint = self._advice.get(name) or suggest(name, [*self.bindings(), *BUILT_IN])
            raise MissingVariable(f"unknown variable `{name}`{hint}")
        if binding.unset:
            raise MissingVariable(f"`{name}` has no value: {binding.unset}", skips=binding.was_extraction)
        if not binding.is_template:
            return binding.value
        key = _evaluation_key(name, binding)
        if key not in self._evaluated:
            self._evaluated[key] = self._evaluate(name, binding.value)
        return self._evaluated[key]

    def snapshot(self, names: Iterable[str]) -> dict[str, Any]:
        """The present values of these variables, and of all that were extracted."""
        bindings = self.bindings()
        wanted = (*names, *(name for name, binding in bindings.items() if binding.was_extraction))
        return {name: self.peek(name) for name in wanted if name in bindings and not bindings[name].unset}

    def peek(self, name: str) -> Any:
        """The value if it has been evaluated, else its definition. Looking evaluates nothing."""
        binding = self.binding(name)
        assert binding
        if not binding.is_template:
            return binding.value
        return self._evaluated.get(_evaluation_key(name, binding), binding.value)

    def _evaluate(self, name: str, definition: Any) -> Any:
        if name in self._evaluating or len(self._evaluating) > 50:
            raise StepError(f"variables are defined by each other: {' → '.join([*self._evaluating, name])}")
        self._evaluating.append(name)
        try:
            value = template.render_value(definition, self)
        finally:
            self._evaluating.pop()
        if self.is_secret(name) or any(map(self.holds_secret_word, template.variables(definition))):
            self._masker.add(value, name)
        return value


def _evaluation_key(name: str, binding: Binding) -> str:
    return f"{name}={binding.value!r}"  # an edited definition is evaluated afresh
