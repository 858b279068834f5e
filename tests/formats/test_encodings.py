"""Every reader takes any of the usual encodings, and accents in either form."""

import gzip
import json
import os
import tracemalloc
from itertools import product
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.accents import Composed
from core.domain.errors import FileError
from core.domain.text import marked
from core.engine.encoding.vectors import read_vectors
from core.evaluation.judging.sheet import read_sheet
from core.events import Reporter
from core.formats.corpus_file import CorpusFile
from core.formats.decision_file import read_decisions
from core.formats.knowledge import KnowledgeBase
from core.formats.lines import TextFile
from core.formats.mentions import locate
from core.formats.new_text import read_passages
from core.formats.relation_list import read_descriptions, read_relations
from core.formats.score_file import ScoreFile
from core.formats.side_information import read_lists
from core.store.project import Project
from tests.corpus.test_labelling import build
from tests.helpers import import_records, record, sentences, write_lines

WESTERN = ["José", "Málaga", "Müller", "São Paulo", "Cy’s", "Ångström", "£5", "“so”", "Besançon", "Gößnitz", "20°C"]
CHINESE = ["李白出生于碎叶城", "北京是中国的首都", "鲁迅的故乡在绍兴", "他住在上海", "这部电影由张艺谋执导"]
ANY = (*WESTERN, *CHINESE, "Москва", "😊", "×")
WORDS = {"cp1252": WESTERN, "gb18030": CHINESE} | dict.fromkeys(("utf-8", "utf-8-sig", "utf-16", "utf-16-be"), ANY)
PLAIN = "Bo was born in Brim, and has lived there since."
FORMS = list(product(("NFC", "NFD"), repeat=2))


def encoded(text, encoding):
    return ("\ufeff" + text if encoding == "utf-16-be" else text).encode(encoding)


@st.composite
def files(draw, encodings, fewest=1):
    """An encoding, and lines of which a few go beyond ASCII, perhaps only after a long start."""
    encoding = draw(st.sampled_from(encodings))
    words = draw(st.lists(st.sampled_from(WORDS[encoding]), min_size=fewest, max_size=8))
    shape = draw(st.sampled_from(["s1,{},born_in", "The report names {} twice.", '{{"text": "{}"}}']))
    return encoding, [PLAIN] * draw(st.sampled_from([0, 1, 40, 7000])) + [shape.format(word) for word in words]


