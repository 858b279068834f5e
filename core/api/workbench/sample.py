"""The sample project, made from the files in `resources/sample`."""

from pathlib import Path

from msgspec import json

from core.config.bundled import SAMPLE
from core.config.preferences import home
from core.corpus.importing import Options, Source, import_files
from core.events import Reporter
from core.jobs.specs import TrainJob
from core.jobs.training_requests import new_run
from core.store.project import Project, is_project

# So small a corpus has no sentences to spare for a dev split.
SETTINGS = {"epochs": 10, "dev_share": 0}


def create_sample(folder: Path | None = None) -> Path:
    """Make the sample project unless it exists, so that decisions made in it are kept."""
    folder = folder or home() / "sample"
    if _has_sentences(folder):
        return folder
    sources = [Source(str(SAMPLE / name)) for name in ("train.jsonl", "test.jsonl")]
    import_files(folder, sources, Options(relations=str(SAMPLE / "relations.json")), Reporter(None))
    guidelines = json.decode((SAMPLE / "guidelines.json").read_bytes(), type=dict[str, str])
    with Project(folder) as project:
        for relation, text in guidelines.items():
            project.decisions.set_guideline(relation, text)
    return folder


def _has_sentences(folder: Path) -> bool:
    if not is_project(folder):
        return False
    with Project(folder) as project:
        return project.corpus.summary().sentences > 0


def first_run(project: Project) -> TrainJob:
    return new_run(project, "dcre", None, "distant", SETTINGS)
