import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from core.domain.records import Choice, Decision, Mention, Row
from core.events import Notice
from core.store.project import Project
from core.suspects import audit
from core.suspects.features import premise
from core.suspects.hypotheses import GENERIC, candidates, filled
from tests.helpers import births, decide, import_records, noisy, record


def suspects(folder, **options):
    events = []
    listed = api.suspects(folder, listener=events.append, **options)
    return listed, [event.message for event in events if isinstance(event, Notice)]


def test_without_a_model_the_queue_finds_wrong_labels_and_says_what_it_lacks(folder):
    records = noisy(240)
    more = noisy(60, first=1000)
    import_records(folder, records)
    import_records(folder, more, "test")
    wrong = {line["id"]: line["truth"] for line in records + more if line["truth"] != line["relation"]}
    listed, notices = suspects(folder)
    assert {s.id: s.suggestion for s in listed[: len(wrong)]} == wrong
    assert {s.label for s in listed[: len(wrong)]} == {"NA", "born_in", "died_in"}, "missed relations too"
    assert all("like other sentences labelled" in s.reason for s in listed[:10])
    assert any("lacks the entailment model no_such_model" in notice for notice in notices)
    assert not any("Downloading" in notice for notice in suspects(folder)[1]), "a failed download is tried once"


def test_the_queue_follows_the_reviewer(folder):
    """Every label is the same, so only decisions can tell the wrong ones."""
    verbs = ["was born in", "flew to", "is a native of"]
    import_records(
        folder, [record(f"P{n} {verbs[n % 3]} C{n} .", f"P{n}", f"C{n}", "born_in", id=n) for n in range(150)]
    )
    assert max(s.score for s in api.suspects(folder)) < 0.5
    decide(folder, [{"id": n, "relations": ["flew_to"] if n % 3 == 1 else ["born_in"]} for n in range(45)])
    listed = api.suspects(folder)
    assert [s.id % 3 == 1 for s in listed] == [True] * 35 + [False] * 70
    assert (listed[0].suggestion, listed[0].sure, listed[-1].suggestion) == ("flew_to", True, "born_in")
    assert listed[0].reason.startswith("10 of 10 like this were judged wrong")
    assert all("flew to" in each["text"] and each["wrong"] for each in listed[0].similar) and listed[0].similar
    assert api.undo(folder) == 45 and max(s.score for s in api.suspects(folder)) < 0.5


def test_scenario_14_a_relation_with_one_example_is_unchecked_and_never_suggested(folder):
    import_records(folder, [*noisy(90), record("A wed B", "A", "B", "rare", id="rare")])
    listed, notices = suspects(folder)
    (rare,) = [s for s in listed if s.label == "rare"]
    assert (rare.flag, rare.sure) == ("unchecked", False) and rare.reason.startswith("Unchecked")
    assert sum("rare" in notice for notice in notices) == 1
    assert not any(s.suggestion == "rare" for s in listed if s is not rare)


@pytest.mark.parametrize("records", [births(1), births(3, first=2)[:1], births(2)])
def test_the_smallest_corpora_have_a_queue(folder, records):
    import_records(folder, records)
    assert [0 < s.score < 0.5 for s in api.suspects(folder, audit=True)] == [True] * len(records)


def test_with_no_wrong_labels_nothing_is_suspect_and_the_estimate_is_zero(folder):
    import_records(folder, noisy(400, share=0))
    assert api.progress(folder).remaining is None
    read = api.suspects(folder, top=120, audit=True)
    assert max(s.score for s in read) < 0.1 and sum(s.audit == "all" for s in read) == 6
    decide(folder, [{"id": s.id, "relations": [s.label], "audit": s.audit} for s in read])
    progress = api.progress(folder)
    assert (progress.hit_rate, progress.audits, progress.remaining, progress.interval[0]) == (0, 6, 0, 0)
    assert 0 < progress.interval[1] < progress.undecided / 2


