import json

import pytest
from support import Reply, cli
from support.specs import INTEGER, TEXT, document, in_path, operation, record, spec_of

from wasptui.core.coverage.measurement import measure
from wasptui.core.generation.generator import generate

BEARER = {"components": {"securitySchemes": {"b": {"type": "http", "scheme": "bearer"}}}}
NOTE = record("text", text=TEXT)
WITH_ID = record("id", id=INTEGER)


def generated(paths, **keys):
    spec = spec_of(paths, **keys)
    return generate(spec, measure(spec, []))


def steps(result):
    """But for those that leave out a field."""
    tables = (step.table for collection in result.collections for step in collection.steps)
    return [table for table in tables if table["check"] != "status in [400, 422]"]


def calls(result):
    return [f"{step.get('method', 'GET')} {step['url']}" for step in steps(result)]


def notes(gives=WITH_ID, takes=NOTE, key="id", **item):
    return {
        "/notes": {"post": operation(201, takes=takes, gives=gives)},
        f"/notes/{{{key}}}": {"parameters": [in_path(key, example=1)], "delete": operation(204), **item},
    }


@pytest.mark.parametrize(
    "paths",
    [
        {"/notes/{id}": {"parameters": [in_path(example=1)], "delete": operation(), "put": operation()}},
        {"/notes": {"delete": operation(security=[{"b": []}])}, "/settings": {"put": operation(takes=NOTE)}},
        {"/db/reset": {"post": operation()}, "/jobs/stop": {"get": operation()}},
        {"/notes": {"get": operation(gives={"items": WITH_ID})}, "/notes/{id}": {"delete": operation()}},
        notes(gives=record(owner=WITH_ID, text=TEXT)),
        notes(gives=record(user_id=INTEGER, id=INTEGER), key="user_id"),
        notes(takes=record("id", id={"type": "integer", "maximum": 99})),
        notes(gives=None),
        {"/logs/before/{id}": {"delete": operation(204, 404, parameters=[in_path()])}},
        {"/logs/{days}": {"delete": operation(204, parameters=[in_path("days")], security=[{"b": []}])}},
        {"/notes/delete/{id}": {"get": operation(parameters=[in_path(example=1)])}},
        {"/deleteUser": {"get": operation()}, "/cache/flush/all": {"post": operation()}},
        {"/admin/clean": {"post": operation(summary="Deletes all data")}},
        {"/archive": {"post": operation(takes=record("note_ids", note_ids={"items": INTEGER}))}},
    ],
)
def test_nothing_is_changed_that_the_test_did_not_make(paths):
    result = generated(paths, **BEARER)
    tables = [step.table for collection in result.collections for step in collection.steps]
    assert {(step.get("method"), step["url"]) for step in tables if "skip" not in step} <= {(None, "/notes")}
    assert result.left_out or any("skip" in step for step in tables)


def test_an_examples_id_is_never_sent():
    takes = record("text", id={"type": "integer", "example": 7}, text=TEXT)
    create, update, _ = steps(generated(notes(takes=takes, put=operation(takes=takes))))
    assert create["json"] == {"text": "example"}
    assert update["json"] == {"id": "<<new_note_id>>", "text": "example 2"}


@pytest.mark.parametrize(
    ("schema", "unknown"),
    [
        (INTEGER, "2147483646"),
        ({"type": "integer", "format": "int64"}, "9007199254740990"),
        ({"type": "string", "format": "uuid"}, "<<$uuid>>"),
        ({"type": "string", "pattern": "^[0-9a-f]{24}$"}, "f" * 24),
        ({"type": "integer", "maximum": 5000}, None),
        ({"type": "string", "maxLength": 3}, None),
        ({"enum": ["a", "b"]}, None),
    ],
)
def test_an_unknown_id_is_one_that_cannot_exist(schema, unknown):
    result = generated({"/a/{id}": {"delete": operation(204, 404, parameters=[in_path(schema=schema)])}})
    assert calls(result) == ([f"DELETE /a/{unknown}"] if unknown else [])


def test_inner_things_are_made_after_and_deleted_before_their_owners():
    paths = notes() | {
        "/notes/{note}/pins": {"post": operation(201, gives=record(data=WITH_ID))},
        "/notes/{note}/pins/{id}": {"delete": operation(204)},
    }
    paths = {path.replace("{note}", "{noteId}"): item for path, item in paths.items()}
    assert calls(generated(paths)) == [
        "POST /notes",
        "POST /notes/<<new_note_id>>/pins",
        "DELETE /notes/<<new_note_id>>/pins/<<new_pin_id>>",
        "DELETE /notes/<<new_note_id>>",
    ]


def test_a_body_names_a_thing_that_the_test_made():
    refund = record("note_id", note_id={"type": "integer", "example": 1})
    result = generated(notes() | {"/votes": {"post": operation(201, takes=refund)}})
    assert next(step for step in steps(result) if step["url"] == "/votes")["json"] == {
        "note_id": "<<new_note_id>>"
    }


