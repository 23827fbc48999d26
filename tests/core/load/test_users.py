"""What virtual users send, held against what a server saw."""

import gc
import threading
from collections import Counter
from itertools import count

import pytest
from support import Hang, Reply, refusing_url
from support.load import generate, generating, until_it_gives_up, workload
from support.sockets import socket_server

from wasptui.core.errors import LoadError
from wasptui.core.load.late_masker import LateMasker
from wasptui.core.protocols.network import pool

BEARER = {"Authorization": "Bearer <<token>>"}


def tokens(server, path="/login"):
    numbers = count()

    def reply(_):
        number = next(numbers)
        return Reply({"token": f"tok-{number:08}-abcdef"}, headers=[("Set-Cookie", f"sid=s{number:08}")])

    server.on(path, reply)


def test_each_user_logs_in_once_and_keeps_its_own_token_and_cookie(project, server):
    tokens(server)
    project.collection({"url": "/login", "extract": {"token": "token"}}, file="login.toml")
    project.collection({"url": "/me", "headers": BEARER}, needs="login")
    run = generate(server, 60, users=3)
    assert server.targets.count("/login") == 3
    pairs = {
        (each.header("authorization")[11:19], each.header("cookie"))
        for each in server.requests[3:]
        if each.target == "/me"
    }
    assert pairs <= {(f"{number:08}", f"sid=s{number:08}") for number in range(3)} and pairs
    assert {step.name: step.requests for step in run.steps} == {
        f"GET {path}": n for path, n in Counter(server.targets).items()
    }
    assert (run.exit_code, run.users, run.requests) == (0, 3, len(server.requests))


def test_a_pass_starts_without_the_cookies_of_the_last(project, server):
    tokens(server)
    project.collection({"url": "/login"}, {"url": "/me"})
    generate(server, 10, users=1)
    assert {(each.target, bool(each.header("cookie"))) for each in server.requests} == {
        ("/login", False),
        ("/me", True),
    }


@pytest.mark.parametrize(
    ("worker", "workers", "rows"), [(0, 1, "abcdab"), (0, 2, "acacac"), (1, 2, "bdbdbd")]
)
def test_rows_are_taken_in_turn_and_shared_out_among_workers(project, server, worker, workers, rows):
    project.write("collections/rows.csv", "letter\na\nb\nc\nd\n")
    project.collection({"url": "/<<letter>>"}, data="rows.csv")
    generate(server, 6, users=workers, worker=worker, workers=workers)
    assert "".join(server.targets[:6]).replace("/", "") == rows


def test_redirects_polls_items_logins_and_inconclusive_steps_count_as_the_server_counts(project, server):
    server.on("/old", Reply(status=302, headers=[("Location", "/new")]))
    server.on("/token", Reply({"access_token": "tok-0123456789", "token_type": "bearer"}))
    server.on("/job", Reply({"done": False}), Reply({"done": True}))
    server.on("/guess", Reply(status=422))
    project.configure(
        auth={
            "type": "oauth2",
            "token_url": f"{server.url}/token",
            "client_id": "a",
            "client_secret": "b-0123456",
        }
    )
    project.collection(
        {"url": "/old", "follow_redirects": True},
        {"url": "/job", "check": "$.done == true", "poll": {"every": 0.01, "timeout": 30}},
        {"url": "/items/<<n>>", "for_each": {"n": [1, 2, 3]}},
        {"url": "/guess", "inconclusive": {"if": "status == 422", "reason": "a guess"}},
    )
    run = generate(server, 40)
    assert (run.requests, run.failures) == (len(server.requests), 0)
    assert server.targets.count("/token") == 1


def test_nothing_is_retried_and_a_failure_has_its_cause(project, server):
    server.on("/a", Reply(status=503))
    server.on("/b", Reply({"total": 8}))
    project.collection({"url": "/a", "retries": 3}, {"url": "/b", "check": "$.total == 9"})
    run = generate(server, 10, users=1)
    assert server.targets[:4] == ["/a", "/b", "/a", "/b"]
    assert {(each.step, each.text, each.count) for each in run.causes} == {
        ("GET /a", "the server answered 503", server.targets.count("/a")),
        ("GET /b", "`$.total == 9` failed", server.targets.count("/b")),
    }
    assert run.exit_code == 1


