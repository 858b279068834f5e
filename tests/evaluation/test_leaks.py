"""One leak rule: nothing that is called held-out counts what a run learnt from, and blind labels teach nothing."""

import json
import random
import shutil
from hashlib import sha256

import numpy as np
import pytest

from core import api
from core.config.settings import Settings
from core.domain.errors import BagwiseError
from core.domain.records import Choice
from core.engine.tasks.cross_validation import cross_validate
from core.engine.tasks.finding import find
from core.evaluation.judging import results
from core.evaluation.scoring import before_and_after
from core.events import Reporter
from core.jobs import training_requests
from core.jobs.specs import CrossValidateJob, FindJob
from core.runs.dataset import HashedTable
from core.runs.leaks import content_of
from core.runs.learnt import record_older_runs
from core.runs.plan import make_plan
from core.store.project import Project
from core.store.runs import LEARNT, MANIFEST
from tests.evaluation.training import TINY, catch_up, perform, train
from tests.helpers import (
    ROOT,
    add_run,
    bagwise,
    births,
    decide,
    documents,
    facts_project,
    import_records,
    parsed,
    record,
    sentences,
    triples,
    write_json,
    write_lines,
)


def invented(first, last, gold=False):
    """Pairs with random labels, so that only memorising can score well."""
    lines = []
    for n in range(first, last):
        relation = random.Random(n).choice(["NA", "born_in", "lives_in", "works_for"])
        fields = {"anno_relation_list": [relation]} if gold else {}
        for k in range(2):
            text = f"Per{n} w{n}a w{n}b w{n}c k{k} Town{n} ."
            lines.append(record(text, f"Per{n}", f"Town{n}", relation, id=f"s{n}-{k}", **fields))
    return lines


def turned(lines):
    return [line | {"h": line["t"], "t": line["h"], "id": f"r{line['id']}"} for line in lines]


def split_into(folder, replace=False, **splits):
    files = [write_lines(folder.with_name(f"{split}.jsonl"), lines) for split, lines in splits.items()]
    api.import_files(folder, files, replace=replace)
    catch_up(folder)


def keys_in(folder, split):
    return [each.key for each in sentences(folder) if each.split == split]


def plan_of(folder, choices=None, **settings):
    with Project(folder) as project:
        table = HashedTable(project.relations(), choices or {})
    list(table.read(sentences(folder)))
    return make_plan(table, Settings(**settings))


def as_of_0_2_0(run, decisions=None):
    """Take from a run's folder what 0.2.0 did not write, and add what it did."""
    bags = run.outputs.bags
    old = np.zeros(len(bags), [*bags.dtype.descr, ("leaked", "?")])
    old[list(bags.dtype.names)] = bags
    del bags, run.outputs
    np.save(run.folder / "outputs" / "bags.npy", old)
    (run.folder / LEARNT).unlink()
    (run.folder / "outputs" / "seen.npy").unlink()
    if decisions:
        write_json(run.folder / "decisions.json", decisions)
    manifest = json.loads((run.folder / MANIFEST).read_bytes())
    for name in (LEARNT, "outputs/seen.npy", "outputs/bags.npy"):
        del manifest["checksums"][name]
    manifest["checksums"]["decisions.json"] = sha256((run.folder / "decisions.json").read_bytes()).hexdigest()
    write_json(run.folder / MANIFEST, manifest | {"format": 2})


def test_script_12_a_resplit_hides_no_leak(folder):
    split_into(folder, train=invented(0, 400), test=invented(400, 500))
    api.train(folder, "pcnn-att", "old", epochs=3, dev_share=0, batch_size=8)
    honest = api.evaluate(folder, "old")
    assert (honest.held_out, honest.left_out, honest.scored, honest.notices) == (True, 0, 100, [])

    split_into(folder, replace=True, train=invented(100, 500), test=invented(0, 100))
    for score in (api.evaluate, api.compare, api.judge):
        with pytest.raises(BagwiseError, match=r"old was trained .* 100 of the 100 test bags.* too few"):
            score(folder, "old" if score is api.evaluate else ["old"])
    inflated = json.loads(bagwise("evaluate", folder, "old", "--include-seen", "--json").stdout)
    assert inflated["auc"] > honest.auc + 0.1 and "inflates" in inflated["notices"][0]
    assert not inflated["held_out"] and "held-out" not in inflated["protocol"]

    split_into(folder, replace=True, train=invented(100, 400), test=invented(0, 100) + invented(400, 500))
    again = api.evaluate(folder, "old")
    assert (again.held_out, again.left_out, again.scored) == (True, 100, 100)
    assert again.auc == pytest.approx(honest.auc, abs=0.002) and "100 of the 200 test bags" in again.notices[0]


