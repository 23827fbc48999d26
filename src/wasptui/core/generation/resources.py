"""What a spec's paths say about its data: what makes a thing, where its id comes back, and how to log in."""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from wasptui.core.coerce import scalar_text
from wasptui.core.generation import requests
from wasptui.core.generation.examples import Examples, SchemaField, literal
from wasptui.core.generation.naming import singular, snake
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.wording import Wording, is_plural, words_of
from wasptui.core.openapi.model import PLACEHOLDER, Operation, Spec
from wasptui.core.openapi.references import SpecError

FieldKeys = tuple[str | int, ...]

_ENVELOPES = ("data", "result", "results", "item", "items", "payload", "content", "value", "records")
_TOKENS = ("access_token", "token", "jwt", "auth_token", "session_token", "id_token")
_LOGS_IN = re.compile(
    r"((api|user|auth|access|jwt|obtain|get|create)_)*(log_?[io]n|sign_?in|sessions?|tokens?|authenticate|auth)"
    r"(_(user|auth|token))*"
)
_SIGNS_UP = re.compile(r"(user_)?(sign_?up|register|registrations?)(_user)?")
_ACCOUNTS = re.compile(r"(create_)?(user|account|member|customer)s?(_create)?")
IS_OWN_ACCOUNT = re.compile(
    r"/(me|self)(/|$)|/(log|sign)-?out$|^(/api)?(/v[\d.]+)?/(user|account|profile|session)(/|$)"
)
_ID_WORDS = (
    "id",
    "uuid",
    "guid",
    "uid",
    "slug",
    "key",
    "code",
    "number",
    "index",
    "iid",
    "name",
    "ref",
    "reference",
)
_BOUNDS_A_RANGE = re.compile(r"(^|_)(before|after|since|until|than|from|to|above|below|last|first|oldest)$")


class Login(NamedTuple):
    """How to sign up, log in and send the token."""

    sign_up: Operation
    log_in: Operation
    token: FieldKeys  # where the login's response has it
    scheme: str
    auth: Table  # with {} for the token

    def auth_with(self, variable: str) -> dict[str, Table]:
        return {self.scheme: {key: text.replace("{}", f"<<{variable}>>") for key, text in self.auth.items()}}


@lru_cache(maxsize=8192)
def shape_of(path: str) -> str:
    """Equal for paths that differ only in what they call their parameters."""
    return PLACEHOLDER.sub("{}", path).rstrip("/")


def noun_of(path: str) -> str:
    return singular(snake(next((part for part in path.split("/")[::-1] if part and "{" not in part), "item")))


def is_password(name: str) -> bool:
    return re.search("passw(or)?d|pwd|passphrase", name.lower()) is not None


def id_names(parameter: str, noun: str) -> tuple[str, ...]:
    """What the field that holds this parameter's value may be called, likeliest first."""
    name = snake(parameter)
    short = name.removeprefix(f"{noun}_")
    names = [name, short, f"{noun}_{short}"]
    if name.endswith("_id"):
        names.append("id")
    return tuple(dict.fromkeys(names))


def is_own_id(parameter: str, noun: str) -> bool:
    """The `user_id` of /carts/{user_id} is not a new cart's own."""
    *owner, word = snake(parameter).split("_")
    is_its_own = not owner or any(each.startswith(part) for each in owner for part in noun.split("_"))
    return is_its_own and word.removeprefix(noun) in _ID_WORDS


