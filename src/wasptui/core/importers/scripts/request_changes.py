"""What a script changes in its request before that is sent: the body, the query and, in a callback, headers."""

from functools import partial
from typing import Any, NamedTuple

from wasptui.core import coerce
from wasptui.core.importers.scripts import operators
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.templates import with_names
from wasptui.core.importers.scripts.terms import UNDEFINED, Call, Host, Literal, Term, Unreadable, constant


class Change(NamedTuple):
    """Its value is in Postman's form, with `{{variables}}`."""

    kind: str  # body, raw, header, or for the query: add, upsert or remove
    name: str = ""
    value: Any = None


def note(run: State, kind: str, name: str = "", value: Any = None) -> None:
    """What only a run will know is put in a variable."""
    if not run.is_before or not (run.request.is_changeable or kind == "header"):
        raise Unreadable
    change = Change(kind, name, with_names(value, partial(_variable_for, run, name or "body")))
    run.write(run.slot("changes"), [*changes_of(run), change])


def changes_of(run: State) -> list[Change]:
    found = run.settled(run.slot("changes").value)
    return [] if found is UNDEFINED else found


def _variable_for(run: State, wanted: str, value: Term) -> str:
    name = run.variables.reserve(f"sent_{wanted}")
    run.write(run.slot("variable", name), value)
    return name


def _parameter(given: Any) -> tuple[str, Any]:
    if isinstance(given, dict) and given.keys() == {"key", "value"} and given["value"] is not None:
        if operators.is_type(given["value"], "string") is False:  # Postman sends the name alone
            raise Unreadable
        return constant(given["key"], str), given["value"]
    pieces = given.arguments if isinstance(given, Call) and given.name == "concat" else [given]
    first, *rest = (each.value if isinstance(each, Literal) else each for each in pieces)
    name, has_value, start = constant(first, str).partition("=")
    if not has_value:
        raise Unreadable
    return name, operators.concatenated(start, *rest)


def apply(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name.removeprefix("pm.request."), arguments:
        case "body.update", [dict(body)] if body.get("mode") in ("raw", "urlencoded"):
            note(run, "body", value=body)
        case "body.update", [text] if operators.is_type(text, "string") is True:
            note(run, "body", value={"mode": "raw", "raw": text})
        case "addQueryParams" | "url.addQueryParams", [list(given)]:
            for each in given:
                note(run, "add", *_parameter(each))
        case "url.query.add" | "url.query.upsert" as name, [dict(given)]:
            note(run, name.rpartition(".")[2], *_parameter(given))
        case "removeQueryParams" | "url.removeQueryParams" | "url.query.remove", [names]:
            for each in names if isinstance(names, list) else [names]:
                note(run, "remove", constant(each, str))
        case _:
            return NotImplemented
    return UNDEFINED


def changed(request: dict[str, Any], change: Change) -> dict[str, Any]:
    """A request in Postman's form."""
    kind, name, value = change
    if kind in ("body", "raw"):
        return request | {
            "body": value if kind == "body" else coerce.table(request.get("body")) | {"raw": value}
        }
    given = request.get("url")
    url = given if isinstance(given, dict) else {"raw": given}
    query = coerce.tables(url.get("query"))
    if not isinstance(url.get("query"), list):
        pairs = filter(None, coerce.text(url.get("raw")).partition("?")[2].split("&"))
        query = [dict(zip(("key", "value"), each.split("=", 1), strict=False)) for each in pairs]
    places = [at for at, each in enumerate(query) if each.get("key") == name]
    if kind == "remove":
        query = [each for each in query if each.get("key") != name]
    elif kind == "upsert" and places:
        query = [each | {"value": value} if at == places[-1] else each for at, each in enumerate(query)]
    else:
        query = [*query, {"key": name, "value": value}]
    return request | {"url": url | {"query": query}}
