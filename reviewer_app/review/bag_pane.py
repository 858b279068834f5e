"""The middle pane: the open bag's title, its sentences and their heatmap."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from core.api.workbench.review import Reviewer
from core.domain.labels import spoken
from reviewer_app.review.heatmap import Heatmap
from reviewer_app.widgets.basic import Line, choice_box, column, row
from reviewer_app.widgets.sentence_list import SentenceList
from reviewer_app.words import pair_text

ORDERS = [("Most suspect first", "suspicion"), ("By attention", "attention"), ("In file order", "file")]
SALIENCY_KINDS = [("Tint for the label", "label"), ("Tint for the suggestion", "suggestion"), ("No tints", None)]


class BagPane(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title = Line("title")
        self.labels = Line()
        self.legend = Line("muted")
        self.order = choice_box("Order of the sentences", ORDERS)
        self.saliency = choice_box("Word tints", SALIENCY_KINDS)
        for box in (self.order, self.saliency):
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.setMinimumContentsLength(13)
        self.sentences = SentenceList()
        self.heatmap = Heatmap(self.sentences)
        header = column(
            row((self.title, 1), self.order), row((self.labels, 1), self.saliency), self.legend, margin=9, spacing=3
        )
        self.setLayout(row((column(header, (self.sentences, 1), spacing=0), 1), self.heatmap, margin=1, spacing=0))
        self.saliency.currentIndexChanged.connect(self._recolour)

    def _recolour(self) -> None:
        self.sentences.saliency = self.saliency.currentData()
        self.sentences.relayout()

    def refresh(self, reviewer: Reviewer) -> None:
        bag = reviewer.bag
        run = None if reviewer.is_blind else reviewer.run
        self.heatmap.setVisible(bool(run and run.outputs.has_attention))
        self.saliency.setEnabled(run is not None)
        self.sentences.show_bag(bag, reviewer.cursor)
        self.title.setText(pair_text(bag.bag) if bag else "")
        if not bag:
            self.labels.setText("")
        elif bag.is_blind:
            self.labels.setText("Blind: which relations does this sentence state?")
        else:
            self.labels.setText(f"Distant: {', '.join(map(spoken, bag.bag.labels))}")
        place = f"{bag.bag.split}, {reviewer.cursor + 1:,} of {len(bag):,}" if bag else ""
        self.legend.setText(" · ".join(filter(None, [place, self.sentences.legend()])))
