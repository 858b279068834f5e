"""What the window shows while no project is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from core.api.workbench.preferences import recent_projects
from reviewer_app.look import fix_width
from reviewer_app.widgets.basic import button, card, column, label, row, tooltip


class Welcome(QWidget):
    def __init__(self, trigger: Callable[[str], object], open_project: Callable[[Path], object]) -> None:
        super().__init__()
        self.sample_button = button("Try the sample project", partial(trigger, "open_sample"), "primary")
        parts = column(
            label("Bagwise", "title"),
            label(
                "Find and correct the wrong labels of a distantly supervised corpus, and train on the result.",
                wrap=True,
            ),
            self.sample_button,
            label(
                "A few hundred model-written, model-labelled sentences with the usual noise. Ready in a few seconds.",
                "muted",
                wrap=True,
            ),
            row(
                button("New project…", partial(trigger, "new_project")),
                button("Open project…", partial(trigger, "open_project")),
                button("Open a packet…", partial(trigger, "open_packet")),
            ),
            margin=28,
            spacing=12,
        )
        recent = recent_projects()
        if recent:
            parts.addWidget(label("Recent", "section"))
        for folder in recent:
            entry = button(folder.name.replace("&", "&&"), partial(open_project, folder))
            entry.setToolTip(tooltip(str(folder)))
            parts.addWidget(entry)
        box = card(parts)
        fix_width(box, 480)
        self.setLayout(column(None, row(None, box, None), None, None))
        self.setFocusProxy(self.sample_button)
