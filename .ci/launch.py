"""Set up a private environment in `.venv` if need be, then run the app, the tests or the linters.

    python3 .ci/launch.py app [ARGUMENTS]    the same as `bagwise`
    python3 .ci/launch.py test [ARGUMENTS]   the same as `pytest`
    python3 .ci/launch.py lint               ruff, mypy and the import contracts

It needs nothing but Python 3.11 or later.
"""

import ctypes.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
TOOLS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
CPU_TORCH, CPU_INDEX = "torch==2.13.0", "https://download.pytorch.org/whl/cpu"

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


def set_up() -> None:
    """Install again only when pyproject.toml has changed."""
    wanted, stamp = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / "installed.toml"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(TOOLS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if sys.platform == "linux":
        install_system_libraries()
        if not shutil.which("nvidia-smi"):
            # PyPI's Linux torch brings gigabytes of CUDA. Prefer a CPU wheel that pip already has, then PyTorch's.
            for source in (["--no-index"], ["--index-url", CPU_INDEX]):
                if subprocess.run([*pip, "--no-deps", *source, CPU_TORCH], capture_output=True).returncode == 0:
                    break
            else:
                print("No CPU build of torch was reachable, so the larger CUDA build is used.", file=sys.stderr)
    subprocess.run([*pip, "--editable", f"{ROOT}[test]"], check=True)
    stamp.write_bytes(wanted)


def main(task: str = "", *arguments: str) -> int:
    commands = {
        "app": [["bagwise", *arguments]],
        "test": [["pytest", *arguments]],
        "lint": [["ruff", "check", ".", ".ci"], ["ruff", "format", "--check", ".", ".ci"], ["mypy"], ["lint-imports"]],
    }
    if task not in commands or sys.version_info < (3, 11):
        sys.exit(__doc__)
    set_up()
    for tool, *rest in commands[task]:
        if code := subprocess.call([str(TOOLS / tool), *rest], cwd=None if task == "app" else ROOT):
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