@given(files(list(WORDS)), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_text_reads_back_in_any_encoding(tmp_path, file, ending, is_packed):
    encoding, lines = file
    content = encoded(ending.join(lines), encoding)
    path = tmp_path / ("a.txt.gz" if is_packed else "a.txt")
    path.write_bytes(gzip.compress(content) if is_packed else content)
    assert [line.text for line in TextFile(path)] == lines


@given(files(["utf-8", "utf-8-sig"], fewest=3), st.data())
def test_one_damaged_byte_spoils_only_its_line_which_is_named(tmp_path, file, data):
    encoding, lines = file
    content = bytearray("\n".join(lines).encode(encoding))
    place = data.draw(st.sampled_from([at for at in range(3, len(content))[-300:] if content[at] != ord("\n")]))
    content[place] = 0xFF
    damaged = content.count(b"\n", 0, place) + 1
    (tmp_path / "a.txt").write_bytes(content)
    read = TextFile(tmp_path / "a.txt")
    assert [line.text for line in read if line.number != damaged] == lines[: damaged - 1] + lines[damaged:]
    with pytest.raises(FileError, match=f"a.txt, line {damaged}: it holds bytes that are not text"):
        read.read_checked(len(content))


def corpus_texts(path):
    return [getattr(each, "text", None) or str(each) for each in CorpusFile(path)]


def brat_texts(path):
    end = len(TextFile(path).read(1000).split(" met ")[0])
    notes = [f"T1\tEntity 0 1;1 {end}\t-", f"T2\tEntity {end + 5} {end + 7}\tBo", "R1\tmet Arg1:T1 Arg2:T2"]
    return corpus_texts(write_lines(path.with_suffix(".ann"), notes))


def entity_names(path):
    return KnowledgeBase(write_lines(path.with_name("facts.csv"), ["head,relation,tail", "Al,met,Bo"]), path).names


def vector_words(path):
    notices = []
    words = read_vectors(path, {"the", "josé_málaga", CHINESE[0]}, Reporter(notices.append))
    return [word.title().replace("_", " ") for word in words] + notices


READERS = {
    "table": (corpus_texts, "sentence,head,tail,relation\n@ met Bo,@,Bo,met\nAl met @,Al,@,met\n"),
    "JSON list": (corpus_texts, '[{"text": "@ met Bo",\n"triples": [["@", "met", "Bo"], ["Bo", "met", "@"]]}]'),
    "brat": (brat_texts, "@ met Bo\n@ left @\n"),
    "decisions": (read_decisions, "id,relations,note\ns1,NA,@\ns2,NA,@\ns3,NA,@\n"),
    "scores": (lambda path: list(ScoreFile(path)), "head,tail,relation,score\n@,Bo,met,1\n@,@,met,1\n"),
    "score dump": (
        lambda path: list(ScoreFile(path)),
        '[{"entpair": ["@", "@"],\n"relation": "@", "score": 1}]',
    ),
    "facts": (lambda path: KnowledgeBase(path).names, "head,relation,tail\n@,met,Bo\n@,met,@\n"),
    "entities": (entity_names, "name,aliases\nAl,@\nBo,@\nCy,@\n"),
    "relations": (read_relations, "@ 0\n@s 1\n@ed 2\n"),
    "descriptions": (read_descriptions, '{"P1": "@",\n"P2": "@", "P3": "@"}'),
    "side information": (read_lists, '{"@": ["@"],\n"Bo": ["@"]}'),
    "new text": (lambda path: list(read_passages(path)), "[@] met [Bo].\n[@] left [@].\n"),
    "vectors": (vector_words, "_ 1 2\nthe 1 2\n_s 3 4\n_ed 5 6\n"),
}


def filled(template, name):
    return template.replace("@", name) if "@" in template else template.replace("_", name.lower().replace(" ", "_"))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("encoding", ["cp1252", "gb18030", "utf-16", "utf-16-be"])
def test_each_reader_decodes(tmp_path, reader, encoding):
    read, template = READERS[reader]
    name = CHINESE[0] if encoding == "gb18030" else "José Málaga"
    (tmp_path / "a.txt").write_bytes(encoded(filled(template, name), encoding))
    assert name in str(read(tmp_path / "a.txt"))


@pytest.mark.parametrize("reader", [name for name in READERS if name != "JSON list"])
def test_each_reader_names_a_damaged_line(tmp_path, reader):
    read, template = READERS[reader]
    (tmp_path / "a.txt").write_bytes(filled(template, "José Málaga").encode().replace(b"\n", b"\n\xff", 1))
    try:
        told = str(read(tmp_path / "a.txt"))
    except FileError as error:
        told = str(error)
    assert "a.txt, line 2: it holds bytes that are not text" in told


def test_a_damaged_record_of_a_long_line_of_json_is_the_only_one_lost(folder, tmp_path):
    records = [record(f"José{n} met Bo", f"José{n}", "Bo", "met", note="x" * 70_000) for n in range(5)]
    (tmp_path / "a.json").write_bytes(json.dumps(records, ensure_ascii=False).encode().replace(b"xx", b"\xe9", 1))
    assert api.import_files(folder, tmp_path / "a.json").rejected == 1
    assert [each.text for each in sentences(folder)] == [each["text"] for each in records[1:]]


def test_utf16_that_is_cut_short_keeps_its_whole_rows(folder, tmp_path):
    (tmp_path / "a.txt").write_bytes(filled(READERS["table"][1], "José").encode("utf-16")[:-3])
    result = api.import_files(folder, tmp_path / "a.txt")
    assert (result.rows, [each.line for each in result.problems]) == (1, [3])


def test_another_code_page_is_refused(tmp_path):
    (tmp_path / "a.csv").write_bytes("id,relations,note\ns1,NA,Иван родился в Москве\n".encode("cp1251"))
    with pytest.raises(FileError, match=r"line 2: .* save the file as UTF-8"):
        read_decisions(tmp_path / "a.csv")


def test_a_large_file_is_never_held_in_memory(tmp_path):
    (tmp_path / "a.txt").write_text(f"{PLAIN * 20}\n" * 20_000 + "Zürich\n", "cp1252")
    tracemalloc.start()
    try:
        beyond_ascii = [line.text for line in TextFile(tmp_path / "a.txt") if not line.text.isascii()]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert beyond_ascii == ["Zürich"] and peak < 3_000_000


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no path here")
def test_decisions_can_come_through_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, "id,relations,note\ns1,NA,café\n".encode())
    os.close(writing)
    assert read_decisions(Path(f"/dev/fd/{reading}"))[0].choice.note == "café"
    os.close(reading)


