"""What a successful response must hold, as checks."""

import re
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import paths
from wasptui.core.generation.schemas import CHOSEN, GUESSED, Schema
from wasptui.core.generation.step_maker import StepMaker
from wasptui.core.openapi.model import Operation
from wasptui.core.secrets.names import is_credential_name

_MOST = 8
_VARIABLE = re.compile(r"<<\w+>>")
_PLAIN_TEXT = re.compile(r"[\w .@+-]*")


def field_checks(
    maker: StepMaker, operation: Operation, state: dict[str, Any], *, with_types: bool
) -> list[str]:
    """`state` has the values that fields should have. Raises SpecError."""
    if operation.method == "HEAD" or CHOSEN in maker.examples.flat(maker.resources.reply_schema(operation)):
        return []
    same, typed = [], []
    for each in maker.resources.returned(operation):
        path, schema = paths.spell(each.keys), each.schema
        if schema.get("writeOnly") or not path.isprintable():
            continue
        if not is_credential_name(each.name) and (value := _spelled(state.get(each.name), schema)):
            same.append(f"{path} == {value}")
        elif with_types and each.is_required:
            is_loose = schema[GUESSED] or schema.keys() & {"nullable", "x-nullable", CHOSEN}
            typed.append(f"{path} exists" if is_loose else f"{path} is {schema['type']}")
    return (same + typed)[:_MOST]


def _spelled(value: Any, schema: Schema) -> str | None:
    """None for a value that a server may fairly give back in another form, such as a date."""
    if isinstance(value, str) and _VARIABLE.fullmatch(value):
        return value
    if isinstance(value, str):
        is_kept = schema["type"] == "string" and schema.get("format") in (None, "email")
        return values.dumps(value) if is_kept and _PLAIN_TEXT.fullmatch(value) else None
    is_kept = isinstance(value, int | float) and schema["type"] in ("integer", "number", "boolean")
    return values.dumps(value) if is_kept else None
