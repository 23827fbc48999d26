"""`pytest --wasptui`, in a pytest of its own."""

import pytest
from support import Project

SECRET = "s3cr3t-Zq81xLm0Pw"
CONFTEST = """
import asyncio, logging, os
import httpx, pytest

def note(word):
    with open("seen", "a") as file:
        print(word, file=file)

async def answer(request):
    note(request.url)
    await asyncio.sleep(float(request.url.params.get("wait", 0)))
    note("done")
    token = request.headers.get("authorization")
    print(token)
    logging.error(token)
    return httpx.Response(200, json={"id": 7, "echo": token})

@pytest.fixture
def wasptui_transport():
    return httpx.MockTransport(answer)
"""


@pytest.fixture
def project(pytester):
    created = Project(pytester.path, "http://shop.test")
    created.configure()
    pytester.makeconftest(CONFTEST)
    return created


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the others only slow it down

    def run(*arguments, path="collections"):
        options = ("-p", "wasptui", "-W", "error", "--strict-markers", "--wasptui", path)
        return pytester.runpytest_subprocess(*options, *arguments, timeout=120)

    return run


def add_to_conftest(project, text):
    project.write("conftest.py", CONFTEST + text)


def seen(project):
    return (project.root / "seen").read_text().split()


def test_without_the_flag_nothing_is_collected_or_imported(project, pytester):
    project.collection({})
    pytester.makepyfile("""
        import sys
        def test_modules():
            ours = {name for name in sys.modules if name.startswith("wasptui.")}
            assert ours == {"wasptui.version", "wasptui.pytest_plugin"}
    """)
    pytester.runpytest_subprocess(timeout=120).assert_outcomes(passed=1)


def test_each_collection_is_a_test_and_a_failure_shows_its_place_and_values(project, run):
    project.collection({"extract": {"id": "id"}}, file="login.toml")
    project.collection({"check": "$.id == <<id>>"}, file="build/good.toml", needs=["../login"])
    project.write("collections/bad.toml", '[[step]]\nname = "Read"\nurl = "/"\ncheck = "$.id == 8"\n')
    result = run("-vv")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(
        [
            "*$.id == 8  collections/bad.toml:4",
            "*actual*7",
            "*expected*8",
            "FAILED *Read: $.id == 8: got number 7*",
        ]
    )


def test_a_broken_file_is_an_error_that_cannot_be_deselected(project, run):
    project.collection({}, tags=["smoke"])
    project.write("collections/broken.toml", "[[step]]\nurll = '/'\n")
    result = run("-m", "smoke")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["collections/broken.toml:2: *urll*"])


def test_skipped_steps_are_no_pass_even_if_a_needed_collection_passes(project, run):
    project.collection({}, file="login.toml")
    project.collection({"skip": "not built"}, needs=["login"])
    result = run("-rs", path="collections/test.toml")
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*collections/test.toml:1: every step is skipped: not built"])


def test_a_missing_need_fails_and_a_tag_cannot_excuse_it(project, run):
    project.collection({}, needs=["gone"], tags=["xfail", "skip", "_odd: tag"])
    result = run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*collections/test.toml:*it needs `gone`*"])


@pytest.mark.parametrize("choice", [("-m", "smoke"), ("-k", "first"), ("collections/a.toml::First",)])
def test_tests_are_chosen_as_any_others_and_listing_them_sends_nothing(project, run, choice):
    project.collection({}, file="a.toml", name="First", tags=["smoke"])
    project.collection({}, file="b.toml", name="Second")
    lines = run("--collect-only", "-q", *choice).outlines
    assert [line for line in lines if "::" in line] == ["collections/a.toml::First"]
    assert not (project.root / "seen").exists()


