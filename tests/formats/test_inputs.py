"""Files as Excel and people save them."""

import csv
from unicodedata import normalize

import pytest

from core import api
from core.formats.decision_file import read_decisions
from core.formats.knowledge import KnowledgeBase
from core.formats.relation_list import read_relations
from core.store.project import Project
from tests.helpers import births, exported, import_records, sentences, write_lines

CORPUS = [
    ["id", "sentence", "head", "tail", "relation"],
    ["s1", "José was born in Málaga.", "José", "Málaga", "born_in"],
    ["s2", "Bo lives in Brim.", "Bo", "Brim", "lives_in"],
    ["s3", "Cy’s home is Cole.", "Cy", "Cole", "lives_in"],
]
SCORES = [["head", "tail", "relation", "score"], ["José", "Málaga", "born_in", 0.9], ["Bo", "Brim", "born_in", 0.5]]


@pytest.fixture(params=[("cp1252", ",", ".csv"), ("utf-16", "\t", ".txt")], ids=["CSV", "Unicode text"])
def save(request, tmp_path):
    encoding, separator, suffix = request.param

    def saved(name, rows):
        path = tmp_path / f"{name}{suffix}"
        with path.open("w", encoding=encoding, newline="") as stream:
            csv.writer(stream, delimiter=separator).writerows(rows)
        return path

    return saved


def test_18_excel_saves_a_corpus_decisions_scores_and_verdicts(folder, tmp_path, save):
    assert api.import_files(folder, save("corpus", CORPUS), split="test").rejected == 0
    assert [each.text for each in sentences(folder)] == [row[1] for row in CORPUS[1:]]

    scored = api.predictions(folder, save("scores", SCORES), "outside")
    assert (scored.pairs, scored.unmatched) == (2, 0)

    api.judge(folder, ["outside"], top=2, sheet=tmp_path / "sheet.csv")
    header, *rows = csv.reader((tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines())
    filled = [header[:5], *([*row[:4], "right"] for row in rows)]
    api.judge(folder, ["outside"], top=2, verdicts=save("verdicts", filled))
    with Project(folder) as project:
        assert project.verdicts.all() == {("José\x1fMálaga", "born_in"): "right", ("Bo\x1fBrim", "born_in"): "right"}

    api.decide(folder, save("decisions", [["id", "relations", "note"], ["s1", "NA", "it’s a café"], ["s2", "NA", ""]]))
    assert exported(folder)[0]["decision"]["note"] == "it’s a café"


def test_18_excel_saves_facts_and_text(folder, save):
    facts = save("facts", [["head", "relation", "tail"], ["José", "born_in", "Málaga"], ["Bo", "lives_in", "Brim"]])
    text = save("text", [["José was born in Málaga."], [], ["Bo lives in Brim."]])
    assert api.label(folder, facts, text).found_facts == 2
    assert [each.text for each in sentences(folder)] == ["José was born in Málaga.", "Bo lives in Brim."]


def test_22_a_fact_with_a_decomposed_accent_matches_the_text(folder, tmp_path):
    facts = ["head,relation,tail", normalize("NFD", "José,born_in,Arle"), "Bo,born_in,Brim"]
    text = write_lines(tmp_path / "text.txt", ["José was born in Arle.", "", "Bo was born in Brim."])
    assert api.label(folder, write_lines(tmp_path / "facts.csv", facts), text).rows == {"born_in": 2}


def test_22_a_long_cell_imports_again(folder, tmp_path):
    records = births(3)
    records[1]["source"] = "x" * 200_000
    import_records(folder, records)
    api.export(folder, tmp_path / "out", format="csv")
    assert api.import_files(tmp_path / "again", tmp_path / "out").rows == 3
    assert exported(tmp_path / "again")[1]["source"] == "x" * 200_000


@pytest.mark.parametrize("separator", [", ", "; ", " | ", ",   "])
@pytest.mark.parametrize("quote", ["", '"'])
def test_22_spaces_after_separators_shift_no_span(folder, tmp_path, separator, quote):
    header = ["id", "sentence", "head", "tail", "relation", "head_start", "head_end", "tail_start", "tail_end"]
    row = ["s1", "Ada was born in Arle.", "Ada", "Arle", "born_in", "0", "3", "16", f"{quote}20{quote}"]
    api.import_files(folder, write_lines(tmp_path / "corpus.csv", [separator.join(header), separator.join(row)]))
    shown = api.span(folder, "s1")
    assert (shown.text, shown.spans) == ("[Ada] was born in [Arle].", [(0, 3), (16, 20)])


def test_a_column_named_in_capitals_gives_the_ids(folder, save):
    api.import_files(folder, save("corpus", [[name.upper() for name in CORPUS[0]], *CORPUS[1:]]))
    assert api.span(folder, "s2").text == "[Bo] lives in [Brim]."


def test_a_title_of_three_words_is_no_fact(save):
    facts = save("facts", [["Our known facts"], ["head", "relation", "tail"], ["José", "born_in", "Málaga"]])
    assert KnowledgeBase(facts).facts == {("José", "Málaga"): {"born_in"}}


def test_a_verdict_may_end_in_a_full_stop(save):
    (entry,) = read_decisions(save("decisions", [["id", "relations", "verdict"], ["s1", "", "Unsure."]]))
    assert entry.choice.verdict == "unsure"


def test_a_relation_list_from_pandas_may_have_decimal_points(tmp_path):
    assert read_relations(write_lines(tmp_path / "rel2id.json", [{"met": 1.0, "NA": 0.0}])) == ["NA", "met"]
