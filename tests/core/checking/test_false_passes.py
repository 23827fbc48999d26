"""What should be red is red, with no option set."""

import gzip

import pytest
from support import Reply, cli, run_report

BODY = {
    "items": [{"id": 1, "state": "error", "price": -1}, {"id": 3, "state": "ok", "price": 5}],
    "texts": [{"price": "-5.00"}],
    "price": 5,
    "amount": "100.00",
    "tags": None,
    "at": "2027-01-01T12:00:00+02:00",
}


@pytest.fixture(autouse=True)
def answer(server):
    server.on("/", Reply(BODY, headers={"X-Count": "84"}))


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        ("$.items[*].state != 'error'", "is a list of values"),
        ("$..price != -1", "is a list of values"),
        ("$.items[*].id not in [1, 2]", "is a list of values"),
        ("$.items[*].id is not null", "is a list of values"),
        ("status exists", "says nothing"),
        ("status != 999", "holds for any status"),
        ("duration >= 0", "holds for any duration"),
        ("body contains ''", "the empty text"),
        ("$.price not in []", "an empty list"),
    ],
)
@pytest.mark.parametrize("key", ["check", "assert"])
def test_a_check_that_cannot_fail_is_refused_at_its_line(project, server, key, check, advice):
    project.collection({key: check})
    done = cli("run")
    assert (done.code, server.requests) == (2, [])
    assert "test.toml:" in done.err
    assert advice in done.err


@pytest.mark.parametrize(
    "check",
    [
        "$.itemz[?@.price <= 0] not exists",
        "$.tags[?@.price <= 0] not exists",
        "$.itemz[*] length == 0",
        "$.items[*].partz[?@.broken] not exists",
        "$.items[*].statee not contains 'error'",
        "$.items[?@.id == <<one>>] not exists",
        "$.texts[?@.price <= 0] not exists",
        "$.items[*].id not contains <<one>>",
        "$.items[*].id not contains '1'",
        "$.items[*].state != <<word>>",
        "$.price != <<p>>",
        "$.price != <<given>>",
        "$.price not in [<<p>>]",
        "$.price != <<word>>",
        "header.X-Count != 84",
        "header.X-Count is not integer",
        "status != '200'",
        "$.amount <= <<max>>",
        "$.amount <= '20'",
        "$.amount < <<word>>",
        "$.at > '2027-01-01T11:00:00Z'",
        "$.tags is not empty",
        "$.price is not empty",
        "body contains <<blank>>",
    ],
)
def test_it_fails(project, check):
    project.write("collections/rows.csv", "p,one,max,word,blank\n5,1,20,error,\n")
    project.collection({"check": check, "query": {"given": "<<given>>"}}, data="rows.csv")
    assert run_report("--var", "given=5").outcomes == ["failed"]


def test_untyped_text_takes_the_other_sides_type(project):
    project.write("collections/rows.csv", 'p,ids,max\n5,"[1,3]",200\n')
    checks = ["$.price == <<p>>", "$.items[*].id == <<ids>>", "$.amount <= <<max>>", "header.X-Count == 84"]
    checks += ["header.X-Count == '84'", "$.items[?@.price == <<p>>] exists", "$.items[*].secret not exists"]
    later = {"check": "$.price < <<count>>"}
    project.collection({"check": checks, "extract": {"count": "@header.X-Count"}}, later, data="rows.csv")
    assert run_report().outcomes == ["passed", "passed"]


@pytest.mark.parametrize(
    "step",
    [
        {"assert": "duration < 1000"},
        {"assert": "it is quick", "pin": {"for": "it is quick", "check": "duration < 1000"}},
    ],
)
def test_an_exact_assert_does_not_excuse_a_401(project, server, step):
    server.on("/", Reply({}, 401))
    project.collection(step)
    assert "check `status == 401`" in run_report().steps[0]["errors"][0]


def test_a_redirect_fails_unless_a_check_looks_at_it(project, server):
    server.on("/", Reply("", 302, {"Location": "/login"}))
    project.collection({}, {"check": "status == 302"}, {"check": "header.location == '/login'"})
    done = run_report()
    assert done.outcomes == ["failed", "passed", "passed"]
    assert "it leads to /login" in done.steps[0]["errors"][0]


def test_a_corrupt_body_fails(project, server):
    server.on("/", Reply(gzip.compress(b"x" * 500)[:-9], headers={"Content-Encoding": "gzip"}))
    project.collection({"check": "status == 200"})
    assert "not valid gzip" in run_report().steps[0]["errors"][0]


@pytest.mark.parametrize("text", ["<<$now + 1d>>", "<<base64(x)>>", "<<x | nonsense(1)>>"])
def test_an_expression_is_never_sent_as_typed(project, server, text):
    project.collection({"json": {"t": text}}, vars={"x": "a"})
    cli("run")
    assert not [seen for seen in server.requests if b"<<" in seen.body]


def test_a_column_gives_the_variable_whatever_its_case(project, server):
    project.write("collections/rows.csv", "City,Post Code\nOslo,1\nRome,2\n")
    project.collection(
        {"url": "/<<city>>/<<postcode>>"}, data="rows.csv", vars={"city": "Bern", "postcode": 0}
    )
    assert (cli("run").code, server.targets) == (0, ["/Oslo/1", "/Rome/2"])


def test_a_var_that_nothing_uses_is_refused(project, server):
    project.collection({"url": "/<<city>>"}, vars={"city": "Bern"})
    project.collection({"url": "/<<other>>"}, file="other.toml")
    done = cli("run", "collections/test.toml", "--var", "citty=Rome")
    assert (done.code, server.requests, "did you mean `city`" in done.err) == (2, [], True)
    assert cli("run", "collections/test.toml", "--var", "other=1").code == 0


def test_masking_makes_no_confined_check_pass(project, server):
    server.on("/", Reply({"status": "failed", "auth": "failed", "users": [{"token": "tok-0123456789"}]}))
    on_secrets = ["$.auth != 'failed'", "body not contains 'tok-01'", "$.users[?@.token > 'a'] not exists"]
    fine = [
        "$.status == 'failed'",
        "$.users[0].token is string",
        "$.users length == 1",
        "body contains 'users'",
    ]
    project.collection({"check": ["$.status != 'failed'", *on_secrets, *fine]}, confined=True)
    checks = run_report().steps[0]["checks"]
    assert [each["passed"] for each in checks] == [False] * 4 + [True] * 4
    assert all("cannot compare a secret" in each["actual"] for each in checks[1:4])
