"""Several sources, folders, URLs, the account, and splitting."""

import gzip
import os
import ssl
import subprocess
import sys
import tomllib

import pytest
import trustme
from support import Reply, cli, run_report
from support.server import Server

from wasptui.core import limits
from wasptui.core.drafts.model import DraftCollection, DraftStep, Imported
from wasptui.core.importers.writer import write_imported

HURL = "GET http://a.test/x\nHTTP 200\n"


def written(project):
    folder = project.root / "collections"
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.toml"))


def test_a_source_that_cannot_be_read_does_not_stop_the_others(project):
    finished = cli("import", "gone.json", project.write("a.hurl", HURL), project.write("b.txt", "Dear Ada"))
    assert (finished.code, written(project)) == (1, ["a.toml"])
    assert "gone.json: cannot be read" in finished.err
    assert "b.txt: this is not" in finished.err
    assert cli("import", "gone.json", "b.txt").code == 2


def test_a_folder_gives_what_it_holds(project):
    project.write("outside.hurl", HURL)
    for name in ("a.hurl", "More/b.hurl", ".git/c.hurl", "node_modules/d.hurl"):
        project.write(f"in/{name}", HURL)
    project.write("in/broken.hurl", "GET")
    project.write("in/package.json", "{}")
    (project.root / "in/link.hurl").symlink_to(project.root / "outside.hurl")
    (project.root / "in/loop").symlink_to(project.root / "in")
    finished = cli("import", "in")
    assert (finished.code, written(project)) == (1, ["a.toml", "more/b.toml"])
    assert "broken.hurl:1" in finished.err
    assert "link.hurl: leads out of the folder" in finished.err
    assert "1 file passed over; name one to import it: package.json" in finished.out


def test_a_folder_past_the_limit_is_refused(project, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_FILES", 2)
    for name in "abc":
        project.write(f"in/{name}.hurl", HURL)
    assert "more than the limit of 2 files" in cli("import", "in").err


def test_a_url_is_fetched(project, server):
    server.on("/old", Reply(status=302, headers={"Location": "/shop.hurl"}))
    server.on("/shop.hurl", Reply(gzip.compress(HURL.encode()), headers={"Content-Encoding": "gzip"}))
    assert cli("import", f"{server.url}/old", f"{server.url}/shop.hurl?key=1").code == 0
    assert written(project) == ["old.toml", "shop.toml"]


def test_a_url_on_the_environments_origin_takes_its_network(project):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    ca = str(project.write("ca.pem", authority.cert_pem.bytes()))
    with Server(context) as server:
        server.on("/shop.hurl", Reply(HURL))
        project.configure(base_url="https://127.0.0.1:1", ca=ca)
        assert "is not trusted" in cli("import", f"{server.url}/shop.hurl").err
        project.configure(base_url=server.url, ca=ca)
        assert cli("import", f"{server.url}/shop.hurl").code == 0


def test_an_accented_name_needs_no_utf8_locale(project):
    source = project.write("café.hurl", HURL)
    command = [sys.executable, "-m", "wasptui", "import", source, source]
    done = subprocess.run(command, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}, capture_output=True)
    assert (done.returncode, written(project)) == (0, ["café-2.toml", "café.toml"])


def test_a_fetched_spec_calls_the_server_that_it_came_from(project, server):
    pets = {"/pets": {"get": {"responses": {"200": {"description": "ok"}}}}}
    server.on("/docs/spec", Reply({"openapi": "3.0.0", "servers": [{"url": "/v1"}], "paths": pets}))
    assert f"Hosts: 127.0.0.1:{server.port}" in cli("import", f"{server.url}/docs/spec?key=leaked").out
    workspace = (project.root / "wasptui.toml").read_text()
    assert f'"{server.url}/v1"' in workspace
    assert "leaked" not in workspace


