import numpy as np
import pytest
import torch

from core import api
from core.config.settings import Settings
from core.domain.errors import Stopped
from core.engine import entailment
from core.engine.device import choose_hardware
from core.engine.tasks import ranking
from core.events import Reporter
from core.jobs.specs import RankJob
from core.store.project import Project
from core.suspects.features import Premise
from core.suspects.signals import load_signals
from tests.helpers import decide, import_records, noisy, record

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


class Literal:
    """Stands in for a trained model: a hypothesis is entailed if the premise spells it out."""

    def __init__(self):
        self.asked = []

    def entail(self, pairs):
        self.asked += pairs
        return np.array([[5 if hypothesis[:-1] in premise else -5, 0, 1] for premise, hypothesis in pairs], float)

    def embed(self, premises):
        return np.array([[len(each.text.split()), 1] for each in premises], float)


@pytest.fixture
def rank(monkeypatch, tmp_path, tiny_entailment):
    """Runs the job in this process with `Literal`, and returns what that was asked."""
    monkeypatch.setenv("BAGWISE_ENTAILMENT_MODEL", tiny_entailment)

    def run(folder, stop_after=None, **options):
        model = Literal()
        monkeypatch.setattr(entailment, "Entailment", lambda *_: model)
        reporter = Reporter(stopping=lambda: stop_after is not None and len(model.asked) >= stop_after)
        with Project(folder) as project:
            ranking.rank(project, RankJob(**options), tmp_path / "staging", reporter)
        return model.asked

    return run


@pytest.mark.parametrize("device", DEVICES)
def test_a_batch_gives_what_each_text_gives_alone(tiny_entailment, device):
    model = entailment.Entailment(tiny_entailment, choose_hardware(Settings(device=device, precision="float32")))
    texts = ["A was born in B", "A once visited once visited B", "A died B", "A " + "in " * 400 + "B"]
    pairs = [(text, "A died in B") for text in texts]
    premises = [Premise(text, [(0, 1), (len(text) - 1, len(text))]) for text in texts]
    for ask, questions in ((model.entail, pairs), (model.embed, premises)):
        assert ask(questions) == pytest.approx(np.concatenate([ask([each]) for each in questions]), abs=1e-3)
    plain = model.model(**model.tokenizer(*pairs[0], return_tensors="pt").to(device)).logits.softmax(1)[0, 1].item()
    assert 1 / (1 + np.exp(-model.entail(pairs)[0, 0])) == pytest.approx(plain, abs=1e-4)


def test_the_worker_refines_with_transformers_and_spacy(sample, monkeypatch, tiny_entailment, tiny_parser):
    api.suspects(sample, top=1)
    monkeypatch.setenv("BAGWISE_ENTAILMENT_MODEL", tiny_entailment)
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    assert len(api.suspects(sample)) == 464
    with Project(sample) as project:
        signals = load_signals(project)
    assert (signals.about.read, signals.about.missing) == (450, []) and (signals.sentences["path"] >= 0).all()
    assert np.isfinite(signals.items["entailed"]).all()


def test_entailment_finds_unstated_reversed_and_missed_relations(folder, rank):
    def pair(n, *templates, label="born_in"):
        return [
            record(text.format(f"P{n}", f"C{n}"), f"P{n}", f"C{n}", label, id=f"{n}-{k}")
            for k, text in enumerate(templates)
        ]

    lines = [line for n in range(30) for line in pair(n, "{} was born in {} .", "So {} was born in {} .")]
    lines += [line for n in range(30, 60) for line in pair(n, "{} met {} .", "So {} met {} .", label="NA")]
    lines += (
        pair(60, "{} was not in {} .") + pair(61, "{1} was born in {0} .") + pair(62, "{} was born in {} .", label="NA")
    )
    import_records(folder, lines)
    rank(folder)
    by_id = {s.id: s for s in api.suspects(folder, top=3)}
    assert by_id["60-0"].suggestion == "NA" and "Does not say “P60 was born in C60.”" in by_id["60-0"].reason
    assert by_id["61-0"].reversed and "the other way round" in by_id["61-0"].reason
    assert by_id["62-0"].suggestion == "born_in" and "Says “P62 was born in C62.”" in by_id["62-0"].reason


def test_a_name_that_points_the_other_way_is_turned(folder, rank):
    import_records(folder, [record(f"P{n} is the mayor of C{n} .", f"P{n}", f"C{n}", "mayor") for n in range(20)])
    assert api.hypotheses(folder) == {"mayor": "{tail} is the mayor of {head}."}
    rank(folder)
    assert api.hypotheses(folder) == {"mayor": "{head} is the mayor of {tail}."}


def test_reading_resumes_and_an_edit_reads_only_its_own_relation(folder, rank, monkeypatch):
    monkeypatch.setattr("core.suspects.entailment.PART", 20)
    import_records(folder, noisy(300))
    with pytest.raises(Stopped):
        rank(folder, stop_after=300)
    assert len(api.suspects(folder, quick=True)) == 300
    with Project(folder) as project:
        kept = project.readings.db.value("SELECT count(*) FROM readings")
    assert kept > 300 and 0 < len(rank(folder)) < 400 and rank(folder) == []
    api.hypotheses(folder, "died_in", "{Head} perished in {tail}.")
    asked = rank(folder)
    assert sum(" perished in " in hypothesis for _, hypothesis in asked) > 0.8 * len(asked) > 0


def test_what_there_is_no_time_to_read_is_distilled(folder, rank):
    records = noisy(1500)
    import_records(folder, records)
    rank(folder, read=600)
    with Project(folder) as project:
        signals = load_signals(project)
    unread = (signals.items["vector"] < 0) & (signals.items["label"] > 0)
    right = np.array([line["truth"] == line["relation"] for line in records])
    assert signals.about.read == 600 and signals.about.agreement > 0.8 and unread.sum() > 500
    assert (signals.items["vector"][~right] >= 0).all(), "the suspects are read first"
    assert ((signals.items["entailed"] > 0) == right)[unread].mean() > 0.95


def weights(folder, run):
    return (folder / "runs" / run / "weights.safetensors").read_bytes()


def test_soft_weights_carry_decisions_to_undecided_sentences_and_nothing_held_out_reaches_them(folder):
    verbs = ["was born in", "flew to", "met"]
    lines = [
        record(f"P{n} {verbs[n % 3]} C{n} .", f"P{n}", f"C{n}", "NA" if n % 3 == 2 else "born_in", id=n)
        for n in range(420)
    ]
    for split, part in (("train", lines[:300]), ("dev", lines[300:330]), ("test", lines[330:])):
        import_records(folder, part, split)
    truth = [{"id": n, "relations": ["born_in"] if n % 3 == 0 else []} for n in range(420)]
    decide(folder, truth[:60])
    options = {"labels": "corrected", "epochs": 4, "device": "cpu"}
    first = api.train(folder, "pcnn-att", "soft", control=True, **options)
    assert first.before_and_after is None and "Label a sample blind" in first.notices[-1]
    api.train(folder, "pcnn-att", "plain", soft_weight=0, **options)

    decide(folder, [{"id": n, "relations": []} for n in range(300, 330)])
    decide(folder, truth[330:], blind=True)
    again = api.train(folder, "pcnn-att", "again", control=True, **options)
    assert weights(folder, "again") == weights(folder, "soft")
    assert (again.before_and_after.after.against, again.before_and_after.after.scored) == ("gold", 90)
    with Project(folder) as project:
        soft, plain = (project.runs.get(name).outputs.probabilities[331::3, 1].mean() for name in ("soft", "plain"))
    assert soft < 0.5 < plain, "one who flew there was not born there"
