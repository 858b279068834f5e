"""Installed from a wheel and from a git URL, outside the checkout, the app runs the whole loop on its sample."""

import os
import shutil
import subprocess
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

from tests.helpers import ROOT, THOROUGH

PACKAGED = ("core", "reviewer_app", "resources", "pyproject.toml", "README.md", "LICENSE")
OPTIONS = [] if THOROUGH else ["--no-deps", "--no-build-isolation"]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def copied_checkout(tmp_path):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    for name in PACKAGED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, checkout)
    return checkout


def new_python(environment):
    """Unless thorough, the new environment borrows the dependencies of this one, but not its Bagwise."""
    venv.create(environment, with_pip=THOROUGH)
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    if not THOROUGH:
        (Path(paths["purelib"]) / "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    return Path(paths["scripts"]) / "python"


def check_the_package(python, inside, cwd):
    script = """
import bagwise.plugins, core.api, pathlib, sys
assert bagwise.train is core.api.train and bagwise.plugins.Format and "torch" not in sys.modules
for package in (bagwise, core):
    print(pathlib.Path(package.__file__).with_name("py.typed"))
"""
    for marker in map(Path, run(python, "-c", script, cwd=cwd).splitlines()):
        assert marker.is_relative_to(inside) and marker.exists()


def test_an_editable_install_gives_the_package(tmp_path):
    checkout = copied_checkout(tmp_path)
    python = new_python(tmp_path / "environment")
    run(python, "-m", "pip", "install", "--ignore-installed", *OPTIONS, "--editable", checkout, cwd=tmp_path)
    check_the_package(python, checkout, tmp_path)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_whole_loop(tmp_path, source):
    if source == "git" and not shutil.which("git"):
        pytest.skip("git is not installed")
    checkout = copied_checkout(tmp_path)
    environment = tmp_path / "environment"
    python = new_python(environment)
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", *OPTIONS, checkout, cwd=tmp_path)
        (target,) = tmp_path.glob("bagwise-*.whl")
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments, cwd=checkout)
        target = f"git+{checkout.as_uri()}"
    run(python, "-m", "pip", "install", "--ignore-installed", *OPTIONS, target, cwd=tmp_path)
    shutil.copy(Path(__file__).with_name("whole_loop.py"), tmp_path)
    shutil.move(checkout, tmp_path / "gone")

    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert run(python.with_name("bagwise"), "--version", cwd=tmp_path).strip() == version
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text("utf-8")
    check_the_package(python, environment, tmp_path)
    assert run(python, "whole_loop.py", cwd=tmp_path).startswith(str(environment))
    assert run(python.with_name("bagwise"), "check", tmp_path / "home" / "sample", cwd=tmp_path)
    assert (tmp_path / "out" / "train.jsonl").stat().st_size and (tmp_path / "out" / "report.html").stat().st_size
