"""What Postman, Insomnia, Bruno and JetBrains' client give a script: the response, the variables and the flow."""

import re
from typing import Any

from wasptui.core import coerce
from wasptui.core.expressions import markers
from wasptui.core.expressions.nodes import Call as CallNode
from wasptui.core.expressions.nodes import ListOf, Name, Node
from wasptui.core.expressions.nodes import Literal as LiteralNode
from wasptui.core.importers.placeholders import BRACES, MARK, as_template, dynamic
from wasptui.core.importers.scripts import library, operators, promises, request_changes, schemas
from wasptui.core.importers.scripts.conditions import both, present
from wasptui.core.importers.scripts.state import UNKNOWN_BODY, Send, State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Host,
    Subject,
    Unreadable,
    Variable,
    call,
    constant,
    kind_of,
)

GLOBALS = coerce.word_set("""pm postman insomnia bru res req client response request tests test expect assert
    responseCode responseBody responseTime responseHeaders environment globals data iteration console require
    setTimeout setInterval clearInterval Promise eval JSON Array Number Object Date Math String Boolean RegExp Set
    Error Buffer parseInt parseFloat isNaN atob btoa encodeURIComponent decodeURIComponent CryptoJS crypto uuid _
    tv4 Ajv moment""")

_SCOPE = r"(?:pm\.(?:environment|baseEnvironment|globals|collectionVariables|variables)"
_SCOPE += r"|client\.global|request\.variables)"
_BRUNO = r"(?:|Env|GlobalEnv|Collection|Folder|Request)Var"
_LEGACY = r"(?:Environment|Global)Variable"
# What a function does, by a pattern for its name.
_ROLES = {
    "get": rf"{_SCOPE}\.get|pm\.iterationData\.get|postman\.get{_LEGACY}|bru\.get(?:{_BRUNO}|ProcessEnv)",
    "has": rf"{_SCOPE}\.has|pm\.iterationData\.has|bru\.has{_BRUNO}",
    "set": rf"{_SCOPE}\.set|postman\.set{_LEGACY}|bru\.set{_BRUNO}",
    "unset": rf"{_SCOPE}\.(?:unset|clear|clearAll)|postman\.clear{_LEGACY}s?|bru\.delete(?:All)?{_BRUNO}s?",
    "fill": rf"{_SCOPE}\.replaceIn|bru\.interpolate",
    "test": r"(?:pm\.|client\.)?test",
    "expect": r"(?:pm\.|chai\.)?expect",
    "fail": r"(?:(?:pm\.|chai\.)?expect|(?:chai\.)?assert)\.fail",
    "assert": r"(?:client\.|chai\.)?assert(?:\.ok|\.isOk)?",
    "jump": r"(?:postman|pm|pm\.execution|bru|bru\.runner)\.setNextRequest|bru\.runner\.stopExecution",
    "skip": r"(?:pm\.execution|bru\.runner)\.skipRequest",
    "send": r"(?:pm|bru)\.sendRequest",
    "header": r"pm\.request\.(?:headers\.(?:add|upsert)|addHeader|upsertHeader)|req\.setHeader",
    "wait": r"setTimeout|bru\.sleep",
    "reject": r"[pP]romise\.reject",
    "done": r"test\.done",
    "log": r"console\.\w+|client\.log|pm\.visualizer\.\w+|pm\.test\.skip",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items()))
_RESPONSES = ("pm.response", "res", "response", "responseCode")
_SUBJECTS = {
    **dict.fromkeys(("pm.response.code", "responseCode.code", "response.status", "res.status"), "status"),
    **dict.fromkeys(("pm.response.status", "responseCode.name", "res.statusText"), "reason"),
    **dict.fromkeys(("pm.response.responseTime", "responseTime", "res.responseTime"), "duration"),
    **dict.fromkeys(("response.body", "res.body", "res.data"), "$"),
    "responseBody": "body",
}
_READERS = {
    "pm.response.text": "body",
    "pm.response.reason": "reason",
    "res.getStatus": "status",
    "res.getStatusText": "reason",
    "res.getResponseTime": "duration",
    "res.getBody": "$",
}
_HEADER_GETTERS = (
    "pm.response.headers.get",
    "postman.getResponseHeader",
    "response.headers.valueOf",
    "res.getHeader",
)
_BODIES = ("pm.request.body.raw", "request.data", "pm.request.body.toString")


