"""What a load run and a security check both ask first."""

from typing import NamedTuple

from wasptui.core import text
from wasptui.core.errors import WasptuiError
from wasptui.core.policy.approvals import approved_commands
from wasptui.core.policy.rules import Policy
from wasptui.screens.actions.credentials import ask_about_commands, ask_for_missing_secrets
from wasptui.screens.actions.navigation import read_everything
from wasptui.screens.context import Context, Flow
from wasptui.screens.dialogs import Choice
lazy from wasptui.core.api import Job, Selection


class Suite(NamedTuple):
    """Whole collections, as they stand in the workbench."""

    title: str
    selection: Selection
    policy: Policy


def choose_suite(ui: Context, command: str, verb: str) -> Flow[Suite]:
    """Production is refused: only the command's own flag allows that."""
    state = ui.state
    if state.run:
        raise WasptuiError(f"A run is under way; {ui.keymap.label('cancel_run')} cancels it")
    policy = Policy(how_to_allow=f"only `wasptui {command} --allow-production` reaches it")
    if refusal := state.target.lock.refusal_of_everything(policy):
        raise WasptuiError(refusal)
    yield from read_everything(ui)
    if not ui.opened.without_scratch.steps:
        raise WasptuiError("This collection has no step yet")
    chosen, title, everything = [ui.opened], state.index.name_of(ui.opened.path), state.index.ordered
    options = {"enter": text.shorten(title, 30)}
    options |= {"R": f"all {len(everything)} collections"} if len(everything) > 1 else {}
    if (yield Choice(f"{verb}:", options)) == "R":
        chosen, title = everything, text.count(len(everything), "collection")
    if broken := next((each for each in chosen if each.collection is None), None):
        raise WasptuiError(f"Mend {state.index.name_of(broken.path)} first")
    yield from ask_for_missing_secrets(ui, {each: each.step_states for each in chosen}, with_needs=True)
    yield from ask_about_commands(ui)
    policy = Policy(how_to_allow=policy.how_to_allow, approved_commands=approved_commands(state.workspace))
    return Suite(title, Selection(state.target, [Job(each.without_scratch) for each in chosen]), policy)
