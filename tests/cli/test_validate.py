import pytest
from support import cli


def test_a_sound_collection_is_not_sent(project, server):
    project.collection({"extract": {"id": "id"}}, {"url": "/<<id>>/<<$uuid>>/<<given>>"})
    finished = cli("validate", "--var", "given=1")
    assert (finished.code, finished.out, server.requests) == (0, "1 collection, 2 steps: no problems\n", [])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[[step]]\nurl = "/"\nchek = "x"', "a.toml:3: unknown key `chek`"),
        (
            '[vars]\nuser = 1\n[[step]]\nurl = "/<<usr>>"',
            "a.toml:4: unknown variable `usr`; did you mean `user`?",
        ),
        ('[vars]\na = "<<b>>"\n[[step]]\nurl = "/<<a>>"', "unknown variable `b`"),
        ('[headers]\nA = "<<b>>"\n[[step]]\nurl = "/"', "unknown variable `b`"),
        (
            '[[step]]\nurl = "/<<id>>"\n[[step]]\nurl = "/"\nextract.id = "id"',
            "used before step 2 has extracted it",
        ),
    ],
)
def test_mistakes(project, text, says):
    finished = cli("validate", project.write("a.toml", text))
    assert (finished.code, "1 problem" in finished.out) == (2, True)
    assert says in finished.err


def test_an_empty_folder_is_not_valid(project):
    (project.root / "collections").mkdir()
    assert cli("validate").code == 2


@pytest.mark.parametrize("command", ["validate", "run"])
def test_a_broken_spec_is_a_file_that_keeps_things_from_running(project, server, command):
    project.write("spec.yaml", "openapi: [")
    project.write("wasptui.toml", {"openapi": "spec.yaml", "env": {"local": {"base_url": server.url}}})
    project.collection({})
    done = cli(command)
    assert (done.code, server.requests) == (2, [])
    assert "spec.yaml" in done.out + done.err


def test_a_missing_certificate_is_found_without_sending(project):
    project.configure(ca="missing.pem")
    project.collection({})
    assert "missing.pem" in cli("validate").err


@pytest.mark.parametrize("command", ["validate", "run"])
def test_a_name_that_only_another_environment_has_is_said_to_be_so(project, server, command):
    environments = {"local": {"secrets": {"token_2": "TOKEN"}}, "staging": {"base_url": server.url}}
    project.write("wasptui.toml", {"env": environments})
    project.collection({"url": "/<<token_2>>"}, vars={"token": "abcd"})
    done = cli(command, "--env", "staging")
    assert "`local` has it, so add it to `secrets` in [env.staging]" in done.out + done.err


def test_quotes_inside_quotes_are_named_as_the_cause(project):
    project.write("collections/a.toml", '[[step]]\nurl = "/"\ncheck = ["$.a == "x""]')
    assert "'single quotes'" in cli("validate").err
