import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from core import api
from core.api.workbench.sample import create_sample
from core.store.project import Project
from core.worker.main import give_way

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if "PYTEST_XDIST_WORKER" in os.environ:  # else one test would starve another's background job
    os.environ["OMP_NUM_THREADS"] = "1"
    give_way()
settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("BAGWISE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BAGWISE_ANNOTATOR", "tester")
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", "no_such_model")
    monkeypatch.setenv("BAGWISE_ENTAILMENT_MODEL", "no_such_model")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def folder(tmp_path):
    """Where a project may be made."""
    return tmp_path / "project"


@pytest.fixture
def sample(folder):
    return create_sample(folder)


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    folder = create_sample(tmp_path_factory.mktemp("trained") / "project")
    api.train(folder, "pcnn-ave", "ave", epochs=3, device="cpu")
    api.train(folder, "pcnn-att", "att", epochs=8, device="cpu")
    api.train(folder, "dcre", "dcre", epochs=10, device="cpu")
    return folder


@pytest.fixture
def trained(trained_once, folder):
    """The sample with the runs `ave`, `att` and `dcre`."""
    return shutil.copytree(trained_once, folder)


@pytest.fixture
def opened(trained):
    with Project(trained) as project:
        yield project


@pytest.fixture(scope="session")
def tiny_entailment(tmp_path_factory):
    """A real transformers model with random weights: its answers mean nothing, and it needs no download."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "was", "born", "died", "in", "once", "visited"]
    labels = {0: "neutral", 1: "ENTAILMENT"}
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    model = BertForSequenceClassification(
        BertConfig(vocab_size=len(words), id2label=labels, initializer_range=0.5, **sizes)
    )
    model.save_pretrained(path := tmp_path_factory.mktemp("entailment"))
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(path)
    return str(path)


@pytest.fixture(scope="session")
def tiny_gpt(tmp_path_factory, tiny_entailment):
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, set_seed

    set_seed(0)
    config = GPT2Config(vocab_size=10, n_embd=16, n_layer=1, n_head=2, bos_token_id=2, eos_token_id=3)
    GPT2LMHeadModel(config).save_pretrained(path := tmp_path_factory.mktemp("gpt"))
    AutoTokenizer.from_pretrained(tiny_entailment).save_pretrained(path)
    return str(path)


@pytest.fixture(scope="session")
def tiny_parser(tmp_path_factory):
    """A real spaCy pipeline with an untrained parser: its trees are well formed, and need no download."""
    import spacy
    from spacy.training import Example

    nlp = spacy.blank("en")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    example = Example.from_dict(nlp.make_doc("a b c"), {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "dobj"]})
    nlp.initialize(lambda: [example])
    names = [("PERSON", "^P[0-9]+$"), ("GPE", "^C[0-9]+$")]
    nlp.add_pipe("sentencizer", first=True)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": a, "pattern": [{"TEXT": {"REGEX": b}}]} for a, b in names])
    nlp.meta.update(name="tiny", version="1.0.0")
    nlp.to_disk(path := tmp_path_factory.mktemp("parser"))
    return str(path)
