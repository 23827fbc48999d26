"""A probe changes only what the run has made, does not spoil the suite, and cleans up."""

import json
from itertools import count

import pytest
from support import Reply

MAKE = {"name": "Make", "method": "POST", "url": "/notes", "json": {"title": "one"}, "extract": {"id": "id"}}
READ = {"name": "Read", "url": "/notes/<<id>>"}
CHANGE = {"name": "Change", "method": "PATCH", "url": "/notes/<<id>>", "json": {"title": "two"}}
DELETE = {"name": "Delete", "method": "DELETE", "url": "/notes/<<id>>"}
TOKENS = {"Bearer ada-0123456789": "ada", "Bearer bob-0123456789": "bob"}


class Notes:
    """It takes any JSON object. Each user sees their own notes, which they number by themselves if `is_per_user`."""

    def __init__(self):
        self.notes = {}
        self.is_per_user = self.is_open = self.renames = False
        self.can_delete = True
        self._ids = count(1)

    def __call__(self, seen):
        user = TOKENS.get(seen.header("authorization")) or (self.is_open and seen.method == "POST" and "ada")
        if not user:
            return Reply({}, 401)
        id = seen.target.removeprefix("/notes").strip("/")
        try:
            fields = dict(json.loads(seen.body).items()) if seen.body else {}
        except ValueError, AttributeError:
            return Reply({}, 400)
        if seen.method == "POST":
            id = sum(owner == user for owner, _ in self.notes) + 1 if self.is_per_user else next(self._ids)
            return Reply(self.keep(user, fields | {"id": id}), 201)
        if (user, id) not in self.notes or (seen.method == "DELETE" and not self.can_delete):
            return Reply({}, 404)
        if seen.method == "PATCH":
            return Reply(self.keep(user, self.notes.pop((user, id)) | fields))
        return Reply(self.notes.pop((user, id)) if seen.method == "DELETE" else self.notes[user, id])

    def keep(self, user, note):
        if self.renames and note.get("text") == ["x"]:
            note["id"] = "renamed"
        self.notes[user, str(note["id"])] = note
        return note


@pytest.fixture
def api(project, server):
    environments = {
        user: {"base_url": server.url, "auth": {"type": "bearer", "token": token.split()[1]}}
        for token, user in TOKENS.items()
    }
    project.write("wasptui.toml", {"default_env": "ada", "env": environments})
    server.on("*", notes := Notes())
    return notes


def reasons(report, step):
    return " | ".join(each.reason for each in report.not_tested if each.step == step)


@pytest.mark.parametrize(
    "steps",
    [
        [
            {"method": "POST", "url": "/payments", "json": {"amount": 5}, "extract": {"id": "id"}},
            {"method": "DELETE", "url": "/payments/<<id>>", "security": {"repeat": False}},
        ],
        [{"method": "POST", "url": "/send-email", "json": {"to": "ada@example.test"}}],
        [{"method": "POST", "url": "/orders/7/ship", "json": {"by": "air"}}],
        [{"method": "PUT", "url": "/settings", "json": {"a": 1}}, {"method": "DELETE", "url": "/notes/7"}],
        [{"url": "/jobs/7/cancel"}, {"url": "/logout"}, {"url": "/index.php?action=delete"}],
        [{"graphql": {"query": "mutation { pay { id } }"}}],
    ],
)
def test_what_may_not_be_the_runs_own_is_sent_once(project, server, api, check, steps):
    server.on("*", Reply({"id": 7, "amount": 5, "by": "air"}, 201))
    server.on("/settings", Reply({}))
    project.collection(*steps)
    report = check("--other-env=bob")
    assert len(server.requests) == len(steps)
    assert {each.number for each in report.not_tested} == {*range(1, len(steps) + 1)}
    assert (report.exit_code, report.problems) == (2, ("nothing could be tested",))


def test_an_equal_id_somewhere_else_is_not_the_runs_own(project, server, api, check):
    server.on("*", Reply({"id": 7, "title": "two"}))
    server.on("/projects/new/notes", Reply({"id": 7, "parent": {"id": 3}}, 201))
    make = MAKE | {"url": "/projects/new/notes", "extract": {"id": "id", "parent": "parent.id"}}
    others = ["/projects/old/notes/<<id>>", "/projects/<<id>>", "/projects/new/notes/<<parent>>"]
    project.collection(make, *(CHANGE | {"url": each} for each in others))
    check("--other-env=bob")
    assert [each.method for each in server.requests] == ["POST", "PATCH", "PATCH", "PATCH"]


