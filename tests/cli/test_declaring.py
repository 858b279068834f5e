"""A command is one function: help, completion and the package all follow from it."""

import os
import subprocess
import sys
from typing import Annotated, get_type_hints

import bagwise
import bagwise.plugins
import pytest

from core import api, events
from core.api import commands
from core.api.commands import COMMANDS, Group, Option
from core.cli.main import main
from core.config import plugins
from core.config.presets import PRESETS
from core.formats.writing import writers
from tests.helpers import ROOT


@pytest.fixture
def printed(capfd, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*words):
        assert main(words) == 0
        return capfd.readouterr().out

    return run


def test_one_function_makes_a_command(printed):
    @commands.command(Group.DATA, lines=lambda greetings: greetings, fields="A line each")
    def greet(name: Annotated[str, Option("NAME")], *, times: Annotated[int, Option("N", "how often")] = 1):
        """Say hello."""
        return [f"Hello, {name}"] * times

    try:
        assert printed("greet", "Ada", "--times", "2") == "Hello, Ada\nHello, Ada\n"
        assert printed("--json", "greet", "Ada") == '"Hello, Ada"\n'
        assert "Say hello." in printed("--help")
        assert "how often; default: 1" in printed("greet", "--help")
        assert "greet" in printed("--completion", "bash")
    finally:
        del COMMANDS["greet"]


@pytest.mark.parametrize(("name", "flag", "names"), [("train", "--model", PRESETS), ("export", "--format", writers())])
def test_help_and_completion_offer_what_is_registered(printed, name, flag, names):
    assert ", ".join(names) in " ".join(printed(name, "--help").split())
    assert set(names) <= set(printed("__complete", name, "demo", flag, "").split())


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "powershell"])
def test_each_shell_gets_a_script(printed, shell):
    script = printed("--completion", shell)
    assert "include-seen" in script and all(name in script for name in COMMANDS)


def test_help_loads_nothing_slow():
    script = """
import sys
from reviewer_app import launch
for words in (["--help"], *([name, "--help"] for name in launch.COMMANDS)):
    assert launch.cli.main(words) == 0
loaded = sys.modules.keys() & {"cyclopts", "rich", "numpy", "pyarrow", "sqlalchemy", "PySide6", "core.store"}
assert not loaded, loaded
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def test_a_failed_plugin_is_named_after_a_command(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(plugins, "failures", lambda: ["The format 'says' failed to load."])
    assert main(["example", str(tmp_path)]) == 0
    assert capfd.readouterr().err == "bagwise: The format 'says' failed to load.\n"


def test_the_package_gives_every_command_with_its_types():
    for command in COMMANDS.values():
        name = command.function.__name__
        assert getattr(bagwise, name) is getattr(api, name) is command.function
        assert "return" in get_type_hints(command.function)
    assert get_type_hints(bagwise.evaluate)["return"] is bagwise.Evaluation
    assert bagwise.Epoch is events.Epoch and bagwise.BagwiseError is api.BagwiseError


def test_every_name_for_plugins_exists():
    assert all(getattr(bagwise.plugins, name) for name in bagwise.plugins.__all__)


def test_declaring_a_plugin_loads_nothing_slow():
    script = """
import sys
from bagwise.plugins import EncoderTraits, Format, ListWriter
assert not sys.modules.keys() & {"numpy", "sqlalchemy", "torch"}
"""
    folders = os.pathsep.join([str(ROOT), str(ROOT / "resources" / "package")])
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": folders}, check=True)
