"""Below the editor: what is wrong with the typed text, and how its checks fare on the last response."""

from contextlib import suppress
from typing import Any, NamedTuple

from wasptui.core.editing.forms import Form, Texts
from wasptui.core.editing.lines import filled_lines
from wasptui.core.engine.results import MARKS, StepResult
from wasptui.core.engine.signing import with_request
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.shapes import dates_as_text, listed
from wasptui.core.model.variables import Variables, computed
from wasptui.core.secrets.masker import Masker
from wasptui.screens.views.checks import ChecksView
from wasptui.screens.views.common import paragraph
from wasptui.screens.views.response import Page, body_of


class Preview(NamedTuple):
    """The rows, with the error of each field."""

    title: str
    errors: dict[str, str]
    page: Page


def _as_when_sent(variables: Variables, table: dict[str, Any], result: StepResult | None) -> Variables:
    """With the step's first item, what it sets, and the request as it last went out."""
    with suppress(StepError):
        for name, items in table.get("for_each", {}).items():
            if (first := computed(dates_as_text(items), variables)) and isinstance(first, list):
                variables.protect(name, first[0], *template.variables(items))
                variables = variables.within({name: first[0]}, "for_each")
        for name, definition in table.get("set", {}).items():
            value = computed(dates_as_text(definition), variables)
            variables.protect(name, value, *template.variables(definition))
            variables = variables.within({name: value}, "set")
    return with_request(variables, result.request) if result and result.request else variables


def preview(
    form: Form,
    original: dict[str, Any],
    texts: Texts,
    result: StepResult | None,
    status: str,
    variables: Variables,
    width: int,
    masker: Masker,
    attachments: Attachments,
) -> Preview:
    table, errors = form.read(original, texts)
    response = result.response if result else None
    rows = [
        node
        for error, label in {error: label for label, error in errors.items()}.items()
        if label != "Checks"  # each check reports for itself
        for node in paragraph(masker.mask(error), width, "skipped", [(f"? {label}: ", "skipped")])
    ]
    view, lookup = ChecksView(width, masker, attachments), _as_when_sent(variables, table, result)
    rows += view.values_of(
        (text for label, text in texts.items() if label not in ("Checks", "Extract")), lookup
    )
    if "Checks" not in texts:
        return Preview("", errors, Page(rows))
    for error in [*listed(result.skipped), *result.errors] if result and not response else ():
        rows += paragraph(masker.mask(error), width, "failed", [("✗ ", "failed")])
    checks = filled_lines(texts["Checks"])
    rows += view.tried(
        checks, (table.get("extract", {}) | table.get("collect", {})).items(), response, lookup
    )
    if status and status not in MARKS:
        title = status.capitalize()
    elif result and response:
        title = f"On the last response: {masker.mask(result.attempts[-1].summary)}"
    else:
        title = "No response yet; once there is one, checks are tried on it as you type"
    return Preview(title, errors, Page(rows, body_of(response, width, masker) if response else None))
