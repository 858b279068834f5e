"""A seeded corpus with the shape of the whole NYT10, made from the NYT cut's sentences."""

import random
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import DATA, require_data
from core.formats.relation_list import read_relations

LARGEST_BAG, CHANGED_WORDS = 5000, 3


def _templates() -> tuple[dict[str, list[list[str]]], list[str]]:
    """Each label's sentences, with marks in place of their entities; and the words of the entities' names."""
    templates, names = defaultdict(list), set()
    for name in ("train", "test"):
        for line in (DATA / f"nyt10/{name}.txt").read_text("utf-8").splitlines():
            _, _, head, tail, label, text = line.replace("\t###END###", " ###END###").split("\t")
            if head != tail and {head, tail} <= set(words := text.split()[:-1]):
                templates[label].append([{head: "\1", tail: "\2"}.get(word, word) for word in words])
                names.update(f"{head}_{tail}".split("_"))
    return templates, sorted(name for name in names if name.isalpha())


def write_corpus(folder: Path, size: int, test_share: float = 0.2) -> list[Path]:
    """Train and test files in NYT10's line format: 53 labels, three quarters NA, and bags from 1 to 5,000.

    Entities get new names, and a few words of each sentence become rarer ones, so that both kinds of vocabulary
    grow with the corpus. A label that the cut lacks borrows NA's sentences, with its name put in.
    """
    require_data()
    (templates, parts), rng = _templates(), random.Random(0)
    labels = read_relations(DATA / "nyt10/relation2id.txt")[1:53]
    shares = [len(templates.get(label, ())) + 20 for label in labels]
    common = sorted({word for each in templates.values() for words in each for word in words if word.isalpha()})
    entities, written, pairs = int(95 * size**0.5), 0, set()

    def name(number: int) -> str:
        return f"{parts[number % len(parts)]}_{parts[(number // len(parts) * 7919 + number) % len(parts)]}"

    def rare_word() -> str:
        number = int(rng.paretovariate(0.8) * 3000)
        return common[number % len(common)] + ("" if number < len(common) else f"{number // len(common):x}")

    paths = {split: folder / f"{split}.txt" for split in ("train", "test")}
    with ExitStack() as stack:
        files = {split: stack.enter_context(path.open("w", encoding="utf-8")) for split, path in paths.items()}
        while written < size:
            bag, pair = len(pairs), tuple(int(entities * rng.random() ** 2) for _ in "ht")
            if pair[0] == pair[1] or pair in pairs:
                continue
            pairs.add(pair)
            is_fact = bag <= len(labels) or rng.random() < 0.08
            label = (labels[bag] if bag < len(labels) else rng.choices(labels, shares)[0]) if is_fact else "NA"
            sentences = min(int(rng.paretovariate(1.15 if is_fact else 2.3)) if bag else size // 100 + 1, LARGEST_BAG)
            cue = [] if label in templates else label.rpartition("/")[2].split("_")
            (head, tail), file = map(name, pair), files["test" if bag and rng.random() < test_share else "train"]
            for words in map(
                list, rng.choices(templates.get(label) or templates["NA"], k=min(sentences, size - written))
            ):
                for place in rng.choices(range(len(words)), k=CHANGED_WORDS):
                    words[place] = rare_word() if words[place].isalpha() else words[place]
                text = " ".join([*cue, *words]).replace("\1", head).replace("\2", tail)
                file.write(f"e{pair[0]}\te{pair[1]}\t{head}\t{tail}\t{label}\t{text} ###END###\n")
                written += 1
    return list(paths.values())
