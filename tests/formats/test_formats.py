"""Other tools' formats, in and out, and tables as people save them."""

import csv
import gzip
import json
import tempfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from core.domain.text import marked, tokenize
from core.formats.marks import mark
from core.formats.mentions import same_name
from core.formats.writing import writers
from core.store.project import Project
from tests.helpers import (
    DATA,
    bagwise,
    births,
    decide,
    exported,
    import_records,
    needs_data,
    record,
    sentences,
    triples,
    write_json,
    write_lines,
)

EMOJI, CHINESE, YORK = "📉📰 Quito is in Ecuador", "北京大学在北京", "York University is in York"
TRICKY = [(EMOJI, (3, 8), (15, 22)), (CHINESE, (0, 4), (5, 7)), (YORK, (0, 15), (22, 26))]


def content(folder, by_token=False):
    def form(each):
        words, entities = tokenize(each)
        return (words, entities) if by_token else (each.text, [(m.start, m.end) for m in each.mentions])

    return sorted(
        (each.split, form(each), each.pair, [(m.name, m.type) for m in each.mentions], each.labels)
        for each in sentences(folder)
    )


def through(folder, name):
    done = api.export(folder, out := folder.with_name(f"{name}-out"), format=name)
    copy = folder.with_name(f"{name}-copy")
    assert api.import_files(copy, out).rejected == 0
    return copy, done


@pytest.mark.parametrize("name", writers())
def test_corrections_spans_and_ids_come_back_from_every_format(folder, name):
    import_records(folder, [record(*each, "/located in") for each in TRICKY] + births(4))
    import_records(folder, [record('=1+1, "A"\tsaid B', "A", "B", "r", anno_relation_list=["r"])], "test")
    decide(
        folder,
        [{"id": "s0", "relations": ["a", "b"]}, {"id": "s1", "verdict": "reversed"}, {"id": "s3", "relations": []}],
    )
    import_records(expected := folder.with_name("expected"), exported(folder), None)
    copy, done = through(folder, name)
    assert content(copy, name == "tacred") == content(expected, name == "tacred")
    assert {each.pair: each.labels for each in sentences(copy)}.items() >= {
        "p0\x1fc0": ("a", "b"),
        "c1\x1fp1": ("born_in",),
        "p3\x1fc3": ("NA",),
        "quito\x1fecuador": ("/located in",),
    }.items()
    with Project(copy) as project:
        assert [gold for _, gold in project.corpus.gold()] == [["r"]]
    assert name == "opennre" or any("does not hold" in notice for notice in done.notices)


WORDS = st.text("aÉ北📉'=\",;|<e1>.#\\", min_size=1, max_size=4)


@pytest.mark.parametrize("name", writers())
@settings(max_examples=8)
@given(st.lists(st.tuples(st.lists(WORDS, min_size=2, max_size=5), WORDS, WORDS), min_size=1, max_size=4))
@example([(["'", "="], "'=", "''"), (["''", "a"], "=", "'a")])
def test_any_text_makes_the_round_trip(name, rows):
    lines = []
    for words, label, id_ in rows:
        text = " ".join(words := [word.replace("<e1>", "x") for word in words])
        lines.append(record(text, (len(text) - len(words[-1]), len(text)), (0, len(words[0])), label + "r"))
        lines[-1]["h"]["id"] = id_
    with tempfile.TemporaryDirectory() as scratch:
        import_records(folder := Path(scratch) / "project", lines)
        assert content(through(folder, name)[0], name == "tacred") == content(folder, name == "tacred")


def test_a_format_refuses_or_says_what_it_cannot_hold(folder, tmp_path):
    api.import_files(three := tmp_path / "three", write_json(tmp_path / "fold.json", triples(3)))
    with pytest.raises(BagwiseError, match="holds two entities"):
        api.export(three, tmp_path / "out", format="brat")
    assert content(through(three, "parquet")[0]) == content(three)
    import_records(folder, [record("A\nmet B", "A", "B", "r"), record("A <e1> B", "A", "B", "r")])
    notices = " ".join(api.export(folder, tmp_path / "out.txt", format="SemEval").notices)
    assert "1 rows had line breaks" in notices and "1 rows hold text that looks like an entity mark" in notices


