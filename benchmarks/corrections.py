"""How well `suspects` finds wrong labels, and what correcting them gains, by Phi et al.'s verdicts on NYT.

python -m benchmarks.corrections
"""

import csv
import json
import tempfile
from pathlib import Path
from statistics import mean, stdev
from zlib import crc32

from sklearn.metrics import average_precision_score

from benchmarks.common import DATA, import_corpus, table
from core import api
from core.formats import CorpusFile
from core.outputs import rows_of
from core.project import Project
from core.records import Row, pair_key, sentence_key

SEEDS = (0, 1, 2)


def read_verdicts() -> list[tuple[Row, str, bool]]:
    """Each judged row of the test file, its sentence's key, and whether its label is right."""
    rows = {row.line: row for row in CorpusFile(DATA / "nyt10/test.txt") if isinstance(row, Row)}
    with (DATA / "nyt10/verdicts.tsv").open(encoding="utf-8") as stream:
        judged = [
            (rows[int(line["line"])], line["verdict"] == "right") for line in csv.DictReader(stream, delimiter="\t")
        ]
    return [(row, sentence_key(row.text, row.mentions), right) for row, right in judged]


def spread(values: list[float]) -> str:
    return f"{mean(values):.3f} ± {stdev(values):.3f}"


def finding(project: Path, verdicts: list[tuple[Row, str, bool]]) -> None:
    wrong = [not right for *_, right in verdicts]
    rows = [("Random order", f"{mean(wrong):.3f}")]
    for model in ("dcre", "pcnn-att"):
        found = []
        for seed in SEEDS:
            listed = api.suspects(project, run=api.train(project, model, seed=seed).run)
            scores = {(suspect.id, suspect.label): suspect.score for suspect in listed}
            found.append(average_precision_score(wrong, [scores[key, row.label] for row, key, _ in verdicts]))
        rows.append((f"`suspects` with `{model}`", spread(found)))
    table(("Ranking", "Average precision for wrong labels"), rows)


def retraining(scratch: Path, verdicts: list[tuple[Row, str, bool]]) -> None:
    """Half of the judged entity pairs join training, with their verdicts as decisions. The rest are scored."""
    project, lines = scratch / "halves", (DATA / "nyt10/test.txt").read_text("utf-8").split("\n")
    is_trained = [crc32("".join(sorted(pair_key(row.mentions).split("\x1f"))).encode()) % 2 for row, *_ in verdicts]
    halves = {
        split: [v for v, trained in zip(verdicts, is_trained) if trained == (split == "train")]
        for split in ("train", "test")
    }
    for split, half in halves.items():
        (scratch / f"{split}.txt").write_text("".join(lines[row.line - 1] + "\n" for row, *_ in half), "utf-8")
    api.import_files(project, [DATA / "nyt10/train.txt", scratch / "train.txt", scratch / "test.txt"])
    decisions = ({"id": key, "relations": [row.label] * right} for row, key, right in halves["train"])
    (scratch / "decisions").write_text("".join(json.dumps(decision) + "\n" for decision in decisions))
    api.decide(project, scratch / "decisions")

    def score(model: str, labels: str, seed: int) -> float:
        name = api.train(project, model, labels=labels, seed=seed).run
        with Project(project) as opened:
            run, ids = (
                opened.runs.get(name),
                {s.key: s.id for s in opened.corpus.with_keys(key for _, key, _ in verdicts)},
            )
        rows = rows_of(run.outputs.sentences, [ids[key] for _, key, _ in halves["test"]])
        belief = run.outputs.probabilities[rows, [run.relations.index(row.label) for row, *_ in halves["test"]]]
        return average_precision_score([not right for *_, right in halves["test"]], -belief.astype(float))

    results = [
        (f"`{model}`", *(spread([score(model, labels, seed) for seed in SEEDS]) for labels in ("distant", "corrected")))
        for model in ("dcre", "pcnn-att")
    ]
    table(("Model", "Distant labels", "With corrections"), results)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        project = import_corpus("NYT cut", Path(name) / "nyt")
        verdicts = read_verdicts()
        finding(project, verdicts)
        retraining(Path(name), verdicts)


if __name__ == "__main__":
    main()
