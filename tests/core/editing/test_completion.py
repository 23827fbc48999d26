import pytest
from support import Reply

from wasptui.core.editing.completion import Known, complete


@pytest.fixture
async def known(project, server):
    body = {"orders": [{"id": 1, "total": 2}], "owner": "Ada"}
    server.on("/", Reply(body, headers={"X-Trace": "1", "Set-Cookie": "sid=1"}))
    ran = await project.run({})
    return Known(["token", "total"], ran.results[0].response, ["/orders"])


@pytest.mark.parametrize(
    ("label", "before", "typed", "choices"),
    [
        ("Body", '{"a": "<<to', "to", ("token>>", "total>>")),
        ("Headers", "A: {{ tok", "tok", ("token}}",)),
        ("Request", "GET /<<$u", "$u", ("$uuid>>",)),
        ("Request", "po", "po", ("POST ",)),
        ("Request", "GET /or", "/or", ("/orders",)),
        ("Headers", "auth", "auth", ("Authorization: ",)),
        ("Headers", "Authorization: Be", "Be", ("Bearer ",)),
        ("Checks", "sta", "sta", ("status",)),
        ("Checks", "$.o", "$.o", ("$.orders", "$.owner")),
        ("Checks", "$.orders[0].t", "$.orders[0].t", ("$.orders[0].total",)),
        ("Checks", "header.x", "header.x", ("header.X-Trace",)),
        ("Checks", "$.owner not sta", "sta", ("starts_with ",)),
        ("Checks", "$.owner is st", "st", ("string",)),
        ("Extract", "id = ow", "ow", ("owner",)),
        ("Extract", "id = @cookie.", "cookie.", ("cookie.sid",)),
        ("Filter", "$.orders[*].i", "$.orders[*].i", ("$.orders[*].id",)),
    ],
)
def test_choices(known, label, before, typed, choices):
    assert complete(label, before, known)[:2] == (typed, choices)


@pytest.mark.parametrize(
    ("label", "before"),
    [("Name", "sta"), ("Checks", ""), ("Checks", "$.owner"), ("Checks", "$[[.a"), ("Body", "<<token>>")],
)
def test_no_choices_so_that_tab_moves_on(known, label, before):
    assert complete(label, before, known).choices == ()


def test_no_paths_before_there_is_a_response():
    assert complete("Checks", "$.", Known()).choices == ()
