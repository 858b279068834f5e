"""Formats that other packages register."""

import sys
from types import ModuleType

import pytest

from core import api
from core.config import plugins
from core.domain.errors import FileError
from core.formats.corpus_file import CorpusFile
from core.formats.format import Format, Layout, formats
from core.formats.table import NeedsColumns
from core.formats.writing import writers
from tests.helpers import births, write_lines
from tests.plugin_example.bagwise_example import says

OUR_WRITERS = ["opennre", "tacred", "semeval", "label-studio", "brat", "docbin", "csv", "parquet"]
SAID = {"says": "Ann was born in Oslo.", "fact": ["Ann", "born_in", "Oslo"]}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def installed(**by_name):
        module = ModuleType("other_formats")
        vars(module).update(by_name)
        monkeypatch.setitem(sys.modules, module.__name__, module)
        metadata = tmp_path / "site" / "other-1.0.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1.0\n")
        points = [f"{name} = other_formats:{name}" for name in by_name]
        (metadata / "entry_points.txt").write_text("\n".join(["[bagwise.formats]", *points]))
        monkeypatch.syspath_prepend(metadata.parent)
        plugins.forget()

    yield installed
    plugins.forget()


def broken(subject):
    raise KeyError("oops")


def test_our_formats_keep_their_order_however_they_are_listed(monkeypatch):
    asked = ["fewrel", "opennre", "tacred", "docred", "named-pairs", "semeval"]
    asked += ["annotation-tools", "brat", "docbin", "flat", "line-table"]
    assert list(formats()) == asked
    as_in_a_wheel = dict(sorted(formats().items()))
    monkeypatch.setattr(plugins, "load", lambda group, expected: as_in_a_wheel)
    assert list(formats()) == asked
    assert list(writers()) == OUR_WRITERS


def test_another_package_s_format_is_read_and_written(install, tmp_path):
    install(says=says.FORMAT)
    assert list(writers()) == [*OUR_WRITERS, "says"]
    api.import_files(tmp_path / "project", write_lines(tmp_path / "train.jsonl", [SAID]))
    api.export(tmp_path / "project", tmp_path / "out" / "says.json", format="says")
    (row,) = CorpusFile(tmp_path / "out" / "says.json")
    assert (row.text, row.label, [each.name for each in row.mentions]) == (SAID["says"], "born_in", ["Ann", "Oslo"])


@pytest.mark.parametrize("failing", [Format(by_name=broken), Format(layouts=[Layout("Broken", broken, broken)])])
def test_a_recogniser_that_raises_is_named_and_the_file_still_imports(install, tmp_path, failing):
    install(failing=failing, says=says.FORMAT)
    result = api.import_files(tmp_path / "project", write_lines(tmp_path / "train.jsonl", [SAID]))
    assert result.rows == 1
    assert "The format plug-in 'failing' failed (KeyError: 'oops'), and was passed over." in result.notices


def test_a_refusal_names_the_recogniser_that_raised(install, tmp_path):
    install(failing=Format(by_content=broken))
    path = tmp_path / "notes.txt"
    path.write_text("Only prose\n")
    with pytest.raises(FileError, match=r"notes\.txt, line 1: this is not a corpus.*'failing' failed \(KeyError"):
        CorpusFile(path)
    path.write_text("a,b,c,d\n1,2,3,4\n")
    with pytest.raises(NeedsColumns, match="'failing' failed"):
        CorpusFile(path)


def test_a_recogniser_may_refuse_a_file(install, tmp_path):
    def refuse(file):
        raise FileError(file.path, "its index is not beside it")

    install(strict=Format(by_name=refuse))
    with pytest.raises(FileError, match="its index is not beside it"):
        CorpusFile(write_lines(tmp_path / "train.jsonl", births(2)))


def test_a_writer_cannot_take_another_s_name(install):
    install(taking=Format(writers={"CSV": says.SaysWriter}))
    assert list(writers()) == OUR_WRITERS
    assert any("'taking'" in failure and "writer named 'CSV'" in failure for failure in plugins.failures())