def test_script_13_a_reversed_pair_teaches_nothing_of_test(folder):
    lines = invented(0, 300)
    split_into(folder, train=lines, test=turned(invented(0, 100, gold=True)))
    decide(folder, [{"id": line["id"], "verdict": "reversed"} for line in lines[:200] if line["relation"] != "NA"])
    with Project(folder) as project:
        job = training_requests.new_run(project, "pcnn-att", "c", "corrected", TINY)
        run = perform(project, training_requests.with_control(project, job))
        compared = before_and_after(project, run)
    assert run.decisions() == {} and "100 training pairs are also in dev or test" in run.info.notices[0]
    assert (compared.gain, compared.after.scored, compared.after.held_out) == (0, 100, True)

    train(folder, "kept", "corrected", overlap="keep")
    with pytest.raises(BagwiseError, match="100 of the 100 test bags"):
        api.evaluate(folder, "kept")


@pytest.mark.parametrize("blind", [True, False])
def test_script_14_no_label_of_test_reaches_training_where_overlap_is_kept(folder, blind):
    split_into(folder, train=invented(0, 100), test=invented(0, 60))
    decide(folder, [{"id": each.id, "relations": ["new"]} for each in api.sample(folder, count=40)], blind=blind)
    run = train(folder, "c", "corrected")
    assert run.decisions() == {} and "new" not in run.relations
    with pytest.raises(BagwiseError, match="40 of the 40 test sentences" if blind else "no gold"):
        api.evaluate(folder, "c", against="gold")


def test_blind_labels_in_the_train_split_change_no_weight(folder):
    split_into(folder, train=invented(0, 60), test=invented(60, 80))
    keys = keys_in(folder, "train")
    decide(folder, [{"id": key, "relations": ["born_in"]} for key in keys[:20]])
    before = train(folder, "before", "corrected", dev_share=0)
    decide(folder, [{"id": key, "relations": ["works_for"]} for key in keys[10:60]], blind=True, annotator="other")
    after = train(folder, "after", "corrected", dev_share=0)
    assert len(after.decisions()) == 20 and after.decisions() == before.decisions()
    for name in ("soft-labels.npy", "weights.safetensors"):
        assert after.info.checksums[name] == before.info.checksums[name]


def test_blind_labels_are_no_examples_for_find(folder):
    split_into(folder, train=invented(0, 30))
    train(folder, "run")
    keys = keys_in(folder, "train")
    decide(folder, [{"id": key, "relations": ["new"]} for key in keys[:2]])
    decide(folder, [{"id": key, "relations": ["new"]} for key in keys[2:9]], blind=True)
    with Project(folder) as project:
        assert find(project, FindJob(run="run", relation="new"), Reporter(None)).examples == 2


def test_resuming_an_older_run_drops_its_blind_labels_and_inherits_its_record(folder):
    split_into(folder, train=invented(0, 60))
    keys = keys_in(folder, "train")
    decide(folder, [{"id": keys[0], "relations": ["born_in"]}])
    decide(folder, [{"id": keys[2], "relations": ["born_in"]}], blind=True)
    run = train(folder, "old", "corrected", dev_share=0)
    as_of_0_2_0(run, {key: {"relations": ["born_in"]} for key in (keys[0], keys[2])})
    with Project(folder) as project:
        resumed = perform(project, training_requests.resumed_run(project, project.runs.get("old"), "on", {"epochs": 2}))
    assert resumed.decisions() == {keys[0]: Choice(relations=("born_in",))}
    split_into(folder, replace=True, train=invented(100, 110), test=invented(50, 90))
    assert api.evaluate(folder, "on").left_out == 10


def respaced(line):
    text = line["text"].upper().replace(" ", "  ")
    return record(text, line["h"]["name"].upper(), line["t"]["name"].upper(), line["relation"])


def with_new_ids(line):
    return line | {role: line[role] | {"id": f"kb:{line[role]['id']}"} for role in "ht"}


def reworded(line):
    head, tail = line["h"]["name"], line["t"]["name"]
    return record(f"{tail} is where {head} went", tail, head, line["relation"])


def under_an_alias(line):
    other = record(f"He went there {line['id']}", "He", "there", line["relation"])
    return other | {role: other[role] | {"id": line[role]["id"]} for role in "ht"}


def with_other_entities(line):
    return record(line["text"], *line["text"].split()[1:3], line["relation"])


@pytest.mark.parametrize(
    "changes",
    [[respaced, with_new_ids], [reworded], [reworded, with_new_ids], [under_an_alias], [with_other_entities, respaced]],
)
def test_the_record_outlives_the_sentences_and_their_spelling(folder, changes):
    split_into(folder, train=invented(0, 40))
    train(folder, "run", dev_share=0)
    lines = invented(0, 15)
    for change in changes:
        lines = list(map(change, lines))
    split_into(folder, replace=True, train=invented(200, 210), test=lines + invented(100, 130))
    scores = api.evaluate(folder, "run")
    assert (scores.scored, scores.left_out, scores.held_out) == (30, 15, True)


