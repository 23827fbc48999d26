"""Credentials that are plain text in a request. Those that need a conversation or a signature are `signers`."""

import base64
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.messages import Request
from wasptui.core.protocols.http.building import checked_header
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.masker import Masker
from wasptui.core.secrets.names import is_credential_name

Auth = Mapping[str, Any]  # text, but for the table `params`

_SECRET_KEYS = ("token", "password", "value", "client_secret", "secret_key", "session_token")
DEFAULT_KEY_NAME = "X-API-Key"


def header_name(auth: Auth) -> str | None:
    """The header that this auth sets."""
    if auth["type"] == "api_key":
        return None if auth.get("in") == "query" else auth.get("name", DEFAULT_KEY_NAME)
    return None if auth["type"] == "none" else "Authorization"


def fill(auth: Auth, lookup: Lookup, masker: Masker) -> Auth:
    filled: dict[str, Any] = {
        key: urls.render(text, lookup) if key.endswith("_url") else template.render(text, lookup)
        for key, text in auth.items()
        if key != "params"
    }
    if "params" in auth:
        filled["params"] = frozendict(
            (name, template.render(text, lookup)) for name, text in auth["params"].items()
        )
        for name in filter(is_credential_name, filled["params"]):
            masker.add(filled["params"][name], name)
    for key in filled.keys() & _SECRET_KEYS:
        masker.add(filled[key], filled.get("name", DEFAULT_KEY_NAME) if key == "value" else key)
    if filled["type"] == "basic" and not filled.get("password"):  # then the name is the key
        masker.add(filled["username"], "username")
    return filled


def prefix(auth: Auth) -> str:
    """What stands before an OAuth2 token in the header, with its space."""
    return f"{auth.get('prefix', 'Bearer').strip()} ".lstrip()


def basic(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode(errors="replace")).decode()


def with_header(request: Request, name: str, value: str) -> Request:
    headers = (
        *[pair for pair in request.headers if pair[0].lower() != name.lower()],
        checked_header(name, value),
    )
    if type(request) is Request:  # `replace` is slow
        return Request(method=request.method, url=request.url, headers=headers, content=request.content)
    return replace(request, headers=headers)


def apply(auth: Auth, request: Request) -> Request:
    kind, name = auth["type"], header_name(auth)
    if kind == "bearer":
        return with_header(request, "Authorization", f"Bearer {auth['token'].removeprefix('Bearer ')}")
    if kind == "basic":
        return with_header(request, "Authorization", basic(auth["username"], auth.get("password", "")))
    if kind == "api_key" and name:
        return with_header(request, name, auth["value"])
    if kind == "api_key":
        pair = f"{urls.encode(auth.get('name', 'api_key'))}={urls.encode(auth['value'])}"
        return replace(request, url=f"{request.url}{'&' if '?' in request.url else '?'}{pair}")
    return request
