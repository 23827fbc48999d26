"""MCP servers on loopback: one built on the official SDK, and a scripted one of an earlier revision."""

import json
from contextlib import contextmanager
from typing import Annotated, Literal

from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel, Field

from support.asgi import on_uvicorn
from support.server import Reply


class Sum(BaseModel):
    total: int


class Place(BaseModel):
    city: str
    kind: Literal["home", "work"]
    floor: int | None = None


def _shop():
    shop = MCPServer("shop", log_level="CRITICAL")

    @shop.tool()
    def add(a: int, b: int) -> Sum:
        """Add two numbers."""
        return Sum(total=a + b)

    @shop.tool()
    def deliver(to: Place, items: list[str], note: str = "") -> str:
        return f"{len(items)} to {to.city}"

    @shop.tool()
    def stock(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @shop.tool()
    def explode() -> str:
        raise ValueError("out of stock")

    @shop.tool()
    async def count(ctx: Context) -> str:
        for done in range(3):
            await ctx.report_progress(done, 3)
        return "counted"

    @shop.resource("shop://motto")
    def motto() -> str:
        return "fresh"

    return shop


@contextmanager
def sdk_server(**options):
    """Gives the URL."""
    with on_uvicorn(_shop().streamable_http_app(**options)) as url:
        yield f"{url}/mcp"


def reply(seen, status=200, headers=(), **members):
    return Reply({"jsonrpc": "2.0", "id": seen.json.get("id"), **members}, status, headers)


def events(*messages):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in messages)


class Scripted:
    """It has sessions, and one tool, `pay`. `on` gives a method, or GET, a function from the request to its reply."""

    def __init__(self, server, output_schema=None):
        self.live = set()
        tool = {"name": "pay", "inputSchema": {"type": "object"}}
        tool |= {"outputSchema": output_schema} if output_schema else {}
        self.on = {
            "tools/list": lambda seen: reply(seen, result={"tools": [tool]}),
            "tools/call": lambda seen: reply(seen, result={"content": []}),
            "ping": lambda seen: reply(seen, result={}),
        }
        self._server = server
        server.on("*", self.answer)

    @property
    def heard(self):
        return [self._name(seen) for seen in self._server.requests]

    def _name(self, seen):
        return seen.json.get("method", "reply") if seen.body else seen.method

    def answer(self, seen):
        name, session = self._name(seen), seen.header("Mcp-Session-Id")
        if name == "initialize" and name not in self.on:
            self.live.add(session := f"session-{len(self._server.requests)}-7f3a91c2")
            return reply(seen, headers={"Mcp-Session-Id": session}, result={"protocolVersion": "2025-03-26"})
        if name != "initialize" and session not in self.live:
            return Reply("no such session", 404 if session else 400)
        return self.on.get(name, lambda _: Reply(status=202))(seen)
