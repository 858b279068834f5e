"""What Review tells the user to do next."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from core.api.workbench.jobs import RankJob, TrainJob
from core.api.workbench.review import Reviewer, first_training
from core.api.workbench.suspects import entailment_download_size
from reviewer_app.keys import first_key
from reviewer_app.review.ranking import Ranking
from reviewer_app.session import Session


class Hint(NamedTuple):
    text: str
    caption: str = ""
    action: Callable[[], object] | None = None


def next_step(session: Session, reviewer: Reviewer, ranking: Ranking, offered: str | None) -> Hint | None:
    """`offered` names a run that was published while the reviewer was at work."""
    beliefs = reviewer.queue.beliefs
    is_ranking = session.running(RankJob)
    about = beliefs.signals.about if beliefs and reviewer.filter.is_ranked else None
    if not session.summary.sentences:
        return Hint("This project is empty.", "Import a corpus", partial(session.workspace_wanted.emit, "Data"))
    if reviewer.is_blind:
        return Hint(
            "Blind: a random held-out sample with no suggestion, flag or distant label. Your labels count as gold."
        )
    if session.brief:
        text = f"Your work is saved into {session.brief.file}; send that back."
        if reviewer.finished:
            text = f"All done. {text}"
        return Hint(f"A packet for {session.brief.annotator} from {session.brief.project}. {text}")
    if reviewer.filter.view == "disputed":
        return Hint("Adjudicating: your choice settles the sentence, and everyone's own choice is kept.")
    if candidates := reviewer.queue.candidates:
        return Hint(
            f"Most like {candidates.examples:,} examples of {candidates.relation}. "
            f"{first_key('accept')} adds it to the labels, and {first_key('keep')} keeps them.",
            "Rank again with my decisions",
            partial(session.find, candidates.relation, None, candidates.run),
        )
    if offered:
        return Hint(f"The run {offered} is ready.", "Review with it", partial(session.choose_run, offered))
    if session.second_backup.is_offered and not reviewer.finished:
        text = "Your decisions and their backup are on one disk. Keep a second backup on another."
        return Hint(text, "Choose a folder…", session.second_backup.choose)
    if reviewer.filter.is_ranked and ranking.is_paused:
        return Hint(
            "The queue's job was stopped. What it has read is kept.", "Go on", partial(ranking.start, RankJob())
        )
    if reviewer.filter.is_ranked and not beliefs and ranking.is_heavy and not is_ranking:
        text = f"Ranking the suspects of so large a corpus takes about {ranking.gigabytes:.0f} GB of memory."
        return Hint(text, "Rank them", partial(ranking.start, RankJob()))
    if reviewer.filter.is_ranked and not beliefs:
        return Hint("Ranking the suspects. You can decide meanwhile.")
    if about and about.plugin_faults:
        return Hint(" ".join(about.plugin_faults))
    if about and about.failed and not is_ranking:
        size = entailment_download_size()
        return Hint(
            f"{about.missing[0]} With it, far fewer reads are wasted.",
            f"Download ({size})" if size else "Download",
            partial(ranking.start, RankJob(fetch=True)),
        )
    if not session.run and session.running(TrainJob):
        return Hint("A model is training. You can decide meanwhile; its flags and attention appear when it ends.")
    if not session.run:
        return Hint(
            "Train a run for attention, word evidence and DCRE's flags and labels.",
            "Train DCRE",
            lambda: session.train(first_training(session.project)),
        )
    if reviewer.finished:
        return Hint(
            "Everything in this queue is decided.", "Go to Train", partial(session.workspace_wanted.emit, "Train")
        )
    return None


def empty_message(session: Session, reviewer: Reviewer) -> str:
    if not session.summary.sentences:
        return "No sentences yet."
    if reviewer.filter.view in ("second", "disputed"):
        return "Nothing is waiting here. It fills as others' decisions are merged in Team."
    if reviewer.filter.view == "relabelled" and not (reviewer.run and reviewer.run.traits.objective.detects_noise):
        return "Only a DCRE run relabels sentences. Choose one above, or train one."
    if reviewer.is_blind:
        return "Nothing is left to label blind."
    return "Nothing matches. Clear the search, or choose All bags above."
