"""Every reader, given mangled files, either reads sound rows or refuses with a message. Limits refuse at once."""

import gzip
import json
import random
import re
import zipfile

import pytest
from openpyxl import Workbook

from core import api
from core.domain.errors import BagwiseError
from core.domain.records import Row, sentence_key
from core.domain.text import token_spans, tokenize
from core.events import Reporter
from core.formats.corpus_file import CorpusFile
from core.formats.decision_file import read_decisions
from core.formats.knowledge import KnowledgeBase
from core.formats.new_text import read_passages
from core.formats.relation_list import read_descriptions, read_relations
from core.formats.score_file import ScoreFile
from core.formats.side_information import read_lists
from core.formats.writing import writers
from core.team.packet_file import read_packet
from tests.helpers import (
    THOROUGH,
    bagwise,
    births,
    decide,
    documents,
    import_records,
    parsed,
    record,
    sentences,
    triples,
    write_lines,
)

ROUNDS = 5000 if THOROUGH else 150
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2**70,
    1e308,
    0.5,
    "",
    " ",
    "_",
    "x",
    "📉",
    "1",
    "-3",
    [],
    [[]],
    [None],
    [0, 0],
    [9, 2],
    {},
    {"": {}},
]
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"',;:|-.0129[]{}<>\\\xff\xc3"),
    b"</e1>",
    b"<e2>",
    b"\\ud800",
    b"9" * 30,
    "²٣📉".encode(),
]
SPAN = {"start": 0, "end": 3, "label": "PER", "text": "Ada"}, {"start": 9, "end": 13, "label": "LOC", "text": "Bath"}
TEXT = "Ada left Bath ."
RECORDS = {
    "tokens": {
        "token": TEXT.split(),
        "h": {"pos": [0, 1]},
        "t": {"name": "Bath"},
        "relation": "r",
        "anno_relation_list": ["r"],
    },
    "parsed": parsed(births(1))[0],
    "docred": documents(1)[0],
    "peng": triples(1)[0],
    "fewrel": {"tokens": TEXT.split(), "h": ["ada", "Q1", [[0]]], "t": ["bath", "Q2", [[2]]], "relation": "r"},
    "old": {
        "sentence": TEXT,
        "head": {"word": "Ada", "id": "a", "pos": [0, 0]},
        "tail": {"word": "Bath"},
        "relation": "r",
    },
    "cotype": {
        "sentText": TEXT,
        "relationMentions": [{"em1Text": "Ada", "em2Text": "Bath", "label": "r"}],
        "entityMentions": [SPAN[0]],
    },
    "triples": {"text": TEXT, "triple_list": [["Ada", "r", "Bath"]]},
    "prodigy": {
        "text": TEXT,
        "spans": SPAN,
        "relations": [{"head_span": SPAN[0], "child_span": SPAN[1], "label": "r"}],
    },
    "doccano": {
        "text": TEXT,
        "entities": [{"id": n, "start_offset": s["start"], "end_offset": s["end"]} for n, s in enumerate(SPAN)],
        "relations": [{"from_id": 0, "to_id": 1, "type": "r"}],
    },
    "flat": {"sentence": TEXT, "head_start": 0, "head_end": 3, "tail_start": 9, "tail_end": 13, "relation": "r"},
}


def read_corpus(path):
    rows = [each for each in CorpusFile(path) if isinstance(each, Row)]
    for row in rows:
        words, entities = tokenize(row)
        assert all(0 <= m.start < m.end <= len(row.text) for m in row.mentions) and row.label
        assert all(0 <= start < end <= len(words) for start, end in entities) and len(token_spans(row)) == len(words)
        assert sentence_key(row.text, row.mentions)
    return rows


def read_vectors(path):
    from core.engine.encoding.vectors import read_vectors

    return read_vectors(path, {"ada"}, Reporter())


OTHERS = {
    "lines.txt": (read_corpus, "a\tb\tAda\tBath\tr\tAda left Bath . ###END###\n" * 2),
    "parsed.txt": (read_corpus, "Ada\tBath\tr\t<e1> Ada </e1> left <e2> Bath </e2> .\n" * 2),
    "marks.csv": (read_corpus, 'text;label\n"<e1>Ada</e1> left <e2>Bath</e2>";r\n'),
    "decisions.csv": (read_decisions, "id,relations,verdict\ns1,a;b,\ns2,NA,unsure\n"),
    "decisions.jsonl": (read_decisions, '{"id": "s1", "relations": ["a"], "note": "n", "audit": "all"}\n'),
    "scores.csv": (lambda path: list(ScoreFile(path)), "head,tail,relation,score\na,b,r,0.5\n"),
    "scores.json": (lambda path: list(ScoreFile(path)), '[{"entpair": ["a", "b"], "relation": "r", "score": 0.5}]'),
    "scores.jsonl": (lambda path: list(ScoreFile(path)), '{"h": {"id": "a"}, "t": "b", "scores": {"r": 0.5}}\n'),
    "facts.csv": (KnowledgeBase, "head,relation,tail,head_aliases\nAda,r,Bath,A|B\n"),
    "facts.jsonl": (KnowledgeBase, '{"head": "Ada", "relation": "r", "tail": "Bath", "head_aliases": ["A"]}\n'),
    "relation2id.txt": (read_relations, "NA 0\nr 1\n"),
    "rel2id.json": (lambda path: read_descriptions(path) or read_relations(path), '{"NA": 0, "r": 1}'),
    "types.json": (read_lists, '{"Ada": ["/person"]}'),
    "passages.txt": (
        lambda path: list(read_passages(path)),
        "[Ada] left [Bath].\nThen <e1>she</e1> left <e2>it</e2>\n",
    ),
    "vectors.txt": (read_vectors, "2 3\nada 1 2 3\nbath 4 5 6\n"),
}


