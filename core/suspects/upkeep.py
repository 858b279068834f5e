"""Whether the queue's signals are up to date, and what they lack."""

from core.config.entailment_model import entailment_fingerprint, entailment_model
from core.config.parser_model import parser_fingerprint
from core.metrics.noise import unchecked_notice
from core.store.project import Project
from core.suspects import registry
from core.suspects.hypotheses import offered
from core.suspects.stored import Signals, spans_digest

NEW_PARSES = 500
"""So many new trees are worth ranking again for."""


def needs_refining(project: Project, signals: Signals) -> bool:
    """Whether an input has changed. A model that could not be had is not tried again until it is there, or differs."""
    about = signals.about
    if about.offered != offered(project) or about.spans != spans_digest(project) or plugins_changed(signals):
        return True
    if parser_fingerprint() not in (None, about.parser) or project.parses.count() >= about.parses + NEW_PARSES:
        return True
    if entailment_fingerprint() not in (None, about.model_fingerprint):
        return True
    name = about.model_name or about.model  # Bagwise 0.2.0 cached answers under the name
    return not about.failed and (not about.budget or name != entailment_model())


def plugins_changed(signals: Signals) -> bool:
    """Whether a plug-in's signal has been installed, upgraded or removed. A quick ranking job makes that good."""
    return signals.about.plugins_installed != registry.installed()


def hypotheses_in_use(project: Project, signals: Signals | None) -> dict[str, str]:
    """The wording that was chosen, if it is still on offer, and else the first."""
    chosen = signals.about.hypotheses if signals else {}
    return {
        relation: chosen[relation] if chosen.get(relation) in wordings else wordings[0]
        for relation, wordings in offered(project).items()
    }


def notices(signals: Signals) -> list[str]:
    about = signals.about
    unchecked = [
        relation
        for relation, examples, is_checked in zip(about.relations, about.examples, signals.checked)
        if examples and not is_checked
    ]
    messages = about.missing + about.plugin_faults + unchecked_notice(unchecked)
    read = f"{about.read:,} of {len(signals.sentences):,} sentences"
    if not about.budget and not about.failed:
        messages.append(f"The queue is not refined yet: the entailment model has read {read}.")
    elif about.agreement is not None:
        messages.append(
            f"The entailment model read {read}. The rest have distilled scores, "
            f"which correlate {about.agreement:.2f} with its own."
        )
    return messages
