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


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_whole_loop(tmp_path, source):
    """Unless thorough, the new environment borrows the dependencies of this one, but not its Bagwise."""
    if source == "git" and not shutil.which("git"):
        pytest.skip("git is not installed")
    (checkout := tmp_path / "checkout").mkdir()
    for name in PACKAGED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, checkout)
    venv.create(environment := tmp_path / "environment", with_pip=THOROUGH)
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    python, options = Path(paths["scripts"]) / "python", ["--no-deps", "--no-build-isolation"] * (not THOROUGH)
    if not THOROUGH:
        (Path(paths["purelib"]) / "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", *options, checkout, cwd=tmp_path)
        (target,) = tmp_path.glob("bagwise-*.whl")
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments, cwd=checkout)
        target = f"git+{checkout.as_uri()}"
    run(python, "-m", "pip", "install", "--ignore-installed", *options, target, cwd=tmp_path)
    shutil.copy(Path(__file__).with_name("whole_loop.py"), tmp_path)
    shutil.move(checkout, tmp_path / "gone")

    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert run(python.with_name("bagwise"), "--version", cwd=tmp_path).strip() == version
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert run(python, "whole_loop.py", cwd=tmp_path).startswith(str(environment))
    assert run(python.with_name("bagwise"), "check", tmp_path / "home" / "sample", cwd=tmp_path)
    assert (tmp_path / "out" / "train.jsonl").stat().st_size and (tmp_path / "out" / "report.html").stat().st_size
