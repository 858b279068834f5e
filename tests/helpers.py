"""Small corpora, and ways to run the product."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from core import api
from core.store.project import Project

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
BAGWISE = [sys.executable, str(ROOT / "main.py")]

THOROUGH = bool(os.environ.get("BAGWISE_THOROUGH"))
"""Fuzz for longer, and install every dependency afresh."""

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real corpora are not in ../shared/data")


def record(text, head, tail, relation, **fields):
    """An OpenNRE line. An entity is a name in the text, or a (start, end) span."""

    def entity(given):
        start, end = (text.index(given), text.index(given) + len(given)) if isinstance(given, str) else given
        return {"id": text[start:end].lower(), "name": text[start:end], "pos": [start, end]}

    return {"text": text, "h": entity(head), "t": entity(tail), "relation": relation, **fields}


def births(count, first=0):
    """Bags of one: born_in, with every third one NA."""
    return [
        record(
            f"P{n} {'visited' if n % 3 == 2 else 'was born in'} C{n} .",
            f"P{n}",
            f"C{n}",
            "NA" if n % 3 == 2 else "born_in",
            id=f"s{n}",
        )
        for n in range(first, first + count)
    ]


def write_lines(path, records):
    lines = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in records)
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def import_records(folder, records, split="train", **options):
    return api.import_files(folder, write_lines(folder.with_name(f"{split}.jsonl"), records), split=split, **options)


def exported(folder, **options):
    api.export(folder, out := folder.with_name(f"{folder.name}-out") / "all.jsonl", **options)
    return read_lines(out)


def decide(folder, decisions, **options):
    return api.decide(folder, write_lines(folder.with_name("decisions.jsonl"), decisions), **options)


def sentences(folder):
    with Project(folder) as project:
        return list(project.corpus.all_sentences(project.corpus.summary().last_sentence))


def bagwise(*arguments):
    return subprocess.run([*BAGWISE, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=300)


def inject(tmp_path, monkeypatch, code, everywhere=False):
    """Run `code` at the start of every worker from now on, or of every Python process."""
    (tmp_path / "injected").mkdir()
    (tmp_path / "injected" / "sitecustomize.py").write_text(
        f"import sys\nif {everywhere} or '-m' in sys.argv:\n    exec({code!r}, {{}})\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "injected"))


def at_step(number, action):
    """Code for `inject` that does something in the given step of training."""
    return f"""
import os, signal, torch
from core.engine.optimizer import LazyAdamW
step, count = LazyAdamW.step, [0]
def patched(self):
    count[0] += 1
    if count[0] == {number}:
        {action}
    step(self)
LazyAdamW.step = patched
"""


PHRASES = {"born_in": "was born in", "died_in": "died in", "NA": "once visited"}


def noisy(count, share=0.2, first=0):
    """Bags of one, a share of them mislabelled. `truth` holds what each sentence states."""
    rng, names, records = random.Random(first), list(PHRASES), []
    for n in range(first, first + count):
        truth = names[n % 3]
        label = names[(n + rng.choice((1, 2))) % 3] if rng.random() < share else truth
        records.append(record(f"P{n} {PHRASES[truth]} C{n} .", f"P{n}", f"C{n}", label, id=f"s{n}", truth=truth))
    return records


def parsed(records):
    """With entity types, and a tree in which the second word heads all the others."""
    for line in records:
        count = len(line["text"].split())
        line |= {"heads": [2, 0, *[2] * (count - 2)], "deprels": ["nsubj", "root", *["dep"] * (count - 2)]}
        line["h"]["type"], line["t"]["type"] = "PERSON", "CITY"
    return records


def documents(count, first=0):
    """DocRED's records. The second sentence, which names the person again, says which city is the birthplace."""
    found = []
    for n in range(first, first + count):
        born, other = (1, 2) if n % 2 else (2, 1)
        places = {born: (1, 4), other: (0, 2)}
        found.append(
            {
                "title": f"Life {n}",
                "sents": [
                    [f"P{n}", "visited", f"C{n}{other}", "."],
                    [f"P{n}", "was", "born", "in", f"C{n}{born}", "."],
                ],
                "vertexSet": [
                    [{"name": f"P{n}", "type": "PER", "sent_id": at, "pos": [0, 1]} for at in (0, 1)],
                    *(
                        [
                            {
                                "name": f"C{n}{e}",
                                "type": "LOC",
                                "sent_id": places[e][0],
                                "pos": [places[e][1], places[e][1] + 1],
                            }
                        ]
                        for e in (1, 2)
                    ),
                ],
                "labels": [{"h": 0, "t": born, "r": "born_in", "evidence": [1]}],
            }
        )
    return found


def triples(count, first=0):
    """Peng's records: two sentences, of which the second says how the drug acts."""
    kinds = [("resists", "resistance"), ("obeys", "response"), ("ignores", "None")]
    return [
        {
            "id": 0,
            "token": [f"g{n}", "has", f"m{n}", ".", "it", kinds[n % 3][0], f"d{n}"],
            "stanford_head": [2, 0, 2, -1, 6, 2, 6],
            "stanford_deprel": ["nsubj", "root", "dobj", "self", "nsubj", "next", "dobj"],
            "stanford_pos": ["NN", "VB", "NN", ".", "PRP", "VB", "NN"],
            **{
                f"{role}_{end}": at
                for role, at in (("first", 6), ("second", 0), ("third", 2))
                for end in ("start", "end")
            },
            "relation": kinds[n % 3][1],
        }
        for n in range(first, first + count)
    ]


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False, indent=1), encoding="utf-8")
    return path


def facts_project(folder, true, false):
    """A test split of the pairs P0 → C0, P1 → C1…, of which the first `true` are born_in."""
    records = [
        record(f"P{n} was born in C{n} .", f"P{n}", f"C{n}", "born_in" if n < true else "NA", id=f"s{n}")
        for n in range(true + false)
    ]
    import_records(folder, records, "test")
    return folder


def add_run(folder, name, scores, **options):
    """Import a run that gives pair n the born_in score `scores[n]`."""
    pairs = scores.items() if isinstance(scores, dict) else enumerate(scores)
    lines = [{"head": f"P{n}", "tail": f"C{n}", "relation": "born_in", "score": score} for n, score in pairs]
    return api.predictions(folder, write_lines(folder.with_name(f"{name}.jsonl"), lines), name, **options)
