"""Writing the tests that a spec's coverage lacks. No model is asked, and nothing is random."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from wasptui.core.coverage.measurement import (
    INCONCLUSIVE,
    SKIPPED,
    Coverage,
    OperationCoverage,
    StatusCoverage,
    status_tested,
)
from wasptui.core.drafts.model import DraftCollection, DraftStep, Imported, with_texts
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.generation import cases
from wasptui.core.generation.anonymous import Statuses, without_credentials
from wasptui.core.generation.edge_cases import ITEM, edge_values
from wasptui.core.generation.flows import Flow
from wasptui.core.generation.naming import file_of, group_of, plain_name, title_of
from wasptui.core.generation.requests import READS, Table, successes
from wasptui.core.generation.resources import shape_of
from wasptui.core.generation.security import share_auth
from wasptui.core.generation.spec_import import NO_SERVER, unset_secrets
from wasptui.core.generation.step_maker import GeneratedStep, StepMaker
from wasptui.core.generation.step_sequences import SHARED_TOKEN
from wasptui.core.openapi.matching import path_of
from wasptui.core.openapi.references import SpecError
from wasptui.core.openapi.spec import Operation, Spec
from wasptui.core.protocols.network import urls

TAG, _LOGIN = "generated", "login"
_OPENING = "opening"  # among flows that are known by their paths


def generate(
    spec: Spec, coverage: Coverage, only: Iterable[Operation] | None = None, out: Path | None = None
) -> Imported:
    """`out` is the folder that the files are for: with it, they take free names and share a login."""
    chosen = None if only is None else {each.label for each in only}
    wanted = [each for each in coverage.operations if chosen is None or each.operation.label in chosen]
    result = _Generator(spec, coverage, out).run(wanted)
    if only is None:
        result.left_out += spec.unread
    return result


class _File:
    """The flows of one generated collection."""

    def __init__(self, name: str) -> None:
        self.name = plain_name(name)
        self.variables: dict[str, Any] = {}
        self.flows: dict[str, Flow] = {}

    @property
    def steps(self) -> list[GeneratedStep]:
        flows = sorted(self.flows.values(), key=lambda flow: flow.is_skipped)
        return [step for flow in flows for step in flow.steps]


class _Generator:
    """Writes the missing tests, and groups them into collections."""

    def __init__(self, spec: Spec, coverage: Coverage, out: Path | None) -> None:
        self._spec = spec
        self._coverage = coverage
        self._out = out
        earlier_steps = sum(len(each.steps) for each in coverage.collections)
        self._maker = StepMaker(spec, coverage.prefix, earlier_steps, coverage.given)
        try:
            if self._maker.resources.login:
                Flow(self._maker, {}).log_in()
        except SpecError:  # then the credential is a secret, as if there were no login
            self._maker.resources.login = None
        self._files: dict[str, _File] = {}
        self._causes: dict[tuple[Operation, str | None], str] = {}
        self._skipped_flows: list[tuple[Operation, Flow]] = []
        self._taken: set[str] = set()
        self._login_file = self._earlier_login()
        self._lacks_login = False

    def run(self, wanted: list[OperationCoverage]) -> Imported:
        ordered = sorted(wanted, key=lambda each: self._run_order(each.operation))
        planned = [(each, case) for each in ordered for case in cases.cases_of(self._maker, each.operation)]
        # A thing that is made from edge values may break the lists that hold it, so those tests come last.
        planned.sort(
            key=lambda pair: pair[1].write is edge_values and bool(self._maker.items.of(pair[0].operation))
        )
        for each, case in planned:
            self._cover(each, case)
        for file in self._files.values():
            for flow in file.flows.values():
                flow.clean_up()
        for operation, flow in self._skipped_flows:
            self._skip(flow, operation)
        files = {key: file for key, file in self._files.items() if file.steps}
        result = Imported()
        wants_login = self._lacks_login or any(map(_needs_login, files.values()))
        if self._maker.resources.login and self._login_file is None and wants_login:
            self._login_file = self._free_name(_LOGIN)
            result.collections.append(self._login(self._login_file))
        for key, file in files.items():
            if len(wanted) == 1:  # its group's name would soon be taken
                key = file_of(title_of(wanted[0].operation))
            result.collections.append(self._collection(self._free_name(key), file))
        known = {*self._coverage.given, ITEM, *([SHARED_TOKEN] if self._login_file else ())}
        result.secrets = unset_secrets(result.collections, known)
        result.left_out = list(self._left_out(wanted))
        if result.collections and not self._coverage.has_base_url:
            url = self._local_url()
            result.environments = {"local": {"base_url": url}}
            result.left_out.append(f"a server: the tests change data, so base_url is {url} until you set it")
        return result

    def _run_order(self, operation: Operation) -> tuple[int, int, bool]:
        """Create from the outside in, read, and then change and delete from the inside out."""
        depth = operation.path.count("/")
        if operation.method in READS:
            return 1, depth, False
        if self._maker.items.of(operation) or (operation.method == "POST" and "{" not in operation.path):
            return 0, depth, False
        return 2, -depth, operation.method == "DELETE"

    def _flow(self, operation: Operation) -> Flow:
        """Operations on the same things share one. What could spoil an account, or is skipped, has its own."""
        name, resources = group_of(operation), self._maker.resources
        key, root = file_of(name), shape_of(operation.path).partition("/{")[0]
        if resources.login and operation is resources.login.log_in:
            root = shape_of(resources.login.sign_up.path)
        elif resources.is_on_own_account(operation):
            root = operation.label
        file = self._files.setdefault(key, _File(name[:1].upper() + name[1:]))
        if self._maker.effects.risk(operation) is None:
            opening = file.flows.setdefault(_OPENING, Flow(self._maker, file.variables))
            return file.flows.setdefault(root, Flow(self._maker, file.variables, opening=opening))
        if operation.label not in file.flows:
            file.flows[operation.label] = Flow(self._maker, file.variables, is_skipped=True)
            self._skipped_flows.append((operation, file.flows[operation.label]))
        return file.flows[operation.label]

    def _skip(self, flow: Flow, operation: Operation) -> None:
        """Skip the whole flow: its other steps prepare for the operation, or expect that it was sent."""
        own = f"{self._maker.effects.risk(operation)}; remove this line if it is safe on your server"
        other = f"it serves the skipped test of {operation.label}; remove this line when you enable that"
        for step in flow.steps:
            step.table["skip"] = plain_name(own if step.operation is operation else other)

    def _cover(self, covered: OperationCoverage, case: cases.Case) -> None:
        operation, login = covered.operation, self._maker.resources.login
        is_skipped = self._maker.effects.risk(operation) is not None
        if case.write is edge_values:  # it is no gap in the coverage, so it comes with the success test
            if is_skipped or covered.has_check(case.statuses) or covered.has_success_test:
                return
        elif _has_test(covered, case.statuses, is_skipped):
            return
        if login and operation is login.log_in and case.write is cases.success and not self._login_file:
            self._lacks_login = True  # the shared login is this test
            return
        try:
            self._write(self._flow(operation), operation, case)
        except SpecError as error:
            status = status_tested(operation, frozenset(case.statuses))
            if status or case.write in (cases.success, without_credentials):
                self._causes.setdefault((operation, status), str(error))

    def _write(self, flow: Flow, operation: Operation, case: cases.Case) -> None:
        with flow.all_or_nothing():
            if not flow.has_own_account and self._maker.resources.is_on_own_account(operation):
                flow.log_in()
            first = len(flow.steps)
            case.write(flow, operation, case.statuses)
            if operation.method in READS and case.write is not cases.success:
                _hold_back_after_failure(flow, operation, first)
            if not flow.expecting(operation, case.statuses):
                raise SpecError("its request cannot be written")

    def _earlier_login(self) -> str | None:
        if not (self._out and self._maker.resources.login):
            return None
        for each in self._coverage.collections:
            sent = (step for step in each.steps if not (step.skip or step.mock))
            has_token = any(SHARED_TOKEN in step.extract for step in sent)
            if {TAG, _LOGIN} <= set(each.tags) and has_token and not each.data:
                return Path(os.path.relpath(each.path, self._out)).as_posix().removesuffix(".toml")
        return None

    def _login(self, name: str) -> DraftCollection:
        file = self._files[f"/{_LOGIN}"] = _File("Log in as a new user")
        flow = file.flows[""] = Flow(self._maker, file.variables)
        flow.log_in(SHARED_TOKEN)
        collection = self._collection(name, file)
        collection.head["tags"] = [TAG, _LOGIN]
        return collection

    def _free_name(self, wanted: str) -> str:
        wanted = name = wanted.removeprefix("/")
        number = 1
        while name in (*self._taken, "wasptui") or (
            self._out and os.path.lexists(self._out / f"{name}.toml")
        ):
            number += 1
            name = f"{wanted}-{number}"
        self._taken.add(name)
        return name

    def _collection(self, name: str, file: _File) -> DraftCollection:
        tables = [step.table for step in file.steps]
        seen: Counter[str] = Counter()
        for table in tables:  # history knows a step by its name
            seen[table["name"]] += 1
            if seen[table["name"]] > 1:
                table["name"] += f" ({seen[table['name']]})"
        _write_out_single_uses(tables, file.variables)
        used = set(template.variables(tables))
        head = {
            "name": file.name,
            "base_url": self._coverage.base_url,
            "tags": [TAG],
            "needs": self._login_file if _needs_login(file) else None,
            "vars": {key: value for key, value in file.variables.items() if value and key in used},
        }
        head = {key: value for key, value in head.items() if value}
        share_auth(head, tables)
        return DraftCollection(name, head, [DraftStep(table) for table in tables])

    def _left_out(self, wanted: list[OperationCoverage]) -> Iterator[str]:
        written = {
            (step.operation, status_tested(step.operation, frozenset(step.statuses)))
            for file in self._files.values()
            for step in file.steps
            if "skip" not in step.table or self._maker.effects.risk(step.operation)
        }
        for each in wanted:
            operation, by_cause = each.operation, dict[str, list[str]]()
            for gap in each.statuses:
                if not gap.tested and (operation, gap.status) not in written:
                    by_cause.setdefault(self._cause(operation, gap), []).append(gap.status)
            if cause := self._causes.get((operation, None)):
                by_cause.setdefault(cause, [])
            for cause, statuses in by_cause.items():
                yield f"{' '.join((operation.label, ', '.join(statuses))).rstrip()}: {cause}"

    def _cause(self, operation: Operation, gap: StatusCoverage) -> str:
        if cause := self._causes.get((operation, gap.status)) or operation.problem:
            return cause
        if gap.calls and gap.reason == SKIPPED:
            return "its test has `skip`"
        if gap.reason == INCONCLUSIVE:
            return "its test has `inconclusive`"
        return "the spec does not say how to bring it about"

    def _local_url(self) -> str:
        """Never a host that only the spec names: that is usually production."""
        addresses = [server.default_url for server in self._spec.servers]
        for url in addresses:
            try:
                if urls.is_absolute(url) and urls.is_loopback(urls.origin(url)[1]):
                    return template.quote(url)
            except StepError:
                continue
        return template.quote(NO_SERVER + (path_of(addresses[0]) if addresses else ""))


def _has_test(covered: OperationCoverage, statuses: Statuses, is_skipped: bool) -> bool:
    lacks = (INCONCLUSIVE, SKIPPED) if is_skipped else (INCONCLUSIVE,)
    return covered.expects(statuses) or any(covered.has_lacking(statuses, each) for each in lacks)


def _hold_back_after_failure(flow: Flow, read: Operation, first: int) -> None:
    """Its steps from `first` on do not run if its plain request fails."""
    plain = next((each.table for each in flow.expecting(read, successes(read))), None)
    if plain and "when" not in plain:  # one that may not run would hold them back for nothing
        flow.only_after(plain, *(each.table for each in flow.steps[first:] if each.operation is read))


def _needs_login(file: _File) -> bool:
    tables = [step.table for step in file.steps]
    return SHARED_TOKEN in template.variables(tables)


def _write_out_single_uses(tables: list[Table], variables: dict[str, Any]) -> None:
    """A fresh value needs a variable only if it is used again."""
    uses = Counter(re.findall(r"<<(\w+)>>", repr(tables)))
    single = {name: value for name, value in variables.items() if uses[name] == 1 and isinstance(value, str)}

    def written_out(text: str) -> str:
        return template.substitute(
            text, lambda marker: single.get(marker.name, text[marker.start : marker.end])
        )

    for table in tables:
        table |= {key: with_texts(table[key], written_out) for key in ("json", "form") if key in table}
