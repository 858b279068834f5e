"""A package from outside the tree adds an encoder, a format and a signal, with no edit to ours."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from core import api
from core.config import plugins
from core.config.presets import PRESETS, preset
from core.config.traits import ENCODER_TRAITS, AggregatorTraits, EncoderTraits, ObjectiveTraits
from core.domain.errors import BagwiseError
from core.store.project import Project
from reviewer_app.data.export import ExportDialog
from tests.engine.test_training import train
from tests.helpers import BAGWISE, ROOT, bagwise, births, import_records, record, write_lines
from tests.window.conftest import start as start

EXAMPLE = ROOT / "tests" / "plugin_example"
REASON = "“never” stands between the two names."
OUR_MODELS = [
    *("dcre", "pcnn-att", "pcnn-one", "pcnn-ave", "cnn-att", "cnn-one", "cnn-ave", "bgwa", "reside", "distre"),
    *("bert-entity", "bert-cls", "gcn", "c-gcn", "aggcn", "c-aggcn", "gs-lstm", "gs-lstm-att", "gs-lstm-pa"),
    *("proto", "doc-bilstm"),
]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The folder into which pip has installed the example, whose source is then gone."""
    outside = tmp_path_factory.mktemp("outside")
    source = shutil.copytree(EXAMPLE, outside / "source", ignore=shutil.ignore_patterns("__pycache__"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", outside / "site", source]
    done = subprocess.run(command, cwd=outside, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    shutil.rmtree(source)
    return outside / "site"


@pytest.fixture
def use(monkeypatch):
    """Makes these folders' packages the only plug-ins, here and in every process that starts from now on."""
    usual = list(sys.path)
    ours = [ROOT, ROOT / "resources" / "package"]

    def only(*sites):
        monkeypatch.setattr(sys, "path", [*map(str, sites), *usual])
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [*sites, *ours])))
        plugins.forget()

    yield only
    for name in [name for name in sys.modules if name.startswith(("bagwise_example", "stranger"))]:
        del sys.modules[name]
    plugins.forget()


def stranger(site, entry_points, **modules):
    """A package as pip leaves it."""
    info = site / "stranger-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stranger\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    for name, source in modules.items():
        (site / f"{name}.py").write_text(source)
    return site