@given(st.text("aeé \u0301\u0323\u0302한\u1112\u1161\u11abが\u3099\u0958😊"))
def test_composed_text_leads_back_to_the_original(text):
    searched = Composed(text)
    assert searched.text == normalize("NFC", text)
    start = 0
    for word, original in zip(searched.text.split(" "), text.split(" "), strict=True):
        assert text[slice(*searched.original_span(start, start + len(word)))] == original
        start += len(word) + 1


@pytest.mark.parametrize(("in_text", "in_facts"), FORMS)
def test_facts_match_text_which_stays_as_it_was(folder, in_text, in_facts):
    said = [normalize(in_text, each) for each in ("Zoë met José.", "Nguyễn Huệ left 서울 then.")]
    facts = ["head,relation,tail", normalize(in_facts, "Zoë,met,José"), normalize(in_facts, "Nguyễn Huệ,left,서울")]
    assert build(folder, facts, [" ".join(said)]).found_facts == 2
    stored = sentences(folder)
    assert [each.text for each in stored] == said
    names = [each.text[mention.start : mention.end] for each in stored for mention in each.mentions]
    assert names == [normalize(in_text, name) for name in ("Zoë", "José", "Nguyễn Huệ", "서울")]


def test_facts_and_entities_in_both_forms_name_one_entity_and_one_relation(tmp_path):
    facts = ["head,relation,tail", "José,né_à,Arle", normalize("NFD", "José,né_à,Brim")]
    entities = ["name,type", normalize("NFD", "José,person")]
    base = KnowledgeBase(write_lines(tmp_path / "facts.csv", facts), write_lines(tmp_path / "entities.csv", entities))
    assert base.facts == {("José", "Arle"): {"né_à"}, ("José", "Brim"): {"né_à"}}
    assert base.types == {"José": "person"}


@pytest.mark.parametrize(("in_text", "in_name"), FORMS)
def test_names_are_found_in_a_sentence(folder, tmp_path, in_text, in_name):
    text = normalize(in_text, "Mañana, José saw Ana.")
    spans, guessed = locate(text, normalize(in_name, "José"), "Ana")
    assert ([text[start:end] for start, end in spans], guessed) == ([normalize(in_text, "José"), "Ana"], False)

    row = f"{text};{normalize(in_name, 'José')};{spans[0][0]};Ana;saw"
    api.import_files(folder, write_lines(tmp_path / "a.csv", ["sentence;head;head_start;tail;relation", row]))
    (stored,) = sentences(folder)
    assert (stored.text, tuple((each.start, each.end) for each in stored.mentions)) == (text, spans)


@pytest.mark.parametrize(("in_text", "counted_in"), FORMS)
@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_offsets_may_count_the_accents_in_the_other_form(folder, tmp_path, in_text, counted_in, suffix):
    line = record(*(normalize(counted_in, each) for each in ("José was born in Málaga.", "José", "Málaga")), "born_in")
    line["text"] = normalize(in_text, line["text"])
    row = [line["text"], "José", *line["h"]["pos"], "Málaga", *line["t"]["pos"], "born_in"]
    table = ["text,head,head_start,head_end,tail,tail_start,tail_end,relation", ",".join(map(str, row))]
    api.import_files(folder, write_lines(tmp_path / f"a{suffix}", table if suffix == ".csv" else [line]))
    (stored,) = sentences(folder)
    assert marked(stored) == normalize(in_text, "[José] was born in [Málaga].")


