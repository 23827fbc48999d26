"""What a request's scripts do with its response, as the step's checks, extractions and jumps."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from wasptui.core.drafts.model import DraftStep, used_in
from wasptui.core.importers.scripts.assignments import Assignments, changed_variables, is_clean_up
from wasptui.core.importers.scripts.blocks import GivenUp
from wasptui.core.importers.scripts.check_text import CheckWriter
from wasptui.core.importers.scripts.conditions import (
    Claim,
    Condition,
    Test,
    choice,
    either,
    outcomes,
    present,
)
from wasptui.core.importers.scripts.effects import AGAIN, Effects
from wasptui.core.importers.scripts.facts import Facts, Requirement
from wasptui.core.importers.scripts.flows import Flow, Jump
from wasptui.core.importers.scripts.polling import polling_for
from wasptui.core.importers.scripts.scopes import Cell
from wasptui.core.importers.scripts.spelling import Speller, as_term
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Answer,
    Call,
    Choice,
    Fresh,
    Literal,
    Subject,
    Term,
    Unknown,
    Unreadable,
    Variable,
    term,
    variables_in,
    walk,
)
from wasptui.core.importers.scripts.todos import Leftovers, in_context
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.model.shapes import listed


class AfterResponse(Answer):
    """Gathers them from each script, and writes them together. It also stands for the response in terms."""

    def __init__(self, variables: Variables, flow: Flow, left: Leftovers, assignments: Assignments) -> None:
        self.captured: dict[str, Any] = {}
        self.runs: list[Any] = []
        self.speller = Speller(self)
        self._variables = variables
        self._flow = flow
        self._left = left
        self._set = assignments
        self._status = Subject("status", self)
        self._requirements: list[Requirement] = []
        self._cells: dict[str, Cell] = {}
        self._inherited: set[str] = set()  # variables that a folder's script sets
        self._handed_on: dict[Any, str] = {}
        self._jump = Cell()
        self._changes_each_time = False  # a script before the request counts the tries
        self._step: DraftStep | None = None  # once it is written
        self._table: dict[str, Any] = {}

    def take_early(self, run: State, changed: Iterable[str]) -> None:
        """Of a script that runs before the request. A check sees the variables as they are after it."""
        for each in run.requirements:
            looked_at = [each.path, each.condition]
            if variables_in(looked_at) & {*changed} or any(
                isinstance(part, Fresh) for part in walk(looked_at)
            ):
                self._give_up(each)
            else:
                self._requirements.append(each)
        for name in changed:
            given = (value for _, value in outcomes(run.slot("variable", name).value))
            self._changes_each_time |= any(
                each != Variable(name) and name in variables_in(each) for each in given
            )
        jump = run.slot("jump")
        self._flow.jumps += self._jumps(
            jump, is_known=not isinstance(jump.value, Choice), name=run.request.name
        )

    def take(self, run: State, is_own: bool) -> None:
        self.runs.append(run)
        self._requirements += run.requirements
        for name, cell in changed_variables(run):
            self.captured[name], self._cells[name] = cell.value, cell
            (self._inherited.discard if is_own else self._inherited.add)(name)
        if (jump := run.slot("jump")).value is not UNDEFINED:
            earlier, self._jump = self._jump.value, jump
            for when, _ in (each for each in [*outcomes(jump.value)] if each[1] is UNDEFINED):
                jump.value = choice(when, earlier, jump.value) if earlier is not UNDEFINED else jump.value
        self._flow.wait += run.seconds_waited()

    def note_given(self, name: str, value: Any) -> None:
        variables = self._variables
        variables.extract(name)
        found = [each for _, each in outcomes(value)]
        if len(found) > 1 and name in variables_in(value):
            variables.tested.add(name)
        if any(each is None or each is UNDEFINED for each in found):
            self._flow.optional.add(name)
        match as_term(value):
            case Literal() as known:
                variables.constants[name] = known.value
            case Call("to_json", (Literal(text),)):
                variables.constants[name] = text

    def note_lost(self, name: str, cell: Cell) -> None:
        unknown = [each for _, each in outcomes(cell.value) if isinstance(each, Unknown) and each.sources]
        self._variables.lost[name] = unknown[0].sources[-1] if unknown else in_context(cell.writer)
        if not unknown:  # otherwise its statement has a todo already
            self._left.add(f"Translate the script that sets {name}", self._variables.lost[name])

    def write(self, step: DraftStep, sent: set[str]) -> None:
        """`sent` are the variables that the request is made of."""
        self._table = step.table
        self._poll_or_jump(sent)
        facts = Facts(self._requirements)
        captures = {name: _given(facts, value) for name, value in self.captured.items()}
        is_refusal = facts.given(Claim(self._status, ">=", term(300))) is True
        required: dict[Condition, None] = {}
        for name, value in captures.items():
            if (
                isinstance(value, Term)
                and not isinstance(value, Test)
                and facts.given(present(value)) is not True
            ):
                if self._variables.is_needed(name) and name not in self._inherited and not is_refusal:
                    required[present(value)] = None
                else:
                    captures[name] = Choice(present(value), value, None)
        self._checks(facts, [*required])
        self._captures(captures, {*sent, *used_in(step.table)})
        self._variables.tested |= self.speller.tested
        self._step = step

    def _checks(self, facts: Facts, extracted: list[Condition]) -> None:
        """An extraction that finds nothing fails its step, as a check would."""
        stated = {each.condition for each in facts.requirements if each.is_stated and not each.path}
        facts = Facts([*facts.requirements, *(Requirement((), each, True) for each in extracted)])
        writer, checks = CheckWriter(self.speller, facts.has_items), [*listed(self._table.get("check"))]
        for each in facts.requirements:
            if each.path or each.condition in stated or each.condition not in extracted:
                try:
                    checks += writer.checks(each.path, each.condition)
                except Unreadable:
                    self._give_up(each)
        if foreseen := self._foreseen_statuses(facts):
            checks = [f"status in [2xx, {', '.join(map(str, foreseen))}]", *checks]
        if checks:
            self._table["check"] = list(dict.fromkeys(checks))

    def _foreseen_statuses(self, facts: Facts) -> list[int]:
        """Errors that the script has a branch for. A step fails on one that no check asks for."""
        if any(self._status in walk(each.condition) for each in facts.requirements if not each.path):
            return []
        claims = walk([[each.path for each in facts.requirements], self._jump.value])
        named = (
            each.operand
            for each in claims
            if isinstance(each, Claim)
            and each.subject == self._status
            and each.operator == "=="
            and not each.negated
        )
        return sorted({each.value for each in named if isinstance(each, Literal) and 400 <= each.value < 500})

    def _give_up(self, requirement: Requirement) -> None:
        if node := requirement.node:
            effects = Effects(assertions=Effects().scan(node, self._variables.globals).assertions or {node})
            self._left.add_statement(GivenUp(node, (), effects), is_before=False)

    def _captures(self, captures: dict[str, Any], read: set[str]) -> None:
        self._set.name_shared_readings(self.speller, captures)
        read |= variables_in([captures, self._jump.value, [run.sends for run in self.runs]])
        read |= variables_in([cell.value for run in self.runs if run.sends for cell in run.cells])
        known = {}
        for name, value in captures.items():
            try:
                if value == Variable(name):
                    continue
                if is_clean_up(name, value):
                    self._flow.clean_ups["extract", name] = Speller(self).extraction(value)
                    if value is UNDEFINED:
                        self._variables.removed[name] = in_context(self._cells[name].writer)
                    continue
                if isinstance(as_term(value), Literal) and name not in read and name not in self._set.table:
                    self._set.add(name, Speller().template(value))
                else:
                    self._table.setdefault("extract", {})[name] = self.speller.extraction(value)
                    known[as_term(value)] = name
                self.note_given(name, value)
            except Unreadable:
                self.note_lost(name, self._cells[name])
        self.speller.known |= {value: name for value, name in known.items() if not isinstance(value, Literal)}
        self.speller.overwritten |= captures.keys()

    def variable_for(self, value: Any) -> str:
        if self._step is None:
            raise Unreadable
        if value not in self._handed_on:
            readings: dict[Term, str] = {
                each: name for each, name in self.speller.known.items() if isinstance(each, Fresh)
            }
            text = (speller := Speller(self, readings)).extraction(value)
            name = self._handed_on[value] = self._variables.spare_name("earlier")
            self._step.table.setdefault("extract", {})[name] = text
            self._variables.tested |= speller.tested
        return self._handed_on[value]

    def _poll_or_jump(self, sent: set[str]) -> None:
        if not self.runs:
            return
        request, cell = self.runs[0].request, self._jump
        repeats = either(
            *(when for when, target in outcomes(cell.value) if target and target == request.name)
        )
        # Polling repeats the very same request, and nothing around it.
        may_poll = self._table.get("method", "GET") in ("GET", "HEAD") and not sent & self.captured.keys()
        if may_poll and not self._changes_each_time and not any(run.sends for run in self.runs):
            with suppress(Unreadable):
                self._table["poll"] = polling_for(repeats, self._flow.wait, self.speller)
                self._flow.wait = 0
        jumps = self._jumps(cell, is_known=True, name=request.name)
        self._flow.jumps += (each for each in jumps if each.target is not AGAIN or "poll" not in self._table)

    def _jumps(self, cell: Cell, is_known: bool, name: str) -> Iterator[Jump]:
        found = [(when, target) for when, target in outcomes(cell.value) if target is not UNDEFINED]
        for target in dict.fromkeys(target for _, target in found):
            taken: str | bool = False
            with suppress(Unreadable):
                if is_known and not isinstance(target, Unknown):
                    when = either(*(when for when, each in found if each == target))
                    taken = when is True or self.speller.extraction(when)
            is_named = target is None or isinstance(target, str)
            yield Jump(
                AGAIN if name and target == name else target if is_named else UNDEFINED,
                taken,
                in_context(cell.writer),
            )


def _given(facts: Facts, value: Any) -> Any:
    """What it is wherever the step's checks pass."""
    if not isinstance(value, Choice):
        return value
    return choice(facts.given(value.condition), _given(facts, value.then), _given(facts, value.otherwise))
