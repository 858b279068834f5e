import gzip

import numpy as np
import pytest
import torch

from core import api
from core.domain.errors import BagwiseError
from core.engine.encoding.vectors import read_vectors
from core.engine.tasks import training_run
from core.evaluation.scoring import evaluate
from core.events import Epoch, Reporter
from core.jobs.training_requests import new_run, resumed_run
from core.metrics.noise import Flag, Status
from core.store.project import Project
from tests.helpers import DATA, births, decide, import_records, needs_data, record


def train(project, model="pcnn-att", labels="distant", reporter=None, **settings):
    """In this process, which spares each test the seconds that a worker takes to start."""
    job = new_run(project, model, None, labels, {"device": "cpu"} | settings)
    return training_run.train(project, job, project.folder / "staging", reporter or Reporter())


def weights(run):
    return run.info.checksums["weights.safetensors"], run.info.checksums["outputs/sentences.npy"]


@pytest.mark.parametrize(("model", "stop_in"), [("pcnn-att", 3), ("bgwa", 3), ("dcre", 2), ("dcre", 4), ("dcre", 5)])
def test_a_seed_repeats_exactly_even_when_stopped_and_resumed(sample, model, stop_in):
    with Project(sample) as project:
        whole = train(project, model, epochs=6, seed=3)
        events = []
        checks = []

        def stopping():  # three steps into the chosen epoch
            checks.append(sum(isinstance(event, Epoch) for event in events))
            return checks.count(stop_in - 1) > 3

        stopped = train(project, model, reporter=Reporter(events.append, stopping), epochs=6, seed=3)
        assert (stopped.info.status, len(stopped.info.epochs)) == ("stopped", stop_in - 1)
        resumed = training_run.train(project, resumed_run(project, stopped, None, {}), sample / "staging", Reporter())
        assert (weights(resumed), resumed.info.resumed_from) == (weights(whole), stopped.name)
        assert [epoch.loss for epoch in resumed.info.epochs] == [epoch.loss for epoch in whole.info.epochs]
        assert weights(train(project, model, epochs=6, seed=4)) != weights(whole)


def test_training_stops_early_and_keeps_the_best_epoch(sample):
    with Project(sample) as project:
        run = train(project, epochs=200, patience=2, dev_share=0.3)
        scores = [epoch.dev_auc for epoch in run.info.epochs]
        assert len(scores) == scores.index(max(scores)) + 3
        assert evaluate(project, run, "dev").auc == pytest.approx(max(scores), abs=1e-6)


def test_test_labels_change_no_weight_and_no_score(tmp_path):
    runs = []
    for label in ("born_in", "NA"):
        folder = tmp_path / label
        import_records(folder, births(60))
        import_records(folder, [line | {"relation": label} for line in births(9, first=60)], "test")
        decide(folder, [{"id": "s60", "relations": [label, f"only_{label}"]}])
        with Project(folder) as project:
            runs.append(train(project, "dcre", "corrected", epochs=4))
    for file in ("weights.safetensors", "clusters.safetensors", "outputs/scores.npy"):
        assert runs[0].info.checksums[file] == runs[1].info.checksums[file]


def test_dcre_stores_a_label_a_confidence_and_a_status_for_each_sentence(opened):
    run = opened.runs.get("dcre")
    sentences = run.outputs.sentences
    items = run.outputs.items
    assert len(sentences) == 450 and (sentences["suggestion"] >= 0).mean() > 0.9
    assert (sentences["confidence"][sentences["suggestion"] >= 0] > 0).all()
    assert set(items["status"]) == {Status.VALID, Status.IGNORED, Status.NOISY}
    bags = set(zip(sentences["bag"][items["sentence"]], items["label"]))
    assert (items["status"] == Status.VALID).sum() == len(bags)
    assert (items["status"][items["relabelled"]] == Status.NOISY).all()
    assert [epoch.stage for epoch in run.info.epochs][::9] == ["pre-training", "relabelling"]


@pytest.mark.parametrize("weight", [0, 0.6])
def test_the_scaled_loss_weighs_relabelled_sentences_by_confidence(sample, weight):
    with Project(sample) as project:
        job = new_run(project, "dcre", None, "distant", {"epochs": 4, "relabel_weight": weight})
        _, trainer = training_run.prepare(
            project, project.corpus.summary(), job, project.folder / "staging", Reporter()
        )
    trainer.run()
    examples, counts = trainer.objective.relabelled(np.random.default_rng(0))
    valid = counts["valid"]
    extra = examples.weights[counts["valid"] :]
    assert valid == len(trainer.plan.distant.labels) and (examples.weights[:valid] == 1).all()
    assert counts["relabelled"] > 0 and len(extra) == (counts["relabelled"] if weight else 0)
    assert ((extra > 0) & (extra < weight)).all() and (examples.labels[valid:] != 0).all()


