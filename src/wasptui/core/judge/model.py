"""Asking a language model for one JSON object. Anything short of a whole, valid answer is an error."""

import asyncio
import json
from contextlib import suppress
from typing import Any, NamedTuple

from wasptui.core.collection.workspace import Workspace
from wasptui.core.judge.provider import ModelError, ModelUnavailable, Provider
lazy from wasptui.core.judge.claude import Claude
lazy from wasptui.core.judge.self_hosted import SelfHosted


class Answer(NamedTuple):
    """A model's validated JSON object, and the tokens that it took."""

    fields: dict[str, Any]
    model: str
    input_tokens: int
    output_tokens: int


class Model:
    """The configured model."""

    def __init__(self, workspace: Workspace) -> None:
        self.config = workspace.judge
        self.trials: dict[str, str | None] = {}  # by the name that answered: why it failed, if it did
        self.trial_lock = asyncio.Lock()
        self._workspace = workspace
        self._provider: Provider | None = None
        self._at_once = asyncio.Semaphore(self.config.at_once)

    @property
    def provider(self) -> Provider:
        if self._provider is None:
            self._provider = (SelfHosted if self.config.is_self_hosted else Claude)(self._workspace)
        return self._provider

    def require(self) -> None:
        """Blocks. Raises ModelUnavailable now, if the configuration alone rules out asking."""
        self.provider.require()

    def start_afresh(self) -> None:
        self.trials = {}
        if self._provider:
            self._provider.start_afresh()

    def warm_up(self) -> None:
        with suppress(ModelUnavailable):  # asking raises it again
            self.provider.warm_up()

    async def ask(self, system: str, prompt: str, properties: dict[str, Any]) -> Answer:
        schema = {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }
        try:
            async with self._at_once:
                reply = await self.provider.reply(system, prompt, schema)
            fields = json.loads(_unwrapped(reply.text), object_pairs_hook=_without_repeats)
        except ValueError, TypeError, AttributeError, LookupError, RecursionError:
            raise ModelError("the model's answer could not be read") from None
        if not isinstance(fields, dict):
            raise ModelError("the model's answer is not a JSON object")
        return Answer(fields, str(reply.model), *(count if type(count) is int else 0 for count in reply[2:]))

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()


def _unwrapped(text: str) -> str:
    """Without the thinking, or the Markdown fence, that a model adds where no schema holds it."""
    text = text.strip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2].strip()
    if text.startswith("```") and text.endswith("```"):
        text = text[3:-3].removeprefix("json")
    return text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) != len(pairs):
        raise ValueError("two answers to one question")
    return dict(pairs)
