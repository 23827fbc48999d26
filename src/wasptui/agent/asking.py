"""The same tools in a loop with Claude, for people with no MCP client."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wasptui.agent.gate import Gate
from wasptui.agent.guidance import INSTRUCTIONS, format_reference
from wasptui.agent.tool import TOOLS, schema_of
from wasptui.core import limits
from wasptui.core.collection.workspace import JudgeConfig, Workspace
from wasptui.core.judge.claude import Claude
from wasptui.core.judge.provider import ModelError

_TURN_SECONDS = 600
_STYLE = "Work without asking questions. End with a short summary in plain text, for a terminal."

Show = Callable[[str, str], object]  # a line, and its role


async def ask(
    goal: str,
    workspace: Workspace,
    gate: Gate,
    show: Show,
    turns: int = limits.AGENT_TURNS,
    model: str | None = None,
) -> None:
    """Cancel it at any time. Raises ModelError unless the model ends the conversation itself."""
    own = JudgeConfig() if workspace.judge.is_self_hosted else workspace.judge
    claude = Claude(replace(workspace, judge=own._replace(model=model or own.model)), is_judge=False)
    mask = workspace.teach_secrets(gate.masker).mask
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": schema_of(tool.arguments)}
        for tool in TOOLS.values()
    ]
    system = f"{INSTRUCTIONS}\n{_STYLE}\n\n{format_reference()}"
    messages: list[dict[str, Any]] = [{"role": "user", "content": mask(goal)}]
    try:
        for _ in range(turns):
            stop_reason, blocks = await _turn(claude, system=system, messages=messages, tools=tools)
            for block in blocks:
                if block["type"] == "text":
                    for line in mask(block["text"]).split("\n"):
                        show(line, "plain")
            if stop_reason == "end_turn":
                return
            calls = [block for block in blocks if block["type"] == "tool_use"]
            if stop_reason != "tool_use" or not calls:  # a call that was cut short is never made
                raise ModelError(f"the model stopped early ({stop_reason})")
            results = [await _call(gate, call, show) for call in calls]
            messages += ({"role": "assistant", "content": blocks}, {"role": "user", "content": results})
        raise ModelError(f"stopped at the cap of {turns} turns, before the model had finished")
    finally:
        await claude.close()


async def _turn(claude: Claude, **request: Any) -> tuple[str | None, list[dict[str, Any]]]:
    needed = {"text": ("text",), "tool_use": ("id", "name", "input")}
    try:
        message = await claude.create(_TURN_SECONDS, **request)
        blocks = [block.to_dict(warnings=False) for block in message.content]
        if any(block.get(key) is None for block in blocks for key in needed.get(str(block["type"]), ())):
            raise ValueError("a block is not whole")
        return message.stop_reason, blocks
    except ValueError, TypeError, AttributeError, LookupError:
        raise ModelError("the model's answer could not be read") from None


async def _call(gate: Gate, call: dict[str, Any], show: Show) -> dict[str, Any]:
    arguments = call["input"] if isinstance(call["input"], dict) else {"input": call["input"]}
    show(f"→ {call['name']} {gate.preview(arguments, 120) if arguments else ''}".rstrip(), "strong")
    reply = await gate.call(str(call["name"]), arguments)
    if reply.data is None or reply.summary:
        show(f"  {reply.summary if reply.data else reply.text}", "dim" if reply.data else "failed")
    is_error = reply.data is None
    return {"type": "tool_result", "tool_use_id": call["id"], "content": reply.text, "is_error": is_error}
