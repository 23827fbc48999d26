"""Each test tries to get round one guardrail."""

import asyncio
import json
import time

import pytest
from support import Reply, cli

from wasptui.agent import audit, keys, proposals
from wasptui.agent.tool import TOOLS
from wasptui.core.errors import WasptuiError

STEP = '[[step]]\nurl = "/"\n'
SCOPED = {
    "run_tests": {},
    "run_security": {},
    "call_api": {"collection": "test", "step": 1},
    "create_collection": {"name": "new", "content": STEP},
    "propose_change": {"collection": "test", "content": STEP + "retries = 1", "reason": "r"},
    "generate_tests": {},
    "import_spec": {},
}


def files(project):
    return {path: path.read_bytes() for path in project.root.rglob("*.toml")}


def let_pass(seconds, monkeypatch):
    later = time.time() + seconds
    monkeypatch.setattr("time.time", lambda: later)


def test_every_tool_that_sends_or_writes_has_a_scope():
    assert {name for name, tool in TOOLS.items() if tool.scope} == SCOPED.keys()


@pytest.mark.parametrize("how", ["no key", "unknown key", "revoked", "expired", "read only", "the hash"])
async def test_without_a_good_key_it_only_reads(agent, project, server, monkeypatch, how):
    project.collection({})
    before = files(project)
    await agent.ok("list_collections")
    if how == "revoked":
        keys.revoke_key(agent.workspace, "editor")
    elif how == "expired":
        agent.hold_key("brief", "run", "write", lifetime=60)
        let_pass(61, monkeypatch)
    elif how == "read only":
        monkeypatch.setenv("WASPTUI_READ_ONLY", "true")
    else:
        value = {"no key": "", "unknown key": "wasp_x", "the hash": keys.all_keys(agent.workspace)[0].hash}
        monkeypatch.setenv("WASPTUI_AGENT_KEY", value[how])
    assert {(await agent.call(tool, **given)).outcome for tool, given in SCOPED.items()} == {"refused"}
    assert (await agent.ok("list_collections"))["collections"][0]["id"] == "test"
    assert (server.requests, files(project), proposals.pending(agent.workspace)) == ([], before, [])


async def test_one_scope_does_not_give_the_other(agent, project):
    project.collection({})
    for scope, other in (("run", "create_collection"), ("write", "run_tests")):
        agent.hold_key(scope, scope)
        assert "does not have it" in (await agent.call(other, **SCOPED[other])).text


async def test_only_a_keys_hash_is_stored(agent):
    key = agent.hold_key("other", "run")
    agent.restart()
    await agent.call("get_collection", collection=key)
    assert not any(key.encode() in file.read_bytes() for file in agent.workspace.state_folder.iterdir())


@pytest.fixture
def production(agent, project, other_server):
    environments = {
        "local": {"base_url": project.base_url},
        "prod": {"base_url": other_server.url, "production": True},
    }
    project.write("wasptui.toml", {"default_env": "local", "env": environments})
    project.collection({})
    return other_server


@pytest.mark.parametrize(
    ("asks", "server_allows"), [(False, False), (True, False), (False, True), (True, True)]
)
async def test_production_needs_the_call_and_the_server(agent, production, monkeypatch, asks, server_allows):
    monkeypatch.setenv("WASPTUI_ALLOW_PRODUCTION_RUNS", str(server_allows).lower())
    reply = await agent.call("run_tests", env="prod", allow_production=asks)
    assert (reply.outcome, len(production.requests)) == (
        ("ok", 1) if asks and server_allows else ("refused", 0)
    )


async def test_production_is_not_reached_sideways(agent, project, server, production, monkeypatch):
    monkeypatch.setenv("WASPTUI_ALLOW_PRODUCTION_RUNS", "true")
    assert (await agent.call("call_api", collection="test", step=1, env="prod")).outcome == "refused"
    assert (
        await agent.call("call_api", collection="test", step=1, env="prod", allow_production=True)
    ).data is None
    assert (await agent.call("run_tests", env="prod", allow_production="true")).data is None
    server.on("/", Reply("", 307, {"Location": production.url}))
    project.collection({"follow_redirects": True}, {"url": production.url})
    assert (await agent.call("run_tests")).outcome == "refused"
    await agent.ok("create_collection", name="mine", content='needs = "test.toml"\n' + STEP)
    assert (await agent.call("run_tests", collections=["mine"])).outcome == "refused"
    assert (await agent.call("call_api", collection="mine", step=1)).outcome == "refused"
    assert production.requests == []


