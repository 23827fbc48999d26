"""The tools over MCP. The SDK's low-level server is used so that even a malformed call reaches the gate and its log."""

import asyncio
import os
import signal
import sys
from itertools import count
from typing import Any
from urllib.parse import unquote

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from wasptui.agent.gate import Gate, ToolReply
from wasptui.agent.guidance import INSTRUCTIONS, PROMPTS, format_reference
from wasptui.agent.tool import TOOLS, schema_of
from wasptui.agent.waiting import Wait
from wasptui.core import limits
from wasptui.version import __version__

_FORMAT, _COLLECTIONS, _LATEST_RUN = "wasptui://format", "wasptui://collections", "wasptui://runs/latest"
_JSON = "application/json"
PROGRESS_SECONDS = 2.0


class _Handlers:
    """Answers MCP requests for tools, resources and prompts."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._calls: set[asyncio.Task[ToolReply]] = set()

    async def _call(self, name: str, arguments: dict[str, Any], wait: Wait | None = None) -> ToolReply:
        """In a task of its own: the SDK cancels again at every await, which would cut a run's clean-up short."""
        task = asyncio.create_task(self._gate.call(name, arguments, wait))
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        try:
            return await asyncio.shield(task)
        finally:
            if not task.cancelling():
                task.cancel()

    async def end_calls(self) -> None:
        tasks = [*self._calls, *self._gate.left_running]
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=5)

    async def list_tools(self, *_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=schema_of(tool.arguments),
                    output_schema=schema_of(tool.result),
                    annotations=types.ToolAnnotations(
                        read_only_hint=tool.scope is None,
                        destructive_hint=tool.scope == "run",
                        open_world_hint=tool.scope == "run",
                    ),
                )
                for tool in TOOLS.values()
            ]
        )

    async def call_tool(
        self, context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        wait = Wait(limits.AGENT_WAIT_SECONDS)
        reporting = asyncio.create_task(_report_progress(context, wait))
        try:
            reply = await self._call(request.name, request.arguments or {}, wait)
        finally:
            reporting.cancel()
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=reply.text)]
        return types.CallToolResult(
            content=content, structured_content=reply.data, is_error=reply.data is None
        )

    async def list_resources(self, *_: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(uri=_FORMAT, name="The collection format", mime_type="text/markdown"),
                types.Resource(uri=_COLLECTIONS, name="The collections", mime_type=_JSON),
                types.Resource(uri=_LATEST_RUN, name="The latest run", mime_type=_JSON),
            ]
        )

    async def list_resource_templates(self, *_: Any) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(
            uri_template=_COLLECTIONS + "/{+id}", name="One collection", mime_type=_JSON
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read_resource(
        self, _: Any, request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        uri = str(request.uri)
        if uri == _FORMAT:
            return _contents(uri, format_reference(), "text/markdown")
        tool = {_COLLECTIONS: "list_collections", _LATEST_RUN: "get_run"}.get(uri, "get_collection")
        name = unquote(uri.removeprefix(f"{_COLLECTIONS}/"))
        reply = await self._call(tool, {"collection": name} if tool == "get_collection" else {})
        if reply.data is None:
            raise MCPError(types.INVALID_PARAMS, reply.text)
        return _contents(uri, reply.text, _JSON)

    async def list_prompts(self, *_: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(name=name, description=purpose, arguments=[types.PromptArgument(name=argument)])
                for name, (purpose, argument, _) in PROMPTS.items()
            ]
        )

    async def get_prompt(self, _: Any, request: types.GetPromptRequestParams) -> types.GetPromptResult:
        if request.name not in PROMPTS:
            raise MCPError(types.INVALID_PARAMS, f"the prompts are {', '.join(PROMPTS)}")
        _, argument, text = PROMPTS[request.name]
        given = (request.arguments or {}).get(argument) or ("" if argument == "run_id" else "all of it")
        content = types.TextContent(type="text", text=text.format(given))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


async def _report_progress(context: ServerRequestContext[Any], wait: Wait) -> None:
    """The number is the seconds so far, since it must grow each time, also while one step is slow."""
    for beat in count(1):
        await asyncio.sleep(PROGRESS_SECONDS)
        await context.session.report_progress(
            beat * PROGRESS_SECONDS, message=str(wait.progress or "working")
        )


def _contents(uri: str, text: str, media_type: str) -> types.ReadResourceResult:
    contents = types.TextResourceContents(uri=uri, text=text, mime_type=media_type)
    return types.ReadResourceResult(contents=[contents])


async def serve(gate: Gate) -> None:
    handlers = _Handlers(gate)
    server: Server[Any] = Server(
        "wasptui",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    stopping = asyncio.create_task(_exit_when(stop, handlers))
    try:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
    except* BrokenPipeError:
        sys.unraisablehook = lambda _: None  # the client has left, and the SDK's writer cannot be flushed
    finally:
        await handlers.end_calls()
        stopping.cancel()


async def _exit_when(stop: asyncio.Event, handlers: _Handlers) -> None:
    await stop.wait()
    await handlers.end_calls()
    os._exit(130)  # an orderly exit would wait for the thread that reads standard input
