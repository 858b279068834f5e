"""Two copies and a packet go through random work, and always show what the model says that they should.

`BAGWISE_STEPS=100000` runs that many steps.
"""

import os
import shutil

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from core import api
from core.review import bulk
from core.store.project import Project
from tests.helpers import read_lines, record, write_lines
from tests.store.history_model import DISPUTED, FILE_LABELS, Copy, ticks

STEPS = int(os.environ.get("BAGWISE_STEPS", 1000))
PEOPLE = {"ann": "ann", " ANN": "ann", "José": "josé", "jose\u0301": "josé"}
WORDS = ["big", "P{n}", "met", "old", "C{n}"]

copies = st.sampled_from(["desk", "laptop"])
places = st.sampled_from(["desk", "laptop", "packet"])
numbers = st.integers(0, len(FILE_LABELS) - 1)
people = st.sampled_from(list(PEOPLE))
relations = st.sampled_from("abc")


def corpus(spacing=" ", upper=False, prefix="", without=None):
    for number, labels in enumerate(FILE_LABELS):
        text = spacing.join(WORDS).format(n=number)
        for label in sorted(labels or {"NA"}) if number != without else ():
            line = record(text.upper() if upper else text, f"P{number}", f"C{number}", label, id=f"s{number}")
            for role in "ht":
                line[role]["id"] = prefix + line[role]["id"]
            yield line


def number_of(sentence):
    return int(sentence.mentions[0].id[-1])


def as_labels(decision):
    if decision is None:
        return None
    return DISPUTED if decision.disputed else frozenset(decision.choice.relations)


