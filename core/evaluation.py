"""Scoring one run, saying exactly what was scored."""

from msgspec import Struct
from msgspec.structs import asdict

from core.analysis.metrics import THRESHOLD, Metrics, Ranked
from core.errors import BagwiseError
from core.project import Project
from core.store.runs import Run
from core.truth import Against, Truth, require_facts, truth_for


class Evaluation(Metrics, frozen=True):
    protocol: str
    run: str
    split: str
    against: Against
    scored: int
    """Bags, or sentences where the protocol says so."""
    notices: list[str]


class BeforeAndAfter(Struct, frozen=True):
    before: Evaluation
    after: Evaluation
    caveat: str


def evaluate(project: Project, run: Run, split: str | None = None, against: Against = "distant") -> Evaluation:
    truth = require_facts(truth_for(project, [run], split, against, sentences=run.outputs.has_probabilities))
    return evaluation_of(run, truth, Ranked(truth.scores(run), truth.matrix))


def evaluation_of(run: Run, truth: Truth, ranked: Ranked) -> Evaluation:
    notices = truth.notices(run, ranked.scores)
    if ranked.top_only:
        notices.append(
            f"{run.name} holds only its top {len(ranked.order):,} predictions, so some metrics are unavailable."
        )
    elif not ranked.has_threshold:
        notices.append(f"{run.name}'s scores are not probabilities, so metrics at a threshold are unavailable.")
    return Evaluation(
        **asdict(ranked.metrics()),
        protocol=f"{truth.protocol}; AUC is the trapezoid area, and micro and macro F1 are at threshold {THRESHOLD}",
        run=run.name,
        split=truth.split,
        against=truth.against,
        scored=len(truth.bags),
        notices=notices,
    )


def before_and_after(project: Project, run: Run) -> BeforeAndAfter:
    """A retrained run beside its control, against gold labels if there are any."""
    control = project.runs.get(run.info.control or "")
    try:
        before, after = (evaluate(project, each, against="gold") for each in (control, run))
        caveat = "One seed each, so a small difference may be chance."
    except BagwiseError:
        before, after = (evaluate(project, each) for each in (control, run))
        caveat = (
            "There are no gold labels, so these scores are against the noisy distant ones. "
            "Good corrections can lower them."
        )
    return BeforeAndAfter(before, after, caveat)