def test_a_fetched_source_cannot_choose_a_local_file(project, server):
    project.write("mine.txt", "private")
    server.on("/a.hurl", Reply("POST http://a.test\nfile,mine.txt;\n"))
    assert "skipped for now" in cli("import", f"{server.url}/a.hurl").out


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(HURL, 404), "the answer is 404"),
        (Reply("<html>", headers={"Content-Type": "text/html"}), "this is a web page"),
        (Reply(b"\xff"), "not UTF-8"),
        (
            Reply(gzip.compress(b" " * (limits.FILE_BYTES + 1), 1), headers={"Content-Encoding": "gzip"}),
            "20 MB",
        ),
        (Reply("GET http://a.test\nHTTP 200\n[Nope]\n"), "line 3: not valid Hurl"),
    ],
    ids=range(5),
)
def test_a_url_that_cannot_be_used_is_named_without_its_query(project, server, reply, said):
    server.on("/a", reply)
    finished = cli("import", f"{server.url}/a?access_key=leaked-123")
    assert (finished.code, said in finished.err, f"{server.url}/a: " in finished.err) == (2, True, True)
    assert "leaked" not in finished.err


def test_the_account_has_the_steps_and_the_hosts(project):
    first = DraftStep({"name": "One", "url": "<<api>>/a"}, assertions_kept=3, assertions_left=1)
    first.add_todo("a loop", "for (;;) {}")
    login = {"type": "oauth2", "token_url": "https://login.test/t", "client_id": "c"}
    steps = [
        first,
        DraftStep({"url": "http://b.test:81/b", "auth": login}),
        DraftStep({"url": "<<other>>/c"}),
    ]
    environments = {name: {"vars": {"api": f"https://{name}.test/v1"}} for name in ("dev", "qa")}
    account = write_imported(
        Imported([DraftCollection("a", steps=steps)], environments), project.root
    ).account
    assert [step[1:] for step in account.steps] == [(1, "One", 3, 1, ["a loop"])]
    assert account.hosts == ["<<other>>", "b.test:81", "dev.test", "login.test", "qa.test"]


def test_a_variable_with_no_value_holds_its_step_back(bring, server):
    result = bring(f"GET {server.url}/{{{{id}}}}\n\n###\nGET {server.url}/free\n", "a.http")
    assert "no value for id" in result.said
    assert (result.run().code, server.targets) == (1, ["/free"])
    assert result.run("--var", "id=7").code == 0


def test_a_split_folder_runs_alone_with_what_it_needs(project, server):
    server.on("/login", Reply({"id": 7}))
    tables = [
        ("Log in", {"url": "/login?u=<<user>>", "extract": {"id": "$.id"}}),
        ("Health", {"url": "/health/<<fixed>>"}),
        ("Orders", {"url": "/orders/<<path>>"}),
        ("Profile", {"url": "/profile?u=<<user>>"}),
    ]
    head = {"base_url": server.url, "vars": {"user": "<<$uuid>>", "fixed": "x", "path": "<<fixed>>-<<id>>"}}
    draft = DraftCollection(
        "shop", head, [DraftStep(table, folders=(folder, "Inner")) for folder, table in tables]
    )
    files = write_imported(Imported([draft]), project.root / "collections", split=True).files
    needs = {path.name: tomllib.loads(path.read_text()).get("needs") for path in files}
    assert needs == {
        "shop-1-log-in.toml": None,
        "shop-2-health.toml": None,
        "shop-3-orders.toml": ["shop-1-log-in.toml"],
        "shop-4-profile.toml": ["shop-1-log-in.toml"],
    }
    assert run_report("--tag", "orders,profile", "-j", "1").code == 0
    login, orders, profile = server.targets
    assert (orders, profile) == ("/orders/x-7", login.replace("login", "profile"))


def test_a_split_folder_needs_the_login_that_left_a_cookie(project):
    steps = [
        DraftStep({"method": "POST", "url": "/sign-in"}, folders=("A",)),
        DraftStep({"url": "/me"}, folders=("B",)),
    ]
    _, second = write_imported(Imported([DraftCollection("s", steps=steps)]), project.root, split=True).files
    assert tomllib.loads(second.read_text())["needs"] == ["s-1-a.toml"]