def test_a_brat_export_never_replaces_work_done_in_it(folder, tmp_path):
    import_records(folder, births(2))
    for _ in range(2):
        api.export(folder, tmp_path / "out", format="brat")
    (tmp_path / "out/train/000001.ann").write_text("T1\tMine 0 2\tP0\n")
    (tmp_path / "out/train/annotation.conf").write_text("[entities]")
    with pytest.raises(BagwiseError, match=r"000001.ann \(it was changed"):
        api.export(folder, tmp_path / "out", format="brat")


def utf16(text, at):
    return len(text[:at].encode("utf-16-le")) // 2


def doccano(text, *spans):
    entities = [
        {"id": n, "label": "X", "start_offset": utf16(text, a), "end_offset": utf16(text, b)}
        for n, (a, b) in enumerate(spans)
    ]
    return {"text": text, "entities": entities, "relations": [{"from_id": 0, "to_id": 1, "type": "r"}]}


def prodigy(text, head, tail):
    head, tail = ({"start": a, "end": b, "label": "X"} for a, b in (head, tail))
    return {
        "text": text,
        "spans": [],
        "relations": [{"head_span": head, "child_span": tail, "label": "r"}],
        "answer": "accept",
    }


def label_studio(text, *spans):
    values = [{"start": utf16(text, a), "end": utf16(text, b), "text": text[a:b], "labels": ["X"]} for a, b in spans]
    results = [{"id": str(n), "type": "labels", "to_name": "body", "value": value} for n, value in enumerate(values)]
    link = {"type": "relation", "from_id": "1", "to_id": "0", "direction": "left", "labels": ["r"]}
    return {
        "data": {"body": text},
        "annotations": [{"result": [*results, link]}, {"result": results, "was_cancelled": True}],
    }


def deepke(text, head, tail):
    return {
        "sentence": text,
        "relation": "r",
        "head": text[slice(*head)],
        "head_offset": head[0],
        "tail": text[slice(*tail)],
        "tail_offset": tail[0],
    }


def inclusive(text, head, tail):
    return {"Text": text, "Label": "r"} | {
        f"{role} {part}": value
        for role, (a, b) in (("Subject", head), ("Object", tail))
        for part, value in (("name", text[a:b]), ("start", a), ("end", b - 1))
    }


def inline(text, head, tail):
    return {"sentence": mark(text, [head, tail]), "relation": "r"}


def save_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def save_excel(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    book.save(path)
    return path


def titled(records):
    return [["My corpus"], [], list(records[0]), *([*each.values()] for each in records), [""] * len(records[0])]


def save_parquet(path, records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    return path


def save_gzipped(path, records):
    path.write_bytes(gzip.compress(json.dumps(records).encode()))
    return path


SAVERS = {
    "a.jsonl": write_lines,
    "a.json": write_json,
    "a.json.gz": save_gzipped,
    "a.parquet": save_parquet,
    "a.csv": lambda path, records: save_csv(path, titled(records), delimiter=";"),
    "a.tsv": lambda path, records: save_csv(path, titled(records), delimiter="\t"),
    "a.xlsx": lambda path, records: save_excel(path, titled(records)),
}


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        *((layout, "a.jsonl") for layout in (doccano, prodigy)),
        (label_studio, "a.json"),
        (doccano, "a.json.gz"),
        *((layout, name) for layout in (deepke, inclusive, inline) for name in SAVERS if "json" not in name),
        (inclusive, "a.jsonl"),
    ],
)
def test_offsets_mark_the_right_words_in_every_layout(folder, tmp_path, layout, name):
    api.import_files(folder, SAVERS[name](tmp_path / name, [layout(*each) for each in TRICKY]))
    found = [(each["text"], tuple(each["h"]["pos"]), tuple(each["t"]["pos"])) for each in exported(folder)]
    assert found == TRICKY


