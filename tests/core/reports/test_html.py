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


def test_every_entry_has_its_number_and_a_link_of_its_own(project):
    project.collection({}, {"url": "/<<n>>", "for_each": {"n": [1, 2]}})
    page = cli("run", "--report-html", "-").out
    linked = re.findall(r'class="number" href="#(.*?)".*?>(\d+)<', page)
    assert linked == [("c1-s1", "1"), ("c1-s2", "2"), ("c1-s2-2", "2")]
    assert re.findall(r' id="(.*?)"', page) == [anchor for anchor, _ in linked]


def test_a_cut_list_says_how_many_more_there_are(project, server):
    server.on("/wide", Reply({f"field_{letter}": 1 for letter in "abcdefghijklmnopqrstuvw"}), Reply({"z": 1}))
    server.on("/long", Reply({"text": "x" * 2098}))
    failing = [{"check": "status == 201"}] * 22
    project.collection({"url": "/wide"}, {"url": "/long", "extract": {"text": "text"}}, *failing)
    cli("run", "--accept")
    shown = words(cli("run", "--report-html", "-").out)
    expected = ("is gone and 3 more", "and 100 more characters", "and 3 more below")
    assert [each for each in expected if each not in shown] == []


def bar_tones(page):
    return re.findall(r'<rect class="(\w+)"', page)


def test_only_a_run_that_passed_has_a_bar_that_is_all_green(project, server):
    server.on("/", Reply({"a": 1}), Reply({}), Reply({"a": 1}))
    project.collection({}, {"url": "/other"})
    assert bar_tones(cli("run", "--report-html", "-").out) == ["passed"]
    assert bar_tones(cli("run", "--report-html", "-").out) == ["regressed", "passed"]
    project.write("collections/broken.toml", "[[step")
    assert bar_tones(cli("run", "--report-html", "-").out) == ["failed", "passed"]


def test_strict_and_repeated_runs(project, server):
    server.on("/flaky", Reply({}), Reply({}, 404), Reply({}))
    project.collection({"mock": {}})
    strict = cli("run", "--strict", "--report-html", "-")
    assert (strict.code, "<title>Failed" in strict.out, "1 mocked" in words(strict.out)) == (1, True, True)
    assert "<title>Nothing to run" in cli("run", "--shard", "2/2", "--report-html", "-").out
    project.collection({"url": "/flaky"})
    repeated = cli("run", "--repeat", "3", "--report-html", "-").out
    assert ("<title>Failed" in repeated, "It failed 1 of 3 times" in words(repeated)) == (True, True)


def test_the_list_of_failures_shows_where_long_values_differ(project, server):
    server.on("/", Reply({"text": "a" * 500 + "ours"}))
    project.collection({"check": f"$.text == '{'a' * 500}theirs'"})
    listed = words(cli("run", "--report-html", "-").out.partition("</nav>")[0])
    assert ("aours" in listed, "atheirs" in listed) == (True, True)


def test_a_row_shows_its_values_and_no_secret_even_if_it_was_never_sent(project):
    cells = "city,Pin,word,raw,api_token,unused\n<b>Oslo,4711,winter,spring,autumn,sk_live_abcdefgh12345678\n"
    project.write("collections/rows.csv", cells)
    sent = {"json": {"password": "<<pin>>", "to": "<<city>>"}, "headers": {"X-Api-Key": "<<made>>"}}
    made = {"made": "k-<<word>>", "secret": "<<raw>>"}
    project.collection({"mock": {}}, {**sent, "skip": "later"}, data="rows.csv", vars=made)
    page = cli("run", "--report-html", "-").out
    assert (
        "city = <b>Oslo Pin = •••••• word = •••••• raw = •••••• api_token = •••••• unused = ••••••"
        in words(page)
    )
    assert "<b>Oslo" not in page


def test_a_row_hides_a_word_that_was_sent_as_a_password_but_not_its_namesake(project):
    project.write("collections/rows.csv", "user,password,old\nadmin,admin,summer\n")
    project.collection({"method": "POST", "body": "old_password=<<old>>&user=<<user>>"}, data="rows.csv")
    (row,) = cli("run", "--report-json", "-").json["collections"]
    assert row["row_values"] == {"user": "admin", "password": "••••••", "old": "••••••"}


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


def visible(selector):
    return f"[...document.querySelectorAll('{selector}')].filter(each => each.checkVisibility()).length"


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
        assert (browser.value(visible(".step")), browser.value(visible(".origin"))) == (7, 0)
        browser.value("document.querySelector('label').click(), 0")
        assert (browser.value(visible(".step")), browser.value(visible("details.card"))) == (4, 1)
        browser.value("document.querySelector('label').click(), 0")
        assert browser.value(visible("#c1-s1")) == 0
        browser.value("document.querySelector('a[href=\"#c1-s1\"]').click(), 0")
        assert browser.value(visible("#c1-s1")) == 1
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
