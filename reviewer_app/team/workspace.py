"""Team: who you are, packets out and back, and how far everyone agrees."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLineEdit

from core.api.wording import merge_summary
from core.config.preferences import change_preferences
from core.store.entries import tidy_name
from core.team.agreement import TeamReport, grids, team_report
from core.team.clashes import clashes
from core.team.merging import Merged, merge
from core.team.packet_file import SUFFIX
from reviewer_app.look import fix_width
from reviewer_app.overwriting import write_grids
from reviewer_app.session import Session
from reviewer_app.team.packets import PacketsDialog
from reviewer_app.widgets.basic import Line, button, card, column, label, row
from reviewer_app.widgets.grid_table import GridTable
from reviewer_app.workspace import Workspace

SHOWN_CLASHES = 3
EMPTY = {
    "Sentences": "No sentence has two judges yet. Cut packets with an overlap, or give second opinions.",
    "Facts": "No fact has two verdicts yet.",
    "Annotators": "Nobody has decided anything yet.",
    "Pairs": "No two annotators share an item yet.",
}


class TeamWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self._reading, self._writing = session.task(), session.task()
        self.report: TeamReport | None = None
        self.name = QLineEdit(session.project.annotator)
        self.name.setAccessibleName("Your name")
        self.name.editingFinished.connect(self._rename)
        self.outcome = label(role="muted", wrap=True)
        self.clashes = label(wrap=True)
        self._finding_clashes = session.task()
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
        self.tables, grid = (
            {name: (GridTable(name, empty), Line("muted")) for name, empty in EMPTY.items()},
            QGridLayout(),
        )
        places = (0, 0, 2, 1), (0, 1, 1, 1), (2, 0, 1, 2), (1, 1, 1, 1)
        for (name, (table, note)), place in zip(self.tables.items(), places):
            grid.addWidget(card(column(row(label(name, "title"), (note, 1)), (table, 1), margin=10, spacing=2)), *place)
        self.setLayout(row(side, (grid, 1), margin=8))
        self.setFocusProxy(self.name)
        self._show(None)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {"packets": self.cut, "merge": self.choose_packets}

    def _rename(self) -> None:
        if (name := tidy_name(self.name.text())) and name != self.session.project.annotator:
            self.session.project.annotator = name
            change_preferences(annotator=name)
            self.session.say(f"From now on, your decisions are saved as {name}'s.")
            self.session.team_changed.emit()
        self.name.setText(self.session.project.annotator)

    def cut(self) -> None:
        PacketsDialog(self, self.session, self._writing).open()

    def choose_packets(self) -> None:
        self.merge(list(map(Path, QFileDialog.getOpenFileNames(self, "Packets to merge", "", f"*{SUFFIX}")[0])))

    def _choose_copy(self) -> None:
        self.merge([Path(name) for name in [QFileDialog.getExistingDirectory(self, "A copy of this project")] if name])

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.merge([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    @property
    def is_writing(self) -> bool:
        return self._writing.busy

    def merge(self, paths: list[Path]) -> None:
        if self.is_writing:
            self.session.complain("The last merge or cut is still running. Try again in a moment.")
        elif paths:
            self._writing.start(partial(merge, self.session.project, paths), self._merged)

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
        if self.report and (name := QFileDialog.getExistingDirectory(self, "A folder for the tables")):
            write_grids(self, self.session, grids(self.report, None), Path(name))

    def reload(self) -> None:
        self._reading.start(partial(team_report, self.session.project), self._show)
        self._finding_clashes.start(partial(clashes, self.session.project), self._show_clashes)

    def _show_clashes(self, notices: list[str]) -> None:
        """Those that a merge has just reported are not repeated."""
        shown = [notice for notice in notices if notice not in self.outcome.text()]
        self.clashes.setText("\n\n".join(shown[:SHOWN_CLASHES]))

    def _show(self, report: TeamReport | None) -> None:
        self.report, counts = report, (report.disputed, report.facts.disputed) if report else (0, 0)
        for each, unit, count in zip((self.sentences_button, self.facts_button), ("sentences", "facts"), counts):
            each.setText(f"Adjudicate {unit} ({count:,})")
            each.setEnabled(count > 0)
        for name, grid in grids(report, 200).items() if report else ():
            self.tables[name][0].show_grid(grid)
            self.tables[name][1].setText(grid.note)
