"""`auth` as text to type: its type on the first line, then `key = value` lines."""

from typing import Any

from wasptui.core.editing import lines


def show_auth(auth: dict[str, Any]) -> str:
    rest = {key: value for key, value in auth.items() if key != "type"}
    if auth["type"] == "bearer" and rest["token"].split() == [rest["token"]]:
        return f"bearer {rest['token']}"
    return f"{auth['type']}\n{lines.show_pairs(rest)}".rstrip()


def read_auth(text: str, old: dict[str, Any]) -> dict[str, Any]:
    """The first line may go on: `bearer TOKEN`, `api_key VALUE`, `basic USER:PASSWORD`."""
    first, _, others = text.strip().partition("\n")
    if first.replace(" ", "").startswith("type="):
        return lines.read_pairs(text, old)
    kind, _, rest = (part.strip() for part in first.partition(" "))
    auth = {"type": kind.lower()}
    if rest and auth["type"] in ("basic", "digest"):
        auth["username"], _, auth["password"] = rest.partition(":")
    elif rest and auth["type"] in ("bearer", "api_key"):
        auth["token" if auth["type"] == "bearer" else "value"] = rest
    elif rest:
        others = f"{rest}\n{others}"
    return auth | lines.read_pairs(others, old)