def test_a_name_is_found_in_text_that_is_partly_composed():
    assert locate("Huê\u0323 met Bo", "Huệ", "Bo")[0] == ((0, 4), (9, 11))


@pytest.mark.parametrize(("first", "second"), FORMS)
def test_a_relation_is_one_in_either_form(folder, tmp_path, first, second):
    import_records(folder, [record("Al met Bo", "Al", "Bo", normalize(first, "né_à"))])
    other = normalize(second, "né_à")
    listing = write_lines(tmp_path / "relation2id.txt", ["NA 0", f"{other} 1"])
    import_records(folder, [record("Cy met Di", "Cy", "Di", other, anno_relation_list=[other])], relations=listing)
    assert list(api.info(folder).relation_counts) == ["NA", normalize(first, "né_à")]


@pytest.mark.parametrize(("in_corpus", "in_file"), FORMS)
def test_vectors_side_information_and_verdicts_match_in_either_form(folder, tmp_path, in_corpus, in_file):
    word = normalize(in_corpus, "josé")
    vectors = write_lines(tmp_path / "vectors.txt", [normalize(in_file, "José 1 2")])
    assert read_vectors(vectors, {word}, Reporter())[word].tolist() == [1, 2]
    assert read_lists(write_lines(tmp_path / "types.json", [{normalize(in_file, "josé"): ["per"]}]))[word] == ["per"]

    relation = normalize(in_corpus, "né_à")
    import_records(folder, [record("Al met Bo", "Al", "Bo", relation)])
    sheet = write_lines(tmp_path / "sheet.csv", ["head,tail,relation,verdict", normalize(in_file, "Al,Bo,NÉ_À,right")])
    with Project(folder) as project:
        assert read_sheet(project, sheet) == {("al\x1fbo", relation): "right"}


@pytest.mark.parametrize(("in_corpus", "in_file"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_scores_and_verdicts_find_their_pair_in_either_form(folder, tmp_path, in_corpus, in_file):
    line = record(*(normalize(in_corpus, each) for each in ("José met Zoë", "José", "Zoë", "né_à")))
    line["h"]["id"] = normalize(in_corpus, "José_(cook)")
    import_records(folder, [line], "test")
    for number, pair in enumerate(["José,Zoë", "José_(cook),zoë"]):
        scores = write_lines(tmp_path / "scores.csv", [normalize(in_file, f"{pair},né_à,0.9")])
        assert api.predictions(folder, scores, f"run{number}").unmatched == 0
        sheet = ["head,tail,relation,verdict", normalize(in_file, f"{pair},né_à,right")]
        with Project(folder) as project:
            verdicts = read_sheet(project, write_lines(tmp_path / "sheet.csv", sheet))
        assert verdicts == {(sentences(folder)[0].pair, line["relation"]): "right"}


@pytest.mark.parametrize(("in_corpus", "typed"), FORMS)
def test_search_and_decisions_match_in_either_form(folder, tmp_path, in_corpus, typed):
    relation = normalize(in_corpus, "né_à")
    line = record(
        normalize(in_corpus, "Al met Bo and José in Huệ, 서울, Αθήνα, がっこう"), "Al", "Bo", relation, id="s1"
    )
    import_records(folder, [line])
    with Project(folder) as project:
        for query in ("José", "Huệ", "서울", "Αθήνα", "がっこう", '"in Huệ" 서울'):
            assert len(project.corpus.match_words(normalize(typed, query)).sentences) == 1, query
    api.decide(folder, write_lines(tmp_path / "said.csv", ["id,relations", normalize(typed, "s1,né_à")]))
    assert list(api.info(folder).relation_counts) == ["NA", relation]