def succeeds(*arguments):
    done = bagwise(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_a_denial(folder):
    import_records(folder, [*births(90), record("P900 was never born in C900 .", "P900", "C900", "born_in")])
    import_records(folder, births(30, first=90), "test")


def test_the_command_line_has_the_encoder_the_format_and_the_signal(example, use, folder, tmp_path):
    with_a_denial(folder)
    use(example)
    assert "mean" in re.findall(r"[\w-]+", succeeds("train", "--help"))
    succeeds("export", folder, tmp_path / "out", "--format", "says")
    [written] = (tmp_path / "out").glob("train.*")
    assert json.loads(written.read_bytes())[0] == {"says": "P0 was born in C0 .", "fact": ["P0", "born_in", "C0"]}
    assert json.loads(succeeds("import", tmp_path / "again", written, "--json"))["rows"] == 91
    succeeds("train", folder, "--model", "mean", "--name", "run")
    assert json.loads(succeeds("evaluate", folder, "run", "--json"))["accuracy"] > 0.9
    assert "born_in" in succeeds(
        "predict", folder, "run", write_lines(tmp_path / "new.txt", ["[P1] was born in [C1] ."])
    )
    lines = succeeds("suspects", folder, "--quick", "--json").splitlines()
    assert any(REASON in json.loads(line)["reason"] for line in lines)


def test_the_window_has_the_encoder_the_format_and_the_signal(example, use, folder, start):
    verbs = ["was never born in" if number == 17 else "was born in" for number in range(60)]
    import_records(folder, [record(f"P{n} {verb} C{n} .", f"P{n}", f"C{n}", "born_in") for n, verb in enumerate(verbs)])
    use(example)
    api.suspects(folder, top=0)
    app = start(folder, view=None)
    app.wait(lambda: app.reviewer.advice)
    assert "never" in app.reviewer.sentence.text
    assert REASON in app.reviewer.advice.reasons
    models = app.train.form.model
    assert [models.itemText(number) for number in range(models.count())] == [*OUR_MODELS, "mean"]
    models.setCurrentText("mean")
    assert app.train.form.about.text() == "The mean of the words' states."
    assert ExportDialog(app.window, app.session).format.findText("says") >= 0
    assert app.error == ""


def test_declarations_load_without_torch(example, use):
    use(example)
    script = """
import sys
from core.config import plugins, presets
assert presets.preset("mean").encoder == "mean" and plugins.failures() == []
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def test_a_run_outlives_its_plugin(example, use, folder, tmp_path, start):
    with_a_denial(folder)
    use(example)
    with Project(folder) as project:
        train(project, "pcnn-att", epochs=2)
        name = train(project, "mean", epochs=2).name
    before = api.evaluate(folder, name)
    use()
    assert list(PRESETS) == OUR_MODELS
    assert api.evaluate(folder, name) == before
    assert name in succeeds("compare", folder, "pcnn-att-1", name)
    assert api.suspects(folder, run=name)
    assert api.check(folder).faults == []

    app = start(folder, view="all")
    assert app.session.run.name == name
    assert app.reviewer.sentence
    assert app.error == ""
    app.window.close()

    refusal = "The encoder 'mean' is not installed"
    with pytest.raises(BagwiseError, match=refusal):
        api.predict(folder, name, write_lines(tmp_path / "new.txt", ["[P1] was born in [C1] ."]))
    with pytest.raises(BagwiseError, match=refusal):
        api.train(folder, resume=name, epochs=3)
    import_records(folder, births(3, first=500), "test")
    with pytest.raises(BagwiseError, match=refusal):
        api.evaluate(folder, name)


BROKEN = """
[bagwise.encoders]
raises = stranger_raises:ENCODER
exits = stranger_exits:ENCODER
number = stranger:NUMBER
pcnn = stranger:HOLLOW
hollow = stranger:HOLLOW
[bagwise.formats]
absent = stranger_absent:FORMAT
"""
DECLARATIONS = """
from bagwise.plugins import EncoderTraits, Preset
NUMBER = 3
HOLLOW = EncoderTraits(implementation="stranger:NUMBER", presets={"dcre": Preset("Mine."), "hollow": Preset("Empty.")})
"""


def test_a_broken_plugin_is_named_and_the_rest_works(example, use, folder, tmp_path):
    with_a_denial(folder)
    modules = {"stranger": DECLARATIONS, "stranger_raises": "1 / 0", "stranger_exits": "raise SystemExit('no')"}
    use(stranger(tmp_path / "site", BROKEN, **modules), example)
    assert list(PRESETS) == [*OUR_MODELS, "mean", "hollow"]
    assert ENCODER_TRAITS["pcnn"].implementation.startswith("core.")
    assert preset("dcre").encoder == "pcnn"
    assert sorted(plugins.failures()) == [
        f"The {plugin} of the package stranger failed to load: {cause}."
        for plugin, cause in (
            ("encoder 'exits'", "SystemExit: no"),
            ("encoder 'hollow'", "there is already a model 'dcre'"),
            ("encoder 'number'", "stranger:NUMBER is of type int, and must be EncoderTraits"),
            ("encoder 'pcnn'", "the package bagwise already has that name"),
            ("encoder 'raises'", "ZeroDivisionError: division by zero"),
            ("format 'absent'", "ModuleNotFoundError: No module named 'stranger_absent'"),
        )
    ]
    with pytest.raises(BagwiseError, match="'raises' of the package stranger failed to load: ZeroDivisionError"):
        preset("pcnn-att", {"encoder": "raises"})
    with Project(folder) as project, pytest.raises(BagwiseError, match="stranger:NUMBER is no subclass of Encoder"):
        train(project, "hollow")
    done = bagwise("export", folder, tmp_path / "out", "--format", "says")
    assert done.returncode == 0
    assert "The format 'absent' of the package stranger failed to load" in done.stderr


PARTS = """
from bagwise.plugins import Aggregator, AggregatorTraits, BagObjective, ObjectiveTraits, Preset

class Even(Aggregator):
    def train_logits(self, readings, bags, labels):
        return bags.sum(readings.logits)

    def scores(self, readings, bags):
        return bags.sum(readings.logits) * 0 + 0.25

class Constant(BagObjective):
    def loss(self, stage, step):
        return super().loss(stage, step) * 0 + 7

AGGREGATOR = AggregatorTraits(implementation="stranger:Even")
OBJECTIVE = ObjectiveTraits(
    implementation="stranger:Constant",
    defaults={"epochs": 2},
    presets={"constant": Preset("Learns nothing.", {"aggregator": "even"})},
    check=lambda settings: "No odd seeds." if settings.seed % 2 else None,
)
"""


def test_an_aggregator_and_an_objective_are_plugins_too(use, folder, tmp_path):
    with_a_denial(folder)
    points = "[bagwise.aggregators]\neven = stranger:AGGREGATOR\n[bagwise.objectives]\nconstant = stranger:OBJECTIVE\n"
    use(stranger(tmp_path / "site", points, stranger=PARTS))
    with Project(folder) as project:
        run = train(project, "constant")
        assert [epoch.loss for epoch in run.info.epochs] == [7, 7]
        assert (run.outputs.scores == 0.25).all()
        with pytest.raises(BagwiseError, match="No odd seeds"):
            train(project, "constant", seed=1)
    before = api.evaluate(folder, run.name)
    use()
    assert api.evaluate(folder, run.name) == before


def test_a_project_or_the_working_directory_supplies_no_plugin(use, folder, tmp_path):
    with_a_denial(folder)
    trace = tmp_path / "imported"
    points = "".join(f"[{group}]\nplanted = stranger:PLUGIN\n" for group in plugins.GROUPS)
    stranger(folder, points, stranger=f"open({str(trace)!r}, 'w').close()")
    script = "from core.config import plugins; plugins.failures()"
    (folder / "script.py").write_text(script)
    use()
    for command, working in (
        ([*BAGWISE, "info", "."], folder),
        ([sys.executable, "-c", script], folder),
        ([sys.executable, "-m", "script"], folder),
        ([sys.executable, folder / "script.py"], tmp_path),
    ):
        subprocess.run(command, cwd=working, check=True, capture_output=True)
        assert not trace.exists(), command
    use(folder)  # but on Python's path, as if it were installed, the same package is loaded
    plugins.failures()
    assert trace.exists()


def test_the_manual_shows_the_example_package_and_names_every_trait():
    manual = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    shown = dict(re.findall(r"(?ms)^`([\w/.]+)`:\n\n```\w+\n(.*?)^```", manual))
    files = [EXAMPLE / "pyproject.toml", *EXAMPLE.glob("bagwise_example/[!_]*.py")]
    assert shown == {path.relative_to(EXAMPLE).as_posix(): path.read_text("utf-8") for path in files}
    assert manual.count("```") == 2 * len(files)
    traits = {name for kind in (EncoderTraits, AggregatorTraits, ObjectiveTraits) for name in kind.__struct_fields__}
    assert [name for name in traits if f"`{name}`" not in manual] == []
