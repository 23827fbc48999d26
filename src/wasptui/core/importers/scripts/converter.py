"""Translating a request's scripts into its step. What cannot be translated becomes a todo."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from wasptui.core import limits
from wasptui.core.drafts.model import DraftStep, in_order, used_in, with_texts
from wasptui.core.expressions import template
from wasptui.core.importers.placeholders import MARK, as_template
from wasptui.core.importers.scripts import sending
from wasptui.core.importers.scripts.after_response import AfterResponse
from wasptui.core.importers.scripts.assignments import (
    Assignments,
    changed_variables,
    in_variables,
    is_clean_up,
    is_clock,
    uses_request,
)
from wasptui.core.importers.scripts.asynchrony import Run
from wasptui.core.importers.scripts.blocks import GivenUp
from wasptui.core.importers.scripts.check_text import CheckWriter
from wasptui.core.importers.scripts.conditions import Condition, either, negate, outcomes
from wasptui.core.importers.scripts.effects import Effects, is_assertion
from wasptui.core.importers.scripts.flows import Flow, Jump
from wasptui.core.importers.scripts.handing_on import HandedOn
from wasptui.core.importers.scripts.linking import skip_as
from wasptui.core.importers.scripts.request_changes import Change
from wasptui.core.importers.scripts.scopes import Cell
from wasptui.core.importers.scripts.spelling import Speller
from wasptui.core.importers.scripts.state import UNKNOWN_BODY, Request, Send, Waiter
from wasptui.core.importers.scripts.syntax import Node, descendants, limit_passed_by, parse
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Fresh,
    Host,
    Term,
    Unknown,
    Unreadable,
    Variable,
    reads_response,
    variables_in,
    walk,
)
from wasptui.core.importers.scripts.todos import Leftovers, in_context
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.text import shorten

_MAY_USE_THE_REQUEST = ("url", "query", "headers", "auth")
_CHANGED_BY_A_CALLBACK = "Translate the script that may change it, once another request is answered"


class Scripts:
    """The scripts of one request: `read` each in the order in which they run, and then `finish`."""

    def __init__(
        self,
        variables: Variables,
        name: str = "",
        method: str = "",
        body: str = "",
        *,
        is_changeable: bool = False,
    ) -> None:
        """`body` is the request's text, with its `{{variables}}` as they are."""
        self._variables = variables
        self._request = Request(name, method, body, is_changeable)
        self.changes: list[
            Change
        ] = []  # for the importer to make, once the scripts before the request are read
        self._owner = self  # for a request that a script sends, the scripts of that script's request
        self._waiting: dict[Waiter, bool] = {}  # whether each has gone on
        self._is_always_sent = True
        self._requests_sent = 0
        self._flow = Flow()
        self._left = Leftovers()
        self._set = Assignments(variables)
        self._after = AfterResponse(variables, self._flow, self._left, self._set)
        self._keys: dict[str, Any] = {}  # further keys of the step
        self._headers: dict[str, str] = {}
        self._late: dict[str, str] = {}  # variables that are computed from the request, and so stand in it

    def read(self, source: str, *, has_response: bool, is_own: bool = True) -> None:
        """A script that is not the request's own is a folder's, and runs for each request in it."""
        if not source.strip():
            return
        if limit := limit_passed_by(source):
            start = shorten(source.strip(), 400)
            self._left.add_unread(start, limit, is_before=not has_response)
            self._flow.jumps.append(Jump(UNDEFINED, False, start))  # it may do anything
            return
        response, captured = (self._after, self._after.captured) if has_response else (None, {})
        run = Run(self._variables, self._request, response, dict(captured))
        run.read(source)
        self._take(run, is_own)
        if not has_response:
            self._give_up_waiting(is_before=True)
        if is_own and has_response:
            self._left.written.update(filter(is_assertion, descendants(parse(source))))

    def keep(self, line: str) -> None:
        self._left.comments += line.split("\n")

    def finish(self, step: DraftStep) -> list[str]:
        """Add the results to the step, and return notes for the user."""
        self._change_request(step)
        sent = self._sent_variables(step)
        self._hold_back(step, sent)
        self._after.write(step, sent | {*template.variables([*self._set.table.values()])})
        for run in self._after.runs:
            self._end(run, self._after.speller, self._flow.after)
        self._give_up_waiting(is_before=False)
        if self._set.table:
            step.table["set"] = step.table.get("set", {}) | self._set.table
        notes = self._left.write(step)
        step.table = in_order(step.table)
        self._variables.flows[id(step)] = self._flow
        return notes

    def _take(self, run: Run, is_own: bool) -> None:
        self._left.met.update(run.sites)
        waiting = self._owner._waiting
        waiting |= dict.fromkeys(run.waiting, False) | dict.fromkeys(run.woken, True)
        for statement in run.left:
            self._give_up(statement, is_before=run.response is None)
            if run.is_callback and run.is_before and statement.effects.shape_request:
                self._owner._left.add(_CHANGED_BY_A_CALLBACK, in_context(statement.node), holds_request=True)
        if run.is_before:
            self._take_changes(run)
        if run.response:
            self._after.take(run, is_own)
        else:
            self._before_request(run)

    def _take_changes(self, run: Run) -> None:
        owner, cell = self._owner, run.slot("changes")
        if cell.value is UNDEFINED:
            return
        if not (isinstance(cell.value, list) and self._is_always_sent):
            what = "Translate the script that sometimes changes the request"
            owner._left.add(what, in_context(cell.writer), holds_request=True)
            return
        for change in cell.value:
            if change.kind == "header":
                owner._headers[change.name] = as_template(self._variables.text(change.value))
            else:
                owner.changes.append(change)
            if change.kind in ("body", "raw"):  # later scripts can only know it as it is sent
                owner._request = owner._request._replace(body=UNKNOWN_BODY)

    def _give_up_waiting(self, *, is_before: bool) -> None:
        """What waits for a promise that no translated line fulfils."""
        for waiter in (each for each, has_gone_on in self._waiting.items() if not has_gone_on):
            for node, scope in waiter.code:
                self._lose(node, Effects().scan(node, scope), is_before=is_before)
        self._waiting.clear()

    def _lose(self, node: Node, effects: Effects, *, is_before: bool) -> None:
        self._give_up(GivenUp(node, (), effects), is_before=is_before)
        for name in filter(None, effects.variables):
            self._variables.lost[self._variables.current_name(name)] = in_context(node)

    def _give_up(self, statement: GivenUp, *, is_before: bool) -> None:
        self._left.add_statement(statement, is_before=is_before)
        self._flow.jumps += (Jump(to, False, in_context(statement.node)) for to in statement.effects.jumps)

    def _before_request(self, run: Run) -> None:
        changed, speller = dict(changed_variables(run)), Speller()
        headers = {name: cell for (kind, name), cell in run.slots.items() if kind == "header"}
        headers = {name: cell for name, cell in headers.items() if cell.value is not UNDEFINED}
        self._after.take_early(run, changed.keys())
        self._skip(run.slot("skip"), {*changed, *self._set.table})
        if wait := run.seconds_waited():
            self._keys["delay"] = self._keys.get("delay", 0) + wait
        wanted = {name: cell.value for name, cell in (changed | headers).items()}
        kept = self._keep_old_values(run, wanted)
        self._set.name_shared_readings(speller, wanted)
        for name, cell in sorted(changed.items(), key=lambda pair: uses_request(pair[1].value)):
            self._assign(name, cell, speller)
            speller.known |= {Variable(name): kept[name]} if name in kept else {}
        speller.known |= {Variable(name): old for name, old in kept.items()}
        for name, cell in headers.items():
            try:
                if any(each is UNDEFINED for _, each in outcomes(cell.value)):  # it is not always sent
                    raise Unreadable
                self._headers[name] = speller.template(cell.value)
            except Unreadable:
                self._left.add(f"Translate the header {name}", in_context(cell.writer), holds_request=True)
        self._end(run, speller, self._flow.before)
        if self._flow.wait:  # in a callback
            self._keys["delay"], self._flow.wait = self._keys.get("delay", 0) + self._flow.wait, 0

    def _keep_old_values(self, run: Run, wanted: dict[str, Any]) -> dict[str, str]:
        """Of variables that are still needed after the script, or one of its callbacks, has replaced them."""
        needed = variables_in([run.sends, [cell.value for cell in run.cells]] if run.sends else [])
        needed = needed.union(*(variables_in(value) - {name} for name, value in wanted.items()))
        kept = {}
        for name in sorted(needed & wanted.keys() | variables_in([send.condition for send in run.sends[1:]])):
            kept[name] = self._variables.spare_name(f"old_{name}")
            self._set.add(kept[name], f"<<{name}>>")
        return kept

    def _assign(self, name: str, cell: Cell, speller: Speller) -> None:
        variables = self._variables
        try:
            if is_clean_up(name, cell.value):
                self._flow.clean_ups["set", name] = Speller().template(cell.value)
                if cell.value is UNDEFINED:
                    variables.removed[name] = in_context(cell.writer)
            elif uses_request(cell.value):
                self._late[name] = speller.template(cell.value)
                variables.lost[name] = in_context(cell.writer)
            else:
                self._set.write(speller, name, cell.value)
                self._after.note_given(name, cell.value)
        except Unreadable:
            self._after.note_lost(name, cell)

    def _skip(self, cell: Cell, changed: set[str]) -> None:
        skips = either(*(when for when, value in outcomes(cell.value) if value is not UNDEFINED))
        if skips is True and cell.value is True:
            self._keys["skip"] = "its script skips it"
        elif skips is not False:
            try:
                if "when" in self._keys or isinstance(cell.value, Unknown):
                    raise Unreadable
                self._keys["when"] = self._when(negate(skips), changed)
            except Unreadable:
                self._left.add(
                    "Translate the script that may skip it", in_context(cell.writer), holds_request=True
                )

    def _when(self, condition: Condition, changed: set[str], known: Mapping[Term, str] = frozendict()) -> str:
        """`when` is decided before the step's `set`."""
        readings = (each for each in walk(condition) if isinstance(each, Fresh) and each not in known)
        if variables_in(condition) & changed or not all(map(is_clock, readings)) or uses_request(condition):
            raise Unreadable
        speller = Speller(self, known)
        text = CheckWriter(speller).when(condition)
        self._variables.tested |= speller.tested
        return text

    def _end(self, run: Run, speller: Speller, steps: list[DraftStep]) -> None:
        """What outlives the script is put in terms of the variables as they are after it."""

        def outliving(value: Term) -> Term | None:
            if run.sends and value not in speller.known:
                is_old = isinstance(value, Variable) and value.name in speller.overwritten
                if run.response and (is_old or (isinstance(value, Fresh) and is_clock(value))):
                    return Variable(self._after.variable_for(value))
                if isinstance(value, Fresh) and (is_clock(value) or not speller.readings[value]):
                    self._set.name_reading(speller, value)
            return in_variables(value, speller)

        cells = HandedOn(run.cells, [send.condition for send in run.sends], outliving)
        made = []
        for send in run.sends:
            try:
                made.append((send, self._own_request(send, speller, is_before=run.response is None)))
            except Unreadable:
                self._lose(
                    send.node, Effects(sends=True).scan(send.node, send.scope), is_before=run.response is None
                )
                if run.is_callback and run.is_before:
                    self._owner._left.add(_CHANGED_BY_A_CALLBACK, in_context(send.node), holds_request=True)
        self._variables.tested |= speller.tested
        if (
            made and run.response is None and self._set.table
        ):  # the callbacks come after the script's own lines
            first = made[0][1]
            if "when" in first.table:
                steps.append(first := DraftStep({"name": f"Before {first.table['name']}"}))
            first.table["set"], self._set.table = self._set.table | first.table.get("set", {}), {}
        for send, step in made:
            with cells.for_callback(send.condition):
                steps += (step, *self._callback(send, step, run))

    def _own_request(self, send: Send, speller: Speller, is_before: bool) -> DraftStep:
        variables, own = self._variables, Assignments(self._variables)
        self._owner._requests_sent += 1
        if self._owner._requests_sent > limits.SCRIPT_REQUESTS:  # a callback can send its own request again
            raise Unreadable

        def name_of(value: Term) -> str:
            is_gone = reads_response(value) or variables_in(value) & speller.overwritten
            if not is_before and is_gone and value not in speller.known:
                return self._after.variable_for(value)
            marking = Speller(known=speller.known)
            marking.overwritten, marking.readings = speller.overwritten, speller.readings
            marking.tested = variables.tested
            text = marking.template(value)
            if any(times > 1 and not is_clock(each) for each, times in speller.readings.items()):
                raise Unreadable
            if template.is_name(text[2:-2]):
                return str(text[2:-2])
            own.add(name := variables.extract(variables.new_name("sent")), text)
            return name

        step = sending.step_of(send, variables, name_of)
        if send.condition is not True and is_before:
            old: dict[Term, str] = {
                each: name for each, name in speller.known.items() if isinstance(each, Variable | Fresh)
            }
            step.table["when"] = self._when(send.condition, set(), old)
        elif send.condition is not True:
            step.table["when"] = f"<<{self._after.variable_for(send.condition)}>> == true"
        return DraftStep(step.table | ({"set": own.table} if own.table else {}), ["Sent by a script"])

    def _callback(self, send: Send, step: DraftStep, sender: Run) -> list[DraftStep]:
        """Gives the requests that it sends in its turn."""
        scripts = Scripts(self._variables)
        scripts._owner, scripts._is_always_sent = self._owner, self._is_always_sent and send.condition is True
        run = Run(self._variables, Request(is_changeable=sender.request.is_changeable), scripts._after, {})
        run.own_response, run.cells = sender.own_response, sender.cells
        run.read_callback(
            send, [None, Host("res" if send.tool == "bru" else "pm.response", (scripts._after,))]
        )
        scripts._take(run, is_own=True)
        self._variables.notes += scripts.finish(step)
        # It takes effect after the request that the script belongs to.
        self._flow.jumps += (jump._replace(when=False) for jump in scripts._flow.jumps)
        self._flow.wait += scripts._flow.wait
        self._left.met_elsewhere |= scripts._left.seen_anywhere
        for each in scripts._flow.after:
            skip_as(each, step)
        return scripts._flow.after

    def _change_request(self, step: DraftStep) -> None:
        table = step.table
        table |= {key: value for key, value in self._keys.items() if key not in table}
        if self._headers:
            names = {name.lower() for name in self._headers}
            kept = {
                name: value for name, value in table.get("headers", {}).items() if name.lower() not in names
            }
            table["headers"] = kept | self._headers

        def computed(marker: template.Marker) -> str:
            return self._late.get(marker.expression.text, marker.text)

        for key in table.keys() & _MAY_USE_THE_REQUEST if self._late else ():
            table[key] = with_texts(table[key], partial(template.substitute, replacement=computed))

    def _sent_variables(self, step: DraftStep) -> set[str]:
        """Also those that they are made of."""
        found = used_in({key: value for key, value in step.table.items() if key not in ("check", "extract")})
        for name in found:
            inner = MARK.findall(self._variables.defined.get(name, ""))
            found += (each for each in (text.removesuffix(" | raw") for text in inner) if each not in found)
        return set(found)

    def _hold_back(self, step: DraftStep, sent: set[str]) -> None:
        variables = self._variables
        for name in sorted(sent):
            if name in variables.lost:
                what = f"Give {name} its value, which a script computed"
                self._left.add(what, variables.lost[name], holds_request=True)
            elif name in variables.removed and not variables.defined.get(name):
                self._left.add(
                    f"A script removed {name}, which it sends", variables.removed[name], holds_request=True
                )
