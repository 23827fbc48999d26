import pytest
from support import Reply

from wasptui.core.collection.workspace import find_workspace
from wasptui.core.errors import LoadError

USES_PIN = {"headers": {"X-Pin": "<<pin>>"}}


def test_found_by_walking_up(project):
    assert find_workspace(project.collection({}, file="a/b/c.toml")).root == project.root


def test_without_a_file_the_folder_is_the_root(project):
    (project.root / "wasptui.toml").unlink()
    path = project.collection({})
    assert find_workspace(path).root == path.parent


def test_local_state_is_private_and_ignored(project):
    folder = find_workspace(project.root).make_state_folder()
    assert (folder, folder.stat().st_mode & 0o077) == (project.root / ".wasptui", 0)
    assert (folder / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("text", "asked", "chosen"),
    [
        ('default_env = "b"\n[env.a]\n[env.b]', None, "b"),
        ('default_env = "b"\n[env.a]\n[env.b]', "a", "a"),
        ("[env.a]", None, "a"),
        ("[env.a]\n[env.b]", None, ""),
    ],
)
def test_which_environment(project, text, asked, chosen):
    assert find_workspace(project.write("wasptui.toml", text)).environment(asked).name == chosen


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            'default_env = "locl"\n[env.local]',
            "wasptui.toml:1: unknown environment `locl`; did you mean `local`",
        ),
        ('[env.a]\nbaseurl = "x"', "wasptui.toml:2: unknown key `baseurl` in env.a; did you mean `base_url`"),
    ],
)
def test_a_mistake_in_the_workspace_file(project, text, says):
    with pytest.raises(LoadError, match=says):
        find_workspace(project.write("wasptui.toml", text))


@pytest.mark.parametrize(
    ("dotenv", "sent"),
    [
        ("PIN=0042", "0042"),
        ("\ufeffPIN=0042\r\nOTHER=1\r\n", "0042"),
        ("# note\nexport PIN = '00 42' # note", "00 42"),
        ("PIN=a#b=${HOME}<<x>>", "a#b=${HOME}<<x>>"),
    ],
)
async def test_a_secret_is_sent_as_dotenv_has_it(project, server, dotenv, sent):
    project.configure(secrets={"pin": "PIN"})
    project.write(".env", dotenv.encode())
    await project.run(USES_PIN)
    assert server.last.header("X-Pin") == sent


async def test_the_process_environment_beats_dotenv(project, server, monkeypatch):
    project.configure(secrets={"pin": "PIN"})
    project.write(".env", "PIN=from-file")
    monkeypatch.setenv("PIN", "from-process")
    await project.run(USES_PIN)
    assert server.last.header("X-Pin") == "from-process"


async def test_a_missing_secret_fails_only_the_steps_that_use_it(project, server, monkeypatch):
    project.configure(secrets={"pin": "PIN"})
    monkeypatch.setenv("PIN", "")
    ran = await project.run(USES_PIN, {})
    assert (ran.outcomes, len(server.requests)) == (["failed", "passed"], 1)
    assert "set PIN in the process environment or in .env" in ran.errors


async def test_the_process_environment_is_read_only_through_secrets(project, monkeypatch):
    monkeypatch.setenv("pin", "1234")
    project.write(".env", "pin=1234")
    assert "unknown variable `pin`" in (await project.run(USES_PIN)).errors


async def test_a_login_stays_in_its_environment(project, server):
    project.write("wasptui.toml", {"env": {name: {"base_url": server.url} for name in ("dev", "staging")}})
    server.on("/login", Reply({"token": "dev-token"}, headers={"Set-Cookie": "s=dev"}), Reply(status=401))
    path = project.collection(
        {"url": "/login", "extract": {"token": "token"}}, {"headers": {"Authorization": "<<token>>"}}, {}
    )
    await project.run_files(path, env="dev")
    await project.run_files(path, env="staging")
    sent = [(seen.header("Authorization"), seen.header("Cookie")) for seen in server.requests]
    assert sent == [(None, None), ("dev-token", "s=dev"), (None, "s=dev"), (None, None), (None, None)]
