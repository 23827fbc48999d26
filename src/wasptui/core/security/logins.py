"""Which of the suite's earlier steps a step's credentials come from."""

from collections.abc import Iterable

from wasptui.core.secrets.names import is_credential_name
from wasptui.core.security import effects
from wasptui.core.security.credentials import Credentials
from wasptui.core.security.exposure import cookies_set
from wasptui.core.security.subject import Subject, names_in


def note_gifts(subject: Subject, givers: dict[str, Subject]) -> None:
    """For a step that has passed: its variables, its cookies, and the account that it has made."""
    if not subject.step.kind:
        givers |= dict.fromkeys(subject.step.gives, subject)
        return
    cookies = [f"cookie {name}" for name, _ in cookies_set(subject.response)]
    if not (subject.step.gives or cookies or subject.step.method == "POST"):
        return
    is_login = not effects.is_read(subject) and effects.gives_access(subject)
    for key in (*subject.step.gives, *cookies):
        # Many answers renew a token or a cookie that the login has given.
        if is_login or key not in givers or not (key in cookies or is_credential_name(key)):
            givers[key] = subject
    if effects.makes_account(subject):
        names = subject.values_in(subject.step.body)
        givers |= {f"account {name}": subject for name in names if not is_credential_name(name)}


def login_of(subject: Subject, credentials: Credentials) -> list[Subject]:
    """Each step comes after those that it needs."""
    return _steps_behind(
        subject, names_in(credentials.written, subject.context.variables), credentials.cookies
    )


def before(step: Subject) -> list[Subject]:
    """For a step of a login: those that it needs."""
    if step.behind is None:
        sent = step.step.kind and (step.table, step.own.headers, dict(step.own.auth or {}))
        names = names_in((sent, step.step.set), step.context.variables)
        cookies = Credentials(step, ()).all_cookies if step.step.kind else ()
        step.behind = _steps_behind(step, names, cookies)
    return step.behind


def _steps_behind(subject: Subject, names: Iterable[str], cookies: Iterable[str]) -> list[Subject]:
    keys = (
        *(key for name in names for key in (f"account {name}", name)),
        *(f"cookie {name}" for name in cookies),
    )
    givers = dict.fromkeys(subject.givers[key] for key in keys if key in subject.givers)
    return [*dict.fromkeys(each for giver in givers for each in (*before(giver), giver))]
