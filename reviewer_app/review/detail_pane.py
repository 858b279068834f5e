"""The right pane: the selected sentence's suggestions, the choices with their keys, and the reasons."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit

from core.api.workbench.bulk import more_alike
from core.api.workbench.evidence import CHOICES, by_choice
from core.api.workbench.review import Advice, Reviewer
from core.api.workbench.sentences import read_sentences
from core.api.workbench.suspects import premise
from core.domain.labels import choice_text, listed, short, spoken
from core.domain.records import Choice, Decision
from reviewer_app.keys import first_key
from reviewer_app.look import follow
from reviewer_app.session import Session
from reviewer_app.widgets.basic import column, holder, label, named, row, scrolling
from reviewer_app.widgets.key_button import KeyButton
from reviewer_app.words import proposal_text

NEIGHBOURS = 3


def choices(reviewer: Reviewer, session: Session) -> list[tuple[str, float | None]]:
    """What the digits stand for. Without a model's view, they are the commonest relations in a fixed order."""
    if reviewer.opinion:
        return [*reviewer.opinion.choices]
    counts = list(session.summary.relations.items())[1:] if reviewer.sentence else []
    return [(name, None) for name, _ in sorted(counts, key=lambda entry: -sum(entry[1].values()))[:CHOICES]]


def disputed_choices(reviewer: Reviewer) -> list[tuple[Choice, int]]:
    """While adjudicating, the digits stand for the people's choices, each with how many made it."""
    others = reviewer.bag.others_on(reviewer.cursor) if reviewer.bag and reviewer.bag.is_adjudicating else []
    return [(choice, len(made)) for choice, made in by_choice(others) if choice.labels is not None][:CHOICES]


def _who_chose(choice: Choice, made: list[Decision]) -> str:
    names = [f"{each.annotator} ({each.choice.note})" if each.choice.note else each.annotator for each in made]
    return f"• {choice_text(choice)} — {', '.join(names)}"


