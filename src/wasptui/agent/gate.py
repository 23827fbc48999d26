"""The one way in for an agent: who is calling, how often, whether it may, and what it gets to see."""

import asyncio
import inspect
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from wasptui.agent import audit, collection_tools, keys, load_tools, run_tools, security_tools, spec_tools  # noqa: F401 - they register tools
from wasptui.agent.catalogue import Catalogue
from wasptui.agent.context import Refused, ToolContext
from wasptui.agent.results import Result, as_json, fitted
from wasptui.agent.tool import TOOLS
from wasptui.agent.waiting import LeftRunning, Wait
from wasptui.core.collection.discovery import find_collections
from wasptui.core.collection.workspace import COLLECTIONS_FOLDER, Workspace, find_workspace
from wasptui.core.errors import LoadError, WasptuiError, suggest
from wasptui.core.policy.confinement import Confined
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import shorten

# Our own fields that an agent must be able to hand back or rely on, even if some password is the word `demo`.
_NAMES = {"id", "created", "collection", "run_id", "env", "environment", "variables", "secrets"}
_NAMES |= {"outcome", "status", "untrusted"}


class ToolReply(NamedTuple):
    """How a call ended, and what the agent is told."""

    outcome: str  # as in the audit log
    text: str
    data: dict[str, Any] | None = None  # None unless it is ok
    summary: str = ""


class Gate:
    """Authorises, logs and runs each tool call, and masks its result."""

    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        front: str,
        granted: frozenset[str] = frozenset(),
        notify: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._workspace = workspace
        self._front = front
        self._granted = granted
        self._notify = notify
        self.masker = Masker()  # it lasts, so a token seen in one call is hidden in all later ones
        self.masker.add(os.environ.get(keys.KEY_VARIABLE))
        self._catalogue = Catalogue(_collections_folder(workspace, folder), self.masker)
        self.left_running: LeftRunning = {}

    async def call(self, name: str, arguments: dict[str, Any], wait: Wait | None = None) -> ToolReply:
        try:
            caller = keys.identify(self._workspace, self._granted)
            context = ToolContext(
                self._workspace,
                self._catalogue,
                caller,
                self.masker,
                self._notify,
                wait or Wait(),
                self.left_running,
            )
            setup_error = self._refresh(context)
            tool = name if name in TOOLS else shorten(self.masker.mask(name), 60)
            shown = self.preview(arguments, 300)
            number = audit.begin(self._workspace, self._front, context.caller, tool, shown)
        except WasptuiError as error:
            return ToolReply("refused", f"Refused: {error}")
        reply = ToolReply("cancelled", "")
        try:
            reply = await self._answer(context, name, arguments, setup_error)
            return reply
        finally:
            with suppress(WasptuiError):  # it stays in the log as started
                audit.end(self._workspace, number, reply.outcome, shorten(reply.summary, 300))

    def preview(self, arguments: dict[str, Any], limit: int) -> str:
        """What looks like a credential is hidden here alone: an agent's words do not teach the lasting masker."""
        shown, guesses = self.masker.preview(arguments, limit), Masker()
        guesses.learn(scanning.in_text(shown.replace('\\"', '"')))
        return guesses.mask(shown)

    def _refresh(self, context: ToolContext) -> LoadError | None:
        """Follow wasptui.toml and .env, and learn their secrets before anything is logged."""
        try:
            context.workspace = find_workspace(self._workspace.root)
            if context.workspace.has_file and not self._workspace.has_file:  # the keys may have moved too
                self._workspace = context.workspace
                context.caller = keys.identify(context.workspace, self._granted)
            context.workspace.teach_secrets(self.masker)
        except LoadError as error:
            return error
        return None

    async def _answer(
        self, context: ToolContext, name: str, arguments: dict[str, Any], setup_error: LoadError | None
    ) -> ToolReply:
        try:
            if name not in TOOLS:
                raise WasptuiError(f"there is no tool `{name}`{suggest(name, TOOLS)}")
            tool = TOOLS[name]
            if tool.scope and tool.scope not in context.caller.scopes:
                raise Refused(f"{name} needs the `{tool.scope}` scope, and {context.caller.why_not}")
            if setup_error:
                raise setup_error
            given = tool.arguments.model_validate(arguments)
            if inspect.iscoroutinefunction(tool.function):
                await asyncio.to_thread(lambda: context.found)  # other calls go on meanwhile
                result: Result = await tool.function(context, given)
            else:
                result = await asyncio.to_thread(tool.function, context, given)
            data = fitted(result, self._masked(result), getattr(given, "offset", 0))
            return ToolReply("ok", as_json(data), data, self.masker.mask(result.summary()))
        except (Refused, Confined) as error:
            outcome, why = "refused", str(error)
        except LoadError as error:
            outcome, why = "failed", "; ".join(map(context.say, error.problems[:10]))
        except ValidationError as error:
            mistakes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            takes = ", ".join(TOOLS[name].arguments.model_fields)
            outcome, why = "failed", f"{'; '.join(mistakes)} ({name} takes {takes})"
        except (WasptuiError, OSError) as error:
            outcome, why = "failed", str(error)
        except Exception as error:  # the server lives on, and no traceback carries a value out
            outcome, why = "failed", f"a bug in wasptui ({type(error).__name__})"
        why = shorten(self.masker.mask(why), 3000).encode(errors="backslashreplace").decode()
        return ToolReply(outcome, f"{outcome.capitalize()}: {why}", None, why)

    def _masked(self, result: Result) -> dict[str, Any]:
        """Only the server's own data has its numbers masked; ours are counts, and must keep their type."""

        def hide(value: Any) -> Any:
            if isinstance(value, BaseModel):
                return {key: item if key in _NAMES else hide(item) for key, item in value if key != "data"}
            if isinstance(value, dict):
                return {key: hide(item) for key, item in value.items()}
            if isinstance(value, list):
                return [hide(item) for item in value]
            return self.masker.mask(value) if isinstance(value, str) else value

        masked = hide(result)
        if hasattr(result, "data"):
            masked["data"] = self.masker.mask_value(result.data)
        # As JSON that any client can read: no lone surrogate, and no infinity.
        return dict(json.loads(as_json(masked).encode(errors="replace"), parse_constant=str))


def _collections_folder(workspace: Workspace, given: Path) -> Path:
    """Given the whole project, an agent still writes where `wasptui run` looks."""
    usual = given / COLLECTIONS_FOLDER
    if given == workspace.root and (
        usual.is_dir() or (workspace.has_file and not any(find_collections([given])))
    ):
        return usual
    return given.parent if given.is_file() else given
