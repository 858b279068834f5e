"""A table of results, and its forms as CSV, LaTeX, HTML and plain text. Users' text stays text in each."""

import csv
import io
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from core.formats.delivery import Delivery

Cell = str | int | float | None
Cells = tuple[Cell, ...]
UNAVAILABLE = "n/a"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "\n": " "}
    | {"±": r"$\pm$", "→": r"$\rightarrow$", "−": "$-$", "–": "--", "≈": r"$\approx$"}
    | {"✓": r"$\surd$", "✕": r"$\times$", "κ": r"$\kappa$", "α": r"$\alpha$"}
)


def shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return UNAVAILABLE
    return f"{cell:.3f}" if isinstance(cell, float) else f"{cell:,}"


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. What looks guarded is guarded again, so that it reads back."""
    bare = text.lstrip("'")
    return "'" + text if bare.lstrip().startswith(_FORMULA_STARTS) or bare.startswith(("\t", "\r")) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text


class Grid(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def csv(self, separator: str = ",") -> str:
        """Every text is quoted, so that it stays one cell under whichever separator a spreadsheet assumes."""
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        for row in (self.headers, *self.rows):
            cells = (guarded(cell) if isinstance(cell, str) else cell for cell in row)
            writer.writerow(UNAVAILABLE if cell is None else cell for cell in cells)
        return stream.getvalue()

    def latex(self) -> str:
        head, *body = (
            " & ".join(shown(cell).translate(_LATEX) for cell in row) + r" \\" for row in (self.headers, *self.rows)
        )
        return "\n".join(
            [
                r"\begin{table}\centering",
                rf"\caption{{{f'{self.title}. {self.note}'.strip().translate(_LATEX)}}}",
                rf"\begin{{tabular}}{{l{'r' * (len(self.headers) - 1)}}}\hline",
                head + r" \hline",
                *body,
                r"\hline\end{tabular}",
                "\\end{table}\n",
            ]
        )

    def html(self) -> str:
        def line(tag: str, row: Sequence[Cell]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(shown(cell))}</{tag}>" for cell in row) + "</tr>"

        rows = "\n".join([line("th", self.headers), *(line("td", row) for row in self.rows)])
        return f"<h2>{escape(self.title)}</h2><p class=note>{escape(self.note)}</p><div><table>{rows}</table></div>"

    def text(self) -> str:
        rows = [list(map(shown, row)) for row in (self.headers, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows)
        return "\n".join([f"{self.title}. {self.note}".strip(), *lines])

    def deliver(self, path: Path, delivery: Delivery) -> None:
        delivery.write(path, self._encoded(path.suffix.lower()))

    def _encoded(self, suffix: str) -> bytes:
        """LaTeX for `.tex`, tabs for `.tsv`, else CSV, with the byte-order mark that Excel needs."""
        if suffix == ".tex":
            return self.latex().encode()
        return self.csv("\t" if suffix == ".tsv" else ",").encode("utf-8-sig")


def deliver_grids(grids: Mapping[str, Grid], folder: Path, delivery: Delivery) -> None:
    """Each table as CSV and as LaTeX."""
    for name, grid in grids.items():
        for suffix in (".csv", ".tex"):
            grid.deliver(folder / f"{name.lower()}{suffix}", delivery)
