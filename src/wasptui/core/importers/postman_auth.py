"""Postman's auth helpers as `auth` tables."""

from collections.abc import Callable
from typing import Any

from wasptui.core import coerce
from wasptui.core.importers.placeholders import mark
from wasptui.core.protocols.http.auth_format import AUTH_KEYS

# Postman's type: (ours, our key: Postman's)
_TYPES = {
    "bearer": ("bearer", {"token": "token"}),
    "basic": ("basic", {"username": "username", "password": "password"}),
    "digest": ("digest", {"username": "username", "password": "password"}),
    "apikey": ("api_key", {"name": "key", "value": "value"}),
    "awsv4": (
        "aws_sigv4",
        {"access_key": "accessKey", "secret_key": "secretKey", "region": "region", "service": "service"}
        | {"session_token": "sessionToken"},
    ),
    "oauth2": (
        "oauth2",
        {"token_url": "accessTokenUrl", "client_id": "clientId", "client_secret": "clientSecret"}
        | {"scope": "scope", "audience": "audience"},
    ),
}
_DEFAULTS = {"region": "us-east-1", "service": "execute-api"}


def convert_auth(
    given: dict[str, Any], text: Callable[[Any], str], notes: list[str]
) -> dict[str, str] | None:
    kind = coerce.text(given.get("type")) or "noauth"
    fields = given.get(kind)
    if not isinstance(fields, dict):  # 2.1 lists what 2.0 keeps in an object
        fields = {coerce.text(each.get("key")): each.get("value") for each in coerce.tables(fields)}
    if kind not in _TYPES:
        if kind != "noauth":
            notes.append(f"{kind[:30]} auth has no equivalent, so it is sent without")
        return None
    ours, names = _TYPES[kind]
    auth = {"type": ours}
    if kind == "oauth2":
        grant = fields.get("grant_type")
        if grant == "password_credentials" and fields.get("accessTokenUrl"):
            auth["grant"], names = "password", names | {"username": "username", "password": "password"}
        elif grant != "client_credentials" or not fields.get("accessTokenUrl"):
            notes.append("its OAuth login needs a browser, so it sends a bearer token that you supply")
            return {"type": "bearer", "token": text(fields.get("accessToken")) or mark("access_token")}
        if fields.get("client_authentication") == "body":
            auth["client_auth"] = "body"
    for key, theirs in names.items():
        value = "" if isinstance(fields.get(theirs), dict) else text(fields.get(theirs))
        if value or key in AUTH_KEYS[ours][0] or ("grant" in auth and key in ("username", "password")):
            auth[key] = value or _DEFAULTS.get(key) or mark("api_key" if key == "value" else key)
    if kind == "apikey" and fields.get("in") == "query":
        auth["in"] = "query"
    return auth
