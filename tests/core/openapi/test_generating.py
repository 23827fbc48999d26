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
    """But for those with a wrong field or edge values, and their clean-up."""
    tables = (step.table for collection in result.collections for step in collection.steps)
    plain = (table for table in tables if table["check"] not in ("status in [400, 422]", "status < 500"))
    return [table for table in plain if "< 300" not in table.get("when", "")]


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
        ("bearer", "status == 200"),
        ("none", "status in [401, 403]"),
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
    assert [step.table["url"] for step in logout.steps] == ["/register", "/login", "/logout", "/logout"]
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


def linked(creation, target, **parameters):
    creation["responses"]["201"]["links"] = {"it": {"operationId": target, "parameters": parameters}}
    return creation


def sent_calls(result):
    return [call for call, step in zip(calls(result), steps(result), strict=True) if "skip" not in step]


def test_a_link_says_where_a_new_thing_is():
    creation = operation(201, gives=record(ref=TEXT))
    paths = {
        "/bookings": {"post": linked(creation, "cancel", code="$response.body#/ref")},
        "/stays/{code}": {"delete": operation(204, operationId="cancel", parameters=[in_path("code", TEXT)])},
    }
    assert sent_calls(generated(paths))[-2:] == ["POST /bookings", "DELETE /stays/<<new_booking_ref>>"]


@pytest.mark.parametrize("pointer", ["customer_id", "customer/id"])
def test_a_link_to_an_older_thing_serves_only_reads(pointer):
    gives = record(id=INTEGER, customer_id=INTEGER, customer=WITH_ID)
    paths = notes() | {
        "/notes": {
            "post": linked(operation(201, gives=gives), "getCustomer", id=f"$response.body#/{pointer}")
        },
        "/customers/{id}": {"get": operation(operationId="getCustomer"), "delete": operation(204)},
    }
    on_customers = {call.split()[0] for call in sent_calls(generated(paths)) if "/customers/<<new_" in call}
    assert on_customers == {"GET"}


@pytest.mark.parametrize(
    "other",
    [
        {"/drafts/tags": {"post": operation(201, takes=record("name", name=TEXT), gives=WITH_ID)}},
        {"/notes/{id}/tags": {"post": operation(200, summary="Add", takes=record(tag=TEXT), gives=WITH_ID)}},
    ],
)
def test_a_post_elsewhere_may_not_give_the_id_of_a_new_thing(other):
    paths = notes() | other | {"/tags/{id}": {"delete": operation(204, parameters=[in_path()])}}
    assert not any("tags" in call for call in sent_calls(generated(paths)))


def test_a_thing_may_be_named_in_its_path_or_be_a_part_of_another():
    paths = notes() | {
        "/notes/{id}/lock": {"put": operation(204), "delete": operation(204)},
        "/notes/{id}/send": {"put": operation(204)},
        "/flags/{name}": {"put": operation(201), "delete": operation(204)},
    }
    assert {call for call in sent_calls(generated(paths)) if call.startswith("PUT")} == {
        "PUT /notes/<<new_note_id>>/lock",
        "PUT /flags/<<new_name_2>>",
    }


def test_what_makes_the_server_call_out_is_skipped():
    paths = {path.replace("notes", "webhooks"): item for path, item in notes().items()}
    assert sent_calls(generated(paths)) == []


def test_a_change_gives_back_the_things_version():
    change = operation(takes=record("text", "version", text=TEXT, version=INTEGER))
    _, update, _ = steps(generated(notes(gives=record(id=INTEGER, version=INTEGER), put=change)))
    assert update["json"]["version"] == "<<new_note_version>>"


def test_variables_give_what_a_read_or_a_body_lacks_and_never_what_is_changed(project, server):
    report = {"parameters": [in_path()], "get": operation(), "delete": operation(204)}
    takes = record("name", "currency", name=TEXT, currency=TEXT, pinned={"type": "boolean"})
    project.write("spec.json", json.dumps(document(notes(takes=takes) | {"/reports/{id}": report})))
    project.configure(vars={"reportId": 41, "note_id": 42, "name": "old", "currency": "NOK"})
    server.on("/notes", Reply({"id": 7}, status=201))
    assert "nothing in the workspace uses" in cli("generate", "spec.json", "--var", "pined=true").err
    assert "Give the same --var" in cli("generate", "spec.json", "--var", "note_pinned=true").out
    cli("run", "--var", "note_pinned=true")
    assert "/reports/41" in server.targets
    assert {seen.target for seen in server.requests if seen.method == "DELETE"} == {"/notes/7"}
    bodies = (seen.json for seen in server.requests if seen.method == "POST" and seen.body != b"{")
    made = next(each for each in bodies if [*map(type, each.values())] == [str, str, bool])
    assert (made["currency"], made["pinned"], made["name"][:4]) == ("NOK", True, "test")


def test_a_read_of_a_listed_thing_is_skipped_when_the_list_is_empty(project, server):
    paths = {"/notes": {"get": operation(gives={"items": WITH_ID})}, "/notes/{id}": {"get": operation()}}
    project.write("spec.json", json.dumps(document(paths)))
    server.on("/notes", Reply([]))
    server.on("*", Reply(status=404))
    cli("generate", "spec.json")
    assert cli("run").code == 0


def test_addresses_are_at_example_com():
    (create, _) = steps(generated(notes(takes=record("email", email=TEXT))))
    assert create["json"]["email"].endswith("@example.com")


def test_a_field_that_may_be_null_need_only_exist():
    gives = record("ended", ended={"anyOf": [TEXT, {"type": "null"}]})
    assert steps(generated({"/runs": {"get": operation(gives=gives)}}))[0]["check"][1] == "$.ended exists"


def test_a_name_in_a_body_is_that_of_a_thing_that_the_test_made():
    takes = record(note_name={"type": "string", "example": "production"})
    paths = notes(takes=record("name", name=TEXT), gives=record(id=INTEGER, name=TEXT))
    result = generated(paths | {"/votes": {"post": operation(201, takes=takes)}})
    assert next(step for step in steps(result) if step["url"] == "/votes")["json"] == {
        "note_name": "<<new_note_name>>"
    }


def test_edge_values_leave_no_accounts():
    account = record("email", "password", email=TEXT, password=TEXT, bio=TEXT)
    paths = {
        "/users": {"post": operation(201, takes=account, gives=WITH_ID)},
        "/users/{id}": {"delete": operation(204, security=[{"b": []}])},
        "/login": {"post": operation(takes=account, gives=record(token=TEXT))},
    }
    tables = [step.table for each in generated(paths, **BEARER).collections for step in each.steps]
    assert [
        each.get("body") for each in tables if (each["url"], each["check"]) == ("/users", "status < 500")
    ] == ["{"]


def test_an_optional_field_that_speaks_of_another_is_left_out():
    colour = {"type": "string", "example": "red"}
    ink = {"anyOf": [colour | {"description": "A colour."}], "description": "Not with mixed_inks."}
    takes = record("text", text=TEXT, tint=colour, ink=ink, mixed_inks=colour)
    assert steps(generated(notes(takes=takes)))[0]["json"].keys() == {"text", "tint", "mixed_inks"}


def test_a_header_is_preferred_to_a_sessions_cookie():
    schemes = {
        "c": {"type": "apiKey", "in": "cookie", "name": "sid"},
        "b": {"type": "http", "scheme": "bearer"},
    }
    result = generated(notes(), components={"securitySchemes": schemes}, security=[{"c": []}, {"b": []}])
    assert [*result.secrets] == ["api_token"]
