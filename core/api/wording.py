"""Figures and results in words, the same in the window and on the command line."""

from collections.abc import Mapping

from core.domain.labels import choice_text
from core.domain.plurals import counted
from core.domain.records import SPLITS, Choice, Tally
from core.events import Epoch
lazy from core.corpus.importing import ImportResult
lazy from core.corpus.labelling import Labelled
lazy from core.evaluation.scoring import BeforeAndAfter
lazy from core.formats.grid import Grid
lazy from core.review.deciding import DecideResult
lazy from core.runs.predictions import PredictionsResult
lazy from core.team.merging import Merged
lazy from core.team.packets import Written


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def import_summary(result: ImportResult) -> str:
    return (
        f"Imported {counted(result.rows, 'row')} as {counted(result.sentences, 'sentence')} "
        f"in {counted(result.bags, 'bag')}; "
        f"{result.rejected:,} rejected."
    )


def predictions_summary(result: PredictionsResult) -> str:
    return (
        f"Imported {counted(result.scores, 'score')} for {counted(result.pairs, 'pair')} as the run {result.run}. "
        f"{result.unmatched:,} entries match nothing; {result.missing:,} {result.split} pairs have no score."
    )


def labelling_summary(result: Labelled) -> str:
    pairs = ", ".join(f"{result.pairs[split]:,} {split}" for split in SPLITS if split in result.pairs)
    read = f"{result.read:,}" if result.is_whole else f"The first {result.read:,}"
    return (
        f"{read} sentences mention {result.found_facts:,} of "
        f"{counted(result.facts, 'fact')}, and give {counted(sum(result.rows.values()), 'row')}. "
        f"Entity pairs: {pairs or 'none'}."
    )


def packet_summary(written: Written) -> str:
    return f"{written.annotator}: {written.items:,} items, {written.shared:,} of them shared, in {written.file}"


def merge_summary(merged: Merged) -> str:
    outcome = "Merged" if merged.added else "Nothing was new"
    return (
        f"{outcome}: {counted(merged.decisions, 'decision stands', 'decisions stand')} on {merged.sentences:,} "
        f"sentences, {merged.shared:,} of which have several judges. To adjudicate: {merged.disputed:,}."
    )


def decided_summary(result: DecideResult) -> str:
    return f"Saved {counted(result.applied, 'decision')}."


def choice_lines(choices: Mapping[str, Choice]) -> list[str]:
    return [f"    {annotator}: {choice_text(choice)}" for annotator, choice in choices.items()]


def tables_text(grids: Mapping[str, Grid]) -> str:
    return "\n\n".join(grid.text() for grid in grids.values())


def outcomes(tally: Tally) -> str:
    return f"{tally.accepted:,} accepted · {tally.corrected:,} corrected · {tally.kept:,} kept"


def epoch_line(epoch: Epoch) -> str:
    counts = "".join(f", {count:,} {name}" for name, count in epoch.counts.items())
    kind = "AUC" if epoch.dev_accuracy is None else "one-shot accuracy"
    return (
        f"Epoch {epoch.epoch} ({epoch.stage}): loss {epoch.loss:.3f}, dev {kind} {figure(epoch.dev_score)}, "
        f"{epoch.seconds:.1f} s{counts}"
    )


def comparison(compared: BeforeAndAfter) -> str:
    before = compared.before
    after = compared.after
    low, high = compared.interval
    sentences = [
        f"Before ({before.run}) and after ({after.run}), against gold on {after.scored:,} {after.split} "
        f"{compared.unit}: "
        f"AUC {figure(before.auc)} → {figure(after.auc)}, max F1 {figure(before.max_f1)} → {figure(after.max_f1)}.",
        f"The change in AUC is {compared.gain:+.3f} (95%: {low:+.3f} to {high:+.3f}), with one seed each.",
    ]
    if compared.is_soft:
        sentences.append("It includes reweighting the undecided sentences; soft_weight=0 shows the decisions alone.")
    return " ".join([*sentences, *dict.fromkeys(before.notices + after.notices)])
