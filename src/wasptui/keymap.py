"""Every action and its keys, as data, and the user's config file that changes them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from textual import events
from textual.keys import Keys

from wasptui.core.errors import LoadError, ParseError
from wasptui.core.files import read_text
from wasptui.core.model import shapes
from wasptui.core.model.source import Source
from wasptui.widgets.palette import THEMES


class Action(NamedTuple):
    """Something the user can do, with its default keys."""

    name: str
    keys: tuple[str, ...]
    does: str
    group: str
    pane: str | None = None  # its keys work only there, and win over others there


def _group(title: str, *actions: tuple[str, str, str], pane: str | None = None) -> list[Action]:
    return [Action(name, tuple(keys.split()), does, title, pane) for name, keys, does in actions]


ACTIONS = {
    action.name: action
    for action in (
        *_group(
            "Run",
            ("run_collection", "r", "Run this collection from the start"),
            ("send_step", "s ctrl+r", "Send this step with the variables captured so far"),
            ("run_to_here", "t", "Run from the start to this step"),
            ("run_everything", "R", "Run every collection"),
            ("run_failures", "F", "Run the failed steps again"),
            ("watch", "w", "Run again whenever files change, or stop doing so"),
            ("cancel_run", "x", "Cancel the run"),
            ("next_failure", "n", "Go to the next failure or todo, or the next match of a search"),
            ("scratch", ":", "Send a scratch request, with no file"),
            ("keep_scratch", "+", "Keep the scratch request as a step"),
        ),
        *_group(
            "Load and security",
            ("load_run", "%", "Put collections under load, with a live view"),
            ("security_check", "^", "Check the API's security with these collections"),
        ),
        *_group(
            "Other protocols",
            ("transcript", "X", "Show this step's socket or stream live, and send on it"),
            ("fetch_catalogue", "f", "Ask a GraphQL, gRPC or MCP server what it offers"),
        ),
        *_group(
            "Checks",
            ("accept_actual", "a", "Accept the actual value"),
            ("edit_entry", "e enter", "Edit this check or extraction in place"),
            ("delete_entry", "d", "Delete this check, extraction or todo"),
            ("new_check", "c", "Type a new check"),
            ("jump_to_value", "l right", "Go to its value in the response"),
            pane="checks",
        ),
        *_group(
            "Edit",
            ("edit_step", "e", "Edit this step"),
            ("add_step", "a", "Add a new step below"),
            ("duplicate_step", "D", "Duplicate this step"),
            ("delete", "d", "Delete this step or, in the tree, this collection"),
            ("move_step_up", "K", "Move this step up"),
            ("move_step_down", "J", "Move this step down"),
            ("mark_step", "v", "Mark this step, to move or copy several"),
            ("transfer_steps", ">", "Move or copy steps to another collection"),
            ("toggle_mock", "m", "Switch this step's mock on or off"),
            ("edit_collection", "C", "Edit the collection's name, base URL, vars and headers"),
            ("undo", "u", "Undo"),
            ("redo", "U", "Redo"),
        ),
        *_group(
            "Files",
            ("save", "ctrl+s", "Save this collection"),
            ("save_all", "S", "Save every unsaved collection"),
            ("show_changes", "=", "Show what a save would change"),
            ("revert", "", "Go back to the file as it is on disk"),
            ("new_collection", "A", "Create a new collection"),
            ("move_collection", "M", "Rename or move this collection"),
            ("delete_collection", "", "Delete this collection"),
            ("import_requests", "I", "Import requests from a file, a folder, a URL or curl"),
            ("copy_collection_as_curl", "", "Copy this collection as curl commands"),
            ("coverage", "O", "Show what the OpenAPI spec leaves untested"),
            ("open_in_editor", "E", "Open the file in $EDITOR, at this step"),
        ),
        *_group(
            "Response",
            ("add_check", "c", "Add a check on the value under the cursor"),
            ("check_shape", "C", "Check the shape of the whole body"),
            ("extract_value", "v", "Extract the value under the cursor to a variable"),
            ("copy_path", "Y", "Copy the path under the cursor"),
            ("search", "/", "Search the response"),
            ("previous_match", "N", "Go to the previous match"),
            ("filter", "f", "Filter the body by a JSONPath, or any expression"),
            ("decode_token", "b", "Show the claims of the JWT under the cursor"),
            ("save_body", "w", "Write the body's exact bytes to a file"),
            pane="response",
        ),
        *_group(
            "Model",
            ("pin", "p", "Pin this step's sentence as exact checks, or unpin it"),
            ("suggest", "i", "Suggest assertions for this response"),
            ("explain", "W", "Explain why this step failed"),
            ("show_prompt", "P", "Show exactly what the model was sent"),
        ),
        *_group(
            "History",
            ("past_runs", "H", "List past runs, load runs and security checks"),
            ("trends", "L", "Show each step's outcomes and times over past runs"),
            ("compare", "~", "Compare this response with an earlier run or another environment"),
            ("accept_changes", "B", "Accept this collection's regressions as the new baseline"),
        ),
        *_group(
            "Agents",
            ("ask", "!", "Ask Claude to work on the tests"),
            ("review_proposals", "V", "Review the changes that agents have proposed"),
            ("audit_log", "Z", "Show agents' calls"),
        ),
        *_group(
            "Variables",
            ("override", "e", "Override this variable until you quit"),
            ("rename_variable", "M", "Rename this variable everywhere"),
            ("delete_cookie", "d", "Delete this cookie"),
            ("clear_cookies", "D", "Clear all cookies"),
            pane="vars",
        ),
        *_group(
            "Environments",
            ("choose_environment", "@", "Switch, edit or add an environment"),
            ("edit_environment", "", "Edit this environment's URL, variables, auth and secrets"),
            ("new_environment", "", "Add an environment"),
            ("set_secret", "", "Store a secret in .env"),
            ("edit_workspace", "", "Open wasptui.toml in $EDITOR"),
        ),
        *_group(
            "Move",
            ("down", "j down", "Move down"),
            ("up", "k up", "Move up"),
            ("page_down", "pagedown ctrl+d", "Move a page down"),
            ("page_up", "pageup ctrl+u", "Move a page up"),
            ("top", "g home", "Go to the top"),
            ("bottom", "G end", "Go to the bottom"),
            ("fold", "h left", "Fold, or go to the parent"),
            ("unfold", "l right", "Unfold"),
            ("fold_all", "-", "Fold everything below this row, or unfold it all"),
            ("activate", "enter space", "Edit the step, open the collection, or fold"),
            ("next_step", "]", "Go to the next step, from any pane"),
            ("previous_step", "[", "Go to the previous step, from any pane"),
            ("next_pane", "tab", "Go to the next pane"),
            ("previous_pane", "shift+tab", "Go to the previous pane"),
            ("show_request", "1", "Show the request"),
            ("show_checks", "2", "Show the checks"),
            ("show_response", "3", "Show the response"),
            ("show_vars", "4", "Show the variables"),
            ("back", "escape", "Clear a search or filter, or go back to the steps"),
            ("open_tree", "o", "Open a collection"),
            ("find", "/", "Find a collection, or any text in any step"),
            ("zoom", "z", "Give this pane the whole screen"),
        ),
        *_group(
            "Other",
            ("copy", "y", "Copy the value under the cursor, or the step as curl"),
            ("reveal", "*", "Show or hide secrets"),
            ("next_theme", "T", "Switch theme: dark, light, or the terminal's colours"),
            ("palette", "ctrl+p", "Open the palette of actions"),
            ("help", "?", "Show every key"),
            ("quit", "q ctrl+q ctrl+c", "Quit"),
        ),
    )
}


def key_name(event: events.Key) -> str:
    return event.character if event.is_printable and event.character and event.key != "space" else event.key


class Keymap:
    """The keys of each action, after the user's changes."""

    def __init__(self, remapped: dict[str, tuple[str, ...]] | None = None) -> None:
        remapped = remapped or {}
        taken = {(ACTIONS[name].pane, key) for name, keys in remapped.items() for key in keys}
        self.keys = {
            name: remapped.get(name, tuple(key for key in action.keys if (action.pane, key) not in taken))
            for name, action in ACTIONS.items()
        }
        self._actions = {(ACTIONS[name].pane, key): name for name, keys in self.keys.items() for key in keys}

    def action(self, key: str, pane: str | None = None) -> str | None:
        return self._actions.get((pane, key)) or self._actions.get((None, key))

    def label(self, action: str, while_typing: bool = False) -> str:
        keys = [key for key in self.keys[action] if not while_typing or len(key) > 1]
        return keys[0].replace("escape", "esc") if keys else ""


