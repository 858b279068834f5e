"""Every preset from files to a published run, and what is done with such runs."""

import json
import subprocess
import sys

import numpy as np
import pytest

from core import api
from core.config.presets import PRESETS, preset
from core.domain.errors import BagwiseError
from core.domain.records import RELATED, Choice
from core.engine.tasks import cross_validation, extracting, finding
from core.evaluation.scoring import evaluate
from core.events import Reporter
from core.jobs.find_requests import define
from core.jobs.specs import CrossValidateJob, PredictJob
from core.metrics.noise import Status
from core.runs.opinions import supporting
from core.store.project import Project
from tests.engine.test_model import DEVICES
from tests.engine.test_training import train
from tests.helpers import (
    BAGWISE,
    bagwise,
    births,
    documents,
    import_records,
    inject,
    noisy,
    parsed,
    record,
    sentences,
    triples,
    write_json,
    write_lines,
)

SMALL = {"hidden_size": 24, "context_size": 12, "learning_rate": 0.01}


@pytest.fixture
def small(tiny_entailment, tiny_gpt):
    def settings(model):
        folder = tiny_gpt if model == "distre" else tiny_entailment
        tuned = {"pretrained": folder, "pretrained_rate": 2e-4, "learning_rate": 0.01, "episodes": 15}
        return (
            tuned
            if model in ("distre", "bert-cls", "bert-entity", "proto")
            else {}
            if "cnn" in model or model == "dcre"
            else SMALL
        )

    return settings


def predict(project, run, tmp_path, *lines):
    return extracting.predict(project, PredictJob(run.name, str(write_lines(tmp_path / "new.txt", lines))), Reporter())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", [name for name in PRESETS if name != "doc-bilstm"])
def test_every_preset_learns_and_reloads(folder, model, device, small):
    import_records(folder, parsed(noisy(150, 0)))
    import_records(folder, parsed(noisy(30, 0, first=150)), "test")
    with Project(folder) as project:
        run = train(project, model, epochs=6, device=device, **small(model))
        assert evaluate(project, run).accuracy == 1
        reloaded = extracting.Extractor(project, run)
        test = sentences(folder)[150:]
        inputs = reloaded.model.encoder.prepare(
            reloaded.model.encoder.read(reloaded.annotator(test), run.info.settings)
        )
        again = reloaded.model.readings(inputs, np.arange(30)).logits.softmax(1).cpu().numpy()
    assert again == pytest.approx(run.outputs.probabilities[150:], abs=0.03)
    assert run.info.device.startswith(device)
    assert run.info.evidence and run.outputs.evidence.any()
    assert run.info.pretrained == small(model).get("pretrained")


@pytest.mark.parametrize("device", DEVICES)
def test_the_document_model_finds_facts_and_their_evidence(folder, tmp_path, device, tiny_parser, monkeypatch):
    known = documents(1, first=1)[0] | {"title": "Again"}
    known["sents"].append(["Once", "more", "."])
    for split, records in (("train", documents(80)), ("dev", documents(10, 80)), ("test", [*documents(9, 90), known])):
        api.import_files(folder, write_json(tmp_path / f"{split}.json", records))
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    with Project(folder) as project:
        run = train(project, "doc-bilstm", epochs=8, device=device, **SMALL)
        scores = evaluate(project, run)
        (extraction,) = predict(project, run, tmp_path, "<e1>P7</e1> was born in <e2>C9</e2> .")
    assert (scores.micro_f1, scores.ign_f1, scores.facts) == (1, 1, 10)
    assert "best threshold on dev" in scores.protocol
    facts = [each.id - 1 for each in sentences(folder) if each.split == "test" and each.labels == ("born_in",)]
    assert {next(iter(supporting(each))) for each in run.outputs.extras["support"][facts]} == {1}
    assert (extraction.head, extraction.tail) == ("P7", "C9")


@pytest.mark.parametrize("encoder", ["reside", "c-gcn", "gs-lstm", "bert-entity"])
def test_dcre_works_over_any_encoder(folder, encoder, small):
    lines = noisy(90, 0)
    lines += [record(f"P{n} once visited C{n} .", f"P{n}", f"C{n}", "born_in") for n in range(0, 45, 3)]
    import_records(folder, parsed(lines))
    with Project(folder) as project:
        run = train(project, "dcre", encoder=encoder, epochs=20, dev_share=0, **small(encoder))
    assert run.info.epochs[-1].stage == "relabelling"
    assert (run.outputs.items["status"][90:] == Status.NOISY).mean() > 0.8


