"""The keys of `auth`, which depend on its type."""

from typing import Any

from wasptui.core.errors import ParseError
from wasptui.core.model.shapes import TEMPLATE, choice, table

# type: (the keys it needs, the keys it may have)
AUTH_KEYS = {
    "none": ((), ()),
    "bearer": (("token",), ()),
    "basic": (("username",), ("password",)),
    "digest": (("username", "password"), ()),
    "api_key": (("value",), ("name", "in")),
    "oauth2": (
        ("token_url", "client_id"),
        ("grant", "client_secret", "client_auth", "scope", "audience", "username", "password", "device_url"),
    ),
    "aws_sigv4": (("access_key", "secret_key", "region", "service"), ("session_token",)),
}
_GRANT_KEYS = {"client_credentials": (), "password": ("username", "password"), "device": ("device_url",)}


def _fits_its_type(auth: dict[str, Any]) -> None:
    kind = auth["type"]
    needed, optional = AUTH_KEYS[kind]
    for key in auth:
        if key != "type" and key not in needed and key not in optional:
            takes = ", ".join((*needed, *optional)) or "nothing else"
            raise ParseError(f"{kind} auth has no `{key}`; it takes {takes}")
    grant = auth.get("grant", "client_credentials")
    for key in (*needed, *_GRANT_KEYS[grant]):
        if key not in auth:
            raise ParseError(f"{kind} auth needs `{key}`")
    for other, keys in _GRANT_KEYS.items() if kind == "oauth2" else ():
        if other != grant and (stray := [key for key in keys if key in auth]):
            raise ParseError(f'`{stray[0]}` is used only with grant = "{other}"')


AUTH = table(
    {
        "type": choice(*AUTH_KEYS),
        **{key: TEMPLATE for needed, optional in AUTH_KEYS.values() for key in (*needed, *optional)},
        "in": choice("header", "query"),
        "grant": choice(*_GRANT_KEYS),
        "client_auth": choice("basic", "body"),
    },
    "type",
    rule=_fits_its_type,
).about("Credentials. The nearest of step, collection and environment wins.")
