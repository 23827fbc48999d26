"""What a run's own policy overrules in the files."""

import pytest
from support import Reply
from support.server import Server

from wasptui.core.api import Policy


async def test_only_the_environments_own_origins_are_reached(project, server):
    with Server() as other:
        server.on("/away", Reply({}, 302, headers={"Location": other.url}))
        login = {"type": "oauth2", "token_url": f"{other.url}/token", "client_id": "a", "client_secret": "b"}
        steps = ({}, {"url": other.url}, {"url": "/away", "follow_redirects": True}, {"auth": login})
        path, policy = project.collection(*steps), Policy(own_origins_only=True)
        ran = await project.run_files(path, policy=policy)
        assert (ran.outcomes, other.requests) == (["passed", "failed", "failed", "failed"], [])
        assert "add it to `origins` in [env.local]" in ran.errors
        project.configure(origins=[other.url])
        assert (await project.run_files(path, policy=policy)).outcomes[:3] == ["passed"] * 3


@pytest.mark.parametrize(("retries", "sent"), [(0, [1, 1, 1]), (1, [2, 3, 1])])
async def test_retries_replace_the_settings_and_repeat_no_write(project, server, retries, sent):
    paths = ("/read", "/own", "/write")
    for path in paths:
        server.on(path, Reply({}, 500))
    steps = ({"url": "/read"}, {"url": "/own", "retries": 2}, {"url": "/write", "method": "POST"})
    await project.run_files(project.collection(*steps, retries=5), policy=Policy(retries=retries))
    assert [server.targets.count(path) for path in paths] == sent
