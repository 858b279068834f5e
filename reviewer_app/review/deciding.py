"""What the decision keys do, and the note that goes with a decision."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit

from core.api.workbench.evidence import CHOICES
from core.api.workbench.review import Reviewer, known_relations
from core.domain.errors import BagwiseError
from core.domain.plurals import counted
from core.domain.records import NA, RELATED, Choice, Sentence, Source, Verdict
from reviewer_app.review.bulk import BulkDialog
from reviewer_app.review.detail_pane import choices, disputed_choices
from reviewer_app.review.relation_picker import RelationPicker
from reviewer_app.review.spans import SpanDialog
from reviewer_app.session import Session
from reviewer_app.words import decision_text


class Deciding(QObject):
    changed = Signal()
    many_changed = Signal()
    """A step covered several sentences, so the queue has to be built again."""

    def __init__(self, session: Session, reviewer: Reviewer, note: QLineEdit) -> None:
        super().__init__(note)
        self.session = session
        self.reviewer = reviewer
        self.note = note
        self._noted: Sentence | None = None
        note.editingFinished.connect(self.save_note)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "accept": self.accept,
            "accept_run": self.accept_run,
            "keep": self.keep,
            "bulk": self.bulk,
            "drop": self.drop,
            "no_relation": partial(self.decide, "relations"),
            "pick": partial(self.pick, "relations"),
            "reverse": self.reverse,
            "wrong_entity": partial(self.decide, "wrong_entity"),
            "unsure": partial(self.decide, "unsure"),
            **{f"choose_{number + 1}": partial(self.choose, number) for number in range(CHOICES)},
            "spans": self.correct_spans,
            "note": self.note.setFocus,
            "undo": partial(self._reverse_step, redo=False),
            "redo": partial(self._reverse_step, redo=True),
        }

    def decide(self, verdict: Verdict, relations: tuple[str, ...] = (), accepting: Source | None = None) -> None:
        if self.reviewer.sentence:
            self._save(Choice(verdict, relations, self.note.text().strip()), accepting, advance=True)

    def accept(self) -> None:
        candidates = self.reviewer.queue.candidates
        sentence = self.reviewer.sentence
        if candidates and sentence:
            self.decide("relations", (*sentence.labels, candidates.relation))
            return
        advice = self.reviewer.advice
        if advice and advice.proposal.is_sure:
            self.decide(advice.proposal.choice.verdict, advice.proposal.choice.relations, "queue")
        else:
            self.session.say("Not decided: there is no sure suggestion for this sentence.")

    def accept_run(self) -> None:
        opinion = self.reviewer.opinion
        if opinion and opinion.suggestion == RELATED:
            self.pick("relations")
        elif opinion and opinion.suggestion:
            self.decide("relations", (opinion.suggestion,), "run")
        else:
            self.session.say("Not decided: no run has a label for this sentence.")

    def keep(self) -> None:
        sentence = self.reviewer.sentence
        if sentence and not self.reviewer.is_blind:
            self._save(Choice("relations", sentence.labels, self.note.text().strip()), None, advance=True, keeping=True)

    def drop(self) -> None:
        sentence = self.reviewer.sentence
        advice = self.reviewer.advice
        if sentence and advice and len(sentence.labels) > 1:
            self.decide("relations", tuple(label for label in sentence.labels if label != advice.label))

    def bulk(self) -> None:
        reviewer = self.reviewer
        advice = self.reviewer.advice
        if reviewer.sentence and reviewer.filter.view not in ("blind", "disputed"):
            self.save_note(leaving=True)
            proposed = advice.proposal.choice if advice and advice.proposal.is_sure else None
            dialog = BulkDialog(
                self.note.window(), self.session, reviewer.sentence, reviewer.filter, reviewer.queue.beliefs, proposed
            )
            dialog.applied.connect(self._bulk_saved)
            dialog.open()

    def _bulk_saved(self, count: int) -> None:
        self.session.say(f"Saved: {counted(count, 'decision')} in bulk")
        self.reviewer.move_on()
        self.changed.emit()
        self.session.decisions_changed.emit()
        self.many_changed.emit()

    def choose(self, number: int) -> None:
        """Take what a digit stands for. One that stands for nothing does nothing."""
        rivals = disputed_choices(self.reviewer)
        if rivals:
            if number < len(rivals):
                choice, _ = rivals[number]
                self.decide(choice.verdict, choice.relations)
            return
        offered = choices(self.reviewer, self.session)
        if number >= len(offered):
            return
        relation, _ = offered[number]
        if relation == RELATED:
            self.pick("relations")
        else:
            self.decide("relations", (relation,))

    def correct_spans(self) -> None:
        self.reviewer.refresh_spans()
        if sentence := self.reviewer.sentence:
            dialog = SpanDialog(self.note.window(), self.session.project, sentence)
            dialog.accepted.connect(self._spans_saved)
            dialog.open()

    def _spans_saved(self) -> None:
        self.session.say("Saved: the entities' spans")
        self.save_note(leaving=True)
        self.reviewer.reopen()
        self.changed.emit()
        self.session.decisions_changed.emit()

    def reverse(self) -> None:
        sentence = self.reviewer.sentence
        if not sentence:
            return
        if sentence.labels == (NA,) or self.reviewer.is_blind:  # no label to reverse, so ask which
            self.pick("reversed")
        else:
            self.decide("reversed")

    def pick(self, verdict: Verdict) -> None:
        sentence = self.reviewer.sentence
        if not sentence:
            return
        likely = [name for name, _ in self.reviewer.opinion.choices if name != RELATED] if self.reviewer.opinion else []
        relations = list(dict.fromkeys([*likely, *known_relations(self.session.project)]))
        picker = RelationPicker(self.note, sentence, relations, self.session.guidelines, verdict == "reversed")

        def picked(names: tuple[str, ...]) -> None:
            # A queue that arrived while the picker was open must not redirect the decision.
            if self.reviewer.sentence != sentence:
                self.reviewer.open(sentence.bag, sentence.id)
            self.decide(verdict, names)

        picker.picked.connect(picked)
        picker.show()

    def _save(self, choice: Choice, accepting: Source | None, advance: bool, keeping: bool = False) -> None:
        try:
            decision = self.reviewer.decide(choice, accepting, advance, keeping)
        except (BagwiseError, OSError) as error:
            self.session.complain(f"Not saved: {error}")
            return
        self._noted = None
        self.session.say(f"Saved: {decision_text(decision)}")
        self.changed.emit()
        self.session.decisions_changed.emit()

    def save_note(self, leaving: bool = False) -> None:
        """Keep an edited note. On an undecided sentence it waits for the decision, or is saved as unsure."""
        bag = self.reviewer.bag
        note = self.note.text().strip()
        if not bag or self._noted != self.reviewer.sentence:
            return
        decision = bag.decision(self.reviewer.cursor)
        if decision and decision.choice.note != note:
            self._save(replace(decision.choice, note=note), decision.accepted, advance=False)
        elif note and leaving and not decision:
            self._save(Choice("unsure", note=note), accepting=None, advance=False)

    def _reverse_step(self, redo: bool) -> None:
        self.save_note(leaving=True)
        undone = self.reviewer.reverse_step(redo)
        word = "redo" if redo else "undo"
        kind = "blind " if self.reviewer.is_blind else ""
        self.session.say(undone.message if undone else f"Nothing {kind}to {word}.")
        self._noted = None
        self.changed.emit()
        self.session.decisions_changed.emit()
        if undone > 1:
            self.many_changed.emit()

    def show_note(self) -> None:
        reviewer = self.reviewer
        if self._noted != reviewer.sentence:
            self._noted = reviewer.sentence
            decision = reviewer.bag.decision(reviewer.cursor) if reviewer.bag else None
            self.note.setText(decision.choice.note if decision else "")
