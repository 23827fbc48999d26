"""Credentials wherever a step carries them, and answers that are, or only look like, a way in."""

import ssl

import pytest
import trustme
from support import Raw, Reply, Server

DATA = {"items": [{"id": 1, "owner": "ada", "total": 5}], "count": 1}
KEY = "k3y-0123456789abcdef"
BEARER = {"type": "bearer", "token": KEY}
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJlLW9mLWFkYQ"


def found(report):
    return [(each.rule, each.severity) for each in report.findings]


@pytest.mark.parametrize(
    ("environment", "collection", "step"),
    [
        ({"auth": BEARER}, {}, {}),
        ({}, {"auth": {"type": "api_key", "value": KEY, "in": "query"}}, {}),
        ({}, {"headers": {"Authorization": f"Token {KEY}", "Accept": "application/json"}}, {}),
        ({}, {}, {"headers": {"X-Api-Key": KEY}}),
        ({}, {}, {"headers": {"Cookie": f"session={KEY}"}}),
        ({}, {}, {"url": f"/?access_token={KEY}&page=a"}),
        ({}, {}, {"query": {"api_key": KEY}}),
    ],
)
@pytest.mark.parametrize("rule", ["no-auth", "bad-token"])
def test_wherever_it_is_carried(project, server, check, keep, environment, collection, step, rule):
    def answer(seen):
        sent = f"{seen.target} {seen.headers}".lower()
        has_any = any(word in sent for word in ("authorization", "key", "cookie", "token"))
        is_let_in = KEY in sent or (is_planted and has_any == (rule == "bad-token"))
        return Reply(DATA) if is_let_in else Reply({}, 401)

    is_planted = True
    server.on("/", answer)
    project.configure(**environment)
    project.collection(step, **collection)
    report = check()
    assert (found(report), KEY in repr(report)) == ([(rule, "high")], False)
    outcome = keep(report.findings[0])
    assert outcome() == ("failed", 1)
    is_planted = False
    assert outcome() == ("passed", 0)


@pytest.mark.parametrize(
    "refusal",
    [
        Reply("<form>Log in</form>", headers={"Content-Type": "text/html"}),
        Reply({"error": "log in"}),
        Reply({"items": [], "count": 0}),
        Reply({"success": False, **DATA, "items": None}),
        Reply("", 302, {"Location": "/login"}),
        Reply({"detail": "header Authorization is required"}, 422),
    ],
)
def test_a_refusal_in_any_form_is_no_finding(project, server, check, refusal):
    server.on("/", lambda seen: Reply(DATA) if KEY in str(seen.headers) else refusal)
    project.collection({"auth": BEARER, "follow_redirects": True})
    report = check()
    assert (found(report), report.tested["no-auth"], report.exit_code) == ([], 1, 0)


def test_an_answer_that_says_neither_is_listed_as_not_tested(project, server, check):
    server.on("/", Reply(DATA), Reply({}, 429))
    project.collection({"auth": BEARER})
    report = check()
    assert (report.exit_code, report.tested, len(server.requests)) == (2, {}, 4)
    assert "with no credentials it answers 429" in report.not_tested[0].reason


def test_graphql(project, server, check, keep):
    data, refusal = (
        Reply({"data": {"me": {"name": "ada"}}}),
        Reply({"errors": [{"message": "no"}], "data": None}),
    )
    project.collection(
        {"graphql": {"query": "query($n: Int) { me { name } }", "variables": {"n": 1}}, "auth": BEARER}
    )
    server.on("/", data)
    report = check()
    assert (found(report), report.tested["server-error"]) == ([("no-auth", "high")], 3)
    outcome = keep(report.findings[0])
    assert outcome() == ("failed", 1)
    server.on("/", lambda seen: data if KEY in str(seen.headers) else refusal)
    assert (outcome(), found(check())) == (("passed", 0), [])


def test_a_signature_that_is_not_verified_on_a_token_from_oauth(project, server, check, keep):
    start = f"Bearer {JWT.rpartition('.')[0]}."
    server.on("/token", Reply({"access_token": JWT}))
    server.on(
        "/", lambda seen: Reply(DATA, 200 if (seen.header("authorization") or "").startswith(start) else 401)
    )
    project.configure(auth={"type": "oauth2", "token_url": f"{server.url}/token", "client_id": "ada"})
    project.collection({})
    (finding,) = check().findings
    assert ("wrong signature" in finding.evidence, JWT.split(".")[1] in repr(finding)) == (True, False)
    assert keep(finding, f"valid_token={JWT}")() == ("failed", 1)


