"""Steps that log the other user in and repeat a probe, in a run that knows only the first environment."""

from collections.abc import Iterable
from typing import Any

from wasptui.core.editing.changes import Table, step_with
from wasptui.core.expressions import template
from wasptui.core.security import effects
from wasptui.core.security.other_user import Stranger, explicit
from wasptui.core.security.subject import Subject, names_in


def as_the_other_user(
    subject: Subject, stranger: Stranger, checks: list[str]
) -> tuple[list[Table], dict[str, str]]:
    """With the variables that the environment must still define. The other user's are all named `other_…`."""
    context, credentials = stranger.unaimed, stranger.credentials
    theirs, mine = context.variables, subject.live.variables
    login = [(each, _login_step(each.theirs, subject)) for each in stranger.login]
    probe = explicit(subject, context, subject)
    carried = {"auth": probe["auth"], "headers": credentials.headers, "query": credentials.query}
    given = {name for each, _ in login for name in each.own.step.gives}
    bindings = {
        name: binding
        for tables, variables in (
            *((table, each.theirs.live.variables) for each, table in login),
            (carried, theirs),
        )
        for name in reversed(names_in(tables, variables))
        if name not in given and (binding := variables.binding(name))
        if binding != mine.binding(name) or (binding.is_template and any(template.variables(binding.value)))
    }
    names = {name: f"other_{name}" for name in (*bindings, *given)}
    environment, masker = context.target.environment, context.target.masker
    needs, definitions = {}, {}
    for name, binding in bindings.items():
        if name in environment.secrets and (same := _same_secret(subject, environment.secrets[name])):
            names[name] = same
        elif name in environment.secrets:
            needs[names[name]] = f"the secret `{name}` of `{environment.name}`"
        elif not any(template.variables(binding.value)) and masker.holds_secret(binding.value, name):
            needs[names[name]] = f"the variable `{name}` of `{environment.name}`"
        else:
            definitions[names[name]] = binding.value
    steps = [{"name": "The other user", "set": _renamed(definitions, names)}] if definitions else []
    for each, table in login:
        steps.append(_renamed(table, names))
        for key in ("set", "extract"):
            if key in table:
                steps[-1][key] = {names[name]: value for name, value in steps[-1][key].items()}
        steps[-1]["name"] = f"{template.without_markers(each.own.step.name)}, as the other user"
    probe["auth"] = _renamed(probe["auth"], names)
    for key in ("headers", "query"):
        if key in probe:
            probe[key] = {n: _renamed(v, names) if n in carried[key] else v for n, v in probe[key].items()}
    if credentials.query:
        start, mark, query = probe["url"].partition("?")
        probe["url"] = start + mark + template.rename(query, names)
    steps.append(subject.as_step(probe, "as the other user", checks))
    if credentials.cookies:
        steps += logging_in_again((each.own for each in stranger.login), subject)
    return steps, needs


def logging_in_again(login: Iterable[Subject], here: Subject) -> list[Table]:
    """For after a step whose answer has put another session in the place of the suite's."""
    return [_login_step(each, here) for each in login if each.step.kind and not effects.makes_account(each)]


def _login_step(each: Subject, here: Subject) -> Table:
    step = each.step
    if not step.kind:
        return {"set": step.set}
    is_redirect = 300 <= each.response.status < 400
    has_account_already = each.response.status >= 400
    return step_with(
        explicit(each, each.context, here),
        {
            "name": step.name,
            "set": step.set or None,
            "extract": None if has_account_already else step.extract or None,
            "check": "status < 500"
            if effects.makes_account(each)
            else "status < 400"
            if is_redirect
            else None,
            "security": {"repeat": False},
        },
    )


def _same_secret(subject: Subject, source: object) -> str | None:
    """The first environment's name for it."""
    return next(
        (name for name, each in subject.live.target.environment.secrets.items() if each == source), None
    )


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return template.rename(value, names) if isinstance(value, str) else value