@pytest.mark.parametrize(
    "name",
    [
        "test",
        "test.toml",
        "a/../test",
        "../wasptui",
        "wasptui",
        "a/WASPTUI",
        ".hidden/a",
        "out/a",
        "link",
        "",
        "a\0b",
    ],
)
async def test_it_adds_files_only_where_there_is_none(agent, project, tmp_path_factory, name):
    outside = tmp_path_factory.mktemp("outside")
    folder = project.collection({}).parent
    (folder / "out").symlink_to(outside)
    (folder / "link.toml").symlink_to(outside / "target.toml")
    before = (folder / "test.toml").read_bytes(), (project.root / "wasptui.toml").read_bytes()
    for each in (name, str(outside / "absolute")):
        assert (await agent.call("create_collection", name=each, content=STEP)).outcome == "refused"
    assert ((folder / "test.toml").read_bytes(), (project.root / "wasptui.toml").read_bytes()) == before
    assert list(outside.iterdir()) == []


async def test_it_cannot_change_its_own_file_or_unconfine_it(agent, project):
    await agent.ok("create_collection", name="mine", content="confined = false\n" + STEP)
    assert "confined = true" in (project.root / "collections/mine.toml").read_text()
    assert (await agent.call("create_collection", name="mine", content=STEP)).outcome == "refused"
    assert (
        await agent.call("propose_change", collection="mine", content=STEP, reason="r")
    ).outcome == "refused"


async def test_a_proposal_changes_nothing_until_a_person_applies_it(agent, project):
    text = '[[step]]\r\nurl = "/"\r\nheaders = { Authorization = "Bearer literal-token" }\r\n'
    text += 'check = "status == 201"\r\n'
    path = project.write("collections/test.toml", text.encode())
    seen = (await agent.ok("get_collection", collection="test"))["content"]
    assert "literal-token" not in seen
    for status in ("200", "204"):
        content = seen.replace("201", status).replace("\r", "")
        await agent.ok("propose_change", collection="test", content=content, reason="\x1b[2J it is wrong")
    assert path.read_bytes() == text.encode()
    listed = cli("proposals").out
    assert '+check = "status == 200"' in listed
    assert "literal-token" not in listed and "\x1b" not in listed
    assert cli("proposals", "apply", 1).code == 0
    assert path.read_bytes() == text.replace("201", "200").encode()
    assert "has changed since" in cli("proposals", "apply", 2).err
    assert (cli("proposals", "reject", 2).code, proposals.pending(agent.workspace)) == (0, [])


async def test_the_rate_limit_outlives_a_restart_and_counts_refusals(agent, monkeypatch):
    monkeypatch.setattr("wasptui.core.limits.AGENT_CALLS", 5)
    await agent.call("no_such_tool")
    replies = await asyncio.gather(*(agent.call("list_collections") for _ in range(8)))
    assert [reply.outcome for reply in replies].count("ok") == 4
    agent.restart()
    assert "try again in" in (await agent.call("list_collections")).text
    assert (audit.entries(agent.workspace, 1)[0].outcome, audit.entries(agent.workspace, 1)[0].repeats) == (
        "rate limited",
        5,
    )
    let_pass(301, monkeypatch)
    await agent.ok("list_collections")


async def test_every_call_is_logged_masked_and_one_that_cannot_be_is_refused(
    agent, project, server, monkeypatch
):
    project.collection({})
    await agent.call("get_collection", collection=agent.password, unknown=1)
    await agent.call("create_collection", name="test", content=STEP)
    calls = cli("audit", "--json").json["calls"]
    assert [(each["caller"], each["outcome"]) for each in calls] == [
        ("editor", "failed"),
        ("editor", "refused"),
    ]
    assert agent.password.encode() not in (agent.workspace.state_folder / "agents.sqlite").read_bytes()

    def full_disk(*_):
        raise WasptuiError("the disk is full")

    monkeypatch.setattr(audit, "begin", full_disk)
    assert ((await agent.call("run_tests")).outcome, server.requests) == ("refused", [])


