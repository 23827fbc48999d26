"""A model behind an OpenAI-compatible endpoint: llama.cpp, Ollama, vLLM."""

from __future__ import annotations

import ipaddress
from typing import Any
from urllib.parse import urlsplit

from wasptui.core import values
from wasptui.core.collection.model import Settings
from wasptui.core.collection.workspace import Network, Workspace
from wasptui.core.errors import StepError
from wasptui.core.http import urls
from wasptui.core.http.cookies import CookieJar
from wasptui.core.http.messages import Request, UnreadableBody
from wasptui.core.http.sending import Exchange, Wire
from wasptui.core.http.transports import Transports
from wasptui.core.masking import Masker
from wasptui.core.verdict.model import ModelError, ModelUnavailable, Reply, requires_local_ai

_MAX_TOKENS = 1024
# No tokenizer packs this many characters into a token on average, so a lower count means that text was dropped.
_MOST_CHARACTERS_A_TOKEN = 7
_SHORTEST_WORTH_CUTTING = 8000


class SelfHosted:
    def __init__(self, workspace: Workspace) -> None:
        self._config = config = workspace.judge
        base = (config.base_url or "").rstrip("/").removesuffix("/chat/completions")
        if requires_local_ai() and not _is_local(urls.origin(base)[1]):
            raise ModelUnavailable(f"WASPTUI_REQUIRE_LOCAL_AI forbids {base}, which is not a private address")
        self._url = f"{base}{'' if urlsplit(base).path else '/v1'}/chat/completions"
        self._headers = [("Content-Type", "application/json")]
        if config.api_key_env:
            if not (key := workspace.secret(config.api_key_env)):
                raise ModelUnavailable(f"{config.api_key_env} is not set, and [judge] names it")
            self._headers.append(("Authorization", f"Bearer {key.strip()}"))
        self._transports = Transports(Network(), None)

    def warm_up(self) -> None:
        pass

    async def reply(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        body = {
            "model": self._config.model,
            "max_tokens": _MAX_TOKENS,
            "temperature": 0,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
        }
        content = values.dumps(body).encode(errors="backslashreplace")
        request = Request(method="POST", url=self._url, headers=tuple(self._headers), content=content)
        try:
            response = await Exchange(request, Wire(self._transports, CookieJar(), Masker())).send(Settings())
            if response.status != 200:
                kind = ModelUnavailable if response.status in (401, 403, 404) else ModelError
                raise kind(f"{self._url} answered {response.status} {response.reason}: {response.text[:300]}")
            answer = response.json
        except (StepError, UnreadableBody) as error:
            raise ModelError(f"the model could not be asked: {error}") from None
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        if choice["finish_reason"] != "stop" or choice["message"].get("refusal"):
            raise ModelError(f"the model stopped early ({choice['finish_reason']})")
        read = usage.get("prompt_tokens") or 0
        if len(prompt) > _SHORTEST_WORTH_CUTTING and 0 < read * _MOST_CHARACTERS_A_TOKEN < len(prompt):
            raise ModelError(
                f"the server read only {read} tokens, so it cut the response; give it a longer context"
            )
        return Reply(
            choice["message"]["content"],
            answer.get("model") or self._config.model,
            read,
            usage.get("completion_tokens", 0),
        )

    async def close(self) -> None:
        await self._transports.close()


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal", ".lan", ".localhost"))
