"""What a run needs from the user: missing secrets, leave to run commands, and a login in a browser."""

import os
from collections.abc import Sequence

from rich.cells import chop_cells
from textual import events

from wasptui.core.engine.target import Scope
from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.policy.approvals import approve, approved_commands
from wasptui.core.secrets.names import is_credential_name
from wasptui.core.text import display_path, visible
from wasptui.screens.actions import action
from wasptui.screens.context import Context, DialogHost, Flow, Work
from wasptui.screens.dialogs import Choice, Option, Picker, Prompt
from wasptui.screens.footer import Hint
from wasptui.screens.state.live_run import Chosen
from wasptui.screens.views.common import paragraph
from wasptui.widgets.rows import Node, Piece, line
lazy from wasptui.core.editing.environments import set_in_dotenv
lazy from wasptui.core.editing.literals import declare_secret
lazy from wasptui.core.protocols.logins import PendingLogin

_COPY = "ctrl+y"


def ask_for_secret(ui: Context, name: str, key: str | None) -> Flow[bool]:
    """`key` is its name in .env. With none, it is declared in the selected environment. False if none is given."""
    state = ui.state
    hint = "it goes to .env, which git ignores; empty goes on without"
    if not (value := (yield Prompt(f"Secret <<{name}>>", "", hint, verb="store", is_secret=True))):
        return False
    state.target.masker.add(value, name)
    if key:
        set_in_dotenv(state.workspace, key, value)
    else:
        declare_secret(state.workspace, state.target.environment, name, value)
    state.reload_workspace()
    if key and os.environ.get(key):
        ui.say(f"Stored in .env, but {key} in the process environment comes first", "skipped")
    else:
        ui.say(f"Stored <<{name}>> in {display_path(state.workspace.dotenv_file)}", "passed")
    return True


@action
def set_secret(ui: Context) -> Flow[None]:
    workspace, keys = ui.state.workspace, ui.state.target.environment.secret_keys

    def accept(typed: str) -> str:
        name = typed.strip().strip("<>{}")
        if not template.is_name(name) or name in ui.state.target.environment.commands:
            raise ParseError("give a name for a new variable, such as password")
        return name

    options = [
        Option(name, name, [(key, "dim"), ("", "dim") if workspace.secret(key) else ("  not set", "failed")])
        for name, key in keys.items()
    ]
    name = (yield Picker("Store a secret", [*options, Option("A new one…", None)])) if options else None
    name = name or (yield Prompt("Its variable", "", "password", accept=accept))
    yield from ask_for_secret(ui, name, keys.get(name))


def ask_for_missing_secrets(ui: Context, chosen: Chosen, with_needs: bool) -> Flow[None]:
    """Those that are declared and not set, and unknown variables that are named as a credential is."""
    state = ui.state
    keys, declined = state.target.environment.secret_keys, state.declined_secrets
    wanted = {name for name, key in keys.items() if not state.workspace.secret(key)} - declined
    if wanted:
        wanted &= yield Work(lambda: _used_names(ui, chosen, with_needs))
    if ui.opened in chosen and (collection := ui.opened.collection):
        usage = state.analysis(collection).usage
        names = (name for each in chosen[ui.opened] for name in usage.unknown_in(each.step))
        given = {name for step in collection.steps for name in step.gives}
        wanted |= {*filter(is_credential_name, names)} - given - declined
    for name in sorted(wanted - state.target.overrides.keys()):
        if not (yield from ask_for_secret(ui, name, keys.get(name))):
            state.declined_secrets.add(name)


def _used_names(ui: Context, chosen: Chosen, with_needs: bool) -> set[str]:
    target, names = ui.state.target, set[str]()
    needs = target.needs()
    for opened, step_states in chosen.items():
        collection = opened.collection or opened.without_scratch
        jobs = [(each, each.steps) for each in needs.all(collection)] if with_needs else []
        for each, steps in (*jobs, (collection, tuple(each.step for each in step_states))):
            usage = target.usage(each, Scope())
            names.update(name for step in steps if not step.skip for name in usage.used_by(step))
    return names


def ask_about_commands(ui: Context) -> Flow[None]:
    """Before the run, so that it does not stop half way, after its writes."""
    state = ui.state
    commands = state.target.environment.commands
    approved = approved_commands(state.workspace) if commands else frozenset()
    waiting = {
        name: each
        for name, each in commands.items()
        if each not in approved and name not in state.declined_secrets
    }
    if not waiting:
        return

    def rows(width: int) -> list[Node]:
        nodes = paragraph(
            "wasptui.toml takes these secrets from commands, which run as you, with no shell:", width
        )
        for name, command in waiting.items():  # wrapped and never clipped, since all of it is approved
            nodes += (line(), line(f"<<{name}>>", "variable"))
            nodes += (line(f"  {part}", "strong") for part in chop_cells(str(command), width - 2))
        return nodes

    options = {"ctrl+y": "allow them, also next time", "n": "go on without"}
    if (yield Choice("", options, "Run these commands?", rows)) == "n":
        state.declined_secrets |= waiting.keys()
    else:
        approve(state.workspace, waiting.values())


class _LoginPrompt(Prompt):
    """Shows the address to open, and takes the one that the browser ends on. It closes if the browser answers."""

    covers = "overlay"

    def __init__(self, login: PendingLogin) -> None:
        super().__init__("That page's address", accept=login.answer, verb="log in", is_secret=True)
        self._login = login

    async def open(self, ui: DialogHost) -> None:
        await super().open(ui)
        self._login.outcome.add_done_callback(lambda _: ui.from_any_thread(self._ended))

    async def _ended(self) -> None:
        if self.ui.dialog is self:
            await self.ui.finish()

    async def press(self, event: events.Key) -> None:
        if event.key == _COPY:
            await self.ui.drive(self.ui.flow_of("copy_unmasked", "the address", self._login.address))
        elif event.key in ("escape", "ctrl+c"):
            self._login.give_up()
            await self.ui.abandon()
        else:
            await super().press(event)

    def draw(self) -> None:
        width = self.ui.panes.cover_width
        address = [line(part, "name") for part in chop_cells(visible(self._login.address), width)]
        rows = [
            line("Open this address in a browser:"),
            line(),
            *address,
            line(),
            *paragraph(self._login.advice, width),
        ]
        self.ui.panes.show_overlay("Log in", rows, self, is_text=True)

    def footer(self) -> tuple[Sequence[Piece], Sequence[Hint]]:
        return (), [
            Hint(_COPY, "copy the address", _COPY),
            Hint("enter", "log in", "enter"),
            Hint("esc", "give up", "escape"),
        ]


@action
def answer_login(ui: Context, login: PendingLogin) -> Flow[None]:
    if not login.outcome.done():
        yield _LoginPrompt(login)
