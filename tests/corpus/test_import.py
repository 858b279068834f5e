import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.errors import BadRow, BagwiseError
from core.domain.records import Row
from core.domain.text import token_spans, tokenize
from core.formats import opennre
from core.formats.corpus_file import CorpusFile
from core.formats.lines import MAX_LINE
from core.formats.mentions import locate
from core.formats.relation_list import read_relations
from tests.helpers import DATA, births, exported, import_records, needs_data, record, sentences, write_lines

ROWS = [
    [
        "m.1",
        "m.2",
        "ada_lovelace",
        "london",
        "/people/born",
        'ada_lovelace , a "countess" ; born in london . ###END###',
    ],
    ["m.3", "m.4", "zoë", "kraków", "NA", "zoë saw kraków . ###END###"],
]


def table(rows, separator="\t", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return stream.getvalue()


CLEAN = "".join("\t".join(row) + "\n" for row in ROWS)
SAVED_AS = {
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n\t\t\t\n" + CLEAN.replace("\n", "\n\n"),
    "title": "My corpus\n" + CLEAN,
    "header": "Head id\tTail id\tHead\tTail\tRELATION\tSentence\n" + CLEAN,
    "commas": table(ROWS, ","),
    "semicolons": table(ROWS, ";"),
    "all quoted": table(ROWS, quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace("\t", " "),
    "end mark in a column": CLEAN.replace(" ###END###", "\t###END###"),
    "remarks after the end mark": CLEAN.replace("\n", "\tchecked\n"),
    "no end mark": CLEAN.replace(" ###END###", ""),
}


def rows_of(path):
    return [(row.text, row.mentions, row.label) for row in CorpusFile(path) if isinstance(row, Row)]


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, how):
    (tmp_path / "clean").write_bytes(CLEAN.encode())
    (tmp_path / "other").write_bytes(SAVED_AS[how].encode())
    assert rows_of(tmp_path / "other") == rows_of(tmp_path / "clean")
    assert [text[m.start : m.end] for text, ms, _ in rows_of(tmp_path / "other") for m in ms] == [
        "ada_lovelace",
        "london",
        "zoë",
        "kraków",
    ]
    assert all(getattr(each, "kept", True) for each in CorpusFile(tmp_path / "other"))


def test_a_gzipped_file_is_read_and_a_cut_one_refused(tmp_path, folder):
    packed = gzip.compress(CLEAN.encode())
    (tmp_path / "a.txt.gz").write_bytes(packed[:-12])
    with pytest.raises(BagwiseError, match="cut short"):
        api.import_files(folder, tmp_path / "a.txt.gz")
    (tmp_path / "a.txt.gz").write_bytes(packed)
    assert api.import_files(folder, tmp_path / "a.txt.gz").rows == 2


def test_a_last_row_without_its_end_mark_is_rejected(tmp_path, folder):
    (tmp_path / "a.txt").write_bytes(CLEAN[:-12].encode())
    result = api.import_files(folder, tmp_path / "a.txt")
    assert (result.rows, result.rejected) == (1, 1)
    assert "cut short" in result.problems[0].cause


def test_bad_rows_are_reported_by_line_and_good_ones_kept(folder):
    good = births(1)[0]
    bad = {
        '{"text": "cut': "not valid JSON",
        "__import__('os').system('true')": "not valid JSON",
        json.dumps(good | {"relation": None}): "relation is missing",
        json.dumps(good | {"h": {"name": "Nobody"}}): "'Nobody' is not in the sentence",
        json.dumps(good | {"h": {"name": "Nobody", "pos": [0, 2]}}): "'Nobody' is not at",
        json.dumps(good | {"t": {"pos": [3, 400]}}): "outside the sentence",
        json.dumps(good)[:-1] + ', "x": ' + "[" * 60 + "]" * 60 + "}": "nested",
        "[" * 100_000: "nested",
    }
    result = import_records(folder, [good, *bad])
    assert (result.rows, result.rejected) == (1, len(bad))
    for line, (problem, cause) in enumerate(zip(result.problems, bad.values(), strict=True), 2):
        assert f"train.jsonl, line {line}: " in str(problem)
        assert cause in problem.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x00\xff\xfe", "not text"),
        (CLEAN.encode("utf-32"), "not text"),
        (b"Just some prose, with no columns in it at all.\n", "not a corpus"),
        (b'{"h": 1, "t": 2}\n', "no row can be used"),
        (CLEAN.encode() * 60 + b"x" * (MAX_LINE + 5), "line 121: the line has over"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_refused_and_changes_nothing(tmp_path, folder, content, cause):
    (tmp_path / "bad").write_bytes(content)
    files = [write_lines(tmp_path / "good.jsonl", births(5, first=10)), tmp_path / "bad"]
    with pytest.raises(BagwiseError, match=cause):
        api.import_files(folder, files)
    assert not folder.exists()
    import_records(folder, births(3))
    before = api.info(folder), exported(folder)
    with pytest.raises(BagwiseError, match=cause):
        api.import_files(folder, files)
    assert (api.info(folder), exported(folder)) == before


def test_equal_rows_merge_and_export_gives_them_back(folder):
    rows = [record("A met B", "A", "B", label, id=n) for n, label in enumerate(["x", "y", "x"])]
    result = import_records(folder, rows)
    assert (result.rows, result.sentences, result.bags) == (3, 1, 1)
    assert sentences(folder)[0].labels == ("x", "y")
    assert [(line["id"], line["relation"]) for line in exported(folder)] == [(0, "x"), (1, "y"), (2, "x")]


def test_importing_a_mended_file_adds_only_what_is_new(folder):
    import_records(folder, [*births(3), "oops"])
    assert api.info(folder).rejected == 1
    result = import_records(folder, births(4))
    assert any("3 rows were already" in notice for notice in result.notices)
    assert (len(exported(folder)), api.info(folder).rejected) == (4, 0)


def test_scenario_8_a_relation_missing_from_the_list_is_reported_and_kept(tmp_path, folder):
    (tmp_path / "rel2id.json").write_text('{"NA": 0, "died_in": 1}')
    result = import_records(folder, births(6), relations=tmp_path / "rel2id.json")
    assert any("lacks 'born_in', the label of 4 rows" in notice for notice in result.notices)
    assert api.info(folder).relation_counts == {"NA": {"train": 2}, "died_in": {}, "born_in": {"train": 4}}


@pytest.mark.parametrize("text", ['{"b c": 1,\n"NA": 0}', "2\nNA 0\nb c 1\n", "Relation;ID\r\nb c;1\r\n\r\nNA;0"])
def test_relation_lists(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert read_relations(tmp_path / "list") == ["NA", "b c"]


@pytest.mark.parametrize(
    ("labels", "relations"), [(["Other", "x"], ["NA", "x"]), (["no_relation", "Other"], ["NA", "Other"])]
)
def test_spellings_of_no_relation_are_announced_and_exported_as_they_came(folder, labels, relations):
    result = import_records(folder, [record(f"A met B {label}", "A", "B", label) for label in labels])
    assert f"The label {labels[0]!r} (1 row) is read as no relation." in result.notices
    assert list(api.info(folder).relation_counts) == relations
    assert [line["relation"] for line in exported(folder)] == labels


def test_a_file_named_test_does_not_land_in_train_and_leaks_are_listed(tmp_path, folder):
    files = [write_lines(tmp_path / "a_train.txt", births(4)), write_lines(tmp_path / "a_test.txt", births(3, first=3))]
    result, info = api.import_files(folder, files), api.info(folder)
    assert {split: size.sentences for split, size in info.splits.items()} == {"train": 4, "test": 3}
    assert (result.sentences, [(leak.names, leak.shared_sentences) for leak in info.leaked_pairs]) == (
        6,
        [(("P3", "C3"), 1)],
    )


@pytest.mark.parametrize(
    ("text", "head", "tail", "marked"),
    [
        ("York University is in York", "York University", "York", ((0, 15), (22, 26))),
        ("a x x x a x b", "a", "b", ((8, 9), (12, 13))),
        ("the big_sky resort in big_sky", "big_sky", "big_sky_resort", ((22, 29), (4, 18))),
        ("Kentish Ann left Kent, today", "Ann", "Kent", ((8, 11), (17, 21))),
        ("北京大学在北京", "北京大学", "北京", ((0, 4), (5, 7))),
    ],
)
def test_names_without_offsets_take_the_closest_whole_occurrences(text, head, tail, marked):
    assert locate(text, head, tail)[0] == marked


def test_inclusive_ends_are_noticed_from_the_names(folder):
    line = {"token": list("北京在中国"), "h": {"name": "北京", "pos": [0, 1]}, "t": {"name": "中国", "pos": [3, 4]}}
    result = import_records(folder, [line | {"relation": "in"}])
    assert result.rejected == 0
    assert "inclusive" in result.problems[0].cause
    assert tokenize(sentences(folder)[0]).entities == [(0, 2), (3, 5)]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 12) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["pos", "name", "id", "type"]), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["text", "token", "h", "t", "relation", "heads", "split", "fields_json"]), JSON))