def test_a_session_in_a_cookie(project, server, check, keep):
    def user_of(seen):
        return {f"s={name}-0123456789abcdef": name for name in ("ada", "bob")}.get(seen.header("cookie"))

    def read(seen):
        is_let_in = user_of(seen) == "ada" or (user_of(seen) and is_planted)
        return (
            Reply(note) if is_let_in else Reply({}, 403, {} if user_of(seen) else {"Set-Cookie": "s=guest"})
        )

    is_planted, note = True, {"id": 7, "title": "mine"}
    server.on(
        "/login", lambda seen: Reply("", 303, {"Set-Cookie": f"s={seen.body[5:8].decode()}-0123456789abcdef"})
    )
    server.on("/notes", Reply(note, 201))
    server.on("/notes/7", read)
    project.write(
        "wasptui.toml",
        {"env": {name: {"base_url": server.url, "vars": {"user": name}} for name in ("ada", "bob")}}
        | {"default_env": "ada"},
    )
    project.collection(
        {"method": "POST", "url": "/login", "form": {"user": "<<user>>", "password": "typed-here-1"}}
        | {"check": "status == 303"},
        {"method": "POST", "url": "/notes", "extract": {"id": "id"}},
        {"url": "/notes/<<id>>"},
        {"url": "/notes/<<id>>", "name": "Still logged in", "security": {"repeat": False}},
    )
    report = check("--other-env=bob")
    assert (found(report), report.problems) == ([("other-user", "high"), ("cookie-flags", "medium")], ())
    assert "typed-here-1" not in repr(report)
    outcome = keep(report.findings[0])
    assert outcome() == ("failed", 1)
    is_planted = False
    assert outcome() == ("passed", 0)


def test_a_list_that_shows_the_other_user_the_runs_thing(project, server, check, keep):
    note, his = {"id": 7, "title": "mine"}, {"id": 8, "title": "his"}

    def notes(seen):
        if not (
            user := {f"Bearer {KEY}{name}": name for name in ("ada", "bob")}.get(seen.header("authorization"))
        ):
            return Reply({}, 401)
        return Reply(note, 201) if seen.method == "POST" else Reply([note, his] if is_planted else own[user])

    is_planted, own = True, {"ada": [note], "bob": [his]}
    server.on("/notes", notes)
    environments = {name: {"base_url": server.url, "auth": BEARER | {"token": KEY + name}} for name in own}
    project.write("wasptui.toml", {"env": environments, "default_env": "ada"})
    project.collection({"method": "POST", "url": "/notes", "extract": {"id": "id"}}, {"url": "/notes"})
    report = check("--other-env=bob")
    assert (found(report), KEY in repr(report)) == ([("other-user", "high")], False)
    outcome = keep(report.findings[0], f"secret_1={KEY}bob")
    assert outcome() == ("failed", 1)
    is_planted = False
    assert (outcome(), found(check("--other-env=bob"))) == (("passed", 0), [])


@pytest.mark.parametrize(
    ("reply", "evidence"),
    [
        (Reply({}, 500), "answers 500 Internal Server Error"),
        (Raw(), "gets no answer"),
        (Reply("TypeError\n    at list (/srv/app/routes.js:12:5)", 400), "a JavaScript stack trace"),
    ],
)
def test_text_where_a_number_was(project, server, check, keep, reply, evidence):
    server.on("/", lambda seen: reply if "limit=x" in seen.target else Reply(DATA))
    project.collection({"query": {"limit": 5}})
    (finding,) = check().findings
    assert (finding.rule, evidence in finding.evidence) == ("server-error", True)
    outcome = keep(finding)
    assert outcome() == ("failed", 1)
    server.on("/", Reply(DATA))
    assert outcome() == ("passed", 0)