def test_a_step_can_allow_it_and_what_the_server_takes_is_named(project, server, api, check):
    server.on("*", Reply({"ok": True}))
    project.collection({"method": "POST", "url": "/reindex", "security": {"repeat": True}})
    report = check()
    assert [each.rule for each in report.findings] == ["no-auth"]
    assert "/reindex with no credentials was taken" in report.leftovers[0].what


def test_what_a_lenient_server_takes_spoils_no_later_step_and_is_deleted(project, server, api, check):
    api.is_open = True
    second = MAKE | {"name": "Next", "extract": {"second": "id"}, "check": "$.id == 2"}
    read = READ | {"check": "$.title == 'two'"}
    project.collection(MAKE, CHANGE, read, second, DELETE, DELETE | {"url": "/notes/<<second>>"})
    report = check()
    assert {(each.rule, each.step) for each in report.findings} == {("no-auth", "Make"), ("no-auth", "Next")}
    assert (report.problems, report.leftovers, api.notes) == ((), (), {})
    assert sum(each.method == "POST" and each.body == b'{"title":["x"]}' for each in server.requests) == 2


def test_a_thing_that_others_need_is_put_back_as_it_was(project, api, check):
    project.collection(MAKE, CHANGE, file="first.toml")
    project.collection(READ | {"check": "$.title == 'two'"}, file="second.toml", needs="first.toml")
    report = check("--other-env=bob")
    assert (report.exit_code, api.notes["ada", "1"]["title"]) == (0, "two")
    assert "no step deletes what it makes" in reasons(report, "Make")


def test_a_copy_that_cannot_be_deleted_is_named(project, server, api, check):
    api.can_delete = False
    project.collection(MAKE, READ)
    assert [each.what for each in check().leftovers] == [
        f"POST {server.url}/notes with every field of the wrong type made {server.url}/notes/2, "
        "which could not be deleted"
    ]


def test_a_thing_that_a_probe_renames_is_still_deleted(project, api, check):
    api.renames = True
    project.collection(MAKE, CHANGE | {"json": {"text": "a"}}, DELETE, READ | {"check": "status == 404"})
    report = check()
    assert (report.exit_code, report.leftovers, api.notes) == (0, (), {})


@pytest.mark.parametrize(
    ("method", "step", "body"),
    [
        ("PATCH", "Change", {}),
        ("PATCH", "Change", {"json": {"product": 7, "quantity": 2}}),
        ("PATCH", "Change", {"json": {"isDone": True}}),
        ("PATCH", "Change", {"json": None, "body": '{"title": "two"}'}),
        ("DELETE", "Delete", {}),
    ],
)
@pytest.mark.parametrize(("caller", "rule"), [("Bearer bob-0123456789", "other-user"), (None, "no-auth")])
def test_a_write_that_acts_and_is_then_refused_is_found(
    project, server, api, check, keep, method, step, body, caller, rule
):
    def checks_too_late(seen):
        if (seen.method, seen.header("authorization")) == (method, caller):
            note = api.notes.pop(("ada", seen.target.rpartition("/")[2]))
            if method == "PATCH":
                api.keep("ada", note | json.loads(seen.body))
        return api(seen)

    server.on("*", checks_too_late)
    project.collection(MAKE, {key: value for key, value in (CHANGE | body).items() if value}, READ, DELETE)
    report = check("--other-env=bob")
    [finding] = report.findings
    assert (finding.rule, finding.step, "and yet the thing is" in finding.evidence) == (rule, step, True)
    assert (report.exit_code, report.problems, report.leftovers, api.notes) == (1, (), (), {})
    outcome = keep(finding, *(f"{name}=bob-0123456789" for name in finding.repeat.needs))
    assert outcome() == ("failed", 1)
    server.on("*", api)
    assert outcome() == ("passed", 0)


def test_an_address_that_only_the_answer_has_is_not_followed(project, server, api, check):
    def misnames(seen):
        reply = api(seen)
        return Reply({"id": "elsewhere"}) if seen.method == "PATCH" and b'["x"]' in seen.body else reply

    server.on("*", misnames)
    project.collection(MAKE, CHANGE, READ, DELETE)
    report = check("--other-env=bob")
    assert (report.exit_code, report.leftovers, report.tested["other-user"], api.notes) == (0, (), 3, {})


