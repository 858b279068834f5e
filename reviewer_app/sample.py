"""The sample project, made from the files in `resources/sample`."""

from pathlib import Path

from msgspec import json

from core import api
from core.config.bundled import SAMPLE
from core.config.preferences import home
from core.jobs.specs import TrainJob
from core.jobs.training_requests import new_run
from core.store.project import Project, is_project

# So small a corpus has no sentences to spare for a dev split.
SETTINGS = {"epochs": 10, "dev_share": 0}


def create_sample(folder: Path | None = None) -> Path:
    """Make the sample project unless it exists, so that decisions made in it are kept."""
    folder, files = folder or home() / "sample", SAMPLE
    if not is_project(folder) or not api.info(folder).sentences:
        api.import_files(folder, [files / "train.jsonl", files / "test.jsonl"], relations=files / "relations.json")
        with Project(folder) as project:
            for relation, text in json.decode((files / "guidelines.json").read_bytes()).items():
                project.decisions.set_guideline(relation, text)
    return folder


def first_run(project: Project) -> TrainJob:
    return new_run(project, "dcre", None, "distant", SETTINGS)
