import errno
import os

import pytest

from wasptui.core.editing.document import ChangedOnDisk, Document, Version
from wasptui.core.errors import LoadError

SAVED, MINE, THEIRS = (f'name = "{name}"\n' for name in ("saved", "mine", "theirs"))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.toml").write_text(SAVED)
    return tmp_path / "a.toml"


@pytest.fixture
def edited(path):
    document = Document(path, Version.on_disk(path))
    document.change(Version.of(path, MINE))
    return document


def test_a_save_keeps_the_mode_and_leaves_no_other_file(path, edited):
    path.chmod(0o640)
    edited.save()
    assert (path.read_text(), path.stat().st_mode & 0o777, edited.is_unsaved) == (MINE, 0o640, False)
    assert os.listdir(path.parent) == [path.name]


def test_a_save_goes_through_a_link(path):
    link = path.with_name("link.toml")
    link.symlink_to(path)
    document = Document(link, Version.on_disk(link))
    document.change(Version.of(link, MINE))
    document.save()
    assert link.is_symlink()
    assert path.read_text() == MINE


def test_a_full_disk_spares_the_file_and_the_edits(path, edited, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LoadError, match="No space left"):
        edited.save()
    assert (path.read_text(), edited.version.text, edited.is_unsaved) == (SAVED, MINE, True)
    assert os.listdir(path.parent) == [path.name]


def test_a_file_changed_meanwhile_is_overwritten_only_by_choice(path, edited):
    path.write_text(THEIRS)
    with pytest.raises(ChangedOnDisk):
        edited.save()
    assert (path.read_text(), edited.version.text, edited.conflict.text) == (THEIRS, MINE, THEIRS)
    edited.keep_mine()
    edited.save()
    assert path.read_text() == MINE


def test_that_choice_does_not_cover_a_later_change(path, edited):
    edited.notice(Version.of(path, THEIRS))
    edited.keep_mine()
    path.write_text("# later\n")
    with pytest.raises(ChangedOnDisk):
        edited.save()


def test_a_deleted_file_is_not_brought_back_silently(path, edited):
    path.unlink()
    with pytest.raises(ChangedOnDisk):
        edited.save()
    assert not path.exists()


def test_an_unreadable_file_is_never_overwritten(path, edited):
    path.write_bytes(b"\xff\xfe")
    edited.notice(Version.on_disk(path))
    for attempt in (edited.save, edited.keep_mine):
        with pytest.raises(LoadError, match="UTF-8"):
            attempt()
    assert path.read_bytes() == b"\xff\xfe"


def test_without_edits_the_disk_is_followed(path):
    document = Document(path, Version.on_disk(path))
    document.notice(Version.of(path, THEIRS))
    assert (document.version.text, document.is_unsaved, document.conflict) == (THEIRS, False, None)


@pytest.mark.parametrize(("disk", "is_unsaved"), [(SAVED, True), (MINE, False)])
def test_a_conflict_ends_when_the_disk_agrees_with_either_side(path, edited, disk, is_unsaved):
    edited.notice(Version.of(path, THEIRS))
    edited.notice(Version.of(path, disk))
    assert (edited.version.text, edited.is_unsaved, edited.conflict) == (MINE, is_unsaved, None)


def test_taking_the_disk_can_be_undone(path, edited):
    edited.take(Version.of(path, THEIRS))
    assert edited.undo()
    assert (edited.version.text, edited.is_unsaved) == (MINE, True)


def test_a_new_edit_ends_redo(path, edited):
    assert edited.undo()
    assert not edited.is_unsaved
    assert not edited.undo()
    edited.change(Version.of(path, THEIRS))
    assert not edited.redo()


def test_a_move_keeps_the_edits_and_replaces_nothing(path, edited):
    other = path.with_name("b.toml")
    other.write_text(THEIRS)
    with pytest.raises(LoadError, match="already exists"):
        edited.move(other)
    edited.move(path.parent / "shop" / "a.toml")
    assert (edited.path.read_text(), edited.version.text, other.read_text()) == (SAVED, MINE, THEIRS)
    assert not path.exists()


def test_a_folder_that_cannot_be_entered_is_a_problem_and_no_crash(path, monkeypatch):
    def refuse(_):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    with monkeypatch.context() as patch:
        patch.setattr(type(path), "exists", refuse)
        [problem] = Version.on_disk(path).problems
    assert problem.message == "cannot be read: Permission denied"
