"""The manual's commands and code run as they are printed, and it names everything."""

import re
import runpy
import shlex

from core import api
from core.api.commands import COMMANDS
from core.cli import main as cli
from core.config.settings import Settings
from core.formats.writing import writers
from tests.helpers import ROOT

DOCS = ROOT / "docs"


def text_of(name):
    return (DOCS / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text_of(name))


def test_every_command_runs(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    pages = dict.fromkeys(["command-line.md", *sorted(page.name for page in DOCS.glob("*.md"))])
    lines = [
        line for page in pages if page != "benchmarks.md" for block in blocks(page, "sh") for line in block.splitlines()
    ]
    for line in lines:
        program, *arguments = shlex.split(line)
        assert program == "bagwise" and cli.main(arguments) == 0, (line, capfd.readouterr().err[-500:])
    assert len(lines) > 25 and api.info("demo").decisions == 1 and api.info("labelled").sentences


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*blocks("python-api.md", "python"), {})
    assert api.info("demo").runs == 2 and (tmp_path / "corrected" / "train.jsonl").exists()


def test_every_command_setting_and_writer_is_named():
    assert [name for name in COMMANDS if f"`{name} " not in text_of("command-line.md")] == []
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in text_of("settings.md")] == []
    assert [name for name in writers() if f"`{name}`" not in text_of("formats.md")] == []


def test_the_table_of_commands_is_current():
    script = runpy.run_path(str(ROOT / ".ci" / "command_table.py"))
    page = text_of("command-line.md")
    assert script["with_current_table"](page) == page, "run .ci/command_table.py"
    assert script["with_current_table"](page.replace("| `info PROJECT`", "| `gone`")) == page


def test_every_link_leads_somewhere():
    for page in (*DOCS.glob("*.md"), ROOT / "README.md"):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (
                    page.name,
                    anchor,
                )
