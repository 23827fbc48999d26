import html
import json
import os
import re
import shutil
import subprocess

import pytest
from support import Reply, cli, verdict

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def words(page):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", page)).split())


def test_what_a_step_shows(project, server, claude):
    server.on("/users", Reply({}, 503), Reply('{"id":9007199254740993,"p":5.00}', 201))
    claude.answers(verdict("pass", "It has an id."))
    sent = {"name": "Sign up", "method": "POST", "url": "/users", "json": {"name": "Ada"}}
    project.collection({**sent, "assert": "it worked", "check": "status == 201", "extract": {"price": "p"}})
    shown = words(cli("run", "--report-html", "-").out)
    expected = (
        "Passed",
        f"POST {server.url}/users 201",
        "RETRY 1",
        "it worked",
        "It has an id.",
        "✓ status == 201",
    )
    bodies = ("price = 5.00", '"name": "Ada"', '"id": 9007199254740993, "p": 5.00')
    assert [each for each in (*expected, *bodies) if each not in shown] == []


def test_hostile_text_stays_text_and_failures_come_first(reports):
    page = (reports / "r.html").read_text()
    shown = words(page)
    expected = ("<script>document.title", "a\\x00b\\x1b[2J</pre><img", "\\ud800", "MOCK the <vendor> is down")
    assert [each for each in (*expected, "$.a is gone", "broken.toml:3") if each not in shown] == []
    assert not re.search("<script|<img|hunter2|[\x00\x1b]", page)
    assert shown.index("Needs attention") < shown.index("collections/test.toml") < shown.index("a_good.toml")


def test_long_and_binary_bodies_are_named_not_carried(project, server):
    server.on("/long", Reply("x" * 1_000_000))
    server.on("/binary", Reply(bytes(range(256))))
    project.collection({"url": "/long"}, {"url": "/binary"})
    page = cli("run", "--report-html", "-").out
    assert ("Only the start" in page, "is binary" in page, len(page) < 300_000) == (True, True, True)


class Browser:
    """Chromium, over the DevTools pipe: descriptors 3 and 4 carry JSON messages that end in NUL."""

    def __init__(self, profile):
        flags = (
            "--headless --no-sandbox --remote-debugging-pipe --disable-background-networking --no-first-run"
        )
        self.process = subprocess.Popen(
            [
                *(
                    "sh",
                    "-c",
                    'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1',
                    "sh",
                    CHROMIUM,
                    *flags.split(),
                ),
                *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}", "about:blank"),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.events, self._session, self._unread = [], {}, b""
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)

    def receive(self):
        while b"\0" not in self._unread:
            self._unread += (chunk := os.read(self.process.stdout.fileno(), 65536))
            assert chunk, "Chromium has gone"
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def heard(self, method):
        return [each["params"] for each in self.events if each.get("method") == method]

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"]["value"]


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_the_page_in_chromium(reports):
    browser, url = Browser(reports / "profile"), (reports / "r.html").as_uri()
    with browser.process:  # it quits when its pipe closes
        for domain in ("Page", "Log", "Network"):
            browser.call(f"{domain}.enable")
        browser.call(
            "Emulation.setDeviceMetricsOverride", width=380, height=800, deviceScaleFactor=1, mobile=False
        )
        browser.call("Page.navigate", url=url)
        while browser.value("location.protocol + document.readyState") != "file:complete":
            pass
        assert browser.value("document.title").startswith("Failed")
        assert browser.value("document.querySelectorAll('script, img').length") == 0
        assert "<script>document.title='run'</script>" in browser.value("document.body.innerText")
        assert "onerror" not in browser.value(
            "[...document.querySelectorAll('.message')].map(m => m.innerText).join()"
        )
        browser.value("document.querySelectorAll('details:not([open]) > summary').forEach(s => s.click()), 0")
        assert "onerror" in browser.value(
            "[...document.querySelectorAll('.message')].map(m => m.innerText).join()"
        )
        assert browser.value("document.documentElement.scrollWidth") <= 380
        backgrounds = []
        for scheme in ("light", "dark"):
            browser.call(
                "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}]
            )
            backgrounds.append(browser.value("getComputedStyle(document.body).backgroundColor"))
        assert backgrounds == ["rgb(245, 246, 248)", "rgb(16, 19, 24)"]  # so the policy lets the style in
        assert browser.heard("Log.entryAdded") == []
        assert {each["request"]["url"] for each in browser.heard("Network.requestWillBeSent")} <= {
            url,
            "data:,",
        }