@pytest.mark.parametrize(
    ("threshold", "code"),
    [
        ("errors < 60%", 0),
        ("errors < 40%", 1),
        ("GET /a: errors <= 100%", 0),
        ("GET /b: errors < 1%", 1),
        ("max < 60s", 1),
    ],
)
def test_only_an_errors_threshold_that_covers_a_failure_allows_it(project, server, threshold, code):
    server.on("/a", Reply(status=500))
    project.collection({"url": "/a"}, {"url": "/b"})
    assert generate(server, 30, thresholds=[threshold]).exit_code == code


def test_mocks_are_left_out_and_a_pin_counts(project, server):
    server.on("/pinned", Reply({"ok": False}))
    pin = {"for": "it is fine", "check": ["$.ok == true"]}
    project.collection(
        {"url": "/mocked", "mock": {"status": 200}}, {"url": "/pinned", "assert": "it is fine", "pin": pin}
    )
    run = generate(server, 4)
    assert [(step.name, step.failures) for step in run.steps] == [("GET /pinned", len(server.requests))]
    assert run.requests == len(server.requests)


def test_no_model_is_asked_and_a_sentence_does_not_let_a_refusal_pass(project, server, claude):
    server.on("/", Reply(status=429))
    project.collection({"assert": "the list has honey in it"})
    run = generate(server, 4)
    assert (claude.requests, run.exit_code, run.causes[0].text) == ([], 1, "the server answered 429")
    assert any("1 sentence with no current pin" in each for each in run.notices)


def test_another_origin_is_not_reached(project, other_server):
    project.collection({"url": other_server.url})
    run = until_it_gives_up()
    assert (other_server.requests, run.requests, run.exit_code) == ([], 0, 2)
    assert "own origins" in run.problems[0]


def test_a_run_that_can_make_no_request_did_not_run(project, server):
    project.collection({"url": "/<<undefined>>"})
    run = until_it_gives_up()
    assert (run.exit_code, run.problems) == (2, ("nothing was sent: no step could make its request",))


@pytest.mark.parametrize(
    "keys", [{"base_url": "https://api.invalid"}, {"base_url": "http://[::1]:1", "confined": True}]
)
def test_no_base_url_is_taken_as_own_from_afar_or_from_an_agent(project, keys):
    project.root.joinpath("wasptui.toml").unlink()
    project.collection({}, **keys)
    assert workload().target.local_origins == frozenset()


def test_users_whose_login_fails_stop(project, server):
    server.on("/login", Reply(status=401))
    project.collection({"url": "/login", "extract": {"token": "token"}}, file="login.toml")
    project.collection({"url": "/me", "headers": BEARER}, needs="login")
    run = until_it_gives_up(users=3, thresholds=["errors <= 100%"])
    assert (server.targets, run.failures, run.exit_code) == (["/login"] * 3, 3, 1)
    assert run.thresholds[-1].actual.startswith("3 stopped early")


def test_a_run_that_sends_nothing_does_not_pass(project):
    project.collection({"when": "<<n>> == 2"}, vars={"n": 1})
    assert until_it_gives_up().exit_code == 2


def test_a_server_that_is_down_fails_with_one_cause(project):
    with refusing_url() as url:
        project.collection({"url": "/?id=<<$uuid>>"})
        with generating(base_url=url) as running:
            while not running.ticks:
                running.thread.join(0.05)
    [cause] = running.snapshot.causes
    assert "refused the connection" in cause.text and cause.count == running.snapshot.requests
    assert running.snapshot.p95 is None and not running.snapshot.is_generator_limited


def test_always_steps_clean_up_after_a_stop(project, server):
    server.on("/slow", hang := Hang())
    project.collection({"url": "/slow"}, {"url": "/next"}, {"url": "/clean", "always": True})
    with generating(users=1, rate=1000) as running:
        server.wait_for_requests()
        running.generator.stop(30)
        while not running.generator.is_over:
            running.thread.join(0.01)
        hang.release()
    assert server.targets == ["/slow", "/clean"]


def test_a_stalled_server_is_charged_for_the_requests_that_it_held_up(project, server):
    server.on("/", *[Reply({})] * 3, hang := Hang())
    project.collection({})
    with generating(users=1, rate=200) as running:
        server.wait_for_requests(4)
        while len(running.ticks) < 2:  # a second or more
            running.thread.join(0.05)
        running.generator.stop(30)
        while not running.generator.is_over:
            running.thread.join(0.01)
        hang.release()
    run = running.snapshot
    assert run.requests == 4 and run.unsent > 100
    assert run.p50 > 400 and run.steps[0].p50 == run.p50  # of the four requests alone, three were quick
    assert any("never sent" in each for each in run.notices)


