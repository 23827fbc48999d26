"""What runs: `skip`, `always`, `exclusive`, --tag, --bail and --shard."""

import time

import pytest
from support import Reply, cli


async def test_skip_gives_its_reason_and_skips_what_depends_on_it(project, server):
    ran = await project.run({"skip": "not built yet", "extract": {"id": "id"}}, {"url": "/<<id>>"}, {})
    assert (ran.outcomes, len(server.requests)) == (["skipped", "skipped", "passed"], 1)
    assert ran.steps[0]["skipped"] == "not built yet"


def test_a_run_that_skips_everything_does_not_pass(project):
    project.collection({"skip": "later"})
    assert cli("run").code == 2


def test_bail_runs_only_the_clean_up_of_what_began(project, server):
    steps = [{"url": "/fails", "check": "status == 201"}, {"url": "/next"}, {"url": "/clean", "always": True}]
    project.collection(*steps, file="a.toml")
    project.collection(*steps, file="b.toml")
    assert (cli("run", "--bail", "-j", 1).code, server.targets) == (1, ["/fails", "/clean"])


async def test_an_exclusive_collection_runs_alone(project, server):
    server.on("*", lambda _: (time.sleep(0.02), Reply({}))[1])
    await project.run_files(
        *(
            project.collection(*[{"url": name}] * 3, file=f"{name}.toml", exclusive=name == "x")
            for name in "abxc"
        )
    )
    order = "".join(server.targets).replace("/", "")
    assert sorted(order[:6]) == list("aaabbb") and order[6:] == "xxxccc"


@pytest.fixture
def tagged(project):
    for name, tags in {"a": ["smoke"], "b": ["slow", "smoke"], "c": ["admin"], "d": [], "e": []}.items():
        project.collection({"url": name}, file=f"{name}.toml", tags=tags)


@pytest.mark.parametrize(
    ("options", "code", "sent"),
    [
        ("--tag smoke", 0, "ab"),
        ("--tag slow --tag admin", 0, "bc"),
        ("--tag slow,admin", 0, "bc"),
        ("--tag admin --tag smok", 2, "c"),
        ("--shard 1/2", 0, "ace"),
        ("--shard 2/2", 0, "bd"),
        ("--tag smoke --shard 2/2", 0, "b"),
        ("--shard 6/6", 0, ""),
        ("--shard 6/6 --tag nothing", 2, ""),
        ("--shard 0/2", 2, ""),
    ],
)
def test_tags_and_shards(tagged, server, options, code, sent):
    assert cli("run", *options.split()).code == code
    assert sorted(server.targets) == [f"/{name}" for name in sent]
