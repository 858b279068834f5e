"""From facts and text to a corpus, and from confirmed predictions back to facts."""

import pytest

from core import api
from core.corpus.labelling import Labelling
from core.domain.errors import BagwiseError
from core.domain.text import marked
from core.engine.tasks.matching import label
from core.events import Reporter
from core.formats.knowledge import KnowledgeBase
from core.jobs.specs import LabelJob
from core.store.project import Project
from tests.helpers import add_run, bagwise, decide, facts_project, read_lines, sentences, write_lines


def build(folder, facts, text, entities=None, **options):
    files = (
        write_lines(folder.with_name(name), lines)
        for name, lines in (("facts.csv", facts), ("text.txt", text), ("entities.csv", entities or []))
    )
    facts_file, text_file, entities_file = map(str, files)
    request = Labelling(facts_file, text_file, entities and entities_file, **options)
    return label(folder, LabelJob(request), folder.with_name(f"{folder.name}-staging"), Reporter())


def test_sentences_are_split_matched_and_labelled_by_the_facts(folder):
    facts = [
        "Subject;Relation;Object",
        "Marie Curie;born_in;Warsaw",
        "Marie Curie;lived_in;Warsaw",
        "Yahoo! Inc;in;New York",
        "Ana;in;York",
    ]
    text = [
        "Title",
        "",
        "📉 Madame Curie left Warsaw. Yahoo! Inc opened an office that is the largest in",
        "New York. Ana saw Warsaw.",
    ]
    done = build(folder, facts, text, ["name,aliases,type", "Marie Curie,Madame Curie|M. Curie,PERSON"], dev=0, test=0)
    assert sorted((marked(each), each.pair.split("\x1f"), each.labels) for each in sentences(folder)) == [
        ("[Ana] saw [Warsaw].", ["Ana", "Warsaw"], ("NA",)),
        ("[Ana] saw [Warsaw].", ["Warsaw", "Ana"], ("NA",)),
        ("[Yahoo! Inc] opened an office that is the largest in [New York].", ["Yahoo! Inc", "New York"], ("in",)),
        ("📉 [Madame Curie] left [Warsaw].", ["Marie Curie", "Warsaw"], ("born_in", "lived_in")),
    ]
    assert (done.read, done.facts, done.found_facts, sentences(folder)[0].mentions[0].type) == (4, 4, 3, "PERSON")


def test_na_pairs_are_sampled_whole_and_no_pair_is_in_two_splits(folder, tmp_path):
    facts = [f"P{n}\tborn_in\tC{n}" for n in range(100)]
    text = [f"P{n} {verb} C{n + step}." for n in range(99) for step in (0, 1) for verb in ("saw", "left")]
    done = build(folder, facts, text, na_ratio=0.5, dev=0.2, test=0.2)
    info = api.info(folder)
    assert (done.rows, info.leaks, info.bags) == ({"born_in": 198, "NA": 100}, 0, 149)
    assert all(15 < info.splits[split].bags < 45 for split in ("dev", "test"))
    build(again := tmp_path / "again", facts, text, na_ratio=0.5, dev=0.2, test=0.2)
    assert sentences(again) == sentences(folder)


def test_a_shared_name_counts_only_where_a_fact_says_which_is_meant(folder):
    facts = ["head_id,head,relation,tail_id,tail", "1,Paris,in,3,France", "2,Paris,in,4,Texas", "5,Ana,knows,6,Bo"]
    build(folder, facts, ["paris is in texas.", "ana likes paris."], ignore_case=True)
    assert [each.pair for each in sentences(folder)] == ["2\x1f4"]


def test_a_preview_and_a_refusal_change_nothing(folder, tmp_path):
    facts, text = (
        write_lines(tmp_path / "facts.csv", ["head,relation,tail", "Ana,in,Quito"]),
        write_lines(tmp_path / "a.txt", ["Ana is in Quito."]),
    )
    done = bagwise("label", folder, facts, tmp_path, "--preview")
    assert "in: [Ana] is in [Quito]." in done.stdout and not folder.exists()
    text.write_text("Nobody is here.")
    with pytest.raises(BagwiseError, match="names both entities of a fact"):
        api.label(folder, facts, text)
    assert not folder.exists()
    for lines, cause in (
        (["a,b,c", "d,e,f"], "which column is the relation"),
        (["head,relation,tail", "a,,c"], "line 2: the relation is empty"),
    ):
        with pytest.raises(BagwiseError, match=cause):
            KnowledgeBase(write_lines(facts, lines))


def test_new_facts_are_those_confirmed_and_not_in_the_knowledge_base(folder, tmp_path):
    add_run(facts_project(folder, 1, 6), "run", [0.9] * 7)
    with Project(folder) as project:
        project.verdicts.add({(f"p{n}\x1fc{n}", "born_in"): "wrong" if n == 2 else "right" for n in range(4)}, "a")
        project.verdicts.add({("p3\x1fc3", "born_in"): "wrong"}, "b")
    decide(
        folder,
        [
            {"id": "s4", "relations": ["born_in"]},
            {"id": "s5", "relations": ["born_in"]},
            {"id": "s6", "verdict": "reversed", "relations": ["home_of"]},
        ],
    )
    decide(folder, [{"id": "s5", "relations": []}], annotator="b")
    assert api.facts(folder, out := tmp_path / "new.jsonl") == 3
    assert [(f["head"], f["relation"], f["confirmed_by"], f["found_by"], f["evidence"]) for f in read_lines(out)] == [
        ("C6", "home_of", ["tester"], {}, ["[P6] was born in [C6] ."]),
        ("P1", "born_in", ["a"], {"run": 0.9}, ["[P1] was born in [C1] ."]),
        ("P4", "born_in", ["tester"], {"run": 0.9}, ["[P4] was born in [C4] ."]),
    ]
    api.facts(folder, table := tmp_path / "new.csv")
    assert KnowledgeBase(table).facts["p1", "c1"] == {"born_in"}
