"""Corpora whose true labels are known, each split afresh by entity pair.

The `train` half is for developing the ranking, and the `test` half for reporting.
"""

import csv
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

from benchmarks.common import DATA, require_data
from core import api
from core.domain.records import NA, Mention, Row, sentence_key
from core.formats import opennre
from core.formats.corpus_file import CorpusFile
from core.suspects.listing import Suspect

SEED = 2027
NOISE = 0.25


class Judged(NamedTuple):
    text: str
    mentions: tuple[Mention, ...]
    labels: tuple[str, ...]
    truth: tuple[str, ...]

    @property
    def key(self) -> str:
        return sentence_key(self.text, self.mentions)

    @property
    def draws(self) -> bytes:
        """Random, and the same for an entity pair in both directions."""
        return blake2b((str(SEED) + "\x1f".join(sorted(mention.id for mention in self.mentions))).encode()).digest()

    @property
    def split(self) -> str:
        return "test" if self.draws[0] % 2 else "train"


def _joined(*groups: tuple[str, ...]) -> tuple[str, ...]:
    """All their relations, or NA if there is none."""
    return tuple(sorted(set().union(*groups) - {NA})) or (NA,)


def _merged(sentences: list[Judged]) -> list[Judged]:
    """One entry for each sentence, with all its labels."""
    merged: dict[str, Judged] = {}
    for each in sentences:
        first = merged.get(each.key, each)
        merged[each.key] = each._replace(
            labels=_joined(first.labels, each.labels), truth=_joined(first.truth, each.truth)
        )
    return list(merged.values())


def nyt() -> list[Judged]:
    """Phi et al.'s verdicts. They do not say what a wrong sentence states, so it counts as no relation."""
    rows = {row.line: row for row in CorpusFile(DATA / "nyt10/test.txt") if isinstance(row, Row)}
    with (DATA / "nyt10/verdicts.tsv").open(encoding="utf-8") as stream:
        lines = [(rows[int(line["line"])], line["verdict"]) for line in csv.DictReader(stream, delimiter="\t")]
    return _merged(
        [Judged(row.text, row.mentions, (row.label,), (row.label,) if said == "right" else ()) for row, said in lines]
    )


def pgr() -> list[Judged]:
    """Sousa et al.'s expert verdicts, less the unsure ones. The relation is just `True`, as in their files."""
    sentences = []
    for line in (DATA / "pgr/expert.tsv").read_text("utf-8").splitlines()[1:]:
        _, text, gene, phenotype, gene_id, phenotype_id, *spans, label, verdict = line.split("\t")[:12]
        gene_start, gene_end, phenotype_start, phenotype_end = map(int, spans)
        verdict = verdict[:1].upper()
        spans_fit = text[gene_start:gene_end] == gene and text[phenotype_start:phenotype_end] == phenotype
        if verdict not in ("C", "I") or not spans_fit:
            continue
        is_labelled = label == "1"
        holds = is_labelled == (verdict == "C")
        mentions = (
            Mention(gene_start, gene_end, gene_id, gene),
            Mention(phenotype_start, phenotype_end, phenotype_id, phenotype),
        )
        sentences.append(Judged(text, mentions, ("True",) if is_labelled else (), ("True",) if holds else ()))
    return _merged(sentences)


def semeval() -> list[Judged]:
    """Hendrickx et al.'s training file. Half of the noise is uniform, half goes where a linear SVM errs most."""
    clean = []
    pattern = r'\d+\t"(.*?)<e1>(.*?)</e1>(.*?)<e2>(.*?)</e2>(.*)"\n(.*)\n'
    for *parts, label in re.findall(pattern, (DATA / "semeval2010/TRAIN_FILE.TXT").read_text("utf-8")):
        edges = np.cumsum(list(map(len, parts))).tolist()
        mentions = tuple(Mention(edges[n - 1], edges[n], parts[n].lower(), parts[n]) for n in (1, 3))
        clean.append(Judged("".join(parts), mentions, (), (label.replace("Other", NA),)))
    clean = _merged(clean)
    names, true = np.unique([each.truth[0] for each in clean], return_inverse=True)
    words = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(
        c.text[c.mentions[0].start : c.mentions[1].end] for c in clean
    )
    folds = np.arange(len(true)) % 4
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(4)]
    confusions = confusion_matrix(true, cross_val_predict(LinearSVC(random_state=SEED), words, true, cv=splits))
    np.fill_diagonal(confusions, -1)
    rng = np.random.default_rng(SEED)
    draws = rng.permutation(len(true)) / len(true)
    uniform = (true + rng.integers(1, len(names), size=len(true))) % len(names)
    noisy = np.select([draws < NOISE / 2, draws < NOISE], [uniform, confusions.argmax(1)[true]], true)
    return [each._replace(labels=(str(names[label]),)) for each, label in zip(clean, noisy)]