class Preferences(NamedTuple):
    """What the user's config file sets."""

    keymap: Keymap
    theme: str = THEMES[0]


def _key(key: str) -> None:
    named = {each.value for each in Keys} | {"space"}
    if not (len(key) == 1 or key in named):
        hint = "; alt+letter cannot be told from Esc and a letter" if re.match("alt", key) else ""
        raise ParseError(f"`{key}` is not a key; write one like r, ctrl+r, f5 or pagedown{hint}")


def load_preferences() -> Preferences:
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "wasptui", "config.toml")
    if not path.exists():
        return Preferences(Keymap())
    source = Source(path, read_text(path))
    data = source.parse()
    keys = shapes.table(dict.fromkeys(ACTIONS, shapes.one_or_list(shapes.text(_key))))
    shapes.validate(source, data, shapes.table({"theme": shapes.choice(*THEMES), "keys": keys}))
    remapped = {
        name: (keys,) if isinstance(keys, str) else tuple(keys) for name, keys in data.get("keys", {}).items()
    }
    owners: dict[tuple[str | None, str], str] = {}
    for name, chosen in remapped.items():
        for key in chosen:
            if (owner := owners.setdefault((ACTIONS[name].pane, key), name)) != name:
                raise LoadError(source.problem(("keys", name), f"`{key}` is already given to `{owner}`"))
    return Preferences(Keymap(remapped), data.get("theme", THEMES[0]))
