import pytest
from support import Reply

BODY = {
    "items": [{"id": 1, "price": 0.1, "owner": "ada"}, {"id": 2, "price": 0.2, "owner": "bob", "note": "x"}],
    "none": [],
    "total": 0.3,
    "next": None,
    "user": {"name": "Ada", "age": 36},
}


async def checked(project, server, check, status=200):
    server.on("/", Reply(BODY, status, {"Link": '</?page=2>; rel="next last"'}))
    return await project.run({"check": check}, base_url=server.url, vars={"ids": [1, 2]})


@pytest.mark.parametrize(
    "check",
    [
        "each $.items[*].id is integer",
        "any $.items[*].owner == 'bob'",
        "$.items[*].id is unique and $.items[*].price is ascending",
        "$.total == $.items[*].price | sum",
        '$.user includes {"name": "Ada"}',
        "$.next is url or $.next is null",
        "$.items[0].id exists if $.total > 0",
        "<<ids>> == $.items[*].id",
        "each $.items[*].price < $.items[*].id",
        "status in [2xx, 304]",
        "$.items[?length(@.owner) == 3 && !(@.id > 1)] length == 1",
        '$.user conforms {"required": ["age"]}',
        "link.last == '/?page=2'",
    ],
)
async def test_it_holds(project, server, check):
    ran = await checked(project, server, check)
    assert (ran.outcomes, ran.steps[0]["checks"][0]["passed"]) == (["passed"], True), ran.errors


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("each $.items[*].owner == 'ada'", '$.items[1].owner: got string "bob"'),
        ("each $.items[*].note is string", "$.items[0].note: got missing"),
        ("each $.none[*] > 0", "the list is empty"),
        ("any $.items[*].id > 2", "no item does"),
        ("$.items[*].id is descending", "which is more than $.items[0].id"),
        ("$.total == $.items[*].id | sum", "got number 0.3, expected number 3"),
        ("$.total > 0 if $.count > 0", "a condition that can be evaluated"),
        ("$.user.name | regex('z') | upper == 'Z'", "`regex('z')` found nothing"),
        ("$.items[?@.ownr == 'bob'] not exists", "did you mean `owner`"),
        ("$.items[?@.owmer == 'bob'] not exists", "did you mean `owner`"),
        ("$.total == $.totl", "`$.totl` is missing"),
    ],
)
async def test_a_failure_shows_the_work(project, server, check, said):
    ran = await checked(project, server, check)
    assert ran.outcomes == ["failed"]
    assert said in ran.errors


async def test_a_check_whose_condition_is_false_has_not_passed_and_excuses_no_status(project, server):
    ran = await checked(project, server, "status == 404 if $.total > 5", 404)
    [check] = ran.steps[0]["checks"]
    assert (check["passed"], ran.outcomes) == (None, ["failed"])
    assert check["actual"].startswith("not applicable")


@pytest.mark.parametrize("stream", [{}, {"stream": {"events": 2}}])
async def test_ndjson_is_a_list(project, server, stream):
    server.on("/", Reply('{"n": 1}\r\n\n{"n": 2}', headers={"Content-Type": "application/x-ndjson"}))
    ran = await project.run({"check": "$[*].n == [1, 2]", **stream}, base_url=server.url)
    assert ran.outcomes == ["passed"], ran.errors
