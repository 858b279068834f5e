import pytest

from core.config.settings import Settings
from core.domain.errors import BagwiseError
from core.domain.records import Choice
from core.runs.dataset import HashedTable
from core.runs.plan import make_plan
from core.store.outputs import Role
from tests.helpers import births, import_records, record, sentences


def plan_of(folder, choices=None, **settings):
    found = sentences(folder)
    table = HashedTable(["NA", "born_in", "x"], {found[n].key: choice for n, choice in (choices or {}).items()})
    read = list(table.read(found))
    return table, make_plan(table, Settings(**settings)), read


def test_dev_is_carved_by_pair_in_both_directions_and_ignores_the_seed(folder):
    lines = births(300)
    import_records(folder, lines + [line | {"h": line["t"], "t": line["h"]} for line in lines])
    roles = plan_of(folder)[1].roles
    assert 15 < (roles[:300] == Role.SELECTED).sum() < 45
    assert roles[:300].tolist() == roles[300:].tolist() == plan_of(folder, seed=7)[1].roles[:300].tolist()


def test_pairs_that_leak_are_neither_trained_nor_selected_on(folder):
    import_records(folder, births(20))
    import_records(folder, births(10, first=18), "dev")
    import_records(folder, births(10, first=25), "test")
    _, plan, _ = plan_of(folder)
    assert plan.sentences.tolist() == list(range(18))
    assert plan.dev.members.tolist() == list(range(20, 27))
    assert [notice.split(" pairs")[0] for notice in plan.notices] == ["2 training", "3 dev"]


def test_splits_that_share_all_pairs_train_with_a_warning(folder):
    for split in ("train", "test"):
        import_records(folder, births(9), split)
    assert "inflated" in plan_of(folder)[1].notices[0]
    with pytest.raises(BagwiseError, match="overlap=keep"):
        plan_of(folder, overlap="drop")


def test_decided_sentences_are_supervised_one_by_one_and_test_decisions_never(folder):
    import_records(folder, [record(f"A and B {n}", "A", "B", "born_in") for n in range(7)])
    import_records(folder, births(1), "test")
    choices = [Choice(relations=("born_in",)), Choice(), Choice(relations=("x",)), Choice("reversed", ("born_in",))]
    _, plan, read = plan_of(
        folder, dict(enumerate([*choices, Choice("wrong_entity"), Choice("unsure")])) | {7: Choice()}
    )
    assert plan.distant.bags.members.tolist() == [0, 5, 6]
    assert set(plan.decided.bags.sizes) == {1}
    assert list(zip(plan.decided.bags.members, plan.decided.labels)) == [(0, 1), (1, 0), (2, 2), (3, 0), (8, 1)]
    assert [m.name for m in read[8].mentions] == ["B", "A"]
    assert read[7].key not in plan.used_decisions
