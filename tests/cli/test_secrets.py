"""No form of a secret leaves through a command."""

import base64

import pytest
from support import Reply, cli

from wasptui.core.secrets.masker import MASK

SECRET = "p+ss:w%rd"
FORMS = [SECRET, "p%2Bss%3Aw%25rd", base64.b64encode(f"ada:{SECRET}".encode()).decode()]
LITERAL = "zq81-Xv7w-unique"


def echo(seen):
    return Reply(f"{seen.header('Authorization')} {seen.target} {seen.body.decode()}")


@pytest.mark.parametrize(
    "step",
    [
        {"form": {"p": "<<p>>"}},
        {"json": {"p": "<<p>>"}},
        {"url": "/<<p>>?p=<<p>>"},
        {"url": "http://ada:<<p>>@127.0.0.1:<<port>>/"},
    ],
)
def test_a_secret_echoed_back(project, server, claude, step):
    server.on("*", echo)
    project.configure(secrets={"p": "SHOP_P"}, vars={"port": server.port})
    project.write(".env", f"SHOP_P={SECRET}")
    project.collection(
        {**step, "check": "body == <<p>>", "extract": {"echo": "@body"}},
        {**step, "assert": "it is not <<p>>"},
    )
    finished = cli("run", "--report-json", "-")
    assert any(form in repr(server.last) for form in FORMS)
    for shown in (finished.out, finished.err, claude.prompts[0]):
        assert MASK in shown
        assert [form for form in FORMS if form in shown] == []


def test_a_credential_given_with_var(project):
    project.collection({"url": "/<<token>>", "check": "status == 201"})
    out = cli("run", "--var", f"token={LITERAL}").out
    assert (f"/{MASK}" in out, LITERAL in out) == (True, False)


@pytest.mark.parametrize("command", ["run", "validate"])
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("collections/a.toml", f'[[step]]\nheader = {{ Authorization = "Bearer {LITERAL}" }}'),
        ("collections/a.toml", f'[[step]]\njson = {{ password = "{LITERAL}"'),
        ("collections/a.toml", f'[[step]]\nurl = "/<<typo>>?api_key={LITERAL}"'),
        ("wasptui.toml", f'[env.a]\nvar = {{ token = "{LITERAL}" }}'),
        (".env", f"TOKEN {LITERAL}"),
    ],
)
def test_a_mistake_is_quoted_without_its_credential(project, command, file, text):
    project.collection({})
    project.write(file, text)
    finished = cli(command)
    assert finished.code != 0
    assert file in finished.out + finished.err
    assert LITERAL not in finished.out + finished.err
