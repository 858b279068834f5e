"""Formats in and out, distant labelling, and merging. Rates leave out the program's start, which is measured too.

python -m benchmarks.exchange
"""

import random
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.common import DATA, Measured, bagwise, require_data, table
from benchmarks.synthetic import write_corpus
from core import api
from core.domain.records import Choice
from core.formats.writing import writers
from core.store.project import Project

SMALL, LARGE, FACTS, DECISIONS = 40_000, 240_000, 100_000, 100_000
SLOW = ("brat", "docbin")
"""These are timed on the small corpus alone."""


def formats(scratch: Path, start: float) -> None:
    def cells(runs: list[Measured]) -> tuple[str, str]:
        pace = runs[-1].result["rows"] / (runs[-1].seconds - start)
        return f"{pace:,.0f}", " → ".join(f"{run.megabytes:,.0f}" for run in runs)

    rows = []
    for size in (SMALL, LARGE):
        api.import_files(scratch / f"{size}", write_corpus(scratch, size), split="train")
    for name in writers():
        sizes = [SMALL] if name in SLOW else [SMALL, LARGE]
        out = [bagwise("export", scratch / f"{n}", scratch / f"{name}{n}", "--format", name) for n in sizes]
        back = [bagwise("import", scratch / f"{name}{n}-copy", scratch / f"{name}{n}") for n in sizes]
        assert back[-1].result["rows"] == out[-1].result["rows"]
        rows.append((name, *cells(back), *cells(out)))
    table(("Format", "Import, rows a second", "MB", "Export", "MB"), rows)


def labelling(scratch: Path) -> None:
    """Real NYT sentences, with their two entities replaced by those of a random fact, or of two."""
    rng, lines = (
        random.Random(0),
        [line.split(None, 5) for line in (DATA / "nyt10/train.txt").read_text("utf-8").splitlines()],
    )
    words = sorted(
        {word.capitalize() for line in lines for word in line[5].split() if word.isalpha() and len(word) > 4}
    )
    facts = [[" ".join(rng.sample(words, 2)) for _ in "ht"] for _ in range(FACTS)]
    (scratch / "facts.tsv").write_text(
        "head\trelation\ttail\n" + "".join(f"{h}\tr{n % 50}\t{t}\n" for n, (h, t) in enumerate(facts)), "utf-8"
    )
    with (scratch / "text.txt").open("w", encoding="utf-8") as text:
        for _, _, old_head, old_tail, _, sentence in rng.choices(lines, k=100_000):
            head, tail = rng.choice(facts) if rng.random() < 0.5 else (rng.choice(facts)[0], rng.choice(facts)[1])
            text.write(
                sentence.removesuffix("###END###").replace(old_head, head, 1).replace(old_tail, tail, 1) + "\n\n"
            )
    done = bagwise("label", scratch / "labelled", scratch / "facts.tsv", scratch / "text.txt")
    read, rows = done.result["read"], sum(done.result["rows"].values())
    print(f"Labelling {read:,} sentences against {FACTS:,} facts gave {rows:,} rows. Start included, it took")
    print(f"{done.seconds:.1f} s: {read / done.seconds:,.0f} a second, in {done.megabytes:,.0f} MB.")


def merging(scratch: Path) -> None:
    """The other annotator's decisions overlap a tenth of them, on which a fifth disagree."""
    ours, theirs = scratch / f"{LARGE}", Path(shutil.copytree(scratch / f"{LARGE}", scratch / "theirs"))
    for folder, name, count in ((theirs, "B", DECISIONS), (ours, "A", DECISIONS // 10)):
        with Project(folder, annotator=name) as project:
            found = project.corpus.all_sentences(count)
            project.decide((each, Choice("relations", (name if each.id % 5 == 0 else "r",))) for each in found)
    first, second = (bagwise("merge", ours, theirs) for _ in range(2))
    began = time.perf_counter()
    api.agreement(ours)
    print(f"Merging {first.result['added']:,} decisions: {first.seconds:.1f} s, and {second.seconds:.1f} s again.")
    print(f"Agreement afterwards: {time.perf_counter() - began:.1f} s.")


def main() -> None:
    require_data()
    with tempfile.TemporaryDirectory() as name:
        api.import_files(Path(name) / "tiny", write_corpus(Path(name), 100))
        start = min(bagwise("info", Path(name) / "tiny").seconds for _ in range(3))
        print(f"The program starts in {start:.1f} s.")
        formats(Path(name), start)
        labelling(Path(name))
        merging(Path(name))


if __name__ == "__main__":
    main()
