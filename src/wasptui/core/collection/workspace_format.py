"""Every key of wasptui.toml, as data."""

import re
from pathlib import Path
from typing import Any

from wasptui.core.collection.format import ORIGINS, SECONDS, SETTINGS, VARS, variable_name
from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.model.network import Network
from wasptui.core.model.shapes import (
    FLAG,
    TEMPLATE,
    TEXT,
    Shape,
    choice,
    mapping,
    not_empty,
    number,
    table,
    text,
)
from wasptui.core.protocols.network import urls


def _secret_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][\w.]*", name):  # not quoted: it may be the secret itself
        raise ParseError(
            "give the name of a variable in the process environment or .env, not the secret itself"
        )


def _secret(value: str | dict[str, Any]) -> None:
    if isinstance(value, str):
        _secret_name(value)


def _command(command: list[str]) -> None:
    if not (command and command[0]):
        raise ParseError("`command` starts with the program to run")
    if "\0" in "".join(command):
        raise ParseError("a command cannot hold a zero byte")


def _needs_no_command(environment: dict[str, Any], key: str) -> None:
    """The lock, confinement and inherited credentials go by these addresses, before any command may run."""
    secrets, variables = environment.get("secrets", {}), environment.get("vars", {})
    used = [*template.variables(environment.get(key))]
    for name in used:
        root = template.root_of(name, {*secrets, *variables})
        if isinstance(secrets.get(root), dict):
            raise ParseError(f"`{key}` must be known before any command runs, so it cannot use `{root}`")
        if root not in secrets:
            used += (inner for inner in template.variables(variables.get(root)) if inner not in used)


def _proxy(value: str | bool) -> None:
    if value is True:
        raise ParseError("`proxy` takes a URL, or false for none")
    template.parse(value or "")


def _host(name: str) -> None:
    if not urls.is_host(name):
        raise ParseError(f"`{name}` is not a host's name; give it with no scheme, port or `*`")


def _environment(environment: dict[str, Any]) -> None:
    if len(ways := [key for key in ("ssh", "proxy", "unix_socket") if environment.get(key)]) > 1:
        raise ParseError(f"`{ways[0]}` and `{ways[1]}` are two ways to the server; keep one")
    for key in environment.keys() & {"key", "key_password"}:
        if "cert" not in environment:
            raise ParseError(f"`{key}` belongs to a client certificate, and `cert` is missing")
    for key in ("base_url", "origins"):
        _needs_no_command(environment, key)
    if "key" in environment and Network(cert=Path(environment["cert"])).has_pkcs12:
        raise ParseError("a PKCS#12 file holds its own key; remove `key`")


def _region(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9-]+", name):  # it becomes part of the host that gets the credentials
        raise ParseError(f"`{name}` is not a region's name, such as us-east-1 or europe-west1")


_KEYS_OF_SOME_JUDGES = {
    "api_key_env": ("openai-compatible",),
    "base_url": ("openai-compatible",),
    "project": ("vertex",),
    "region": ("bedrock", "vertex"),
}


def _judge(judge: dict[str, Any]) -> None:
    provider = judge.get("provider", "anthropic")
    for key, providers in _KEYS_OF_SOME_JUDGES.items():
        if key in judge and provider not in providers:
            raise ParseError(f"`{key}` is for provider = " + " or ".join(f'"{each}"' for each in providers))
    if provider == "bedrock" and "model" not in judge:
        raise ParseError("a bedrock judge needs `model`: the id of an inference profile in your region")
    has_url = re.match(r"https?://[\w\[]", judge.get("base_url", ""))
    if provider == "openai-compatible" and not ("model" in judge and has_url):
        raise ParseError("an openai-compatible judge needs `model`, and a `base_url` that starts with http")
    if judge.get("api_key_env", "").startswith("ANTHROPIC_"):
        raise ParseError("the Anthropic key is never sent to another provider")


_PROXY = Shape((str, bool), "a URL in quotes, or false", rule=_proxy)
_COMMAND = Shape((list,), 'a list such as ["op", "read", "op://dev/shop/token"]', items=TEXT, rule=_command)
_SECRET = Shape(
    (str, dict),
    "a name in quotes, or { command = […] }",
    {"command": _COMMAND.about("A program that prints the secret, and its arguments. No shell is used.")},
    ("command",),
    rule=_secret,
)

ENVIRONMENT = table(
    {
        "base_url": TEMPLATE,
        "origins": ORIGINS,
        "vars": VARS,
        "secrets": mapping(_SECRET, variable_name).about(
            "variable = its name in the process environment or .env, or { command = […] }"
        ),
        **SETTINGS,
        "production": FLAG.about("Lock this environment's origin until a person allows it."),
        "ssh": TEMPLATE.about("user@host: send requests through the system's ssh."),
        "proxy": _PROXY.about(
            "An http://, https:// or socks5:// proxy; false or empty for none, whatever HTTP_PROXY says."
        ),
        "unix_socket": TEXT.about("A socket that serves the base URL."),
        "ca": TEXT.about("A PEM file of further certificates to trust."),
        "resolve": mapping(TEMPLATE, _host).about(
            'The address to connect to for a host: { "api.example.com" = "10.0.0.5" }.'
        ),
        "cert": TEXT.about("A client certificate: PEM, or PKCS#12 with its key."),
        "key": TEXT.about("Its private key, if that is in another file."),
        "key_password": TEMPLATE.about("The passphrase of the key, or of the PKCS#12 file."),
        "insecure": FLAG.about("Do not verify certificates."),
        "http2": FLAG.about("Offer HTTP/2 over TLS."),
        "http3": FLAG.about("Offer HTTP/3."),
    },
    rule=_environment,
)

JUDGE = table(
    {
        "provider": choice("anthropic", "bedrock", "vertex", "openai-compatible"),
        "model": TEXT,
        "base_url": TEXT,
        "api_key_env": text(_secret_name).about("The name of the variable that holds the endpoint's key."),
        "region": text(_region).about("Of Bedrock or Vertex."),
        "project": text(not_empty).about("The Google Cloud project, for Vertex."),
        "at_once": number(1, 200, whole=True).about("The most verdicts that are fetched side by side."),
        "timeout": SECONDS.about(
            "Seconds to wait for an answer, and for a service that turns every call away."
        ),
    },
    rule=_judge,
)

_SPEC = text(not_empty).about("An OpenAPI file, relative to this one. Real responses must fit its schemas.")

_FUNCTIONS = text(not_empty).about(
    "A Python file, relative to this one, whose public functions expressions may call."
)

WORKSPACE = table(
    {
        "default_env": TEXT,
        "openapi": _SPEC,
        "functions": _FUNCTIONS,
        "env": mapping(ENVIRONMENT),
        "judge": JUDGE,
    }
)
