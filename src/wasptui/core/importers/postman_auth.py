"""Postman's auth helpers as `auth` tables."""

from collections.abc import Callable
from typing import Any

from wasptui.core import coerce
from wasptui.core.importers.placeholders import mark
from wasptui.core.importers.requests import form_text
from wasptui.core.importers.saved_fields import COMMON_AUTHS, auth_table

type _Text = Callable[[Any], str]

# Postman's type: (ours, our key: Postman's)
_TYPES = {
    **COMMON_AUTHS,
    "awsv4": (
        "aws_sigv4",
        {"access_key": "accessKey", "secret_key": "secretKey", "region": "region", "service": "service"}
        | {"session_token": "sessionToken"},
    ),
    "oauth2": (
        "oauth2",
        {
            "token_url": "accessTokenUrl",
            "client_id": "clientId",
            "client_secret": "clientSecret",
            "scope": "scope",
        },
    ),
}
_GRANTS = {
    "client_credentials": "client_credentials",
    "password_credentials": "password",
    **dict.fromkeys(("authorization_code", "authorization_code_with_pkce"), "authorization_code"),
}


def convert_auth(given: dict[str, Any], text: _Text) -> tuple[dict[str, Any] | None, list[str]]:
    """With what it lacks, without which the request must not be sent."""
    kind = coerce.text(given.get("type")) or "noauth"
    fields = given.get(kind)
    if not isinstance(fields, dict):  # 2.1 lists what 2.0 keeps in an object
        fields = {coerce.text(each.get("key")): each.get("value") for each in coerce.tables(fields)}
    if kind not in _TYPES:
        return None, [] if kind == "noauth" else [f"Its {kind[:30]} auth has no equivalent"]
    if kind == "oauth2":
        return _oauth2(fields, text)
    auth = _renamed(kind, fields, text)
    if kind == "apikey" and fields.get("in") == "query":
        auth["in"] = "query"
    return auth, ["Its AWS signature went in the query"] if fields.get("addAuthDataToQuery") else []


def _renamed(kind: str, fields: dict[str, Any], text: _Text) -> dict[str, Any]:
    ours, names = _TYPES[kind]
    given = {key: fields.get(theirs) for key, theirs in names.items()}
    return auth_table(
        ours, {key: None if isinstance(each, dict) else each for key, each in given.items()}, text
    )


def _oauth2(fields: dict[str, Any], text: _Text) -> tuple[dict[str, Any], list[str]]:
    grant = _GRANTS.get(coerce.text(fields.get("grant_type")) or "authorization_code")
    prefix, is_in_query = (
        text(fields.get("headerPrefix", "Bearer")).strip(),
        fields.get("addTokenTo") == "queryParams",
    )
    if not (
        grant and fields.get("accessTokenUrl") and (grant != "authorization_code" or fields.get("authUrl"))
    ):
        return _given_token(text(fields.get("accessToken")) or mark("access_token"), prefix, is_in_query), []
    auth, lacking = _renamed("oauth2", fields, text), ["Its OAuth2 token went in the query"] * is_in_query
    targets = [(key, text(value)) for key in ("audience", "resource") for value in _values(fields.get(key))]
    params = dict(targets)
    if len(params) < len(targets):
        lacking.append("Its OAuth2 login names more than one audience or resource")
    for each in _enabled(fields.get("tokenRequestParams")):
        if each.get("send_as", "request_body") == "request_body":
            params[text(each["key"])] = text(each.get("value"))
        elif each["send_as"] == "request_url":
            auth["token_url"] = _with_query(auth["token_url"], [(text(each["key"]), text(each.get("value")))])
        else:
            lacking.append(f"Its OAuth2 token request had the header {coerce.text(each['key'])[:40]}")
    if _enabled(fields.get("refreshRequestParams")) not in ([], _enabled(fields.get("tokenRequestParams"))):
        lacking.append("Its OAuth2 token was refreshed with parameters of their own")
    if grant == "password":
        auth |= {key: text(fields.get(key)) or mark(key) for key in ("username", "password")}
    if grant == "authorization_code":
        more = [
            (text(each["key"]), text(each.get("value"))) for each in _enabled(fields.get("authRequestParams"))
        ]
        auth["authorize_url"] = _with_query(text(fields["authUrl"]), [*targets, *more])
        # Postman's own callback is of no use to another program.
        if (redirect := text(fields.get("redirect_uri"))).startswith(
            ("http://localhost", "http://127.0.0.1")
        ):
            auth["redirect_url"] = redirect
    optional = {
        "grant": grant != "client_credentials" and grant,
        "client_auth": fields.get("client_authentication") == "body" and "body",
        "audience": params.pop("audience", False),
        "params": params or False,
        "prefix": prefix != "Bearer" and prefix,
        "use": fields.get("tokenType") == "id_token" and "id_token",
    }
    return auth | {key: value for key, value in optional.items() if value is not False}, lacking


def _given_token(token: str, prefix: str, is_in_query: bool) -> dict[str, str]:
    """For a login that only Postman could make."""
    if is_in_query:
        return {"type": "api_key", "name": "access_token", "value": token, "in": "query"}
    if prefix == "Bearer":
        return {"type": "bearer", "token": token}
    return {"type": "api_key", "name": "Authorization", "value": f"{prefix} {token}".lstrip()}


def _values(given: Any) -> list[Any]:
    return [each for each in (given.values() if isinstance(given, dict) else [given]) if each]


def _enabled(entries: Any) -> list[dict[str, Any]]:
    return [each for each in coerce.tables(entries) if each.get("key") and each.get("enabled") is not False]


def _with_query(url: str, pairs: list[tuple[str, str]]) -> str:
    return f"{url}{'&' if '?' in url else '?'}{form_text(pairs)}" if pairs else url
