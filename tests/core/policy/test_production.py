"""The lock on production, whose part `other_server` plays."""

import pytest
from support import Raw, Reply, cli, refusing_url


@pytest.fixture
def configure(project, other_server):
    def write(local=(), prod=()):
        environments = {
            "local": {"base_url": project.base_url, **dict(local)},
            "prod": {"base_url": f"{other_server.url}/v1", "production": True, **dict(prod)},
        }
        project.write("wasptui.toml", {"default_env": "local", "env": environments})

    write()
    return write


def assert_locked_until_allowed(other_server, *options):
    code, out, err = cli("run", *options)
    assert (code, other_server.requests) == (2, []), out + err
    assert "--allow-production" in out + err
    assert cli("run", *options, "--allow-production").code == 0
    assert other_server.requests


def test_selected(project, configure, other_server):
    project.collection({})
    assert_locked_until_allowed(other_server, "--env", "prod")


@pytest.mark.parametrize("host", ["127.0.0.1", "LOCALHOST", "127.1", "ada:pw@127.0.0.1"])
def test_by_origin_however_it_is_spelled(project, configure, other_server, host):
    project.collection({"url": f"http://{host}:{other_server.port}/elsewhere"})
    assert_locked_until_allowed(other_server)


def test_by_base_url_option(project, configure, other_server):
    project.collection({})
    assert_locked_until_allowed(other_server, "--base-url", other_server.url)


def test_var_cannot_move_the_lock(project, configure, other_server):
    configure(prod={"base_url": "<<api>>", "vars": {"api": other_server.url}})
    project.collection({"url": other_server.url})
    assert_locked_until_allowed(other_server, "--var", f"api={project.base_url}")


def test_past_a_unix_socket_that_serves_something_else(project, configure, other_server):
    configure(local={"unix_socket": "app.sock"})
    project.collection({"url": other_server.url})
    assert_locked_until_allowed(other_server)


async def test_through_the_same_bastion_as_another_user(project, configure, other_server, monkeypatch):
    monkeypatch.setenv("PATH", "")
    configure(local={"ssh": "ada@bastion.invalid"}, prod={"ssh": "deploy@bastion.invalid"})
    assert "production" in (await project.run({"url": other_server.url})).errors


def test_by_redirect(project, configure, server, other_server):
    server.on("/", Reply("", 307, {"Location": other_server.url}))
    project.collection({"follow_redirects": True})
    assert_locked_until_allowed(other_server)


def test_by_token_url(project, configure, other_server):
    other_server.on("/token", Reply({"access_token": "from-production"}))
    project.collection(
        {}, auth={"type": "oauth2", "token_url": f"{other_server.url}/token", "client_id": "a"}
    )
    assert_locked_until_allowed(other_server)


def test_other_origins_are_free(project, configure):
    project.collection({})
    assert cli("run").code == 0


@pytest.mark.parametrize("reply", [Reply({}, 503), Raw()])
@pytest.mark.parametrize(
    ("step", "sent"),
    [({"method": "POST"}, 1), ({"method": "PATCH"}, 1), ({"method": "POST", "retries": 1}, 2), ({}, 2)],
)
def test_a_post_that_may_have_arrived_is_not_sent_again(project, configure, other_server, reply, step, sent):
    other_server.on("*", reply)
    project.collection(step, retries=1)
    assert (cli("run", "--env", "prod", "--allow-production").code, len(other_server.requests)) == (1, sent)


def test_a_post_that_never_left_is(project, configure):
    project.collection({"method": "POST"}, retries=1)
    with refusing_url() as url:
        configure(prod={"base_url": url})
        finished = cli("run", "--env", "prod", "--allow-production", "--report-json", "-")
    assert finished.json["collections"][0]["steps"][0]["attempts"] == 2
    assert "PRODUCTION" in finished.err
