"""The advice for a missing extra fits the way in which wasptui was installed."""

import json
import sys
from importlib import metadata

import pytest

from wasptui.core.errors import lacks_extra

WHEEL = {"url": "file:///in/w.whl", "archive_info": {}}
GIT = {"url": "https://example.test/w", "vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("source", "installer", "marker", "command"),
    [
        (WHEEL, "pip", "other", "-m pip install 'wasptui[load] @ file:///in/w.whl'"),
        (WHEEL, "uv", "other", "run uv pip install --python"),
        (WHEEL, "uv", "uv-receipt.toml", "run uv tool install --force 'wasptui[all] @ file:///in/w.whl'"),
        (
            GIT,
            "uv",
            "pipx_metadata.json",
            "pipx install --force 'wasptui[load] @ git+https://example.test/w@abc'",
        ),
        (None, "pip", "other", "in wasptui's source folder"),
    ],
)
def test_the_command_names_the_same_tool_and_source(
    tmp_path, monkeypatch, source, installer, marker, command
):
    (tmp_path / marker).touch()
    (tmp_path / "INSTALLER").write_text(installer)
    if source:
        (tmp_path / "direct_url.json").write_text(json.dumps(source))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.Distribution.at(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert command in lacks_extra("a load run", "load")