def test_a_renamed_thing_that_cannot_be_deleted_makes_the_run_incomplete(project, api, check):
    api.renames, api.can_delete = True, False
    project.collection(MAKE, CHANGE | {"json": {"text": "a"}}, DELETE)
    report = check()
    assert report.exit_code == 2 and "where it could not be deleted" in report.problems[0]


def test_the_other_users_own_first_note_is_left_alone(project, api, check):
    api.is_per_user = True
    his = dict(api.keep("bob", {"id": 1, "title": "his own"}))
    project.collection(MAKE, CHANGE, READ, DELETE)
    report = check("--other-env=bob")
    assert (report.findings, api.notes) == ((), {("bob", "1"): his})
    assert "may stand for another thing" in reasons(report, "Delete")


def test_a_delete_that_the_suite_expects_to_fail_is_not_tried_first(project, server, api, check):
    refused = DELETE | {"auth": {"type": "bearer", "token": "bob-0123456789"}, "check": "status == 404"}
    project.collection(
        MAKE | {"security": {"repeat": False}}, refused, DELETE | {"when": "<<id>> == 0"}, READ
    )
    assert check().exit_code == 0
    assert sum(each.method == "DELETE" for each in server.requests) == 1


def test_each_item_of_a_loop_is_known_and_one_is_probed(project, server, api, check):
    make = {**MAKE, "for_each": {"title": ["a", "b"]}, "json": {"title": "<<title>>"}, "extract": {}}
    project.collection(make | {"collect": {"ids": "id"}}, DELETE | {"for_each": {"id": "<<ids>>"}})
    report = check("--other-env=bob")
    assert (report.exit_code, report.tested["no-auth"], report.tested["other-user"], api.notes) == (
        0,
        2,
        1,
        {},
    )


def test_writes_are_probed_before_a_logout_and_a_login_is_never_given_a_wrong_password(
    project, server, api, check
):
    server.on("/login", lambda seen: Reply({}, 200 if b"ada" in seen.body else 400))
    server.on("/logout", Reply({}))
    login = {"method": "POST", "url": "/login", "json": {"user": "ada", "password": "a long password"}}
    project.collection(login, MAKE, CHANGE, DELETE, {"method": "POST", "url": "/logout"})
    assert check().findings == ()
    assert server.last.target == "/logout"
    assert [each.body for each in server.requests if each.target == "/login"][1:] == [b'{"user":', b"[]"]


def test_following_the_runs_own_user_is_no_change_to_that_user(project, server, api, check):
    server.on("*", Reply(status=204))
    server.on("/admin/users", Reply({"id": 7, "username": "test12345678"}, 201))
    make = {"method": "POST", "url": "/admin/users", "json": {"username": "test12345678"}}
    project.collection(
        make | {"security": {"repeat": False}}, {"method": "PUT", "url": "/user/following/test12345678"}
    )
    check("--other-env=bob")
    assert len(server.requests) == 2


def test_a_refused_write_that_cannot_be_read_back_is_listed_and_no_id_is_changed(project, server, api, check):
    project.collection(MAKE, CHANGE | {"json": {"product": 7, "is_admin": False}}, READ, DELETE)
    assert "nothing was saved" in reasons(check("--other-env=bob"), "Change")
    bobs = [each for each in server.requests if "bob" in (each.header("authorization") or "") and each.body]
    assert [each.json for each in bobs] == [{"product": 7, "is_admin": False}]


def test_a_late_check_on_a_thing_with_no_get_is_named(project, server, api, check):
    def checks_too_late(seen):
        if seen.method == "DELETE" and "bob" in (seen.header("authorization") or ""):
            api.notes.pop(("ada", seen.target.rpartition("/")[2]), None)
        return Reply({}, 405) if seen.method == "GET" else api(seen)

    api._ids = (f"n{number}-5f1c9a7e42d8b3066a1d" for number in count())
    server.on("*", checks_too_late)
    project.collection(MAKE, DELETE)
    report = check("--other-env=bob")
    assert report.exit_code == 2 and "deletes before it checks" in " ".join(report.problems)
    assert "no step deletes" not in reasons(report, "Make")


def test_the_summary_counts_the_writes_that_were_left_alone(project, api, check):
    project.collection(MAKE, READ)
    assert check().summary.endswith(", 1 write not tested")
