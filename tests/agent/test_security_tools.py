from support import Hang, Reply

from wasptui.agent.waiting import Wait

DATA = Reply({"total": 5})
STEP = {"name": "Orders", "auth": {"type": "basic", "username": "ada", "password": "<<password>>"}}


async def test_only_its_own_scope_starts_one_and_any_agent_reads_it(agent, project, server):
    server.on("/", DATA)
    project.collection(STEP)
    assert ((await agent.call("run_security")).outcome, server.requests) == ("refused", [])
    agent.hold_key("checker", "security")
    started = await agent.ok("run_security")
    assert (started["status"], started["findings"][0]["rule"]) == ("failed", "no-auth")
    agent.hold_key("reader")
    assert [run["source"] for run in (await agent.ok("list_security_runs"))["runs"]] == ["agent checker"]
    read = await agent.ok("get_security_run", run_id=started["run_id"], finding=1)
    assert (read["findings"], read["exchanges"]["probe"]["status"]) == (started["findings"], 200)


async def test_never_on_production(agent, project, server, other_server, monkeypatch):
    monkeypatch.setenv("WASPTUI_ALLOW_PRODUCTION_RUNS", "true")
    environments = {
        "dev": {"base_url": server.url},
        "live": {"base_url": other_server.url, "production": True},
    }
    project.write("wasptui.toml", {"default_env": "dev", "env": environments})
    project.collection({"url": other_server.url})
    agent.hold_key("checker", "security")
    replies = [await agent.call("run_security", **{key: "live"}) for key in ("env", "other_env")]
    assert [each.outcome for each in replies] == ["refused", "refused"]
    assert ((await agent.ok("run_security"))["status"], other_server.requests) == ("incomplete", [])


async def test_a_long_one_goes_on_and_no_second_is_started(agent, project, server):
    server.on("/", slow := Hang(), DATA)
    project.collection(STEP)
    agent.hold_key("checker", "security")
    running = (await agent.gate.call("run_security", {}, Wait(0))).data
    assert running["status"] == "running"
    assert "get_security_run" in (await agent.call("run_security")).text
    slow.release(DATA)
    assert (await agent.ok("get_security_run", run_id=running["run_id"]))["status"] == "failed"
