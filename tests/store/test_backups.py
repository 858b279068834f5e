"""A backup never falls behind unseen, and a second one outlives the project's folder."""

import shutil

import pytest

from core import api
from core.domain.records import Choice
from core.store.project import Project
from tests.cases import copy_of, decided, project_of_three, say, three
from tests.helpers import bagwise, import_records, sentences


def block(path):
    """Nothing can be written in the folder, as on a full disk. Returns the way back."""
    aside = path.rename(path.with_name("aside"))
    path.touch()
    return lambda: (path.unlink(), aside.rename(path))


def test_a_backup_that_lags_is_reported_and_then_caught_up(folder):
    say(project_of_three(folder), s1="NA")
    unblock = block(folder / "backup")
    assert "is behind" in say(folder, s2="NA").notices[0] and "is behind" in api.check(folder).faults[0]
    unblock()
    assert api.check(folder).ok
    (folder / "decisions.db").unlink()
    assert api.restore(folder).decisions == 2


def test_check_mends_a_line_that_the_backup_lost(folder):
    say(project_of_three(folder), s1="died_in")
    say(folder, s2="NA")
    log = folder / "backup" / "decisions.log"
    log.write_bytes(log.read_bytes().replace(b"died_in", b"dyed_in"))
    assert api.check(folder).ok
    (folder / "decisions.db").unlink()
    api.restore(folder)
    assert decided(folder) == {"s1": "died_in", "s2": "NA"}


def test_restoring_from_a_backup_that_was_cut_short_says_so(folder):
    say(project_of_three(folder), s1="NA")
    say(folder, s2="NA")
    log = folder / "backup" / "decisions.log"
    log.write_bytes(log.read_bytes()[:-100])
    (folder / "decisions.db").unlink()
    restored = api.restore(folder)
    assert restored.decisions == 1 and "may be missing" in restored.steps[-1]


def test_nothing_is_called_saved_into_a_file_that_is_gone(folder):
    sentence = sentences(project_of_three(folder))[0]
    with Project(folder) as window:
        window.decide([(sentence, Choice("unsure"))])
        for file in folder.glob("decisions.db*"):
            file.unlink()
        api.restore(folder)
        with pytest.raises(api.BagwiseError, match="while it was open"):
            window.decide([(sentence, Choice())])


@pytest.mark.parametrize("first", ["restore", "import"])
def test_the_second_backup_outlives_the_folder(folder, tmp_path, first):
    say(project_of_three(folder), s1="NA")
    assert bagwise("backup", folder, tmp_path / "disk").returncode == 0
    say(folder, s2="lives_in")
    say(copy_of(folder), s3="NA")
    shutil.rmtree(folder)
    if first == "import":
        import_records(folder, three())
    assert api.restore(folder).decisions == 2
    import_records(folder, three())
    assert decided(folder) == {"s1": "NA", "s2": "lives_in"} and api.undo(folder) == 1 and api.check(folder).ok


def test_a_second_backup_restores_into_any_folder_and_catches_up_after_an_absence(folder, tmp_path):
    say(project_of_three(folder), s1="NA")
    _, second = api.backup(folder, disk := tmp_path / "disk").files
    away = disk.rename(tmp_path / "unplugged")
    assert "is behind" in say(folder, s2="NA").notices[0] and not api.check(folder).ok and not disk.exists()
    away.rename(disk)
    api.info(folder)
    assert bagwise("restore", elsewhere := tmp_path / "elsewhere", "--from", second).returncode == 0
    assert decided(project_of_three(elsewhere)) == {"s1": "NA", "s2": "NA"}
    assert len(api.backup(folder, off=True).files) == 1


def test_a_wrong_folder_or_file_is_refused(folder):
    with pytest.raises(api.BagwiseError, match="inside the project"):
        api.backup(project_of_three(folder), folder / "second")
    with pytest.raises(api.BagwiseError, match="not a backup"):
        api.restore(folder, source=folder / "corpus.db")
