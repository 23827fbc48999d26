"""Deep JSON works up to its limit, and is refused past it."""

import pytest
from support import Reply, cli
from support.capping import capped
from support.workbench import workbench

from wasptui.core import limits

REPORTS = ("--report-json=r.json", "--report-junit=r.xml", "--report-html=r.html")


def nested(depth):
    return '{"a":[' * (depth // 2) + "1" + "]}" * (depth // 2)


DEEP_STEPS = (
    {"check": ["$..a exists", "$.a[?@.a] length == 1"], "extract": {"v": "$"}},
    {"url": "/again", "json": {"v": "<<v>>"}, "check": ["$ == <<v>>", "$ == 1"]},
)


@pytest.mark.parametrize("depth", [500, 502, 980, 200_000])
def test_a_deep_response_through_checks_reports_and_history(project, server, depth):
    server.on("*", Reply(nested(depth), headers={"Content-Type": "application/json"}))
    project.collection(*DEEP_STEPS)
    code, said = capped("run", *REPORTS)
    assert (code, "the limit is 500 levels" in said) == (1, depth > limits.RESPONSE_NESTING), said
    assert cli("run", "--baseline", "r.json").code == 1
    assert cli("history", "last", "--json").json["regressions_found"] == 0


@pytest.mark.parametrize("depth", [500, 200_000])
async def test_a_deep_response_in_the_viewer(project, server, depth):
    server.on("*", Reply(nested(depth), headers={"Content-Type": "application/json"}))
    project.collection(*DEEP_STEPS)
    async with workbench(project) as ui:
        await ui.run("r", "3")
        await ui.sees('"a"')
        await ui.press("G", "g", "/", "1", "enter", "2", "4", "1", "3", "g")
        await ui.sees("200 OK")


def test_a_deep_data_file(project, server):
    project.write("collections/rows.json", f"[{nested(limits.NESTING)}]")
    project.collection({"json": "<<a>>"}, data="rows.json")
    code, said = capped("run")
    assert (code, server.requests) == (2, [])
    assert "the limit is 100 levels" in said
