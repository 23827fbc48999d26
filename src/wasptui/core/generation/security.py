"""An operation's security schemes, as a step's credentials."""

from collections.abc import Mapping

from wasptui.core.coerce import scalar_text
from wasptui.core.generation.examples import literal
from wasptui.core.generation.naming import snake
from wasptui.core.generation.requests import Table, add_parameter
from wasptui.core.openapi.model import Content, Operation, Parameter, Spec
from wasptui.core.openapi.references import SpecError
from wasptui.core.protocols.http.keys import HTTP_TOKEN
from wasptui.core.secrets.names import is_credential_name

NO_AUTH = {"type": "none"}


class Credentials:
    """Each security scheme's secret is a variable with no value, which the user is asked for."""

    def __init__(self, spec: Spec) -> None:
        self._schemes = spec.schemes

    def secret_for(self, name: str) -> str:
        variable = snake(name)
        return f"<<{variable if is_credential_name(variable) else f'{variable}_secret'}>>"

    def add(self, step: Table, operation: Operation, tokens: Mapping[str, Table] | None = None) -> None:
        """`tokens` has the keys for the schemes that a login serves. Raises SpecError."""
        if not operation.needs_credentials:
            return
        tokens = tokens or {}
        ways = sorted(
            operation.security, key=lambda way: (not set(way) <= tokens.keys(), self._has_cookie(way))
        )
        for way in ways:
            auths = [tokens.get(name) or self._auth(name) for name in way]
            whole = [each for each in auths if each and each["type"] != "api_key"]
            if all(auths) and len(whole) <= 1:
                for auth in (*whole, *(each for each in auths if each and each not in whole)):
                    _add_auth(step, auth)
                return
        names = ", ".join(f"`{name}`" for name in ways[0])
        raise SpecError(f"its security scheme {names} is not defined, or is not one that a step can use")

    def _has_cookie(self, way: tuple[str, ...]) -> bool:
        """A session's cookie expires, and a write with it usually needs a CSRF token too."""
        return any(self._schemes.get(name, {}).get("in") == "cookie" for name in way)

    def _auth(self, name: str) -> Table | None:
        scheme = self._schemes.get(name, {})
        kind, http = scheme.get("type"), scalar_text(scheme.get("scheme")).lower()
        if kind == "apiKey" and (key := scalar_text(scheme.get("name"))):
            place = scalar_text(scheme.get("in"))
            if place in ("query", "cookie") or HTTP_TOKEN.fullmatch(key):
                where = {"in": place} if place in ("query", "cookie") else {}
                return {"type": "api_key", "name": literal(key), **where, "value": self.secret_for(name)}
        if kind == "http" and http in ("basic", "digest"):
            return {"type": http, "username": "<<api_username>>", "password": "<<api_password>>"}
        if http == "bearer" or kind in ("oauth2", "openIdConnect"):
            return {"type": "bearer", "token": "<<api_token>>"}
        return None


def _add_auth(step: Table, auth: Table) -> None:
    place = auth.get("in", "header")
    if place == "cookie" or "auth" in step:
        add_parameter(step, Parameter(auth["name"], place, True, Content(None), "form", True), auth["value"])
    else:
        step["auth"] = auth


def share_auth(head: Table, steps: list[Table]) -> None:
    """What every step says is said once. A collection's `auth` goes only to its base URL's origin."""
    if not all(step["url"].startswith("/") for step in steps):
        return
    named = [step for step in steps if step.get("auth") != NO_AUTH]
    if len(named) > 1 and all("auth" in step and step["auth"] == named[0]["auth"] for step in named):
        head["auth"] = named[0]["auth"]
        for step in named:
            del step["auth"]
