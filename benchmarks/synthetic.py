"""A large corpus for timing, made by giving the NYT cut's sentences new entities."""

from pathlib import Path

import numpy as np

from benchmarks.common import DATA, require_data


def write_corpus(folder: Path, size: int, test_share: float = 0.2) -> list[Path]:
    """Train and test files in the NYT10 line format: 70% NA, mostly small bags, and a few of thousands."""
    require_data()
    by_label: dict[str, list[list[str]]] = {}
    for name in ("train", "test"):
        for line in (DATA / f"nyt10/{name}.txt").read_text("utf-8").splitlines():
            cells = line.replace("\t###END###", " ###END###").split("\t")
            if all(f" {entity} " in f" {cells[5]} " for entity in cells[2:4]):
                by_label.setdefault(cells[4], []).append(cells)
    positives = [label for label, rows in by_label.items() if label != "NA" for _ in rows]
    rng, lines, bag = np.random.default_rng(0), {"train": [], "test": []}, 0
    while (left := size - sum(map(len, lines.values()))) > 0:
        bag += 1
        label = "NA" if rng.random() < 0.7 else positives[rng.integers(len(positives))]
        split = "test" if rng.random() < test_share else "train"
        head, tail = (f"name{number}" for number in rng.choice(60_000, 2, replace=False))
        for number, row in enumerate(rng.integers(len(by_label[label]), size=min(rng.zipf(2.3), 5000, left))):
            _, _, old_head, old_tail, _, text = by_label[label][row]
            words = [{old_head: head, old_tail: tail}.get(word, word) for word in text.split()]
            lines[split].append(f"h{bag}\tt{bag}\t{head}\t{tail}\t{label}\t{number} {' '.join(words)}\n")
    for split, written in lines.items():
        (folder / f"{split}.txt").write_text("".join(written), "utf-8")
    return [folder / f"{split}.txt" for split in lines]