def test_collections_run_beside_the_python_tests_that_are_named(project, run):
    project.collection({})
    project.write("tests/test_own.py", "def test_own(): assert True")
    run("tests").assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--wasptui", "nowhere"), "*nowhere*"), (("--wasptui-env", "locl"), "*`locl`*")],
)
def test_a_wrong_option_is_a_usage_error(project, run, arguments, message):
    project.collection({})
    result = run(*arguments)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_fixtures_give_variables_and_the_base_url_and_the_workspace_is_read_once_for_them(project, run):
    for name in "abc":
        project.collection({"url": "/<<user>>"}, file=f"{name}.toml")
    project.write("elsewhere/other.toml", '[[step]]\nurl = "/<<rare>>"')
    add_to_conftest(
        project,
        """
import sys
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith("other.toml") and note("read"))

@pytest.fixture
def user():
    return 41

@pytest.fixture
def wasptui_vars(user):
    return {"user": user, "rare": 1}

@pytest.fixture(scope="session")
def wasptui_base_url():
    return "http://given.test"
""",
    )
    run(path="collections/a.toml").assert_outcomes(passed=1)
    reads_for_one = seen(project).count("read")
    (project.root / "seen").unlink()
    run().assert_outcomes(passed=3)
    assert seen(project).count("http://given.test/41") == 3
    assert seen(project).count("read") == reads_for_one > 0


def test_a_misspelt_variable_fails(project, run):
    project.collection({"url": "/<<user>>"}, vars={"user": 1})
    add_to_conftest(project, "@pytest.fixture\ndef wasptui_vars(): return {'usre': 2}")
    result = run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*did you mean `user`?"])


def test_production_is_locked_until_the_flag_allows_it(project, run):
    live = {"base_url": "http://live.test", "production": True}
    project.write("wasptui.toml", {"env": {"local": {"base_url": "http://shop.test"}, "live": live}})
    project.collection({"url": "http://live.test/"})
    for env in ("live", "local"):
        result = run("--wasptui-env", env)
        result.assert_outcomes(failed=1)
        result.stdout.fnmatch_lines(["*pass --wasptui-allow-production*"])
    assert not (project.root / "seen").exists()
    run("--wasptui-env", "live", "--wasptui-allow-production").assert_outcomes(passed=1)


@pytest.mark.parametrize("ending", ["pass", "raise ValueError(token)"])
def test_no_secret_is_shown(project, run, ending):
    project.collection({"auth": {"type": "bearer", "token": "<<token>>"}, "check": "$.echo == 'no'"})
    add_to_conftest(
        project,
        f"""
from contextlib import asynccontextmanager

@pytest.fixture
def wasptui_vars():
    token = {SECRET!r}
    yield {{"token": token}}
    {ending}

@pytest.fixture
def wasptui_transport(wasptui_vars):
    @asynccontextmanager
    async def running(token):
        yield httpx.MockTransport(answer)
        {ending}
    return running(wasptui_vars["token"])
""",
    )
    result = run(
        "--showlocals", "--full-trace", "-vv", "-rA", "--junitxml=out.xml", "-o", "junit_logging=all"
    )
    result.assert_outcomes(failed=1, errors=int(ending != "pass"))
    for text in (result.stdout.str(), (project.root / "out.xml").read_text()):
        assert "Bearer ••••••" in text
        assert SECRET not in text


def test_under_xdist_an_exclusive_collection_runs_alone(project, run):
    project.collection({"url": "/alone?wait=0.3"}, file="a.toml", exclusive=True)
    project.collection({}, file="z.toml", needs=["a"])
    for name in "bcdefg":
        project.collection({"url": "/?wait=0.1"}, file=f"{name}.toml")
    run("-p", "xdist", "-n", "2").assert_outcomes(passed=8)
    words = seen(project)
    starts = [at for at, word in enumerate(words) if "alone" in word]
    assert len(starts) == 2
    for at in starts:
        assert words[:at].count("done") * 2 == at
        assert words[at + 1] == "done"


def test_strict_and_repeated_runs(project, run):
    project.collection({}, {"mock": {}})
    result = run("--wasptui-strict", "--wasptui-repeat", "3")
    result.assert_outcomes(failed=1)
    assert "--strict allows no mock" in result.stdout.str()
    assert (project.root / "seen").read_text().count("done") == 3