def test_three_entities_train_in_two_classes_and_cross_validate(folder, tmp_path):
    files = [write_json(tmp_path / f"fold{n}.json", triples(31, 30 * n)) for n in range(3)]
    api.import_files(folder, files)
    with Project(folder) as project:
        settings = preset("gs-lstm-pa", SMALL | {"epochs": 5, "device": "cpu"}, by_sentence=True)
        by_file, by_text = (
            cross_validation.cross_validate(project, CrossValidateJob("", settings, by, 3), Reporter())
            for by in ("file", "text")
        )
        run = train(project, "pcnn-att", classes="two", epochs=6, dev_share=0.3, adversarial=0)
        assert (run.relations, evaluate(project, run).accuracy) == (("NA", RELATED), 1)
        with pytest.raises(BagwiseError, match="Say which one"):
            project.decide([(sentences(folder)[0], Choice("relations", (RELATED,)))])
        (extraction,) = predict(project, run, tmp_path, "<e2>g</e2> has <e3>m</e3> . it ignores <e1>d</e1>")
        with pytest.raises(BagwiseError, match=r"line 1: the run reads 3 entities, and 2 are marked"):
            predict(project, run, tmp_path, "[g] has [m]")
    assert (extraction.head, extraction.tail, extraction.third, extraction.relation) == ("d", "g", "m", "NA")
    assert [(fold.instances, fold.shared) for fold in by_file.folds] == [(31, 1), (31, 2), (31, 1)]
    assert (sum(fold.instances for fold in by_text.folds), {fold.shared for fold in by_text.folds}) == (93, {0})
    assert min(by_file.accuracy, by_text.accuracy) > 0.9
    assert api.info(folder).runs == 1


def test_few_shot_accuracy_is_on_relations_that_training_never_saw(folder):
    lines = [record(f"P{n} x{n % 16} y{n % 16} C{n}", f"P{n}", f"C{n}", f"r{n % 16}") for n in range(160)]
    import_records(folder, lines)
    with Project(folder) as project:
        vectors = folder / "vectors.txt"
        draws = np.random.default_rng(0).normal(size=(16, 20)).round(2)
        vectors.write_text("".join(f"x{n} {' '.join(map(str, row))}\n" for n, row in enumerate(draws)))
        run = train(project, "proto", encoder="cnn", vectors=str(vectors), epochs=2, episodes=5)
        evaluation = evaluate(project, run)
        three = evaluate(project, run, episode=(3, 2))
    assert len(run.info.unchecked) == 1 + 5 + 3
    assert (evaluation.auc, list(evaluation.few_shot), evaluation.scored) == (
        None,
        ["5-way 1-shot", "5-way 5-shot"],
        50,
    )
    assert evaluation.accuracy == evaluation.few_shot["5-way 1-shot"] > 0.9
    assert list(three.few_shot) == ["3-way 2-shot"]


def test_a_relation_is_found_from_an_example_and_rejections_count(folder):
    import_records(folder, noisy(90, 0))
    with Project(folder) as project:
        train(project, epochs=5)
        job = define(project, "perished", ["[P1] died in [C4] ."], None)
        first = finding.find(project, job, Reporter())
        stored = sentences(folder)
        assert {stored[id_ - 1].labels for id_ in first.sentences[:30]} == {("died_in",)}
        taken = stored[first.sentences[0] - 1]
        refused = stored[first.sentences[-1] - 1]
        project.decide([(taken, Choice("relations", ("perished",))), (refused, Choice())])
        second = finding.find(project, define(project, "perished", None, None), Reporter())
        assert "perished" in project.relations()
        with pytest.raises(BagwiseError, match="mark 2 entities"):
            define(project, "perished", ["no marks"], None)
    assert (second.examples, second.rejected, len(second.sentences)) == (2, [refused.id], 88)


def test_predict_finds_entities_and_takes_marked_ones(folder, tmp_path, tiny_parser, monkeypatch):
    import_records(folder, births(150))
    api.train(folder, "pcnn-att", "run", epochs=6, device="cpu")
    text = write_lines(tmp_path / "new.txt", ["📉 <e1>P1</e1> was born in <e2>C1</e2> .", "", "[P2] visited [C2] ."])
    done = bagwise("predict", folder, "run", text, "--json")
    extracted = [
        (e["line"], e["head"], e["tail"], e["relation"], e["spans"]) for e in map(json.loads, done.stdout.splitlines())
    ]
    assert extracted[:2] == [(1, "P1", "C1", "born_in", [[2, 4], [17, 19]]), (3, "P2", "C2", "NA", [[0, 2], [11, 13]])]
    assert [each[1] for each in extracted] == ["P1", "P2", "C2"]
    with Project(folder) as project:
        run = project.runs.get("run")
        with pytest.raises(BagwiseError, match=r"Mark the entities.*not installed"):
            predict(project, run, tmp_path, "P3 was born in C3 .")
        monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
        unlabelled = {key: value for key, value in births(1)[0].items() if key != "relation"}
        assert predict(project, run, tmp_path, unlabelled)[0].relation == "born_in"
        assert {(e.head, e.tail) for e in predict(project, run, tmp_path, "P3 C3")} == {("P3", "C3"), ("C3", "P3")}