def test_the_recipe_of_the_stored_hashes_does_not_change(folder):
    import_records(folder, [record("Zoë  met_Al.", "Zoë", "Al", "NA")])
    table = HashedTable(["NA"], {})
    list(table.read(sentences(folder)))
    assert content_of(table.hashes).tolist() == [10013117660958431774, 13028629136143987822, 13349262619061053356]


def test_a_shared_text_costs_training_one_sentence_and_not_its_bag(folder):
    lines = invented(0, 20)
    split_into(folder, train=lines, test=[with_other_entities(lines[0])])
    plan = plan_of(folder, dev_share=0)
    assert plan.sentences.tolist() == list(range(1, 40)) and "1 training sentence has a text" in plan.notices[0]


def test_placeholders_and_local_entities_are_no_names(folder, tmp_path):
    masked = [record(f"GENE binds DRUG {n}", "GENE", "DRUG", "binds") for n in range(30)]
    masked = [line | {"h": line["h"] | {"id": f"g{n}"}} for n, line in enumerate(masked)]
    split_into(folder, train=masked[:20], test=masked[20:])
    assert len(plan_of(folder, dev_share=0, overlap="drop").sentences) == 20

    local = tmp_path / "local"
    for split, numbers in (("train", range(6)), ("test", range(5, 9))):
        rows = [f'{n}\t"The <e1>fire</e1> made <e2>smoke</e2> {n}."\nCause-Effect(e1,e2)\nComment:\n' for n in numbers]
        api.import_files(local, write_lines(tmp_path / f"{split}.txt", rows))
    assert plan_of(local, dev_share=0).sentences.tolist() == list(range(5))


def test_a_document_leaks_whole(folder):
    known = documents(12)
    api.import_files(folder, write_json(folder.with_name("train.json"), known))
    train(folder, "run", dev_share=0)
    first, second = known[0]["sents"]
    edited = known[0] | {"sents": [first, [word.replace("born", "raised") for word in second]]}
    api.import_files(folder, write_json(folder.with_name("test.json"), [edited, *documents(8, 50)]))
    catch_up(folder)
    scores = api.evaluate(folder, "run")
    assert (scores.left_out, scores.scored) == (6, 48)


def test_dev_is_not_called_held_out_and_what_was_selected_on_leaves_test(folder):
    split_into(folder, train=invented(0, 40), dev=invented(40, 60))
    train(folder, "run")
    on_dev = api.evaluate(folder, "run")
    assert (on_dev.scored, on_dev.held_out) == (20, False) and "held-out" not in on_dev.protocol
    split_into(folder, test=turned(invented(50, 90)))
    assert api.evaluate(folder, "run").left_out == 10


def test_a_tiny_split_is_scored_unless_most_of_it_leaks(folder):
    split_into(folder, train=births(30), test=births(2, 100))
    train(folder, "run", dev_share=0)
    assert api.evaluate(folder, "run").scored == 2
    split_into(folder, test=births(1))
    assert api.evaluate(folder, "run").left_out == 1
    split_into(folder, test=births(6))
    with pytest.raises(BagwiseError, match="leaves 2 bags"):
        api.evaluate(folder, "run")


def test_runs_are_compared_and_judged_on_the_same_rows_and_their_data_is_told_apart(folder):
    split_into(folder, train=invented(0, 40), test=invented(100, 140))
    train(folder, "a", dev_share=0)
    train(folder, "a2", dev_share=0, seed=1)
    split_into(folder, replace=True, train=invented(20, 60), test=invented(0, 10) + invented(100, 140))
    train(folder, "b", dev_share=0, seed=2)
    assert (api.evaluate(folder, "a").scored, api.evaluate(folder, "b").scored) == (40, 50)
    assert not any("different data" in notice for notice in api.compare(folder, ["a", "a2"]).notices)

    compared = api.compare(folder, ["a", "a2", "b"]).result()
    assert {each.scored for each in compared.runs.values()} == {40} and compared.left_out == 10
    assert "different data" in compared.notices[0] and "(a, a2 against b)" in compared.notices[0]
    assert [group.runs for group in compared.groups] == [["a", "a2"], ["b"]]
    assert api.compare(folder, ["a", "b"], include_seen=True).result().runs["a"].scored == 50

    judged = api.judge(folder, ["a", "b"], top=1000)
    assert (judged["b"].left_out, judged["b"].unjudged) == (10, 40 * 3)
    assert "Held-out P@N" in results.precision_grid(judged).headers
    judged = api.judge(folder, ["a", "b"], top=1000, include_seen=True)
    assert judged["b"].unjudged == 50 * 3 and "held-out" not in results.precision_grid(judged).text().lower()


