"""A secret is recognised by where it stands or by its shape, and a plain word is masked only there."""

import json
import sys

import pytest
from support import Reply, cli, run_report
from support.workbench import workbench

MASK = "••••••"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJlLW9mLWEtdGVzdA"
OPAQUE = "q7Zt41mXw90PbK3vRr"
HASH = "0123456789abcdef0123456789abcdef01234567"
LIVE = "sk_live_" + "0example0example"


def everything_that_left(project, claude):
    """The console, the reports, the history and the prompts."""
    done = cli("run", "--report-json", "r.json", "--report-html", "r.html", "--report-junit", "r.xml")
    files = [(project.root / name).read_text() for name in ("r.json", "r.html", "r.xml")]
    return "\n".join([done.out, done.err, *files, cli("history", "last", "--json").out, *claude.prompts])


@pytest.mark.parametrize(
    ("secret", "reply"),
    [
        (JWT, Reply({"refresh": JWT})),
        (JWT, Reply(f"Your link is /in/{JWT}")),
        (LIVE, Reply({"key": LIVE})),
        (OPAQUE, Reply({"key": OPAQUE})),
        (OPAQUE, Reply(f"<Account><Key>{OPAQUE}</Key></Account>")),
        (HASH, Reply({"name": "ci", "sha1": HASH, "token_last_eight": HASH[-8:]})),
        (OPAQUE, Reply({"token": {"value": OPAQUE}})),
        (OPAQUE, Reply({"tokens": [OPAQUE]})),
        (OPAQUE, Reply({"credentials": {"github": [{"pat": OPAQUE}]}})),
        (OPAQUE, Reply([{"name": "password", "value": OPAQUE}])),
        (OPAQUE, Reply(f"<token><value>{OPAQUE}</value></token>")),
        (OPAQUE, Reply(f'<input type="hidden" name="csrf_token" value="{OPAQUE}">')),
        (OPAQUE, Reply(f"user: ada\npassword: {OPAQUE}\n")),
        (OPAQUE, Reply("", headers={"X-Functions-Key": OPAQUE})),
        (OPAQUE, Reply("", headers={"Authentication": f"Bearer {OPAQUE}"})),
        ("tulip", Reply({"token": {"value": "tulip"}})),
        ("tulip", Reply({"tokens": ["daisy", "tulip"]})),
        ("tulip", Reply("user,password\nada,tulip\n")),
    ],
)
def test_in_a_response(project, server, claude, secret, reply):
    server.on("/", reply)
    project.collection({"assert": "it is fine"}, {"check": "body == 'x'", "extract": {"all": "@body"}})
    left = everything_that_left(project, claude)
    assert (secret in left, MASK in left) == (False, True)


@pytest.mark.parametrize("secret", [OPAQUE, "tulip"])
@pytest.mark.parametrize(
    "step",
    [
        {"headers": {"X-Functions-Key": "SECRET"}},
        {"headers": {"Authentication": "Bearer SECRET"}},
        {"multipart": {"password": "SECRET", "photo": {"file": "photo.png"}}},
        {"multipart": {"password": "SECRET"}},
        {"form": {"user[password]": "SECRET"}},
        {"graphql": {"query": 'mutation { login(name: "ada", password: "SECRET") }'}},
        {"graphql": {"query": "mutation($p: String) { login(password: $p) }", "variables": {"p": "SECRET"}}},
        {"body": '<wsse:Password Type="http://example.test/#PasswordText">SECRET</wsse:Password>'},
        {"file": "users.csv"},
        {"multipart": {"users": {"file": "users.csv"}}},
        {"json": {"odd": "<<hidden>>"}, "query": {"q": "<<hidden>>"}, "headers": {"X-Odd": "<<hidden>>"}},
        {"url": "/in/<<hidden>>", "body": "let me in with <<hidden>> please"},
        {"auth": {"type": "api_key", "in": "query", "name": "appid", "value": "<<hidden>>"}},
        {"check": "$.none == <<hidden>>"},
        {"assert": "it does not say <<hidden>>"},
    ],
)
def test_in_a_request_that_is_echoed(project, server, claude, secret, step):
    project.write("collections/photo.png", b"\x89PNG\0\xff")
    project.write("collections/users.csv", f"name,password\nada,{secret}\n")
    if "hidden" in str(step):
        project.configure(secrets={"hidden": "HIDDEN"})
        project.write(".env", f"HIDDEN={secret}")
    server.on("*", lambda seen: Reply(seen.body.decode(errors="ignore").replace("\0", "")))
    step = json.loads(json.dumps(step).replace("SECRET", secret))
    project.collection({"method": "POST", "assert": "it is fine", **step})
    assert secret not in everything_that_left(project, claude)