class DetailPane(QFrame):
    def __init__(self, session: Session, trigger: Callable[[str], object]) -> None:
        """`trigger` runs an action by its name, as its key would."""
        super().__init__()
        self.setObjectName("card")
        self.session = session

        def key_button(action: str, text: str = "", strong: bool = False) -> KeyButton:
            return KeyButton(action, text, lambda: trigger(action), strong)

        self.heading = label("", "section")
        self.choices_heading = label("", "section")
        self.accept = key_button("accept", strong=True)
        self.accept_run = key_button("accept_run")
        self.keep = key_button("keep")
        self.drop = key_button("drop")
        self.bulk = key_button("bulk")
        self.choices = [key_button(f"choose_{number + 1}") for number in range(CHOICES)]
        self.sections = {
            name: (label("", "section"), label(wrap=True)) for name in ("others", "why", "alike", "run", "guideline")
        }
        self.note = named("Note", QLineEdit())
        follow(self, lambda: self.note.setPlaceholderText(f"Note, saved with the decision  ( {first_key('note')} )"))
        explanation = scrolling(
            holder(column(*(part for both in self.sections.values() for part in both), None, spacing=4))
        )
        explanation.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        explanation.setAccessibleName("Reasons and guidelines")
        decide = column(
            self.heading,
            self.accept,
            self.accept_run,
            self.keep,
            self.drop,
            row(key_button("no_relation", "No relation"), key_button("pick", "Other…"), spacing=0),
            row(key_button("reverse", "Reversed"), key_button("wrong_entity", "Wrong entity"), spacing=0),
            row(key_button("unsure", "Unsure"), self.bulk, spacing=0),
            spacing=2,
        )
        digits = column(self.choices_heading, *self.choices, spacing=0)
        self.setLayout(column(decide, digits, (explanation, 1), self.note, margin=10, spacing=6))

    def _about(self, *relations: str) -> str:
        return "\n".join(f"{spoken(name)}\n{self.session.guidelines.get(name, '')}".strip() for name in relations)

    def refresh(self, reviewer: Reviewer) -> None:
        sentence = reviewer.sentence
        advice = reviewer.advice
        self.setEnabled(sentence is not None)
        labels = sentence.labels if sentence and not reviewer.is_blind else ()
        self._show_suggestion(reviewer, advice, labels)
        self._show_run(reviewer)
        self._show_other_keys(reviewer, advice, labels)
        relations = self._show_digits(reviewer, advice, labels)
        self._explain(reviewer, advice, relations)

    def _show_suggestion(self, reviewer: Reviewer, advice: Advice | None, labels: tuple[str, ...]) -> None:
        is_blind = reviewer.is_blind
        has_models = not self.session.brief and reviewer.filter.view != "disputed"
        self.keep.setVisible(not is_blind)
        for widget in (self.accept, self.bulk):
            widget.setVisible(not is_blind and has_models)
        is_sure = bool(advice and advice.proposal.is_sure)
        if is_blind or not has_models:
            self.heading.setText("Your label")
        elif advice and not is_sure:
            self.heading.setText("Suggestion, too unsure to accept")
        else:
            self.heading.setText("Suggestion")
        if candidates := reviewer.queue.candidates:
            self.heading.setText("Candidate")
            self.accept.show_choice(f"It is {short(candidates.relation)}", detail=self._about(candidates.relation))
        elif advice:
            choice, confidence = advice.proposal
            self.accept.show_choice(proposal_text(choice, labels), confidence, self._about(*choice.relations), is_sure)
        else:
            self.accept.show_choice("None yet", enabled=False)

    def _show_run(self, reviewer: Reviewer) -> None:
        opinion = reviewer.opinion
        self.accept_run.setVisible(bool(opinion))
        whose = "DCRE" if reviewer.run and reviewer.run.is_dcre else "Run"
        if opinion and opinion.suggestion:
            self.accept_run.show_choice(
                f"{whose}: {short(opinion.suggestion)}", opinion.confidence, self._about(opinion.suggestion)
            )
        else:
            self.accept_run.show_choice(f"{whose}: none", enabled=False)

    def _show_other_keys(self, reviewer: Reviewer, advice: Advice | None, labels: tuple[str, ...]) -> None:
        sentence = reviewer.sentence
        self.keep.show_choice(f"Keep {listed(labels) if labels else 'the distant label'}", detail=self._about(*labels))
        self.drop.setVisible(bool(advice) and len(labels) > 1)
        self.drop.show_choice(f"Drop {short(advice.label)}" if advice else "")
        beliefs = reviewer.queue.beliefs
        more = more_alike(beliefs, sentence) if beliefs and sentence else 0
        self.bulk.show_choice(
            f"{more:,} more…" if more else "In bulk…",
            detail="Decide all that share its pattern, its bag or the search",
        )

    def _show_digits(self, reviewer: Reviewer, advice: Advice | None, labels: tuple[str, ...]) -> list[str]:
        """Returns the relations whose guidelines are worth showing."""
        opinion = reviewer.opinion
        candidates = reviewer.queue.candidates
        if rivals := disputed_choices(reviewer):
            self.choices_heading.setText("Settle on a choice")
            texts = [f"{count}× {choice_text(choice)}" for choice, count in rivals] + [""] * CHOICES
            for widget, text in zip(self.choices, texts):
                widget.show_choice(text, None, text, bool(text))
            return [*labels, *(name for choice, _ in rivals for name in choice.relations)]
        offered = choices(reviewer, self.session)
        self.choices_heading.setText("Read alone, the run says" if opinion else "Commonest relations")
        for number, widget in enumerate(self.choices):
            name, amount = offered[number] if number < len(offered) else ("", None)
            widget.show_choice(short(name), amount, self._about(name), bool(name))
        if reviewer.is_blind:
            return [name for name, _ in offered]
        relations = list(labels)
        if candidates:
            relations.append(candidates.relation)
        if advice:
            relations += advice.proposal.choice.relations
        if opinion and opinion.suggestion:
            relations.append(opinion.suggestion)
        return relations

    def _explain(self, reviewer: Reviewer, advice: Advice | None, relations: list[str]) -> None:
        opinion = reviewer.opinion
        guidelines = self.session.guidelines
        why = []
        if reviewer.is_audit:
            why.append("This one is a random check, for the estimate of what is left.")
        if advice:
            why += advice.reasons
        alike = advice.alike[:NEIGHBOURS] if advice else []
        neighbours = read_sentences(self.session.project, (each.sentence for each in alike)) if alike else {}
        judged = [
            f"{'✕ wrong' if each.wrong else '✓ right'}: {premise(neighbours[each.sentence]).text}" for each in alike
        ]
        bag = reviewer.bag
        others = bag.others_on(reviewer.cursor) if bag and not bag.hides(reviewer.cursor) else []
        texts = {
            "others": ("What others chose", [_who_chose(*group) for group in by_choice(others)]),
            "why": (f"{short(advice.label)}: {advice.wrong:.0%} suspect" if advice else "", why),
            "alike": ("Similar, already judged", judged),
            "run": (
                f"Why {opinion.run} flags it" if opinion and opinion.is_flagged else "What the run sees",
                [finding.reason for finding in opinion.findings] if opinion else [],
            ),
            "guideline": (
                "Guideline",
                [f"{short(name)}: {guidelines[name]}" for name in dict.fromkeys(relations) if guidelines.get(name)],
            ),
        }
        for (heading, body), (title, lines) in zip(self.sections.values(), texts.values()):
            heading.setText(title)
            body.setText("\n".join(lines))
            heading.setVisible(bool(lines))
            body.setVisible(bool(lines))