def test_a_model_computes_what_the_data_lacks_or_refuses_before_training(folder, tiny_parser, monkeypatch):
    import_records(folder, births(30))
    for model, settings, cause in (
        ("c-gcn", {}, "needs dependency trees, and 30 sentences have none"),
        ("doc-bilstm", {}, "reads whole documents"),
        ("c-aggcn", {"hidden_size": 50}, "hidden_size"),
        ("bgwa", {"pretrained": "bert"}, "uses no pretrained model"),
        ("bgwa", {"types": "absent.json"}, "no such file of entity types"),
    ):
        with pytest.raises(BagwiseError, match=cause):
            api.train(folder, model, **settings)
    assert api.info(folder).run_status == {}
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    with Project(folder) as project:
        run = train(project, "reside", epochs=1, **SMALL)
        assert project.parses.count() == 30
    assert json.loads((run.folder / "vocabulary.json").read_bytes())["types"] == ["", "location", "person"]


def test_reside_reads_its_side_information(folder, tmp_path):
    import_records(folder, parsed(noisy(60, 0)))
    types = write_json(tmp_path / "types.json", {"p0": ["/person/artist", "/person", "/title"]})
    aliases = write_json(tmp_path / "aliases.json", {"born_in": ["was born in"], "died_in": ["died in"]})
    with Project(folder) as project:
        run = train(project, "reside", epochs=1, dev_share=0, types=str(types), aliases=str(aliases), **SMALL)
        with pytest.raises(BagwiseError, match="aliases for none of the corpus's relations"):
            train(project, "reside", aliases=str(types))
        types.unlink()
        reloaded = extracting.Extractor(project, run)
        encoder = reloaded.model.encoder
        features = encoder.prepare(encoder.read(reloaded.annotator(sentences(folder)[:2]), run.info.settings)).features
    assert encoder.vocabulary.types == ["", "city", "person", "title"]
    assert features.tolist() == [[1, 0, 0, 0, 0.5, 0.5, 0, 1, 0, 0], [0, 1, 0, 0, 1, 0, 0, 1, 0, 0]]


def test_a_failed_download_says_what_to_do_and_harms_nothing(folder):
    import_records(folder, births(30))
    done = bagwise("train", folder, "--model", "bert-entity", "--set", "pretrained=no-such/model")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Downloading" in done.stderr and "pretrained=FOLDER" in done.stderr
    assert (api.info(folder).runs, api.check(folder).ok) == (0, True)


def test_two_processes_train_one_model_together(folder, tmp_path, monkeypatch, small):
    import_records(folder, noisy(150, 0))
    spy = f"""
import os
from core.engine.training import Trainer
run, each = Trainer.run, Trainer._pass
def passing(self, stage, steps):
    self.first = steps[0].bags.members.tolist()
    return each(self, stage, steps)
def running(self):
    finished = run(self)
    total = sum(float(weight.double().sum()) for weight in self.model.state_dict().values())
    open({str(tmp_path)!r} + "/rank" + os.environ["RANK"], "w").write(repr([total, self.first]))
    return finished
Trainer.run, Trainer._pass = running, passing
"""
    inject(tmp_path, monkeypatch, f"import sys\nif 'RANK' in __import__('os').environ:\n    exec({spy!r}, {{}})")
    settings = [f"--set={key}={value}" for key, value in small("bert-entity").items()]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    command = [
        *launcher,
        BAGWISE[1],
        "train",
        str(folder),
        "--model=bert-entity",
        "--epochs=6",
        "--device=cpu",
        "--json",
    ]
    done = subprocess.run(command + settings, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    first, second = (json.loads((tmp_path / f"rank{n}").read_text()) for n in (0, 1))
    assert first[0] == second[0] and not set(first[1]) & set(second[1])
    assert list(api.info(folder).run_status) == [json.loads(done.stdout)["run"]]
    assert api.evaluate(folder, "bert-entity-1").accuracy == 1
