"""What scripts do across steps: jumps, requests of their own, and variables that may have no value."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from wasptui.core.drafts.model import DraftStep, used_in, with_texts
from wasptui.core.drafts.names import slug
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.importers.scripts.effects import AGAIN
from wasptui.core.importers.scripts.flows import Flow, Jump
from wasptui.core.importers.scripts.variables import Variables
from wasptui.core.model.steps import HELD_BY_TODO

_SENT = ("url", "query", "headers", "auth", "body", "json", "form", "multipart", "graphql")


def link_steps(steps: list[DraftStep], variables: Variables) -> list[DraftStep]:
    """The steps of a collection, once all their scripts are read."""
    flows = [variables.flows.get(id(step), Flow()) for step in steps]
    groups = [[*flow.before, step, *flow.after] for step, flow in zip(steps, flows, strict=True)]
    for step, flow, group, following in zip(steps, flows, groups, [*groups[1:], []], strict=False):
        for each in group:
            each.folders = step.folders
        for each in flow.after:  # they belong to the response
            skip_as(each, step)
        for each in following[:1] if flow.wait else ():
            each.table["delay"] = each.table.get("delay", 0) + flow.wait
    _Jumps(steps, groups, variables).apply(flows)
    linked = [step for group in groups for step in group]
    _drop_unused(linked, variables.spare)
    _start_as_null(linked, variables)
    _follow_variables(linked, variables)
    return linked


def skip_as(step: DraftStep, other: DraftStep) -> None:
    if "skip" in other.table:
        step.table.setdefault("skip", f"{other.table['name']} is not sent")
    if "when" in other.table:
        _add_condition(step, other.table["when"])


def _add_condition(step: DraftStep, condition: str) -> None:
    def alternatives(text: str) -> list[list[str]]:
        return (
            [[claim.text for claim in claims] for claims in parse_check(text).alternatives] if text else [[]]
        )

    pairs = (
        (old, new) for old in alternatives(step.table.get("when", "")) for new in alternatives(condition)
    )
    step.table["when"] = " or ".join(" and ".join(dict.fromkeys([*old, *new])) for old, new in pairs)


class _Jumps:
    """Steps run in order, so a jump forward keeps those in between from being sent."""

    def __init__(self, steps: list[DraftStep], groups: list[list[DraftStep]], variables: Variables) -> None:
        self._steps = steps
        self._groups = groups
        self._variables = variables
        self._places: dict[object, list[int]] = defaultdict(list, {None: [len(steps)]})
        for at, step in enumerate(steps):
            self._places[step.table.get("name")].append(at)
        self._flags: dict[int, str] = {}  # by where the jump lands
        self._held_until = 0

    def apply(self, flows: list[Flow]) -> None:
        for at, flow in enumerate(flows):
            if self._steps[at].table.get("skip", HELD_BY_TODO) == HELD_BY_TODO:  # the others never ran
                for jump in dict.fromkeys(flow.jumps):
                    self._jump(at, jump)

    def _jump(self, at: int, jump: Jump) -> None:
        step, places = self._steps[at], self._places[jump.target]
        end = places[0] if len(places) == 1 and places[0] > at else None
        if end == at + 1:
            return
        if end is None or jump.when is False or "skip" in step.table:
            is_told = any(jump.source in todo for todo in step.table.get("todo", ()))
            if not is_told:
                step.add_todo("Translate the script that chooses the next request", jump.source)
            if jump.target is not AGAIN or jump.when is True:
                self._hold_back(at, end or len(self._steps), jump)
        elif jump.when is True and "when" not in step.table:
            going = "ends the run" if jump.target is None else f"goes on to {jump.target}"
            for each in self._between(at, end):
                each.table["skip"] = f"the script of {step.table['name']} {going}"
        else:
            self._by_flag(at, end, jump)

    def _between(self, at: int, end: int) -> list[DraftStep]:
        return [step for group in self._groups[at + 1 : end] for step in group]

    def _hold_back(self, at: int, end: int, jump: Jump) -> None:
        what = f"Decide whether to send it: the script of {self._steps[at].table['name']} may jump over it"
        for each in self._between(max(at, self._held_until - 1), end):
            each.add_todo(what, jump.source, holds_request=True)
        self._held_until = max(self._held_until, end)

    def _by_flag(self, at: int, end: int, jump: Jump) -> None:
        variables, step = self._variables, self._steps[at]
        if end not in self._flags:
            wanted = (
                "stopped" if jump.target is None else f"jump_to_{slug(str(jump.target)).replace('-', '_')}"
            )
            self._flags[end] = variables.extract(variables.new_name(wanted))
            for each in self._between(at, end):
                _add_condition(each, f"<<{self._flags[end]}>> != true")
        step.table.setdefault("extract", {})[self._flags[end]] = "(true)" if jump.when is True else jump.when
        if "when" in step.table:  # a step that is skipped takes no jump
            variables.tested.add(self._flags[end])


def _drop_unused(steps: list[DraftStep], spare: set[str]) -> None:
    used: set[str] = set()
    for step in reversed(steps if spare else []):
        for key in ("extract", "set"):
            given = step.table.get(key, {})
            for name in reversed([*given]):
                if name in spare and name not in used:
                    del given[name]
                else:
                    used.update(used_in({key: {name: given[name]}}))
            used.update(
                used_in({name: value for name, value in step.table.items() if name not in ("set", "extract")})
            )


def _start_as_null(steps: list[DraftStep], variables: Variables) -> None:
    """A variable that only a later step gives, or one that may be passed over, must not get its users skipped."""
    given: dict[str, str] = {}  # each with the condition on which it is, if there is one

    def note(names: Iterable[str], when: str) -> None:
        lacking = (name for name in names if given.get(name) not in ("", when))
        variables.tested.update(name for name in lacking if name in variables.extracted)

    for step in steps:
        table, when = step.table, step.table.get("when", "")
        note(used_in({"when": table.get("when")}), "")
        if table.get("skip", HELD_BY_TODO) != HELD_BY_TODO:
            when = table["skip"]
        for name, value in table.get("set", {}).items():
            note(template.variables(value), when)
            given[name] = given.get(name, when) and when
        note(used_in({key: table[key] for key in table.keys() & {"check", "poll", "extract"}}), when)
        note(given.keys() & used_in({key: table[key] for key in table.keys() & _SENT}), when)
        given |= {name: given.get(name, when) and when for name in step.gives}


def _follow_variables(steps: list[DraftStep], variables: Variables) -> None:
    """No request is sent with a null that only stands for a variable having no value."""
    may_be_null, first_values = variables.starting_null(), dict[str, str]()

    def required(marker: template.Marker) -> str:
        name = marker.expression.text
        return f"<<{name} | required{' | raw' * marker.raw}>>" if name in may_be_null else marker.text

    def follow(step: DraftStep, key: str, flow: Flow) -> None:
        given = step.table.get(key, {})
        for name, value in list(given.items()):
            is_fallback = isinstance(value, str) and value.startswith(f"<<{name} | truthy | default(")
            if is_fallback and first_values.get(name) == value:  # an earlier step has done it
                del given[name]
                continue
            is_sure = not step.table.keys() & {"when", "skip"}
            first_values[name] = value if is_sure else ""
            if name in flow.optional:
                may_be_null.add(name)
            elif is_sure and (is_fallback or name not in template.variables(value)):
                may_be_null.discard(name)
        for (its_key, name), value in flow.clean_ups.items():
            if its_key == key and name in variables.tested:
                given[name], first_values[name] = value, ""
                may_be_null.add(name)
        step.table = {
            name: value for name, value in (step.table | {key: given}).items() if name != key or value
        }

    for step in steps:
        flow = variables.flows.get(id(step), Flow())
        follow(step, "set", flow)
        for key in step.table.keys() & _SENT if may_be_null else ():
            step.table[key] = with_texts(step.table[key], partial(template.substitute, replacement=required))
        follow(step, "extract", flow)
