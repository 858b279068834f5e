"""Writing the corpus, new facts and tables where the user says."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from core.corpus.new_facts import write_facts
from core.formats.delivery import Delivery, WouldOverwrite
from core.formats.grid import Cells, Grid, deliver_grids
from core.formats.writing import writers
from core.jobs.specs import ExportJob
from core.store.project import Project
from core.store.runs import Labels

__all__ = [
    "Cells",
    "ExportFormat",
    "Grid",
    "WouldOverwrite",
    "export_formats",
    "export_job",
    "write_new_facts",
    "write_tables",
]


class ExportFormat(NamedTuple):
    name: str
    lacks: str
    """What it never holds."""


def export_formats(project: Project) -> list[ExportFormat]:
    """Those that can hold this corpus's entities, with any from plug-ins."""
    arity = project.corpus.summary().arity
    return [ExportFormat(name, writer.lacks) for name, writer in writers().items() if writer.most_entities >= arity]


def export_job(folder: Path, *, split: str | None, labels: Labels, run: str | None, format: str) -> ExportJob:
    """Write the corpus into a folder, which is made now. With `run`, each row also gets that run's view of it."""
    folder.mkdir(parents=True, exist_ok=True)
    return ExportJob(out=str(folder), split=split, labels=labels, run=run, format=format)


def write_new_facts(project: Project, path: Path, force: bool = False) -> int:
    """The facts that people confirmed and the knowledge base lacks. Returns how many."""
    return write_facts(project, path, force)


def write_tables(project: Project, tables: Mapping[str, Grid], folder: Path, force: bool = False) -> None:
    """Each as CSV and LaTeX. Without `force`, a file that is not Bagwise's to replace raises `WouldOverwrite`."""
    with Delivery(project, force) as delivery:
        deliver_grids(tables, folder, delivery)
