"""Generated tests that are inconclusive where they guess, and still red on a fault."""

import json
from itertools import count

import pytest
from flask import Flask, abort, request
from support import cli
from support.apps import serving
from support.specs import INTEGER, TEXT, document, in_path, operation, record

BOARD = record("name", "size", name=TEXT, size=INTEGER)
NEW_BOARD = record("name", name=TEXT, private={"type": "boolean"})
ON_BOARD = [in_path("name", TEXT)]
QUERY = {"name": "filter", "in": "query", "required": True, "schema": TEXT}
PATHS = {
    "/version": {"get": operation()},
    "/colours": {"get": operation()},
    "/fonts": {"get": operation()},
    "/sizes": {"get": operation()},
    "/invoices": {"get": operation(200, 401)},
    "/me": {"get": operation()},
    "/notes": {"get": operation(), "post": operation(201)},
    "/charts": {"get": operation(parameters=[QUERY])},
    "/boards": {"get": operation(), "post": operation(201, takes=NEW_BOARD, gives=BOARD)},
    "/boards/{name}": {
        "parameters": ON_BOARD,
        "get": operation(200, 404, gives=BOARD),
        "delete": operation(204),
    },
    "/boards/{name}/poster": {
        "parameters": ON_BOARD,
        "get": operation(200, 404, gives=BOARD, summary="Get the poster"),
        "post": operation(),
    },
}
SECURED = {
    "components": {"securitySchemes": {"b": {"type": "http", "scheme": "bearer"}}},
    "security": [{"b": []}],
}
PUBLIC = {"GET /version", "GET /colours", "GET /fonts", "GET /boards", "GET /boards/<name>"}


def boards(public, fault):
    app, held = Flask(__name__), {}

    def visible(board):
        return "Authorization" in request.headers or not board.get("private") or fault == "leaks"

    @app.before_request
    def admit():
        if "Authorization" not in request.headers and f"{request.method} {request.url_rule}" not in public:
            abort(401)

    for path in ("/version", "/colours", "/fonts", "/sizes", "/invoices", "/me", "/notes"):
        app.add_url_rule(path, path, dict)
    app.add_url_rule("/charts", "charts", lambda: abort(400))
    app.add_url_rule("/boards", "list", lambda: [*filter(visible, held.values())])
    app.add_url_rule("/boards/<name>/poster", "poster", lambda name: abort(404))

    @app.post("/boards")
    def make():
        new = request.get_json(silent=True) or abort(400)
        if not isinstance(new.get("name"), str) or not new["name"].isalnum():
            abort(400)
        if not isinstance(new.get("private", False), bool):
            abort(400)
        held[new["name"]] = new | {"size": "1" if fault == "wrong type" else 1}
        return held[new["name"]], 201

    @app.route("/boards/<name>", methods=["GET", "DELETE"])
    def board(name):
        found = held.get(name) or abort(404)
        if request.method == "GET":
            return found if visible(found) and fault != "loses" else abort(404)
        if fault != "keeps":
            del held[name]
        return "", 204

    return app


def generate(project, paths, **keys):
    project.configure(vars={"api_token": "made-up"})
    project.write("spec.json", json.dumps(document(paths, **keys)))
    assert cli("generate", "spec.json").code == 0


def run(app):
    """The names of the steps that failed, and of those that were inconclusive."""
    with serving(app) as url:
        report = cli("run", "--base-url", url, "--report-json", "-").json
    assert not report["problems"]
    steps = [each for collection in report["collections"] for each in collection["steps"]]
    return (
        {each["name"] for each in steps if each["outcome"] == "failed"},
        {each["name"] for each in steps if (each["skipped"] or "").startswith("inconclusive")},
    )


@pytest.fixture
def generated(project):
    generate(project, PATHS, **SECURED)


def anonymous(label):
    return f"{label.replace('<name>', '{name}')}, without credentials"


