"""The queue beside cleanlab, with a simulated reviewer, on the reporting halves of corpora with known labels.

python -m benchmarks.suspects [FOLDER]

It needs cleanlab, the entailment model and spaCy's. FOLDER keeps the projects, so that they are read only once.
"""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.cleanlab_peer import cleanlab_scores
from benchmarks.common import table
from benchmarks.judged import Judged, fresh_copy, load, review, say
from core import api
from core.store.project import Project
from core.suspects.listing import Suspect

RECALL = 0.8
SPLIT = "test"
TOLD_MOST = "(Told 95% of the verdicts)"
Scores = dict[tuple[str, str], float]


def wrong_labels(sentence: Judged) -> int:
    return len({*sentence.labels} - {*sentence.truth})


def wasted(order: Iterable[Judged], total: int) -> int:
    """Sentences with no wrong label that are read before 80% of the wrong labels are found."""
    caught = 0
    waste = 0
    for sentence in order:
        wrong = wrong_labels(sentence)
        caught += wrong
        if not wrong:
            waste += 1
        if caught >= RECALL * total:
            break
    return waste


def scores_of(lines: Iterable[Suspect]) -> Scores:
    return {(str(line.id), line.label): line.score for line in lines}


def told_most(name: str, sentences: list[Judged], kept: Path, scratch: Path) -> Scores:
    """What these signals allow: each tenth is ranked with the verdicts on all the other sentences."""
    scores = {}
    for part in range(10):
        project = fresh_copy(name, kept, scratch / f"told-{part}")
        say(project, [(s, None) for s in sentences if s.split != SPLIT or int(s.key, 16) % 10 != part])
        scores |= scores_of(api.suspects(project, split=SPLIT))
    return scores


def finding(name: str, kept: Path, scratch: Path) -> tuple[list[tuple], tuple]:
    sentences = load(name)
    half = [sentence for sentence in sentences if sentence.split == SPLIT]
    total = sum(map(wrong_labels, half))
    project = fresh_copy(name, kept, scratch / "live")
    quick = fresh_copy(name, kept, scratch / "quick", with_cache=False)
    fixed = {
        "cleanlab": cleanlab_scores(sentences, scratch),
        "DCRE's own ranking": scores_of(api.suspects(project, split=SPLIT, run="dcre")),
        "Queue, cheap signals": scores_of(api.suspects(quick, split=SPLIT, quick=True)),
        "Queue, cold": scores_of(api.suspects(project, split=SPLIT)),
        TOLD_MOST: told_most(name, sentences, kept, scratch),
    }
    items = [(s, label) for s in half for label in s.labels]
    results = {}
    for title, scores in fixed.items():
        precision = average_precision_score(
            [label not in s.truth for s, label in items], [scores[s.key, label] for s, label in items]
        )
        order = sorted(half, key=lambda s, scores=scores: -max(scores[s.key, label] for label in s.labels))
        results[title] = precision, wasted(order, total)
    results["Queue, live"] = None, wasted((s for s, _ in review(project, sentences, SPLIT)), total)
    audited = fresh_copy(name, kept, scratch / "audited")
    results["Queue, live, with random checks"] = (
        None,
        wasted((s for s, _ in review(audited, sentences, SPLIT, audit=True)), total),
    )
    results[TOLD_MOST] = results.pop(TOLD_MOST)  # it goes last
    peer_precision, peer_waste = results["cleanlab"]
    rows = [
        (
            name,
            title,
            f"{precision:.3f} ({precision / peer_precision:.2f}x)" if precision else "",
            f"{waste} ({waste / peer_waste:.2f}x)",
        )
        for title, (precision, waste) in results.items()
    ]
    progress = api.progress(audited, split=SPLIT)
    left = sum(s.labels != s.truth for s in half) - progress.found
    estimate = (
        "too few checks"
        if progress.interval is None
        else "{} ({} to {})".format(progress.remaining, *progress.interval)
    )
    return rows, (name, f"{len(half):,}", total, progress.audits, estimate, left)


def suggesting(name: str, kept: Path, scratch: Path) -> tuple:
    sentences = load(name)
    project = fresh_copy(name, kept, scratch / "suggesting")
    truth = {sentence.key: sentence.truth for sentence in sentences}
    lines = api.suspects(project, split=SPLIT)
    wrong = [line for line in lines if line.label not in truth[line.id]]
    with Project(project) as opened:
        items = opened.runs.get("dcre").outputs.items
        relabelled = len(set(items["sentence"][items["relabelled"]])) / len(sentences)

    def right(suspects: list[Suspect], field: str = "suggestion") -> str:
        if not suspects:
            return "none"
        is_right = [
            getattr(line, field) in truth[line.id] and not (line.reversed and field == "suggestion")
            for line in suspects
        ]
        return f"{np.mean(is_right):.0%} of {len(suspects):,}"

    live = [
        (line, line.suggestion in s.truth and not line.reversed)
        for s, line in review(project, sentences, SPLIT, limit=len(wrong))
    ]
    stated, met = np.mean([(line.confidence, is_right) for line, is_right in live], axis=0)
    undecided = right(lines), right(lines, "generated"), right(wrong), right(wrong, "generated")
    on_accept_key = right([line for line, _ in live if line.sure])
    return name, *undecided, f"{relabelled:.1%}", f"{stated:.0%} / {met:.0%}", on_accept_key


def main(kept: str = "") -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = Path(kept or name) / "kept"
        results = [finding(corpus, folder, scratch / corpus) for corpus in ("NYT", "PGR", "SemEval")]
        table(("Corpus", "Ranking", "Average precision", "Wasted reads"), [row for rows, _ in results for row in rows])
        table(
            ("Corpus", "Sentences", "Wrong labels", "Random checks", "Estimated left", "Truly left"),
            [row for _, row in results],
        )
        headers = (
            "Corpus",
            "All labels: queue",
            "DCRE",
            "Wrong labels: queue",
            "DCRE",
            "DCRE relabels",
            "Live: stated / right",
            "Live: on the accept key",
        )
        table(headers, [suggesting(corpus, folder, scratch / corpus) for corpus in ("SemEval", "ARNOR", "NYT", "PGR")])


if __name__ == "__main__":
    main(*sys.argv[1:])
