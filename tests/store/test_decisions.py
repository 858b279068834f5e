import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from core.domain.records import Choice, Shown
from core.review.undoing import undo
from core.store import db
from core.store.project import Project
from core.store.standing import Standing
from tests.helpers import births, decide, exported, import_records, record, sentences

STEP = st.sampled_from(["undo", "redo", "reopen"]) | st.dictionaries(
    st.integers(0, 3), st.sampled_from("abc"), min_size=1
)


def standing(folder):
    with Project(folder) as project:
        decisions = project.decisions.all()
    return {s.id - 1: decisions[s.key].choice.relations for s in sentences(folder) if s.key in decisions}


@given(st.lists(STEP, max_size=14))
def test_undo_and_redo_follow_a_plain_stack_and_history_only_grows(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("store") / "project"
    import_records(folder, births(4))
    found, project = sentences(folder), Project(folder)
    states, at, history = [{}], 0, []
    for step in steps:
        if step == "reopen":
            project.close()
            project = Project(folder)
        elif step == "undo":
            undo(project)
            at = max(at - 1, 0)
        elif step == "redo":
            undo(project, redo=True)
            at = min(at + 1, len(states) - 1)
        else:
            project.decide([(found[n], Choice(relations=(label,))) for n, label in step.items()])
            states, at = [*states[: at + 1], states[at] | {found[n].key: (label,) for n, label in step.items()}], at + 1
        assert {key: d.choice.relations for key, d in project.decisions.all().items()} == states[at]
        rows = project.decisions.db.rows("SELECT * FROM history")
        assert rows[: len(history)] == history
        history = rows
    assert project.faults() == []
    project.close()


@given(st.lists(st.tuples(st.sampled_from("XY"), STEP.filter(lambda step: step != "reopen")), max_size=10))
def test_the_running_tally_equals_one_read_afresh(tmp_path_factory, steps):
    import_records(folder := tmp_path_factory.mktemp("store") / "project", births(4))
    found = sentences(folder)
    with Project(folder) as project:
        for project.annotator, step in steps:
            if isinstance(step, str):
                undo(project, redo=step == "redo", annotator=project.annotator)
            else:
                project.decide([(found[n], Choice(relations=(label,))) for n, label in step.items()])
            fresh = Standing(project.corpus, project.history)
            assert project.standing.tally() == fresh.tally()
            assert all((project.standing.decided(name) == fresh.decided(name)).all() for name in (None, "X", "Y"))


@pytest.mark.parametrize("statement", ["DELETE FROM history", "UPDATE history SET annotator = 'x'"])
def test_the_database_itself_refuses_to_rewrite_history(folder, statement):
    import_records(folder, births(1))
    decide(folder, [{"id": "s0", "relations": []}])
    with (
        closing(sqlite3.connect(folder / "decisions.db")) as connection,
        pytest.raises(sqlite3.Error, match="append-only"),
    ):
        connection.execute(statement)


def test_one_annotators_undo_leaves_the_others_decision(folder):
    import_records(folder, births(1))
    decide(folder, [{"id": "s0", "relations": ["a"]}], annotator="first")
    decide(folder, [{"id": "s0", "relations": ["b"]}], annotator="second")
    assert (api.info(folder).outcomes.disputed, api.info(folder).decisions) == (1, 1)
    with Project(folder) as project:
        undo(project, annotator="second")
    assert standing(folder) == {0: ("a",)}


def test_outcomes_tell_accepted_from_kept_and_corrected(folder):
    import_records(folder, births(2) + births(2, first=3))
    choices = [Choice(), Choice(relations=("born_in",)), Choice(relations=("x",)), Choice("unsure")]
    with Project(folder) as project:
        made = [project.decide([pair], shown=Shown("run", "NA", True))[0] for pair in zip(sentences(folder), choices)]
        tally = project.standing.tally()
    assert [decision.outcome for decision in made] == ["accepted", "kept", "corrected", "unsure"]
    assert (tally.total, tally.flagged, tally.hits) == (4, 3, 2)


def test_scenario_4_a_decision_leaves_the_other_direction_alone(folder):
    import_records(folder, [record("A met B", "A", "B", "NA", id="ab"), record("A met B", "B", "A", "NA", id="ba")])
    decide(folder, [{"id": "ab", "relations": ["met"]}])
    assert [(line["id"], line["relation"]) for line in exported(folder)] == [("ab", "met"), ("ba", "NA")]


@pytest.mark.parametrize(
    "text",
    [
        '{"id": "s0", "relations": ["born_in", "x"]}\n{"ID": "s1", "Relations": []}\n',
        'id,relations\ns0,"born_in, x"\ns1,NA\ns2,\n',
        "\ufeffMy labels\r\n\r\nRelations;ID;note\r\nBORN_IN|x;s0;\r\n;;\r\nno relation;s1;fine\r\n",
        'id\trelations\ns0\t["x", "born_in"]\ns1\t[]\n',
        "id,relations\ns0,x\ns1,NA\ns0,born_in\n",
    ],
)
def test_decision_files_as_people_save_them(tmp_path, folder, text):
    import_records(folder, births(3))
    (tmp_path / "file").write_bytes(text.encode())
    assert api.decide(folder, tmp_path / "file").applied == 2
    assert standing(folder) == {0: ("born_in", "x"), 1: ()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"id": "nobody", "relations": []}, "not in the project"),
        ({"id": "s1"}, '"relations" is missing'),
        ({"id": "s2", "verdict": "reversed"}, "no relation to reverse"),
        ({"id": "s0", "verdict": "unsure"}, "another verdict"),
        ({"id": "twice", "relations": []}, "names 2 sentences"),
    ],
)
def test_one_bad_line_applies_nothing(folder, line, cause):
    import_records(folder, births(3) + [each | {"id": "twice"} for each in births(2, first=5)])
    with pytest.raises(BagwiseError, match=f"decisions.jsonl, line 2: .*{cause}"):
        decide(folder, [{"id": "s0", "relations": []}, line])
    assert api.info(folder).decisions == 0


def test_a_migration_keeps_the_decisions_and_a_backup_and_a_newer_project_is_refused(tmp_path, folder, monkeypatch):
    import_records(folder, births(2))
    decide(folder, [{"id": "s0", "relations": ["a"]}])
    later = shutil.copytree(db.MIGRATIONS, tmp_path / "migrations")
    (later / "decisions" / "9999_later.py").write_text(
        "from alembic import op\n"
        f"revision, down_revision = '9999', {max(p.name[:4] for p in (later / 'decisions').glob('0*.py'))!r}\n"
        "def upgrade():\n"
        "    with op.batch_alter_table('standing', recreate='always'): pass\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(db, "MIGRATIONS", later)
        assert standing(folder) == {0: ("a",)}
    assert (folder / "decisions.before-9999.db").stat().st_size > 0
    with pytest.raises(BagwiseError, match="newer version"):
        Project(folder)


def test_check_finds_damage(trained):
    decide(trained, [{"id": "s001", "relations": []}])
    assert api.check(trained).ok
    (trained / "runs" / "att" / "weights.safetensors").write_bytes(b"x")
    (trained / "runs" / "ave" / "run.json").write_bytes(b"{")
    with closing(sqlite3.connect(trained / "decisions.db")) as connection, connection:
        connection.execute("DELETE FROM standing")
    faults = "\n".join(api.check(trained).faults)
    assert all(
        fault in faults
        for fault in ("weights.safetensors: the run is damaged", "ave: the run is damaged", "do not follow")
    )
    (trained / "corpus.db").write_bytes(b"not a database" * 100)
    assert "corpus.db" in api.check(trained).faults[0]
