"""Manual precision beside held-out precision, the knowledge base's gaps, and the diversity of relations."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from core.api.workbench.judging import Fact, Judge, result_remarks, result_tables, sentences_behind
from reviewer_app.overwriting import write_grids
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, column, label, row
from reviewer_app.widgets.grid_table import GridTable
from reviewer_app.widgets.table import Index


class ResultsPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.judge: Judge | None = None
        self.statement = label(wrap=True)
        self.note = Line("muted")
        self.tables = {
            "manual-precision": GridTable("Manual precision", "Tick one or more runs on the left."),
            "gaps": GridTable("Gaps in the knowledge base"),
            "diversity": GridTable("Relations among the top facts"),
        }
        precision, gaps, diversity = self.tables.values()
        left = column(
            label("Precision", "section"),
            (precision, 2),
            label("“Errors” that are gaps in the knowledge base", "section"),
            (gaps, 1),
            spacing=4,
        )
        right = column(label("Relations among the top facts", "section"), diversity, spacing=4)
        header = row((self.statement, 1), button("Export tables…", self._browse))
        self.setLayout(column(header, (row((left, 3), (right, 2), spacing=18), 1), self.note, margin=6))
        for table in self.tables.values():
            table.activated.connect(lambda index, table=table: self._open(table, index))

    def refresh(self, judge: Judge | None) -> None:
        self.judge = judge
        grids = result_tables(judge) if judge else {}
        for name, table in self.tables.items():
            table.show_grid(grids.get(name))
        self.statement.setText(" ".join(result_remarks(judge)) if judge else "")
        self.note.setText(
            f"{grids['manual-precision'].note} Enter or a double click opens a row’s sentences." if judge else ""
        )

    def _browse(self) -> None:
        if not self.judge:
            return
        folder = QFileDialog.getExistingDirectory(self, "Export the tables as CSV and LaTeX to")
        if folder:
            self.export(Path(folder))

    def export(self, folder: Path) -> None:
        if self.judge:
            write_grids(self, self.session, result_tables(self.judge), folder)

    def _open(self, table: GridTable, index: Index) -> None:
        assert self.judge and table.grid
        pool = self.judge.pool
        cells = table.grid.rows[index.row()]
        is_diversity = table is self.tables["diversity"]
        run = max(index.column() - 1, 0) if is_diversity else pool.plan.runs.index(str(cells[0]))
        facts: list[Fact] = [pool.facts[number] for number in pool.lists[run]]
        if is_diversity:
            facts = [fact for fact in facts if fact.relation == cells[0]] or facts
        elif table is self.tables["gaps"]:
            facts = [fact for fact in facts if not fact.in_knowledge_base]
        else:
            facts = facts[: int(cells[1] or 0)]
        self.session.review(sentences_behind(self.session.project, facts))
