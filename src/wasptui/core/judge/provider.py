"""What a model's client must do, and how it says that it cannot."""

from typing import Any, NamedTuple, Protocol

from wasptui.core.collection.workspace import Workspace
from wasptui.core.env_flags import is_forbidding
from wasptui.core.errors import WasptuiError

MAX_TOKENS = 20_000  # room for thinking before the answer


class ModelError(WasptuiError):
    """The model gave no usable answer."""


class ModelUnavailable(ModelError):
    """An error that no retry can mend: the login, the account, the model's name or the configuration is wrong."""


class ModelReply(NamedTuple):
    """A model's text before it is validated, and the tokens that it took."""

    text: str
    model: str
    input_tokens: int
    output_tokens: int


class Provider(Protocol):
    """The client of one kind of model service."""

    def warm_up(self) -> None: ...

    def require(self) -> None:
        """Blocks. Raises ModelUnavailable if there is no way to log in."""

    def start_afresh(self) -> None:
        """Forget what has failed."""

    async def reply(self, system: str, prompt: str, schema: dict[str, Any]) -> ModelReply: ...

    async def close(self) -> None: ...


def requires_local_ai() -> bool:
    return is_forbidding("WASPTUI_REQUIRE_LOCAL_AI")


def read_key(workspace: Workspace, name: str) -> str | None:
    key = (workspace.secret(name) or "").strip()
    if not (key.isascii() and key.isprintable()):  # an HTTP library would quote it in its complaint
        raise ModelUnavailable(f"{name} holds a line break or a character that no key has; copy it again")
    return key or None
