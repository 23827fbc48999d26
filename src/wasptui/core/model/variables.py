"""What a variable's name stands for at a moment in a run."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
lazy import random
lazy import uuid
lazy from copy import copy

from wasptui.core import limits, values
from wasptui.core.errors import KeptFromRunning, Missing, NotNow, StepError, suggest
from wasptui.core.expressions import comparing, template
from wasptui.core.expressions.evaluation import Host, Lookup
from wasptui.core.expressions.nodes import Call
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.names import is_credential_name
lazy from wasptui.core.model.calling import Caller

BUILT_IN: dict[str, Callable[[], Any]] = {
    "$uuid": lambda: str(uuid.uuid4()),
    "$timestamp": lambda: int(time.time()),
    "$now": lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    "$random_int": lambda: random.randrange(1_000_000),
    "$null": lambda: None,
}
STAND_IN = "secret-not-fetched"  # for a command's secret, and for all that is computed from one
REQUEST = "$request"
REQUEST_FIELDS = tuple(f"{REQUEST}.{name}" for name in ("method", "url", "path", "query", "body"))


class Binding(NamedTuple):
    """A variable's value, and where that comes from."""

    value: Any
    origin: str
    is_template: bool = False  # the value holds variables of its own
    unset: str | None = None  # why there is no value
    was_extraction: bool = False
    awaits_command: bool = False  # a secret whose command has not run
    is_from_outside: bool = False  # a secret from the process environment or .env


class UnknownVariable(StepError):
    """Nothing defines it."""


class RequestNotBuilt(NotNow):
    """`$request` is asked for by something that the request is built from."""


class SecretNotFetched(NotNow):
    """A secret is asked for whose command has not run."""

    def __init__(self, name: str) -> None:
        super().__init__(f"`{name}` has no value yet: its command runs only for a request that is being sent")
        self.name = name


class MissingVariable(Missing):
    """It is defined, and has no value now."""

    def __init__(self, message: str, *, skips: bool = False) -> None:
        super().__init__(message)
        self.skips = skips  # an earlier step has already failed for it


class UnsetSecret(MissingVariable, KeptFromRunning):
    """Neither the process environment nor .env has it."""


