import pytest
from support import Reply

from wasptui.core.editing.proposing import check_for, step_from_line, variable_name
from wasptui.core.errors import ParseError
from wasptui.core.secrets.masker import Masker


@pytest.mark.parametrize(
    ("line", "table"),
    [
        ("/users", {"url": "/users"}),
        ("delete /users/{{id}}", {"method": "DELETE", "url": "/users/{{id}}"}),
        ("GET /users HTTP/1.1", {"url": "/users"}),
        ('PUT /users {"a": 1}', {"method": "PUT", "url": "/users", "json": {"a": 1}}),
        ("/users [1]", {"method": "POST", "url": "/users", "json": [1]}),
        ('POST /users {"a": null}', {"method": "POST", "url": "/users", "body": '{"a": null}'}),
        ("localhost:8000/a", {"url": "http://localhost:8000/a"}),
        ("shop.test/a", {"url": "https://shop.test/a"}),
    ],
)
def test_a_step_from_one_line(line, table):
    assert step_from_line(line) == table


@pytest.mark.parametrize("line", ["", "POST", 'POST /users {"a": }'])
def test_a_line_that_is_no_request(line):
    with pytest.raises(ParseError):
        step_from_line(line)


@pytest.mark.parametrize(
    ("name", "value", "check"),
    [
        ("total", 42, "== 42"),
        ("code", "007", '== "007"'),
        ("gone", None, "== null"),
        ("items", [1, 2], "length == 2"),
        ("user", {"a": 1}, "is object"),
        ("id", 7, "is integer"),
        ("ref", "123e4567-e89b-42d3-a456-426614174000", "is uuid"),
        ("created_at", "2026-01-02T03:04:05Z", "is datetime"),
        ("order_id", 99, "== <<order>>"),
        ("note", "holds hunter2-secret", "is string"),
    ],
)
def test_a_check_should_hold_next_time_and_show_no_secret(name, value, check):
    masker = Masker()
    masker.add("hunter2-secret")
    assert check_for(f"$.{name}", value, False, {"order": 99}, masker) == f"$.{name} {check}"


async def test_a_proposed_check_passes_on_its_own_response(project, server):
    values = ['a"b\n\\', "<<x>>", "{{x}}", "'", "", " ", "名", "x" * 200, 2**63, 1e-7, True, [], {}]
    server.on("/", Reply(values))
    checks = [check_for(f"$[{at}]", value, False, {}, Masker()) for at, value in enumerate(values)]
    ran = await project.run({"check": checks})
    assert ran.outcomes == ["passed"], ran.steps


@pytest.mark.parametrize(
    ("subject", "name"),
    [
        ("$.data.token", "token"),
        ("$.orders[0].id", "order_id"),
        ("$.data.id", "id"),
        ("header.X-Request-Id", "x_request_id"),
        ("$[0]", "value"),
    ],
)
def test_a_name_for_a_value(subject, name):
    assert variable_name(subject) == name
