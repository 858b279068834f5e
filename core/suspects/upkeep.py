"""Whether the queue's signals are up to date, and what they lack."""

from core.config.entailment_model import entailment_fingerprint, entailment_model
from core.config.parser_model import parser_fingerprint
from core.metrics.noise import unchecked_notice
from core.store.project import Project
from core.suspects.hypotheses import offered
from core.suspects.signals import Signals, spans_digest

NEW_PARSES = 500


def needs_refining(project: Project, signals: Signals) -> bool:
    """Whether an input has changed. A model that could not be had is not tried again until it is there, or differs."""
    about = signals.about
    if about.offered != offered(project) or about.spans != spans_digest(project):
        return True
    if parser_fingerprint() not in (None, about.parser) or project.parses.count() >= about.parses + NEW_PARSES:
        return True
    if entailment_fingerprint() not in (None, about.model_fingerprint):
        return True
    name = about.model_name or about.model  # Bagwise 0.2.0 cached answers under the name
    return not about.failed and (not about.budget or name != entailment_model())


def hypotheses_in_use(project: Project, signals: Signals | None) -> dict[str, str]:
    """The wording that was chosen, if it is still on offer, and else the first."""
    chosen = signals.about.hypotheses if signals else {}
    return {name: chosen[name] if chosen.get(name) in each else each[0] for name, each in offered(project).items()}


def notices(signals: Signals) -> list[str]:
    about, count = signals.about, len(signals.sentences)
    found = about.missing + unchecked_notice(
        [name for name, n, ok in zip(about.relations, about.examples, signals.checked) if n and not ok]
    )
    if not about.budget and not about.failed:
        found.append(
            f"The queue is not refined yet: the entailment model has read {about.read:,} of {count:,} sentences."
        )
    elif about.agreement is not None:
        found.append(
            f"The entailment model read {about.read:,} of {count:,} sentences. The rest have distilled scores, "
            f"which correlate {about.agreement:.2f} with its own."
        )
    return found
