"""Asking a language model for one JSON object. Anything short of a whole, valid answer is an error."""

from __future__ import annotations

import asyncio
import importlib
import json
from typing import TYPE_CHECKING, Any, NamedTuple

from wasptui.core.collection.workspace import Workspace
from wasptui.core.errors import WasptuiError

if TYPE_CHECKING:
    import anthropic

KEY_NAME = "ANTHROPIC_API_KEY"
DEADLINE_SECONDS = 60.0
MAX_TOKENS = 4096  # room for thinking before the answer


class ModelError(WasptuiError):
    pass


class Answer(NamedTuple):
    fields: dict[str, Any]
    model: str
    input_tokens: int
    output_tokens: int


class Model:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._client: anthropic.AsyncAnthropic | None = None

    async def ask(self, system: str, prompt: str, properties: dict[str, Any]) -> Answer:
        key = self._workspace.secret(KEY_NAME)
        if not key:
            raise ModelError(f"{KEY_NAME} is not set; set it, or give the step a `pin` of exact checks")
        schema = {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }
        await asyncio.to_thread(importlib.import_module, "anthropic")
        import anthropic

        self._client = self._client or anthropic.AsyncAnthropic(api_key=key)
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                message = await self._client.messages.create(
                    model=self._workspace.judge.model,
                    max_tokens=MAX_TOKENS,
                    system=system,
                    messages=[{"role": "user", "content": prompt}],
                    output_config={"format": {"type": "json_schema", "schema": schema}},
                )
            if message.stop_reason != "end_turn":
                raise ModelError(f"the model stopped early ({message.stop_reason})")
            fields = json.loads("".join(block.text for block in message.content if block.type == "text"))
            if not isinstance(fields, dict):
                raise ModelError("the model's answer is not a JSON object")
            return Answer(fields, message.model, message.usage.input_tokens, message.usage.output_tokens)
        except TimeoutError:
            raise ModelError(f"the model did not answer within {DEADLINE_SECONDS:g} s") from None
        except anthropic.AnthropicError as error:
            raise ModelError(f"the model could not be asked: {error}") from None
        except (ValueError, TypeError, AttributeError):
            raise ModelError("the model's answer could not be read") from None

    async def close(self) -> None:
        if self._client:
            await self._client.close()
