import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from core import api
from core.config.bundled import SAMPLE
from tests.helpers import BAGWISE, bagwise, births, decide, import_records, read_lines, write_lines


def result(*arguments):
    done = bagwise(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_whole_loop(tmp_path, folder):
    files = SAMPLE
    (imported,) = result(
        "import", folder, files / "train.jsonl", files / "test.jsonl", "--relations", files / "relations.json"
    )
    assert [imported[key] for key in ("rows", "sentences", "bags", "rejected")] == [464, 450, 135, 0]

    suspects = result("suspects", folder, "--split", "train", "--top", 20)
    assert len(suspects) == 20
    assert [s["score"] for s in suspects] == sorted((s["score"] for s in suspects), reverse=True)
    assert {"id", "label", "score", "suggestion", "confidence"} <= suspects[0].keys()
    ids = {suspect["id"] for suspect in suspects}
    decisions = write_lines(tmp_path / "d.jsonl", [{"id": id_, "relations": []} for id_ in ids])
    assert result("decide", folder, decisions, "--annotator", "someone")[0]["applied"] == len(ids)
    assert not ids & {suspect["id"] for suspect in result("suspects", folder)}

    (run,) = result(
        "train",
        folder,
        "--model",
        "cnn-one",
        "--name",
        "b",
        "--epochs",
        2,
        "--labels",
        "corrected",
        "--control",
        "--set",
        "filters=20",
    )
    assert (run["run"], len(run["epochs"]), run["before_and_after"]["before"]["run"]) == ("b", 2, "cnn-one-control-1")
    assert run["decisions"] > 0 and run["epochs"][0]["seconds"] > 0
    (scores,) = result("evaluate", folder, "b", "--against", "gold")
    assert 0 < scores["auc"] < 1 and scores["p_at"]["300"] is None and "gold" in scores["protocol"]

    assert result("export", folder, tmp_path / "out.jsonl", "--split", "train")[0]["sentences"] == 347
    assert {line["relation"] for line in read_lines(tmp_path / "out.jsonl") if line["id"] in ids} == {"NA"}
    (info,) = result("info", folder)
    assert [info[key] for key in ("sentences", "bags", "relations", "decisions", "runs")] == [450, 135, 7, len(ids), 2]
    assert result("check", folder)[0]["ok"]
    for command in (
        ["info"],
        ["evaluate", "b"],
        ["suspects", "--top", 1],
        ["progress"],
        ["hypotheses"],
        ["sample"],
        ["check"],
    ):
        assert bagwise(command[0], folder, *command[1:]).stdout.strip()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info {}/nowhere", "no Bagwise project"),
        ("import {} missing.txt", "missing.txt: cannot be read"),
        ("train {} --model bert", "no model 'bert'"),
        ("train {} --name att", "never overwritten"),
        ("train {} --name ../x", "cannot name a run"),
        ("train {} --set drop_out=1", "Try: dropout"),
        ("train {} --set dropout=2", "dropout=2 is not allowed"),
        ("train {} --set vectors=missing.txt", "no such file"),
        ("train {} --device cuda:63", "not available"),
        ("train {} --resume att --seed 5", "cannot change seed"),
        ("evaluate {} nope", "no run 'nope'"),
        ("evaluate {} att --split train --against gold", "no gold labels"),
        ("export {} out --format docx", "no export format"),
        ("hypotheses {} born_in born", "with {head} and {tail}"),
        ("bulk {} --like nope", "'nope' is not in the project"),
        ("sample {} --split train", "needs dev or test"),
        ("parse {}", "is not installed"),
        ("evaluate {}", "required"),
        ("trian", "invalid choice"),
    ],
)
def test_a_refusal_exits_1_with_one_message(trained, arguments, message):
    done = bagwise(*(argument.replace("{}", str(trained)) for argument in arguments.split()))
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_only_blind_decisions_count_as_gold(trained):
    before = api.evaluate(trained, "att", against="gold")
    positives = [s.id for s in api.suspects(trained, split="test") if s.label != "NA"][::2]
    decide(trained, [{"id": id_, "relations": []} for id_ in positives])
    assert api.evaluate(trained, "att", against="gold") == before
    decide(trained, [{"id": id_, "relations": []} for id_ in positives], blind=True)
    after = api.evaluate(trained, "att", against="gold")
    assert after.facts < before.facts
    decide(trained, [{"id": id_, "relations": ["born_in"]} for id_ in positives])
    assert api.evaluate(trained, "att", against="gold") == after, "a later look at a suggestion changes no gold"
    assert api.undo(trained) == api.undo(trained) == len(set(positives))
    assert api.evaluate(trained, "att", against="gold") == before


def test_a_run_is_applied_to_sentences_imported_after_it(trained):
    before = api.evaluate(trained, "dcre")
    new = births(6) + [line | {"relation": "unseen"} for line in births(1, first=9)]
    import_records(trained, new, "dev")
    assert api.evaluate(trained, "dcre", split="dev").facts == 5
    assert api.evaluate(trained, "dcre").auc == pytest.approx(before.auc, abs=0.02)
    assert {s.label: s.flag for s in api.suspects(trained, split="dev", run="dcre")}["unseen"] == "unchecked"
    assert api.check(trained).ok


def long_training(folder):
    command = [*BAGWISE, "train", str(folder), "--model", "pcnn-att", "--name", "long", "--epochs", "9999", "--json"]
    process = subprocess.Popen([*command, "--set", "patience=9999"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    next(line for line in process.stderr if line.startswith(b"Epoch 2"))
    return process


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_and_keeps_the_run(sample):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would pass on "ignore"
    process = long_training(sample)
    signal.signal(signal.SIGINT, before)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate(timeout=120)[0])["status"] == "stopped"
    assert api.check(sample).ok


def test_a_killed_command_leaves_no_worker_and_no_run(sample):
    with long_training(sample) as process:
        (worker,) = psutil.Process(process.pid).children()
        process.kill()
    deadline = time.monotonic() + 60
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert (api.info(sample).runs, api.check(sample).ok) == (0, True)