@pytest.mark.parametrize(
    "layout",
    [
        lambda text, head: {
            "sentence": text,
            "head": {"word": head, "id": "1"},
            "tail": {"word": "B"},
            "relation": "r",
        },
        lambda text, head: {"sentText": text, "relationMentions": [{"em1Text": head, "em2Text": "B", "label": "r"}]},
        lambda text, head: {"text": text, "triple_list": [[head, "r", "B"]]},
        lambda text, head: {"Sentence": text, "E1": head, "E2": "B", "Relation": "r"},
    ],
)
def test_names_without_offsets_are_found_by_one_rule_and_marked(folder, tmp_path, layout):
    lines = [
        layout("A met B .", "A"),
        layout("A left , and A met B .", "A"),
        layout("C met B .", "A"),
        layout("Jose met B", "José"),
    ]
    done = api.import_files(folder, write_lines(tmp_path / "a.jsonl", lines))
    assert [(marked(each), each.guessed) for each in sentences(folder)] == [
        ("[A] met [B] .", False),
        ("A left , and [A] met [B] .", True),
        ("[Jose] met [B]", False),
    ]
    assert [(each.line, each.cause) for each in done.problems] == [(3, "the entity 'A' is not in the sentence")]
    assert any("closest to each other" in notice for notice in done.notices)


def test_brat_takes_the_line_of_each_relation(folder, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_bytes(f"Title\r\n{EMOJI}\r\n".encode())
    spans = [
        "T1\tCity 10 15\tQuito",
        "T2\tLand 22 29\tEcuador",
        "T3\tLand 0 2\tPeru",
        "N1\tReference T1 wd:Q2900\tQuito",
    ]
    write_lines(tmp_path / "in/a.ann", [*spans, "R1\tin Arg1:T1 Arg2:T2\t", "R2\tin Arg1:T1 Arg2:T3", "E1\tMove:T1"])
    (tmp_path / "in/b.txt").write_text("No annotations.")
    done = api.import_files(folder, sorted((tmp_path / "in").iterdir()))
    assert [(marked(each), each.mentions[0].id) for each in sentences(folder)] == [
        ("📉📰 [Quito] is in [Ecuador]", "wd:Q2900")
    ]
    assert [(each.line, each.kept) for each in done.problems] == [(6, False), (7, True)]


def test_spacys_own_relation_layout(folder, tmp_path):
    import spacy
    from spacy.tokens import DocBin, Span

    doc = spacy.blank("en")("Quito is in Ecuador")
    doc.ents = Span(doc, 0, 1, "GPE"), Span(doc, 3, 4, "GPE")
    doc.user_data["._.", "rel", None, None] = {(0, 3): {"in": 1.0, "near": 0.0}, (3, 0): {"in": 0.0}}
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "a.spacy")
    api.import_files(folder, tmp_path / "a.spacy")
    assert [(marked(each), each.labels) for each in sentences(folder)] == [("[Quito] is in [Ecuador]", ("in",))]


def test_unusual_columns_are_listed_and_can_be_named(folder, tmp_path):
    file = save_csv(
        tmp_path / "a.csv",
        [
            ["Satz", "Wer", "Wo", "Art"],
            ["Ana, she said,\n\nlives in Quito", "Ana", "Quito", "wohnt"],
            ["Bo saw Lima", "Bo", "Lima", "keine"],
        ],
    )
    with pytest.raises(BagwiseError, match=r"line 1: no column is known as the sentence.*1 'Satz', 2 'Wer'"):
        api.import_files(folder, file)
    done = bagwise(
        "import", folder, file, "--columns", "sentence=satz,head=2", "tail=Wo", "relation=4", "--no-relation", "keine"
    )
    assert "'keine' (1 row) is read as no relation" in done.stderr
    assert [(each.text, each.labels) for each in sentences(folder)] == [
        ("Ana, she said,\n\nlives in Quito", ("wohnt",)),
        ("Bo saw Lima", ("NA",)),
    ]
    headless = save_csv(tmp_path / "b.csv", [["r", "Ana", "Quito", "Ana lives in Quito now"]])
    assert api.import_files(folder, headless, columns={"sentence": 4, "head": 2, "tail": 3, "relation": 1}).rows == 1


