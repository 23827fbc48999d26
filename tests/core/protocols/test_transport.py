"""What libcurl would do unasked, and answers that it takes too lightly."""

import asyncio

import httpx
import pytest
from support import Hang, Raw, Reply, refusing_url

import wasptui
from wasptui.core.model.messages import Request
from wasptui.core.model.network import Network
from wasptui.core.model.steps import DEFAULT_SETTINGS
from wasptui.core.protocols.http.sending import Exchange
from wasptui.core.protocols.network import proxies
from wasptui.core.protocols.network.cookies import CookieJar
from wasptui.core.protocols.network.transport import split
from wasptui.core.protocols.network.transports import Transports
from wasptui.core.protocols.open_channels import Channels
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets.masker import Masker

HEAD = b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize("method", ["POST", "DELETE", "GET"])
async def test_a_request_on_a_reused_connection_that_dies_is_not_sent_again(project, server, method):
    server.on("/dies", Raw(), Reply({}))
    ran = await project.run({}, {"url": "/dies", "method": method, "body": "a", "retries": 0})
    assert (ran.outcomes, server.targets) == (["passed", "failed"], ["/", "/dies"])
    assert "closed the connection without an answer" in ran.errors
    assert not ran.steps[1]["unreachable"]


@pytest.mark.parametrize("by_proxy", [False, True])
@pytest.mark.parametrize(
    "step",
    [
        {},
        {"method": "POST"},
        {"method": "HEAD"},
        {"method": "GET", "body": "a\0b"},
        {"method": "PUT", "body": "x" * 2_000_000},
        {"method": "POST", "body": "a", "headers": {"Content-Type": "text/csv", "Expect": "100-continue"}},
        {"headers": {"Accept": "", "X-Empty": "", "Cookie": ["a=1", "b=2"]}},
        {"headers": {"Connection": "close", "TE": "trailers"}},
        {"headers": {"Connection": ""}},
        {"url": "/a/../b/%2e%2e/%c3%a9/[x]|^?q=%c3"},
    ],
    ids=lambda step: str(step)[:60],
)
async def test_the_result_shows_what_went_out(project, server, step, by_proxy):
    project.configure(proxy=by_proxy and server.url)
    ran = await project.run({"method": "POST", "body": "an earlier body"}, step)
    shown, seen = ran.results[1].request, server.last
    assert (shown.method, list(shown.headers), shown.content) == (seen.method, seen.headers, seen.body)
    assert shown.url == (seen.target if by_proxy else server.url + seen.target)


@pytest.mark.parametrize(
    ("step", "says"),
    [
        ({"method": "HEAD", "body": "a"}, "HEAD cannot carry a body"),
        ({"headers": {"Host": ["a", "b"]}}, "more than one Host"),
        ({"url": "http://%6cocalhost:{port}/"}, "is not a host name"),
    ],
)
async def test_what_libcurl_would_change_is_not_sent(project, server, step, says):
    ran = await project.run(step | {"url": step.get("url", "/").format(port=server.port)})
    assert (says in ran.errors, server.requests) == (True, [])