def test_corrections_change_what_the_model_says(folder):
    wrong = [record(f"P{n} died in C{n} .", f"P{n}", f"C{n}", "born_in", id=f"d{n}") for n in range(100, 130)]
    import_records(folder, births(60) + wrong[:20])
    import_records(folder, wrong[20:], "test")
    decide(folder, [{"id": line["id"], "relations": ["died_in"]} for line in wrong[:20]])
    with Project(folder) as project:
        before, after = (train(project, labels=labels, epochs=8, dev_share=0) for labels in ("distant", "corrected"))
        assert {before.relations[r] for r in before.outputs.sentences["suggestion"][-10:]} == {"born_in"}
        assert {after.relations[r] for r in after.outputs.sentences["suggestion"][-10:]} == {"died_in"}
        assert len(after.decisions()) == 20


def test_scenario_7_nested_names_and_chinese_train_with_their_spans(folder):
    rows = [
        record("北京大学在北京", (0, 4), (5, 7), "in"),
        record("York University is in York", (0, 15), (22, 26), "in"),
    ]
    result = import_records(folder, [*rows, rows[1] | {"t": {"name": "Toronto"}}])
    assert [(problem.line, problem.cause) for problem in result.problems] == [
        (3, "the entity 'Toronto' is not in the sentence")
    ]
    with Project(folder) as project:
        job = new_run(project, "dcre", None, "distant", {"epochs": 2})
        batch = training_run.prepare(project, project.corpus.summary(), job, project.folder / "staging", Reporter())[
            1
        ].objective.inputs.batch(np.arange(2))
        assert train(project, "dcre", epochs=2).info.status == "finished"
    assert batch.source[batch.distances[0] == 128].tolist() == [0, 1, 2, 3, 0, 1]
    assert batch.source[batch.distances[1] == 128].tolist() == [5, 6, 4]


def test_scenario_12_a_new_relation_adds_a_class_and_leaves_old_runs_alone(opened):
    old = opened.runs.get("att").relations
    before = api.suspects(opened.folder, run="att", split="test")
    decide(opened.folder, [{"id": api.suspects(opened.folder, split="train", top=1)[0].id, "relations": ["admires"]}])
    assert train(opened, labels="corrected", epochs=1).relations == (*old, "admires")
    assert opened.runs.get("att").relations == old
    assert api.suspects(opened.folder, run="att", split="test") == before


@pytest.mark.parametrize("model", ["dcre", "pcnn-att"])
def test_scenario_14_a_relation_with_one_example_is_unchecked(folder, model):
    import_records(folder, [*births(60), record("A wed B", "A", "B", "rare")])
    with Project(folder) as project:
        run = train(project, model, epochs=4, dev_share=0)
    assert (run.outputs.items["flag"] == Flag.UNCHECKED).nonzero()[0].tolist() == [60]
    assert sum("rare" in notice for notice in run.info.notices) == 1
    assert run.relations.index("rare") not in run.outputs.sentences["suggestion"]


@pytest.mark.parametrize(("name", "header"), [("glove.txt", ""), ("word2vec.txt.gz", "4 3\r\n")])
def test_word_vectors_start_from_the_users_file(tmp_path, folder, name, header):
    content = f"{header}Born 9 9 9\r\nborn 1 2 3 \r\n. . . 5 5 5\nVisited 0 0 4\n".encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    loaded = read_vectors(tmp_path / name, {"born", "visited", "."}, Reporter())
    assert {word: vector.tolist() for word, vector in loaded.items()} == {"born": [1, 2, 3], "visited": [0, 0, 4]}
    import_records(folder, births(9))
    with Project(folder) as project:
        job = new_run(project, "cnn-ave", None, "distant", {"vectors": str(tmp_path / name)})
        encoder = training_run.prepare(project, project.corpus.summary(), job, project.folder / "staging", Reporter())[
            1
        ].model.encoder
    vector = encoder.words[encoder.vocabulary.index("born")]
    torch.testing.assert_close(vector / vector[0], torch.tensor([1.0, 2, 3], device=vector.device))


@pytest.mark.parametrize(
    ("content", "cause"), [("a 1 2\nb 1\n", "line 2: expected"), ("a 1 nan\n", "line 1"), ("z 1 2\n", "none of the")]
)
def test_a_bad_vector_file_names_its_line(tmp_path, content, cause):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(BagwiseError, match=cause):
        read_vectors(tmp_path / "v.txt", {"a", "b"}, Reporter())


@needs_data
def test_the_defaults_reach_the_published_level_on_gids(folder):
    api.import_files(folder, [DATA / "gids" / "train.tsv", DATA / "gids" / "test.tsv"])
    with Project(folder) as project:
        assert evaluate(project, train(project)).auc > 0.84
