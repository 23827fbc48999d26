"""Downloading a source to import."""

import asyncio
import re
from pathlib import Path
from urllib.parse import urlsplit

from wasptui.core import limits
from wasptui.core.collection.workspace import Environment, find_workspace
from wasptui.core.engine.connections import Connections
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, Problem, StepError
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.model.network import Network
from wasptui.core.model.steps import Settings
from wasptui.core.protocols.http.receiving import ReceivedBody, decompressed
from wasptui.core.protocols.http.sending import Exchange
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.cookies import CookieJar
from wasptui.core.protocols.network.transport import Head, Incoming
from wasptui.core.protocols.network.transports import Transports
from wasptui.core.protocols.open_channels import Channels
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets import scanning


class _Download(Exchange):
    """An exchange that stops at the size of the largest file that is read."""

    async def _read_body(self, incoming: Incoming, head: Head) -> ReceivedBody:
        content = bytearray()
        async for chunk in decompressed(incoming, header(head.headers, "content-encoding")):
            content += chunk
            if len(content) > limits.FILE_BYTES:
                raise StepError(f"larger than the limit of {limits.FILE_BYTES // limits.MB} MB")
        return ReceivedBody(bytes(content))


def fetch_text(url: str, out: Path, env: str | None) -> str:
    """Blocks, so not for a thread that has an event loop. Raises LoadError.

    On one of the environment's own origins, it travels as that environment's requests do.
    """
    workspace = find_workspace(out / "any.toml")
    is_new = env is not None and env not in workspace.environments  # the import may be about to make it
    target = Target(workspace, Environment() if is_new else workspace.environment(env))
    masker = target.masker
    try:
        urlsplit(url)
        masker.learn(scanning.in_url(url))
        response = asyncio.run(_get(url, target))
    except (StepError, ValueError) as error:
        # The advice on `timeout` is for a step.
        raise LoadError(Problem(masker.mask(str(error)).partition("; raise `timeout`")[0])) from None
    if why := _why_unusable(response):
        raise LoadError(Problem(why))
    try:
        return response.content.decode()
    except UnicodeDecodeError:
        raise LoadError(Problem("not UTF-8 text")) from None


def shown_url(url: str) -> str:
    """Without the parts that may hold a credential."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


async def _get(url: str, target: Target) -> Response:
    is_own = urls.origin(url) in target.home_origins | target.further_origins
    transports = Connections(target).transports if is_own else Transports(Network())
    settings = Settings(timeout=limits.FETCH_SECONDS, follow_redirects=True)
    context = SendContext(transports, CookieJar(), target.masker, settings, channels=Channels())
    try:
        return await _Download(Request(method="GET", url=url), context).send()
    finally:
        await transports.close()


def _why_unusable(response: Response) -> str | None:
    if response.status >= 300:
        return f"the answer is {response.summary}"
    if "html" in (header(response.headers, "content-type") or "") and response.content.lstrip().startswith(
        b"<"
    ):
        return "this is a web page; give the address of the file itself"
    return None
