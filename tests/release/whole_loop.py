"""Run by an installed copy: open the sample, correct, retrain, judge, compare and export. Prints where it is."""

import time
from pathlib import Path

import core
from core.jobs.specs import ExportJob
from reviewer_app.app import start

app, window = start(None)
assert not app.windowIcon().pixmap(32).isNull()


def wait(condition=lambda: True):
    deadline = time.monotonic() + 240
    while not (condition() and not window.strip.rows and not window.session.has_busy_tasks):
        assert time.monotonic() < deadline and not window.strip.error.text(), window.strip.error.text()
        app.processEvents()
        time.sleep(0.01)


window.welcome.sample_button.click()
spaces = window.workspaces
session = window.session
wait(lambda: window.current == "Review" and spaces["Review"].reviewer.advice)
for _ in range(5):
    window.trigger("no_relation")
window.trigger("retrain")
wait(lambda: "Before (" in spaces["Train"].details.toPlainText())
window.show_workspace("Judge")
wait(lambda: spaces["Judge"].judge)
window.trigger("fact_right")
window.show_workspace("Compare")
wait(lambda: spaces["Compare"].evidence.comparison)
spaces["Compare"].export(Path("out").resolve())
session.start(ExportJob(str(Path("out").resolve()), None, "corrected"), "Export")
wait()
assert session.project.standing.tally().total == 5 and len(session.project.verdicts.all()) == 1
assert not window.strip.error.text(), window.strip.error.text()
window.close()
print(core.__file__)
