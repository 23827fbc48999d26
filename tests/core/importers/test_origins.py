"""A collection's credentials go only to its base URL's origin, so an import leaves other steps their own."""

import json
import tomllib

from support import cli
from support.specs import document, operation


def imported(project, name, text):
    project.write(name, text)
    assert cli("import", name, "--out", "collections").code == 0
    (file,) = (project.root / "collections").glob("*.toml")
    return tomllib.loads(file.read_text())


def test_a_request_to_another_origin_keeps_its_auth_and_headers(project):
    urls = ("https://a.example.test/1", "https://a.example.test/2", "https://b.example.test/3")
    commands = "".join(f"curl -u ann:made-up -H 'X-Api-Key: made-up-key' {url}\n" for url in urls)
    head = imported(project, "calls.sh", commands)
    first, second, other = head["step"]
    assert not {"auth", "headers"} & {*first, *second}
    assert (other["auth"], other["headers"]) == (head["auth"], head["headers"])


def test_an_operation_on_its_own_server_keeps_its_auth(project):
    elsewhere = operation(tags=["pets"], servers=[{"url": "https://b.example.test"}])
    spec = document(
        {"/pets": {"get": operation(tags=["pets"])}, "/toys": {"get": elsewhere}},
        security=[{"b": []}],
        components={"securitySchemes": {"b": {"type": "http", "scheme": "bearer"}}},
    )
    steps = imported(project, "spec.json", json.dumps(spec))["step"]
    assert steps[1]["auth"] == {"type": "bearer", "token": "<<api_token>>"}
