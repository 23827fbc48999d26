"""Where a step carries its credentials, and the same step without them, or with broken ones."""

import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from wasptui.core.editing.changes import Table, step_with
from wasptui.core.expressions import template
from wasptui.core.model.messages import Request, header
from wasptui.core.protocols.http.auth import Auth
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.names import SCHEME, USERINFO, is_credential_header, is_credential_name
from wasptui.core.security import effects
from wasptui.core.security.subject import NO_AUTH, Subject

# Expressions, so that a step that holds one has nothing in it that reads as a typed credential.
_MADE_UP = "<<'wasptui' | sha1>>"
_WRONG_SIGNATURE = r"<<{0} | regex('eyJ[\w-]+\.[\w-]+\.')>><<'wasptui' | sha256 | base64url>>"
_UNSIGNED = r"""<<'{{"alg":"none","typ":"JWT"}}' | base64url>>.<<{0} | regex('eyJ[\w-]+\.([\w-]+)\.')>>."""
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+")
_SESSION_COOKIE = re.compile(r"(?i)sess|auth|login|token|jwt|remember|(?<![a-z])sid")
_CSRF = re.compile(r"(?i)[cx]srf")
_SHORTEST_IN_URL = 16  # a shorter secret there is more likely a name that a password was made from
_STAND_IN = "valid_token"
_CHANGED = "changed_token"


class Broken(NamedTuple):
    """A step with credentials that are not valid."""

    what: str
    sent: Table
    variables: dict[str, str]  # that `sent` uses
    written: Table  # the same, for a collection
    needs: dict[str, str]


def is_session_cookie(name: str) -> bool:
    return bool(_SESSION_COOKIE.search(name)) and not _CSRF.search(name)


def is_csrf_name(name: str) -> bool:
    return bool(_CSRF.search(name))


