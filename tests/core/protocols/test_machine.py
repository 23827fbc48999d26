"""Proxies, .netrc and certificates: what the machine brings to a request."""

import shutil
import ssl
import subprocess
import sys

import pytest
from support import Server


async def test_netrc_is_ignored(project, server, home):
    (home / ".netrc").write_text("machine 127.0.0.1 login other password from-netrc\n")
    await project.run({"headers": {"Authorization": "Bearer mine"}}, {})
    assert [seen.header("Authorization") for seen in server.requests] == ["Bearer mine", None]


@pytest.mark.parametrize("no_proxy", ["localhost,::1/128", ""])
async def test_loopback_never_goes_through_a_proxy(project, other_server, monkeypatch, no_proxy):
    monkeypatch.setenv("HTTP_PROXY", other_server.url)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert ((await project.run({})).outcomes, other_server.requests) == (["passed"], [])


async def test_other_hosts_do(project, other_server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other_server.url)
    monkeypatch.setenv("NO_PROXY", "localhost,::1/128")
    await project.run({"url": "http://shop.invalid/a"})
    assert other_server.targets == ["http://shop.invalid/a"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


@pytest.fixture
def tls_server(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with Server(context) as running:
        yield running


async def test_an_untrusted_certificate_is_not_retried(project, tls_server):
    ran = await project.run({"url": tls_server.url})
    assert (ran.steps[0]["attempts"], tls_server.requests) == (1, [])
    assert "is not trusted" in ran.errors


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep their own trust store")
async def test_the_systems_trust_store_is_used(project, tls_server, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    ran = await project.run({"url": tls_server.url})
    assert ran.outcomes == ["passed"], ran.errors
