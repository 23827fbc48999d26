import asyncio
import time

from support import Hang, Reply, cli, start_cli

from wasptui.core.reports.progress import publish, runs_in_progress


def once_running(served, url, done):
    for _ in range(600):
        answer = served.get(url).json()
        if "progress" in answer and answer["progress"]["steps_passed"] == done:
            return answer
        time.sleep(0.05)
    raise AssertionError(answer)


def test_a_triggered_run_shows_how_far_it_is(serve, project, server):
    server.on("/slow", Hang())
    project.collection({"url": "/<<n>>", "for_each": {"n": [1, 2]}}, {"url": "/slow"}, {})
    served = serve()
    answer = once_running(served, served.trigger("").json()["status_url"], 2)
    assert answer["progress"] == {"steps_total": 4, "steps_passed": 2, "steps_failed": 0, "steps_skipped": 0}
    assert "2 of 4 steps done" in served.get(answer["report_url"]).text


def test_so_does_one_that_the_command_began(serve, project, server):
    server.on("/slow", hang := Hang())
    project.collection({}, {"url": "/slow"})
    project.collection({}, file="private.toml")
    served = serve()
    with start_cli("run") as process:
        try:
            whole = once_running(served, served.folder("status"), 2)
            own = served.get(served.link("status")).json()
            page = served.get(served.link("report")).text
            assert (own["run_id"], "1 of 2 steps done" in page) == (whole["run_id"], True)
            assert ("private" in page, "private.toml" in served.get(whole["report_url"]).text) == (
                False,
                True,
            )
            assert f'content="2; url={own["report_url"].rpartition("/")[2]}"' in page
            assert served.get(own["status_url"] + "?wait=0.05").status_code == 202
        finally:
            hang.release(Reply({}, 404))
        ended = served.get(own["status_url"] + "?wait=20")
        assert (ended.status_code, ended.json()["steps_failed"], process.wait(30)) == (422, 1, 1)
    assert list((project.root / ".wasptui/running").iterdir()) == []


def test_repetitions_count_as_steps_to_do(serve, server):
    server.on("/", Reply({}), Reply({}), Hang())
    served = serve()
    with start_cli("run", "--repeat", "5") as process:
        try:
            assert once_running(served, served.link("status"), 2)["progress"]["steps_total"] == 5
        finally:
            process.kill()


def test_a_killed_run_is_neither_running_nor_passed(serve, project, server):
    server.on("/", Reply({}), Hang())
    served = serve()
    earlier = served.trigger().json()
    with start_cli("run") as process:
        try:
            running = once_running(served, served.link("status"), 0)
        finally:
            process.kill()
    assert served.get(running["status_url"] + "?wait=20").status_code == 404
    assert "may have been killed" in served.get(running["report_url"]).text
    assert served.get(served.link("status")).json() == earlier
    assert list((project.root / ".wasptui/running").iterdir()) == []


async def test_the_file_is_there_only_while_it_is_published(project):
    workspace, progress = project.target().workspace, {"version": 1, "run_id": "a", "started": ""}
    workspace.make_state_folder()
    publishing = asyncio.create_task(publish(workspace, lambda: progress))
    await asyncio.sleep(0)
    assert runs_in_progress(workspace) == [progress]
    publishing.cancel()
    await asyncio.wait([publishing])
    assert runs_in_progress(workspace) == []


def test_a_workspace_with_no_links_gets_no_progress_file(project):
    project.collection({"mock": {}, "delay": 1.1})
    assert (cli("run").code, (project.root / ".wasptui/running").exists()) == (0, False)