@pytest.mark.parametrize(
    "reply",
    [
        Reply({"sha1": HASH}),
        Reply(f'<?xml version="1.0"?>\n<ListBucketResult><Contents><Key>{HASH}</Key></Contents>'),
        Reply(f"<ListBucketResult><NextContinuationToken>{HASH}</NextContinuationToken></ListBucketResult>"),
        Reply(f"<Error><Code>NoSuchKey</Code><Key>{HASH}</Key></Error>"),
    ],
)
def test_hashes_and_object_keys_stay_readable(project, server, claude, reply):
    server.on("/", reply)
    project.collection({"check": "status == 200"})
    left = everything_that_left(project, claude)
    assert (HASH in left, MASK in left) == (True, False)


def test_a_plain_word_is_masked_only_where_it_is_a_credential(project, server, claude):
    body = {"status": "failed", "auth": "failed", "pass": 1200, "total": 1200, "role": "admin"}
    body |= {"errors": {"password": ["This field is too short."]}, "usage": {"total_tokens": 1500}}
    server.on("/admin/login", Reply(body))
    step = {"url": "/admin/login", "json": {"user": "admin", "password": "admin"}, "assert": "it failed"}
    project.collection(step | {"extract": {"a": "auth", "s": "status"}})
    (reported,) = run_report().steps
    assert (reported["url"], reported["extracted"]) == (
        f"{server.url}/admin/login",
        {"a": MASK, "s": "failed"},
    )
    seen = json.loads(claude.prompts[0].split("</exchange>")[0].removeprefix("<exchange>"))["body"]
    assert seen == json.dumps(body).replace('h": "failed', f'h": "{MASK}').replace(
        'ss": 1200', f'ss": {MASK}'
    )
    stored = cli("history", "last", "--json").json["collections"][0]["steps"][0]["request"]["body"]
    assert json.loads(stored) == {"user": "admin", "password": MASK}


def test_the_judge_can_find_a_plain_secret_that_the_sentence_names(project, server, claude):
    server.on("/", Reply({"note": "it is tulip"}))
    project.collection({"assert": "it does not say <<password>>"}, vars={"password": "tulip"})
    cli("run")
    assert claude.prompts[0].count(f"{MASK}#1") == 2


@pytest.mark.parametrize("word", ["admin", "is_admin"])
def test_masking_changes_no_baseline(project, server, word):
    server.on("/", Reply({word: True}))
    project.collection({})
    assert cli("run").code == 0
    project.collection({"url": "/login", "json": {"password": word}}, {})
    assert cli("run", "--gate", "regression").code == 0


async def test_a_mock_made_from_a_response_holds_no_secret(project, server):
    server.on("/", Reply({"refresh": JWT, "token": {"value": "tulip"}, "tokens": [OPAQUE], "kind": "tulip"}))
    path = project.collection({})
    async with workbench(project) as ui:
        await ui.run("s")
        await ui.sees('"kind": "tulip"', f'"value": "{MASK}"')
        await ui.press("m", "ctrl+s")
        await ui.sees("Saved")
    assert (path.read_text().count("mock-secret"), path.read_text().count("tulip")) == (3, 1)


@pytest.mark.parametrize("make", ["{:05}", "a{:04}b", "sk_live_0000{:08}", "YWJj+{:08}/ZA=="])
def test_the_work_of_masking_grows_with_the_number_of_secrets(project, server, make):
    def calls(count):
        secrets = [make.format(10_000 + at) for at in range(count)]
        server.on("/", Reply([{"passcode": each} for each in secrets]))
        made = 0

        def note(*_):
            nonlocal made
            made += 1

        sys.setprofile(note)
        try:
            cli("run")
        finally:
            sys.setprofile(None)
        stored = cli("history", "last", "--json").json["collections"][0]["steps"][0]["response"]["body"]
        assert stored.count(MASK) == count
        return made

    project.collection({})
    cli("run")
    assert calls(1000) < 5 * calls(250)
