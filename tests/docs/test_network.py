"""The examples of auth and of the network."""

import os

import httpx
from support import Reply, cli, programs, run_report
from support.manual import changed, example
from support.terminal import running


def test_an_inherited_token(reader, project, server):
    server.on(
        "/me", lambda seen: Reply({}, 200 if seen.header("Authorization") == "Bearer made-up-token" else 401)
    )
    project.write(".env", "SHOP_TOKEN=made-up-token")
    reader.save(example("auth.md", "SHOP_TOKEN"))
    steps = reader.passes(example("auth.md", "collections/account.toml"))
    assert [step["status"] for step in steps] == [200, 401]


def test_the_device_flow(reader, oauth):
    oauth.approval = True
    oauth.app.add_url_rule("/orders", "me")
    reader.use(oauth.url)
    reader.passes(changed(example("auth.md", 'grant = "device"'), {"shop-cli": "tv"}))
    assert [token["scope"] for token in oauth.access.values()] == ["orders:read"]


def test_a_login_with_a_browser(reader, project, oauth):
    reader.use(oauth.url)
    reader.save(changed(example("auth.md", 'grant = "authorization_code"'), {"shop-cli": "tv"}))
    project.collection({"url": "/me", "check": "$.scope == 'openid offline_access'"})
    with running() as (terminal, process):
        httpx.get(terminal.browse())
        assert process.wait(30) == 0


def test_a_client_certificate_through_a_bastion(reader, project, nginx, monkeypatch):
    reader.use(nginx.mutual)
    reader.save(changed(example("network.md", "ssh = "), {"deploy@": ""}))  # sshd knows only the present user
    for theirs, ours in {"corp-ca.pem": "ca", "me.pem": "client", "me.key": "client-key"}.items():
        project.write(f"certs/{theirs}", (nginx.folder / f"{ours}.pem").read_bytes())
    project.collection({"check": "$.client == 'SUCCESS'"})
    with programs.sshd() as bastion:
        monkeypatch.setenv("PATH", str(bastion.bin), prepend=os.pathsep)
        done = run_report()
    assert (done.code, done.steps[0]["peer"]) == (0, "the ssh tunnel to bastion")


def test_the_days_that_a_certificate_has_left(reader, project, nginx):
    reader.use(nginx.https)
    project.configure(ca=nginx.ca)
    reader.passes(example("network.md", "certificate.days_left"))


def test_the_production_lock(project, server, other_server):
    addresses = {"http://127.0.0.1:8000": server.url, "https://api.example.com": other_server.url}
    project.write("wasptui.toml", changed(example("network.md", "production = true"), addresses))
    project.collection({})
    assert (cli("run").code, cli("run", "--env", "prod").code, other_server.targets) == (0, 2, [])
    assert (cli("run", "--env", "prod", "--allow-production").code, other_server.targets) == (0, ["/"])