def test_users_are_added_until_a_rate_can_be_kept(project, server):
    server.on("/", hang := Hang())
    project.collection({})
    with generating(users=None, rate=500) as running:
        server.wait_for_requests(20)
        hang.release()
    assert running.snapshot.users >= 20 and running.snapshot.requests == len(server.requests)


def test_each_user_has_its_own_socket(project):
    enough = threading.Event()

    def numbered(connection):
        for number, _ in enumerate(connection):
            connection.send(str(number))
            if len(sockets.connections) > 8:
                enough.set()

    talk = {"name": "feed", "send": "hello", "receive": 1}
    project.write(
        "collections/test.toml",
        {
            "step": [
                {"url": "/", "websocket": talk, "check": "$[0] == 0"},
                {"websocket": talk, "check": "$[0] == 1"},
            ]
        },
    )
    with socket_server() as sockets:
        sockets.handler = numbered
        with generating(users=4, base_url=sockets.url.replace("ws:", "http:")) as running:
            assert enough.wait(30)
    assert (running.snapshot.causes, running.snapshot.steps[0].requests) == ((), len(sockets.connections))


@pytest.mark.parametrize("is_confined", [False, True])
def test_no_secret_is_in_what_a_worker_sends(project, server, monkeypatch, is_confined):
    monkeypatch.setenv("SHOP_PASSWORD", "swordfish-blue")
    project.configure(secrets={"password": "SHOP_PASSWORD"})
    server.on("/login", Reply({"token": "tok-red-heron", "ticket": "grey-goose-nine"}))
    server.on("/graphql", Reply({"errors": [{"message": "tok-red-heron, swordfish-blue, grey-goose-nine"}]}))
    login = {"url": "/login", "extract": {"token": "token", "ticket": "ticket"}, "secret": ["ticket"]}
    project.collection(login, file="login.toml")
    project.collection(
        {"url": "/graphql", "graphql": {"query": "{ a }"}}, needs="login", confined=is_confined
    )
    with generating() as running:
        server.wait_for_requests(6)
    assert "••••••, ••••••, ••••••" in running.snapshot.causes[0].text
    assert not any(each in repr(running.ticks) for each in ("heron", "swordfish", "goose"))


def test_a_token_is_forgotten_with_its_pass(project, server):
    tokens(server)
    server.on("/me", Reply(status=500))
    project.collection({"url": "/login", "extract": {"token": "token"}}, {"url": "/me", "headers": BEARER})
    with generating() as running:
        known = len(running.workload.target.masker)
        server.wait_for_requests(200)
        gc.collect()
        alive = sum(isinstance(each, LateMasker) for each in gc.get_objects())
    assert len(running.workload.target.masker) == known and alive < 20


def test_exclusive_collections_are_left_out(project):
    project.collection({"url": "/reset"}, exclusive=True, file="reset.toml")
    with pytest.raises(LoadError, match=r"reset\.toml is left out"):
        workload()
    project.collection({})
    assert [step.name for step in workload().steps] == ["GET /"]
    project.collection({}, needs="reset")
    with pytest.raises(LoadError, match=r"reset\.toml:1: it is `exclusive`"):
        workload()


def test_the_fingerprint_follows_the_steps_and_holds_no_credential(project):
    def fingerprint(url, password):
        project.collection({"url": url, "json": {"password": password}, "method": "POST"})
        return workload().fingerprint()

    assert (
        fingerprint("/a", "swordfish-1") == fingerprint("/a", "marlin-22") != fingerprint("/b", "marlin-22")
    )


def test_certificates_of_closed_connections_are_forgotten(project, nginx, monkeypatch):
    monkeypatch.setattr(pool, "_KEPT_CONNECTIONS", 3)
    project.configure(base_url=nginx.https, ca=nginx.ca)
    project.collection({"headers": {"Connection": "close"}, "check": "certificate.days_left > 0"})
    with generating(users=1) as running:
        while sum(counts[0] for tick in running.ticks for counts in tick.steps.values()) < 10:
            running.thread.join(0.05)
        [connections] = running.generator.connections.transports._pools.values()
    assert running.snapshot.causes == () and len(connections._certificates) <= 4


def test_a_plain_word_that_an_error_hands_back_is_in_no_cause(project, server):
    server.on("/", Reply({"errors": [{"message": 'got invalid value "sunshine"'}]}))
    project.collection({"graphql": {"query": "{ a }", "variables": {"password": "sunshine"}}})
    [cause] = generate(server, 2, users=1).causes
    assert "got invalid value" in cause.text and "sunshine" not in cause.text
