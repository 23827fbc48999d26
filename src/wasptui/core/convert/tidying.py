"""Saying once, at the top of a collection, what all of its steps repeat."""

import re
from collections import Counter

from wasptui.core.convert.drafts import DraftCollection

_BASE = re.compile(r"(?:https?://[^/?#]+|<<[\w.-]+>>(?:://[^/?#]+)?)(?=/(?!/)|$)")


def tidy(draft: DraftCollection) -> None:
    _share_base_url(draft)
    if len(draft.steps) > 1:
        _share_headers(draft)
        _share_auth(draft)
    for step in draft.steps:
        if isinstance(checks := step.table.get("check"), list) and len(checks) == 1:
            step.table["check"] = checks[0]


def _share_base_url(draft: DraftCollection) -> None:
    extracted = {f"<<{name}>>" for name in draft.extracted}
    starts = [match[0] if (match := _BASE.match(step.table["url"])) else "" for step in draft.steps]
    # A variable that is a step's whole URL may have a query, and is no base.
    bases = Counter(
        start
        for start, step in zip(starts, draft.steps, strict=True)
        if start and start not in extracted and not (start == step.table["url"] and start.startswith("<<"))
    )
    if not bases or any(step.table["url"].startswith("/") for step in draft.steps):
        return
    draft.head["base_url"] = base = bases.most_common(1)[0][0]
    for start, step in zip(starts, draft.steps, strict=True):
        if start == base:
            step.table["url"] = step.table["url"].removeprefix(base) or "/"


def _share_headers(draft: DraftCollection) -> None:
    first, *others = (step.table.get("headers", {}) for step in draft.steps)
    shared = {
        name: value
        for name, value in first.items()
        if all(other.get(name) == value for other in others)
        and all(sum(key.lower() == name.lower() for key in each) == 1 for each in (first, *others))
    }
    if shared:
        draft.head["headers"] = shared
        for step in draft.steps:
            own = {name: value for name, value in step.table.pop("headers").items() if name not in shared}
            step.table |= {"headers": own} if own else {}


def _share_auth(draft: DraftCollection) -> None:
    auths = [step.table.get("auth", {"type": "none"}) for step in draft.steps]
    commonest, times = Counter(tuple(auth.items()) for auth in auths).most_common(1)[0]
    shared = dict(commonest)
    if shared["type"] == "none" or times <= len(auths) / 2:
        return
    draft.head["auth"] = shared
    for auth, step in zip(auths, draft.steps, strict=True):
        step.table["auth"] = auth
        if auth == shared:
            del step.table["auth"]
