"""The gold labels, which evaluation scores against and export carries."""

from collections import defaultdict

from core.domain.records import NA
from core.store.project import Project


def gold_labels(project: Project) -> dict[int, set[str]]:
    """By sentence id: people's blind labels, else the files' own. A decision made beside a suggestion never counts."""
    summary = project.corpus.summary()
    labels: dict[int, set[str]] = defaultdict(set)
    for sentence, given in project.corpus.gold():
        labels[sentence].update(NA if name in summary.negatives else summary.renames.get(name, name) for name in given)
    blind = project.decisions.blind()
    for key, sentence in project.corpus.ids_of_keys(blind):
        decided = blind[key].choice.labels
        if decided is not None:
            labels[sentence] = set(decided)
    return {sentence: names - {NA} or names for sentence, names in labels.items()}