def test_any_json_line_gives_a_sound_row_or_a_cause(changes):
    try:
        row = opennre.row_of(1, json.loads(json.dumps(births(1)[0] | changes)), lambda remark: None)
    except BadRow as cause:
        assert str(cause)
    else:
        words, entities = tokenize(row)
        assert all(0 <= start < end <= len(words) for start, end in entities)


@given(st.text(min_size=1, max_size=40), st.data())
def test_tokens_cover_each_entity_exactly(text, data):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    line = {"text": text, "h": {"pos": data.draw(edges)}, "t": {"pos": data.draw(edges)}, "relation": "r"}
    try:
        row = opennre.row_of(1, line, lambda remark: None)
    except BadRow:
        return
    spans = token_spans(row)
    for mention, (first, end) in zip(row.mentions, tokenize(row).entities):
        assert first < end
        assert mention.start <= spans[first][0] and spans[end - 1][1] <= mention.end


@needs_data
@pytest.mark.parametrize(
    ("file", "rows", "merged", "rejected"),
    [("nyt10/train.txt", 10230, 8269, 0), ("nyt10/test.txt", 9703, 8032, 0), ("gids/train.tsv", 5656, 5656, 7)],
)
def test_real_corpora(folder, file, rows, merged, rejected):
    result = api.import_files(folder, DATA / file)
    assert (result.rows, result.sentences, result.rejected) == (rows, merged, rejected)
    for line in exported(folder):
        for entity in (line["h"], line["t"]):
            marked, name = line["text"][slice(*entity["pos"])], entity["name"]
            assert marked.lower().replace("_", " ").split() == name.lower().replace("_", " ").split()