def test_the_interval_covers_what_remains_however_good_the_ranking():
    rng = np.random.default_rng(0)
    covered = []
    for trial in range(300):
        wrong = rng.random(1500) < 0.3
        ranked = np.argsort(-(wrong * (trial % 3) + rng.standard_normal(1500)))
        read = list(audit.with_audits(ranked.tolist(), rng.permutation(1500).tolist(), 0))[:500]
        decisions = [
            Decision("", "", Choice(), "kept", wrong[row], "", "", "single", audit="all" if is_check else None)
            for row, is_check in read
        ]
        progress = audit.progress(decisions, 1500, "all")
        covered.append(progress.interval[0] <= wrong.sum() - progress.found <= progress.interval[1])
    assert 0.92 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    ("name", "guideline", "first"),
    [
        ("bornIn", "", "{head} was born in {tail}."),
        ("works_for", "", "{head} works for {tail}."),
        ("per:date_of_death", "", "{head}'s date of death is {tail}."),
        ("/music/artist/labels", "", "{tail} is the label of {head}."),
        ("Tool-User(e2,e1)", "", "{tail} is the tool of {head}."),
        ("True", "", GENERIC),
        ("P57", "director, of a film", "{tail} is the director of {head}."),
        ("r", "Use it when the head (a drug) treats the tail; side effects do not count.", "{head} treats {tail}."),
        ("r", "X is married to Y", "{head} is married to {tail}."),
    ],
)
def test_hypotheses_come_from_names_and_guidelines(name, guideline, first):
    assert candidates(name, guideline)[0] == first


@given(st.text(max_size=30), st.text(max_size=60))
def test_any_name_gives_hypotheses_about_both_entities(name, guideline):
    wordings = [filled(each, "<1>", "<2>") for each in candidates(name, guideline)]
    assert wordings and all("<1>" in each and "<2>" in each for each in wordings)


@given(st.integers(0, 30), st.integers(0, 40), st.booleans())
def test_a_premise_is_short_and_keeps_both_entities(before, between, is_turned):
    text = f"{'a ' * before}new_york {'b ' * between}, -lrb- paris -rrb- {'c ' * 30}"
    mentions = [Mention(text.index(name), text.index(name) + len(name), name, name) for name in ("new_york", "paris")]
    near = premise(Row(0, text, tuple(mentions[:: -1 if is_turned else 1]), ""))
    assert near.names == ["New York", "Paris"][:: -1 if is_turned else 1] and len(near.text.split()) <= 32


def test_bulk_previews_spares_exceptions_and_undoes_as_one_step(folder):
    records = noisy(90, share=0.4)
    import_records(folder, records)
    alike = [line["id"] for line in records if (line["truth"], line["relation"]) == ("NA", "born_in")]
    decide(folder, [{"id": alike[1], "relations": ["died_in"]}])
    preview = api.bulk(folder, like=alike[0])
    assert (preview.group, preview.applied, len(preview.sentences)) == (
        "HEAD once visited TAIL, labelled born_in",
        0,
        len(alike) - 1,
    )
    assert api.bulk(folder, search="visited", label="born_in").sentences == preview.sentences
    assert api.bulk(folder, like=alike[0], exceptions=[alike[2]], relations=["NA"]).applied == len(alike) - 2
    with Project(folder) as project:
        made = [(d.mode, d.choice.relations) for d in project.decisions.all().values()]
    assert made == [("file", ("died_in",))] + [("bulk", ())] * (len(alike) - 2)
    assert api.undo(folder) == len(alike) - 2 and api.info(folder).decisions == 1


def test_bulk_by_dependency_path_ignores_the_words_off_the_path(folder):
    def parsed(number, words, heads, labels):
        tokens = words.split()
        entities = {
            role: {"id": f"{role}{number}", "pos": [n, n + 1]} for role, n in (("h", 0), ("t", len(tokens) - 1))
        }
        return {"id": number, "token": tokens, **entities, "relation": "r", "heads": heads, "deprels": labels.split()}

    lines = [
        parsed(0, "A left B", [2, 0, 2], "nsubj ROOT dobj"),
        parsed(1, "C soon left old D", [3, 3, 0, 5, 3], "nsubj advmod ROOT amod dobj"),
        parsed(2, "E founded F", [2, 0, 2], "nsubj ROOT dobj"),
    ]
    import_records(folder, lines)
    preview = api.bulk(folder, like=0, by="path")
    assert preview.group.startswith("HEAD ←nsubj left dobj→ TAIL") and {s.head for s in preview.sentences} == {"A", "C"}


def test_the_blind_sample_is_held_out_fixed_and_blind_to_earlier_decisions(folder):
    import_records(folder, noisy(30))
    with pytest.raises(BagwiseError, match="needs dev or test"):
        api.sample(folder)
    import_records(folder, noisy(30, first=1000), "test")
    first = api.sample(folder)
    assert (
        len(first) == 30 and all(len(line.head) == 5 for line in first) and first != sorted(first, key=lambda s: s.head)
    )
    decide(folder, [{"id": first[5].id, "relations": []}])
    decide(folder, [{"id": line.id, "relations": []} for line in first[:3]], blind=True)
    assert api.sample(folder) == first[3:]
