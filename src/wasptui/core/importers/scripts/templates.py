"""A script's values as the parts of a Postman request, whose text has `{{variables}}`."""

from collections.abc import Callable
from typing import Any

from wasptui.core import values
from wasptui.core.importers.scripts.terms import Call, Literal, Term, call, term

type NameOf = Callable[[Term], str]  # gives a variable that holds a computed value


def with_names(value: Any, name_of: NameOf) -> Any:
    """Raises Unreadable."""
    match value:
        case dict():
            return {key: with_names(each, name_of) for key, each in value.items()}
        case list():
            return [with_names(each, name_of) for each in value]
        case Call("concat" | "text" | "url_encode", parts):  # a variable is encoded where it needs to be
            return "".join(values.as_text(with_names(part, name_of)) for part in parts)
        case Call("to_json", (inner,)):
            return _as_json(inner, name_of)
    found = term(value)
    return found.value if isinstance(found, Literal) else f"{{{{{name_of(found)}}}}}"


def _as_json(value: Term, name_of: NameOf) -> str:
    match value:
        case Literal():
            return values.dumps(value.value)
        case Call("list", items):
            return f"[{','.join(_as_json(each, name_of) for each in items)}]"
        case Call("object", parts):
            texts = [_as_json(each, name_of) for each in parts]
            return f"{{{','.join(map(':'.join, zip(texts[::2], texts[1::2], strict=True)))}}}"
    return f"{{{{{name_of(call('to_json', value))}}}}}"
