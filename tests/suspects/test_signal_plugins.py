import shutil
import sys
from pathlib import Path

import pytest

from core import api
from core.config import plugins
from core.engine.tasks.ranking import rank
from core.events import Reporter
from core.jobs.specs import RankJob
from core.store.project import Project
from core.suspects import registry, upkeep
from core.suspects.beliefs import load_beliefs
from core.suspects.explaining import advise
from core.suspects.signals import load_signals
from tests.helpers import decide, import_records, record, sentences

NEGATION = (Path(__file__).parents[1] / "plugin_example/bagwise_example/negation.py").read_text("utf-8")
DENIED = {3, 17, 40}
SIGNAL = """
class Signal:
    weight = {weight}

    def judge(self, sentences, labels):
        return {answer}

SIGNAL = Signal()
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes these modules' signals, by name, the only ones installed."""
    site = tmp_path / "site"
    site.mkdir()
    modules = set()

    def only(**sources):
        shutil.rmtree(site)
        info = site / "judges-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: judges\nVersion: 1.0\n")
        lines = [f"{name} = judge_{name}:SIGNAL" for name in sources]
        (info / "entry_points.txt").write_text("\n".join(["[bagwise.signals]", *lines]))
        for name, source in sources.items():
            (site / f"judge_{name}.py").write_text(source, "utf-8")
            modules.add(f"judge_{name}")
        monkeypatch.syspath_prepend(site)
        plugins.forget()

    yield only
    for name in modules:
        sys.modules.pop(name, None)
    plugins.forget()


@pytest.fixture
def project(folder):
    """Every label is the same, so none of our signals can tell the denials."""
    verbs = ["was never born in" if n in DENIED else "was born in" for n in range(60)]
    import_records(
        folder, [record(f"P{n} {verb} C{n} .", f"P{n}", f"C{n}", "born_in", id=n) for n, verb in enumerate(verbs)]
    )
    return folder


def ranked(folder, quick=True):
    with Project(folder) as project:
        rank(project, RankJob(quick=quick), folder.with_name("staging"), Reporter())
    return api.suspects(folder, quick=True)


def stored(folder):
    with Project(folder) as project:
        return load_signals(project)


def is_stale(folder):
    with Project(folder) as project:
        return upkeep.needs_refining(project, load_signals(project))


def test_our_signals_are_entry_points_with_one_order():
    own = registry.own_signals()
    modules = {path.stem for path in (Path(registry.__file__).parent / "signals").glob("*.py")}
    assert set(own) == modules - {"__init__", "base"}
    assert len({signal.order for signal in own.values()}) == len(own)


def test_a_signal_weighs_in_before_any_decision_and_gives_its_reason(project, install):
    install(negation=NEGATION)
    lines = ranked(project)
    assert {line.id for line in lines if line.flag == "suspect"} == DENIED
    assert lines[0].reason == "“never” stands between the two names."
    assert "never" not in lines[3].reason
    assert advise(load_beliefs(stored(project)), sentences(project)[3]).reasons == [lines[0].reason]


def test_an_objection_is_given_even_if_the_label_stands(project, install):
    install(negation=NEGATION.replace("weight = 4.0", "weight = 0.5"))
    first = ranked(project)[0]
    assert first.id in DENIED
    assert first.flag == "clean"
    assert first.reason.endswith("“never” stands between the two names.")


def test_installing_and_removing_make_the_signals_stale_and_leave_no_trace(project, install):
    without = ranked(project, quick=False)
    assert not is_stale(project)
    install(negation=NEGATION)
    assert is_stale(project)
    assert ranked(project) != without
    assert not is_stale(project)
    install()
    assert is_stale(project)
    assert ranked(project) == without
    assert not is_stale(project)


def test_the_learner_finds_out_what_a_signal_is_worth(folder, install):
    """It has no weight, and sees what no feature of ours does: a word far from the entities."""
    endings = ["falsely" if n % 3 == 0 else "truly" for n in range(150)]
    texts = [f"P{n} was born in C{n} , as it is said of them , {ending}" for n, ending in enumerate(endings)]
    import_records(folder, [record(text, f"P{n}", f"C{n}", "born_in", id=n) for n, text in enumerate(texts)])
    install(ending=SIGNAL.format(weight=0, answer="[(each.text.endswith('falsely'), '') for each in sentences]"))
    assert len({line.score for line in ranked(folder)}) == 1
    decide(folder, [{"id": n, "relations": [] if n % 3 == 0 else ["born_in"]} for n in range(60)])
    suspects = {line.id for line in api.suspects(folder, quick=True) if line.flag == "suspect"}
    assert suspects == set(range(60, 150, 3))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (SIGNAL.format(weight=1, answer="1 / 0"), "ZeroDivisionError"),
        (SIGNAL.format(weight=1, answer="[(1, '')]"), "it gave 1 scores for 60 labels"),
        (SIGNAL.format(weight=1, answer="[(float('inf'), '')] * len(labels)"), "the score inf is too large"),
        (SIGNAL.format(weight=1, answer="[(1, None)] * len(labels)"), "the reason None is not text"),
        (SIGNAL.format(weight="'high'", answer="[]"), "its weight is 'high'"),
        ("SIGNAL = 3", "an object with a `weight` and a method `judge`"),
    ],
    ids=["raises", "too few", "infinite", "no text", "no weight", "no signal"],
)
def test_a_signal_that_fails_is_named_and_the_rest_works(project, install, source, cause):
    install(broken=source, negation=NEGATION)
    assert {line.id for line in ranked(project, quick=False)[:3]} == DENIED
    (notice,) = [each for each in upkeep.notices(stored(project)) if "'broken'" in each]
    assert cause in notice
    assert not is_stale(project), "it is not tried again and again"
