"""Symbolic links among the collections."""

import pytest
from support import cli
from support.workbench import workbench


@pytest.fixture
def folder(project):
    return project.collection({"url": "/real"}, file="real/a.toml").parents[1]


def paths_run(*arguments):
    done = cli("run", *arguments, "--report-json", "-")
    return done.code, [each["path"] for each in done.json["collections"]]


def test_a_linked_folder_runs_once_and_a_loop_ends(project, folder):
    shared = project.collection({"check": "status == 500"}, file="../shared/b.toml").resolve().parent
    for link, target in {"shared": shared, "twice": shared, "shared/back": folder, "real/loop": "."}.items():
        (folder / link).symlink_to(target)
    assert paths_run() == (1, ["collections/real/a.toml", "collections/shared/b.toml"])


@pytest.mark.parametrize(
    "given", [(), ("collections/alias", "collections/real"), ("collections/a.toml", "collections")]
)
def test_a_file_with_several_paths_runs_under_its_own(folder, server, given):
    (folder / "alias").symlink_to("real")
    (folder / "a.toml").symlink_to("real/a.toml")
    assert (paths_run(*given), server.targets) == ((0, ["collections/real/a.toml"]), ["/real"])


def test_a_link_into_a_hidden_folder_is_followed(project, folder):
    project.collection({}, file=".store/b.toml")
    (folder / "shown").symlink_to(".store")
    assert paths_run() == (0, ["collections/real/a.toml", "collections/shown/b.toml"])


@pytest.mark.parametrize("target", ["../gone", "shared"], ids=["dangling", "to itself"])
def test_a_link_that_leads_nowhere_is_an_error(folder, server, target):
    (folder / "shared").symlink_to(target)
    done = cli("run")
    assert (done.code, "collections/shared" in done.err, server.targets) == (2, True, ["/real"])


async def test_the_workbench_lists_linked_files_and_dangling_links(project, folder):
    project.collection({}, file="../elsewhere/b.toml")
    (folder / "shared").symlink_to("../elsewhere")
    (folder / "lost").symlink_to("../gone")
    async with workbench(project) as ui:
        await ui.sees("which does not exist")
        index = ui.app.state.index
        assert sorted(map(index.name_of, index.by_path)) == ["lost", "real/a.toml", "shared/b.toml"]
