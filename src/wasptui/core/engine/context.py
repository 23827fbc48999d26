"""What a step runs in."""

from wasptui.core.engine.connections import Connections
from wasptui.core.engine.target import Scope, Target
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.frozen import frozen_with_slots
from wasptui.core.model.steps import Collection, Settings
from wasptui.core.model.variables import Variables
from wasptui.core.policy.inheritance import Home
from wasptui.core.policy.rules import Policy


@frozen_with_slots
class StepContext:
    """Shared by the steps of one pass through a collection."""

    target: Target
    policy: Policy
    connections: Connections
    collection: Collection
    scope: Scope
    variables: Variables
    attachments: Attachments
    home: Home
    settings: Settings  # of a step that has none of its own

    @classmethod
    def of(
        cls, target: Target, policy: Policy, connections: Connections, collection: Collection, scope: Scope
    ) -> StepContext:
        variables, attachments = (
            target.variables(collection, scope, is_sending=True),
            target.attachments(collection),
        )
        home, settings = target.home(collection), target.shared_settings(collection)
        return cls(target, policy, connections, collection, scope, variables, attachments, home, settings)
