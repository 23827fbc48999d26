"""No `matches` pattern takes all the time or the memory."""

import pytest
from support import Reply, cli
from support.capping import capped


@pytest.mark.parametrize(
    ("pattern", "expected_code", "says"),
    [
        ("^(a|aa)+$", 1, "ran past the limit of 2 s"),
        ("(?R)", 1, "the pattern ran "),
        ("((a{999}){999}){999}", 2, "past the limit of 100,000 parts"),
        ("(" * 40 + "a" + ")+" * 40, 2, "past the limit of 100,000 parts"),
    ],
    ids=["time", "memory", "counts", "pluses"],
)
def test_a_pattern(project, server, pattern, expected_code, says):
    server.on("/", Reply("a" * 100 + "!"))
    project.collection({"check": f"body not matches '{pattern}'"})
    code, said = capped("run")
    assert (code, says in " ".join(said.split())) == (expected_code, True), said


def test_long_patterns_that_people_write_are_within_the_limit(project, server):
    server.on("/", Reply("a" * 5000))
    project.collection({"check": [r"body matches '^(([(a-f]{2}){5}){500}$'", "body matches '^.{1,500000}$'"]})
    assert cli("run").code == 0
