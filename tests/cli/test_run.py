"""`wasptui run`: what it selects, and its exit codes."""

import json
import signal

import pytest
from support import Hang, cli, start_cli


@pytest.mark.parametrize(("check", "code"), [("status == 200", 0), ("status == 201", 1)])
def test_the_exit_code_follows_the_steps(project, check, code):
    project.collection({"check": check}, {})
    assert cli("run").code == code


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--env", "nope"], "unknown environment `nope`; it has local"),
        (["--env", "locl"], "did you mean `local`"),
        (["empty"], "empty: no collections here"),
        (["missing.toml"], "missing.toml: cannot be read"),
        (["x" * 300], "File name too long"),
        (["stepless.toml"], "there is no [[step]] to run"),
        (["wasptui.toml"], "no collections here"),
        (["--base-url", ""], "--base-url: is empty"),
        (["--base-url", "<<a | >>"], "To send it as text"),
        (["-j", "0"], "must be a whole number"),
        (["--var", "novalue"], "must look like name=value"),
        (["--no-such-option"], "unrecognized arguments"),
    ],
)
def test_nothing_runs_and_the_cause_is_given(project, server, arguments, says):
    project.collection({})
    project.write("stepless.toml", 'name = "x"')
    (project.root / "empty").mkdir()
    finished = cli("run", *arguments)
    assert (finished.code, server.requests) == (2, [])
    assert says in finished.err


def test_with_no_collections_folder_init_is_suggested(project):
    finished = cli("run")
    assert (finished.code, "wasptui init" in finished.err) == (2, True)


def test_a_broken_file_does_not_keep_the_good_ones_from_running(project, server):
    project.collection({"url": "/good"})
    project.write("collections/broken.toml", '[[step]]\nurll = "/"')
    finished = cli("run")
    assert (finished.code, server.targets) == (2, ["/good"])
    assert "collections/broken.toml:2: unknown key `urll` in step; did you mean `url`?" in finished.err
    assert '2 | urll = "/"' in finished.err
    assert "1 passed, 1 file could not run" in finished.out


def test_the_default_folder_is_the_workspaces_from_anywhere_inside(project, server, monkeypatch):
    project.collection({"url": "/top"})
    monkeypatch.chdir(project.collection({"url": "/deep"}, file="sub/a.toml").parent)
    assert (cli("run", "-j", "1").code, server.targets) == (0, ["/top", "/deep"])


def test_paths_choose_and_each_file_runs_once(project, server):
    a, b, _ = (project.collection({"url": f"/{name}"}, file=f"{name}.toml") for name in "abc")
    assert (cli("run", b, "-j", "1", a, b).code, server.targets) == (0, ["/b", "/a"])


def test_paths_in_two_workspaces_are_refused(project, server):
    project.write("collections/inner/wasptui.toml", "")
    finished = cli("run", project.collection({}), project.collection({}, file="inner/a.toml"))
    assert (finished.code, server.requests) == (2, [])
    assert "different workspaces" in finished.err


def test_env_and_var(project, server, other_server):
    environments = {
        "a": {"base_url": server.url},
        "b": {"base_url": other_server.url, "vars": {"x": 1, "y": 2}},
    }
    project.write("wasptui.toml", {"default_env": "a", "env": environments})
    project.collection({"url": "/<<x>>/<<y>>"})
    assert (cli("run", "--env", "b", "--var", "y=a=b").code, other_server.targets) == (0, ["/1/a%3Db"])


def test_base_url_replaces_every_other(project, server, other_server):
    project.collection({}, base_url=server.url)
    assert cli("run", "--base-url", f"{other_server.url}/v2").code == 0
    assert (server.targets, other_server.targets) == ([], ["/v2/"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_still_reports(project, server, number):
    server.on("/slow", Hang())
    project.collection({}, {"url": "/slow"})
    with start_cli("run", "--report-json", "-") as process:
        server.wait_for_requests(2)
        process.send_signal(number)
        out, err = process.communicate(timeout=30)
    report = json.loads(out)
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert (report["status"], report["passed"], report["steps_passed"]) == ("interrupted", False, 1)