def arnor() -> list[Judged]:
    """Jia et al.'s sentence labels, with each pair's labels spread over all its sentences."""
    sentences = []
    of_pair = defaultdict(set)
    for entry in json.loads((DATA / "nyt10/arnor-dev.json").read_bytes()):
        words = entry["sentence"].split(" ")
        edges = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
        mentions = tuple(
            Mention(edges[e["pos"][0]], edges[e["pos"][1] + 1] - 1, e["word"], e["word"], e["type"])
            for e in (entry["head"], entry["tail"])
        )
        of_pair[mentions[0].id, mentions[1].id].add(entry["relation"])
        sentences.append(Judged(entry["sentence"], mentions, (), (entry["relation"],)))
    return _merged(
        [each._replace(labels=tuple(of_pair[each.mentions[0].id, each.mentions[1].id])) for each in sentences]
    )


CORPORA: dict[str, Callable[[], list[Judged]]] = {"NYT": nyt, "PGR": pgr, "SemEval": semeval, "ARNOR": arnor}


def load(name: str) -> list[Judged]:
    require_data()
    return CORPORA[name]()


def make_project(folder: Path, sentences: list[Judged], splits: list[str] | None = None) -> Path:
    """The test split carries its true labels as gold, which nothing but `evaluate` reads."""
    rows = (
        Row(0, s.text, s.mentions, label, None, s.truth if split == "test" else None, split)
        for s, split in zip(sentences, splits or [s.split for s in sentences])
        for label in s.labels
    )
    folder.with_suffix(".jsonl").write_bytes(b"".join(opennre.write(row, for_training=False) for row in rows))
    assert api.import_files(folder, folder.with_suffix(".jsonl")).sentences == len(sentences)
    return folder


def fresh_copy(name: str, kept: Path, copy: Path, with_cache: bool = True) -> Path:
    """A project with a DCRE run, a refined queue and no decision. The original is made once, in `kept`."""
    if not (kept / name / "corpus.db").exists():
        kept.mkdir(parents=True, exist_ok=True)
        api.train(make_project(kept / name, load(name)), "dcre", "dcre")
    api.suspects(kept / name, top=0)
    return shutil.copytree(kept / name, copy, ignore=None if with_cache else shutil.ignore_patterns("cache"))


def say(project: Path, decided: list[tuple[Judged, str | None]]) -> None:
    """Decide each sentence as its true labels have it, with its audit field."""
    lines = (json.dumps({"id": each.key, "relations": each.truth, "audit": audit}) + "\n" for each, audit in decided)
    project.with_suffix(".jsonl").write_text("".join(lines))
    api.decide(project, project.with_suffix(".jsonl"))


def review(
    project: Path, sentences: list[Judged], split: str, audit: bool = False, limit: int = 10**9
) -> Iterator[tuple[Judged, Suspect]]:
    """The simulated reviewer reads the queue from the top, and asks for it again after every ten sentences."""
    by_key = {sentence.key: sentence for sentence in sentences}
    while limit and (lines := api.suspects(project, split=split, top=40, audit=audit)):
        first = {}
        for line in lines:
            first.setdefault(line.id, line)
        batch = list(first.values())[: min(10, limit)]
        say(project, [(by_key[line.id], line.audit) for line in batch])
        limit -= len(batch)
        yield from ((by_key[line.id], line) for line in batch)
