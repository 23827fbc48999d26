"""The examples of import, export and OpenAPI."""

import json
import os
import tomllib
from pathlib import Path

from support import Reply, cli, postman, run_report
from support.manual import example, shows
from support.programs import program

from wasptui import demo

SHOP_SPEC = Path(demo.__file__).with_name("openapi.json").read_text()


def postman_collection(*requests):
    schema = "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"
    return json.dumps({"info": {"name": "shop", "schema": schema}, "item": requests})


def spec(paths):
    return json.dumps({"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": paths})


def test_the_commands_of_the_readme(reader, project, shop):
    reader.save(example("collections.md", "collections/order.toml"))
    project.write("postman.json", postman_collection(postman.request(url=f"{shop}/products")))
    project.write("openapi.yaml", SHOP_SPEC)
    *_, coverage = reader.enter(example("README.md", "wasptui coverage"))
    assert "Sign up" in Path("junit.xml").read_text() and Path("collections/shop.toml").exists()
    assert "have a success test" in coverage


def test_imports_and_an_export(reader, project, server, monkeypatch):
    environment = {"name": "staging", "values": [{"key": "base", "value": server.url, "enabled": True}]}
    project.write("staging.postman_environment.json", json.dumps(environment))
    project.write(
        "shop.postman_collection.json", postman_collection(postman.request("Log in", "{{base}}/login"))
    )
    project.write("bruno/shop/bruno.json", '{"version": "1", "name": "shop", "type": "collection"}')
    project.write(
        "bruno/shop/orders/list.bru", f"meta {{\n  name: List\n}}\nget {{\n  url: {server.url}/orders\n}}\n"
    )
    project.write("bin/pbpaste", f"#!/bin/sh\necho curl {server.url}/pasted").chmod(0o700)
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=os.pathsep)
    server.on("/openapi.json", Reply(SHOP_SPEC))
    for line in example("import.md", "wasptui import").splitlines():
        out = reader.shell(line) if "|" in line else reader.enter(line)[0]
    written = "".join(path.read_text() for path in Path("collections").rglob("*.toml"))
    assert all(path in written for path in ("/login", "/orders", "/products", "/pasted"))
    assert f"curl -L {server.url}/login" in out


def test_the_account_of_an_import(project):
    """It is only imported: the hosts are the page's."""
    hurl = """
        # Log in
        POST https://login.example.com/session
        HTTP 200
        [Asserts]
        jsonpath "$.a" exists
        jsonpath "$.b" exists
        jsonpath "$.c" exists

        # Follow the receipt's link
        GET https://shop.example.com/receipt
        HTTP 200
        [Asserts]
        jsonpath "$.a" exists
        url == "https://shop.example.com/receipt"
    """
    out = cli("import", project.write("orders.hurl", hurl)).out
    assert shows(out, example("import.md", "kept  left")), out


def test_a_json_config(reader, server):
    assert cli("import", reader.save(example("import.md", "configName"), "calls.json")).code == 0
    assert (run_report().steps[0]["name"], server.last.json) == ("Add a user", {"name": "Ada"})


def test_an_exported_script(reader, project, server):
    program("curl")
    login = {"method": "POST", "url": "/login", "extract": {"token": "data.token"}}
    project.collection(login, {"url": "/me", "auth": {"type": "bearer", "token": "<<token>>"}})
    script = example("import.md", "# Set TOKEN")
    assert shows(out := cli("export", "--step", 2).out, reader.on_loopback(script)), out
    reader.shell(script, TOKEN="made-up-token")
    assert server.last.header("Authorization") == "Bearer made-up-token"


def test_the_workspaces_spec(reader, project, server):
    reader.save(example("openapi.md", "openapi = "))
    project.write("openapi.json", SHOP_SPEC)
    project.collection({"url": "/orders/1"})
    server.on("/orders/1", Reply({"data": {"total": "13"}}))
    done = cli("run")
    assert done.code == 1
    assert shows(done.out, example("openapi.md", "breaks the spec")), done.out


def test_coverage(project):
    counts = [3] * 7 + [2] * 5
    statuses = {f"/{number}": (200, 400, 404)[:count] for number, count in enumerate(counts)}
    paths = {
        path: {"get": {"responses": {status: {"description": "-"} for status in own}}}
        for path, own in statuses.items()
    }
    untested = ("/0", 200), ("/1", 200), ("/2", 404)
    calls = [(path, status) for path, own in statuses.items() for status in own]
    project.collection(
        *(
            {"url": path, "check": f"status == {status}"}
            for path, status in calls
            if (path, status) not in untested
        )
    )
    out = cli("coverage", project.write("spec.json", spec(paths))).out
    assert shows(out, example("openapi.md", "have a success test")), out


def test_what_is_not_known_to_be_safe_is_skipped(project, server):
    operation = {"summary": "Send the newsletter", "responses": {"200": {"description": "Sent"}}}
    assert (
        cli("generate", project.write("spec.json", spec({"/newsletter/send": {"post": operation}}))).code == 0
    )
    [file] = Path("collections/generated").iterdir()
    assert tomllib.loads(file.read_text())["step"] == tomllib.loads(example("openapi.md", "skip = "))["step"]
    assert (run_report().outcomes, server.requests) == (["skipped"], [])