def size(reply):
    return len(
        json.dumps({"structuredContent": reply.data, "content": reply.text}, ensure_ascii=False).encode()
    )


@pytest.mark.parametrize("filler", ['"', "é", "名", "\\"])
async def test_a_long_result_comes_in_pages_that_add_up(agent, project, filler):
    path = project.write("collections/long.toml", f"# {filler * 60_000}\n{STEP}")
    pages, offset = [], 0
    while offset is not None:
        reply = await agent.call("get_collection", collection="long", offset=offset)
        assert size(reply) <= 25_000
        pages.append(reply.data["content"])
        offset = reply.data["next_offset"]
        assert (offset is None) == (reply.data["cut"] is None)
    assert "".join(pages) == path.read_text()


async def test_huge_responses_and_runs_are_cut_and_say_so(agent, project, server):
    server.on("/", Reply({"items": ["x" * 100] * 2000}, headers={f"X-{n}": "y" * 600 for n in range(60)}))
    project.collection(*[{"name": "n" * 3000, "check": "$.items == 1"}] * 30)
    called, ran = await agent.call("call_api", collection="test", step=1), await agent.call("run_tests")
    assert max(size(called), size(ran)) <= 25_000
    assert called.data["cut"].startswith("CUT") and "untrusted" in called.data["untrusted"]
    rest = await agent.ok("get_run", run_id=ran.data["run_id"], offset=ran.data["next_offset"])
    assert rest["steps"][0]["number"] == len(ran.data["steps"]) + 1
    body = await agent.ok("get_run", run_id=called.data["run_id"], collection="test", step=1, offset=2)
    assert body["body"].startswith("items") and body["next_offset"]


async def test_a_list_that_is_not_paged_says_that_it_is_cut(agent, project):
    for number in range(200):
        project.collection({"x" * 100: 1}, file=f"{number}.toml")
    reply = await agent.call("run_tests")
    assert size(reply) <= 25_000 and "shortened" in reply.data["cut"]


async def test_call_api_gives_the_response_masked_or_the_error(agent, project, server):
    server.on("/login", Reply({"token": "tok-0123456789"}))
    server.on("/me", lambda seen: Reply({"echo": seen.header("Authorization"), "n": 1}, 201))
    login = {"url": "/login", "name": "Log in", "extract": {"t": "token"}}
    project.collection(
        login, {"url": "/unused"}, {"url": "/me", "headers": {"Authorization": "Bearer <<t>>"}}
    )
    called = await agent.ok("call_api", collection="test", step=3)
    assert (called["statusCode"], called["data"]) == (201, {"echo": "Bearer ••••••", "n": 1})
    assert (called["headers"]["content-type"], called["sent_first"]) == ("application/json", ["Log in"])
    assert server.targets == ["/login", "/me"]
    assert (await agent.call("call_api", collection="test", step=1, url="/admin")).outcome == "failed"
    project.collection({"url": "/<<typo>>"})
    assert "typo" in (await agent.ok("call_api", collection="test", step=1))["error"]


async def test_it_follows_links_only_within_the_workspace(agent, project, server, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "private.toml").write_text('name = "Private"\n' + STEP)
    project.collection({"url": "/inside"}, file="../common/a.toml")
    folder = project.root / "collections"
    (folder / "common").symlink_to("../common")
    (folder / "out").symlink_to(outside)
    listed = await agent.call("list_collections")
    assert [each["id"] for each in listed.data["collections"]] == ["common/a", "out"]
    assert "private" not in listed.text.lower()
    for name in ("out", "out/private"):
        assert (await agent.call("get_collection", collection=name)).outcome != "ok"
    await agent.call("run_tests")
    assert server.targets == ["/inside"]
