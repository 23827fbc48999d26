"""`wasptui run` asks for a login on its terminal."""

import signal

import httpx
import pytest
from support.terminal import running


@pytest.fixture(autouse=True)
def me(project, oauth):
    project.base_url = oauth.url
    auth = oauth.auth("authorization_code", client_id="<<client>>", client_secret="<<client_secret>>")
    project.configure(auth=auth, secrets={"client": "CLIENT", "client_secret": "CLIENT_SECRET"})
    project.write(".env", f"CLIENT=app-4711\nCLIENT_SECRET={oauth.auth()['client_secret']}")
    project.collection({"url": "/me"})


def test_a_long_pasted_address_is_read_whole_and_not_echoed(oauth):
    with running() as (terminal, process):
        url = terminal.browse()
        terminal.type("what?\r")
        terminal.wait_for("paste the whole address")
        terminal.type(url.replace("?", f"?padding={'x' * 5000}&") + "\r")
        terminal.wait_for("1 passed")
        assert process.wait(30) == 0
    assert oauth.issued and not any(each in terminal.shown for each in oauth.issued)


def test_a_browser_on_this_machine_needs_no_paste():
    with running() as (terminal, process):
        httpx.get(terminal.browse())
        assert process.wait(30) == 0


def test_giving_up_fails_the_step():
    with running() as (terminal, process):
        terminal.browse()
        terminal.type("\x04")
        terminal.wait_for("the login was given up")
        assert process.wait(30) == 2


def test_an_interrupt_ends_the_wait():
    with running() as (terminal, process):
        terminal.browse()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_nobody_is_asked_on_the_terminal_of_a_ci_job(monkeypatch):
    monkeypatch.setenv("CI", "true")
    with running() as (terminal, process):
        terminal.wait_for("there is nobody to ask")
        assert process.wait(30) == 2
