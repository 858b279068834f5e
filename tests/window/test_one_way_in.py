"""The window acts through use cases. The import contract cannot see it reach through the project's handle."""

import ast
from pathlib import Path

import pytest

import reviewer_app
from core.store.project import Project

SOURCES = sorted(Path(reviewer_app.__file__).parent.rglob("*.py"))
ALLOWED = {"folder", "annotator", "close"}


def is_project(node):
    """`project`, `self._project` or `session.project`."""
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    return name.lstrip("_") == "project"


def reaches(source, members):
    """The members of a project that the source uses, or sets."""
    return [
        f"line {node.lineno}: {ast.unparse(node)}"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute)
        and is_project(node.value)
        and node.attr in members
        and (node.attr not in ALLOWED or isinstance(node.ctx, ast.Store))
    ]


@pytest.fixture
def members(folder):
    with Project(folder, create=True) as project:
        return set(dir(project))


def test_no_file_of_the_window_reaches_into_a_projects_stores(members):
    by_file = {str(path): reaches(path.read_text("utf-8"), members) for path in SOURCES}
    assert any(name.endswith("session.py") for name in by_file)
    assert {name: uses for name, uses in by_file.items() if uses} == {}


@pytest.mark.parametrize(
    "source",
    [
        "project.corpus.summary()",
        "self.session.project.runs.all()",
        "store = self._project.history",
        "session.project.parses",
        "project.decide(choices)",
        "session.project.annotator = name",
    ],
)
def test_each_way_of_reaching_in_is_seen(members, source):
    assert len(reaches(source, members)) == 1
