"""Colours for light and dark. The hues are safe for colour-blind users, and always come with a word or a sign."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from core.api.workbench.preferences import Preferences, change_preferences, load_preferences
from reviewer_app.look import LOOK


@dataclass(frozen=True)
class Colours:
    window: str
    base: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    head: str
    tail: str
    third: str
    flag: str
    done: str
    tint: str
    series: tuple[str, ...]


LIGHT = Colours(
    window="#f3f4f6",
    base="#ffffff",
    line="#d7dae0",
    text="#1c2128",
    muted="#606975",
    accent="#0b66b2",
    on_accent="#ffffff",
    selected="#e4effa",
    head="#0b5ca3",
    tail="#9a2f78",
    third="#00695c",
    flag="#b84a00",
    done="#00785a",
    tint="#f5b800",
    series=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#555555"),
)
DARK = Colours(
    window="#1b1e23",
    base="#24282f",
    line="#3a404a",
    text="#e4e7ec",
    muted="#9aa3b0",
    accent="#5aaef0",
    on_accent="#0d1b28",
    selected="#2b3c50",
    head="#7cc0f7",
    tail="#f0a3d3",
    third="#7fdcb9",
    flag="#f59a52",
    done="#4ccfa4",
    tint="#a67c00",
    series=("#56b4e9", "#f08a3c", "#2fc79b", "#e69fc7", "#f0e442", "#8f9cff", "#bbbbbb"),
)

_STYLE = """
QFrame#card, QTableView, QListWidget {{ background: {base}; border: 1px solid {line}; border-radius: 6px; }}
QFrame#card QTableView {{ border: none; border-radius: 0; }}
QListWidget:focus, QFrame#card QTableView[framed="true"]:focus {{ border: 1px solid {accent}; }}
QFrame#card QTableView[framed="true"] {{ border: 1px solid transparent; }}
QTabBar::tab:focus {{ background: {selected}; }}
QTableView {{ gridline-color: {line}; outline: none; }}
QHeaderView::section {{ background: {base}; color: {muted}; border: none;
    border-bottom: 1px solid {line}; padding: 4px 6px; }}
QHeaderView {{ background: {base}; }}
QPushButton {{ background: {base}; border: 1px solid {line}; border-radius: 5px; padding: 5px 12px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton:pressed {{ background: {selected}; }}
QPushButton[role="primary"] {{ background: {accent}; color: {on_accent}; border-color: {accent}; font-weight: 600; }}
QPushButton[role="primary"]:focus {{ border-color: {text}; }}
QPushButton:disabled {{ color: {muted}; background: {window}; border-color: {line}; }}
QLineEdit, QPlainTextEdit {{ background: {base}; border: 1px solid {line}; border-radius: 5px; padding: 4px; }}
QLineEdit:focus, QPlainTextEdit:focus {{ border-color: {accent}; }}
QLabel[role="muted"], QLabel[role="section"] {{ color: {muted}; }}
QLabel[role="section"] {{ font-weight: 600; }}
QLabel[role="title"] {{ font-size: {title}pt; font-weight: 600; }}
QLabel[role="error"] {{ color: {flag}; font-weight: 600; }}
QFrame#banner {{ background: {selected}; border-radius: 6px; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ background: none; color: {muted}; padding: 6px 14px;
    border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QProgressBar {{ background: {line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QSplitter::handle {{ background: transparent; }}
QScrollArea {{ border: none; background: transparent; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {line}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {muted}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""

TEXT_SIZES = (80, 90, 100, 115, 130, 150, 175, 200)
"""In per cent."""
_NEXT_COLOURS = {"system": "light", "light": "dark", "dark": "system"}

_current = LIGHT


def colours() -> Colours:
    return _current


def entity_colour(role: int) -> str:
    return (_current.head, _current.tail, _current.third)[role]


def series_colour(number: int) -> str:
    return _current.series[number % len(_current.series)]


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(min(max(opacity, 0), 1))
    return result


def _palette_of(scheme: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(scheme.window), QColor(scheme.window))
    for colour, roles in (
        (scheme.base, (role.Base, role.Button, role.ToolTipBase, role.AlternateBase)),
        (scheme.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (scheme.muted, (role.PlaceholderText,)),
        (scheme.selected, (role.Highlight,)),
        (scheme.accent, (role.Accent, role.Link)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(scheme.muted))
    return palette


def _apply(app: QApplication, scheme: Colours) -> None:
    global _current
    _current = scheme
    app.setPalette(_palette_of(scheme))
    title_points = round(app.font().pointSizeF() * 1.37)
    app.setStyleSheet(_STYLE.format(title=title_points, **vars(scheme)))


def adopt(app: QApplication) -> None:
    """Take on the saved look, and from then on follow the system's colours unless others were chosen."""
    app.setStyle("Fusion")
    app.setProperty("usual_points", max(app.font().pointSizeF(), 9.5))
    app.styleHints().colorSchemeChanged.connect(lambda: show(LOOK.chosen))
    show(load_preferences())


def choose(**changes: Any) -> None:
    """Change some preferences, on screen at once and for the next start."""
    show(replace(LOOK.chosen, **changes))
    change_preferences(**changes)


def enlarge_text() -> None:
    larger = [size for size in TEXT_SIZES if size > LOOK.chosen.text_size]
    if larger:
        choose(text_size=min(larger))


def shrink_text() -> None:
    smaller = [size for size in TEXT_SIZES if size < LOOK.chosen.text_size]
    if smaller:
        choose(text_size=max(smaller))


def next_colours() -> None:
    choose(colours=_NEXT_COLOURS[LOOK.chosen.colours])


def show(chosen: Preferences) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    LOOK.chosen = chosen
    font = app.font()
    font.setPointSizeF(app.property("usual_points") * chosen.text_size / 100)
    app.setFont(font)
    if chosen.colours == "system":
        is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    else:
        is_dark = chosen.colours == "dark"
    _apply(app, DARK if is_dark else LIGHT)
    LOOK.changed.emit()
