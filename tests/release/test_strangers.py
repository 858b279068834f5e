"""Someone else's project or run executes nothing, and nothing calls the network unasked."""

import json
import pickle
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from core import api
from core.config.bundled import SAMPLE
from tests.helpers import bagwise, births, import_records, inject, write_lines


class Payload:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


def reseal(run):
    """As anyone can who hands over a run."""
    info = json.loads((run / "run.json").read_bytes())
    info["checksums"] = {name: sha256((run / name).read_bytes()).hexdigest() for name in info["checksums"]}
    (run / "run.json").write_text(json.dumps(info))


@pytest.mark.parametrize("name", ["outputs/scores.npy", "weights.safetensors"])
def test_a_pickle_in_a_run_is_never_loaded(trained, tmp_path, name):
    path, payload = trained / "runs" / "att" / name, Payload(tmp_path / "mark")
    np.save(path, np.array([payload])) if name.endswith("npy") else path.write_bytes(pickle.dumps(payload))
    reseal(trained / "runs" / "att")
    import_records(trained, births(2), "test")
    with pytest.raises(api.BagwiseError, match="damaged"):
        api.evaluate(trained, "att")
    assert not payload.mark.exists()


def test_code_beside_a_project_or_in_its_pretrained_model_is_never_run(folder, tmp_path, tiny_entailment, monkeypatch):
    import_records(folder, births(30))
    api.train(folder, "bert-entity", "run", pretrained=tiny_entailment, epochs=1)
    code, model = f"open({str(tmp_path / 'mark')!r}, 'w')", folder / "runs" / "run" / "pretrained"
    for path in (model / "own.py", folder / "torch.py", folder / "sitecustomize.py"):
        path.write_text(code)
    for name, classes in (
        ("config", {"AutoConfig": "own.A", "AutoModel": "own.B"}),
        ("tokenizer_config", {"AutoTokenizer": ["own.C", None]}),
    ):
        given = json.loads((model / f"{name}.json").read_bytes())
        (model / f"{name}.json").write_text(json.dumps(given | {"auto_map": classes}))
    reseal(model.parent)
    monkeypatch.chdir(folder)
    assert len(api.predict(folder, "run", write_lines(tmp_path / "new.txt", ["[P1] was born in [C1] ."]))) == 2
    assert not (tmp_path / "mark").exists()


def test_the_whole_loop_makes_no_network_call(folder, tmp_path, monkeypatch, tiny_entailment, tiny_parser):
    """An audit hook in every worker records any attempt, and refuses it."""
    calls, started = tmp_path / "calls", tmp_path / "started"
    hook = f"""
import sys
open({str(started)!r}, "a").write(repr(sys.orig_argv) + "\\n")
def hook(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        open({str(calls)!r}, "a").write(event)
        raise OSError("no network")
sys.addaudithook(hook)
"""
    inject(tmp_path, monkeypatch, hook, everywhere=True)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("BAGWISE_ENTAILMENT_MODEL", tiny_entailment)
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    for command, *rest in (
        ["import", SAMPLE / "test.jsonl", "--split", "train"],
        ["train", "--model", "bert-cls", "--name", "run", "--epochs", 1, "--set", f"pretrained={tiny_entailment}"],
        ["suspects", "--top", 1],
        ["export", tmp_path / "out"],
    ):
        assert bagwise(command, folder, *rest).returncode == 0
    assert not calls.exists()
    interpreters = started.read_text().splitlines()
    assert ["core.worker" in each for each in interpreters].count(True) == 2
    assert len(interpreters) == 6, interpreters
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no models"))
    shutil.rmtree(folder / "cache")
    monkeypatch.setenv("BAGWISE_ENTAILMENT_MODEL", "someone/absent")
    assert "Downloading the entailment model" in bagwise("suspects", folder, "--top", 1).stderr and calls.exists()
