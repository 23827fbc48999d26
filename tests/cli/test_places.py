"""Which workspace a path leads to, and what is never passed over in silence."""

import pytest
from support import Reply, cli


@pytest.mark.parametrize("path", [".", "collections", "collections/sub", "collections/sub/b.toml"])
def test_with_no_workspace_file_every_spelling_finds_the_same_baseline(project, server, path):
    (project.root / "wasptui.toml").unlink()
    project.collection({"url": server.url}, file="sub/b.toml")
    server.on("/", Reply({"a": 1}), Reply({}))
    assert cli("run").code == 0
    assert cli("run", path, "--gate", "regression").code == 1
    assert list(project.root.rglob(".wasptui")) == [project.root / "collections/.wasptui"]


def test_it_runs_from_inside_the_collections_folder_and_a_typo_makes_no_folder(project, server, monkeypatch):
    (project.root / "wasptui.toml").unlink()
    folder = project.collection({"url": server.url}).parent
    assert (cli("run", "nope", "collections").code, (project.root / "nope").exists()) == (2, False)
    monkeypatch.chdir(folder)
    assert cli("run").code == 0


@pytest.mark.parametrize("command", ["run", "validate"])
def test_a_collection_of_a_nested_workspace_is_refused(project, server, command):
    project.collection({"url": "/inner"}, file="team/x.toml")
    project.write("collections/team/wasptui.toml", "")
    done = cli(command)
    assert (done.code, "its own command" in done.err, server.requests) == (2, True, [])


def test_a_file_that_would_test_nothing_is_named(project):
    project.collection({})
    project.write("collections/empty.toml", 'name = "Orders"')
    done = cli("run")
    assert (done.code, "empty.toml has no [[step]]" in done.err) == (0, True)
    project.write("collections/typo.toml", '[[test]]\nurl = "/"')
    assert cli("run").code == 2


def test_a_report_names_files_alike_from_any_folder(project, monkeypatch):
    project.collection({})
    monkeypatch.chdir(project.write("src/a.txt", "").parent)
    assert cli("run", "--report-json", "-").json["collections"][0]["file"] == "collections/test.toml"


def test_generate_sees_the_tests_beside_a_workspace_file_in_the_collections_folder(project, server):
    (project.root / "wasptui.toml").unlink()
    project.write("collections/wasptui.toml", {"env": {"local": {"base_url": server.url}}})
    project.collection({"url": "/a", "check": "status == 200"})
    project.write("spec.json", '{"openapi": "3.0.0", "paths": {"/a": {"get": {"responses": {"200": {}}}}}}')
    assert "Nothing is missing" in cli("generate", "spec.json").out