@pytest.mark.parametrize("options", [[], ["--bail"]])
def test_a_creation_that_fails_deletes_nothing(project, server, options):
    project.configure(vars={"note_id": 1, "id": 1})
    project.write("spec.json", json.dumps(document(notes())))
    server.on("/notes", Reply({"error": "no"}, status=400))
    cli("generate", "spec.json")
    assert cli("run", *options).code == 1
    assert {seen.method for seen in server.requests} == {"POST"}


def test_without_a_login_the_credential_is_a_secret():
    result = generated({"/a": {"get": operation()}}, security=[{"b": []}], **BEARER)
    assert result.secrets == {"api_token": ""}
    assert [(step["auth"]["type"], step["check"]) for step in steps(result)] == [
        ("none", "status in [401, 403]"),
        ("bearer", "status == 200"),
    ]


def test_what_could_spoil_an_account_gets_its_own():
    account = record("email", "password", email=TEXT, password=TEXT)
    paths = {
        "/register": {"post": operation(201, takes=account)},
        "/login": {"post": operation(takes=account, gives=record(token=TEXT))},
        "/logout": {"post": operation(204, security=[{"b": []}])},
    }
    result = generated(paths, **BEARER)
    logout = next(each for each in result.collections if each.file == "logout")
    assert [step.table["url"] for step in logout.steps] == ["/register", "/login", "/logout"]
    assert (logout.steps[-1].table["auth"]["token"], result.secrets) == ("<<own_token>>", {})


def test_the_specs_own_host_is_never_the_default_target():
    paths = {
        "/a": {"post": operation()},
        "/b": {"post": operation(servers=[{"url": "https://b.example.test"}])},
    }
    result = generated(paths, servers=[{"url": "https://api.example.test/v1"}])
    assert result.environments == {"local": {"base_url": "http://localhost:8000/v1"}}
    assert calls(result) == ["POST /a"]


def test_new_steps_go_below_the_base_path_as_old_ones_do(project, server):
    paths = {"/pets": {"get": operation()}, "/toys": {"get": operation()}}
    project.write("spec.json", json.dumps(document(paths, servers=[{"url": "/v1"}])))
    project.collection({"url": "/v1/pets", "check": "status == 200"})
    cli("generate", "spec.json")
    assert cli("run", "collections/generated").code == 0
    assert server.targets == ["/v1/toys"]


def test_a_listed_thing_is_not_expected_to_be_the_one_that_was_made():
    paths = notes(gives=None, get=operation(gives=record(text=TEXT)))
    paths["/notes"]["get"] = operation(gives={"items": WITH_ID})
    read = next(step for step in steps(generated(paths)) if step["url"] == "/notes/<<note_id>>")
    assert read["check"] == "status == 200"


def test_an_endless_chain_of_things_is_named():
    paths = {}
    for number in range(10):
        earlier = record(f"t{number - 1}_id", **{f"t{number - 1}_id": INTEGER})
        paths[f"/t{number}"] = {"post": operation(201, takes=earlier, gives=WITH_ID)}
        paths[f"/t{number}/{{id}}"] = {"delete": operation(204)}
    assert any(line.startswith("POST /t9 201: it needs a chain") for line in generated(paths).left_out)


def test_a_list_in_a_body_names_things_that_the_test_made():
    order = record("lines", lines={"items": record("note_id", note_id={"type": "integer", "example": 1})})
    result = generated(notes() | {"/orders": {"post": operation(201, takes=order)}})
    (step,) = (step for step in steps(result) if step["url"] == "/orders")
    assert step["json"] == {"lines": [{"note_id": "<<new_note_id>>"}]}


def test_a_qualified_id_is_never_the_examples():
    one = record("to_note_id", to_note_id=INTEGER)
    two = record("from_note_id", "to_note_id", from_note_id=INTEGER, to_note_id=INTEGER)
    paths = {"/links": {"post": operation(201, takes=one)}, "/moves": {"post": operation(201, takes=two)}}
    result = generated(notes() | paths)
    assert [step["json"] for step in steps(result) if step["url"] in paths] == [
        {"to_note_id": "<<new_note_id>>"}
    ]
    assert any(
        line.startswith("POST /moves 201: its `to_note_id` needs a second") for line in result.left_out
    )


def test_an_undocumented_404_is_expected_only_of_an_id():
    paths = {
        "/search/{term}": {"get": operation(parameters=[in_path("term", TEXT, example="a")])},
        "/notes/{id}": {"get": operation(parameters=[in_path(example=1)])},
    }
    assert sorted(calls(generated(paths))) == ["GET /notes/1", "GET /notes/2147483646", "GET /search/a"]
