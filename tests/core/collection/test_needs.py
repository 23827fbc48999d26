"""Collections that run first."""

import pytest
from support import Reply, cli

LOGIN = {"url": "/login", "extract": {"user": "user"}}


@pytest.fixture(autouse=True)
def login(project, server):
    server.on("/login", Reply({"user": 7}, headers={"Set-Cookie": "sid=abc"}))
    project.collection(LOGIN, file="login.toml", vars={"run": "<<$uuid>>"})


def test_a_diamond_logs_in_once_and_hands_everything_down(project, server):
    for side in ("left", "right"):
        project.collection({"url": f"/{side}/<<run>>"}, file=f"{side}.toml", needs="login")
    last = project.collection(
        {"url": "/<<user>>/<<run>>"}, file="sub/a.toml", needs=["../left.toml", "../right"]
    )
    assert (cli("validate").code, cli("run", last, "-j", 1).code) == (0, 0)
    run = server.last.target.rpartition("/")[2]
    assert server.targets == ["/login", f"/left/{run}", f"/right/{run}", f"/7/{run}"]
    assert server.last.header("Cookie") == "sid=abc"


@pytest.mark.parametrize("needs", [["left", "right"], ["right", "left"]])
async def test_a_value_that_one_side_renews_beats_the_old_one(project, server, needs):
    server.on("/again", Reply({"user": 8}))
    project.collection(LOGIN | {"url": "/again"}, file="left.toml", needs="login")
    project.collection({}, file="right.toml", needs="login")
    await project.run({"url": "/<<user>>"}, needs=needs)
    assert server.last.target == "/8"


async def test_a_failed_login_skips_what_uses_it(project, server):
    server.on("/login", Reply({}, 401))
    ran = await project.run({"url": "/<<user>>"}, needs="login")
    assert ran.outcomes == ["failed", "skipped"] and "login.toml" in ran.steps[1]["skipped"]


def test_a_tag_brings_along_what_is_needed(project, server):
    project.collection({"url": "/<<user>>"}, needs="login", tags="smoke")
    assert (cli("run", "--tag", "smoke").code, server.targets) == (0, ["/login", "/7"])


@pytest.mark.parametrize("command", ["run", "validate"])
@pytest.mark.parametrize(
    ("needs", "message"),
    [
        ("a", "a.toml → b.toml → a.toml"),
        ("b", "b.toml → b.toml"),
        ("logn", "login.toml"),
        ("rows", "once a row"),
    ],
)
def test_what_cannot_be_needed(project, server, command, needs, message):
    project.collection({}, file="rows.toml", data="rows.csv")
    project.collection({}, file="b.toml", needs=needs)
    code, out, err = cli(command, project.collection({}, file="a.toml", needs="b"))
    assert (code, server.requests) == (2, [])
    assert message in out + err and "b.toml:1" in out + err


@pytest.mark.parametrize("needs", [["left", "right"], ["right", "left"], ["left"]])
@pytest.mark.parametrize(("change", "sent"), [("sid=new", "sid=new"), ("sid=; Max-Age=0", None)])
async def test_a_cookie_that_one_side_renews_or_ends_beats_the_old_one(project, server, needs, change, sent):
    server.on("/again", Reply({}, headers={"Set-Cookie": change}))
    project.collection({"url": "/again"}, file="left.toml", needs="login")
    project.collection({}, file="right.toml", needs="login")
    await project.run({"url": "/last"}, needs=needs)
    assert (server.last.target, server.last.header("Cookie")) == ("/last", sent)
