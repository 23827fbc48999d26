"""What a kind of step is given in order to send, and what it gives back."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol

from wasptui.core.model.frozen import frozen_with_slots
from wasptui.core.model.messages import Request, Response
from wasptui.core.model.steps import Settings
from wasptui.core.protocols.logins import Logins
from wasptui.core.protocols.network.cookies import CookieJar
from wasptui.core.protocols.network.transports import Transports
from wasptui.core.protocols.open_channels import Channels
from wasptui.core.secrets.masker import Masker


def _ignore(*_: object) -> None:
    pass


@frozen_with_slots
class SendContext:
    """The connections, settings and guards of one step."""

    transports: Transports
    cookies: CookieJar
    masker: Masker
    settings: Settings
    channels: Channels  # what the collection's steps keep open
    holds: Callable[[str, Response], object] = _ignore  # whether a check passes on a response
    auth: Mapping[str, Any] | None = None  # with its variables filled in
    logins: Logins | None = None  # tokens that outlast the step
    admit: Callable[[str, bool], object] = (
        _ignore  # given a URL, and whether it is a login's; raises StepError
    )
    on_notice: Callable[[str | None], object] = _ignore  # what the user must do for the step to go on
    on_event: Callable[[dict[str, Any]], object] = _ignore  # a message of a stream
    sends_cookies: bool = True
    descriptions: dict[Any, Any] | None = None  # what servers have said of themselves in this run
    on_sent: Callable[[], object] | None = None  # as each request leaves, a redirect's or a login's too


class Sender(Protocol):
    """Sends one request, as often as it is asked to."""

    sent: Request  # as it last went out
    was_answered: bool  # in the last attempt, even if that then failed, as after a redirect

    def send(self) -> Awaitable[Response]:
        """One attempt. Raises StepError."""
