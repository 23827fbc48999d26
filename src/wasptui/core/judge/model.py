"""Asking a language model for one JSON object. Anything short of a whole, valid answer is an error."""

import asyncio
import json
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
    """The configured model, with limits on time and on calls at once."""

    def __init__(self, workspace: Workspace) -> None:
        self.config = workspace.judge
        self._workspace = workspace
        self._provider: Provider | None = None
        self._at_once = asyncio.Semaphore(self.config.at_once)
        self._unavailable: ModelUnavailable | None = None

    @property
    def provider(self) -> Provider:
        if self._provider is None:
            if self.config.provider == "anthropic":
                self._provider = Claude(self._workspace)
            else:
                self._provider = SelfHosted(self._workspace)
        return self._provider

    def require(self) -> None:
        """Raises ModelUnavailable now, if the configuration alone rules out asking."""
        self.provider.warm_up()

    def start_afresh(self) -> None:
        self._unavailable = None

    def warm_up(self) -> None:
        try:
            self.require()
        except ModelUnavailable as error:
            self._unavailable = error

    async def ask(self, system: str, prompt: str, properties: dict[str, Any]) -> Answer:
        schema = {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }
        try:
            async with self._at_once, asyncio.timeout(self.config.timeout):
                if self._unavailable:
                    raise ModelError(*self._unavailable.args)
                reply = await self.provider.reply(system, prompt, schema)
            fields = json.loads(reply.text, object_pairs_hook=_without_repeats)
        except ModelUnavailable as error:
            self._unavailable = self._unavailable or error
            raise ModelError(*self._unavailable.args) from None
        except TimeoutError:
            raise ModelError(f"the model did not answer within {self.config.timeout:g} s") from None
        except ValueError, TypeError, AttributeError, LookupError, RecursionError:
            raise ModelError("the model's answer could not be read") from None
        if not isinstance(fields, dict):
            raise ModelError("the model's answer is not a JSON object")
        return Answer(fields, str(reply.model), *(count if type(count) is int else 0 for count in reply[2:]))

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) != len(pairs):
        raise ValueError("two answers to one question")
    return dict(pairs)
