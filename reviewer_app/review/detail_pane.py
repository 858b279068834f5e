"""The right pane: the selected sentence's suggestions, the choices with their keys, and the reasons."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit

from core.api.workbench.bulk import more_alike
from core.api.workbench.evidence import CHOICES, by_choice
from core.api.workbench.review import Reviewer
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
    names = (each.annotator + f" ({each.choice.note})" * bool(each.choice.note) for each in made)
    return f"• {choice_text(choice)} — {', '.join(names)}"


class DetailPane(QFrame):
    def __init__(self, session: Session, trigger: Callable[[str], object]) -> None:
        """`trigger` runs an action by its name, as its key would."""
        super().__init__()
        self.setObjectName("card")
        self.session = session

        def key_button(action: str, text: str = "", strong: bool = False) -> KeyButton:
            return KeyButton(action, text, lambda: trigger(action), strong)

        self.heading, self.choices_heading = label("", "section"), label("", "section")
        self.accept, self.accept_run = key_button("accept", strong=True), key_button("accept_run")
        self.keep, self.drop, self.bulk = key_button("keep"), key_button("drop"), key_button("bulk")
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
        sentence, opinion, advice, is_blind = reviewer.sentence, reviewer.opinion, reviewer.advice, reviewer.is_blind
        self.setEnabled(sentence is not None)
        labels = sentence.labels if sentence and not is_blind else ()
        has_models = not self.session.brief and reviewer.filter.view != "disputed"
        self.keep.setVisible(not is_blind)
        for widget in (self.accept, self.bulk):
            widget.setVisible(not is_blind and has_models)
        is_sure = bool(advice and advice.proposal.is_sure)
        self.heading.setText(
            "Your label"
            if is_blind or not has_models
            else "Suggestion, too unsure to accept"
            if advice and not is_sure
            else "Suggestion"
        )
        if found := reviewer.queue.candidates:
            self.heading.setText("Candidate")
            self.accept.show_choice(f"It is {short(found.relation)}", detail=self._about(found.relation))
        elif advice:
            choice, confidence = advice.proposal
            self.accept.show_choice(proposal_text(choice, labels), confidence, self._about(*choice.relations), is_sure)
        else:
            self.accept.show_choice("None yet", enabled=False)
        self.accept_run.setVisible(bool(opinion))
        whose = "DCRE" if reviewer.run and reviewer.run.is_dcre else "Run"
        if opinion and opinion.suggestion:
            self.accept_run.show_choice(
                f"{whose}: {short(opinion.suggestion)}", opinion.confidence, self._about(opinion.suggestion)
            )
        else:
            self.accept_run.show_choice(f"{whose}: none", enabled=False)
        self.keep.show_choice(f"Keep {listed(labels) if labels else 'the distant label'}", detail=self._about(*labels))
        self.drop.setVisible(bool(advice) and len(labels) > 1)
        self.drop.show_choice(f"Drop {short(advice.label)}" if advice else "")
        beliefs = reviewer.queue.beliefs
        more = more_alike(beliefs, sentence) if beliefs and sentence else 0
        self.bulk.show_choice(
            f"{more:,} more…" if more else "In bulk…",
            detail="Decide all that share its pattern, its bag or the search",
        )

        if rivals := disputed_choices(reviewer):
            self.choices_heading.setText("Settle on a choice")
            texts = [f"{count}× {choice_text(choice)}" for choice, count in rivals] + [""] * CHOICES
            for widget, text in zip(self.choices, texts):
                widget.show_choice(text, None, text, bool(text))
            self._explain(reviewer, [*labels, *(name for choice, _ in rivals for name in choice.relations)])
            return
        offered = choices(reviewer, self.session)
        self.choices_heading.setText("Read alone, the run says" if opinion else "Commonest relations")
        for number, widget in enumerate(self.choices):
            name, amount = offered[number] if number < len(offered) else ("", None)
            widget.show_choice(short(name), amount, self._about(name), bool(name))
        suggested = [*(advice.proposal.choice.relations if advice else ()), opinion.suggestion if opinion else None]
        suggested.insert(0, found.relation if found else None)
        self._explain(reviewer, [name for name, _ in offered] if is_blind else [*labels, *filter(None, suggested)])

    def _explain(self, reviewer: Reviewer, relations: list[str]) -> None:
        opinion, advice, guidelines = reviewer.opinion, reviewer.advice, self.session.guidelines
        why = ["This one is a random check, for the estimate of what is left."] * reviewer.is_audit + (
            advice.reasons if advice else []
        )
        alike = advice.alike[:NEIGHBOURS] if advice else []
        found = read_sentences(self.session.project, (each.sentence for each in alike)) if alike else {}
        judged = [f"{'✕ wrong' if each.wrong else '✓ right'}: {premise(found[each.sentence]).text}" for each in alike]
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
