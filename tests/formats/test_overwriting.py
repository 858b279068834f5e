"""No command replaces a source of the project, or a file that Bagwise did not write, without being forced."""

import json
import shutil
from pathlib import Path

import pytest

from core import api
from core.domain.errors import BagwiseError
from core.domain.paths import typed_path
from core.formats.delivery import WouldOverwrite
from core.formats.writing import writers
from tests.helpers import (
    add_run,
    bagwise,
    births,
    decide,
    facts_project,
    import_records,
    read_lines,
    sentences,
    write_lines,
)

MINE = b"my own work\n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def project(folder):
    import_records(folder, births(6))
    import_records(folder, births(3, first=6), "test")
    return folder


def correct(project, id_="s0"):
    decide(project, [{"id": id_, "relations": []}])


def test_09_export_leaves_the_file_that_was_imported(folder, out):
    api.import_files(folder, write_lines(out / "train.jsonl", births(3)))
    correct(folder)
    before = contents(out)
    with pytest.raises(WouldOverwrite, match=r"train.jsonl \(the project was imported from it\).*--force"):
        api.export(folder, out)
    assert contents(out) == before

    api.export(folder, out, force=True)
    assert read_lines(out / "train.jsonl")[0]["relation"] == "NA"
    correct(folder, "s1")
    api.export(folder, out)
    assert read_lines(out / "train.jsonl")[1]["relation"] == "NA"


def test_09_facts_leaves_the_files_that_were_labelled_from(folder, project, out, tmp_path):
    decide(project, [{"id": "s2", "relations": ["born_in"]}])
    api.facts(project, out / "facts.csv")
    api.label(tmp_path / "labelled", out / "facts.csv", write_lines(out / "text.txt", ["P2 was born in C2."]))
    before = contents(out)
    with pytest.raises(WouldOverwrite, match="imported from it"):
        api.facts(tmp_path / "labelled", out / "facts.csv")
    with pytest.raises(WouldOverwrite, match="imported from it"):
        api.export(tmp_path / "labelled", out / "text.txt", format="semeval")
    assert contents(out) == before


@pytest.mark.parametrize("name", writers())
def test_an_export_is_replaced_until_any_of_its_files_is_edited(project, out, name):
    api.export(project, out, format=name)
    first = contents(out)
    correct(project)
    api.export(project, out, format=name)
    assert contents(out) != first and contents(out).keys() == first.keys()

    correct(project, "s1")
    for path in first.keys() - {out / "rel2id.json"}:
        written = path.read_bytes()
        path.write_bytes(MINE)
        before = contents(out)
        with pytest.raises(WouldOverwrite, match="changed after Bagwise wrote it") as refusal:
            api.export(project, out, format=name)
        assert list(refusal.value.files) == [path] and contents(out) == before
        path.write_bytes(written)
    path.write_bytes(MINE)
    api.export(project, out, format=name, force=True)
    assert MINE not in contents(out).values()


@pytest.mark.parametrize("name", ["opennre", "brat"])
def test_an_export_that_was_imported_is_a_source_even_after_the_project_moves(project, out, tmp_path, name):
    api.export(project, out, format=name)
    api.import_files(tmp_path / "again", out)
    moved = shutil.move(tmp_path / "again", tmp_path / "moved")
    (tmp_path / "link").symlink_to(out)
    with pytest.raises(WouldOverwrite) as refusal:
        api.export(moved, tmp_path / "link", format=name)
    assert refusal.value.files.keys() == {path for path in contents(out) if path.suffix not in (".json", ".conf")}


def test_a_relation_list_is_left_alone_unless_it_must_change(folder, out):
    listing = write_lines(out / "rel2id.json", [{"born_in": 1, "NA": 0}])
    before = listing.read_bytes()
    import_records(folder, births(3), relations=listing)
    api.export(folder, out / "all.jsonl")
    decide(folder, [{"id": "s0", "relations": ["died_in"]}])
    with pytest.raises(WouldOverwrite, match=r"rel2id.json \(the project was imported"):
        api.export(folder, out / "other.jsonl")
    assert listing.read_bytes() == before and not (out / "other.jsonl").exists()


def test_a_shorter_brat_export_removes_only_its_own_leftovers(folder, project, out, tmp_path):
    api.import_files(tmp_path / "long", write_lines(tmp_path / "long.jsonl", births(450)))
    api.export(tmp_path / "long", out, format="brat")
    (out / "train" / "notes.md").write_bytes(MINE)
    (out / "train" / "000003.ann").write_bytes(MINE)
    with pytest.raises(WouldOverwrite, match=r"000003.ann"):
        api.export(project, out, format="brat")
    api.export(project, out, format="brat", force=True)
    left = {path.name for path in (out / "train").iterdir()}
    assert left == {"000001.txt", "000001.ann", "annotation.conf", "notes.md"}


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (lambda project, out, **force: api.facts(project, out / "a.jsonl", **force), "a.jsonl"),
        (lambda project, out, **force: api.facts(project, out / "a.csv", **force), "a.csv"),
        (lambda project, out, **force: api.export(project, out / "a.jsonl.gz", **force), "a.jsonl.gz"),
        (lambda project, out, **force: api.export(project, out, **force), "rel2id.json"),
        (lambda project, out, **force: api.agreement(project, export=out, **force), "pairs.tex"),
    ],
)
def test_a_stranger_s_file_stops_the_whole_command(project, out, write, name):
    (out / name).write_bytes(MINE)
    with pytest.raises(WouldOverwrite, match="no record of writing it"):
        write(project, out)
    assert contents(out) == {out / name: MINE}
    write(project, out, force=True)
    write(project, out)
    assert (out / name).read_bytes() != MINE


