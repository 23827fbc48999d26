import time

import pytest
from support import Reply

from wasptui.core.protocols.network.cookies import CookieJar


@pytest.mark.parametrize(
    ("cookie", "sent"),
    [
        ("s=1", "s=1"),
        ("s=1; Domain=localhost", "s=1"),
        ("s=1; Secure; HttpOnly", "s=1"),
        ("s=1; Domain=example.test", None),
        ("s=1; Path=/elsewhere", None),
        ("s=1; Max-Age=0", None),
        ("s=1; Domain=; Path=/", "s=1"),
        ("s=1; Version=2", "s=1"),
        ("s=1; Max-Age=60; Expires=Wed, 31 Dec 1969 23:59:59 GMT", "s=1"),
        ("s=1; Expires=Fri, 01 Jan 2100 00:00:00 +0000", "s=1"),
    ],
)
async def test_sent_back_on_the_next_step(project, server, cookie, sent):
    server.on("/login", Reply(headers={"Set-Cookie": cookie}))
    await project.run({"url": "/login"}, {"url": "/me"}, base_url=f"http://localhost:{server.port}")
    assert (server.last.target, server.last.header("Cookie")) == ("/me", sent)


@pytest.mark.parametrize("date", ["Wed, 31 Dec 1969 23:59:59 GMT", "Mon, 01-Jan-0001 00:00:00 GMT"])
async def test_a_date_before_1970_ends_it(project, server, date):
    server.on("/", Reply(headers={"Set-Cookie": "s=1"}), Reply(headers={"Set-Cookie": f"s=; expires={date}"}))
    await project.run({}, {}, {})
    assert [seen.header("Cookie") for seen in server.requests] == [None, "s=1", None]


async def test_never_sent_by_another_collection(project, server):
    server.on("/login", Reply(headers={"Set-Cookie": "s=1"}))
    await project.run_files(
        project.collection({"url": "/login"}, {"url": "/a"}, file="a.toml"),
        project.collection({"url": "/login", "mock": {}}, *[{"url": "/b"}] * 5, file="b.toml"),
    )
    sent = {(seen.target, seen.header("Cookie")) for seen in server.requests}
    assert sent == {("/login", None), ("/a", "s=1"), ("/b", None)}


async def test_a_typed_cookie_beats_a_stored_one(project, server):
    server.on("/", Reply(headers=[("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]))
    await project.run({}, {"headers": {"Cookie": "a=typed"}})
    assert server.last.all("Cookie") == ["a=typed; b=2"]


def test_the_header_follows_the_path_the_clock_and_each_change(monkeypatch):
    jar, url = CookieJar(), "http://shop.test/"
    jar.store(url, (("Set-Cookie", "a=1; Path=/; Max-Age=60"),))
    assert (jar.header_for(url), jar.header_for("http://other.test/")) == ("a=1", None)
    jar.store(url, (("Set-Cookie", "b=2; Path=/cart"),))
    assert [jar.header_for(url + path) for path in ("cart", "", "cart")] == ["b=2; a=1", "a=1", "b=2; a=1"]
    jar.delete(("shop.test", "/cart", "b"))
    assert jar.header_for(url + "cart") == "a=1"
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert jar.header_for(url + "cart") is None


def test_a_password_in_the_url_is_no_part_of_the_domain():
    jar = CookieJar()
    jar.store("http://ada:made-up@shop.test/", (("Set-Cookie", "a=1"),))
    assert (jar.listed(), jar.header_for("http://shop.test/")) == ({("shop.test", "/", "a"): "1"}, "a=1")


def test_a_host_is_known_in_either_spelling_and_not_with_a_last_dot():
    jar = CookieJar()
    jar.store("http://bücher.test/", (("Set-Cookie", "a=1; Path=/"),))
    hosts = "xn--bcher-kva.test.", "xn--bcher-kva.test", "xn--bcher-kva.test.", "bücher.test:8080"
    assert [jar.header_for(f"http://{host}/") for host in hosts] == [None, "a=1", None, "a=1"]
