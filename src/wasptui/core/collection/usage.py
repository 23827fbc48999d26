"""Which steps give and which steps use each variable, worked out without sending."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from wasptui.core.errors import Problem, suggest
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.nodes import variables_of
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import BUILT_IN, REQUEST_FIELDS, Binding
from wasptui.core.protocols.network import urls
lazy from wasptui.core.collection.calls import expressions_in


def awaited(inherited: object, step: Step, binding_of: Callable[[str], Binding | None]) -> list[str]:
    """The variables that inherited auth or headers lack, and that this very step extracts."""
    names = list(template.variables(inherited))
    for name in names:
        if (binding := binding_of(name)) and binding.is_template:
            names += (inner for inner in template.variables(binding.value) if inner not in names)
    roots = (template.root_of(name, step.extract) for name in names)
    return [
        name for name in roots if name in step.extract and name not in step.set and binding_of(name) is None
    ]


class Usage:
    """A collection's variables, given those that are bound before it starts."""

    def __init__(
        self, collection: Collection, base_url: str | None, auth: object, bindings: Mapping[str, Binding]
    ) -> None:
        self._auth = auth
        self._collection = collection
        self._base_url = base_url
        self._bindings = bindings
        self._first_givers = {name: step for step in reversed(collection.steps) for name in step.gives}
        self._defined = {*bindings, *self._first_givers}

    def used_by(self, step: Step) -> list[str]:
        """Also the variables that those it names are defined with, but not those that it makes for itself."""
        needs_base = not (urls.names_a_server(step.url) or step.url.startswith(("<<", "{{")))
        inherits_auth = not step.settings.auth and (needs_base or self._collection.settings.auth)
        inherited = (*self._collection.headers_for(step), inherits_auth and self._auth)
        sent = [each for each in inherited if each in step.headers or not self._awaited(each, step)]
        shared = step.kind and (sent, needs_base and self._base_url)
        defined = self._defined.union(step.loop_variables) if step.is_looped else self._defined

        def roots(written: Iterable[str]) -> Iterator[str]:
            return (template.root_of(name, defined) for name in written)

        names = list(dict.fromkeys(roots((*step.variables, *template.variables(shared)))))
        for name in names:
            binding = self._bindings.get(name)
            if binding and binding.is_template:
                names += (inner for inner in roots(template.variables(binding.value)) if inner not in names)
        own = {*step.loop_variables, *step.set}
        own -= {*roots(template.variables([*step.for_each.values()]))}
        own -= {*roots(parse_check(step.when).variables if step.when else ())} - {*step.for_each}
        for at, definition in enumerate(step.set.values()):
            own -= {*roots(template.variables(definition))} & {*[*step.set][at:]}
        return [name for name in names if not (name in own or name in BUILT_IN or name in REQUEST_FIELDS)]

    def _awaited(self, inherited: object, step: Step) -> list[str]:
        if not step.extract:
            return []
        return [
            name for name in awaited(inherited, step, self._bindings.get) if self._first_givers[name] is step
        ]

    def logs_in_with(self, step: Step) -> list[str]:
        """What the step extracts for the credentials that it would otherwise inherit."""
        return self._awaited((self._collection.headers, self._auth), step)

    @cached_property
    def users(self) -> dict[str, list[Step]]:
        users: dict[str, list[Step]] = {}
        for step in self._collection.steps:
            for name in self.used_by(step):
                users.setdefault(name, []).append(step)
        return users

    def lacking(self, step: Step) -> list[str]:
        """What the step uses that has no value now."""
        return [
            name for name in self.used_by(step) if name not in self._bindings or self._bindings[name].unset
        ]

    def producers(self, step: Step, earlier: Iterable[Step]) -> list[Step]:
        """The earlier steps to run first, in order, so that the step lacks nothing that they can give."""
        wanted, chosen = set(self.lacking(step)), []
        for candidate in reversed(list(earlier)):
            if wanted & candidate.gives.keys():
                wanted = (wanted - candidate.gives.keys()) | set(self.lacking(candidate))
                chosen.append(candidate)
        return chosen[::-1]

    def unknown_in(self, step: Step) -> list[str]:
        """What it uses that nothing defines and no earlier step extracts."""
        if step.skip:
            return []
        undefined = (name for name in self.used_by(step) if name not in self._bindings)
        return [name for name in undefined if self._first_givers.get(name, step).index >= step.index]

    def unknown(self) -> Iterator[tuple[Step, str]]:
        return ((step, name) for step in self._collection.steps for name in self.unknown_in(step))

    def problems(self, advice: Mapping[str, str]) -> Iterator[Problem]:
        collection, extracted = self._collection, self._first_givers
        for step, name in self.unknown():
            if name in extracted:
                message = f"`{name}` is used before step {extracted[name].index + 1} has extracted it"
            else:
                hint = advice.get(name) or suggest(
                    name, [*self._bindings, *extracted, *step.loop_variables, *BUILT_IN, *REQUEST_FIELDS]
                )
                message = f"unknown variable `{name}`{hint or '; define it, or pass --var'}"
            places = (
                key
                for key, parsed in expressions_in(step.written)
                if any(template.root_of(each, [name]) == name for each in variables_of(parsed))
            )
            key = next(places, ("url",))
            if key[0] in ("check", "when") and f"<<{name}" not in str(step.written[str(key[0])]):
                message += f" (for text, write '{name}')"
            yield collection.source.problem(("step", step.index, *key), message, name)
