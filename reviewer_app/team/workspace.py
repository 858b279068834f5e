"""Team: who you are, packets out and back, and how far everyone agrees."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLineEdit

from core.api.wording import merge_summary
from core.api.workbench import team
from core.api.workbench.team import PACKET_SUFFIX, Merged, TeamReport
from reviewer_app.dropping import dropped_files
from reviewer_app.look import fix_width
from reviewer_app.overwriting import write_grids
from reviewer_app.session import Session
from reviewer_app.team.packets import PacketsDialog
from reviewer_app.widgets.basic import Line, button, card, column, label, row
from reviewer_app.widgets.grid_table import GridTable
from reviewer_app.workspace import Workspace

SHOWN_CLASHES = 3
SHOWN_PAIRS = 200


class _Panel(NamedTuple):
    """Where a table lies in the grid, and what it says while it is empty."""

    empty: str
    row: int
    column: int
    rows: int = 1
    columns: int = 1


PANELS = {
    "Sentences": _Panel(
        "No sentence has two judges yet. Cut packets with an overlap, or give second opinions.", row=0, column=0, rows=2
    ),
    "Facts": _Panel("No fact has two verdicts yet.", row=0, column=1),
    "Annotators": _Panel("Nobody has decided anything yet.", row=2, column=0, columns=2),
    "Pairs": _Panel("No two annotators share an item yet.", row=1, column=1),
}


class TeamWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self._measuring = session.task()
        self._writing = session.task()
        self._finding_clashes = session.task()
        self.report: TeamReport | None = None
        self.name = QLineEdit(session.project.annotator)
        self.name.setAccessibleName("Your name")
        self.name.editingFinished.connect(self._rename)
        self.outcome = label(role="muted", wrap=True)
        self.clashes = label(wrap=True)
        self.sentences_button = button("", partial(session.show_queue, "disputed"), "primary")
        self.facts_button = button("", self._adjudicate_facts, "primary")
        side = card(
            column(
                label("Team", "title"),
                label("Your name, saved with each decision", "section"),
                self.name,
                label("Share out", "section"),
                button("Cut packets…", self.cut),
                button("Give second opinions here", partial(session.show_queue, "second")),
                label("Bring back, or drop files here", "section"),
                row(button("Merge packets…", self.choose_packets), button("Merge a copy…", self._choose_copy)),
                label("Settle", "section"),
                self.sentences_button,
                self.facts_button,
                self.outcome,
                self.clashes,
                None,
                button("Export the tables…", self._export),
                margin=12,
            )
        )
        fix_width(side, 310)
        self.tables: dict[str, tuple[GridTable, Line]] = {}
        grid = QGridLayout()
        for name, panel in PANELS.items():
            table = GridTable(name, panel.empty)
            note = Line("muted")
            self.tables[name] = table, note
            content = column(row(label(name, "title"), (note, 1)), (table, 1), margin=10, spacing=2)
            grid.addWidget(card(content), panel.row, panel.column, panel.rows, panel.columns)
        self.setLayout(row(side, (grid, 1), margin=8))
        self.setFocusProxy(self.name)
        self._count_disputes(sentences=0, facts=0)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {"packets": self.cut, "merge": self.choose_packets}

    def _rename(self) -> None:
        if team.work_as(self.session.project, self.name.text()):
            self.session.say(f"From now on, your decisions are saved as {self.session.project.annotator}'s.")
            self.session.team_changed.emit()
        self.name.setText(self.session.project.annotator)

    def cut(self) -> None:
        PacketsDialog(self, self.session, self._writing).open()

    def choose_packets(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Packets to merge", "", f"*{PACKET_SUFFIX}")
        self.merge([Path(name) for name in names])

    def _choose_copy(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "A copy of this project"):
            self.merge([Path(name)])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.merge(dropped_files(event))

    @property
    def is_writing(self) -> bool:
        return self._writing.busy

    def merge(self, paths: list[Path]) -> None:
        if self.is_writing:
            self.session.complain("The last merge or cut is still running. Try again in a moment.")
        elif paths:
            self._writing.start(partial(team.merge_work, self.session.project, paths), self._merged)

    def _merged(self, merged: Merged) -> None:
        self.outcome.setText("\n".join([merge_summary(merged), *merged.notices]))
        self.session.refresh_corpus()
        self.session.team_changed.emit()
        self.session.decisions_changed.emit()
        self.reload()

    def _adjudicate_facts(self) -> None:
        self.session.workspace_wanted.emit("Judge")
        self.session.facts_wanted.emit("disputed")

    def _export(self) -> None:
        if not self.report:
            return
        if name := QFileDialog.getExistingDirectory(self, "A folder for the tables"):
            write_grids(self, self.session, team.agreement_tables(self.report), Path(name))

    def reload(self) -> None:
        self._measuring.start(partial(team.agreement_report, self.session.project), self._show)
        self._finding_clashes.start(partial(team.list_clashes, self.session.project), self._show_clashes)

    def _show_clashes(self, notices: list[str]) -> None:
        """Those that a merge has just reported are not repeated."""
        shown = [notice for notice in notices if notice not in self.outcome.text()]
        self.clashes.setText("\n\n".join(shown[:SHOWN_CLASHES]))

    def _show(self, report: TeamReport) -> None:
        self.report = report
        self._count_disputes(sentences=report.disputed, facts=report.facts.disputed)
        for name, grid in team.agreement_tables(report, SHOWN_PAIRS).items():
            table, note = self.tables[name]
            table.show_grid(grid)
            note.setText(grid.note)

    def _count_disputes(self, sentences: int, facts: int) -> None:
        self.sentences_button.setText(f"Adjudicate sentences ({sentences:,})")
        self.sentences_button.setEnabled(sentences > 0)
        self.facts_button.setText(f"Adjudicate facts ({facts:,})")
        self.facts_button.setEnabled(facts > 0)
