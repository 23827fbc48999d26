"""Histograms, merging, thresholds, options, and the forms in which a run is shown and kept."""

import json
import random
from dataclasses import replace
from math import ceil

import pytest
from lxml import html
from support import cli
from support.load import workload

from wasptui.agent.gate import Gate
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.errors import ParseError
from wasptui.core.load import html_report, view
from wasptui.core.load.counting import OTHER_CAUSES, Counts
from wasptui.core.load.generator import Tick
from wasptui.core.load.histogram import Histogram
from wasptui.core.load.judging import judged
from wasptui.core.load.options import LoadOptions, parse_seconds
from wasptui.core.load.pacing import Timetable
from wasptui.core.load.snapshot import Snapshot, from_record, to_record
from wasptui.core.load.store import LoadHistory
from wasptui.core.load.thresholds import parse_threshold
from wasptui.core.load.totals import MOST_POINTS, Totals

HOSTILE = "<script>\x1b[2J日本語"


def tick(second, *times, step=0, causes=(), busy=0.1, is_last=False):
    counts = Counts()
    counts.requests = counts.runs = len(times)
    for each in times:
        counts.times.add(each)
    for cause in causes:
        counts.fail(cause)
    return Tick(second, 1, {step: counts.packed()}, 2, busy, 0, 0, 0, 0, None, False, is_last)


def merged(*ticks, thresholds=(), **fields):
    """Each tick comes with its worker."""
    totals = Totals(workload(), len(ticks))
    for worker, _ in ticks:
        totals.expect(worker)
    for each in ticks:
        totals.add(*each)
    totals.close_seconds(float("inf"))
    fields = {"run_id": "abc123", "started": "2027-01-01T00:00:00+00:00", "status": "completed", **fields}
    options = LoadOptions(thresholds=(*map(parse_threshold, thresholds),))
    return judged(totals.fill(Snapshot(environment="local", workers=1, **fields)), options, totals)


@pytest.fixture
def steps(project):
    project.collection({"name": "Quick"}, {"name": HOSTILE}, *({"name": f"Step {n}"} for n in range(40)))


@pytest.fixture
def run(steps):
    ticks = [("a", tick(n, n, 2 * n, step=n % 3, causes=[f"{HOSTILE} {n}"])) for n in range(1, 30)]
    return merged(*ticks, thresholds=["p95 < 1"], title=HOSTILE)


def test_a_percentile_is_within_a_hundredth_above_the_true_one():
    chance = random.Random(1)
    times = sorted(chance.lognormvariate(0, 2) + 0.2 for _ in range(5000))
    histogram = Histogram()
    for each in times:
        histogram.add(each)
    for percent, found in zip((1, 50, 99, 100), histogram.percentiles(1, 50, 99, 100), strict=True):
        true = times[ceil(len(times) * percent / 100) - 1]
        assert true - 0.0005 <= found <= true * 1.01 + 0.0005


def test_percentiles_are_merged_and_not_averaged(steps):
    run = merged(("a", tick(1, *[0.25] * 990)), ("b", tick(1, *[1000] * 10)))
    assert (run.requests, run.users, run.max) == (1000, 4, 1000)
    assert run.p95 == run.series[0].p95 == pytest.approx(0.25, rel=0.01)
    assert run.series[0].rps == 1000


def test_a_long_run_keeps_a_bounded_series(steps):
    run = merged(*(("a", tick(second, 5, 5)) for second in range(1, 3 * MOST_POINTS)))
    assert len(run.series) <= MOST_POINTS and run.series[-1].second == 3 * MOST_POINTS - 1
    assert {each.rps for each in run.series} == {2}


def test_causes_past_the_first_few_are_counted_together(steps):
    run = merged(("a", tick(1, 1, causes=map(str, range(500)))))
    assert (run.failures, len(run.causes), run.causes[0].text) == (500, 11, OTHER_CAUSES)


@pytest.mark.parametrize(("busy", "is_limited"), [(0.5, False), (0.97, True)])
def test_one_busy_worker_makes_the_generator_the_limit(steps, busy, is_limited):
    run = merged(("a", tick(1, 1, busy=busy)), ("b", tick(1, 1)))
    assert run.is_generator_limited == is_limited == any("the generator" in each for each in run.notices)


