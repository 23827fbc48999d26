"""Annotations and the job summary, and that nothing else reads as a CI server's command."""

import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import Reply, cli

FORGED = "x\n::error::forged\r##[error]forged %0A ``` ` <img src=x> [a](http://b) \n# title hunter2-secret"


@pytest.fixture
def summary(project, monkeypatch):
    file = project.root / "summary.md"
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.root.parent))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(file))
    return file


def commands(log):
    """The lines that GitHub's runner would obey."""
    lines = re.split("[\r\n]", log.replace("\u200b", ""))
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_each_is_on_its_line_from_the_repositorys_root(project, server, summary):
    server.on("/flaky", Reply(status=503), Reply({}))
    project.write(
        "collections/a,b.toml",
        '[[step]]\nname = "One: 5%"\nurl = "/"\ncheck = [\n"status == 200",\n"status == 201"]\n'
        '[[step]]\nurl = "/flaky"\n[[step]]\nurl = "/"',
    )
    project.write("collections/broken.toml", "[[step]]\nurl = '/'\nnope = 1\n")
    summary.write_text("An earlier step's summary")
    folder = f"{project.root.name}/collections"
    broken, failed, flaky = commands(cli("run").out)
    assert broken.startswith(f"::error file={folder}/broken.toml,line=3,title=Could not run::")
    assert failed.startswith(f"::error file={folder}/a%2Cb.toml,line=6,title=a%2Cb%3A One%3A 5%25::")
    assert "%0A  actual    number 200" in failed
    assert re.match(f"::warning file={folder}/a%2Cb.toml,line=7,.*passed on a retry, after 503", flaky)
    written = summary.read_text()
    assert written.startswith("An earlier step's summary\n### wasptui: something could not run")
    assert "2 passed, 1 failed, 1 retried, 1 file could not run" in written


@pytest.mark.parametrize("gate", ["failure", "regression"])
def test_only_what_fails_the_run_is_an_error(project, server, summary, gate):
    server.on("/shrinks", Reply({"a": 1}), Reply({}))
    project.collection({"name": "Known", "check": "status == 201"}, {"name": "Shrinks", "url": "/shrinks"})
    cli("run")
    error, warning = commands(cli("run", "--gate", gate).out)
    assert [error.split()[0], warning.split()[0]] == ["::error", "::warning"]
    assert ("Known" if gate == "failure" else "Shrinks") in error


def test_a_run_that_cannot_start_says_so(project, summary):
    project.collection({})
    assert "nope" in commands(cli("run", "--env", "nope").out)[0]
    assert "could not run" in summary.read_text()


def test_a_flood_of_failures_is_cut(project, summary):
    project.collection(*[{"mock": {}, "check": "status == 201"}] * 60)
    assert len(commands(cli("run").out)) == 10
    assert "And 10 more" in summary.read_text()


def test_one_step_of_many_items_does_not_crowd_out_the_next(project, summary):
    failing = {"mock": {}, "check": "status == 201"}
    project.collection(failing | {"for_each": {"id": [*range(60)]}}, failing)
    assert len(commands(cli("run").out)) == 2


def test_an_unwritable_summary_changes_no_verdict(project, summary):
    summary.mkdir()
    project.collection({})
    ran = cli("run")
    assert (ran.code, "summary cannot be written" in ran.out) == (0, True)


@pytest.fixture
def forging(project, server):
    project.configure(secrets={"word": "WORD"})
    project.write(".env", "WORD=hunter2-secret")
    server.on("/", Reply({"a": FORGED, "list": [FORGED], "\u200b::error::key": 1}))
    long = {"\u200b::error::key": 2, "a": "y" * 70, "list": []}
    project.collection(
        {"name": FORGED, "check": ["$.a == 1", f"$ == {json.dumps(long)}"], "extract": {"ids": "list"}},
        {"for_each": {"id": "<<ids>>"}, "check": "status == 201"},
        name="\u200b ::error::forged",
    )


def test_no_text_forges_a_command_or_markdown(forging, summary):
    ran = cli("run")
    assert [line[:13] for line in commands(ran.out + ran.err)] == ["::error file="] * 2
    assert "##[" not in ran.out
    html = MarkdownIt("commonmark").render(summary.read_text())
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "p", "code", "pre"}
    assert "hunter2" not in ran.out + html


@pytest.mark.parametrize("kind", ["json", "junit", "html"])
def test_nor_does_the_console_or_a_report_on_standard_output(forging, kind):
    ran = cli("run", f"--report-{kind}", "-")
    assert commands(ran.out + ran.err + cli("history", "last").out) == []
    if kind == "json":
        assert "##[error]" in ran.steps[0]["name"]
    elif kind == "junit":
        assert "##[error]" in ElementTree.fromstring(ran.out).find(".//testcase").get("name")
    else:
        assert "&#" not in re.search("(?s)<style>(.*?)</style>", ran.out)[1]
