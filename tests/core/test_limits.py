"""Just past each limit, in a process with a cap on memory and time: a clear refusal."""

import re
import sys
import zlib
from compression import zstd
from pathlib import Path

import brotli
import pytest
from support import Reply, cli
from support.capping import capped

from wasptui.core import limits
from wasptui.core.collection import needs
from wasptui.core.history import regressions, structure
from wasptui.core.openapi import yaml_text
from wasptui.server import routes, runs

MB = limits.MB


def test_the_page_has_the_numbers_of_the_code():
    expected = {
        "A file that is read": [limits.FILE_BYTES / MB],
        "A file that is sent": [limits.BODY_BYTES / MB],
        "A `--baseline` report": [regressions._LARGEST_REPORT / MB],
        "Nesting in a file": [limits.NESTING],
        "YAML aliases": [yaml_text.MOST_ALIASED_VALUES],
        "Options in a curl command": [limits.CURL_OPTION_COPIES],
        "The text of an imported script": [limits.SCRIPT_CHARACTERS, limits.SCRIPT_NESTING],
        "An imported script": [limits.SCRIPT_STEPS],
        "A value in an imported script": [limits.SCRIPT_VALUE_PARTS, limits.SCRIPT_VALUE_CHARACTERS],
        "Alternatives of one condition in an imported script": [limits.SCRIPT_ALTERNATIVES],
        "Requests that the imported scripts of one request send": [limits.SCRIPT_REQUESTS],
        "Files in a folder to import": [limits.IMPORT_FILES],
        "Time to fetch a URL to import": [limits.FETCH_SECONDS],
        "A chain of `needs`": [needs._LONGEST_CHAIN],
        "A response body": [limits.BODY_BYTES / MB],
        "A response's headers": [100, 300],  # libcurl's own
        "Nesting in a response": [limits.RESPONSE_NESTING],
        "XML or HTML for `xpath` and `css`": [limits.MARKUP_NESTING, limits.MARKUP_TEXT_BYTES],
        "Time for each `xpath` or `css`": [limits.MARKUP_SECONDS],
        "Pages of one MCP list": [limits.LOOP_ITEMS],
        "An expression": [limits.EXPRESSION_CHARACTERS, limits.NESTING],
        "A computed value": [limits.COMPUTED_SIZE],
        "Items of `for_each`, and `max` in `pages`": [limits.LOOP_ITEMS],
        "Files that watch mode looks at": [limits.WATCHED_FILES],
        "`events` in `stream`": [limits.STREAM_EVENTS],
        "Messages of a socket, or of a stream with `name`, `until` or `wait`": [
            limits.CHANNEL_MESSAGES,
            limits.CHANNEL_BYTES / MB,
        ],
        "Redirects": [limits.REDIRECTS],
        "Retries of one request": [limits.RETRIES],
        "Messages of one gRPC stream": [limits.GRPC_MESSAGES],
        "Files that describe one gRPC service, by reflection": [limits.GRPC_FILES],
        "A login in a browser": [limits.LOGIN_SECONDS],
        "A secret's command": [limits.COMMAND_SECONDS, limits.COMMAND_BYTES],
        "Time for a pattern": [limits.PATTERN_SECONDS],
        "Size of a pattern": [limits.PATTERN_PARTS],
        "Filters in one JSONPath filter, itself included": [limits.FILTERS_IN_A_FILTER],
        "A body for the model": [limits.JUDGE_CHARACTERS],
        "A load run": [limits.LOAD_USERS, limits.LOAD_WORKERS, limits.LOAD_RATE, limits.LOAD_SECONDS / 3600],
        "Time for the workers of a load run to join": [limits.LOAD_JOINING_SECONDS],
        "History": [limits.HISTORY_RUNS, limits.HISTORY_BYTES / MB],
        "A recorded body": [limits.RECORDED_BODY_CHARACTERS],
        "Recorded bodies of one run": [limits.RECORDED_RUN_CHARACTERS],
        "Structure in a baseline": [structure._DEEPEST, structure._MOST_FIELDS],
        "Bad inputs that `security` tries on one step": [limits.BAD_INPUTS],
        "A body in a security finding": [limits.FINDING_BODY_CHARACTERS],
        "Stored security runs": [limits.SECURITY_RUNS],
        "Triggered runs at once": [runs.AT_ONCE],
        "Triggered runs that wait": [runs.QUEUED_A_COLLECTION],
        "A trigger's `wait`": [routes.LONGEST_WAIT],
        "An agent's calls": [limits.AGENT_CALLS, limits.AGENT_WINDOW_SECONDS],
        "An agent's input": [limits.AGENT_INPUT_CHARACTERS],
        "An agent's result": [limits.AGENT_RESULT_BYTES],
        "An MCP call's wait for a run": [limits.AGENT_WAIT_SECONDS],
        "An agent's run": [limits.AGENT_RUN_SECONDS],
        "Turns of `wasptui ask`": [limits.AGENT_TURNS],
        "Pending proposals": [limits.PENDING_PROPOSALS],
    }
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    assert {
        name.partition(":")[0]: [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", limit)]
        for name, limit in re.findall(r"(?m)^\| (.+?) \| (\d.*?) \|", page)
    } == expected
    here = Path(__file__).read_text()
    assert [name for name in vars(limits) if name.isupper() and f"limits.{name}" not in here] == []


@pytest.mark.parametrize("name", ["collections/test.toml", "wasptui.toml", ".env", "collections/rows.csv"])
def test_a_file(project, server, name):
    project.configure(secrets={"pin": "PIN"})
    project.collection({"url": "/<<pin>>"}, data="rows.csv")
    project.write("collections/rows.csv", "a\n1\n")
    project.write(name, b"#" * (limits.FILE_BYTES + 1))
    code, said = capped("run")
    assert (code, server.requests) == (2, [])
    assert f"{name}: larger than the limit of 20 MB" in said


def bomb(coding, megabytes):
    if coding == "br":
        packer = brotli.Compressor(quality=1)
        pack, finish = packer.process, packer.finish
    else:
        is_zstd = coding == "zstd"
        packer = zstd.ZstdCompressor() if is_zstd else zlib.compressobj(1, wbits=31)
        pack, finish = packer.compress, packer.flush
    return b"".join(pack(bytes(MB)) for _ in range(megabytes)) + pack(b"\0") + finish()


@pytest.mark.parametrize(
    ("coding", "megabytes"), [("identity", 200), ("gzip", 200), ("br", 1100), ("zstd", 1100)]
)
def test_a_response(project, server, coding, megabytes):
    body = bytes(limits.BODY_BYTES + 1) if coding == "identity" else bomb(coding, megabytes)
    server.on("/", Reply(body, headers={"Content-Encoding": coding}))
    project.collection({}, {"url": "/next"})
    code, said = capped("run")
    assert (code, server.targets) == (1, ["/", "/next"])
    assert "the response is larger than the limit of 200 MB" in said


@pytest.mark.parametrize("start", ["<!doctype html><html><body>", "<r><s>"])
async def test_markup_past_a_limit_is_not_checked_in_part(project, server, start):
    def page(depth, length):
        inside = "<div>" * depth + "x" * length + "</div>" * depth
        return Reply(f"{start}{inside}<b>error</b></s></r>".encode())

    deepest, longest = limits.MARKUP_NESTING - 2, limits.MARKUP_TEXT_BYTES
    pages = {"/deep": page(deepest, 1), "/long": page(1, longest - 1000)}
    pages |= {"/deeper": page(deepest + 1, 1), "/longer": page(1, longest + 10_000)}
    for path, reply in pages.items():
        server.on(path, reply)
    checks = ["body | css('b') exists", "body | css('b') not exists"]
    ran = await project.run(*({"url": path, "check": checks} for path in pages))
    verdicts = [[each.passed for each in result.checks] for result in ran.results]
    assert verdicts == [[True, False]] * 2 + [[False, False]] * 2
    assert "within the limits of 256 levels" in str(ran.steps[2])


@pytest.mark.parametrize(
    "search",
    ["xpath('//a[count(//a[count(//a) > 1]) < 1]')", "xpath('//a[../b or ../c]')", "css('a ~ a ~ * ~ b')"],
)
async def test_a_search_in_markup_that_takes_too_long(project, server, monkeypatch, search):
    monkeypatch.setattr(limits, "MARKUP_SECONDS", 0.05)
    server.on("/", Reply(b"<r>" + b"<a/>" * 5000 + b"</r>"))
    ran = await project.run({"check": f"body | {search} not exists"})
    assert ran.outcomes == ["failed"]
    assert "ran past the limit of 0.05 s" in str(ran.steps)


@pytest.mark.parametrize("expression", ["many | replace('x', long)", "many + long", "long + many"])
def test_items_that_are_past_the_limit_only_together(project, expression):
    long = {"a": "x" * 1000, "long": "<<a | replace('x', a)>>", "many": ["x"] * 5000}
    project.collection({"set": long | {"result": f"<<{expression}>>"}})
    code, said = capped("run")
    assert (code, "more than the limit of 20,000,000 characters" in said) == (1, True), said


@pytest.mark.parametrize("claim", ["matches '^(a|aa)+$'", "| regex('^(a|aa)+$') not exists"])
async def test_a_slow_pattern_is_not_tried_on_every_item(project, server, monkeypatch, claim):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    server.on("/", Reply(["a" * 60 + "!"] * 20))
    ran = await project.run({"check": f"each $[*] {claim}"})
    assert ran.outcomes == ["failed"]
    assert [each.remark for each in ran.results[0].checks[0].claims] == [
        "the pattern ran past the limit of 0.05 s"
    ]


def test_variables_that_double_each_other(project):
    project.collection(
        {"set": {"v0": "x" * 100_000} | {f"v{at + 1}": f"<<[v{at}, v{at}]>>" for at in range(60)}}
    )
    code, said = capped("run")
    assert (code, "larger than the limit of 20,000,000 characters" in said) == (1, True), said


def test_a_long_chain_of_needs_is_not_called_a_circle(project):
    for at in range(needs._LONGEST_CHAIN + 2):
        last = project.collection({}, file=f"{at}.toml", needs=[f"{at - 1}.toml"] if at else [])
    finished = cli("run", last)
    assert (finished.code, "longer than the limit of 50" in finished.err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_json_within_the_limit_that_outgrows_memory(project, server):
    body = zstd.compress(b"[" + b'"ab",' * 30_000_000 + b"1]")
    server.on("/", Reply(body, headers={"Content-Encoding": "zstd", "Content-Type": "application/json"}))
    project.collection({"check": "$[0] exists"})
    code, said = capped("run")
    assert (code, "does not fit in memory" in said) == (1, True), said


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_markup_within_the_limit_that_outgrows_memory(project, server):
    server.on("/", Reply(b"<r>" + b"<a b='c'/>" * 4_000_000 + b"</r>"))
    project.collection({"check": "body | xpath('//error') not exists"})
    code, said = capped("run")
    assert (code, "ran out of memory" in said) == (1, True), said


def test_filters_nested_past_the_limit_are_refused(project):
    nested = "$" + "[?$.a" * 20 + "]" * 20
    project.collection({"check": f"{nested} exists"})
    assert "at most 4 filters" in cli("validate").err