def mangled_value(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
        if rng.random() < 0.15:
            del value[key]
        else:
            value[key] = mangled_value(value[key], rng)
        return value
    return value + rng.choice([-2, -1, 1, 5]) if type(value) is int and rng.random() < 0.5 else rng.choice(ODD)


def mangled(content, rng):
    """JSON is mostly changed in its values, since broken syntax stops at the parser."""
    if rng.random() < 0.6:
        try:
            return json.dumps(mangled_value(json.loads(content), rng)).encode() + b"\n"
        except ValueError:
            pass
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 10, len(content)])
        content = content[:start] + rng.choice([b"", content[start:end] * 2, *rng.sample(PIECES, 3)]) + content[end:]
    return content


def fuzz(read, path, pack=bytes, unpack=bytes):
    assert read(path)
    whole, rng = unpack(path.read_bytes()), random.Random(path.name)
    for _ in range(ROUNDS):
        path.write_bytes(pack(content := mangled(whole, rng)))
        try:
            read(path)
        except BagwiseError as error:
            assert path.stem in str(error)
        except BaseException as error:
            error.add_note(repr(content[:1500]))
            raise


@pytest.mark.parametrize("name", RECORDS)
def test_json_layouts(tmp_path, name):
    fuzz(read_corpus, write_lines(tmp_path / f"{name}.jsonl", [RECORDS[name]]))


@pytest.mark.parametrize("name", OTHERS)
def test_other_readers(tmp_path, name):
    (tmp_path / name).write_text(OTHERS[name][1], "utf-8")
    fuzz(OTHERS[name][0], tmp_path / name)


@pytest.mark.parametrize("name", writers())
def test_what_the_writers_write(folder, tmp_path, name):
    import_records(folder, parsed(births(2)))
    (written, *_) = api.export(folder, tmp_path / "out", format=name).files
    fuzz(read_corpus, next((tmp_path / written).glob("*.ann"), tmp_path / written))


def test_packets(folder, tmp_path):
    import_records(folder, births(2))
    api.packet(folder, path := tmp_path / "work.bagwise", "A")
    decide(opened := tmp_path / api.unpack(path), [{"id": sentences(opened)[0].key, "relations": []}])
    api.pack(opened)
    fuzz(lambda path: read_packet(path) and api.merge(folder, path), path, gzip.compress, gzip.decompress)
    assert api.check(folder).ok


def workbook(path, *cells):
    book = Workbook()
    for row in (["sentence", "head", "tail", "relation"], [TEXT, "Ada", "Bath", "r"]):
        book.active.append(row)
    for cell in cells:
        book.active[cell] = "stray"
    book.save(path)
    return path


def test_spreadsheets(tmp_path):
    with zipfile.ZipFile(path := workbook(tmp_path / "book.xlsx")) as book:
        parts = {name: book.read(name) for name in book.namelist()}

    def pack(sheet):
        with zipfile.ZipFile(tmp_path / "packed", "w") as book:
            for name, content in (parts | {"xl/worksheets/sheet1.xml": sheet}).items():
                book.writestr(name, content)
        return (tmp_path / "packed").read_bytes()

    fuzz(read_corpus, path, pack, lambda _: parts["xl/worksheets/sheet1.xml"])
    fuzz(read_corpus, workbook(path))


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_it_fills_memory(folder, tmp_path):
    result = bagwise("import", folder, workbook(tmp_path / "book.xlsx", "XFD1048576"))
    assert result.returncode == 1 and "50,000,000 cells" in result.stderr


def crowded(count):
    (document,) = documents(1)
    return document | {"vertexSet": document["vertexSet"][:1] * count}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (lambda: ["x" * 1_000_001], "over 1,000,000 characters"),
        (lambda: [record("a b " * 5001, "a", "b", "r")], "over 20,000 characters"),
        (lambda: [births(1)[0] | {"deep": json.loads("[" * 51 + "]" * 51)}], "nested over 50"),
        (lambda: [crowded(201)], "200 entities"),
        (lambda: [each | {"relation": f"r{n}"} for n, each in enumerate(births(2001))], "over 2,000 relations"),
    ],
)
def test_past_a_limit_it_refuses(folder, lines, cause):
    with pytest.raises(BagwiseError, match=re.escape(cause)):
        import_records(folder, lines())
    assert not folder.exists()
