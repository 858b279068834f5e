"""The launcher's decisions. Its environments are real and empty; pip is never run."""

import ast
import importlib.util
import runpy
import subprocess
import sys
import venv

import pytest

from tests.helpers import ROOT

SCRIPT = ROOT / ".ci" / "launch.py"
PROJECT = '[project]\ndependencies = ["torchmetrics>=1", "torch>=9.1"]\n'


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """On Linux with no GPU. `installs` records pip's commands, and one fails if it has a word of `failing`."""
    (tmp_path / ".ci").mkdir()
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    spec = importlib.util.spec_from_file_location("launcher", SCRIPT.copy_into(tmp_path / ".ci"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.installs = []
    module.failing = set()
    real_run = subprocess.run
    real_create = venv.create

    def run(command, **options):
        if "pip" not in command:
            return real_run(command, **options)
        module.installs.append(" ".join(command))
        return subprocess.CompletedProcess(command, len(module.failing.intersection(command)))

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(venv, "create", lambda path, **options: real_create(path, **options | {"with_pip": False}))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(module.shutil, "which", lambda name: None)
    monkeypatch.setattr(module, "install_system_libraries", lambda: None)
    return module


def test_an_older_python_can_read_it_and_is_told_what_is_needed(monkeypatch):
    ast.parse(SCRIPT.read_text("utf-8"), feature_version=(3, 6))
    with monkeypatch.context() as older:
        older.setattr(sys, "version_info", (3, 10, 0))
        older.setitem(sys.modules, "tomllib", None)
        with pytest.raises(SystemExit, match=r"needs Python 3\.15"):
            runpy.run_path(str(SCRIPT))


def test_torch_is_the_projects_requirement_and_is_installed_once(launcher):
    launcher.set_up()
    launcher.set_up()
    torch, _ = launcher.installs
    assert torch.endswith(" torch>=9.1") and "--upgrade" in torch and launcher.CPU_INDEX in torch


def test_an_unreachable_cpu_index_is_tried_once_and_then_left(launcher, capsys):
    launcher.failing = {launcher.CPU_INDEX, "--no-index"}
    launcher.set_up()
    (attempt,) = (each for each in launcher.installs if launcher.CPU_INDEX in each)
    assert "--retries 0" in attempt and "--editable" in launcher.installs[-1]
    assert "CUDA build" in capsys.readouterr().err


def test_a_changed_project_upgrades_the_libraries_in_place(launcher):
    launcher.set_up()
    (launcher.ENVIRONMENT / "library").touch()
    (launcher.ROOT / "pyproject.toml").write_text(PROJECT.replace("9.1", "9.2"))
    launcher.set_up()
    assert launcher.installs[2].endswith("torch>=9.2") and "--upgrade-strategy eager" in launcher.installs[3]
    assert (launcher.ENVIRONMENT / "library").exists()


@pytest.mark.parametrize("other", ["another version", "uninstalled"])
def test_an_environment_of_another_python_is_made_again(launcher, monkeypatch, other):
    launcher.set_up()
    (launcher.ENVIRONMENT / "library").touch()
    if other == "uninstalled":
        for python in launcher.TOOLS.glob("python*"):
            python.unlink()
    else:
        monkeypatch.setattr(sys, "version", "3.99.0")
    launcher.set_up()
    assert len(launcher.installs) == 4 and not (launcher.ENVIRONMENT / "library").exists()


def test_a_failed_install_is_tried_again(launcher):
    launcher.failing = {"--editable"}
    with pytest.raises(SystemExit, match="could not be installed"):
        launcher.set_up()
    launcher.failing = set()
    launcher.set_up()
    assert sum("--editable" in each for each in launcher.installs) == 2
