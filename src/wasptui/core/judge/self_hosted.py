"""A model behind an OpenAI-compatible endpoint: llama.cpp, Ollama, LM Studio, vLLM."""

import ipaddress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from wasptui.core import values
from wasptui.core.collection.workspace import JudgeConfig, Workspace
from wasptui.core.errors import StepError
from wasptui.core.judge.pacing import Busy, Pacer, Unreachable
from wasptui.core.judge.provider import (
    MAX_TOKENS,
    ModelError,
    ModelReply,
    ModelUnavailable,
    read_key,
    requires_local_ai,
)
from wasptui.core.model.messages import Request, UnreadableBody
from wasptui.core.model.network import Network
from wasptui.core.model.steps import Settings
from wasptui.core.protocols.http.retry_after import seconds_to_wait
from wasptui.core.protocols.http.sending import Exchange
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.cookies import CookieJar
from wasptui.core.protocols.network.failures import SendError
from wasptui.core.protocols.network.transports import Transports
from wasptui.core.protocols.open_channels import Channels
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker

_FITS_ANY_CONTEXT = 1500  # bytes of prompt
_PADDING = 32  # words, each of which is a token at least


class _BadRequest(ModelError):
    """The server answered 400 or 422."""


def completions_url(config: JudgeConfig) -> str:
    base = (config.base_url or "").rstrip("/").removesuffix("/chat/completions")
    return f"{base}{'' if urlsplit(base).path else '/v1'}/chat/completions"


class SelfHosted:
    """The provider for an OpenAI-compatible endpoint."""

    def __init__(self, workspace: Workspace) -> None:
        self._config = config = workspace.judge
        self._url = completions_url(config)
        if requires_local_ai() and not _is_local(host := urls.origin(self._url)[1]):
            raise ModelUnavailable(f"WASPTUI_REQUIRE_LOCAL_AI forbids {host}, which is not a private address")
        self._headers = [("Content-Type", "application/json")]
        self._masker = Masker()
        self._masker.learn(scanning.in_url(self._url))
        if config.api_key_env:
            if not (key := read_key(workspace, config.api_key_env)):
                raise ModelUnavailable(f"{config.api_key_env} is not set, and [judge] names it")
            self._headers.append(("Authorization", f"Bearer {key}"))
        self._transports = Transports(Network())
        self._pacer = Pacer(config.at_once, config.timeout)
        self._max_tokens: int | None = MAX_TOKENS

    def warm_up(self) -> None:
        pass

    def require(self) -> None:
        pass

    def start_afresh(self) -> None:
        self._pacer.start_afresh()

    async def reply(self, system: str, prompt: str, schema: dict[str, Any]) -> ModelReply:
        max_tokens = self._max_tokens
        try:
            answer = await self._complete(system, prompt, schema, max_tokens)
        except _BadRequest:  # vLLM refuses a cap that its context has no room for
            if max_tokens is None:
                raise
            answer = await self._complete(system, prompt, schema, None)
            self._max_tokens = None
        choice = answer["choices"][0]
        message = choice["message"]
        if message.get("refusal"):
            raise ModelError("the model refused to answer")
        if choice["finish_reason"] != "stop":
            raise ModelError(f"the model stopped early ({choice['finish_reason']})")
        read, written = _tokens(answer, "prompt"), _tokens(answer, "completion")
        if len(prompt.encode()) > _FITS_ANY_CONTEXT:
            await self._refuse_if_cut(system, prompt, schema, read)
        # LM Studio holds a thinking model's thoughts to the schema, and then there is no other answer.
        text = (message.get("content") or "").strip() or message["reasoning_content"]
        return ModelReply(text, answer.get("model") or self._config.model, read, written)

    async def _refuse_if_cut(self, system: str, prompt: str, schema: dict[str, Any], read: int) -> None:
        """Some servers cut a prompt to fit and say nothing. Then a longer one counts no more tokens."""

        async def tokens_in(text: str) -> int:
            return _tokens(await self._complete(system, text, schema, 1), "prompt")

        if not read:
            raise ModelError("the server counts no tokens, so nothing shows that it read the whole response")
        most_if_whole = await tokens_in(prompt + " x" * _PADDING) - _PADDING + 1
        # Ollama has counted thinking as prompt. An answer of one token leaves no room for any.
        if read > most_if_whole and await tokens_in(prompt) > most_if_whole:
            raise ModelError("the server cut the response to fit its context; give it a longer one")

    async def _complete(
        self, system: str, prompt: str, schema: dict[str, Any], max_tokens: int | None
    ) -> Any:
        body = {
            "model": self._config.model,
            **({"max_tokens": max_tokens} if max_tokens else {}),
            "temperature": 0,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
        }
        content = values.dumps(body).encode(errors="backslashreplace")
        request = Request(method="POST", url=self._url, headers=tuple(self._headers), content=content)
        return await self._pacer.call(partial(self._attempt, request))

    async def _attempt(self, request: Request) -> Any:
        try:
            context = SendContext(self._transports, CookieJar(), self._masker, Settings(), Channels())
            response = await Exchange(request, context).send()
            if response.status == 200:
                return response.json
        except (StepError, UnreadableBody) as error:
            kind = Unreachable if isinstance(error, SendError) and error.retryable else ModelError
            raise kind(self._masker.mask(f"the model could not be asked: {error}")) from None
        status, words = response.status, self._masker.excerpt(response.text, 300)
        said = f"{self._masker.mask(self._url)} answered {status} {response.reason}: {words}"
        if status in (408, 429, 502, 503, 504, 529):  # not 500, with which these servers refuse one prompt
            raise Busy(said, seconds_to_wait(response.headers))
        if status in (401, 402, 403, 404):
            raise ModelUnavailable(said)
        raise _BadRequest(said) if status in (400, 422) else ModelError(said)

    async def close(self) -> None:
        await self._transports.close()


def _tokens(answer: Any, kind: str) -> int:
    return int((answer.get("usage") or {}).get(f"{kind}_tokens") or 0)


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".lan", ".localhost"))
