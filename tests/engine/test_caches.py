"""A cached answer is used only for the inputs that made it."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import json

from core import api
from core.config import entailment_model
from core.config.settings import Settings
from core.corpus.editing import correct_spans
from core.domain.errors import BagwiseError, Damaged
from core.domain.records import Tree
from core.domain.text import tokenize
from core.engine import device
from core.engine.annotating import Annotator
from core.engine.parsing import Parser, store_parses
from core.store.project import Project
from core.suspects import upkeep
from core.suspects.signals import load_signals
from tests.engine.test_ranking import rank  # noqa: F401
from tests.helpers import births, import_records, record, sentences


@pytest.fixture
def parser_folder(tmp_path, tiny_parser, monkeypatch):
    path = shutil.copytree(tiny_parser, tmp_path / "parser")
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", str(path))
    return path


def parse_all(folder, parser_folder):
    with Project(folder) as project:
        store_parses(project, Parser(str(parser_folder)), sentences(folder))


def trees(folder):
    """Each sentence's tree, which `with_trees` must agree with."""
    everything = sentences(folder)
    with Project(folder) as project:
        cached = project.trees(everything)
        assert set(project.with_trees()) == {each.id for each, tree in zip(everything, cached) if tree}
    return cached


def is_stale(folder):
    with Project(folder) as project:
        return upkeep.needs_refining(project, load_signals(project))


def edit_keeping_size_and_time(path, old, new):
    status = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_one_text_with_two_tokenisations_has_two_trees(folder, parser_folder):
    plain = record("Ann left Rome today!", "Ann", "Rome", "left")
    tokens = {"token": ["Ann", "left", "Rome", "today!"], "relation": "left"}
    tokens |= {"h": {**plain["h"], "pos": [0, 1]}, "t": {**plain["t"], "pos": [2, 3]}}
    import_records(folder, [plain], "train")
    parse_all(folder, parser_folder)
    import_records(folder, [tokens], "test")
    assert len({each.key for each in sentences(folder)}) == 1
    assert trees(folder)[1] is None
    parse_all(folder, parser_folder)
    assert [len(tree.heads) for tree in trees(folder)] == [5, 4]
    with Project(folder) as project:
        annotated = Annotator(project, Settings(encoder="gcn"))(sentences(folder))
        assert [len(each.tree.heads) for each in annotated] == [5, 4]


def test_a_corrected_span_needs_a_new_tree_only_if_the_parser_would_read_other_words(folder, parser_folder):
    lower = record("ann lee left rome .", "ann", "rome", "left")
    cased = record("Ann Lee left Rome .", "Ann", "Rome", "left")
    import_records(folder, [lower, cased])
    parse_all(folder, parser_folder)
    with Project(folder) as project:
        for each in sentences(folder):
            correct_spans(project, each, {0: (0, 7)})
    assert [bool(tree) for tree in trees(folder)] == [False, True]
    parse_all(folder, parser_folder)
    assert all(trees(folder))


def test_trees_follow_the_parsers_contents_and_outlive_it(folder, parser_folder, tmp_path, monkeypatch):
    import_records(folder, births(3))
    parse_all(folder, parser_folder)
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", str(shutil.copytree(parser_folder, tmp_path / "copy")))
    assert all(trees(folder))
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", str(parser_folder))
    edit_keeping_size_and_time(parser_folder / "meta.json", "1.0.0", "2.0.0")
    assert not any(trees(folder))
    parse_all(folder, parser_folder)
    shutil.rmtree(parser_folder)
    assert {tree.parser for tree in trees(folder)} == {"spaCy en_tiny 2.0.0"}


def test_tags_reach_only_the_runs_that_ask_for_them(folder, parser_folder):
    import_records(folder, births(2))
    with Project(folder) as project:
        for tag_size in (5, 0, 5):
            annotated = Annotator(project, Settings(encoder="gcn", tag_size=tag_size))(sentences(folder))
            assert [bool(each.tree.kinds) for each in annotated] == [bool(tag_size)] * 2


def test_trees_of_0_2_0_serve_until_there_is_a_parser(folder, tiny_parser, monkeypatch):
    import_records(folder, births(1))
    (sentence,) = sentences(folder)
    size = len(tokenize(sentence).words)
    tree = Tree(tuple(range(size)), ("dep",) * size, "spaCy en_old 1.0.0")
    (folder / "cache").mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "cache" / "parses.db", autocommit=True)) as db:
        db.execute("CREATE TABLE alembic_version AS SELECT '0001' AS version_num")
        db.execute("CREATE TABLE trees (key TEXT PRIMARY KEY, tree TEXT NOT NULL)")
        db.execute("INSERT INTO trees VALUES (?, ?)", (sentence.key, json.encode(tree).decode()))
    assert trees(folder) == [tree]
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    assert trees(folder) == [None]


def test_a_damaged_parser_is_not_called_missing(parser_folder):
    (parser_folder / "meta.json").unlink()
    with pytest.raises(BagwiseError, match=r"cannot be loaded.*meta\.json"):
        Parser(str(parser_folder))


def test_entailment_is_read_again_when_the_model_or_its_settings_change(
    folder,
    rank,  # noqa: F811
    tiny_entailment,
    tmp_path,
    monkeypatch,
):
    import_records(folder, births(12))
    asked = rank(folder)
    copy = Path(shutil.copytree(tiny_entailment, tmp_path / "copy"))
    monkeypatch.setenv("BAGWISE_ENTAILMENT_MODEL", str(copy))
    assert asked and rank(folder) == [] and not is_stale(folder)

    edit_keeping_size_and_time(copy / "config.json", "neutral", "NEUTRAL")
    assert is_stale(folder) and rank(folder) == asked
    monkeypatch.setattr(entailment_model, "MAX_TOKENS", 80)
    assert rank(folder) == asked
    monkeypatch.setattr(device.Hardware, "precision", "float64")
    assert rank(folder) == asked


def test_the_queue_is_stale_after_a_corrected_span_or_a_new_parser(folder, rank, tiny_parser, monkeypatch):  # noqa: F811
    import_records(folder, [record("Ann Lee left Rome .", "Ann", "Rome", "left"), *births(12)])
    rank(folder)
    with Project(folder) as project:
        correct_spans(project, sentences(folder)[0], {0: (0, 7)})
    assert is_stale(folder)
    rank(folder)
    assert not is_stale(folder)
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    assert is_stale(folder)
    rank(folder)
    assert not is_stale(folder)


def test_a_damaged_cache_is_not_called_a_missing_model(folder, rank):  # noqa: F811
    import_records(folder, births(12))
    (folder / "cache").mkdir(exist_ok=True)
    (folder / "cache" / "readings.db").write_bytes(b"damaged" * 1000)
    with pytest.raises(Damaged, match=r"readings\.db"):
        rank(folder)
    api.restore(folder)
    assert rank(folder)
