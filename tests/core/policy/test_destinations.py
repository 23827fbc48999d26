"""Inherited credentials go only to the API's own origins, and production is locked wherever it is."""

import pytest
from support import Reply, cli, run_report
from support.workbench import workbench

BEARER = {"type": "bearer", "token": "tok-0123456789"}
HEADS = [
    {"auth": BEARER},
    {"headers": {"Authorization": "Bearer tok-0123456789"}},
    {"headers": {"Cookie": "sid=tok-0123456789"}},
    {"headers": {"X-Tenant": "<<token>>"}, "vars": {"token": "tok-0123456789"}},
]


def got_it(server):
    return ["tok-0123456789" in str(seen.headers) for seen in server.requests]


@pytest.mark.parametrize("head", HEADS)
def test_a_collections_credentials_stay_at_home(project, server, other_server, head):
    other_server.on("/", Reply({}, 401))
    project.collection({}, {"url": other_server.url}, **head)
    done = run_report()
    assert (got_it(server), got_it(other_server)) == ([True], [False])
    assert f'origins = ["{other_server.url}"]' in done.steps[1]["credentials_withheld"]
    assert "Sent without the collection's" in done.err


@pytest.mark.parametrize("head", HEADS)
def test_origins_get_them(project, other_server, head):
    project.collection({"url": other_server.url}, origins=[other_server.url], **head)
    assert (cli("run").code, got_it(other_server)) == (0, [True])


def test_other_headers_and_a_steps_own_credentials_go_anywhere(project, other_server):
    project.collection({"url": other_server.url, "auth": BEARER}, headers={"Accept": "text/csv"})
    cli("run")
    assert (got_it(other_server), other_server.last.header("Accept")) == ([True], "text/csv")


@pytest.mark.parametrize("is_the_environments", [False, True])
def test_with_no_base_url_the_first_step_is_home(project, server, other_server, is_the_environments):
    project.write("wasptui.toml", {"env": {"local": {"auth": BEARER} if is_the_environments else {}}})
    first = {"url": f"{server.url}/<<$uuid>>"}
    project.collection(
        first, {"url": other_server.url}, first, **{} if is_the_environments else {"auth": BEARER}
    )
    cli("run")
    assert (got_it(server), got_it(other_server)) == ([True, True], [False])


def test_a_url_in_an_environments_vars_does_not_get_its_auth(project, other_server):
    project.configure(auth=BEARER, vars={"carrier": other_server.url})
    project.collection({"url": "<<carrier>>/quote"})
    assert (cli("run").code, got_it(other_server)) == (0, [False])


async def test_the_request_view_says_why(project, other_server):
    project.collection({"url": other_server.url}, auth=BEARER)
    async with workbench(project) as ui:
        await ui.run()
        await ui.press("1")
        await ui.sees("Sent without the collection's auth", "origins = ")


def environments(project, local, production):
    tables = {"local": {"base_url": project.base_url, **local}, "prod": {"production": True, **production}}
    project.write("wasptui.toml", {"default_env": "local", "env": tables})


@pytest.mark.parametrize("how", ["url", "host", "origins"])
def test_productions_further_hosts_are_locked(project, other_server, how):
    host = other_server.url.removeprefix("http://")
    named = {"url": {"vars": {"files": other_server.url}}, "host": {"vars": {"files": host}}}
    environments(
        project,
        {},
        {"base_url": "https://api.example.test", **named.get(how, {"origins": [other_server.url]})},
    )
    project.collection({"method": "DELETE", "url": other_server.url})
    assert (cli("run").code, other_server.requests) == (2, [])


def test_a_host_that_the_selected_environment_names_too_is_open(project, other_server):
    shared = {"vars": {"carrier": other_server.url}}
    environments(project, shared, {"base_url": "https://api.example.test", **shared})
    project.collection({"url": "<<carrier>>"})
    assert cli("run").code == 0


@pytest.mark.parametrize("command", ["run", "validate"])
def test_production_whose_address_is_unknown_must_give_origins(project, server, command):
    hidden = {"base_url": "<<url>>", "secrets": {"url": "UNSET_PRODUCTION_URL"}}
    environments(project, {}, hidden)
    project.collection({})
    done = cli(command)
    assert (done.code, server.requests) == (2, [])
    assert "wasptui.toml:" in done.err
    assert "origins = " in done.err
    environments(project, {}, {**hidden, "origins": ["https://api.example.test"]})
    assert cli(command).code == 0


@pytest.mark.parametrize("proxy", ["", False])
def test_an_empty_proxy_goes_directly(project, server, other_server, monkeypatch, proxy):
    monkeypatch.setenv("HTTP_PROXY", other_server.url)
    monkeypatch.setattr(
        "wasptui.core.protocols.network.urls.is_loopback", lambda _: False
    )  # loopback never takes a proxy
    project.configure(proxy=proxy)
    project.collection({})
    assert (cli("run").code, server.targets, other_server.requests) == (0, ["/"], [])
