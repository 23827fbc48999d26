"""Claude, through Anthropic's SDK. The SDK does not fail closed, so its replies are checked here."""

import asyncio
import json
import re
import threading
from concurrent.futures import Future
from functools import partial
from importlib import import_module
from typing import Any

lazy import anthropic

from wasptui.core.collection.workspace import Workspace
from wasptui.core.judge.pacing import Busy, Pacer, Unreachable
from wasptui.core.judge.provider import (
    MAX_TOKENS,
    ModelError,
    ModelReply,
    ModelUnavailable,
    requires_local_ai,
)
from wasptui.core.protocols.http.retry_after import seconds_to_wait
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.judge.claude_clients import Client, open_client

_ABOUT_A_SCHEMA = re.compile(r"output_config|structured.outputs")


class _SchemaRefused(ModelError):
    """The service does not hold this model to a schema. Bedrock and Vertex do so only for some."""


class Claude:
    """The provider for Claude, at Anthropic, Bedrock or Vertex."""

    def __init__(self, workspace: Workspace, is_judge: bool = True) -> None:
        if requires_local_ai():
            advice = "; give [judge] a self-hosted one" if is_judge else ""
            raise ModelUnavailable(f"WASPTUI_REQUIRE_LOCAL_AI forbids a hosted model{advice}")
        self._workspace = workspace
        self._advice = ", or give the step a `pin`" if is_judge else ""
        self._service = workspace.judge.provider.title()
        self._pacer = Pacer(workspace.judge.at_once, workspace.judge.timeout)
        self._client: Future[Client] | None = None
        self._takes_schema = True

    def warm_up(self) -> None:
        """The SDK takes over a second to import, which is spent while requests are in flight."""
        self._loading()

    def require(self) -> None:
        self._loading().result()

    def start_afresh(self) -> None:
        self._pacer.start_afresh()
        if self._client and self._client.done() and self._client.exception():
            self._client = None

    def _loading(self) -> Future[Client]:
        if self._client is None:
            import_module("httpx")  # two threads must not import the same modules at once
            self._client = Future()
            self._client.set_running_or_notify_cancel()
            threading.Thread(target=self._load, args=(self._client,), daemon=True).start()
        return self._client

    def _load(self, client: Future[Client]) -> None:
        try:
            client.set_result(open_client(self._workspace, self._advice))
        except ModelUnavailable as error:
            client.set_exception(error)
        except Exception as error:
            client.set_exception(ModelUnavailable(f"the Anthropic SDK could not start: {error}"))

    async def create(self, timeout: float | None = None, **request: Any) -> anthropic.types.Message:
        """`timeout` takes the place of the judge's, for the answer itself."""
        client = await asyncio.wrap_future(self._loading())
        return await self._pacer.call(partial(self._attempt, client, request), timeout)

    async def _attempt(self, client: Client, request: dict[str, Any]) -> anthropic.types.Message:
        model = self._workspace.judge.model
        send = partial(client.messages.create, model=model, max_tokens=MAX_TOKENS, **request)
        try:
            try:
                message: anthropic.types.Message = await send()
            except anthropic.AuthenticationError:
                if not getattr(client, "credentials", None):
                    raise
                message = await send()  # the SDK has dropped its token, and gets another
        except anthropic.APIStatusError as error:
            raise self._refusal(error, has_schema="output_config" in request) from None
        except anthropic.APIConnectionError as error:
            cause = str(error.__cause__ or "") if error.message == "Connection error." else error.message
            said = _masked(cause or "the connection failed", error)
            raise Unreachable(
                f"{self._service} could not be reached at {error.request.url.host}: {said}"
            ) from None
        except json.JSONDecodeError, UnicodeDecodeError:
            raise ModelError("the model's answer could not be read") from None
        except Exception as error:  # the cloud libraries that log in have errors of their own
            raise ModelUnavailable(f"{self._service} could not be asked: {_masked(str(error))}") from None
        return message

    def _refusal(self, error: anthropic.APIStatusError, has_schema: bool) -> ModelError:
        """In the service's own words, since one status has many causes."""
        status, response = error.status_code, error.response
        words = _masked(_message_in(error.body) or response.text or response.reason_phrase, error)
        said = f"{self._service} answered {status}: {words}"
        if has_schema and status in (400, 403) and _ABOUT_A_SCHEMA.search(words):
            return _SchemaRefused(said)
        if status < 429 and "anthropic-workspace-id" in words:
            return ModelUnavailable(f"{said} (ANTHROPIC_WORKSPACE_ID gives that header)")
        if status in (401, 402, 403, 404) or (error.error_code or "").endswith("spend_limit_reached"):
            return ModelUnavailable(said)
        should_retry = response.headers.get("x-should-retry")
        if should_retry == "true" or (
            should_retry != "false" and (status in (408, 409, 429) or status >= 500)
        ):
            return Busy(said, seconds_to_wait(tuple(response.headers.items())))
        return ModelError(said)

    async def reply(self, system: str, prompt: str, schema: dict[str, Any]) -> ModelReply:
        request: dict[str, Any] = {"system": system, "messages": [{"role": "user", "content": prompt}]}
        if self._takes_schema:
            request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        else:
            request["system"] += f"\nAnswer only with one JSON object of this schema: {json.dumps(schema)}"
        try:
            message = await self.create(**request)
        except _SchemaRefused:
            self._takes_schema = False
            return await self.reply(system, prompt, schema)
        if message.stop_reason != "end_turn":
            raise ModelError(f"the model stopped early ({message.stop_reason})")
        text = "".join(block.text for block in message.content if block.type == "text")
        return ModelReply(text, message.model, message.usage.input_tokens, message.usage.output_tokens)

    async def close(self) -> None:
        if self._client and self._client.done() and not self._client.exception():
            await self._client.result().close()


def _message_in(body: object) -> str | None:
    """Anthropic puts it under `error`, Bedrock at the top, and Vertex may put a list around it."""
    match body:
        case {"message": str(message)} | {"Message": str(message)}:
            return message
        case {"error": inner} | [inner]:
            return _message_in(inner)
        case _:
            return None


def _masked(text: str, error: anthropic.APIError | None = None) -> str:
    """On one line. AWS quotes a request's headers when it refuses the signature."""
    masker = Masker()
    masker.learn(scanning.in_text(text[:2000]))
    if error:
        masker.learn(scanning.in_headers(error.request.headers.items()))
    return " ".join(masker.excerpt(text, 500).split())
