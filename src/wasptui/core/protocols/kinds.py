"""Every kind of step."""

from collections.abc import Mapping
from typing import Any

from wasptui.core.protocols.graphql import GraphQl
from wasptui.core.protocols.http.kind import Http
from wasptui.core.protocols.kind import StepKind

# A later kind refines an earlier one, so it is asked first.
KINDS: dict[str, StepKind] = {kind.name: kind for kind in (Http(), GraphQl())}


def kind_of(table: Mapping[str, Any]) -> StepKind:
    return next(kind for kind in reversed(KINDS.values()) if kind.claims(table))
