import pytest

from wasptui.core.collection.workspace import find_workspace
from wasptui.core.editing.drafts import Draft, Drafts

DRAFT = Draft("collections/a.toml", "new\r\n名", "old", 'url = "/"', {"index": 0, "typed": {"Name": "x"}})


@pytest.fixture
def owners(project):
    three = [Drafts(find_workspace(project.root)) for _ in range(3)]
    yield three
    for each in three:
        each.release()


def test_a_draft_is_offered_only_once_its_owner_is_gone(owners):
    first, second, third = owners
    first.store([DRAFT])
    assert second.adopt_orphans() == {}
    first.release()
    assert list(second.adopt_orphans().values()) == [[DRAFT]]
    assert third.adopt_orphans() == {}


def test_a_draft_stays_until_it_is_discarded(owners):
    first, second, third = owners
    first.store([DRAFT])
    first.release()
    second.adopt_orphans()
    second.release()
    [file] = third.adopt_orphans()
    third.discard(file)
    assert not list(file.parent.iterdir())


def test_drafts_are_private_and_ignored_by_git(project, owners):
    owners[0].store([DRAFT])
    [file] = project.root.glob(".wasptui/drafts/*.json")
    assert file.stat().st_mode & 0o077 == 0
    assert (project.root / ".wasptui/.gitignore").read_text() == "*\n"


def test_nothing_is_written_while_there_is_no_draft(project, owners):
    owners[0].store([])
    assert not (project.root / ".wasptui").exists()


@pytest.mark.parametrize("content", ["", "{", "[]", '{"drafts": [{"what": 1}]}'])
def test_a_damaged_draft_is_left_in_place(project, owners, content):
    file = project.write(".wasptui/drafts/old.json", content)
    assert owners[0].adopt_orphans() == {}
    assert file.exists()
