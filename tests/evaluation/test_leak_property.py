"""No held-out figure counts a pair or a text that its run learnt from, whatever is imported in between.

The oracle knows nothing of the product's hashes. It watches which sentences training reads, and takes their
entities and texts from numbers that the generator wrote into them.
"""

import re
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

from hypothesis import event, given, settings
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from core.engine.training import Trainer
from core.evaluation.judging.pool import Plan, make_pool
from core.evaluation.scoring import evaluate
from core.evaluation.truth import truth_for
from core.store.project import Project
from tests.evaluation.training import catch_up, train
from tests.helpers import THOROUGH, decide, sentences, write_lines

PAIRS = 90
STYLES = {"as is": str, "upper": str.upper, "spaced": lambda text: text.replace(" ", "  ")}


def line(pair, text, split, is_reversed, style, prefix):
    """Text n names the pairs n and n + 1, so most texts can come with other entities."""
    words = style(f"per{text} x{text % 3} town{text} and per{text + 1} y town{text + 1} text{text} .")
    if text >= 1000:
        words = style(f"per{pair} alone in town{pair} text{text} .")
    entities = []
    for name in (f"per{pair}", f"town{pair}"):
        match = re.search(rf"(?i)\b{name}\b", words)
        entities.append({"id": prefix + name, "name": match[0], "pos": match.span()})
    head, tail = reversed(entities) if is_reversed else entities
    return {"text": words, "h": head, "t": tail, "relation": ("born_in", "lives_in", "NA")[pair % 3], "split": split}


@st.composite
def imports(draw):
    """A cut of the pairs into splits, in which some sentences stray, are reversed, or are shared by two pairs."""
    rng = draw(st.randoms(use_true_random=True))
    splits = draw(st.sampled_from([("train", "train", "test"), ("train", "train", "dev", "test"), ("test",)]))
    straying = draw(st.sampled_from([0, 0.1, 0.6]))
    style = STYLES[draw(st.sampled_from(list(STYLES)))]
    prefix = draw(st.sampled_from(["", "kb:", "new/"]))
    own_texts = draw(st.sampled_from([1000, 2000]))
    lines = []
    for pair in rng.sample(range(1, 2 * PAIRS), PAIRS):
        home = rng.choice(splits)
        for text in rng.sample([pair - 1, pair, own_texts + pair, own_texts + 500 + pair], rng.randint(1, 2)):
            split = rng.choice(splits) if rng.random() < straying else home
            lines.append(line(pair, text, split, rng.random() < 0.3, style, prefix))
    return lines


def content(sentence):
    pair = frozenset(mention.name.lower() for mention in sentence.mentions)
    return {pair, re.search(r"text\d+", sentence.text.lower())[0]}


@contextmanager
def watching(folder, trained, selected):
    """Add to the two sets whatever a step of training, and the choice of an epoch, reads."""
    corpus = sentences(folder)
    gradients = Trainer.gradients
    with Project(folder) as project:
        decisions = project.decisions.all()
    copies = [each for each in corpus if each.key in decisions and decisions[each.key].choice.verdict == "reversed"]
    numbered = corpus + copies

    def watched(trainer, stage, step):
        trained.update(*(content(numbered[number]) for number in step.bags.members))
        selected.update(*(content(numbered[number]) for number in trainer.plan.dev.members))
        return gradients(trainer, stage, step)

    with patch.object(Trainer, "gradients", watched):
        yield


def check(folder, learnt):
    """Each run alone, and all together. `learnt` has each one's pairs and texts."""
    catch_up(folder)
    bags = defaultdict(set)
    for sentence in sentences(folder):
        if sentence.split == "test":
            bags[sentence.bag] |= content(sentence)
    with Project(folder) as project:
        for names in {*((name,) for name in learnt), tuple(learnt)}:
            seen = set().union(*(learnt[name] for name in names))
            unseen = {bag for bag, held in bags.items() if not held & seen}
            runs = [project.runs.get(name) for name in names]
            try:
                truth = truth_for(project, runs, "test", "distant")
            except BagwiseError as refusal:
                assert "too few for a held-out figure" in str(refusal) and len(unseen) < 20
                event("refused")
                continue
            event("left some out" if len(unseen) < len(bags) else "left none out")
            assert "held-out" in truth.protocol and set(truth.bags.tolist()) == unseen
            assert {fact.bag for fact in make_pool(project, Plan(names, 50)).facts} <= unseen
            if len(runs) == 1:
                assert evaluate(project, runs[0]).scored == len(unseen)


@settings(max_examples=300 if THOROUGH else 15)
@given(
    first=imports().filter(lambda lines: any(each["split"] == "train" for each in lines)),
    later=st.lists(st.tuples(imports(), st.booleans()), min_size=1, max_size=2),
    overlap=st.sampled_from(["auto", "keep"]),
    reversing=st.booleans(),
)
def test_no_held_out_figure_counts_what_its_run_learnt_from(tmp_path, first, later, overlap, reversing):
    folder = Path(mkdtemp(dir=tmp_path)) / "project"
    learnt = {}
    for step, (lines, replace) in enumerate([(first, False), *later]):
        api.import_files(folder, write_lines(folder.with_name(f"corpus{step}.jsonl"), lines), replace=replace)
        if step < 2:
            if reversing:
                keys = dict.fromkeys(each.key for each in sentences(folder)[::5])
                decide(folder, [{"id": key, "verdict": "reversed", "relations": ["born_in"]} for key in keys])
            trained, selected = set(), set()
            with watching(folder, trained, selected):
                train(folder, f"run{step}", "corrected", overlap=overlap, dev_share=0.25, soft_weight=0)
            learnt[f"run{step}"] = trained | selected
            assert overlap == "keep" or not trained & selected
        check(folder, learnt)
