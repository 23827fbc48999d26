from support import cli


def test_a_new_workspace_validates_and_runs(tmp_path, server):
    folder = tmp_path / "new"
    assert cli("init", folder).code == 0
    assert cli("validate", folder).code == 0
    assert (cli("run", folder, "--base-url", server.url).code, server.targets) == (0, ["/"])
    assert ".env" in (folder / ".gitignore").read_text().splitlines()


def test_nothing_is_overwritten_or_added_twice(project):
    kept = {path: path.read_bytes() for path in (project.root / "wasptui.toml", project.collection({}))}
    ignore = project.write(".gitignore", b"dist\r\nbuild")
    assert [cli("init").code, cli("init").code] == [0, 0]
    assert {path: path.read_bytes() for path in kept} == kept
    assert not (project.root / "collections/first.toml").exists()
    assert ignore.read_bytes() == b"dist\r\nbuild\r\n.env\r\n"


def test_a_folder_that_cannot_be_made(project):
    finished = cli("init", project.write("file", ""))
    assert (finished.code, "file: cannot be written" in finished.err) == (2, True)
