"""What `wasptui run` prints."""

import os
import pty
import re
import socket
from contextlib import suppress

import pytest
from support import Hang, Reply, cli, start_cli, verdict


def test_badges_notes_and_totals(project, server):
    server.on("/flaky", Reply(status=503), Reply({"id": 1}))
    project.collection(
        {"name": "Flaky", "url": "/flaky", "extract": {"id": "id", "gone": "gone"}},
        {"name": "Quote", "mock": {"note": "the vendor is down"}},
        {"name": "Later", "url": "/<<gone>>"},
        name="Shop",
    )
    out = cli("run").out
    assert "Shop  collections/test.toml" in out
    assert re.search(r"✗ 1 Flaky +200 .* RETRY 1  → id", out)
    assert re.search(r"✓ 2 Quote +200 +MOCK  the vendor is down", out)
    assert re.search(r"– 3 Later +skipped: `gone` has no value", out)
    assert "1 passed, 1 failed, 1 skipped" in out


def test_a_failed_check_shows_its_line_and_both_sides(project, server):
    server.on("/", Reply({"total": "42"}))
    project.write(
        "collections/a.toml", '[[step]]\nurl = "/"\ncheck = [\n"status == 200",\n"$.total == 42",\n]'
    )
    shown = r'\$.total == 42  collections/a.toml:5\n +actual +string "42".*\n +expected +number 42\n'
    assert re.search(shown, cli("run").out)


@pytest.mark.parametrize("said", ["pass", "fail"])
def test_the_models_reasoning_is_shown(project, claude, said):
    claude.answers(verdict(said, "The id is there."))
    project.collection({"assert": "it has an id"})
    assert "The id is there." in cli("run").out


def test_control_characters_are_spelled_out(project, server):
    nasty = "[bold]\x1b[2J\x9b\x00"
    server.on("/", Reply(nasty))
    project.collection({"name": nasty, "check": "body is empty"}, {"mock": {"note": nasty}}, name=nasty)
    finished = cli("run", "--report-json", "-")
    assert not re.search("[\x00\x1b\x9b]", finished.out + finished.err)
    assert finished.err.count("[bold]") == 4


def test_collections_do_not_interleave(project, server):
    held = Hang()
    server.on("/held", held)
    server.on("/release", lambda _: held.release() or Reply())
    project.collection({"name": "a1", "url": "/held"}, {"name": "a2"}, file="a.toml")
    project.collection({"name": "b1"}, {"name": "b2", "url": "/release"}, file="b.toml")
    assert re.findall(r"✓ \d (\w+)", cli("run").out) == ["a1", "a2", "b1", "b2"]


def test_a_pipe_gets_each_step_as_it_ends_and_may_close_early(project, server):
    server.on("/held", held := Hang())
    project.collection({"name": "First"}, {"url": "/held"}, {"url": "/clean-up"})
    with start_cli("run") as process:
        lines = [process.stdout.readline() for _ in range(2)]
        process.stdout.close()
        held.release()
        assert (process.stderr.read(), process.wait(30)) == ("", 0)
    assert lines[1].startswith("  ✓ 1 First")
    assert server.last.target == "/clean-up"


@pytest.mark.parametrize(("no_color", "is_fancy"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_and_a_bar_unless_no_color(project, no_color, is_fancy):
    project.collection({"mock": {}}, {"mock": {}})
    ours, theirs = pty.openpty()
    shown = b""
    with start_cli("run", stdout=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": no_color}):
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"2 passed" in shown
    assert (b"\x1b[" in shown, "░ 1/2".encode() in shown) == (is_fancy, is_fancy)


def test_failures_that_share_a_cause_are_counted_together(project, server):
    server.on("*", Reply({}, status=401))
    server.on("/odd", Reply({"a": 1}))
    denied = (
        {"name": f"Read {n}", "url": f"/{n}", "check": ["status == 200", f"$.id == {n}"]} for n in range(3)
    )
    project.collection(*denied, {"url": "/odd", "check": "$.a == 2"})
    summary = cli("run").out.rpartition("\n\n")[2].splitlines()
    assert summary[:-1] == ["3 failed: the server answered 401  first in collections/test.toml: Read 0"]


def test_a_server_that_is_down_is_one_cause(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = "{}:{}".format(*closed.getsockname())
        project.collection(*({"url": f"/{n}", "retries": 0} for n in range(4)))
        out = cli("run", "--base-url", f"http://{host}").out
    assert out.count("refused the connection") == 1
    assert f"\n4 failed: unreachable: {host}\n" in out


def test_the_start_of_an_errors_body_is_shown_and_masked(project, server):
    server.on("/json", Reply({"error": "email is taken", "input": "made-up-word", "more": "x" * 900}, 422))
    server.on("/page", Reply("<h1>Not here</h1>", 404, [("Content-Type", "text/html")]))
    server.on("/meant", Reply({"error": "as expected"}, 404))
    project.collection(
        {"method": "POST", "url": "/json", "json": {"password": "made-up-word"}},
        {"url": "/page"},
        {"url": "/meant", "check": "status == 404"},
    )
    (shown,) = [line for line in cli("run").out.splitlines() if "body: " in line]
    assert '"email is taken"' in shown and "made-up-word" not in shown and len(shown) < 320


def test_an_error_that_echoes_a_plain_password_is_not_shown(project, server):
    server.on("/", Reply({"detail": [{"loc": ["body", "password"], "input": "sunshine"}]}, 422))
    project.collection({"method": "POST", "json": {"password": "sunshine"}})
    done = cli("run")
    assert done.code == 1 and "sunshine" not in done.out