class Resources:
    """Finds the operations that create, list and address each kind of resource."""

    def __init__(self, spec: Spec, examples: Examples) -> None:
        self._spec = spec
        self._examples = examples
        self._by_shape = {(each.method, shape_of(each.path)): each for each in reversed(spec.operations)}
        self._by_part: dict[str, list[Operation]] = {}
        for each in spec.operations:
            for start in accumulate(shape_of(each.path).split("/"), "{}/{}".format):
                self._by_part.setdefault(start, []).append(each)
        on_items = (each for each in spec.operations if shape_of(each.path).endswith("/{}"))
        collections = dict.fromkeys(shape_of(each.path).removesuffix("/{}") for each in on_items)
        self._collections = {noun_of(shape): shape for shape in collections if "{" not in shape}
        self.wording = Wording(shape for shape in collections if self.at("POST", shape))
        self.login: Login | None = None
        with suppress(SpecError):
            self.login = self._find_login()

    def at(self, method: str, path: str) -> Operation | None:
        return self._by_shape.get((method, shape_of(path)))

    def within(self, shape: str) -> list[Operation]:
        """Those at this path and below it."""
        return self._by_part.get(shape, [])

    def is_creation(self, post: Operation) -> bool:
        is_to_things = any(map(is_plural, words_of(post.path)[-1:]))
        has_sign = "201" in post.responses or is_to_things or self.wording.says_it_makes(post)
        return has_sign and self.wording.allows_making(post)

    def key_in_body(self, operation: Operation) -> tuple[Operation, SchemaField] | None:
        """For PUT /pets, whose body says which pet: what makes one, and the field for its id."""
        is_update = operation.method in ("PUT", "PATCH") and "{" not in operation.path
        creator = self.at("POST", operation.path) if is_update else None
        key = named(self.sent(operation), ("id",)) if creator else None
        return (creator, key) if creator and key else None

    def collection_of(self, operation: Operation, parameter: str) -> str | None:
        """/orders, for the `id` of /orders/{id}/lines."""
        before, _, after = operation.path.partition(f"/{{{parameter}}}")
        return before if before != operation.path and after[:1] in ("", "/", ":") else None

    def collection_named_by(self, field: str) -> str | None:
        """/orders, for `order`, `order_id` or `first_order_id`."""
        parts = snake(field).removesuffix("_id").split("_")
        is_qualified = snake(field).endswith("_id") and parts[0] != "external"
        nouns = ("_".join(parts[at:]) for at in range(len(parts) if is_qualified else 1))
        return next((self._collections[noun] for noun in nouns if noun in self._collections), None)

    def names_one_thing(self, operation: Operation, parameter: str) -> bool:
        """The `id` of /orders/{id} does. That of /logs/before/{id} and the `term` of /search/{term} do not."""
        collection = self.collection_of(operation, parameter) or ""
        name, noun = snake(parameter), noun_of(collection)
        if _BOUNDS_A_RANGE.search(noun):
            return False
        return name.endswith((*_ID_WORDS, noun)) or self.at("POST", collection) is not None

    def is_on_own_account(self, operation: Operation) -> bool:
        """Whether it acts on the caller's account, so that it needs an account of its own."""
        try:
            return self._is_on_own_account(operation)
        except SpecError:
            return False

    def _is_on_own_account(self, operation: Operation) -> bool:
        if self.login is None or operation in (self.login.sign_up, self.login.log_in):
            return False
        if shape_of(operation.path).startswith(shape_of(self.login.sign_up.path) + "/{}"):
            return True
        is_harmless = operation.method in READS and not snake(operation.path).endswith("out")
        is_served = any(way == (self.login.scheme,) for way in operation.security)
        if is_harmless or not is_served or not IS_OWN_ACCOUNT.search(operation.path.lower()):
            return False
        if any(each.required and each.place != "header" for each in operation.parameters):
            return False  # it names something else
        required = (each.name for each in self.sent(operation) if each.is_required)
        return not any(snake(name).split("_")[-1] == "id" for name in required)

    def reply_schema(self, operation: Operation) -> Any:
        reply = operation.responses.get(operation.documented(requests.successes(operation)[0]) or "")
        is_only_errors = reply is operation.responses.get("default") and len(operation.responses) > 1
        return reply.json_schema if reply and not is_only_errors else None

    def own_fields(self, schema: Any, noun: str) -> list[SchemaField]:
        """The fields of the thing itself, inside any envelope. Never those of a thing that it names."""
        fields = list(self._examples.fields(schema, 1))
        for _ in range(3):
            objects = (each for each in fields if each.schema["type"] == "object")
            wraps = (each for each in objects if len(fields) == 1 or snake(each.name) in (*_ENVELOPES, noun))
            if (envelope := next(wraps, None)) is None or any(snake(each.name) == "id" for each in fields):
                break
            fields = list(self._examples.fields(envelope.schema, 1, envelope.keys))
        return fields

    def returned(self, operation: Operation) -> list[SchemaField]:
        return self.own_fields(self.reply_schema(operation), noun_of(operation.path))

    def sent(self, operation: Operation) -> list[SchemaField]:
        body = requests.body_of(operation)
        fields = self.own_fields(body[1].schema, noun_of(operation.path)) if body else []
        return [each for each in fields if each.schema.get("readOnly") is not True]

    def first_listed(self, lister: Operation, names: tuple[str, ...]) -> FieldKeys | None:
        """Where a list has the id of its first thing."""
        schema, noun = self._examples.flat(self.reply_schema(lister)), noun_of(lister.path)
        lists = [SchemaField((), schema, True), *self._examples.fields(schema, 2)]
        for each in lists:
            is_the_list = not each.keys or each.name in _ENVELOPES or singular(snake(each.name)) == noun
            if each.schema["type"] == "array" and is_the_list:
                found = named(self.own_fields(each.schema.get("items"), noun), names)
                return (*each.keys, 0, *found.keys) if found else None
        return None

    def _find_login(self) -> Login | None:
        with_password = [
            each
            for each in self._spec.operations
            if each.method == "POST" and "{" not in each.path and not (each.needs_credentials or each.servers)
            if _is_called(_LOGS_IN, each) or self._signs_up(each)
            if any(is_password(field.name) for field in self.sent(each))
        ]
        log_ins = [each for each in with_password if _is_called(_LOGS_IN, each)]
        sign_up = next((each for each in with_password if each not in log_ins), None)
        used = Counter(name for each in self._spec.operations for way in each.security for name in way)
        served = ((name, auth) for name, _ in used.most_common() if (auth := self._token_auth(name)))
        if sign_up is None or (scheme := next(served, None)) is None:
            return None
        known = {each.name for each in self.sent(sign_up)}
        for log_in in log_ins:
            token = named(list(self._examples.fields(self.reply_schema(log_in))), _TOKENS)
            needed = (each for each in self.sent(log_in) if each.is_required and each.name not in known)
            if token and all(each.schema.keys() & {"const", "enum", "default"} for each in needed):
                return Login(sign_up, log_in, token.keys, *scheme)
        return None

    def _signs_up(self, operation: Operation) -> bool:
        """By a whole name: `POST /close-account` takes a password too."""
        if not self.wording.allows_making(operation):
            return False
        is_to_accounts = _is_called(_ACCOUNTS, operation) and (
            self.wording.names_things(operation.path) or self.wording.says_it_makes(operation)
        )
        return is_to_accounts or _is_called(_SIGNS_UP, operation)

    def _token_auth(self, name: str) -> Table | None:
        scheme = self._spec.schemes.get(name, {})
        if scalar_text(scheme.get("scheme")).lower() == "bearer" or scheme.get("type") == "oauth2":
            return {"type": "bearer", "token": "{}"}
        header = scalar_text(scheme.get("name")) if scheme.get("in") == "header" else ""
        if header.lower() == "authorization":
            shown = re.search(r"\b(Token|JWT) +(?:xxx|<|\{|\[|eyJ)", scalar_text(scheme.get("description")))
            if not shown or "Bearer" in scalar_text(scheme.get("description")):
                return {"type": "bearer", "token": "{}"}
            return {"type": "api_key", "name": header, "value": f"{shown[1]} {{}}"}
        if "token" in header.lower():
            return {"type": "api_key", "name": literal(header), "value": "{}"}
        return None


def _is_called(pattern: re.Pattern[str], operation: Operation) -> bool:
    last = operation.path.rstrip("/").rpartition("/")[2]
    return any(pattern.fullmatch("_".join(words_of(name))) for name in (last, operation.operation_id))


def named(fields: list[SchemaField], names: tuple[str, ...]) -> SchemaField | None:
    scalars = (each for each in reversed(fields) if each.schema["type"] in ("string", "integer", "number"))
    plain = {snake(each.name): each for each in scalars}
    return next((plain[name] for name in names if name in plain), None)
