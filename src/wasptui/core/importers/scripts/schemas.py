"""A script's JSON Schemas, for `conforms`: those in its text, and those that only a run will know."""

from typing import Any

from wasptui.core.errors import StepError
from wasptui.core.importers.scripts.conditions import Condition, both, claim, present
from wasptui.core.importers.scripts.spelling import Speller
from wasptui.core.importers.scripts.state import State
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Term,
    Unreadable,
    Variable,
    call,
    constant,
    is_constant,
    kind_of,
    reads_response,
    term,
    variables_in,
)
lazy from wasptui.core.expressions.functions.schemas import as_schema
lazy from wasptui.core.expressions.functions.table import Unsuitable
lazy from wasptui.core.model.schemas import validator_for

_ADDED = "schemas of tv4"  # a name that no script can use. tv4 keeps them from request to request.


def conforms(run: State, value: Any, schema: Any, library: str) -> Condition:
    if kind_of(schema) not in ("", "object"):
        raise Unreadable
    others = _added(run) if library == "tv4" else {}
    if is_constant(schema) and "$ref" not in str(schema):
        others = {}
    if is_constant([schema, others]):
        try:
            validator_for(ours := as_schema(schema, library, others), None)
        except StepError, Unsuitable, ValueError:
            raise Unreadable from None
    else:
        ours = call("as_schema", schema, library, *([_named(run, term(others))] if others else []))
    fits = both(present(value), claim(value, "conforms", ours))
    if library == "tv4":
        run.write(run.slot("schema"), fits if others or isinstance(ours, Term) else True)
    return fits


def _added(run: State) -> dict[str, Any]:
    cell = run.variables.globals.find(_ADDED)
    return {} if cell is None or cell.value is UNDEFINED else constant(run.settled(cell.value), dict)


def add_to_tv4(run: State, name: str, schema: Any) -> None:
    run.write(run.declare(run.variables.globals, _ADDED), {**_added(run), name: schema})


def missed_by_tv4(run: State) -> list[str]:
    """The schemas that its last validation lacked. A value that conforms here has led to none."""
    if (fits := run.settled(run.slot("schema").value)) is UNDEFINED:
        raise Unreadable
    run.require(fits)
    return []


def _named(run: State, others: Term) -> Term:
    """So that each check need not list them."""
    if reads_response(others):
        return others
    return Variable(run.variables.shared("schemas", Speller().expression(others), variables_in(others)))
