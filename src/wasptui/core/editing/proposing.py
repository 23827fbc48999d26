"""Suggestions: a step from one typed line, and a check or a name from one value."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from wasptui.core import values
from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.operators import is_of_type
from wasptui.core.checking.volatility import name_changes_each_run, value_changes_each_run
from wasptui.core.collection import format
from wasptui.core.editing import body_fields
from wasptui.core.editing.changes import Table, require, step_with
from wasptui.core.editing.forms import read_request_line
from wasptui.core.errors import ParseError
from wasptui.core.expressions import paths
from wasptui.core.expressions.checks import LIST_TYPES, parse_check, spell_value
from wasptui.core.expressions.paths import last_name
from wasptui.core.model.messages import Response
from wasptui.core.protocols.network import urls
from wasptui.core.secrets.masker import Masker

_LONGEST_QUOTED = 80
_MOST_FIELDS = 30


def whole_url(typed: str) -> str:
    """A host typed with no scheme gets the usual one."""
    url = typed.strip()
    if not url or url.startswith("/"):
        raise ParseError("give a URL, such as http://localhost:8000")
    if "://" in url or url.startswith(("<<", "{{")):
        return url
    host = re.split("[/:?]", url)[0]
    return f"{'http' if urls.is_loopback(host) or '.' not in host else 'https'}://{url}"


def step_from_line(typed: str) -> Table:
    """`POST /users {"name": "Ada"}`."""
    match = re.fullmatch(r"(.*?\S)\s+((?:\{(?!\{)|\[).*)", typed.strip(), re.DOTALL)
    request, body = (match[1], match[2]) if match else (typed, "")
    table = read_request_line(request, {})
    if re.search(r"\s[\w-]+(=|:\s|:=)", table["url"]):
        raise ParseError(
            "this line takes a method, a URL and JSON; send it, then edit it to add headers or a form"
        )
    if body and " " not in request:
        table["method"] = "POST"
    if re.match(r"localhost\b|[\w-]+(\.[\w-]+)+(:\d+)?(/|$)|[\w-]+:\d+", table["url"]):
        table["url"] = whole_url(table["url"])
    table = step_with({}, table | body_fields.read_body(body, "json", {}))
    require(table, format.STEP)
    return table


def check_for(subject: str, value: Any, is_among: bool, known: Mapping[str, Any], masker: Masker) -> str:
    """One that should hold on the next run too, and that writes no secret into the file."""
    kind = values.type_name(value)
    if subject == "duration":
        return f"duration < {max(1000, int(round(5 * value, -3)))}"
    if kind in ("array", "object"):
        return f"{subject} length == {len(value)}" if kind == "array" else f"{subject} is object"
    changes_each_run = name_changes_each_run(subject) or value_changes_each_run(value)
    is_secret = masker.holds_secret(value, last_name(subject))
    same = (name for name, other in known.items() if values.equal(other, value))
    if (changes_each_run or is_secret or len(str(value)) > 8) and (name := next(same, None)):
        return f"{subject} {'contains' if is_among else '=='} <<{name}>>"
    if subject == "body" or is_among:
        if is_secret:
            return f"{subject} is not empty"
        start = value.strip()[:_LONGEST_QUOTED] if isinstance(value, str) else value
        return f"{subject} contains {spell_value(start)}"
    if form := next((form for form in ("uuid", "datetime") if is_of_type(value, form)), None):
        return f"{subject} is {form}"
    if is_secret or (changes_each_run and value is not None) or len(str(value)) > _LONGEST_QUOTED:
        return f"{subject} is {'integer' if type(value) is int else kind}"
    return f"{subject} == {spell_value(value)}"


def checks_for_each(path: str, items: list[Any], response: Response) -> list[str]:
    """Checks on every item of the list at this path, of those that hold on this response."""
    first = items[0]
    fields = (
        {paths.spell([key])[1:]: first[key] for key in islice(first, _MOST_FIELDS)}
        if isinstance(first, dict)
        else {"": first}
    )
    candidates: list[str] = []
    for field, value in fields.items():
        subject = f"{path}[*]{field}"
        kind = next(
            kind
            for kind in ("uuid", "datetime", "email", "url", "integer", values.type_name(value))
            if is_of_type(value, kind)
        )
        candidates.append(f"each {subject} is {kind}")
        if len(items) > 1 and not isinstance(value, dict | list | bool):
            candidates += (f"{subject} is {order}" for order in LIST_TYPES)
    holding = (each for each in candidates if evaluate(parse_check(each), response, str).passed)
    return sorted(holding, key=lambda check: not check.startswith("each"))


def variable_name(subject: str) -> str:
    """`$.orders[0].id` gives order_id."""
    subject = re.sub(r"^body \| xpath\(|\[@[\w:-]+=|/@(?:value|content)\b", "", subject)
    words = [
        re.sub(r"\W+", "_", word).lower() if "-" in word else word
        for word in re.findall(r"[^\W\d][\w-]*", subject)
    ]
    if len(words) > 1 and words[-1] == "id" and words[-2] not in ("data", "result", "items"):
        return f"{words[-2].removesuffix('s')}_id"
    return words[-1] if words else "value"