@pytest.mark.parametrize(
    ("threshold", "failed"),
    [
        ("p95 < 200", []),
        ("max <= 1s", []),
        ("MAX<900ms", ["MAX<900ms"]),
        ("*: p95 < 200", ["Step 0: p95 < 200"]),
        ("test/Quick: p95 < 200", []),
        ("Step 9: p95 < 200", ["Step 9: p95 < 200"]),  # it never ran
        ("rps > 51", ["rps > 51"]),
        ("errors == 0", []),
    ],
)
def test_thresholds(steps, threshold, failed):
    run = merged(("a", tick(1, *[5] * 99)), ("a", tick(2, 950, step=2)), thresholds=[threshold])
    assert [each.text for each in run.thresholds if not each.passed] == failed
    assert run.exit_code == len(failed)


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ("p95", "looks like"),
        ("p97 < 1", "no figure `p97`"),
        ("p95 < 1%", "ms or s"),
        ("errors < 0.01", "write 1%"),
        ("errors > 1%", "upper limit"),
    ],
)
def test_a_wrong_threshold(threshold, message):
    with pytest.raises(ParseError, match=message):
        parse_threshold(threshold)


def test_times():
    assert [*map(parse_seconds, ("90", "1.5", "500ms", "1m30s", "2H"))] == [90, 1.5, 0.5, 90, 7200]
    for wrong in ("", "s", "-3s", "3 days", "1.2.3"):
        with pytest.raises(ParseError):
            parse_seconds(wrong)


def test_workers_share_one_timetable_whose_rate_rises_over_the_ramp():
    tables = [Timetable(100, 4, worker, 3) for worker in range(3)]
    moments = [table.take() for _ in range(200) for table in tables]
    assert moments == sorted(moments)
    assert [sum(second <= each < second + 2 for each in moments) for second in (0, 2, 4)] == [50, 150, 200]


@pytest.mark.parametrize(("width", "height"), [(80, 23), (40, 14), (200, 60), (5, 2)])
def test_the_view_keeps_to_its_room(run, width, height):
    for shown in (run, replace(run, status="running", exit_code=None, duration=100)):
        lines = ["".join(text for text, _ in line) for line in view.draw(shown, width, height)]
        assert len(lines) <= height and "\x1b" not in "".join(lines)
        assert max(len(line) + sum(each in "日本語" for each in line) for line in lines) <= width
        assert height < 20 or all(each in "\n".join(lines) for each in ("Quick", "✗ p95 < 1", "more"))


def test_the_page_has_charts_and_fetches_and_runs_nothing(run):
    page = html.fromstring(html_report.render(run))
    assert len(page.xpath("//svg")) == 3 and len(page.xpath("//tbody/tr")) == 42
    assert page.xpath("//script | //@src") == [] and page.xpath("//@href") == ["data:,"]
    assert "<script>\\x1b[2J日本語" in page.text_content()


def test_a_run_is_compared_with_the_last_whole_one_of_its_environment(project, steps):
    history = LoadHistory(find_workspace(project.root))
    first = merged(("a", tick(1, 10)))
    history.add(first)
    for number, other in enumerate(({"exit_code": 130}, {"environment": "staging"})):
        history.add(replace(first, run_id=f"f{number}", started="2027-02-02T00:00:00+00:00", **other))
    second = merged(("a", tick(1, 15)), run_id="def456")
    second = replace(second, earlier=history.earlier(second))
    assert (second.earlier.run_id, second.earlier.step_p95[:2]) == ("abc123", (10, None))
    assert from_record(json.loads(json.dumps(to_record(second)))) == second
    assert ("rps +0%, p50 +50%, p95 +50%, p99 +50%", "plain") in [*line for line in view.draw(second, 100)]
    assert b"+50%" in html_report.render(second)


def test_the_history_lists_and_shows_a_run_also_after_the_workspace_has_moved(project, run):
    (project.root / "wasptui.toml").unlink()
    LoadHistory(find_workspace(project.root / "collections")).add(run)
    project.configure()
    assert "abc123 ✗" in cli("history").out
    assert "Quick" in cli("history", "abc").out
    assert (
        cli("history", "last", "--json").json["requests"]
        == cli("history", "--json").json["loads"][0]["requests"]
    )


async def test_an_agent_reads_runs_with_no_key(project, run):
    workspace = find_workspace(project.root)
    gate = Gate(workspace, project.root / "collections", "test")
    assert "no load run yet" in (await gate.call("get_load_run", {})).text
    LoadHistory(workspace).add(run)
    assert (await gate.call("list_load_runs", {})).data["runs"][0]["run_id"] == "abc123"
    got = (await gate.call("get_load_run", {"run_id": "abc"})).data
    assert (got["run"]["requests"], got["steps"][0]["name"]) == (58, "Quick")