def role_of(name: str) -> str:
    found = _ROLE.fullmatch(re.sub(r"^insomnia\b", "pm", name))
    return (found and found.lastgroup) or ""


def response_of(value: Any) -> object:
    return value.bound[0] if isinstance(value, Host) and value.name in _RESPONSES else None


def _response(run: State, host: Host) -> object:
    """In a callback, `pm.response` is not the callback's own."""
    if host.bound:
        return host.bound[0]
    if run.is_before:
        raise Unreadable
    return run.own_response


def _subject(run: State, host: Host, text: str) -> Subject:
    if text == "$" and run.slot("body").value is not UNDEFINED:  # the script has changed its one copy
        raise Unreadable
    return Subject(text, _response(run, host))


def named(response: object, kind: str, name: Any) -> Subject:
    if not re.fullmatch(r"[\w.-]+", constant(name, str)):
        raise Unreadable
    return Subject(f"{kind}.{name}", response)


def value_of(run: State, host: Host) -> Any:
    name = "pm" if host.name == "insomnia" else host.name
    if name in _SUBJECTS:
        return _subject(run, host, _SUBJECTS[name])
    if name in _RESPONSES:
        return Host(name, (_response(run, host),))
    if name in ("pm.info.requestName", "request.name") and run.request.name:
        return run.request.name
    if name in ("pm.request.method", "request.method", "req.method") and run.request.method:
        return run.request.method.upper()
    if name in _BODIES[:2]:
        return _request_body(run)
    if name == "req.body":
        return library.apply(run, Host("JSON.parse"), [_request_body(run)])
    if name == "tv4.missing":
        return schemas.missed_by_tv4(run)
    if name in ("request.url", "req.url") and run.response and not run.is_callback:
        return Variable("$request.url")
    return host.bound[0] if name == "validation.valid" else Host(name, host.bound)


def _request_body(run: State) -> Any:
    """Before the request is sent, its variables are not filled in."""
    is_replaced = run.request.body == UNKNOWN_BODY or run.slot("changes").value is not UNDEFINED
    if not run.request.body or run.is_callback or (is_replaced and run.is_before):
        raise Unreadable
    return Variable("$request.body") if run.response else run.request.body


def member(run: State, host: Host, key: Any) -> Any:
    key = constant(key, str)
    if host.name in ("environment", "globals", "data"):
        return variable(run, key)
    if host.name == "tests":
        return run.slot("test", key).value
    if host.name in ("res.headers", "responseHeaders"):
        return named(_response(run, host), "header", key)
    return value_of(run, Host(f"{host.name}.{key}", host.bound))


def variable(run: State, wanted: Any) -> Any:
    name = run.variables.current_name(constant(wanted, str))
    value = run.slot("variable", name).value
    if name in run.variables.typed and value == Variable(name):  # [vars] holds it as text
        return call("from_json", value, gives=kind_of(run.variables.typed[name]))
    return value


def filled(run: State, text: Any) -> Any:
    """With the values of its `{{variables}}`."""
    if text == run.request.body and text:
        return Variable("$request.body")
    if text == Variable("$request.body"):
        return text
    pieces = BRACES.split(constant(text, str))
    for at in range(1, len(pieces), 2):
        if stand_in := dynamic(pieces[at]):
            parts = (
                part if isinstance(part, str) else run.fresh(_term(part.expression))
                for part in markers.split(as_template(stand_in))
            )
            pieces[at] = operators.concatenated(*parts)
        elif pieces[at].startswith("$"):
            raise Unreadable
        else:
            pieces[at] = run.settled(variable(run, pieces[at]))
    return operators.concatenated(*pieces)


def _term(node: Node) -> Any:
    if isinstance(node, CallNode):
        return call(node.name, *map(_term, node.arguments), gives="string" if node.name == "now" else None)
    if isinstance(node, ListOf):
        return [*map(_term, node.items)]
    assert isinstance(node, Name | LiteralNode)
    return Variable(node.text) if isinstance(node, Name) else node.value


