"""Which of a spec's operations and statuses the collections test. Nothing is sent."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.checking.checks import evaluate
from wasptui.core.collection.workspace import Environment, Workspace
from wasptui.core.engine.foresight import known_items, will_run
from wasptui.core.engine.target import Scope, Target
from wasptui.core.errors import LoadError, Problem, StepError
from wasptui.core.expressions import nodes, template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.evaluation import Host
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.messages import Response
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Variables
from wasptui.core.openapi.matching import Matcher, api_urls, path_of
from wasptui.core.openapi.spec import Operation, Spec
from wasptui.core.protocols.network import urls

NO_STEP, ONLY_MOCKED, SKIPPED, NEVER_CHECKED = "no step", "only mocked", "skipped", "status never checked"
INCONCLUSIVE = "may be inconclusive"
REFUSALS = frozenset({401, 403})  # servers differ on which one a request without credentials gets
HIDING = REFUSALS | {404}  # or they deny that a private thing is there

_UNKNOWN = "~unknown~"  # the value of a variable that only a run will give; no literal path holds it
_RESPONSES = [Response(status=status) for status in range(200, 600)]
_FEW = 3


class Call(NamedTuple):
    """A step, as a use of an operation."""

    path: Path
    file: str  # within the workspace
    number: int  # of the step, from 1
    name: str  # masked
    lack: str | None  # ONLY_MOCKED, SKIPPED or INCONCLUSIVE; None if it is really sent and judged
    accepts: frozenset[int]  # the statuses that pass its checks; empty if it has no such check
    has_status_check: bool = False  # it may have one that only a run can evaluate

    @property
    def expects_success(self) -> bool:
        return max(self.accepts) < 400 if self.accepts else not self.has_status_check

    def as_record(self) -> dict[str, Any]:
        return {"file": self.file, "step": self.number, "name": self.name}


class StatusCoverage(NamedTuple):
    """How one documented status is tested."""

    status: str
    reason: str | None  # why it is not tested
    calls: tuple[Call, ...]

    @property
    def tested(self) -> bool:
        return self.reason is None


class OperationCoverage(NamedTuple):
    """How one operation is tested."""

    operation: Operation
    reason: str | None  # why it is not tested
    statuses: tuple[StatusCoverage, ...]
    calls: tuple[Call, ...]

    @property
    def tested(self) -> bool:
        return self.reason is None

    @property
    def has_success_test(self) -> bool:
        """Whether a real step calls it and would fail on any error. With no check on the status, a step does."""
        return any(not call.lack and call.expects_success for call in self.calls)

    @property
    def has_gap(self) -> bool:
        return not all(each.tested for each in self.statuses)

    def expects(self, statuses: Iterable[int]) -> bool:
        """Whether a real step already asks for one of these, as far as the spec tells them apart."""
        wanted = frozenset(statuses)
        keys = {self.operation.documented(status) for status in wanted} & set(map(str, wanted))
        if wanted == REFUSALS and "401" in keys:  # a 403 is then about what a known caller may do
            return any(each.tested and each.status == "401" for each in self.statuses)
        return any(each.tested and each.status in keys for each in self.statuses) or any(
            call.accepts and call.accepts <= wanted for call in self.calls if not call.lack
        )

    def has_check(self, statuses: Iterable[int]) -> bool:
        """Whether a step accepts exactly these."""
        return frozenset(statuses) in (call.accepts for call in self.calls)

    def has_lacking(self, statuses: Iterable[int], lack: str) -> bool:
        """Whether a step with this lack asks for one of these."""
        wanted = frozenset(statuses)
        return any(call.accepts and call.accepts <= wanted for call in self.calls if call.lack == lack)

    def as_record(self) -> dict[str, Any]:
        operation = self.operation
        return {
            "method": operation.method,
            "path": operation.path,
            "summary": operation.summary,
            "tags": list(operation.tags),
            "has_success_test": self.has_success_test,
            **_verdict(self),
            "statuses": [{"status": each.status, **_verdict(each)} for each in self.statuses],
        }


def _verdict(part: OperationCoverage | StatusCoverage) -> dict[str, Any]:
    steps = {(call.file, call.number): call.as_record() for call in part.calls}  # once, however many rows
    return {"tested": part.tested, "reason": part.reason, "steps": list(steps.values())}


@dataclass(frozen=True)
class Coverage:
    """How a spec is tested by a set of collections."""

    spec: Spec
    operations: tuple[OperationCoverage, ...]
    strays: tuple[Call, ...]  # real steps to the API that the spec has no operation for
    collections: tuple[Collection, ...]
    problems: tuple[Problem, ...]  # of collections that cannot run, and so test nothing
    base_url: str | None  # what a new collection must set, because the environment sets none
    prefix: str  # what a new step must put before the spec's path
    has_base_url: bool  # whether a new step would have somewhere to go
    given: dict[str, Any]  # the variables of the environment and the command line; None for a secret

    @property
    def success_count(self) -> int:
        return sum(each.has_success_test for each in self.operations)

    @property
    def operation_counts(self) -> tuple[int, int]:
        """Tested, and all."""
        return sum(each.tested for each in self.operations), len(self.operations)

    @property
    def status_counts(self) -> tuple[int, int]:
        tested = [status.tested for each in self.operations for status in each.statuses]
        return sum(tested), len(tested)

    @property
    def percent(self) -> float:
        """Of the documented statuses. Rounded down, so that 100 means all."""
        tested, total = self.status_counts
        return 1000 * tested // total / 10 if total else 0.0

    @property
    def summary(self) -> str:
        called, total = self.operation_counts
        statuses = "{:,} of {:,}".format(*self.status_counts)
        more = f"; {called - self.success_count:,} more called" if called > self.success_count else ""
        succeeding = f"{self.success_count:,} of {total:,} operations have a success test"
        return f"{succeeding}{more}; {statuses} statuses ({self.percent:g}%)"

    def as_record(self) -> dict[str, Any]:
        return {
            "version": 1,
            "title": self.spec.title,
            "operations_with_success_test": self.success_count,
            "percent": self.percent,
            **dict(zip(("operations_tested", "operations_total"), self.operation_counts, strict=True)),
            **dict(zip(("statuses_tested", "statuses_total"), self.status_counts, strict=True)),
            "operations": [each.as_record() for each in self.operations],
            "not_in_spec": [call.as_record() for call in self.strays],
            "unread": list(self.spec.unread),
        }


def measure(spec: Spec, collections: Iterable[Collection], target: Target | None = None) -> Coverage:
    """The target gives the base URL and the variables that URLs are written with."""
    target = target or Target(Workspace(Path.cwd()), Environment())
    collections, matcher = tuple(collections), Matcher(spec)
    calls: dict[Operation | None, list[Call]] = {}
    habits: Counter[tuple[str | None, str]] = Counter()
    problems: list[Problem] = []
    for collection in collections:
        target.masker.add_literals(collection.literals)
        file = target.workspace.relative(collection.path)
        try:
            passes = list(_passes(target, collection))
        except LoadError as error:
            problems += error.problems
            continue
        for step, lookup, runs in passes:
            home, base_url = api_urls(target.home_base_url, target.base_url(collection), lookup)
            url = _url_of(step, base_url, lookup)
            if url is None or not matcher.is_for_the_api(url, home):
                continue
            operation = matcher.find(step.method, url, (home, base_url))
            lack = SKIPPED if step.skip or not runs else ONLY_MOCKED if step.mock else None
            lack = lack or (INCONCLUSIVE if step.inconclusive else None)
            accepts = _accepted(step, lookup) or frozenset([step.mock.status] if step.mock else ())
            name = target.masker.mask(step.name)
            calls.setdefault(operation, []).append(
                Call(collection.path, file, step.index + 1, name, lack, accepts, _looks_at_status(step))
            )
            if operation and step.url.startswith("/"):
                extra = path_of(step.url).count("/") - path_of(operation.path).count("/")
                habits[collection.base_url, "/".join(step.url.split("/")[: max(extra, 0) + 1])] += 1
    strays = {
        (call.file, call.number): call for call in calls.get(None, ()) if call.lack in (None, INCONCLUSIVE)
    }
    operations = tuple(_of_operation(each, tuple(calls.get(each, ()))) for each in spec.operations)
    return Coverage(
        spec,
        operations,
        tuple(strays.values()),
        collections,
        tuple(problems),
        *_way_in(spec, target, habits),
        target.environment.vars | dict.fromkeys(target.environment.secrets) | target.given,
    )


def _way_in(
    spec: Spec, target: Target, habits: Counter[tuple[str | None, str]]
) -> tuple[str | None, str, bool]:
    """New steps reach the API as most of the present ones do."""
    home = target.home_base_url
    for (base_url, prefix), _ in habits.most_common():
        if home or base_url:
            return base_url, prefix, True
    is_bare = bool(home and urls.is_absolute(home) and not path_of(home))
    prefix = path_of(spec.servers[0].default_url) if is_bare and spec.servers else ""
    has_base_url = bool(home) or any(each.base_url for each in target.workspace.environments.values())
    return None, template.quote(prefix), has_base_url


def _passes(target: Target, collection: Collection) -> Iterator[tuple[Step, Lookup, bool]]:
    """Each step, once for every row of data and every item that could change what it tests, and if it may run."""
    given = {name for step in collection.steps for name in step.gives}
    for number, row in enumerate(target.rows(collection)):
        variables = target.variables(collection, Scope(row=row))
        for step in collection.steps:
            varies = step.flow_variables or any(template.variables((step.url, _status_checks(step))))
            if "url" in step.written and step.kind not in ("websocket", "grpc") and (number == 0 or varies):
                items = known_items(step, variables, _Lenient(variables, given).is_known)
                for item in items or [{}]:
                    inner = variables.within(item, "for_each")
                    lookup = _Lenient(inner, given - item.keys())
                    yield step, lookup, items != [] and will_run(step, inner, lookup.is_known) is not False


class _Lenient(Host):
    """What only a run could tell is _UNKNOWN."""

    def __init__(self, variables: Variables, given: set[str]) -> None:
        self._variables = variables
        self._given = given

    def is_known(self, name: str) -> bool:
        return self(name) is not _UNKNOWN

    def __call__(self, name: str) -> Any:
        with suppress(StepError):
            if not (template.root_of(name, self._given) in self._given or name.startswith("$")):
                return self._variables(name)
        return _UNKNOWN

    def apply(self, call: nodes.Call, arguments: Sequence[Any]) -> Any:
        with suppress(StepError):
            if not any(_UNKNOWN in values.as_text(each) for each in arguments):
                return self._variables.apply(call, arguments)
        return _UNKNOWN


def _url_of(step: Step, base_url: str | None, lookup: Lookup) -> str | None:
    try:
        url = urls.render(step.url, lookup)
    except StepError:
        url = template.substitute(step.url, lambda _: _UNKNOWN)
    if url.startswith(f"{_UNKNOWN}/"):  # a base URL in a variable
        return url.removeprefix(_UNKNOWN)
    if url.startswith(_UNKNOWN):  # a whole URL from a response, which could be anything
        return None
    return (
        url
        if urls.is_absolute(url)
        else f"{(base_url or '').partition('?')[0].rstrip('/')}/{url.lstrip('/')}"
    )


def _status_checks(step: Step) -> tuple[str, ...]:
    """Those that insist on a status, whatever else the response holds."""
    texts: list[str] = []
    for check, _ in step.checks:
        if check.condition:
            continue
        if all(claim.kind == "status" for claim in check.claims):
            texts.append(check.text)
        elif len(check.alternatives) == 1:
            texts += (claim.text for claim in check.claims if claim.kind == "status")
    return tuple(texts)


def _looks_at_status(step: Step) -> bool:
    return any(claim.kind == "status" for check, _ in step.checks for claim in check.claims)


def _accepted(step: Step, lookup: Lookup) -> frozenset[int]:
    texts = _status_checks(step)
    known = tuple((name, lookup(name)) for text in texts for name in parse_check(text).variables)
    if not texts or any(isinstance(value, dict | list) for _, value in known):
        return frozenset()
    return _passing(texts, known)


@cache
def _passing(texts: tuple[str, ...], known: tuple[tuple[str, Any], ...]) -> frozenset[int]:
    checks, lookup = [parse_check(text) for text in texts], dict(known).__getitem__
    return frozenset(
        response.status
        for response in _RESPONSES
        if all(evaluate(check, response, lookup).passed for check in checks)
    )


def status_tested(operation: Operation, accepts: frozenset[int]) -> str | None:
    """The one documented status that a check insists on. `status in [200, 404]` insists on neither."""
    classes = {status // 100 for status in accepts}
    if len(classes) != 1 or accepts == HIDING:
        return None
    if operation.statuses == ("default",):
        return "default" if classes <= {2, 3} else None
    if accepts == REFUSALS and "401" in operation.responses:
        return "401"
    keys = {operation.documented(status) for status in accepts}
    if classes == {2} or len(accepts) <= _FEW:
        keys -= {None, "default"}
    return keys.pop() if len(keys) == 1 else None


def _lack_of(calls: Iterable[Call]) -> str | None:
    lacks = {call.lack for call in calls}
    return next((each for each in (None, INCONCLUSIVE, ONLY_MOCKED, SKIPPED) if each in lacks), NO_STEP)


def _of_operation(operation: Operation, calls: tuple[Call, ...]) -> OperationCoverage:
    reason, statuses = _lack_of(calls), []
    tested = {accepts: status_tested(operation, accepts) for accepts in {call.accepts for call in calls}}
    for status in operation.statuses:
        asking = tuple(call for call in calls if tested[call.accepts] == status)
        statuses.append(
            StatusCoverage(status, _lack_of(asking) if asking else reason or NEVER_CHECKED, asking)
        )
    return OperationCoverage(operation, reason, tuple(statuses), calls)
