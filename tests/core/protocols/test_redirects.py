import pytest
from support import Reply

CREDENTIALS = {"Authorization": "Bearer abcdefgh", "X-Tenant": "private", "Cookie": "a=1"}


def redirect(status, location, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


async def test_not_followed_by_default(project, server):
    server.on("/", redirect(302, "/next"))
    ran = await project.run({"check": "status == 3xx"})
    assert (ran.outcomes, ran.steps[0]["status"], server.targets) == (["passed"], 302, ["/"])


@pytest.mark.parametrize(
    ("status", "method", "body"),
    [(301, "GET", b""), (302, "GET", b""), (303, "GET", b""), (307, "POST", b"hi"), (308, "POST", b"hi")],
)
async def test_followed(project, server, status, method, body):
    server.on("/", redirect(status, "next"))
    await project.run({"method": "POST", "body": "hi", "headers": CREDENTIALS}, follow_redirects=True)
    assert (server.last.method, server.last.target, server.last.body) == (method, "/next", body)
    assert {name: server.last.header(name) for name in CREDENTIALS} == CREDENTIALS


async def test_another_origin_sees_no_credentials(project, server, other_server):
    server.on("/", redirect(307, other_server.url))
    ran = await project.run({"headers": CREDENTIALS, "follow_redirects": True})
    assert ran.steps[0]["status"] == 200
    assert [name for name in CREDENTIALS if other_server.last.header(name)] == []


async def test_a_cookie_set_on_the_way_is_sent_and_seen(project, server):
    server.on("/", redirect(302, "/home", **{"Set-Cookie": "s=1"}))
    ran = await project.run({"follow_redirects": True, "check": "cookie.s == '1'"})
    assert (ran.outcomes, server.last.header("Cookie")) == (["passed"], "s=1")


@pytest.mark.parametrize(
    ("location", "says"), [("/", "more than 20 redirects"), ("app://done", "not an http")]
)
async def test_a_redirect_that_leads_nowhere_fails(project, server, location, says):
    server.on("/", redirect(302, location))
    ran = await project.run({"follow_redirects": True})
    assert says in ran.errors
    assert ran.steps[0]["attempts"] == 1
