"""Which proposed checks may become a pin."""

import json

import pytest

from wasptui.core.judge.pinning import Sample, objections_to
from wasptui.core.model.messages import Request, Response
from wasptui.core.secrets.masker import Masker

CREATED = "the user was created"
BODY = {
    "ok": True,
    "id": 81,
    "ref": "59a7cb28-b7e2-442d-9540-55fb22552d3f",
    "createdAt": 17,
    "seen": "2024-03-02T10:00:00Z",
    "name": "Ada",
    "login": "user-48213",
    "token": "made-up-token",
    "owner": {"id": 81},
    "items": [{"id": 5, "price": 3}],
}
HEADERS = (("Location", "/users/81"), ("Content-Type", "application/json"))
NEW_EACH_RUN = "new on each run"


def objections(checks, sentence=CREATED):
    response = Response(status=201, headers=HEADERS, content=json.dumps(BODY).encode(), duration_ms=40)
    sample = Sample(Request(method="POST", url="/users"), response, {"who": "Ada", "n": 48213, "item": 5})
    masker = Masker()
    masker.add(BODY["token"])
    return " | ".join(objections_to(checks, sentence, sample, masker))


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ("the id is there", "is not a check"),
        ("$.id is integer if $.ok == false", "does not apply"),
        ("$.name == <<nobody>>", "not among the variables"),
        ("$.name\n== 'Ada'", "not one line"),
        ("$.name == 'Bob'", 'fails on this response: got string "Ada"'),
        ("$ conforms 'user.json'", "fails on this response"),
        ("$.token == 'made-up-token'", "holds a secret"),
        ("$.token != '••••••'", "holds a secret"),
        ("status >= 200", "also passes on a spoiled"),
        ("body matches '.*'", "also passes on a spoiled"),
        ("$.id == 81", NEW_EACH_RUN),
        ("$.id in [81, 82]", NEW_EACH_RUN),
        ("$.createdAt == 17", NEW_EACH_RUN),
        (f"$.ref == '{BODY['ref']}'", NEW_EACH_RUN),
        ("$.seen starts_with '2024-03-02'", NEW_EACH_RUN),
        ('$.owner == {"id": 81}', NEW_EACH_RUN),
        ("$.items[?@.id == 5] exists", NEW_EACH_RUN),
        ("$.items[?@['id'] == 5] exists", NEW_EACH_RUN),
        ("$.items[*].id contains 5", NEW_EACH_RUN),
        ("""body contains '"id": 81'""", NEW_EACH_RUN),
        ("header.Location == '/users/81'", NEW_EACH_RUN),
        ("$.login == 'user-48213'", NEW_EACH_RUN),
        ("duration == 40", NEW_EACH_RUN),
    ],
)
def test_one_unfit_check_refuses_them_all(check, why):
    assert why in objections(["status == 201", "$.ok == true", check])


@pytest.mark.parametrize(
    "check",
    [
        "$.id is integer",
        "$.id > 0",
        "$.ref is uuid",
        "$.name == <<who>>",
        "$.login == 'user-<<n>>'",
        "$.items[?@.id == <<item>>] exists",
        "$.items[?@.price <= 0] not exists",
        "$.items length == 1",
        "$.password not exists",
        "$.token is string",
        "header.Location starts_with '/users/'",
        "duration < 1000",
    ],
)
def test_a_sound_check_is_kept(check):
    assert objections(["status == 201", "$.ok == true", check]) == ""


@pytest.mark.parametrize(
    ("sentence", "checks", "why"),
    [
        (CREATED, ["status == 201"], "same status and another body"),
        (CREATED, ["status == 201", "$.error not exists"], "same status and another body"),
        (CREATED, ["status == 201", "$ is object"], "same status and another body"),
        ("the order's status is paid", ["status == 201"], "same status and another body"),
        ("the total is 300", ["status == 201"], "same status and another body"),
        ("the status is 201 and the user was created", ["status == 201"], "same status and another body"),
        ("the status code is fine", ["status != 418"], "any response"),
        ("it names <<who>>", ["$.name == 'Ada'"], "do not use <<who>>"),
        ("it is user 8", ["$.id == 81"], NEW_EACH_RUN),
        (CREATED, [f"$.id > -{number}" for number in range(21)], "more than 20"),
    ],
)
def test_checks_must_say_as_much_as_the_sentence(sentence, checks, why):
    assert why in objections(checks, sentence)


@pytest.mark.parametrize(
    ("sentence", "checks"),
    [
        ("it is user 81", ["$.id == 81"]),
        ("it answers with a 201", ["status == 201"]),
        ("the status is 2xx and there is a Location", ["status == 2xx", "header.Location exists"]),
        ("it takes under 2 seconds", ["duration < 2000"]),
    ],
)
def test_what_the_sentence_states_is_allowed(sentence, checks):
    assert objections(checks, sentence) == ""