class Variables(Host):
    """Layers of bindings, strongest first. A template is evaluated on first use and kept in `evaluated`."""

    def __init__(
        self,
        layers: Iterable[Mapping[str, Binding]],
        evaluated: dict[str, Any],
        masker: Masker,
        secret_names: frozenset[str],
        advice: Mapping[str, str] | None = None,
        functions_file: Path | None = None,
        is_confined: bool = False,
        is_sending: bool = False,
    ) -> None:
        """`advice` ends the message about a name that is unknown here, but known elsewhere."""
        self.is_confined = is_confined
        self._functions_file = functions_file
        self._is_sending = is_sending
        self._local: Mapping[str, Binding] = {}
        self._local_reads = 0
        self._advice = advice or {}
        self._layers = tuple(layers)
        self._evaluated = evaluated
        self._masker = masker
        self._secret_names = secret_names
        self._evaluating: list[str] = []
        for name, binding in self.bindings().items():
            if not (binding.is_template and any(template.variables(binding.value))):
                self.protect(name, binding.value)

    def within(self, local: Mapping[str, Any], origin: str) -> Variables:
        """With further variables, such as a loop's, that hold for one request."""
        inner = copy(self)
        layer = {name: Binding(value, origin) for name, value in local.items()}
        inner._local, inner._layers = {**self._local, **layer}, (layer, *self._layers)
        return inner

    def only(self, layer: Mapping[str, Binding]) -> Variables:
        """With these bindings in place of all its own."""
        inner = copy(self)
        inner._layers = (layer,)
        return inner

    def with_stand_ins(self) -> Variables:
        """For building a request that is not sent, with no command run."""
        waiting = (name for name, binding in self.bindings().items() if binding.awaits_command)
        return self.within(dict.fromkeys(waiting, STAND_IN), "a command")

    @property
    def caller(self) -> Caller:
        return Caller(self._masker, self._functions_file, self.is_confined, self._is_sending)

    def apply(self, call: Call, arguments: Sequence[Any]) -> Any:
        if self._local and any(each is STAND_IN for each in arguments):
            return STAND_IN
        return self.caller.apply(call, arguments)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.binding(name) is not None

    def bindings(self) -> dict[str, Binding]:
        return {name: binding for layer in reversed(self._layers) for name, binding in list(layer.items())}

    def binding(self, name: str) -> Binding | None:
        for layer in self._layers:
            if name in layer:
                return layer[name]
        return None

    def is_secret(self, name: str) -> bool:
        return name in self._secret_names or is_credential_name(name)

    def protect(self, name: str, value: Any, *sources: str) -> None:
        """`sources` are the names that the value stood under before."""
        if self.is_secret(name) or (sources and self._masker.holds_secret_word(value, *sources)):
            self._masker.add(value, name)

    def holds_secret_word(self, name: str) -> bool:
        root = template.root_of(name, self)
        return root in self and self._masker.holds_secret_word(self.peek(root), root)

    def __call__(self, name: str) -> Any:
        binding = self.binding(name)
        if binding is None:
            return BUILT_IN[name]() if name in BUILT_IN else self._field(name)
        if binding.unset:
            if binding.awaits_command:
                raise SecretNotFetched(name)
            kind = UnsetSecret if binding.is_from_outside else MissingVariable
            raise kind(f"`{name}` has no value: {binding.unset}", skips=binding.was_extraction)
        self._local_reads += name in self._local
        if not binding.is_template:
            return binding.value
        key, reads = _evaluation_key(name, binding), self._local_reads
        if key in self._evaluated:
            return self._evaluated[key]
        value = self._evaluate(name, binding.value)
        if reads == self._local_reads:  # one that is made from a loop's item differs for the next
            self._evaluated[key] = value
        return value

    def _field(self, name: str) -> Any:
        root = template.root_of(name, self)
        if root in self:
            return field_of(self(root), root, name)
        if name.partition(".")[0] == REQUEST:
            raise RequestNotBuilt(f"`{name}` can be used only in headers, the query, auth and checks")
        hint = self._advice.get(name) or suggest(name, [*self.bindings(), *BUILT_IN])
        raise UnknownVariable(f"unknown variable `{name}`{hint}")

    def snapshot(self, names: Iterable[str]) -> dict[str, Any]:
        """The present values of these variables, and of all that were extracted."""
        bindings = self.bindings()
        wanted = (
            *(template.root_of(name, bindings) for name in names),
            *(name for name, binding in bindings.items() if binding.was_extraction),
        )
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
            value = computed(definition, self)
        finally:
            self._evaluating.pop()
        if self.is_secret(name) or any(map(self.holds_secret_word, template.variables(definition))):
            self._masker.add(value, name)
        return value


def computed(definition: Any, lookup: Lookup) -> Any:
    value = template.render_value(definition, lookup)
    if values.is_too_large(value):  # variables that double each other
        raise StepError(f"a computed value is larger than the limit of {limits.COMPUTED_SIZE:,} characters")
    return value


def field_of(value: Any, root: str, name: str) -> Any:
    """`name` is the variable `root`, with fields after it."""
    for key in name.removeprefix(f"{root}.").split("."):
        if value is STAND_IN:
            break
        value = comparing.typed([] if key.isdecimal() else {}, value)[1]
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and key.isdecimal() and len(key) < 19 and int(key) < len(value):
            value = value[int(key)]
        else:
            hint = suggest(key, list(value)[:1000]) if isinstance(value, dict) else ""
            raise MissingVariable(f"`{name}` is missing: `{root}` has no `{key}` there{hint}")
    return value


def _evaluation_key(name: str, binding: Binding) -> str:
    return f"{name}={binding.value!r}"  # an edited definition is evaluated afresh
