"""Set up a private environment in `.venv` if need be, then run the app, the tests or the linters.

    python3 .ci/launch.py app [ARGUMENTS]    the same as `bagwise`
    python3 .ci/launch.py test [ARGUMENTS]   the same as `pytest`
    python3 .ci/launch.py lint               ruff, mypy and the import contracts

It needs nothing but Python 3.15 or later. Older ones must still be able to parse this file, to say so.
"""

import sys

if sys.version_info < (3, 15):
    sys.exit(
        f"Bagwise needs Python 3.15 or later, and {sys.executable} is {sys.version.split()[0]}. "
        "Install it from https://www.python.org/downloads/, and run this again with python3.15."
    )

import ctypes.util
import os
import re
import shutil
import subprocess
import venv
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
TOOLS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = TOOLS / "python"
STAMP = ENVIRONMENT / "installed.toml"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

# The shared libraries that Qt's wheel expects, and their Debian packages.
QT_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "xkbcommon": "libxkbcommon0",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "xcb-cursor": "libxcb-cursor0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-shape": "libxcb-shape0",
    "xcb-image": "libxcb-image0",
    "xcb-render-util": "libxcb-render-util0",
}


def install_system_libraries() -> None:
    missing = [package for library, package in QT_LIBRARIES.items() if not ctypes.util.find_library(library)]
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    if not missing:
        return
    print(f"Qt needs these system packages: {' '.join(missing)}", file=sys.stderr)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if all(map(shutil.which, [*sudo, "apt-get"])):
        subprocess.run([*sudo, "apt-get", "update", "-qq"], check=False)
        subprocess.run([*sudo, "apt-get", "install", "-y", "-qq", *missing], check=True)


def is_made_by_this_python() -> bool:
    """Whether the environment runs, on the same build of the same installation as this script."""
    identity = "import os, sys; print(ascii((sys.version, os.path.realpath(sys.base_prefix))))"
    try:
        theirs = subprocess.run([str(PYTHON), "-I", "-c", identity], capture_output=True, text=True).stdout
    except OSError:
        return False
    return theirs.strip() == ascii((sys.version, os.path.realpath(sys.base_prefix)))


def pip_install(*arguments: str) -> list[str]:
    return [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--upgrade", *arguments]


def install_cpu_torch(project: str) -> None:
    """PyPI's Linux torch brings gigabytes of CUDA. Prefer PyTorch's CPU wheel, then one that pip already has."""
    requirements = tomllib.loads(project)["project"]["dependencies"]
    torch = next(each for each in requirements if re.match(r"torch(?![\w.-])", each))
    for source in (["--index-url", CPU_INDEX, "--retries", "0", "--timeout", "10"], ["--no-index"]):
        if subprocess.run(pip_install("--no-deps", *source, torch), capture_output=True).returncode == 0:
            return
    print("No CPU build of torch was reachable, so the larger CUDA build is used.", file=sys.stderr)


def set_up() -> None:
    """Make the environment anew if another Python made it, and upgrade it if pyproject.toml has changed."""
    project = (ROOT / "pyproject.toml").read_text("utf-8")
    is_ours = is_made_by_this_python()
    if is_ours and STAMP.exists() and STAMP.read_text("utf-8") == project:
        return
    print(f"Setting up {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr)
    if not is_ours or not any(TOOLS.glob("pip*")):
        venv.create(ENVIRONMENT, clear=not is_ours, symlinks=os.name != "nt", with_pip=True)
    if sys.platform == "linux":
        install_system_libraries()
        if not shutil.which("nvidia-smi"):
            install_cpu_torch(project)
    if subprocess.run(pip_install("--upgrade-strategy", "eager", "--editable", f"{ROOT}[test]")).returncode:
        sys.exit("The libraries could not be installed, for the reason that pip gives above. Run this again to go on.")
    STAMP.write_text(project, "utf-8")


def main(task: str = "", *arguments: str) -> int:
    commands = {
        "app": [["bagwise", *arguments]],
        # The tests start hundreds of processes. Where Python is told to write no bytecode, each would compile it all.
        "test": [["python", "-m", "compileall", "-q", "core", "reviewer_app"], ["pytest", *arguments]],
        "lint": [["ruff", "check", ".", ".ci"], ["ruff", "format", "--check", ".", ".ci"], ["mypy"], ["lint-imports"]],
    }
    if task not in commands:
        sys.exit(__doc__)
    set_up()
    for tool, *rest in commands[task]:
        code = subprocess.call([str(TOOLS / tool), *rest], cwd=None if task == "app" else ROOT)
        if code:
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