def test_offsets_with_no_names_are_never_guessed(folder, tmp_path):
    rows = [["text", "relation", "h_start", "h_end", "t_start", "t_end"], ["Marie Curie left Warsaw", "r", 0, 2, 3, 4]]
    with pytest.raises(BagwiseError, match="do not count characters"):
        api.import_files(folder, file := save_csv(tmp_path / "a.csv", rows))
    api.import_files(folder, file, columns={"offsets": "tokens"})
    assert marked(sentences(folder)[0]) == "[Marie Curie] left [Warsaw]"


def test_nothing_becomes_no_relation_silently(folder, tmp_path):
    rows = [
        ["sentence", "head", "tail", "relation"],
        *([f"A met B {n}", "A", "B", label] for n, label in enumerate(["r", "", "Other"])),
    ]
    done = api.import_files(folder, file := save_csv(tmp_path / "a.csv", rows))
    assert ([each.cause for each in done.problems], done.notices[1]) == (
        ["the relation is empty"],
        "The label 'Other' (1 row) is read as no relation.",
    )
    api.relations(folder, restore="Other")
    api.import_files(folder, file)
    api.import_files(kept := tmp_path / "kept", file, no_relation=["NA"])
    assert content(folder) == content(kept) and sentences(kept)[1].labels == ("Other",)


@pytest.mark.parametrize("cut", [3, 12])
def test_an_incomplete_last_row_is_rejected_and_the_rest_kept(folder, tmp_path, cut):
    (file := tmp_path / "a.csv").write_text(
        "sentence,head,tail,relation\nA met B,A,B,knows_well\nC met D,C,D,knows_well"[:-cut]
    )
    done = api.import_files(folder, file)
    assert (done.rows, [(each.line, "cut short" in each.cause) for each in done.problems]) == (1, [(3, True)])


@pytest.mark.parametrize("name", ["a.json", "a.json.gz", "a.parquet", "a.xlsx", "a.spacy"])
@pytest.mark.parametrize("damage", ["empty", "binary", "cut"])
def test_a_damaged_file_gets_one_message_and_changes_nothing(folder, tmp_path, name, damage):
    import_records(folder, births(3))
    file = tmp_path / name
    SAVERS[name](file, [deepke(*each) for each in TRICKY]) if name in SAVERS else api.export(folder, file)
    whole = file.read_bytes()
    file.write_bytes({"empty": b"", "binary": bytes(range(256)) * 9, "cut": whole[: len(whole) * 2 // 3]}[damage])
    with pytest.raises(BagwiseError, match="empty" if damage == "empty" else "cut short|not text") as refusal:
        api.import_files(folder, [write_lines(tmp_path / "good.jsonl", births(2, 5)), file])
    assert str(refusal.value).startswith(str(file)) and len(sentences(folder)) == 3


@needs_data
@pytest.mark.parametrize(
    ("name", "rows", "rejected"),
    [
        ("formats/cotype.json", 2209, 0),
        ("formats/deepke.csv", 1000, 0),
        ("formats/triple-list.json", 7985, 0),
        ("formats/brat", 16, 0),
        ("formats/doccano/official_export_example.jsonl", 3, 0),
        ("formats/doccano/real_export_first25.jsonl", 509, 0),
        ("formats/label-studio/export.json", 152, 1),
        ("formats/prodigy/annotations.jsonl", 267, 0),
        ("formats/opennre/old-style-drug-target.json", 6133, 0),
        ("pgr/expert.tsv", 2383, 6),
        ("crowdtruth/sent-vec.csv", 4393, 1),
        ("nyt10/arnor-dev.json", 2363, 0),
    ],
)
def test_real_files_mark_their_own_names(folder, name, rows, rejected):
    done = api.import_files(folder, DATA / name)
    assert (done.rows, done.rejected) == (rows, rejected)
    assert all(same_name(each.text[m.start : m.end], m.name) for each in sentences(folder) for m in each.mentions)


def test_a_table_keeps_the_quotes_that_open_a_sentence(folder, tmp_path):
    rows = ["sentence,head,tail,relation", "'' A met B,A,B,met", "'- C met D,C,D,met"]
    api.import_files(folder, write_lines(tmp_path / "rows.csv", rows))
    assert [each.text for each in sentences(folder)] == ["'' A met B", "'- C met D"]
