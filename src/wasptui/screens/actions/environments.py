"""Choosing, editing and adding environments."""

import re
from functools import partial
from typing import Any

from wasptui.core.collection.workspace import Environment, SecretCommand
from wasptui.core.editing.environments import (
    FIRST_ENVIRONMENT,
    environment_edit,
    environment_form,
    rebased,
    set_in_dotenv,
    unused_key,
    with_a_place_for_its_file,
)
from wasptui.core.editing.literals import with_reference
from wasptui.core.errors import ParseError, WasptuiError
from wasptui.core.policy.approvals import approve
from wasptui.core.secrets.literals import find_literals
from wasptui.screens.actions import Handler, action
from wasptui.screens.actions.credentials import ask_for_secret
from wasptui.screens.actions.joint_changes import apply_jointly
from wasptui.screens.context import Context, Flow
from wasptui.screens.dialogs import Choice, Option, Picker, Prompt
from wasptui.screens.environment_editor import EnvironmentEditor


@action
def choose_environment(ui: Context) -> Flow[None]:
    workspace, current = ui.state.workspace, ui.state.target.environment.name
    options = []
    for name, each in workspace.environments.items():
        aside = [("PRODUCTION  ", "failed")] if each.production else []
        options.append(
            Option(
                name, partial(_switch, ui, each), [*aside, (ui.state.masker.mask(each.base_url or ""), "dim")]
            )
        )
    others = sorted(workspace.environments, key=lambda name: name != current)
    further: dict[str, Handler] = {f"Edit {name}…": partial(edit_environment, ui, name) for name in others}
    further["Add an environment…"] = partial(new_environment, ui)
    further["Store a secret in .env…"] = partial(ui.flow_of, "set_secret")
    if current and current != workspace.environment().name:
        further[f"Make {current} the default"] = partial(_make_default, ui, current)
    further["Open wasptui.toml in your editor"] = partial(ui.flow_of, "edit_workspace")
    options += (Option(text, then, row=[(text, "dim")]) for text, then in further.items())
    then = yield Picker("Environment", options)
    yield from then() or ()


def _switch(ui: Context, chosen: Environment) -> None:
    """Choosing the same one again fetches its commands' secrets afresh."""
    is_another = chosen.name != ui.state.target.environment.name
    if is_another or chosen.commands:
        ui.state.use(ui.state.workspace, chosen)
    if is_another:
        ui.say(f"Now on {chosen.name}; captured values and cookies are cleared")


def _make_default(ui: Context, name: str) -> Flow[None]:
    yield from apply_jointly(
        ui, "the choice of a default", [environment_edit(ui.state.workspace, name, {}, is_default=True)]
    )
    ui.say(f"{name} is now the default, for `wasptui run` too", "passed")


@action
def new_environment(ui: Context) -> Flow[None]:
    known = ui.state.workspace.environments

    def accept(typed: str) -> str:
        if not re.fullmatch(r"[\w.-]+", name := typed.strip()) or name in known:
            raise ParseError(f"{name} is there already" if name in known else "give a name, such as staging")
        return name

    name = yield Prompt(
        "New environment", "" if known else FIRST_ENVIRONMENT, "a name, such as staging", accept=accept
    )
    yield from edit_environment(ui, name)
    if name in ui.state.workspace.environments and name != ui.state.target.environment.name:
        _switch(ui, ui.state.workspace.environments[name])


@action
def edit_environment(
    ui: Context, name: str = "", label: str = "", typed: dict[str, str] | None = None
) -> Flow[None]:
    """What cannot be saved comes back in the form."""
    state = ui.state
    name = name or state.target.environment.name or FIRST_ENVIRONMENT
    while True:
        editor = EnvironmentEditor(state.workspace, name, label, typed)
        table, old = (yield editor), editor.written
        try:
            if table == old or (yield from save_environment(ui, name, old, table)):
                break
        except WasptuiError as error:
            ui.complain(error)
        typed = environment_form(state.workspace, name).show(table)
    for variable, key in state.workspace.environments.get(name, Environment()).secret_keys.items():
        if not state.workspace.secret(key):
            yield from ask_for_secret(ui, variable, key)


def save_environment(ui: Context, name: str, old: dict[str, Any], table: dict[str, Any]) -> Flow[bool]:
    """False if the user would rather go on editing."""
    workspace = with_a_place_for_its_file(ui.state.workspace)
    sent = {key: value for key, value in table.items() if key != "secrets" and value != old.get(key)}
    moved: dict[str, str] = {}
    for literal in find_literals(sent):
        options = {"m": "move it to .env", "k": "keep it", "escape": "keep editing"}
        answer = yield Choice(f"It holds a literal {literal.name}.", options)
        if answer == "escape":
            return False
        if answer == "m":
            variables, secrets = table.get("vars", {}), table.get("secrets", {})
            while literal.name in secrets or variables.get(literal.name, literal.value) != literal.value:
                literal = literal._replace(name=f"{literal.name}_2")
            moved[key := unused_key(workspace, name, literal.name)] = literal.value
            table = with_reference(table, literal) | {"secrets": secrets | {literal.name: key}}
    edit = environment_edit(workspace, name, rebased(workspace, name, old, table))
    for key, value in moved.items():
        set_in_dotenv(workspace, key, value)
    yield from apply_jointly(ui, f"the change to {name}", [edit])
    typed = (
        each
        for variable, each in table.get("secrets", {}).items()
        if each != old.get("secrets", {}).get(variable)
    )
    if commands := [SecretCommand(each["command"]) for each in typed if isinstance(each, dict)]:
        approve(ui.state.workspace, commands)
    ui.say(f"Saved {name} in wasptui.toml", "passed")
    return True