@pytest.mark.usefixtures("generated")
class TestBoards:
    def test_guesses_are_neither_red_nor_covered_nor_written_twice(self):
        assert run(boards(PUBLIC, None)) == (
            set(),
            {"GET /charts", "Get the poster", *map(anonymous, PUBLIC)},
        )
        covered = cli("coverage", "spec.json", "--json").json["operations"]
        reads = (each for each in covered if each["method"] == "GET")
        assert {each["path"] for each in reads if not each["has_success_test"]} == {
            "/charts",
            "/boards/{name}/poster",
        }
        assert "Nothing to write" in cli("generate", "spec.json").out

    @pytest.mark.parametrize("lost", ["GET /invoices", "GET /me", "GET /notes", "DELETE /boards/<name>"])
    def test_a_lost_guard_fails_beside_public_reads(self, lost):
        assert anonymous(lost) in run(boards({*PUBLIC, lost}, None))[0]

    @pytest.mark.parametrize("lost", ["GET /colours", "GET /fonts", "GET /boards/<name>"])
    def test_a_lost_guard_fails_where_only_the_version_is_public(self, lost):
        assert anonymous(lost) in run(boards({"GET /version", lost}, None))[0]

    def test_a_guard_that_was_there_must_stay(self):
        assert run(boards(PUBLIC, None))[0] == set()
        assert run(boards({*PUBLIC, "GET /sizes"}, None))[0] == {anonymous("GET /sizes")}

    @pytest.mark.parametrize(
        ("fault", "steps"),
        [
            ("leaks", {anonymous("GET /boards"), "GET /boards/{name}, private and without credentials"}),
            ("loses", {"GET /boards/{name}"}),
            ("keeps", {"GET /boards/{name}, after it is deleted"}),
            ("wrong type", {"POST /boards"}),
        ],
    )
    def test_a_planted_fault_fails(self, fault, steps):
        assert steps <= run(boards(PUBLIC, fault))[0]


def test_a_spec_that_marks_its_public_operations_is_believed(project):
    generate(project, PATHS | {"/icons": {"get": operation(security=[])}}, **SECURED)
    assert {*map(anonymous, PUBLIC)} <= run(boards(PUBLIC, None))[0]


def orders(held, location):
    app, ids = Flask(__name__), count(7)

    @app.post("/orders")
    def make():
        body = request.get_json(silent=True)
        if not (body and isinstance(body.get("text"), str)):
            abort(400)
        held[new := next(ids)] = body
        return "", 201, {"Location": location.format(new)}

    @app.route("/orders/<int:id>", methods=["GET", "DELETE"])
    def order(id):
        found = held.get(id) or abort(404)
        return found if request.method == "GET" else (held.pop(id) and "", 204)

    return app


@pytest.fixture
def located(project):
    created = {"201": {"description": "", "headers": {"Location": {"schema": TEXT}}}}
    order = record("text", text=TEXT)
    item = {"parameters": [in_path()], "get": operation(200, 404, gives=order), "delete": operation(204)}
    generate(project, {"/orders": {"post": operation(takes=order, responses=created)}, "/orders/{id}": item})


def test_an_id_comes_from_the_location(located):
    assert run(orders(held := {1: {"text": "old"}}, "http://localhost/orders/{}")) == (set(), set())
    assert held == {1: {"text": "old"}}
    assert "3 of 3 operations have a success test" in cli("coverage", "spec.json").out


def test_a_location_of_another_kind_gives_no_id_to_delete(located):
    assert "POST /orders" in run(orders(held := {1: {"text": "old"}}, "/jobs/1"))[0]
    assert held[1] == {"text": "old"}


@pytest.mark.parametrize("key", ["slug", "version"])
@pytest.mark.parametrize("update", ["refused", "taken"])
def test_a_thing_is_deleted_whatever_becomes_of_its_updates(project, key, update):
    """One server refuses every update, and the other takes even those that it should refuse."""
    page = record(slug=TEXT, title=TEXT, version=INTEGER)
    sent = (
        record("title", title=TEXT)
        if key == "slug"
        else record("text", "version", text=TEXT, version=INTEGER)
    )
    item = {"get": operation(200, 404, gives=page), "put": operation(takes=sent, gives=page)}
    item["delete"] = operation(204, takes=record("version", version=INTEGER) if key == "version" else None)
    name = "slug" if key == "slug" else "title"
    creation = operation(201, takes=record("title", title=TEXT), gives=page)
    item["parameters"] = [in_path(name, TEXT)]
    generate(project, {"/pages": {"post": creation}, f"/pages/{{{name}}}": item})
    app, held = Flask(__name__), {}

    @app.post("/pages")
    def make():
        title = (request.get_json(silent=True) or {}).get("title")
        if not (isinstance(title, str) and title.isalnum()):
            abort(400)
        held[title] = {"slug": title, "title": title, "version": 1}
        return held[title], 201

    @app.route("/pages/<name>", methods=["GET", "PUT", "DELETE"])
    def one(name):
        found = held.get(name) or abort(404)
        if request.method == "PUT":
            found["version"] += 1 if update == "taken" else abort(405)
        elif request.method == "DELETE":
            if key == "version" and request.json.get("version") != found["version"]:
                abort(400)
            return held.pop(name) and "", 204
        return found

    assert run(app)[0]
    assert held == {}
