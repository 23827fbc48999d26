"""The parts of a saved request that other tools have in common: folders, descriptions, fields and auth."""

from collections.abc import Callable, Mapping
from typing import Any

from wasptui.core import coerce, values
from wasptui.core.drafts.model import DraftStep
from wasptui.core.importers.requests import RequestSketch
from wasptui.core.protocols.http import auth
from wasptui.core.protocols.http.auth_format import AUTH_KEYS
from wasptui.core.secrets.masker import MASK
from wasptui.core.secrets.names import is_credential_header
from wasptui.core.text import shorten

NO_FILE = "choose-a-file"
# Those that Postman, Bruno and Insomnia spell alike. Their type: (ours, our key: theirs)
COMMON_AUTHS = {
    "bearer": ("bearer", {"token": "token"}),
    "basic": ("basic", {"username": "username", "password": "password"}),
    "digest": ("digest", {"username": "username", "password": "password"}),
    "apikey": ("api_key", {"name": "key", "value": "value"}),
}
AWS_DEFAULTS = {"region": "us-east-1", "service": "execute-api"}
_OF_GRANTS = {"password": ("username", "password"), "authorization_code": ("authorize_url", "redirect_url")}


def place_in_folders(step: DraftStep, folders: tuple[str, ...], former: tuple[str, ...]) -> None:
    """`former` are those of the step before it."""
    step.folders = folders
    if folders != former:
        step.comments[:0] = [f"--- {' / '.join(folders) or 'In no folder'} ---"]


def enabled(entries: Any, sketch: RequestSketch, what: str, name_key: str = "name") -> list[dict[str, Any]]:
    """One that is switched off becomes a comment."""
    found = [each for each in coerce.tables(entries) if each.get(name_key) not in (None, "")]
    for entry in (each for each in found if each.get("disabled")):
        name, value = coerce.text(entry[name_key]), coerce.text(entry.get("value"))
        is_hidden = (is_credential_header(name) or name.lower().endswith("key")) and "{{" not in value
        sketch.comments.append(f"Switched off: {what} {name} = {MASK if is_hidden else values.dumps(value)}")
    return [entry for entry in found if not entry.get("disabled")]


def first_line(described: Any) -> list[str]:
    """Of a description, as a comment."""
    text = coerce.text(described.get("content") if isinstance(described, dict) else described).strip()
    return [shorten(text.splitlines()[0].lstrip("# "), 106)] if text else []


def set_auth(sketch: RequestSketch, kind: str, given: Mapping[str, Any], text: Callable[[Any], str]) -> None:
    sketch.keys["auth"] = table = auth_table(kind, given, text)
    sketch.drop_header(auth.header_name(table) or "")


def auth_table(kind: str, given: Mapping[str, Any], text: Callable[[Any], str]) -> dict[str, Any]:
    """`given` has our keys. One that is needed and empty becomes a variable."""
    own = _OF_GRANTS.get(given.get("grant", ""), ())
    of_others = {key for keys in _OF_GRANTS.values() for key in keys if kind == "oauth2" and key not in own}
    needed = {*AUTH_KEYS[kind][0], *own} - {"redirect_url"}
    table: dict[str, Any] = {"type": kind}
    for key, value in given.items():
        if key == "params":
            table |= {key: {text(name): text(item) for name, item in value.items()}} if value else {}
        elif key in needed and value in (None, ""):
            table[key] = AWS_DEFAULTS.get(key) or text(f"{{{{{'api_key' if key == 'value' else key}}}}}")
        elif key not in of_others and (value not in (None, "") or (key, value) == ("prefix", "")):
            table[key] = text(value)
    return table
