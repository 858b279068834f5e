"""Damaged databases and runs, and restoring from the backup."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import api
from core.domain.records import Choice
from core.review.undoing import undo
from core.store.project import Project
from tests.helpers import add_run, bagwise, births, decide, facts_project, import_records, sentences


def everything(folder):
    with Project(folder) as project:
        said = project.decisions
        return said.everyone(), said.blind(), project.verdicts.everyone(), said.guidelines(), said.renames()


def worked_on(folder):
    facts_project(folder, 150, 150)
    found = sentences(folder)
    with Project(folder) as project:
        project.decide((each, Choice("relations", ("died_in",), "a note")) for each in found[:200])
        project.decide([(found[0], Choice())], "blind", annotator="second")
        project.decide([(found[1], Choice("unsure"))])
        undo(project)
        project.verdicts.add({(found[2].pair, "born_in"): "right"}, "second")
        project.decisions.set_guideline("born_in", "Where “it” began.")
    api.relations(folder, rename=("died_in", "place_of_death"))
    return everything(folder)


def overwrite(path, start, content):
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(content)


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: cut(path, 0),
    "cut short": lambda path: cut(path, 0.6),
    "no header": lambda path: overwrite(path, 0, bytes(100)),
    "overwritten": lambda path: overwrite(path, 20_000, random.Random(0).randbytes(path.stat().st_size // 2)),
    "one word changed": lambda path: path.write_bytes(path.read_bytes().replace(b"a note", b"a mote")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_decisions_are_reported_and_restored_whole(folder, damage):
    before = worked_on(folder)
    DAMAGE[damage](folder / "decisions.db")
    checked = api.check(folder)
    assert not checked.ok and "decisions.db" in checked.faults[0] and "bagwise restore" in checked.faults[0]
    assert api.restore(folder).decisions == 200
    assert everything(folder) == before and api.check(folder).ok
    assert len(list(folder.glob("damaged-*/decisions.db"))) == (damage != "deleted")
    assert [api.undo(folder) for _ in range(5)] == [1, 1, 1, 200, 0]
    assert api.restore(folder).steps == ["Nothing was damaged."]


def test_an_older_file_put_back_is_refused_until_the_rest_is_restored(folder):
    worked_on(folder)
    older = (folder / "decisions.db").read_bytes()
    decide(folder, [{"id": "s299", "relations": ["born_in"]}])
    before = everything(folder)
    (folder / "decisions.db").write_bytes(older)
    refused = bagwise("info", folder)
    assert refused.returncode == 1 and "lacks decisions that its backup has" in refused.stderr
    assert bagwise("restore", folder).returncode == 0 and everything(folder) == before


def test_without_a_backup_what_can_be_read_is_kept(folder):
    before = worked_on(folder)[0]
    shutil.rmtree(folder / "backup")
    content = (path := folder / "decisions.db").read_bytes()
    leaves = [at for at in range(0, len(content), 4096) if content[at] == 13 and b"a note" in content[at : at + 4096]]
    overwrite(path, leaves[5], bytes(4096))
    assert 180 < api.restore(folder).decisions < 200
    after = everything(folder)[0]
    assert all(after[key] == before[key] for key in after) and api.check(folder).ok


@settings(max_examples=12)
@given(st.floats(0, 1), st.booleans())
def test_a_backup_that_was_cut_or_deleted_catches_up(tmp_path_factory, share, is_deleted):
    worked_on(folder := tmp_path_factory.mktemp("torn") / "project")
    log = folder / "backup" / "decisions.log"
    log.unlink() if is_deleted else cut(log, share)
    decide(folder, [{"id": "s299", "relations": []}])
    before = everything(folder)
    (folder / "decisions.db").unlink()
    api.restore(folder)
    assert everything(folder) == before


@pytest.mark.parametrize("damage", ["emptied", "cut short", "no header", "deleted"])
def test_a_damaged_corpus_is_imported_again_and_keeps_decisions_and_runs(folder, damage):
    before = worked_on(folder)
    add_run(folder, "outside", [1 - n / 300 for n in range(300)])
    auc = api.evaluate(folder, "outside").auc
    DAMAGE[damage](folder / "corpus.db")
    assert "bagwise restore" in api.check(folder).faults[0]
    assert "Import the same files" in api.restore(folder).steps[0]
    facts_project(folder, 150, 150)
    assert everything(folder) == before and api.check(folder).ok
    assert api.evaluate(folder, "outside").auc == auc


def test_a_changed_sentence_is_found(folder):
    import_records(folder, births(3))
    (path := folder / "corpus.db").write_bytes(path.read_bytes().replace(b"P1 was born", b"P1 was torn"))
    assert "1 sentences have changed" in api.check(folder).faults[0]


def test_a_run_from_another_corpus_is_refused(folder, tmp_path):
    add_run(facts_project(folder, 3, 3), "outside", [0.5] * 6)
    import_records(other := tmp_path / "other", births(6, 100), "test")
    shutil.copytree(folder / "runs", other / "runs")
    with pytest.raises(api.BagwiseError, match="made for another corpus"):
        api.evaluate(other, "outside")


def test_a_damaged_cache_is_cleared(folder):
    import_records(folder, births(3))
    (folder / "cache").mkdir()
    (folder / "cache" / "parses.db").write_bytes(b"not a database" * 100)
    assert not api.check(folder).ok
    assert api.restore(folder).steps == ["The damaged cache was cleared."] and api.check(folder).ok


@pytest.mark.parametrize("name", ["run.json", "outputs/scores.npy", "outputs/bags.npy"])
@pytest.mark.parametrize("damage", ["deleted", "cut short", "changed"])
def test_a_damaged_run_gives_no_figure_and_harms_no_other(trained, name, damage):
    path = trained / "runs" / "att" / name
    overwrite(path, path.stat().st_size - 8, b"\x01" * 8) if damage == "changed" else DAMAGE[damage](path)
    with pytest.raises(api.BagwiseError, match=r"att.*damaged"):
        api.evaluate(trained, "att")
    assert api.evaluate(trained, "dcre").auc and "damaged" in api.check(trained).faults[0]


@pytest.mark.parametrize("name", ["decisions.db", "corpus.db"])
def test_a_newer_project_is_refused_and_left_alone(folder, name):
    worked_on(folder)
    with closing(sqlite3.connect(folder / name)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for call in (api.info, api.restore):
        with pytest.raises(api.BagwiseError, match="a newer version of Bagwise"):
            call(folder)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
