"""The examples of the file format: collections, checks, expressions, bodies and flow."""

import hmac
import json
import os
import tomllib
from datetime import date

import jsonschema
from support import Reply, cli, run_report
from support.manual import changed, example, shows

from wasptui.keymap import load_preferences


def signature(seen, key):
    return hmac.new(key.encode(), seen.body, "sha256").hexdigest()


def test_a_step_with_no_script(reader, server):
    server.on(
        "/",
        Reply({"items": [{"price": 1}, {"price": 2.5}], "total": 3.5, "next": "/?page=2"}),
        Reply({"items": [{"price": 4}], "total": 4, "next": None}),
    )
    step = (
        f'# collections/a.toml\n[[step]]\nmethod = "POST"\nurl = "/"\n{example("README.md", "X-Signature")}'
    )
    assert len(reader.passes(step, "--var", "hook_key=made-up-key")) == 2
    assert server.last.header("X-Signature") == signature(server.last, "made-up-key")
    assert date.fromisoformat(server.last.json["due"])


def test_a_collection_with_a_mock(reader, shop):
    steps = reader.passes(example("collections.md", "collections/order.toml"))
    assert [step["mocked"] for step in steps] == [False, True]


def test_environments(reader, project, server):
    reader.save(example("collections.md", "default_env"))
    project.write(".env", "SHOP_PASSWORD=made-up-password")
    project.collection({"query": {"u": "<<user>>", "p": "<<password>>"}})
    assert (cli("run").code, server.targets) == (0, ["/?u=ada&p=made-up-password"])


def test_secrets_from_a_command(reader, project, server, monkeypatch):
    reader.save(example("collections.md", "command = "))
    project.write("bin/op", "#!/bin/sh\necho made-up-token").chmod(0o700)
    project.write("bin/pass", "#!/bin/sh\necho made-up-password; echo login: ada").chmod(0o700)
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=os.pathsep)
    project.collection({"query": {"p": "<<password>>"}})
    assert cli("run").code == 0
    assert (server.targets, server.last.header("Authorization")) == (
        ["/?p=made-up-password"],
        "Bearer made-up-token",
    )


def test_schemas_for_an_editor(reader, project):
    reader.shell(example("collections.md", "wasptui schema"))
    for name, text in {
        "collection": example("collections.md", "collections/order.toml"),
        "workspace": example("collections.md", "default_env"),
    }.items():
        jsonschema.validate(
            tomllib.loads(text), json.loads((project.root / f"{name}.schema.json").read_text())
        )


def test_checks(reader, shop):
    [step] = reader.passes(example("checks.md", "collections/products.toml"))
    assert step["extracted"]["first_id"] == 1


def test_where_long_values_differ(project, server):
    expected = example("checks.md", "$.order ==")
    items = [{"price": 5}] * 80
    server.on("/", Reply({"order": {"items": [*items[:70], {"price": 6}, *items[71:]]}}))
    project.collection(
        {"check": expected.partition("  ")[0]}, vars={"expected": {"items": items, "note": "gift"}}
    )
    assert shows(out := cli("run").out, changed(expected, {"order.toml:4": "test.toml:2"})), out


def test_expressions(reader, project, server):
    project.configure(
        vars={"user": {"address": {"city": "Oslo"}}, "ids": [4], "webhook_secret": "made-up-key"}
    )
    server.on("/hooks", Reply({}, 201, {"Location": "/hooks/12"}))
    [step] = reader.passes(example("expressions.md", "collections/hook.toml"))
    assert step["extracted"].items() >= {"id": 12, "next": None}.items()
    assert server.last.json.items() >= {"city": "Oslo", "n": 5, "note": None}.items()
    assert server.last.header("X-Signature") == f"sha256={signature(server.last, 'made-up-key')}"


def test_your_own_functions(reader, project, server):
    reader.save(example("expressions.md", "functions = "))
    reader.save(example("expressions.md", "def check_digit"), "functions.py")
    project.collection({"url": "/<<account | check_digit>>"}, vars={"account": 4711})
    assert (cli("run", "--base-url", server.url).code, server.targets) == (0, ["/3"])


def test_bodies(reader, project, server):
    project.write("collections/wasp.png", b"\x89PNG")
    project.write("collections/manual.pdf", b"%PDF")
    server.on("/graphql", Reply({"data": {"user": {"name": "Ada"}}}))
    reader.passes(example("bodies.md", "collections/uploads.toml"))
    photo, manual, query = server.requests
    assert b"\x89PNG" in photo.body and b'{"public": true}' in photo.body
    assert (manual.body, query.method, query.json["variables"]) == (b"%PDF", "POST", {"id": 7})


def test_conforms(reader, project, server):
    project.write("collections/schemas/page.json", '{"required": ["users"]}')
    project.write("collections/schemas/user.json", '{"properties": {"id": {"type": "integer"}}}')
    server.on("/users", Reply({"users": [{"id": 7}]}), Reply({"users": [{"id": "7"}]}))
    reader.passes(example("bodies.md", "collections/users.toml"))
    assert shows(out := cli("run").out, example("bodies.md", "is not of type")), out


def test_set_when_and_delay(reader, server):
    reader.passes(changed(example("flow.md", "collections/refund.toml"), {"delay = 2": "delay = 0.01"}))
    assert server.last.json == {"amount": 12}


def test_pages_and_loops(reader, server):
    server.on(
        "/tasks",
        Reply({"results": [{"id": 1}], "next": "?page=2"}),
        Reply({"results": [{"id": 2}], "next": None}),
    )
    reader.passes(example("flow.md", "collections/tasks.toml"))
    assert server.targets == ["/tasks", "/tasks?page=2", "/tasks/1", "/tasks/2"]


def test_poll_and_stream(reader, server):
    events = 'event: started\ndata: {}\n\ndata: {"percent": 50}\n\ndata: {"percent": 100}\n\n'
    server.on("/exports/7", Reply({"state": "running"}), Reply({"state": "done"}))
    server.on("/exports/7/events", Reply(events, headers={"Content-Type": "text/event-stream"}))
    steps = reader.passes(
        changed(example("flow.md", "collections/export.toml"), {"every = 1": "every = 0.01"})
    )
    assert steps[0]["attempts"] == 2


def test_inconclusive(reader, server):
    reader.save(example("flow.md", "collections/invoice.toml"))
    server.on("/orders/7/invoice", Reply({}, 409), Reply({}), Reply({}, 409))
    assert [run_report().outcomes for _ in range(3)] == [["skipped"], ["passed"], ["failed"]]


def test_needs(reader, server):
    server.on("/login", Reply({"token": "made-up-token"}))
    reader.save(example("flow.md", "collections/login.toml"))
    reader.passes(example("flow.md", "collections/basket.toml"))
    assert (server.targets, server.last.header("Authorization")) == (
        ["/login", "/basket"],
        "Bearer made-up-token",
    )


def test_data(reader, server):
    server.on("/postcodes/00501", Reply({"city": "Holtsville"}))
    reader.save(example("flow.md", "code,city"), "collections/postcodes.csv")
    reader.passes(example("flow.md", "collections/postcodes.toml"))
    assert server.targets == ["/postcodes/00501"]


def test_the_workbenchs_settings(reader, home):
    reader.save(example("workbench.md", "config.toml"), home / ".config/wasptui/config.toml")
    preferences = load_preferences()
    assert preferences.theme == "light"
    assert preferences.keymap.action("f5") == "run_collection"
