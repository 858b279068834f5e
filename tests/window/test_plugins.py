"""What other packages register appears in the window, and one that fails to load is named."""

import sys
from types import ModuleType

import pytest

from core.config import plugins
from core.config.traits import EncoderTraits
from reviewer_app.data.export import ExportDialog
from reviewer_app.widgets.basic import choose
from tests.helpers import births, import_records
from tests.plugin_example.bagwise_example import says

ENTRY_POINTS = """
[bagwise.encoders]
other = other_plugins:ENCODER
wrong = other_plugins:NUMBER
[bagwise.formats]
says = other_plugins:FORMAT
absent = no_such_module:FORMAT
"""


@pytest.fixture
def app(start, folder, tmp_path, monkeypatch):
    module = ModuleType("other_plugins")
    module.ENCODER = EncoderTraits(implementation="other_plugins:Encoder", uses_side_information=True)
    module.FORMAT = says.FORMAT
    module.NUMBER = 1
    monkeypatch.setitem(sys.modules, module.__name__, module)
    metadata = tmp_path / "site" / "other-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(metadata.parent)
    plugins.forget()
    import_records(folder, births(3))
    yield start(folder)
    plugins.forget()


def test_a_model_and_a_format_are_offered(app):
    form = app.train.form
    choose(form.model, "other")
    assert [key for key, field in form.sources.items() if not field.isHidden()] == ["vectors", "types", "aliases"]
    assert form.job().settings.encoder == "other"
    dialog = ExportDialog(app.data, app.session)
    assert dialog.format.findText("says") > 0
    dialog.reject()


def test_each_failure_is_named_once(app):
    app.window.look_for_failed_plugins()
    app.wait(lambda: app.error)
    assert app.error.count("The encoder 'wrong' of the package other failed to load") == 1
    assert app.error.count("The format 'absent' of the package other failed to load") == 1
