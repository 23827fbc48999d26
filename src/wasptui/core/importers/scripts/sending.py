"""The request of a `sendRequest`, as a step."""

from typing import Any

from wasptui.core import coerce
from wasptui.core.drafts.model import DraftStep
from wasptui.core.importers.postman_requests import RequestReader
from wasptui.core.importers.scripts import operators
from wasptui.core.importers.scripts.state import Send
from wasptui.core.importers.scripts.templates import NameOf, with_names
from wasptui.core.importers.scripts.terms import Unreadable, call, constant
from wasptui.core.importers.scripts.variables import Variables

_MODES = ("urlencoded", "formdata", "file", "graphql")
_OPTIONS = {"url", "method", "header", "headers", "body", "auth", "data", "timeout"}


def step_of(send: Send, variables: Variables, name_of: NameOf) -> DraftStep:
    """Raises Unreadable."""

    def written(value: Any) -> Any:
        return with_names(value, name_of)

    options = dict(send.options) if isinstance(send.options, dict) else {"url": send.options}
    if options.keys() - _OPTIONS or ("data" in options and send.tool != "bru"):
        raise Unreadable
    # Postman passes over `headers`.
    headers = options.get("headers" if send.tool == "bru" else "header", [])
    if isinstance(headers, dict):
        headers = [{"key": key, "value": operators.to_text(value)} for key, value in headers.items()]
    body = options.get("body", {})
    if isinstance(data := options.get("data"), dict):
        body = {"mode": "raw", "raw": call("to_json", data), "options": {"raw": {"language": "json"}}}
    elif data is not None or not isinstance(body, dict):
        body = {"mode": "raw", "raw": body if data is None else data}
    if "raw" in body and body.get("mode") not in (None, *_MODES):  # such as 'application/json'
        body = body | {"mode": "raw"}
    method = constant(options.get("method", "GET"), str)
    request = written({"url": options.get("url"), "method": method, "header": headers, "body": body})
    step = RequestReader(variables).step("", request, coerce.table(written(options.get("auth"))), {})
    if "todo" in step.table:
        raise Unreadable
    if send.delay:
        step.table["delay"] = round(send.delay, 3)
    return step
