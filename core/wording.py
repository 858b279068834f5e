"""Figures and results in words, the same in the window and on the command line."""

from core.evaluation import BeforeAndAfter, Evaluation
from core.events import Epoch
from core.importing import ImportResult
from core.records import Tally


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def import_summary(result: ImportResult) -> str:
    return (
        f"Imported {result.rows:,} rows as {result.sentences:,} sentences in {result.bags:,} bags; "
        f"{result.rejected:,} rejected."
    )


def outcomes(tally: Tally) -> str:
    return f"{tally.accepted:,} accepted · {tally.corrected:,} corrected · {tally.kept:,} kept"


def epoch_line(epoch: Epoch) -> str:
    counts = "".join(f", {count:,} {name}" for name, count in epoch.counts.items())
    return (
        f"Epoch {epoch.epoch} ({epoch.stage}): loss {epoch.loss:.3f}, dev AUC {figure(epoch.dev_auc)}, "
        f"{epoch.seconds:.1f} s{counts}"
    )


def metric_rows(evaluation: Evaluation) -> dict[str, float | None]:
    return {
        "AUC": evaluation.auc,
        "Average precision": evaluation.average_precision,
        "Max F1": evaluation.max_f1,
        **{f"P@{n}": value for n, value in evaluation.p_at.items()},
        "Micro F1": evaluation.micro_f1,
        "Macro F1": evaluation.macro_f1,
        "Accuracy": evaluation.accuracy,
    }


def comparison(compared: BeforeAndAfter) -> str:
    before, after = compared.before, compared.after
    return (
        f"Before ({before.run}) and after ({after.run}), on {after.split} against {after.against} labels: "
        f"AUC {before.auc:.3f} → {after.auc:.3f}, max F1 {before.max_f1:.3f} → {after.max_f1:.3f}. {compared.caveat}"
    )