@pytest.mark.parametrize(
    ("method", "body", "rule"),
    [
        ("GET", {"password_hash": "9f86d081884c7d659a2feaa0c55ad015"}, "password-hash"),
        ("POST", {"password": "pbkdf2_sha256$600000$salt$" + "a1B2" * 11}, "password-hash"),
        ("GET", {"billing": "sk_live_" + "a1B2" * 6}, "exposed-key"),
        ("GET", {"private_key": "a1B2" * 8}, "exposed-key"),
        ("POST", {"private_key": "a1B2" * 8}, None),  # a new key, shown to its maker
        (
            "GET",
            {"password": "********************", "token": JWT, "sha": "9f86d081884c7d659a2feaa0c55ad015"},
            None,
        ),
    ],
)
def test_what_an_answer_gives_away(project, server, check, keep, method, body, rule):
    server.on("/", Reply(body))
    project.collection({"method": method})
    report = check()
    assert found(report) == ([(rule, "high")] if rule else [])
    if rule:
        assert [each for each in body.values() if each in repr(report)] == []
        outcome = keep(report.findings[0])
        assert outcome() == ("failed", 1)
        server.on("/", Reply({}))
        assert outcome() == ("passed", 0)


def test_a_session_that_each_answer_renews_and_a_guest_session_do_not_log_the_suite_out(
    project, server, check, keep
):
    def answer(seen):
        is_known = seen.target == "/login" or seen.header("cookie") == f"sid={len(issued):020}"
        issued.extend([seen] if is_known else [])
        cookie = f"sid={len(issued):020}" if is_known else "sid=guest"
        return Reply(DATA, 200 if is_known or is_planted else 401, {"Set-Cookie": f"{cookie}; HttpOnly"})

    is_planted, issued = False, []
    server.on("*", answer)
    login = {"method": "POST", "url": "/login", "form": {"user": "ada", "password": "typed-here-1"}}
    project.collection(login, {"url": "/a?n=1"}, {"url": "/b"})
    assert check().exit_code == 0
    is_planted = True
    outcome = keep(check().findings[0])
    is_planted = False
    assert outcome() == ("passed", 0)


def test_a_secret_from_a_command(project, server, check):
    server.on("/", lambda seen: Reply(DATA, 200 if KEY in str(seen.headers) else 401))
    project.configure(secrets={"token": {"command": ["echo", KEY]}}, auth=BEARER | {"token": "<<token>>"})
    project.collection({"query": {"n": 1}})
    assert check().tested == {"no-auth": 1, "bad-token": 1, "server-error": 1, "cors": 1}


def test_an_empty_list_is_no_proof(project, server, check):
    server.on("/", Reply({"items": [], "count": 0}))
    project.collection({"auth": BEARER})
    assert found(check()) == [("no-auth", "medium")]


@pytest.mark.parametrize(
    "auth",
    [
        {"type": "basic", "username": "ada", "password": KEY},
        {"type": "digest", "username": "ada", "password": KEY},
        {"type": "aws_sigv4", "access_key": "ada", "secret_key": KEY, "region": "here", "service": "shop"},
    ],
)
def test_a_server_that_only_looks_for_the_header(project, server, check, keep, auth):
    refusal = Reply({}, 401, {"WWW-Authenticate": 'Digest realm="shop", nonce="abc", qop="auth"'})
    server.on("/", lambda seen: Reply(DATA) if seen.header("authorization") else refusal)
    project.collection({"auth": auth})
    report = check()
    assert (found(report), KEY in repr(report)) == ([("bad-token", "high")], False)
    assert keep(report.findings[0])() == ("failed", 1)


def test_over_https_a_session_cookie_must_be_secure(project, check, keep):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    line = "session=0123456789abcdef; Expires=Fri, 01 Jan 2100 00:00:00 GMT; HttpOnly"
    with Server(tls) as server:
        server.on("/", Reply({}, headers=[("Set-Cookie", line), ("Set-Cookie", "theme=dark; Secure")]))
        project.configure(base_url=server.url, insecure=True)
        project.collection({})
        (finding,) = check().findings
        assert finding.evidence == "the cookie `session` is set without Secure"
        outcome = keep(finding)
        assert outcome() == ("failed", 1)
        server.on("/", Reply({}, headers={"Set-Cookie": f"{line}; Secure"}))
        assert outcome() == ("passed", 0)
