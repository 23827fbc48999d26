"""The keys of a step's `security`, which only `wasptui security` reads."""

from wasptui.core.errors import ParseError
from wasptui.core.model.shapes import FLAG, Shape, table

RULE_NAMES = (
    *("no-auth", "bad-token", "other-user", "server-error", "cors"),
    *("password-hash", "exposed-key", "cookie-flags"),
)


def _not_blank(reason: str) -> None:
    if not reason.strip():
        raise ParseError("say why; the report shows the reason")


_REASON = Shape((str,), "a reason in quotes", rule=_not_blank)

SECURITY = (
    table(
        {
            "public": _REASON.about("Why anyone may do this."),
            "accept": table(dict.fromkeys(RULE_NAMES, _REASON)).about(
                "Why a finding of this rule is accepted."
            ),
            "repeat": FLAG.about("true: sending it again does no harm. false: never send it again."),
        }
    )
    .about('For `wasptui security`: { public = "why" } or { accept = { cors = "why" } }.')
    .with_role("label")
)