def test_force_replaces_neither_the_project_nor_a_folder(project, out):
    (out / "train.jsonl").mkdir()
    for target, cause in ((project / "corpus.db", "own files"), (out, "a folder")):
        with pytest.raises(BagwiseError, match=cause):
            api.export(project, target, force=True)
    assert api.check(project).ok and not contents(out)


def test_export_works_without_a_home_to_write_to(project, out, tmp_path, monkeypatch):
    monkeypatch.setenv("BAGWISE_HOME", str(write_lines(tmp_path / "file", []) / "home"))
    for _ in range(2):
        assert api.export(project, out / "all.jsonl.gz").rows == 9


def test_a_tilde_is_the_home_folder_in_every_path(out, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(out)
    write_lines(tmp_path / "rel2id.json", [{"NA": 0, "born_in": 1}])
    write_lines(tmp_path / "a.jsonl", births(6))
    write_lines(tmp_path / "said.jsonl", [{"id": "s2", "relations": ["born_in"]}])
    write_lines(tmp_path / "text.txt", ["P2 was born in C2."])
    write_lines(tmp_path / "entities.csv", ["name,type", "P2,person"])

    api.import_files("~/p", "~/a.jsonl", relations="~/rel2id.json")
    api.decide("~/p", "~/said.jsonl")
    api.export("~/p", "~/exported")
    api.facts("~/p", "~/facts.csv")
    api.label("~/q", "~/facts.csv", "~/text.txt", entities="~/entities.csv")
    api.agreement("~/p", export="~/tables")
    api.packet("~/p", "~/bo.bagwise", "Bo")
    api.unpack("~/bo.bagwise")
    api.merge("~/p", "~/bo.bagwise")
    api.adjudicate("~/p", "~/said.jsonl")
    api.example("~/example")
    assert not list(out.iterdir()) and len(sentences(tmp_path / "q")) == 1
    assert json.loads((tmp_path / "exported" / "rel2id.json").read_text()) == {"NA": 0, "born_in": 1}


@pytest.mark.parametrize("typed", ["~draft.csv", "./~/a.csv"])
def test_a_name_that_only_looks_like_a_home_is_kept(typed):
    assert typed_path(typed_path(typed)) == Path.cwd() / typed


def test_09_the_command_line_names_force_and_obeys_it(folder, out):
    api.import_files(folder, write_lines(out / "train.jsonl", births(3)))
    before = contents(out)
    refused = bagwise("export", folder, out)
    assert refused.returncode == 1 and "--force" in refused.stderr and contents(out) == before
    assert bagwise("export", folder, out, "--force").returncode == 0 and contents(out) != before


@pytest.fixture
def scored(folder):
    add_run(facts_project(folder, 2, 2), "a", [0.9, 0.7, 0.5, 0.1])
    return folder


@pytest.mark.parametrize(
    ("command", "option", "first", "name"),
    [
        (api.judge, "sheet", "sheet.csv", "sheet.csv"),
        (api.judge, "sheet", "sheet.csv", "gaps.tex"),
        (api.compare, "report", "page.html", "metrics.csv"),
    ],
)
def test_judge_and_compare_write_all_their_files_or_none(scored, out, command, option, first, name):
    (out / name).write_bytes(MINE)
    with pytest.raises(WouldOverwrite):
        command(scored, ["a"], export=out, **{option: out / first})
    assert contents(out) == {out / name: MINE}
    command(scored, ["a"], export=out, force=True, **{option: out / first})
    assert (out / first).is_file() and (out / name).read_bytes() != MINE


def test_a_sheet_gives_way_once_it_holds_nothing_that_the_project_lacks(scored, out):
    sheet = out / "sheet.csv"
    api.judge(scored, ["a"], sheet=sheet)
    write_lines(sheet, ["head,tail,relation,verdict,remark", "P0,C0,born_in,right,ask Bo"])
    with pytest.raises(BagwiseError, match="not imported yet"):
        api.judge(scored, ["a"], sheet=sheet, force=True)
    with pytest.raises(WouldOverwrite):
        api.judge(scored, ["a"], verdicts=sheet, sheet=sheet)
    write_lines(sheet, ["head,tail,relation,verdict", "P0,C0,born_in,right"])
    api.judge(scored, ["a"], verdicts=sheet, sheet=sheet)
    assert "P0" not in sheet.read_text("utf-8") and "P1" in sheet.read_text("utf-8")


def test_a_tilde_is_the_home_folder_for_runs(scored, out, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(out)
    assert api.predictions(scored, "~/a.jsonl", "b").pairs == 4
    api.judge(scored, ["b"], sheet="~/sheet.csv", export="~/tables")
    api.judge(scored, ["b"], verdicts="~/sheet.csv")
    api.compare(scored, ["b"], report="~/page.html")
    assert (tmp_path / "page.html").is_file() and not list(out.iterdir())