def test_other_labels_on_the_same_sentences_are_different_data(folder):
    lines = invented(0, 40)
    split_into(folder, train=lines, test=invented(100, 140))
    train(folder, "a", dev_share=0)
    split_into(folder, replace=True, train=[with_new_ids(respaced(line)) for line in reversed(lines)])
    train(folder, "same", dev_share=0)
    split_into(folder, replace=True, train=[lines[0] | {"relation": "NA"}, *lines[1:]])
    train(folder, "relabelled", dev_share=0)
    assert "(a, same against relabelled)" in api.compare(folder, ["a", "same", "relabelled"]).notices[0]


def test_what_imported_scores_learnt_from_is_unknown(folder):
    add_run(facts_project(folder, 2, 2), "outside", [0.9, 0.1, 0.5, 0.2])
    scores = api.evaluate(folder, "outside")
    assert (scores.held_out, scores.scored) == (False, 4) and "unknown" in scores.protocol


@pytest.mark.parametrize(("version", "name"), [("0.1.0", "old"), ("0.2.0", "graph")])
def test_a_released_run_gets_its_record_from_its_folder(folder, version, name):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / f"project-{version}.zip", folder)
    before = api.evaluate(folder, name)
    import_records(folder, parsed(turned(births(3, 6)) + births(12, 200)), "test")
    after = api.evaluate(folder, name)
    assert (after.left_out, after.scored) == (before.left_out + 3, before.scored + 12)
    assert api.check(folder).ok


@pytest.mark.parametrize("is_recorded", [True, False])
def test_an_older_run_whose_sentences_are_gone_is_marked_unless_it_was_recorded_in_time(folder, is_recorded):
    split_into(folder, train=invented(0, 200), test=invented(300, 330))
    as_of_0_2_0(train(folder, "old", dev_share=0))
    if is_recorded:
        with Project(folder) as project:
            record_older_runs(project)
    split_into(folder, replace=True, train=invented(40, 200), test=invented(0, 50) + invented(300, 330))
    if not is_recorded:
        shutil.rmtree(folder / "cache")
        catch_up(folder)
    scores = api.evaluate(folder, "old")
    assert scores.held_out == is_recorded == ("held-out" in scores.protocol)
    if is_recorded:
        assert scores.left_out == 50
    else:  # ten are still in train, and three are known by key
        assert scores.left_out == 13 and "partly unknown" in scores.notices[1]


def test_few_shot_remembers_its_relations_and_pairs_through_a_replace(folder):
    def lines(relations, first, count=8):
        return [
            record(f"A{r}x{n} says{r} B{r}x{n}", f"A{r}x{n}", f"B{r}x{n}", f"rel{r}")
            for r in relations
            for n in range(first, first + count)
        ]

    split_into(folder, train=lines(range(5), 0), dev=lines(range(5, 8), 0), test=lines(range(8, 13), 0))
    train(folder, "proto", model="pcnn-att", objective="proto", aggregator="sentence", episodes=2)
    before = api.evaluate(folder, "proto")
    relabelled = [line | {"relation": "rel8"} for line in lines([0], 0, 3)]
    split_into(folder, replace=True, train=lines(range(5), 50), test=lines(range(8, 13), 0) + relabelled)
    after = api.evaluate(folder, "proto")
    assert (after.few_shot, after.scored, after.left_out, after.held_out) == (before.few_shot, 40, 3, True)


def crossed(folder, by, **settings):
    with Project(folder) as project:
        chosen = training_requests.settings_for(project, "pcnn-att", TINY | settings)
        return cross_validate(project, CrossValidateJob("pcnn-att", chosen, by, 3), Reporter(None))


def test_folds_by_file_stay_as_published_and_say_so(folder):
    api.import_files(folder, [write_json(folder.with_name(f"fold{n}.json"), triples(30, 27 * n)) for n in range(3)])
    published = crossed(folder, "file")
    assert [fold.shared for fold in published.folds] == [3, 6, 3] and not published.held_out
    assert "published" in published.protocol and "held-out" not in published.protocol
    apart = crossed(folder, "file", overlap="drop")
    assert apart.held_out and [(fold.instances, fold.shared) for fold in apart.folds] == [(30, 0)] * 3


def test_other_folds_share_neither_pairs_nor_texts(folder):
    lines = invented(0, 60)
    import_records(folder, lines + [with_other_entities(line) for line in lines[:20]])
    assert not crossed(folder, "pair", overlap="keep").held_out
    apart = crossed(folder, "pair")
    assert apart.held_out and sum(fold.instances for fold in apart.folds) == 140
    assert crossed(folder, "text", overlap="drop").held_out