async def test_a_redirect_leads_only_to_http(project, server):
    server.on("/", Reply("", 302, {"Location": project.write("a.txt", "a").as_uri()}))
    assert "is not an http or https URL" in (await project.run({"follow_redirects": True})).errors


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (HEAD + b"A: b\r\n", "before the end of the headers"),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + HEAD, "before the end of the headers"),
        (HEAD + b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "before the end of the body"),
        (HEAD + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "Invalid Content-Length"),
        (HEAD + b"A: " + b"x" * 1_000_000 + b"\r\n\r\n", "larger than the limit of 100 kB"),
        (HEAD + (b"A: " + b"x" * 50_000 + b"\r\n") * 7 + b"\r\n", "300 kB for all"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_answer_fails(project, server, answer, says):
    server.on("/", Raw(answer))
    assert says in (await project.run({"retries": 0})).errors


async def test_interim_responses_and_trailers_are_not_the_headers(project, server):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
    headers = b"X-Trace : 1\r\nFolded: a\r\n b\r\nTransfer-Encoding: chunked\r\n\r\n"
    server.on("/", Raw(hints + HEAD + headers + b"1\r\na\r\n0\r\nTrailer: 1\r\n\r\n"))
    (step,) = (await project.run({})).results
    assert (step.response.summary, step.response.content) == ("200 OK", b"a")
    assert step.response.headers == (("X-Trace", "1"), ("Folded", "a b"), ("Transfer-Encoding", "chunked"))


async def test_a_transfer_that_is_given_up_does_not_disturb_the_next(project, server):
    server.on("/events", Hang(HEAD + b"Content-Type: text/event-stream\r\n\r\ndata: 1\n\n"))
    server.on("/slow", Hang())
    given_up = {"url": "/events", "stream": {"events": 1}}, {"url": "/slow", "timeout": 0.1, "retries": 0}
    ran = await asyncio.wait_for(project.run(given_up[0], {}, given_up[1], {}), 10)
    assert ran.outcomes == ["passed", "passed", "failed", "passed"]


async def test_a_name_under_localhost_is_loopback(project, server, other_server, monkeypatch):
    monkeypatch.setenv("http_proxy", other_server.url)
    ran = await project.run({"url": f"http://shop.localhost:{server.port}/"})
    assert (ran.outcomes, other_server.requests) == (["passed"], [])
    assert server.last.header("Host") == f"shop.localhost:{server.port}"


async def test_libcurl_reads_no_proxy_variable_itself(project, server, other_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    project.configure(proxy=other_server.url)
    await project.run({})
    assert (server.requests, other_server.targets) == ([], [f"{server.url}/"])


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("*.corp.test", "api.corp.test", True),
        ("other.test, .corp.test", "api.corp.test", True),
        ("CORP.test", "corp.test", True),
        ("corp.test", "notcorp.test", False),
        ("corp.test:80", "corp.test", True),
        ("corp.test:81", "corp.test", False),
        ("*", "corp.test", True),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/30", "192.0.2.7", False),
        ("[2001:db8::1]", "2001:db8::1", True),
        ("", "corp.test", False),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, host, is_direct):
    monkeypatch.setenv("HTTP_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxies.from_process("http", host, 80) == (None if is_direct else "proxy.test:3128")


def test_httpxs_own_transport_can_take_its_place(project, server):
    with refusing_url() as url:
        project.collection({"headers": {"Connection": "close"}}, {"url": url, "retries": 0})
        result = wasptui.run(transport=httpx.AsyncHTTPTransport())
    assert [(step["outcome"], step["unreachable"]) for step in result.report["collections"][0]["steps"]] == [
        ("passed", False),
        ("failed", True),
    ]


@pytest.mark.parametrize("rest", ["/", "/a/b?c=d", "/a/../b", "/é", "", "?a"])
@pytest.mark.parametrize(
    "start",
    [
        *(
            "http://a.test",
            "https://a.test:443",
            "http://a.test:80",
            "http://A.test:8080",
            "http://a.test:08080",
        ),
        *("http://127.0.0.1:8000", "http://[::1]:8000", "http://ada:pw@a.test", "http://bücher.test"),
    ],
)
def test_a_url_is_split_as_httpx_would(start, rest):
    (server, target, whole), url = split(start + rest), httpx.URL(start + rest)
    assert (server.place, target, whole) == (url.netloc.decode(), url.raw_path.decode(), str(url))


@pytest.mark.parametrize("host", ["0177.0.0.1", "127.0.0.01", "256.0.0.1"])
def test_an_address_that_libcurl_might_read_as_another_is_refused(host):
    with pytest.raises(httpx.InvalidURL):
        split(f"http://{host}/")


async def test_requests_that_wait_to_be_sent_together_each_go_once_or_not_at_all(server):
    server.on("/held", held := Hang())
    transports = Transports(Network())
    context = SendContext(transports, CookieJar(), Masker(), DEFAULT_SETTINGS, Channels())
    first, dropped, *others = (
        asyncio.create_task(Exchange(Request(method="POST", url=f"{server.url}/{path}"), context).send())
        for path in ("held", "dropped", "a", "b")
    )
    asyncio.get_running_loop().call_soon(dropped.cancel)
    try:
        assert [each.status for each in await asyncio.gather(*others)] == [200, 200]
        await asyncio.to_thread(server.wait_for_requests, 3)
        held.release(Reply({}))
        assert (await first).status == 200 and dropped.cancelled()
    finally:
        await transports.close()
    assert sorted(server.targets) == ["/a", "/b", "/held"]


async def test_a_status_with_no_phrase_gets_the_one_that_baselines_know(project, server):
    statuses = [each for each in httpx.codes if each >= 200]
    for status in statuses:
        server.on(
            f"/{status}", Raw(b"HTTP/1.1 %d\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % status)
        )
    ran = await project.run(*({"url": f"/{status}", "retries": 0} for status in statuses))
    assert [each.response.reason for each in ran.results] == [each.phrase for each in statuses]
