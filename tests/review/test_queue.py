import pytest

from core.domain.records import Choice
from core.review.queue import Filter, build_queue
from core.store.project import Project
from tests.helpers import births, import_records, record, sentences

TEXTS = ["A the U.S. co-founder B", "A met O'Brien AND B", "A 在北京大学 B", "A saw new_york with Zoë B"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("U.S.", [1]),
        ("co-founder", [1]),
        ("o'brien", [2]),
        ("AND", [2]),
        ("北京", [3]),
        ('"new york" zoe', [4]),
        ('"york new"', []),
        ("found", [1]),
        ('" * ( -- ;', []),
        ("'; DROP TABLE sentences", []),
    ],
)
def test_search_takes_any_text_as_text(folder, query, found):
    import_records(folder, [record(text, (0, 1), (len(text) - 1, len(text)), "r") for text in TEXTS])
    with Project(folder) as project:
        assert build_queue(project, None, Filter("all", search=query)).targets.tolist() == found


def test_filters_combine_and_finished_bags_are_known(folder):
    import_records(folder, births(6))
    import_records(folder, births(3, first=6), "test")
    with Project(folder) as project:
        project.decide([(sentences(folder)[0], Choice()), (sentences(folder)[6], Choice("unsure"))])
        queue = build_queue(project, None, Filter("all", "train", "born_in", "born"))
        assert (queue.bags.tolist(), queue.done.tolist()) == ([1, 2, 4, 5], [True, False, False, False])
        assert build_queue(project, None, Filter("all")).done.nonzero()[0].tolist() == [0, 6]
        assert build_queue(project, None, Filter("decided")).bags.tolist() == [1, 7]
        assert build_queue(project, None, Filter("unsure")).bags.tolist() == [7]
