"""A project that a released version stored opens whole. The archives are never made again."""

import shutil

import pytest

from core import api
from core.project import Project
from core.records import Choice
from tests.helpers import ROOT, births, import_records, parsed, sentences


def test_a_project_of_0_2_0(folder):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.2.0.zip", folder)
    found = sentences(folder)
    assert api.check(folder).ok and [each.id for each in api.adjudicate(folder)] == [found[0].key]
    assert api.span(folder, "s1").text == "[P1 was] born in [C1] ." and len(api.orphans(folder)) == 1
    assert api.merge(folder, folder / "work.bagwise").added == 1
    with Project(folder) as project:
        before = project.decisions.everyone(), project.verdicts.everyone(), project.decisions.guidelines()
        assert project.decisions.all()[found[3].key].choice == Choice("relations", ("place_of_death",), "renamed")
        assert list(project.verdicts.all().values()) == ["right"] and before[2] == {"born_in": "The place of birth."}
        scores = project.runs.get("graph").outputs.scores.copy()
    (folder / "decisions.db").unlink()
    api.restore(folder)
    import_records(folder, parsed(births(3, 60)), "test")
    api.evaluate(folder, "graph")
    with Project(folder) as project:
        assert (project.decisions.everyone(), project.verdicts.everyone(), project.decisions.guidelines()) == before
        assert project.runs.get("graph").outputs.scores[: len(scores)] == pytest.approx(scores, abs=1e-5)


def test_a_project_of_0_1_0(folder):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.1.0.zip", folder)
    found = sentences(folder)
    with Project(folder, annotator="first") as project:
        said = project.decisions.all()
        assert said[found[0].key].choice == Choice("relations", ("died_in",), "first")
        assert (said[found[3].key].choice.verdict, found[4].key in said) == ("reversed", False)
        assert list(project.decisions.blind()) == [found[45].key]
        assert project.decisions.guidelines() == {"born_in": "The place of birth."}
        assert list(project.verdicts.all().values()) == ["right", "wrong"]
        before = project.runs.get("old").outputs.scores.copy()
    assert api.undo(folder, annotator="second", redo=True) == 1
    assert api.check(folder).ok
    assert len(api.train(folder, resume="old", epochs=5).epochs) == 5
    import_records(folder, births(3, 60), "test")
    api.evaluate(folder, "old")
    with Project(folder) as project:
        assert project.runs.get("old").outputs.scores[: len(before)] == pytest.approx(before, abs=1e-5)