class Credentials:
    """A step's, as they are written."""

    def __init__(self, subject: Subject, known: Container[str]) -> None:
        """`known` are names of headers, parameters and cookies, in lower case, that hold one however they sound."""
        self._subject, self._known = subject, known
        step, (headers, auth, _) = subject.step, subject.own
        self.auth: Auth | None = auth if auth and auth["type"] != "none" else None
        self.headers = {name: text for name, text in headers if self._is_credential(name, text)}
        in_url = (each.partition("=")[::2] for each in urls.split_query(step.url)[1])
        self.query = {name: text for name, text in (*in_url, *step.query) if self._is_parameter(name, text)}
        takes_cookies = step.sends_cookies and urls.is_absolute(subject.url)
        stored = subject.context.scope.cookies.header_for(subject.url) if takes_cookies else None
        self.all_cookies = dict(each.partition("=")[::2] for each in (stored or "").split("; ") if each)
        self.cookies = [
            name
            for name in self.all_cookies
            if is_session_cookie(name) or (name.lower() in known and not is_csrf_name(name))
        ]

    def __bool__(self) -> bool:
        return bool(self.auth or self.query or self.cookies or any(not is_csrf_name(n) for n in self.headers))

    @property
    def written(self) -> Any:
        return self.auth and dict(self.auth), self.headers, self.query

    def _is_credential(self, name: str, text: str) -> bool:
        if is_credential_header(name) or "signature" in name.lower() or name.lower() in self._known:
            return bool(text)
        masker, givers = self._subject.live.target.masker, self._subject.givers
        return any(
            masker.holds_secret(value, each) or (each in givers and effects.logs_in(givers[each]))
            for each, value in self._subject.values_in(text).items()
        )

    def _is_parameter(self, name: str, text: str) -> bool:
        if re.search(r"(?i)page|next|cursor|sync", name):
            return False
        lowered = name.lower()
        return (
            is_credential_name(name)
            or lowered in ("key", "sig", "signature", "appid")
            or lowered in self._known
        )

    def elsewhere(self) -> bool:
        """Whether the request would still hold one: in a signed link, say, or in its body."""
        subject = self._subject
        start, _, query = subject.url.partition("?")
        kept = [each for each in query.split("&") if each.partition("=")[0] not in self._query_names]
        spans = subject.live.target.masker.spans(urls.with_query(start, kept))
        if USERINFO.search(start) or any(end - start >= _SHORTEST_IN_URL for start, end in spans):
            return True
        fields = effects.fields_of(subject.request) if subject.result else ()
        return any(
            re.search(r"(?i)^(?:access_?|auth_?|api_?|refresh_?)?token$|^api_?key$", n) for n, _ in fields
        )

    @property
    def _query_names(self) -> set[str]:
        in_query = self.auth and self.auth.get("in") == "query"
        return {*self.query, *([self.auth.get("name", "api_key")] if self.auth and in_query else [])}

    def removed(self) -> Table:
        table = self._subject.table
        inherited = {name.lower() for name, _ in self._subject.of.collection.headers}
        headers = {name: text for name, text in table.get("headers", {}).items() if name not in self.headers}
        headers |= {name: [] for name in self.headers if name.lower() in inherited}
        has_auth = self.auth or self._subject.of.collection.settings.auth or self._subject.live.home.auth
        changes = {
            "headers": headers or None,
            "auth": NO_AUTH if has_auth else None,
            "cookies": False if self.all_cookies else table.get("cookies"),
        }
        return step_with(without_parameters(table, self.query), changes)

    def broken(self, sent: Request | None) -> Iterator[Broken]:
        """`sent` went out with the real ones. A real user's name never goes with a wrong password."""
        table = self._with_main(_MADE_UP, sent)
        yield Broken("made-up credentials", table, {}, table, {})
        written, real = self._main(sent)
        if not (jwt := _JWT.search(real)):
            return
        known = self._subject.values_in(written)
        name = next(
            (name for name, value in known.items() if isinstance(value, str) and jwt[0] in value), None
        )
        for what, form in (
            ("a JWT with a wrong signature", _WRONG_SIGNATURE),
            ("an unsigned JWT", _UNSIGNED),
        ):
            changed = template.render(form.format(_STAND_IN), lambda _: jwt[0])
            self._subject.live.target.masker.add(changed)
            yield Broken(
                what,
                self._with_main(f"<<{_CHANGED}>>", sent),
                {_CHANGED: changed},
                self._with_main(form.format(name or _STAND_IN), sent),
                {} if name else {_STAND_IN: "a JWT that the API takes"},
            )

    @property
    def _main_header(self) -> str | None:
        names = sorted(self.headers, key=lambda name: name.lower() != "authorization")
        return next((name for name in names if not is_csrf_name(name)), None)

    def _main(self, sent: Request | None) -> tuple[Any, str]:
        """The one that says who is calling: as it is written, and as it was sent."""
        auth, name = self.auth, self._main_header
        if auth and auth["type"] == "oauth2":
            return None, (sent and header(sent.headers, "authorization")) or ""
        if not (auth or name or self.query):
            return None, self.all_cookies[self.cookies[0]]
        if auth:
            written = auth.get("token") or auth.get("value")
        else:
            written = self.headers[name] if name else next(iter(self.query.values()))
        return written, template.substitute(written or "", self._value_of)

    def _value_of(self, marker: template.Marker) -> str:
        return str(self._subject.values_in(marker.text).get(marker.name or "", ""))

    def _with_main(self, token: str, sent: Request | None) -> Table:
        auth, name, real = self.auth, self._main_header, self._main(sent)[1]
        table = step_with(self._subject.table, {"cookies": False} if self.all_cookies else {})

        def with_header(name: str, text: str) -> Table:
            return step_with(table, {"headers": table.get("headers", {}) | {name: text}})

        if auth:
            keys = {"token", "value", "username", "password", "secret_key"} & auth.keys()
            if auth["type"] not in ("oauth2", "negotiate"):
                return step_with(table, {"auth": dict(auth) | dict.fromkeys(keys, token)})
            scheme = "Negotiate" if auth["type"] == "negotiate" else auth.get("prefix", "Bearer")
            return step_with(with_header("Authorization", f"{scheme} {token}".lstrip()), {"auth": NO_AUTH})
        if name and name.lower() == "cookie":
            names = (each.partition("=")[0].strip() for each in real.split(";") if "=" in each)
            return with_header(name, "; ".join(f"{each}={token}" for each in names) or token)
        if name:
            start = found[0] if (found := SCHEME.match(real)) else ""
            is_basic = start.strip().lower() == "basic"
            return with_header(name, start + ("<<'wasptui:wasptui' | base64>>" if is_basic else token))
        if self.query:
            first = next(iter(self.query))
            table = without_parameters(table, [first])
            return step_with(table, {"query": table.get("query", {}) | {first: token}})
        return with_header("Cookie", f"{self.cookies[0]}={token}")


def without_parameters(table: Table, names: Container[str]) -> Table:
    start, parameters = urls.split_query(table["url"])
    url = urls.with_query(start, [each for each in parameters if each.partition("=")[0] not in names])
    query = {name: value for name, value in table.get("query", {}).items() if name not in names}
    return step_with(table, {"url": url, "query": query or None})
