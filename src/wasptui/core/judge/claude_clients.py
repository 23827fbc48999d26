"""The SDK's client for each service that hosts Claude, logged in. Importing this takes over a second."""

import os
from importlib import import_module
from typing import Any

import anthropic

from wasptui.core.collection.workspace import Workspace
from wasptui.core.errors import lacks_extra
from wasptui.core.judge.provider import ModelUnavailable, read_key

type Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

_NO_RETRIES: dict[str, Any] = {"max_retries": 0}  # the SDK would retry each call on its own


def open_client(workspace: Workspace, advice: str) -> Client:
    """The SDK reads the process environment itself. Keys are handed to it, since they may be in .env."""
    import_module("anthropic.resources.messages")  # which the SDK would leave until the first call
    match workspace.judge.provider:
        case "bedrock":
            return _bedrock(workspace)
        case "vertex":
            return _vertex(workspace)
        case _:
            return _anthropic(workspace, advice)


def _anthropic(workspace: Workspace, advice: str) -> Client:
    key = read_key(workspace, "ANTHROPIC_API_KEY")
    token = None if key else read_key(workspace, "ANTHROPIC_AUTH_TOKEN")
    # Federation names the workspace when it gets its token, and the SDK does that itself.
    workspace_id = read_key(workspace, "ANTHROPIC_WORKSPACE_ID") if key or token else None
    headers = {"anthropic-workspace-id": workspace_id} if workspace_id else None
    client = anthropic.AsyncAnthropic(api_key=key, auth_token=token, default_headers=headers, **_NO_RETRIES)
    sent = {name.lower() for name in client.default_headers | client.auth_headers}
    if not (client.credentials or sent & {"authorization", "x-api-key"}):
        raise ModelUnavailable(f"ANTHROPIC_API_KEY is not set; put it in the environment or .env{advice}")
    return client


def _bedrock(workspace: Workspace) -> Client:
    key = read_key(workspace, "AWS_BEARER_TOKEN_BEDROCK")
    if not key:
        _require_extra("bedrock", "boto3")
    try:
        client = anthropic.AsyncAnthropicBedrock(
            api_key=key, aws_region=workspace.judge.region, **_NO_RETRIES
        )
    except ValueError:
        raise ModelUnavailable("Bedrock needs `region` in [judge], or AWS_REGION") from None
    client.api_key = key  # the SDK would take an empty variable, as CI gives for a missing one, for a key
    return client


def _vertex(workspace: Workspace) -> Client:
    _require_extra("vertex", "google.auth.transport.requests")
    region = workspace.judge.region or os.environ.get("CLOUD_ML_REGION") or "global"
    project = workspace.judge.project or os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID")
    if not project:
        raise ModelUnavailable("Vertex needs `project` in [judge], or ANTHROPIC_VERTEX_PROJECT_ID")
    return anthropic.AsyncAnthropicVertex(region=region, project_id=project, **_NO_RETRIES)


def _require_extra(extra: str, module: str) -> None:
    try:
        import_module(module)
    except ImportError:
        raise ModelUnavailable(lacks_extra(f"logging in to {extra.title()}", extra)) from None