class Sequences(RuleBasedStateMachine):
    steps = 0

    def __init__(self, start):
        super().__init__()
        self.scratch = shutil.copytree(start, start.with_name(f"example{next(ticks)}"))
        self.folders = {
            "desk": self.scratch / "desk",
            "laptop": self.scratch / "laptop",
            "packet": self.scratch / "ann-work",
        }
        self.models = {name: Copy() for name in self.folders}
        self.opened = {name: Project(folder) for name, folder in self.folders.items()}
        self.missing = dict.fromkeys(self.folders)

    def teardown(self):
        for project in self.opened.values():
            project.close()
        shutil.rmtree(self.scratch)

    def sentences(self, place):
        stored = self.opened[place].corpus
        return {number_of(each): each for each in stored.all_sentences(stored.summary().last_sentence)}

    def chosen(self, place, number, relations, is_sighted):
        """The names that a person picks for these relations today, and the relations that they mean by them."""
        model = self.models[place]
        wholes = {model.whole(each) for each in relations} - {"NA"}
        meant = set()
        for whole in wholes:
            own = {label for label in FILE_LABELS[number] if is_sighted and model.whole(label) == whole}
            meant |= own or {whole}
        return sorted(model.today(wholes)), frozenset(meant)

    def decisions_file(self, place, number, names):
        line = {"id": self.sentences(place)[number].key, "relations": names}
        return write_lines(self.scratch / "decisions.jsonl", [line])

    @rule(place=places, number=numbers, name=people, relations=st.sets(relations, max_size=2), blind=st.booleans())
    def decide(self, place, number, name, relations, blind):
        if number != self.missing[place]:
            names, meant = self.chosen(place, number, relations, not blind)
            api.decide(self.folders[place], self.decisions_file(place, number, names), annotator=name, blind=blind)
            self.models[place].do({("blind" if blind else "decision", number, PEOPLE[name]): meant})
            self.compare(place)

    @rule(place=copies, number=numbers, name=people, relations=st.sets(relations, max_size=1))
    def adjudicate(self, place, number, name, relations):
        if number != self.missing[place]:
            names, meant = self.chosen(place, number, relations, is_sighted=True)
            api.adjudicate(self.folders[place], self.decisions_file(place, number, names), annotator=name)
            slot = "decision", number, f"{PEOPLE[name]} (adjudicating)"
            self.models[place].do({slot: meant}, settling=[("decision", number), ("blind", number)])
            self.compare(place)

    @rule(place=places)
    def keep_the_rest_in_bulk(self, place):
        model, project, sentences = self.models[place], self.opened[place], self.sentences(place)
        undecided = [number for number in sentences if model.label(number) is None]
        assert bulk.apply(project, [each.id for each in sentences.values()], None) == len(undecided)
        if undecided:
            model.do({("decision", n, project.annotator): frozenset(FILE_LABELS[n]) for n in undecided})
        self.compare(place)

    @rule(place=places, number=numbers, name=people, relation=relations, verdict=st.sampled_from(["right", "wrong"]))
    def judge(self, place, number, name, relation, verdict):
        model = self.models[place]
        whole = model.whole(relation)
        if number != self.missing[place] and whole != "NA":
            self.opened[place].verdicts.add(
                {(self.sentences(place)[number].pair, model.own_name(whole)): verdict}, name
            )
            parts = {part for part in "abc" if model.whole(part) == whole}
            if verdict == "right":
                judged = {p for p in parts if any(a.value == "right" for a in model.standing("verdict", (number, p)))}
                parts = parts & (FILE_LABELS[number] | judged) or {whole}
            model.do({("verdict", (number, part), PEOPLE[name]): verdict for part in parts})
            self.compare(place)

    @rule(place=places, number=numbers, role=st.sampled_from(["head", "tail"]), words=st.integers(1, 2))
    def correct_a_span(self, place, number, role, words):
        if number != self.missing[place]:
            sentence = self.sentences(place)[number]
            last = 1 if role == "head" else 4
            first, name = (WORDS[at].format(n=number).lower() for at in (last + 1 - words, last))
            text = sentence.text.lower()
            api.span(self.folders[place], sentence.key, **{role: (text.index(first), text.index(name) + 2)})
            self.models[place].do({("span", number, role): words})
            self.compare(place)

    @rule(place=places, redo=st.booleans())
    def undo(self, place, redo):
        model = self.models[place]
        assert bool(api.undo(self.folders[place], redo=redo)) == (model.redo() if redo else model.undo())
        self.compare(place)

    @rule(place=copies, relation=relations, into=st.sampled_from([None, None, "a", "b", "c", "NA"]))
    def rename_or_merge_a_relation(self, place, relation, into):
        model = self.models[place]
        old, new = model.whole(relation), into and model.whole(into)
        shown = self.opened[place].relations()
        if old in ("NA", new) or not {model.own_name(old), model.own_name(new or old)} <= set(shown):
            return
        if new:
            api.relations(self.folders[place], merge=(model.own_name(old), model.own_name(new)))
            model.do({("merge", old): new})
        else:
            name = f"name{next(ticks)}"
            api.relations(self.folders[place], rename=(model.own_name(old), name))
            model.do({("name", old): name})
        self.compare(place)

    @rule(place=copies, relation=relations)
    def restore_a_relation(self, place, relation):
        model = self.models[place]
        changes = {}
        if model.own_name(relation) != relation:
            changes["name", relation] = relation
        if model.whole(relation) != relation:
            changes["merge", relation] = None
        if changes:
            api.relations(self.folders[place], restore=relation)
            model.do(changes)
            self.compare(place)

    @rule(
        place=copies,
        spacing=st.sampled_from([" ", "  "]),
        upper=st.booleans(),
        prefix=st.sampled_from(["", "Q", "m."]),
        without=st.none() | numbers,
    )
    def replace_the_corpus(self, place, spacing, upper, prefix, without):
        file = write_lines(self.scratch / "test.jsonl", corpus(spacing, upper, prefix, without))
        done = api.import_files(self.folders[place], file, replace=True)
        self.missing[place] = without
        self.compare(place)
        if without is not None and self.models[place].label(without) is not None:
            assert any(each.choices and f"p{without}" in each.text.lower() for each in done.orphans)

    @rule(place=copies, source=places)
    def merge(self, place, source):
        path = api.pack(self.folders[source]) if source == "packet" else self.folders[source]
        api.merge(self.folders[place], path)
        self.models[place].merge(self.models[source])
        self.compare(place)

    @rule(place=copies)
    def lose_the_database_and_restore(self, place):
        self.opened.pop(place).close()
        (self.folders[place] / "decisions.db").unlink()
        api.restore(self.folders[place])
        self.opened[place] = Project(self.folders[place])
        assert self.opened[place].faults() == []
        self.compare(place)

    @rule(place=copies)
    def export(self, place):
        model, out = self.models[place], self.scratch / f"out{next(ticks)}" / "test.jsonl"
        api.export(self.folders[place], out)
        lines = read_lines(out)
        for number in self.sentences(place):
            own = [line for line in lines if line["id"] == f"s{number}"]
            label, gold = model.label(number), model.gold(number)
            label = model.today(FILE_LABELS[number]) if label in (None, DISPUTED) else label
            assert {line["relation"] for line in own} == (label or {"NA"})
            expected = set() if gold in (None, DISPUTED) else gold or {"NA"}
            assert {name for line in own for name in line.get("anno_relation_list", ())} == expected
        Sequences.steps += 1

    def compare(self, place):
        Sequences.steps += 1
        model, project = self.models[place], self.opened[place]
        project.catch_up()
        sentences = self.sentences(place)
        everyone, labels = project.decisions.everyone(), project.decisions.all()
        gold, verdicts = project.decisions.blind(), project.verdicts.all()
        assert set(sentences) == set(range(len(FILE_LABELS))) - {self.missing[place]}
        for number, sentence in sentences.items():
            assert set(sentence.labels) == (model.today(FILE_LABELS[number]) or {"NA"})
            assert {
                (each.mode == "blind", each.annotator.lower(), frozenset(each.choice.relations))
                for each in everyone.get(sentence.key, ())
            } == {
                (kind == "blind", each.slot[2], model.today(each.value))
                for kind in ("decision", "blind")
                for each in model.standing(kind, number)
            }
            assert as_labels(labels.get(sentence.key)) == model.label(number)
            assert as_labels(gold.get(sentence.key)) == model.gold(number)
            for role, mention in zip(("head", "tail"), sentence.mentions):
                words = [1, *(each.value for each in model.standing("span", number, role))][-1]
                assert len(sentence.text[mention.start : mention.end].split()) == words
            for whole in {model.whole(each) for each in "abc"} - {"NA"}:
                assert verdicts.get((sentence.pair, model.own_name(whole))) == model.verdict(number, whole)
        decided = {number_of(each) for each in sentences.values() if project.standing.decided()[each.id]}
        assert decided == {number for number in sentences if model.label(number) is not None}


def test_any_sequence_of_work_gives_what_the_model_gives(tmp_path):
    """Only the steps that did something count."""
    (start := tmp_path / "start").mkdir()
    api.import_files(start / "desk", write_lines(start / "test.jsonl", corpus()))
    (written,) = api.packet(start / "desk", start, "ann", overlap=0)
    api.unpack(written.file)
    shutil.copytree(start / "desk", start / "laptop")
    Sequences.steps = 0
    limits = settings(max_examples=STEPS // 35, stateful_step_count=50)
    run_state_machine_as_test(lambda: Sequences(start), settings=limits)
    print(f"{Sequences.steps:,} steps")
    assert Sequences.steps >= STEPS
