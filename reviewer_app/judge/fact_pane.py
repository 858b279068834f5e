"""One fact, blind: its sentences and its guideline, and nothing of run, score, rank or knowledge base."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from core.api.workbench.judging import RIGHT, UNSURE, WRONG, Judge, each_verdict
from core.api.workbench.sentences import view_bag
from core.domain.plurals import counted
from reviewer_app.look import fix_width
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, column, holder, label, row
from reviewer_app.widgets.key_button import KeyButton
from reviewer_app.widgets.sentence_list import SentenceList
from reviewer_app.words import pair_text

SETTLED = "✓ More judging cannot change the ranking of the runs."
SAME_FACTS = "At this depth the runs have the same facts. Lower Top to tell them apart."
ALL_JUDGED = "Everything that this plan asks for is judged. The Results tab has the figures."
BUTTONS = {
    RIGHT: "Right: the fact holds",
    WRONG: "Wrong",
    UNSURE: "Unsure",
    "skip": "Skip for now",
    "back": "Look back",
    "undo": "Undo",
}


class BlindSentences(SentenceList):
    indent = 14

    def status(self, place: int) -> tuple[str, str] | None:
        return None


class FactPane(QWidget):
    def __init__(self, session: Session, trigger: Callable[[str], object]) -> None:
        super().__init__()
        self.session = session
        self.title = Line("title")
        self.relation = Line("title")
        self.count = Line("muted")
        self.guideline = label(wrap=True)
        self.verdict = label(role="section", wrap=True)
        self.progress = label(role="muted", wrap=True)
        self.settled = label(wrap=True)
        self.sentences = BlindSentences()
        buttons = [
            KeyButton(f"fact_{name}", text, partial(trigger, f"fact_{name}"), name in (RIGHT, WRONG, UNSURE))
            for name, text in BUTTONS.items()
        ]
        side = holder(
            column(
                *buttons,
                self.verdict,
                label("Guideline", "section"),
                self.guideline,
                None,
                self.settled,
                self.progress,
                spacing=6,
            )
        )
        fix_width(side, 250)
        self.setLayout(
            row(
                (column(self.title, self.relation, self.count, (self.sentences, 1), spacing=3), 1),
                side,
                margin=6,
                spacing=16,
            )
        )
        self.setFocusProxy(self.sentences)

    def refresh(self, judge: Judge | None, message: str = "") -> None:
        fact = judge.fact if judge else None
        project = self.session.project
        bag = view_bag(project, fact.bag) if fact else None
        brief = self.session.brief
        when_done = f"All done. Send {brief.file} back." if brief else ALL_JUDGED
        self.sentences.message = message or when_done
        self.sentences.show_bag(bag, 0)
        self.title.setText(pair_text(bag.bag) if bag else "")
        self.relation.setText(f"{fact.relation} ?" if fact else "")
        self.count.setText(counted(len(bag), "sentence") if bag else "")
        self.guideline.setText(
            self.session.guidelines.get(fact.relation) or "None yet; write one in Data." if fact else ""
        )
        mark = judge.own.get(fact.key) if judge and fact else ""
        lines = [f"✓ Judged {mark}. A key changes that." if mark else "", each_verdict(judge.others if judge else [])]
        self.verdict.setText("\n".join(filter(None, lines)))
        self.progress.setText(f"{len(judge.judged):,} judged · {len(judge.waiting):,} to go" if judge else "")
        settled = SAME_FACTS if judge and judge.pool.members.all() else SETTLED
        self.settled.setText(settled if judge and judge.is_settled else "")
