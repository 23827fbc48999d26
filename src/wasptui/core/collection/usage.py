"""Which steps give and which steps use each variable, worked out without sending."""

from collections.abc import Iterable, Iterator, Mapping

from wasptui.core.errors import Problem, suggest
from wasptui.core.expressions import template
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import BUILT_IN, Binding


class Usage:
    def __init__(
        self, collection: Collection, base_url: str | None, auth: object, bindings: Mapping[str, Binding]
    ) -> None:
        self._auth = auth
        self._collection = collection
        self._base_url = base_url
        self._bindings = bindings

    def used_by(self, step: Step) -> list[str]:
        """Also the variables that those it names are defined with."""
        needs_base = not step.url.lower().startswith(("http://", "https://", "<<", "{{"))
        inherits_auth = not step.settings.auth and (needs_base or self._collection.settings.auth)
        shared = (
            self._collection.headers_for(step),
            needs_base and self._base_url,
            inherits_auth and self._auth,
        )
        names = list(dict.fromkeys((*step.variables, *template.variables(shared))))
        for name in names:
            binding = self._bindings.get(name)
            if binding and binding.is_template:
                names += (inner for inner in template.variables(binding.value) if inner not in names)
        return [name for name in names if name not in BUILT_IN]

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
            if wanted & candidate.extract.keys():
                wanted = (wanted - candidate.extract.keys()) | set(self.lacking(candidate))
                chosen.append(candidate)
        return chosen[::-1]

    def unknown(self) -> Iterator[tuple[Step, str]]:
        """Each use of a variable that nothing defines and no earlier step extracts."""
        known = set(self._bindings)
        for step in self._collection.steps:
            yield from ((step, name) for name in self.used_by(step) if name not in known and not step.skip)
            known.update(step.extract)

    def problems(self, advice: Mapping[str, str]) -> Iterator[Problem]:
        collection = self._collection
        extracted = {name: step for step in reversed(collection.steps) for name in step.extract}
        for step, name in self.unknown():
            if name in extracted:
                message = f"`{name}` is used before step {extracted[name].index + 1} has extracted it"
            else:
                hint = advice.get(name) or suggest(name, [*self._bindings, *extracted, *BUILT_IN])
                message = f"unknown variable `{name}`{hint or '; define it, or pass --var'}"
            key = next(
                (key for key, value in step.written.items() if name in template.variables(value)), "url"
            )
            yield collection.source.problem(("step", step.index, key), message)