def apply(run: State, function: Host, arguments: list[Any]) -> Any:
    for group in (_on_variables, _on_the_flow, _on_the_messages, promises.apply, request_changes.apply):
        if (result := group(run, function, arguments)) is not NotImplemented:
            return result
    return library.apply(run, function, arguments)


def _on_variables(run: State, function: Host, arguments: list[Any]) -> Any:
    match role_of(function.name), arguments:
        case "get", [name]:
            return variable(run, name)
        case "has", [name]:
            return operators.is_defined(run.settled(variable(run, name)))
        case "fill", [text]:
            return filled(run, text)
        case "set", [str(name), value, *_] if not MARK.search(name):
            if isinstance(value, str) and BRACES.search(value):  # it is filled in where it is used
                value = filled(run, value)
            if function.name.startswith("postman.") and value not in (None, 0, UNDEFINED):
                value = operators.to_text(value)
            if kind_of(value) in ("date", "bytes"):
                value = call("iso" if kind_of(value) == "date" else "hex", value)
            run.write(run.slot("variable", run.variables.current_name(name)), run.hidden(name, value))
        case "unset", [str(name)]:
            run.write(run.slot("variable", run.variables.current_name(name)), UNDEFINED)
        case "unset", _:
            pass
        case _:
            return NotImplemented
    return UNDEFINED


def _on_the_flow(run: State, function: Host, arguments: list[Any]) -> Any:
    match role_of(function.name), arguments:
        case "jump", [] | [None] | [str()] if arguments or function.name.endswith("stopExecution"):
            is_postman = not function.name.startswith("bru")
            target = arguments[0] if arguments else None
            run.write(run.slot("jump"), None if is_postman and target in ("", "null") else target)
        case "skip", [] if run.response is None:
            run.write(run.slot("skip"), True)
            run.write(run.exits.returned, True)
        case "send", [options, *callback]:
            return _sent(run, function.name.partition(".")[0], options, callback[:1])
        case "header", [{"key": str(name), "value": value}] | [str(name), value] if run.is_before:
            text = filled(run, value) if isinstance(value, str) else operators.to_text(value)
            if run.is_callback:
                request_changes.note(run, "header", name, text)
            else:
                run.write(run.slot("header", name), text)
        case "header", [str(line)] if ":" in line:
            return _on_the_flow(run, function, [part.strip() for part in line.split(":", 1)])
        case _:
            return NotImplemented
    return UNDEFINED


def _sent(run: State, tool: str, options: Any, callback: list[Any]) -> Any:
    """Postman gives a promise only where there is no callback."""
    assert run.node
    promise = promises.new_promise(run)
    answer = Host("promise.answer", (promise, *callback))
    run.sends.append(Send(run.reached(), options, answer, tool, run.node, run.scope, run.elapsed))
    return UNDEFINED if callback and tool != "bru" else promise


def _on_the_messages(run: State, function: Host, arguments: list[Any]) -> Any:
    match function.name, arguments:
        case "pm.response.json", []:
            return library.json_of(run, _response(run, function))
        case name, [] if name in _READERS:
            return _subject(run, function, _READERS[name])
        case "res", [str(path)]:
            return library.at_path(_subject(run, function, "$"), path)
        case "res.getHeaders", []:
            return Host("res.headers", function.bound)
        case name, [header] if name in _HEADER_GETTERS:
            return named(_response(run, function), "header", header)
        case "pm.cookies.get", [cookie]:
            return named(_response(run, function), "cookie", cookie)
        case "pm.response.headers.has" | "pm.cookies.has" as name, [wanted, *value]:
            found = named(_response(run, function), "cookie" if "cookies" in name else "header", wanted)
            return both(present(found), *(operators.equal(found, each) for each in value))
        case name, [] if name in _BODIES:
            return _request_body(run)
        case "pm.request.url.toString" | "req.getUrl", []:
            return value_of(run, Host("req.url"))
        case "pm.request.url.getPath", [] if not run.is_callback:
            return call("text", Variable("$request.path"))
        case "req.getMethod" | "req.getBody" as name, []:
            return value_of(run, Host(f"req.{name.removeprefix('req.get').lower()}"))
        case "req.getName", []:
            return value_of(run, Host("request.name"))
    return NotImplemented
